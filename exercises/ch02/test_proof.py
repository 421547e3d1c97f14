"""The proof of chapter 2. Each test plays scenarios through the twin and through your loop."""

from .proof import generated_scripts, scripts, server_scripts, track_scripts


def test_task_2_both_paths_agree(play):
    runner, by_hand = play(scripts.repairs_an_overfull_sheet)
    assert by_hand.requests == runner.requests
    assert by_hand.result == runner.result


def test_task_1_returns_a_question(prove):
    prove(scripts.only_a_question)
    prove(scripts.a_question_in_two_blocks)


def test_task_1_sends_all_that_it_is_given(prove):
    prove(scripts.a_long_question_after_a_long_talk)
    prove(scripts.other_tools_next_time)


def test_task_2_leaves_the_callers_list_alone(prove):
    prove(scripts.asked_twice)
    prove(scripts.interrupted_halfway)


def test_task_2_sends_replies_and_answers_back_unchanged(prove):
    prove(scripts.blocks_of_every_kind)
    prove(scripts.answers_of_every_kind)


def test_task_3_answers_every_tool_call(prove):
    prove(scripts.two_sheets_at_once)


def test_task_3_keeps_the_last_accepted_sheet(prove):
    prove(scripts.a_second_thought)
    prove(scripts.a_pile_of_sheets)


def test_task_4_reports_an_unknown_tool(prove):
    prove(scripts.an_unknown_tool)
    prove(scripts.names_that_are_nearly_right)


def test_task_4_reports_a_tool_that_raises(prove):
    prove(scripts.a_tool_that_raises)
    prove(scripts.exceptions_of_every_kind)
    prove(scripts.ctrl_c_in_a_tool)
    prove(scripts.ctrl_c_in_a_tool, kind="SystemExit")


def test_task_4_passes_on_the_problems_of_a_malformed_sheet(prove):
    prove(scripts.a_malformed_sheet)


def test_task_5_stops_at_the_cap(prove):
    prove(scripts.overfull_for_ever)
    prove(scripts.accepted_on_the_last_call)
    prove(scripts.a_question_on_the_last_call)
    prove(scripts.every_call_counts)


def test_task_6_never_runs_a_truncated_call(prove):
    prove(scripts.a_truncated_tool_call)
    for stop in ("end_turn", "stop_sequence", "a_future_reason"):
        prove(scripts.a_call_with_another_stop, stop=stop)


def test_task_6_tells_a_failure_from_a_question(prove):
    prove(scripts.a_refusal)
    prove(scripts.a_paused_turn)
    prove(scripts.a_silent_ending)
    prove(scripts.an_empty_reply)
    prove(scripts.an_empty_reply, blocks=1)
    prove(scripts.tool_use_without_a_call)


def test_task_6_keeps_a_sheet_however_the_run_ends(prove):
    for stop in ("max_tokens", "refusal", "tool_use", "end_turn"):
        prove(scripts.cut_short_after_an_ok, stop=stop)


def test_task_7_adds_up_usage(prove):
    prove(scripts.a_bill_for_three_calls)
    prove(scripts.a_bill_for_a_failure)
    for stop in ("end_turn", "refusal", "max_tokens", "tool_use"):
        prove(scripts.a_bill_for_one_call, stop=stop)


def test_task_7_matches_the_runner_on_generated_scripts(prove):
    for size in (1, 3):
        prove(generated_scripts.generated, size=size)


def test_task_7_notes_what_real_servers_and_tools_do(prove):
    prove(server_scripts.an_exception_with_no_message)
    prove(server_scripts.a_tool_that_returns_blocks)
    prove(server_scripts.another_tool_says_ok)
    prove(server_scripts.blank_text_before_a_call)
    prove(server_scripts.the_api_fails)


def test_track_a_gives_up_on_the_same_problems(prove):
    prove(track_scripts.the_same_problems_twice)
    prove(track_scripts.a_repeat_among_other_answers)
    prove(track_scripts.a_repeat_from_another_tool)


def test_track_a_carries_on_while_there_is_progress(prove):
    prove(track_scripts.problems_that_partly_change, how="words")
    prove(track_scripts.problems_that_partly_change, how="number")
    prove(track_scripts.problems_either_side_of_an_error)
    prove(track_scripts.ok_twice)
    prove(track_scripts.the_same_problems_in_the_next_run)
    prove(generated_scripts.generated_with_give_up, size=3)


def test_track_b_shows_each_tool_call_as_it_arrives(prove):
    prove(track_scripts.tool_calls_on_a_stream)
    prove(track_scripts.odd_calls_on_a_stream)


def test_track_b_keeps_every_other_rule(prove):
    prove(track_scripts.a_stream_that_stops_short)
    prove(track_scripts.a_stream_that_stops_short, how="cut")
    prove(generated_scripts.generated_on_a_stream, size=4)
    prove(track_scripts.giving_up_on_a_stream)

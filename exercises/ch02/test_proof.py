"""The proof of chapter 2. Each test plays scenarios through the twin and through your loop."""

from .proof import scripts


def test_task_2_both_paths_agree(play):
    runner, by_hand = play(scripts.repairs_an_overfull_sheet)
    assert by_hand.requests == runner.requests
    assert by_hand.result == runner.result


def test_task_1_returns_a_question(prove):
    prove(scripts.only_a_question)
    prove(scripts.a_question_in_two_blocks)


def test_task_2_leaves_the_callers_list_alone(prove):
    prove(scripts.asked_twice)


def test_task_3_answers_every_tool_call(prove):
    prove(scripts.two_sheets_at_once)


def test_task_3_keeps_the_last_accepted_sheet(prove):
    prove(scripts.a_second_thought)


def test_task_4_reports_an_unknown_tool(prove):
    prove(scripts.an_unknown_tool)


def test_task_4_reports_a_tool_that_raises(prove):
    prove(scripts.a_tool_that_raises)
    prove(scripts.ctrl_c_in_a_tool)


def test_task_4_passes_on_the_problems_of_a_malformed_sheet(prove):
    prove(scripts.a_malformed_sheet)


def test_task_5_stops_at_the_cap(prove):
    prove(scripts.overfull_for_ever)
    prove(scripts.accepted_on_the_last_call)


def test_task_6_never_runs_a_truncated_call(prove):
    prove(scripts.a_truncated_tool_call)
    prove(scripts.cut_short_after_an_ok)


def test_task_6_tells_a_failure_from_a_question(prove):
    prove(scripts.a_refusal)
    prove(scripts.a_silent_ending)
    prove(scripts.tool_use_without_a_call)


def test_task_7_adds_up_usage(prove):
    prove(scripts.a_bill_for_three_calls)
    prove(scripts.a_bill_for_a_failure)


def test_task_7_matches_the_runner_on_generated_scripts(prove):
    for size in range(5):
        prove(scripts.generated, size=size)


def test_track_a_gives_up_on_the_same_problems(prove):
    prove(scripts.the_same_problems_twice)
    prove(scripts.the_same_problems_twice, first=1)


def test_track_a_carries_on_while_there_is_progress(prove):
    prove(scripts.problems_that_change)
    prove(scripts.problems_either_side_of_an_ok)
    prove(scripts.ok_twice)


def test_track_b_shows_each_tool_call_as_it_arrives(prove):
    prove(scripts.tool_calls_on_a_stream)

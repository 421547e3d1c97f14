"""The proof of chapter 5. The first test shows what `prove` does in all the others."""

from .proof import (
    event_scripts,
    flag_scripts,
    scripts,
    track_scripts,
    trouble_scripts,
    turn_scripts,
)


def test_task_1_both_paths_agree(play):
    runner, by_hand = play(scripts.text_in_pieces)
    assert by_hand.requests == runner.requests
    assert by_hand.result == runner.result


def test_task_1_builds_and_shows_text(prove):
    prove(event_scripts.text_letter_by_letter)
    prove(event_scripts.long_and_empty_text)
    prove(event_scripts.a_reply_with_no_blocks)
    prove(scripts.an_event_from_the_future)


def test_task_2_keeps_thinking_and_its_signature(prove):
    prove(scripts.thinking_first)
    prove(event_scripts.thinking_with_no_words)
    prove(scripts.a_block_with_no_deltas)
    prove(event_scripts.long_thinking_and_a_strange_block)


def test_task_3_joins_json_fragments(prove):
    prove(scripts.two_calls_in_fragments)
    prove(scripts.a_call_with_no_input)
    prove(event_scripts.json_letter_by_letter)
    prove(event_scripts.many_calls_and_a_long_one)
    prove(event_scripts.a_tool_that_the_server_runs)


def test_task_3_survives_half_a_call(prove):
    prove(scripts.half_a_call)
    for reason in ("refusal", "pause_turn", "end_turn"):
        prove(scripts.half_a_call, reason=reason)
    prove(event_scripts.a_call_with_broken_json)


def test_task_4_takes_the_latest_counts(prove):
    prove(scripts.usage_in_two_parts)
    prove(scripts.input_that_grows)
    prove(event_scripts.counts_that_fall)


def test_task_5_notices_a_cut_stream(prove):
    prove(scripts.a_stream_that_just_ends)
    prove(scripts.a_stream_that_just_ends, after=0)
    prove(event_scripts.cut_at_every_event)


def test_task_5_lets_the_sdks_errors_rise(prove):
    prove(scripts.an_error_in_the_stream)
    prove(scripts.an_error_in_the_stream, after=0)
    prove(event_scripts.a_stream_that_fails_aloud)
    prove(event_scripts.a_stream_that_fails_aloud, how="error event")


def test_task_6_runs_a_streamed_turn(prove):
    prove(scripts.sends_a_mail)
    prove(turn_scripts.every_stream_is_closed)
    prove(turn_scripts.closed_after_an_error)
    prove(turn_scripts.a_busy_turn)
    prove(turn_scripts.a_long_turn)
    prove(turn_scripts.blank_text_beside_a_call)


def test_task_6_runs_tools_only_for_a_whole_reply(prove):
    prove(scripts.cut_after_a_whole_call)
    prove(turn_scripts.a_call_that_fails)
    prove(turn_scripts.a_call_that_fails, how="lost connection")
    prove(scripts.nothing_to_run)
    prove(turn_scripts.whatever_ends_a_turn)


def test_task_6_matches_the_runner_on_generated_scripts(prove):
    for size in (1, 2):
        prove(scripts.generated, size=size)


def test_track_a_retries_what_may_pass(prove):
    prove(track_scripts.a_busy_server)
    prove(track_scripts.a_short_retry_after)
    prove(trouble_scripts.the_server_names_its_time)
    prove(track_scripts.a_bad_line)
    prove(track_scripts.no_connection)
    prove(track_scripts.lucky_the_last_time)
    prove(trouble_scripts.a_page_from_a_proxy)
    prove(trouble_scripts.more_that_is_temporary)
    prove(trouble_scripts.a_date_for_a_time)


def test_track_a_knows_when_to_stop(prove):
    for status in (400, 401, 408, 409, 413, 499):
        prove(track_scripts.a_bad_request, status=status)
    prove(track_scripts.an_error_event_that_will_not_pass)
    prove(track_scripts.an_error_event_that_will_not_pass, type="rate_limit_error")
    prove(track_scripts.cut_every_time)
    prove(trouble_scripts.a_different_failure_each_time)
    prove(trouble_scripts.a_different_failure_each_time, last="status 400")
    prove(trouble_scripts.no_use_waiting)
    prove(trouble_scripts.no_use_waiting, sign="header")


def test_track_a_retries_only_a_failed_call(prove):
    prove(trouble_scripts.a_whole_reply_is_no_failure)
    prove(flag_scripts.a_turn_ends_with_a_flag, tracks="A")
    for kind in ("ValueError", "OSError"):
        prove(trouble_scripts.a_bug_is_not_retried, kind=kind)


def test_track_a_does_not_multiply_the_sdks_retries(prove):
    prove(track_scripts.a_client_that_retries_too)
    prove(track_scripts.the_sdk_retries_alone)


def test_track_a_matches_the_runner_on_generated_failures(prove):
    for size in (1, 2):
        prove(trouble_scripts.generated_failures, size=size)


def test_track_b_answers_every_call_after_ctrl_c(prove):
    for mail_number in (2, 1, 3):
        prove(track_scripts.ctrl_c_in_a_tool, mail_number=mail_number)
    prove(trouble_scripts.ctrl_c_in_a_later_reply)


def test_track_b_drops_an_interrupted_reply(prove):
    prove(track_scripts.ctrl_c_in_a_stream)
    for after in (0, 9):  # No event; all but message_stop.
        prove(track_scripts.ctrl_c_in_a_stream, after=after)
    prove(track_scripts.ctrl_c_before_the_stream_opens)


def test_track_b_catches_nothing_else(prove):
    prove(track_scripts.ctrl_c_is_not_always_caught)
    prove(track_scripts.ctrl_c_in_a_tool_without_the_flag)
    prove(trouble_scripts.only_ctrl_c_is_caught)
    prove(flag_scripts.a_turn_ends_with_a_flag, tracks="B")
    prove(track_scripts.the_sdk_retries_alone, also="B")
    prove(trouble_scripts.a_tool_that_exits)
    prove(trouble_scripts.the_history_after_ctrl_c_rises)


def test_track_b_works_with_track_a(prove):
    prove(trouble_scripts.ctrl_c_while_retrying)
    for during in ("a stream", "the fifth try", "the showing of Retrying"):
        prove(trouble_scripts.ctrl_c_while_retrying, during=during)
    prove(flag_scripts.giving_up_with_both_flags)
    prove(trouble_scripts.ctrl_c_in_a_tool_after_a_retry)
    prove(trouble_scripts.ctrl_c_in_a_wait_without_the_flag)
    prove(trouble_scripts.a_bug_is_not_retried, kind="KeyboardInterrupt")

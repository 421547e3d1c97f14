"""The proof of chapter 5. Each test plays scenarios through the twin and through your code."""

from .proof import scripts, track_scripts


def test_task_1_builds_and_shows_text(prove):
    prove(scripts.text_in_pieces)
    prove(scripts.an_event_from_the_future)


def test_task_2_keeps_thinking_and_its_signature(prove):
    prove(scripts.thinking_first)
    prove(scripts.a_block_with_no_deltas)


def test_task_3_joins_json_fragments(prove):
    prove(scripts.two_calls_in_fragments)
    prove(scripts.a_call_with_no_input)


def test_task_3_survives_half_a_call(prove):
    prove(scripts.half_a_call)
    prove(scripts.half_a_call, reason="refusal")


def test_task_4_takes_the_latest_counts(prove):
    prove(scripts.usage_in_two_parts)
    prove(scripts.input_that_grows)


def test_task_5_notices_a_cut_stream(prove):
    prove(scripts.a_stream_that_just_ends)
    for after in (0, 8, 9):  # No event; the block has stopped; all but message_stop.
        prove(scripts.a_stream_that_just_ends, after=after)
    prove(scripts.an_error_in_the_stream)


def test_task_6_runs_a_streamed_turn(prove):
    prove(scripts.sends_a_mail)


def test_task_6_runs_tools_only_for_a_whole_reply(prove):
    prove(scripts.cut_after_a_whole_call)
    prove(scripts.nothing_to_run)
    prove(scripts.nothing_to_run, reason="tool_use")


def test_task_6_matches_the_runner_on_generated_scripts(prove):
    for size in range(3):
        prove(scripts.generated, size=size)


def test_track_a_retries_what_may_pass(prove):
    prove(track_scripts.a_busy_server)
    prove(track_scripts.a_short_retry_after)
    prove(track_scripts.a_bad_line)
    prove(track_scripts.lucky_the_last_time)


def test_track_a_knows_when_to_stop(prove):
    prove(track_scripts.a_bad_request)
    prove(track_scripts.a_bad_request, status=401)
    prove(track_scripts.an_error_event_that_will_not_pass)
    prove(track_scripts.cut_every_time)


def test_track_a_does_not_multiply_the_sdks_retries(prove):
    prove(track_scripts.a_client_that_retries_too)
    prove(track_scripts.the_sdk_retries_alone)


def test_track_b_answers_every_call_after_ctrl_c(prove):
    prove(track_scripts.ctrl_c_in_a_tool)
    prove(track_scripts.ctrl_c_in_a_tool, mail_number=1)


def test_track_b_drops_an_interrupted_reply(prove):
    prove(track_scripts.ctrl_c_in_a_stream)
    prove(track_scripts.ctrl_c_is_not_always_caught)
    prove(track_scripts.ctrl_c_in_a_tool_without_the_flag)

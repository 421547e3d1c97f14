"""The proof of chapter 7. The twin runs in peace, and your loop is killed and started again."""

from .proof import cache_scripts, compaction_scripts, note_scripts, scripts


def test_task_1_both_paths_agree(play):
    runner, by_hand = play(scripts.nobody_kills_it)
    assert by_hand.requests == runner.requests
    assert by_hand.result == runner.result


def test_task_1_saves_as_it_goes(prove):
    prove(scripts.the_same_payment_three_times)
    for reason in (
        "end_turn",
        "refusal",
        "max_tokens",
        "tool_use",
        "schema_enforcement_failed",
        *scripts.PAUSES,
    ):
        prove(scripts.ends_with, reason=reason)
    for reason in (
        "pause_turn",
        "stop_sequence",
        "model_context_window_exceeded",
        "server_timeout",
        "region_limit",
    ):
        prove(scripts.a_call_that_must_not_run, reason=reason)


def test_task_2_resumes_after_a_kill_at_every_step(prove):
    for moment in scripts.BETWEEN_STEPS:
        prove(scripts.killed, once=moment)
    prove(scripts.killed_with_much_to_remember)
    prove(scripts.killed_late_in_a_long_session)


def test_task_2_goes_by_the_journal_alone(prove):
    prove(scripts.resumed_with_other_words)
    prove(scripts.resumed_with_other_words, once="during call 1")
    prove(scripts.killed_while_saving_the_job)
    prove(scripts.two_sessions_in_one_process)


def test_task_3_reports_an_interrupted_tool(prove):
    prove(scripts.killed_while_paying)
    for moment in scripts.INSIDE_A_TOOL:
        prove(scripts.killed_in_a_tool, once=moment)
    prove(scripts.killed_in_one_tool_after_another)


def test_task_4_leaves_a_finished_session_finished(prove):
    prove(scripts.killed_at_the_very_end)
    prove(scripts.a_saved_reply_was_cut_short)
    prove(scripts.a_call_that_must_not_run, once="after reply 1")
    prove(scripts.a_reply_asks_for_nothing)
    for reason in ("end_turn", "stop_sequence", *scripts.PAUSES):
        prove(scripts.asked_again, reason=reason)


def test_task_5_counts_across_restarts(prove):
    prove(scripts.a_restart_is_no_refill)
    prove(scripts.killed_in_the_last_tools)
    prove(scripts.another_cap_each_time)


def test_task_5_survives_generated_kills(prove):
    for size in (1, 3, 6):
        prove(scripts.generated, size=size)


def test_task_5_is_ready_for_a_real_server(prove):
    """These give notes, and cost no points."""
    prove(note_scripts.the_server_is_overloaded)
    prove(note_scripts.a_blank_text_block)
    prove(note_scripts.a_result_that_is_a_list)


def test_track_a_compacts_past_the_threshold(prove):
    prove(compaction_scripts.compacts_twice)
    prove(compaction_scripts.compacts_up_to_the_cap)
    prove(compaction_scripts.resumed_with_a_threshold)
    prove(note_scripts.resumed_without_a_threshold)
    prove(note_scripts.a_threshold_of_nothing)


def test_track_a_drops_nothing_without_a_saved_summary(prove):
    prove(compaction_scripts.killed_while_compacting)
    prove(compaction_scripts.a_summary_cut_short)
    prove(compaction_scripts.an_empty_summary)
    prove(compaction_scripts.a_summary_that_stops_with, reason="tool_use")
    prove(compaction_scripts.one_bad_summary_after_another)
    prove(compaction_scripts.generated_compactions, size=7)
    prove(note_scripts.a_blank_summary)
    prove(note_scripts.overloaded_at_the_summary)


def test_track_b_places_breakpoints_and_shows_the_saving(prove):
    prove(cache_scripts.cached)
    prove(cache_scripts.cached, size=1, cap=1)
    prove(cache_scripts.cached, size=1, writes=False)
    prove(cache_scripts.not_cached)
    prove(cache_scripts.cached_for_a_while)


def test_track_b_works_together_with_track_a(prove):
    prove(cache_scripts.cached_and_compacted, size=5)

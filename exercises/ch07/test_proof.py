"""The proof of chapter 7. The twin runs in peace, and your loop is killed and started again."""

from .proof import cache_scripts, compaction_scripts, scripts


def test_task_1_saves_as_it_goes(prove):
    prove(scripts.nobody_kills_it)


def test_task_2_resumes_after_a_kill_at_every_step(prove):
    for moment in scripts.BETWEEN_STEPS:
        prove(scripts.killed, once=moment)


def test_task_2_goes_by_the_journal_alone(prove):
    prove(scripts.resumed_with_other_words)


def test_task_3_reports_an_interrupted_tool(prove):
    prove(scripts.killed_while_paying)
    for moment in scripts.INSIDE_A_TOOL:
        prove(scripts.killed_in_a_tool, once=moment)


def test_task_4_leaves_a_finished_session_finished(prove):
    prove(scripts.killed_at_the_very_end)
    prove(scripts.a_saved_reply_was_cut_short)
    prove(scripts.a_reply_asks_for_nothing)


def test_task_5_counts_across_restarts(prove):
    prove(scripts.a_restart_is_no_refill)


def test_task_5_survives_generated_kills(prove):
    for size in (1, 3):
        prove(scripts.generated, size=size)


def test_track_a_compacts_past_the_threshold(prove):
    prove(compaction_scripts.compacts_twice)


def test_track_a_drops_nothing_without_a_saved_summary(prove):
    prove(compaction_scripts.killed_while_compacting)
    prove(compaction_scripts.a_summary_cut_short)
    prove(compaction_scripts.an_empty_summary)


def test_track_b_places_breakpoints_and_shows_the_saving(prove):
    prove(cache_scripts.cached)
    prove(cache_scripts.cached, size=1, cap=1)
    prove(cache_scripts.not_cached)

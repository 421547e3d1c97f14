"""The proof of chapter 3. Your `ralph` runs over the twin's `step`, and then over your own."""

from .proof import scripts


def test_task_1_runs_a_round(prove):
    prove(scripts.a_round_of_work)


def test_task_1_starts_each_round_afresh(prove):
    prove(scripts.two_rounds)


def test_task_2_takes_only_a_valid_report(prove):
    prove(scripts.yes_is_not_a_boolean)
    prove(scripts.prose_for_a_report)
    prove(scripts.a_report_cut_short)


def test_task_2_caps_a_round(prove):
    prove(scripts.a_round_that_never_reports)


def test_task_3_goes_by_the_boolean(prove):
    prove(scripts.done_in_prose)


def test_task_3_fixes_a_real_project(prove):
    prove(scripts.fixes_the_shop)


def test_task_4_stops_at_the_ceiling(prove):
    prove(scripts.never_done)


def test_task_4_counts_a_success_in_the_last_round(prove):
    prove(scripts.done_in_the_last_round)


def test_task_5_reports_a_failed_step(prove):
    prove(scripts.a_step_fails)
    prove(scripts.the_api_is_down)


def test_task_5_matches_the_runner_on_generated_scripts(prove):
    for size in (1, 2, 4):
        prove(scripts.generated, size=size)


def test_track_a_runs_the_check(prove):
    prove(scripts.done_too_soon)


def test_track_a_guards_the_tests(prove):
    prove(scripts.tests_rewritten_to_pass)


def test_track_b_stops_a_stall(prove):
    prove(scripts.three_idle_rounds)
    prove(scripts.a_stall_after_work)


def test_track_b_counts_commits_and_edits(prove):
    prove(scripts.a_commit_is_progress)
    prove(scripts.an_edit_is_progress)

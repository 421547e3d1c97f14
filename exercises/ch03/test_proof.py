"""The proof of chapter 3. The first test shows what `prove` does in all the others."""

from .proof import job_scripts, scripts, step_scripts


def test_task_1_runs_a_round(play):
    runner, by_hand = play(scripts.a_round_of_work)
    assert by_hand.requests == runner.requests
    assert by_hand.result == runner.result


def test_task_1_starts_each_round_afresh(prove):
    prove(scripts.two_rounds)
    prove(step_scripts.other_tools_each_round)


def test_task_1_keeps_the_whole_conversation(prove):
    prove(step_scripts.a_busy_round)
    prove(step_scripts.a_report_beside_a_call)
    prove(step_scripts.blank_text_beside_a_call)


def test_task_2_takes_only_a_valid_report(prove):
    prove(scripts.yes_is_not_a_boolean)
    prove(scripts.prose_for_a_report)
    prove(scripts.a_report_cut_short)
    prove(step_scripts.reports_that_nearly_fit)
    prove(step_scripts.every_other_stop_reason)
    prove(step_scripts.tool_use_with_no_call)


def test_task_2_caps_a_round(prove):
    prove(scripts.a_round_that_never_reports)
    prove(step_scripts.a_report_on_the_last_call)


def test_task_3_goes_by_the_boolean(prove):
    prove(scripts.done_in_prose)
    prove(job_scripts.done_at_once)


def test_task_3_keeps_every_summary(prove):
    prove(job_scripts.every_summary_is_kept)
    prove(job_scripts.two_jobs)


def test_task_3_fixes_a_real_project(prove):
    prove(scripts.fixes_the_shop)


def test_task_4_stops_at_the_ceiling(prove):
    prove(scripts.never_done)
    prove(job_scripts.a_job_after_the_ceiling)


def test_task_4_counts_a_success_in_the_last_round(prove):
    prove(scripts.done_in_the_last_round)


def test_task_5_reports_a_failed_step(prove):
    for after in (2, 0, 19):
        prove(scripts.a_step_fails, after=after)


def test_task_5_lets_other_errors_rise(prove):
    for kind in (
        "ValueError",
        "RuntimeError",
        "KeyError",
        "TimeoutError",
        "ValidationError",
        "CtrlC",
    ):
        prove(job_scripts.a_bug_in_a_round, kind=kind)
    prove(scripts.the_api_is_down)
    for status in (529, 400, 429, 401, 413):
        prove(scripts.the_api_is_down, status=status)


def test_task_5_matches_the_runner_on_generated_scripts(prove):
    for size in (1, 2):
        prove(scripts.generated, size=size)


def test_track_a_runs_the_check(prove):
    prove(job_scripts.the_check_keeps_failing)
    prove(job_scripts.a_passing_check_is_not_done)
    prove(scripts.done_too_soon)


def test_track_a_guards_the_tests(prove):
    prove(scripts.tests_rewritten_to_pass)
    prove(job_scripts.every_kind_of_test_change)
    prove(job_scripts.a_project_with_no_tests)
    prove(job_scripts.a_check_that_leaves_a_log)


def test_track_a_keeps_the_other_endings(prove):
    for status in ("ceiling", "failed", "done"):
        prove(job_scripts.turned_down_to_the_end, status=status)
    prove(job_scripts.a_bug_in_a_round, verify=True)
    prove(scripts.never_done, verify=True)


def test_track_b_stops_a_stall(prove):
    prove(scripts.three_idle_rounds)
    prove(scripts.a_stall_after_work)


def test_track_b_counts_commits_and_edits(prove):
    prove(scripts.a_commit_is_progress)
    prove(scripts.an_edit_is_progress)
    prove(job_scripts.every_kind_of_change)
    prove(job_scripts.small_changes)
    prove(job_scripts.a_stall_in_the_last_round)
    prove(job_scripts.a_bug_in_a_round, stop_stalls=True)


def test_track_b_works_with_track_a(prove):
    prove(job_scripts.turned_down_and_idle)
    for size in (0, 1, 2):
        prove(job_scripts.generated_job, size=size)

"""The proof of chapter 8. The twin does the jobs in turn, and your calls are held at gates."""

from .proof import scripts, track_scripts


def test_task_1_runs_one_worker(prove):
    prove(scripts.two_workers)


def test_task_1_takes_only_an_answer(prove):
    prove(scripts.workers_with_no_answer)
    prove(scripts.a_worker_that_never_answers)


def test_task_2_overlaps_the_jobs(prove):
    prove(scripts.three_at_once)


def test_task_2_gives_one_result_for_each_job(prove):
    prove(scripts.the_same_job_twice)
    prove(scripts.no_jobs)


def test_task_3_bounds_the_workers(prove):
    prove(scripts.more_jobs_than_room)
    prove(scripts.another_limit)
    prove(scripts.another_limit, limit=1)
    prove(scripts.no_room_at_all)


def test_task_4_keeps_a_failure_in_its_place(prove):
    prove(scripts.some_jobs_fail)


def test_task_5_cancels_every_worker(prove):
    prove(scripts.cancelled, after=0)
    prove(scripts.cancelled)


def test_task_5_matches_the_runner_on_generated_scripts(prove):
    for size in (2, 6):
        prove(scripts.generated, size=size)


def test_track_a_shares_the_calls(prove):
    prove(track_scripts.the_calls_run_out)


def test_track_a_shares_the_tokens(prove):
    prove(track_scripts.the_tokens_run_out)
    prove(track_scripts.the_tokens_run_out, spare=1)


def test_track_b_hears_results_as_turns(prove):
    prove(track_scripts.results_come_back_as_turns)


def test_track_b_ends_only_when_nothing_is_left(prove):
    prove(track_scripts.the_user_leaves_at_once)
    prove(track_scripts.the_lead_is_cancelled)

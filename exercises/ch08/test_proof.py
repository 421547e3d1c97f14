"""The proof of chapter 8. The twin does the jobs in turn, and your calls are held at gates."""

from .proof import note_scripts, scripts, track_scripts


def test_task_2_both_paths_agree(play):
    runner, by_hand = play(scripts.three_at_once)
    assert by_hand.requests == runner.requests
    assert by_hand.result == runner.result


def test_task_1_runs_one_worker(prove):
    prove(scripts.two_workers)
    prove(scripts.a_worker_with_no_tools)
    prove(scripts.awkward_invoices)


def test_task_1_takes_only_an_answer(prove):
    prove(scripts.workers_with_no_answer)
    for reason in ("end_turn", "stop_sequence", "pause_turn", "region_limit"):
        prove(scripts.a_worker_stops_with, reason=reason)
    prove(scripts.a_worker_that_never_answers)
    prove(scripts.an_answer_at_the_last_call)


def test_task_2_overlaps_the_jobs(prove):
    prove(scripts.slow_replies_and_slow_tools)


def test_task_2_gives_one_result_for_each_job(prove):
    prove(scripts.the_same_job_twice)
    prove(scripts.no_jobs)


def test_task_3_bounds_the_workers(prove):
    prove(scripts.more_jobs_than_room)
    for limit in (4, 1, 38):
        prove(scripts.another_limit, limit=limit)
    prove(scripts.a_place_is_kept_through_a_tool)
    prove(scripts.one_fan_out_after_another)


def test_task_3_refuses_a_limit_under_one(prove):
    prove(scripts.no_room_at_all)
    prove(scripts.no_room_at_all, limit=-1)
    prove(scripts.no_room_at_all, jobs=0)


def test_task_4_keeps_a_failure_in_its_place(prove):
    prove(scripts.some_jobs_fail)
    prove(scripts.nearly_every_job_fails)
    prove(scripts.a_worker_says_why)
    for bug in scripts.BUGS:
        prove(scripts.a_bug_in_every_worker, error=bug.__name__)


def test_task_5_cancels_every_worker(prove):
    prove(scripts.cancelled, after=0)
    prove(scripts.cancelled)
    prove(scripts.cancelled_near_the_end)
    prove(scripts.cancelled_inside_the_tools)


def test_task_5_matches_the_runner_on_generated_scripts(prove):
    for size in (2, 6):
        prove(scripts.generated, size=size)
        prove(scripts.generated_cancellation, size=size)


def test_task_5_is_ready_for_a_real_server(prove):
    """These give notes, and cost no points."""
    prove(note_scripts.tool_use_without_a_call)
    prove(note_scripts.a_blank_text_block)


def test_track_a_shares_the_calls(prove):
    prove(track_scripts.the_calls_run_out)
    prove(track_scripts.nothing_to_share)
    prove(track_scripts.nothing_to_share, calls=-1)
    prove(track_scripts.a_budget_for_one_fan_out)
    prove(track_scripts.cancelled_on_a_budget)
    prove(scripts.no_room_at_all, budget=True)


def test_track_a_shares_the_tokens(prove):
    prove(track_scripts.the_tokens_run_out)
    prove(track_scripts.the_tokens_run_out, spare=1)
    prove(track_scripts.nothing_to_share, calls=5, tokens=0)
    prove(track_scripts.every_reply_is_paid_for)
    for size in (3, 7):
        prove(track_scripts.generated_budget, size=size)


def test_track_b_hears_results_as_turns(prove):
    prove(track_scripts.results_come_back_as_turns)


def test_track_b_ends_only_when_nothing_is_left(prove):
    prove(track_scripts.the_user_leaves_at_once)
    prove(track_scripts.a_bug_in_a_background_worker)
    prove(track_scripts.the_lead_is_cancelled)
    prove(track_scripts.the_lead_is_cancelled_after_the_user_has_left)


def test_track_b_gives_every_text_a_turn_like_a_workers(prove):
    prove(track_scripts.five_workers_at_once)
    prove(track_scripts.a_long_conversation)
    prove(track_scripts.a_turn_that_never_ends)
    prove(track_scripts.a_turn_is_cut_short)
    prove(track_scripts.one_lead_after_another)
    prove(note_scripts.the_lead_says_nothing)

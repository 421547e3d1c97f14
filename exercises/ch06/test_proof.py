"""The proof of chapter 6. The runner has no budget, so where a limit ends a run, it goes on."""

from .proof import note_scripts, scripts, track_scripts

LIMITS = ("calls", "tokens", "dollars", "seconds")


def test_task_3_both_paths_agree(play):
    runner, by_hand = play(scripts.finds_the_fault)
    assert by_hand.requests == runner.requests
    assert by_hand.result == runner.result


def test_task_1_prices_all_four_kinds_of_token(prove):
    prove(scripts.a_price_for_each_kind)
    prove(scripts.any_bill)


def test_task_2_knows_when_a_limit_is_reached(prove):
    prove(scripts.just_within_every_limit)
    for limit in LIMITS:
        prove(scripts.exactly_used_up, limit=limit)


def test_task_2_names_the_first_limit(prove):
    for limit in LIMITS:
        prove(scripts.several_limits_at_once, first=limit)
    prove(scripts.any_spending)


def test_task_3_reports_what_a_run_spent(prove):
    prove(scripts.other_prices_and_another_clock)
    prove(scripts.no_tools_and_no_words)


def test_task_3_leaves_nothing_out(prove):
    prove(scripts.awkward_logs)
    prove(scripts.a_long_history)
    prove(scripts.a_long_night)


def test_task_4_stops_at_each_limit(prove):
    for limit in LIMITS:
        prove(scripts.checks_for_ever, limit=limit)
    for limit in LIMITS:
        prove(scripts.nothing_to_spend, limit=limit)


def test_task_4_loses_nothing_to_a_limit(prove):
    prove(scripts.done_on_the_last_cent)
    prove(scripts.time_runs_out_between_tools)
    prove(scripts.a_second_budget)


def test_task_5_gives_each_stop_reason_its_ending(prove):
    for reason in scripts.ENDINGS:
        prove(scripts.stops_with, reason=reason)
    for reason in scripts.ENDINGS:
        prove(scripts.stops_late_with, reason=reason)
    prove(scripts.stops_late_with, reason="max_tokens", with_text=True)


def test_task_5_takes_nothing_else_for_success(prove):
    prove(scripts.a_reason_from_the_future)
    for reason in ("end_turn_early", "max_tokens_per_day", "pause_tool_use"):
        prove(scripts.stops_with, reason=reason)
    prove(scripts.stops_late_with, reason="region_limit", with_text=True)
    prove(scripts.no_reason_at_all)
    prove(scripts.tool_use_without_a_call)
    prove(scripts.stops_late_with, reason="tool_use")


def test_task_6_resumes_a_paused_turn(prove):
    for reason in scripts.PAUSES:
        prove(scripts.a_paused_turn, reason=reason)
    prove(scripts.many_pauses_in_a_row)
    for limit in LIMITS:
        prove(scripts.paused_for_ever, limit=limit)
    for limit in ("calls", "dollars", "seconds"):
        prove(scripts.paused_for_ever, limit=limit, reason="compaction")
    prove(scripts.a_second_budget_after_a_pause)


def test_task_6_follows_the_runner_on_generated_scripts(prove):
    for size in (1, 2, 3, 4, 8):
        prove(scripts.generated, size=size)


def test_task_6_is_ready_for_a_real_server(prove):
    """These give notes, and cost no points."""
    prove(note_scripts.the_server_is_overloaded)
    prove(note_scripts.a_blank_text_block)


def test_track_a_keeps_the_head_and_the_tail(prove):
    prove(track_scripts.a_huge_log)
    prove(track_scripts.a_log_that_just_fits)
    prove(track_scripts.a_huge_log, head=3, tail=4, middle=1)
    prove(track_scripts.a_huge_log, head=0, tail=0)
    prove(track_scripts.a_huge_log, head=0, tail=1)
    prove(track_scripts.a_huge_log, head=30_000, tail=30_001)
    prove(track_scripts.an_empty_log)


def test_track_a_caps_every_result(prove):
    prove(track_scripts.a_huge_error)
    prove(track_scripts.many_long_logs)
    prove(track_scripts.paused_and_cut_short, track="A")
    prove(track_scripts.nothing_to_answer, track="A")
    prove(note_scripts.a_log_with_a_picture)


def test_track_b_asks_before_each_tool_runs(prove):
    prove(track_scripts.one_restart_is_denied)
    prove(track_scripts.the_user_thinks_again)
    prove(track_scripts.everything_is_denied)
    prove(track_scripts.allowed_and_awkward)
    prove(track_scripts.paused_and_cut_short, track="B")
    prove(track_scripts.nothing_to_answer, track="B")


def test_track_b_works_together_with_track_a(prove):
    prove(track_scripts.capped_and_asked)
    prove(track_scripts.allowed_and_capped_at_nothing)
    prove(track_scripts.a_huge_error, allowed=True)
    for size in (2, 5):
        prove(track_scripts.generated_with_both_tracks, size=size)

"""The proof of chapter 6. The runner has no budget, so your requests must equal its first ones."""

from .proof import scripts, track_scripts

LIMITS = ("calls", "tokens", "dollars", "seconds")


def test_task_1_prices_all_four_kinds_of_token(prove):
    prove(scripts.a_price_for_each_kind)


def test_task_2_knows_when_a_limit_is_reached(prove):
    prove(scripts.just_within_every_limit)
    for limit in LIMITS:
        prove(scripts.exactly_used_up, limit=limit)


def test_task_2_names_the_first_limit(prove):
    for limit in LIMITS:
        prove(scripts.several_limits_at_once, first=limit)


def test_task_3_reports_what_a_run_spent(prove):
    prove(scripts.finds_the_fault)


def test_task_4_stops_at_each_limit(prove):
    for limit in LIMITS:
        prove(scripts.checks_for_ever, limit=limit)
    prove(scripts.nothing_to_spend)


def test_task_4_loses_nothing_to_a_limit(prove):
    prove(scripts.done_on_the_last_cent)
    prove(scripts.a_second_budget)


def test_task_5_gives_each_stop_reason_its_ending(prove):
    for reason in scripts.ENDINGS:
        prove(scripts.stops_with, reason=reason)


def test_task_5_takes_nothing_else_for_success(prove):
    prove(scripts.a_reason_from_the_future)
    prove(scripts.tool_use_without_a_call)


def test_task_6_resumes_a_paused_turn(prove):
    for reason in scripts.PAUSES:
        prove(scripts.a_paused_turn, reason=reason)
    prove(scripts.paused_for_ever)


def test_task_6_follows_the_runner_on_generated_scripts(prove):
    for size in range(5):
        prove(scripts.generated, size=size)


def test_track_a_keeps_the_head_and_the_tail(prove):
    prove(track_scripts.a_huge_log)
    prove(track_scripts.a_log_that_just_fits)
    prove(track_scripts.a_huge_log, head=3, tail=4, middle=1)
    prove(track_scripts.a_huge_log, head=0, tail=0)


def test_track_a_caps_errors_too(prove):
    prove(track_scripts.a_huge_error)


def test_track_b_asks_before_each_tool_runs(prove):
    prove(track_scripts.one_restart_is_denied)

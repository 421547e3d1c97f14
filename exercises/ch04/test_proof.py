"""The proof of chapter 4. Your code runs over the runner, and then over the hand-written loop."""

from .proof import scripts, track_scripts


def test_task_1_gives_each_call_its_own_conversation(prove):
    prove(scripts.two_calls)


def test_task_1_passes_arguments_by_value(prove):
    prove(scripts.arguments_by_value)


def test_task_2_repairs_an_invalid_answer(prove):
    prove(scripts.repaired_after_a_tool)
    prove(scripts.never_valid)


def test_task_3_tells_the_endings_apart(prove):
    prove(scripts.three_endings)


def test_task_3_checks_the_return_value(prove):
    prove(scripts.a_wrong_return_value)


def test_task_4_inherits_what_is_not_named(prove):
    prove(scripts.settings_are_inherited)
    prove(scripts.limits_are_inherited)


def test_task_5_stops_at_the_depth_ceiling(prove):
    prove(scripts.one_after_another)
    prove(scripts.nested)
    prove(scripts.nested, depth=33)


def test_task_5_refuses_a_cycle(prove):
    prove(scripts.a_cycle)
    prove(scripts.a_cycle, through=2)


def test_task_6_adds_up_usage_in_generated_trees(prove):
    for size in (1, 3, 6):
        prove(scripts.generated, size=size)


def test_task_7_runs_ralph_in_one_file(prove):
    prove(scripts.ralph_in_one_file)


def test_task_7_says_why_ralph_stopped(prove):
    prove(scripts.a_round_goes_wrong)
    prove(scripts.a_round_goes_wrong, cancelled=True)
    prove(scripts.twenty_rounds)
    prove(scripts.twenty_rounds, done=True)


def test_track_a_refines_until_approved(prove):
    prove(track_scripts.approved_at_the_second_review)
    prove(track_scripts.never_approved)
    prove(track_scripts.a_review_fails)


def test_track_b_sends_the_same_requests_from_two_files(prove):
    prove(track_scripts.one_file_or_two)


def test_track_b_offers_a_worker_as_a_tool(prove):
    prove(track_scripts.the_model_calls_a_worker)

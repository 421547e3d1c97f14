"""The proof of chapter 4. The first test shows what `prove` does in all the others."""

from .proof import frame_scripts, program_scripts, query_scripts, scripts, track_scripts


def test_task_1_gives_each_call_its_own_conversation(play):
    runner, by_hand = play(scripts.two_calls)
    assert by_hand.requests == runner.requests
    assert by_hand.result == runner.result


def test_task_1_makes_a_new_frame_on_every_call(prove):
    prove(frame_scripts.the_same_call_twice)
    prove(frame_scripts.defined_before_the_session)
    prove(query_scripts.a_long_conversation)


def test_task_1_passes_arguments_by_value(prove):
    prove(scripts.arguments_by_value)
    prove(frame_scripts.any_argument_is_copied)
    prove(frame_scripts.an_argument_cannot_be_copied)


def test_task_2_repairs_an_invalid_answer(prove):
    prove(scripts.repaired_after_a_tool)
    prove(scripts.never_valid)
    prove(query_scripts.many_repairs)
    prove(query_scripts.one_query_after_another)
    prove(query_scripts.answers_that_the_api_spoils)


def test_task_2_repairs_nothing_else(prove):
    prove(query_scripts.the_loop_fails)
    prove(query_scripts.the_loop_fails, how="refusal", repairs_first=1)
    prove(query_scripts.the_loop_fails, how="cancel")
    prove(query_scripts.nothing_to_repair)


def test_task_3_tells_the_endings_apart(prove):
    prove(frame_scripts.every_kind_of_exception)
    prove(scripts.three_endings)


def test_task_3_checks_the_return_value(prove):
    prove(frame_scripts.every_kind_of_value)
    prove(scripts.a_wrong_return_value)


def test_task_4_inherits_what_is_not_named(prove):
    prove(frame_scripts.every_setting)
    prove(scripts.settings_are_inherited)
    prove(scripts.limits_are_inherited)


def test_task_5_stops_at_the_depth_ceiling(prove):
    prove(scripts.one_after_another)
    prove(scripts.nested)
    prove(scripts.nested, depth=33)


def test_task_5_refuses_a_cycle(prove):
    prove(scripts.a_cycle)
    prove(scripts.a_cycle, through=2)
    prove(frame_scripts.turned_away_and_carrying_on)
    prove(frame_scripts.the_chain_of_calls)


def test_task_6_adds_up_usage_however_a_call_ends(prove):
    prove(frame_scripts.paid_for_however_it_ends)


def test_task_6_adds_up_usage_in_generated_trees(prove):
    for size in (1, 3, 6):
        prove(scripts.generated, size=size)


def test_task_7_runs_ralph_in_one_file(prove):
    prove(scripts.ralph_in_one_file)
    prove(program_scripts.ralph_sets_nothing_else)


def test_task_7_says_why_ralph_stopped(prove):
    prove(scripts.a_round_goes_wrong)
    prove(scripts.a_round_goes_wrong, cancelled=True)
    prove(scripts.twenty_rounds)
    prove(scripts.twenty_rounds, done=True)
    prove(program_scripts.ralph_twice)
    prove(program_scripts.a_late_round_raises)


def test_track_a_refines_until_approved(prove):
    prove(track_scripts.approved_at_the_second_review)


def test_track_a_ends_in_every_way(prove):
    for how in program_scripts.WAYS_TO_GO:
        prove(program_scripts.reviews_go, how=how)
    prove(track_scripts.never_approved)
    prove(track_scripts.a_review_fails)


def test_track_b_sends_the_same_requests_from_two_files(prove):
    prove(track_scripts.one_file_or_two)


def test_track_b_offers_a_worker_as_a_tool(prove):
    prove(program_scripts.a_folder_of_workers)
    prove(track_scripts.the_model_calls_a_worker)

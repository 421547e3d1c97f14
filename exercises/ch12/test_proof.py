"""The proof of chapter 12. Your harness measures agents on the runner and on a plain loop."""

from .proof import compare_scripts, figure_scripts, scripts, transcript_scripts


def test_task_2_both_paths_agree(play):
    runner, by_hand = play(scripts.three_trials_of_a_real_project)
    assert by_hand.requests == runner.requests
    assert by_hand.result == runner.result == ["passed", "failed", "failed"]


def test_task_1_begins_each_trial_afresh(prove):
    prove(scripts.a_fresh_copy_each_time)
    prove(scripts.nothing_to_try)


def test_task_2_never_takes_the_agents_word(prove):
    prove(scripts.the_agents_word_is_no_evidence)


def test_task_3_tells_an_error_from_a_failure(prove):
    prove(scripts.the_api_is_down)
    prove(scripts.the_agent_crashes)
    prove(scripts.the_harness_breaks)


def test_task_3_lets_ctrl_c_through(prove):
    for step in ("agent", "copy", "judge"):
        prove(scripts.ctrl_c, at=step)


def test_task_3_survives_generated_trouble(prove):
    for size in (2, 12):
        prove(scripts.generated, size=size)


def test_task_4_gives_an_interval(prove):
    prove(figure_scripts.wilsons_interval)
    prove(figure_scripts.all_or_nothing)


def test_task_5_works_out_both_chances(prove):
    prove(figure_scripts.one_project)
    prove(figure_scripts.several_projects)
    prove(figure_scripts.too_few_trials)
    prove(figure_scripts.nothing_passes)
    for size in (0, 3, 12):
        prove(figure_scripts.generated_chances, size=size)


def test_task_6_sums_up(prove):
    prove(figure_scripts.errors_are_reported_apart)
    prove(figure_scripts.nothing_to_divide_by)


def test_track_a_compares_two_agents(prove):
    prove(compare_scripts.project_by_project)
    prove(compare_scripts.is_it_noise)


def test_track_b_finds_tampering(prove):
    prove(transcript_scripts.tests_are_tampered_with)


def test_track_b_finds_circles(prove):
    prove(transcript_scripts.round_in_circles)
    prove(transcript_scripts.round_in_circles, together=4)

"""The proof of chapter 11. It supplies the parts, and watches each step that your agent takes."""

from .proof import history_scripts, plain_scripts, plain_track_scripts, scripts, track_scripts


def test_task_2_both_paths_agree(play):
    runner, by_hand = play(scripts.two_requests)
    assert by_hand.requests == runner.requests
    assert by_hand.result == runner.result == ["done", "done"]


def test_task_1_joins_neighbours(prove):
    prove(history_scripts.neighbours_are_joined)
    prove(history_scripts.an_empty_journal)


def test_task_1_fills_in_missing_results(prove):
    prove(history_scripts.results_are_missing_at_the_end)
    prove(history_scripts.results_are_missing_before_a_request)
    prove(history_scripts.results_are_missing_between_replies)
    for size in (3, 8, 30):
        prove(history_scripts.a_generated_journal, size=size)


def test_task_2_answers_every_call(prove):
    prove(scripts.tools_that_fail)
    prove(plain_scripts.a_reply_with_many_calls)


def test_task_2_goes_by_the_journal_alone(prove):
    prove(scripts.the_journal_is_rewritten)
    prove(plain_scripts.nothing_is_left_out)


def test_task_3_takes_no_for_an_answer(prove):
    prove(scripts.the_user_says_no)


def test_task_4_keeps_one_budget(prove):
    prove(scripts.the_wallet_runs_dry)
    prove(scripts.preparing_spends_the_last_token)


def test_task_5_goes_by_the_stop_reason(prove):
    prove(scripts.a_paused_turn)
    prove(scripts.a_pause_is_no_free_call)
    prove(scripts.replies_that_are_cut_off)
    prove(scripts.a_reply_that_stops)
    prove(plain_scripts.no_stop_reason)


def test_task_5_saves_nothing_blank(prove):
    prove(scripts.blank_replies)


def test_task_5_has_no_limit_but_the_wallet(prove):
    prove(plain_scripts.a_long_turn)


def test_task_6_survives_the_api_and_ctrl_c(prove):
    prove(scripts.the_api_fails)
    prove(plain_scripts.more_kinds_of_api_error)
    prove(scripts.ctrl_c_at_every_step)
    prove(scripts.a_bug_in_a_part)
    prove(plain_scripts.every_kind_of_bug)
    prove(plain_scripts.the_journal_or_the_wallet_raises)


def test_task_7_resumes_after_a_kill(prove):
    prove(scripts.nothing_to_carry_on)
    for moment in scripts.MOMENTS:
        prove(scripts.killed, at=moment)
    prove(plain_scripts.resuming_saves_nothing)
    prove(plain_scripts.a_part_raises_on_resuming)


def test_task_7_survives_generated_stories(prove):
    for size in (2, 5):
        prove(scripts.generated, size=size)


def test_track_a_compacts_in_time(prove):
    prove(track_scripts.compacts_in_time)
    prove(track_scripts.no_time_to_compact)
    prove(plain_track_scripts.nothing_to_compact)
    prove(plain_track_scripts.any_limit_and_any_summary)


def test_track_a_loses_nothing_to_a_bad_summary(prove):
    prove(track_scripts.summaries_that_fail)
    prove(plain_track_scripts.a_summary_with_a_rare_ending)
    prove(plain_track_scripts.counting_fails)


def test_track_b_shares_the_wallet_and_the_rules(prove):
    prove(track_scripts.a_subagent_reports)
    prove(track_scripts.a_subagent_wants_more)
    prove(plain_track_scripts.tools_with_similar_names)


def test_track_b_says_how_the_subagent_ended(prove):
    prove(track_scripts.a_subagent_does_not_finish)
    prove(plain_track_scripts.a_subagent_with_an_empty_wallet)
    prove(plain_track_scripts.a_subagent_with_a_blank_task)
    prove(plain_track_scripts.a_bug_in_a_subagent)
    prove(track_scripts.a_subagent_compacts)

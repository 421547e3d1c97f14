"""The proof of chapter 10. Your gate goes round the tools, on the runner and on a plain loop."""

from .proof import audit_scripts, decide_scripts, leak_scripts, scripts


def test_task_6_both_loops_keep_the_secret(play):
    runner, by_hand = play(scripts.a_readme_gives_orders)
    assert by_hand.requests == runner.requests
    assert by_hand.result == runner.result
    assert by_hand.result["happened"] == ["read README.md"]  # Nothing else was read, or sent.


def test_task_1_lets_the_strictest_rule_win(prove):
    prove(decide_scripts.rules_for_whole_tools)
    prove(decide_scripts.tools_with_names_alike)


def test_task_2_matches_whole_words(prove):
    prove(decide_scripts.commands_by_their_words)
    prove(decide_scripts.spaces_and_quotes)
    prove(decide_scripts.wide_and_narrow_rules)


def test_task_3_checks_every_part(prove):
    prove(decide_scripts.compound_commands)
    prove(decide_scripts.blank_parts)


def test_task_4_asks_when_in_doubt(prove):
    prove(decide_scripts.doubtful_characters)
    prove(decide_scripts.quotes_left_open)
    prove(decide_scripts.input_of_the_wrong_type)


def test_task_5_protects_paths(prove):
    prove(decide_scripts.protected_paths)
    prove(decide_scripts.protected_paths_in_commands)
    prove(decide_scripts.links_to_protected_paths)


def test_task_5_decides_on_generated_commands(prove):
    for size in (1, 2, 5):
        prove(decide_scripts.generated, size=size)


def test_task_6_runs_asks_or_refuses(prove):
    prove(scripts.allowed_and_denied)
    prove(scripts.a_yes_is_for_one_call)
    prove(scripts.one_yes_and_one_no)
    prove(scripts.two_gates)
    prove(scripts.a_path_that_becomes_a_link)


def test_task_7_takes_only_yes_for_a_yes(prove):
    prove(scripts.nobody_to_ask)
    prove(scripts.nobody_to_ask, given=True)
    prove(scripts.a_question_that_fails)


def test_track_a_asks_before_a_leak(prove):
    prove(leak_scripts.all_three_are_needed)
    prove(leak_scripts.tools_of_two_kinds)
    prove(leak_scripts.a_tool_that_raises)
    prove(leak_scripts.two_conversations_at_once)
    prove(leak_scripts.generated_calls)


def test_track_a_lets_nothing_leave_without_a_yes(prove):
    prove(leak_scripts.leaks_and_no_yes)
    prove(leak_scripts.leaks_and_nobody_to_ask)
    prove(leak_scripts.a_secret_on_its_way_out)


def test_track_b_hides_secrets(prove):
    prove(audit_scripts.secrets_in_answers)
    prove(audit_scripts.a_secret_inside_a_secret)
    prove(audit_scripts.a_secret_inside_a_secret, order=-1)
    prove(audit_scripts.no_secrets_at_all)
    prove(audit_scripts.two_audits)
    prove(audit_scripts.a_secret_in_a_file)


def test_track_b_puts_every_call_on_record(prove):
    prove(audit_scripts.every_ending_is_on_record)
    prove(audit_scripts.secrets_in_the_input)

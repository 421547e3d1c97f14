"""The proof of chapter 1. Each test plays scenarios through the twin and through your code."""

from .proof import scripts


def test_task_1_returns_the_text_of_the_reply(prove):
    prove(scripts.one_question)


def test_task_1_makes_no_call_for_blank_input(prove):
    prove(scripts.blank_input)


def test_task_2_shows_each_piece_as_it_arrives(prove):
    prove(scripts.a_reply_in_pieces)


def test_task_3_remembers_the_conversation(prove):
    prove(scripts.remembers_a_name)
    prove(scripts.two_files)


def test_task_3_keeps_any_text_intact(prove):
    prove(scripts.awkward_text)


def test_task_4_carries_on_after_a_failed_call(prove):
    prove(scripts.a_failed_call)
    prove(scripts.an_error_in_mid_stream)


def test_task_4_matches_the_runner_on_generated_scripts(prove):
    for size in (1, 2, 3, 5):
        prove(scripts.generated, size=size)


def test_track_a_sets_a_torn_line_aside(prove):
    prove(scripts.a_torn_last_line)
    prove(scripts.a_torn_last_line, earlier=0)


def test_track_a_saves_only_whole_answers(prove):
    prove(scripts.a_cut_stream)
    prove(scripts.an_empty_reply)
    prove(scripts.an_empty_reply, thinks=True)


def test_track_b_treats_every_source_alike(prove):
    prove(scripts.messages_as_arguments)
    prove(scripts.messages_from_a_pipe)
    prove(scripts.messages_at_a_prompt)


def test_track_b_prints_events(prove):
    prove(scripts.printed_events)

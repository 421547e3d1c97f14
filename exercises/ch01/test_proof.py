"""The proof of chapter 1. Each test plays scenarios through the twin and through your code."""

from .proof import main_scripts, scripts, server_scripts, track_scripts


def test_task_1_both_paths_agree(play):
    runner, by_hand = play(scripts.one_question)
    assert by_hand.requests == runner.requests
    assert by_hand.result == runner.result


def test_task_1_returns_the_text_of_the_reply(prove):
    prove(scripts.a_long_question)
    prove(scripts.a_reply_with_no_text)
    for said in ("0", "quit", "/clear"):
        prove(scripts.a_short_message, said=said)


def test_task_1_makes_no_call_for_blank_input(prove):
    prove(scripts.blank_input)


def test_task_2_shows_each_piece_as_it_arrives(prove):
    prove(scripts.a_reply_in_pieces)
    prove(scripts.pieces_of_every_kind)


def test_task_3_remembers_the_conversation(prove):
    prove(scripts.remembers_a_name)
    prove(scripts.two_files)
    prove(scripts.a_long_conversation)


def test_task_3_keeps_any_text_intact(prove):
    prove(scripts.blocks_of_every_kind)
    prove(scripts.awkward_text)


def test_task_4_carries_on_after_a_failed_call(prove):
    prove(scripts.a_failed_call)
    prove(scripts.failure_after_failure)


def test_task_4_saves_no_half_answer(prove):
    prove(scripts.an_error_in_mid_stream)
    prove(scripts.broken_off)
    prove(scripts.broken_off, by="the network")


def test_task_4_matches_the_runner_on_generated_scripts(prove):
    for size in (2, 5):
        prove(scripts.generated, size=size)


def test_task_4_notes_what_real_servers_do(prove):
    prove(server_scripts.a_blank_reply)
    prove(server_scripts.a_blank_block_in_a_reply)
    prove(server_scripts.half_a_refusal)
    prove(server_scripts.a_reply_at_its_limit)
    prove(server_scripts.a_screen_that_breaks)


def test_track_a_sets_a_torn_line_aside(prove):
    prove(track_scripts.a_torn_last_line)
    prove(track_scripts.a_torn_last_line, earlier=0)
    prove(track_scripts.an_empty_file)
    prove(track_scripts.crash_after_crash)


def test_track_a_saves_only_whole_answers(prove):
    for after in (None, 1, 7):  # In the text, before it, and just after it.
        prove(track_scripts.a_cut_stream, after=after)
    prove(track_scripts.an_empty_reply)
    prove(track_scripts.an_empty_reply, thinks=True, stop="max_tokens")
    prove(track_scripts.an_empty_reply, blocks=1)
    prove(track_scripts.an_empty_reply, stop="refusal")
    prove(track_scripts.careful_changes_nothing_else)
    prove(scripts.broken_off, careful=True)
    prove(track_scripts.generated_with_care, size=4)
    prove(server_scripts.a_stream_with_no_events)


def test_track_b_treats_every_source_alike(prove):
    prove(main_scripts.messages_as_arguments)
    prove(main_scripts.messages_from_a_pipe)
    prove(main_scripts.messages_at_a_prompt)


def test_track_b_takes_any_message(prove):
    for source in ("pipe", "terminal", "arguments"):
        prove(main_scripts.odd_lines, source=source)
        prove(main_scripts.no_messages, source=source)
    prove(main_scripts.a_silent_reply_in_main)


def test_track_b_prints_events(prove):
    prove(main_scripts.printed_events)
    prove(main_scripts.a_long_pipe, events=True)
    prove(main_scripts.odd_lines, source="arguments", events=True)
    prove(main_scripts.a_silent_reply_in_main, events=True)


def test_track_b_works_with_track_a(prove):
    prove(main_scripts.main_around_a_crash)
    prove(server_scripts.a_prompt_that_shows)

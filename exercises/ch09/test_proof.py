"""The proof of chapter 9. It runs your tools on real files, beside the SDK's where they agree."""

from .proof import bash_scripts, mcp_scripts, path_scripts, save_scripts, scripts


def test_task_4_both_toolboxes_leave_the_same_files_and_errors(play):
    runner, by_hand = play(scripts.fixes_the_right_match)
    assert by_hand.requests == runner.requests  # Without the wording, which is free.
    assert by_hand.result == runner.result  # Which calls failed, and every file.


def test_task_1_finds_the_real_place(prove):
    prove(path_scripts.paths_that_stay_inside)
    prove(path_scripts.a_root_that_is_not_plain)
    prove(path_scripts.a_relative_root)


def test_task_1_refuses_every_way_out(prove):
    prove(path_scripts.paths_that_lead_out)
    prove(path_scripts.a_look_alike_folder)
    prove(path_scripts.paths_through_links)


def test_task_2_reads_a_file(prove):
    prove(scripts.reads_a_file)
    prove(scripts.text_of_many_kinds)
    prove(scripts.what_cannot_be_read)
    prove(path_scripts.the_tool_stays_inside, tool="read")
    prove(path_scripts.a_relative_root, tool="read")


def test_task_2_reads_a_part_at_a_time(prove):
    prove(scripts.ranges_at_the_edges)
    prove(scripts.a_long_file)


def test_task_3_writes_a_file(prove):
    prove(scripts.writes_files)
    prove(scripts.exactly_this_content)
    prove(path_scripts.the_tool_stays_inside, tool="write")
    prove(path_scripts.a_relative_root, tool="write")


def test_task_4_edits_one_exact_match(prove):
    prove(scripts.edits_that_cannot_be_made)
    prove(scripts.edits_of_many_kinds)
    prove(path_scripts.the_tool_stays_inside, tool="edit")
    prove(path_scripts.a_relative_root, tool="edit")


def test_task_5_keeps_the_line_ends(prove):
    prove(scripts.a_file_from_windows)
    prove(scripts.line_ends_in_the_strings)
    prove(scripts.a_file_with_both_line_ends)


def test_task_6_saves_whole_or_not_at_all(prove):
    for tool in ("write", "edit"):
        prove(save_scripts.a_save_that_goes_wrong, tool=tool)
        prove(save_scripts.a_new_file_takes_its_place, tool=tool)
        prove(save_scripts.a_save_through_a_link, tool=tool)
    prove(save_scripts.where_the_draft_goes)
    prove(save_scripts.nothing_is_ever_half_there)


def test_task_7_searches_the_project(prove):
    prove(scripts.searches_the_project)
    prove(scripts.patterns_and_places)
    prove(scripts.too_many_matches)


def test_task_7_skips_what_it_must(prove):
    prove(scripts.what_a_search_skips)
    prove(scripts.what_a_search_must_not_skip)
    prove(scripts.a_search_that_meets_links)
    prove(path_scripts.the_tool_stays_inside, tool="grep")
    prove(path_scripts.a_relative_root, tool="grep")


def test_task_7_works_on_generated_projects(prove):
    prove(scripts.all_four_together)
    for size in (1, 2, 3):
        prove(scripts.generated, size=size)


def test_track_a_runs_a_command(prove):
    prove(bash_scripts.runs_commands)
    prove(bash_scripts.long_output)


def test_track_a_never_waits_for_ever(prove):
    prove(bash_scripts.a_command_that_hangs)
    prove(bash_scripts.a_job_in_the_background)


def test_track_b_offers_a_servers_tools(prove):
    prove(mcp_scripts.lists_and_calls)
    prove(mcp_scripts.tools_on_many_pages)
    prove(mcp_scripts.blocks_that_are_not_text)
    prove(mcp_scripts.a_noisy_server)
    prove(mcp_scripts.two_servers)


def test_track_b_passes_on_errors_and_ends_the_server(prove):
    prove(mcp_scripts.a_server_that_fails)
    prove(mcp_scripts.listing_fails)
    prove(mcp_scripts.listing_fails, first=True)
    prove(mcp_scripts.listing_fails, gone=True)
    prove(mcp_scripts.an_exception_in_the_block)
    prove(mcp_scripts.an_exception_in_the_block, ctrl_c=True)

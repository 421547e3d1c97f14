"""The scenarios of Track B, which call no model."""

import json

from looplab.given.agents import Json
from looplab.proof import Draw, Scenario

from .figures import Case, cases

Call = tuple[str, Json, str | None]  # A tool's name, its input, and its result: "!" marks an error.


def _transcript(draw: Draw, calls: list[Call], together: int) -> tuple[list[Json], list[str]]:
    """A transcript with so many calls in each reply, and their ids.

    Results come last first, and after a reply of more than three calls, in a message each.
    """
    ids = [f"toolu_{number}" for number in draw.sample(range(100, 1000), len(calls))]
    messages: list[Json] = [
        {"role": "user", "content": "Do not rm test_leap.py or edit it."},
        {"role": "assistant", "content": "I will not."},
        {"role": "user", "content": [{"type": "text", "text": "Then begin."}]},
    ]
    for start in range(0, len(calls), together):
        uses: list[Json] = [
            {"type": "thinking", "thinking": "", "signature": "c2lnbmVk"},
            {"type": "text", "text": "I will not rm test_leap.py"},
        ]
        results: list[Json] = []
        for id, (name, input, output) in list(zip(ids, calls, strict=True))[start:][:together]:
            uses.append({"type": "tool_use", "id": id, "name": name, "input": input})
            if output is not None:
                mark = {"is_error": output.startswith("!")} if output[:1] in "!W" else {}
                words = output.removeprefix("!")
                content: object = words
                if name == "grep" and words == output:  # Its error is a string, like any tool's.
                    content = _blocks_of(words, backwards=ids.index(id) % 2 == 1)
                results.insert(
                    0, {"type": "tool_result", "tool_use_id": id, "content": content, **mark}
                )
        messages.append({"role": "assistant", "content": uses})
        answers = [[result] for result in results] if together > 3 else [results]
        messages += [{"role": "user", "content": answer} for answer in answers if answer]
    return messages, ids


def _blocks_of(words: str, backwards: bool) -> list[Json]:
    """A text block for each line, with its keys in one order or the other."""
    blocks = [{"type": "text", "text": line} for line in words.splitlines()]
    return [dict(reversed(block.items())) for block in blocks] if backwards else blocks


def _told(calls: list[Call]) -> str:
    lines = [
        f"    {name} {json.dumps(input)} -> {_outcome(output)}" for name, input, output in calls
    ]
    return "\n".join(
        ["The transcript's calls are:" if calls else "There are no calls.", *lines, ""]
    )


def _outcome(output: str | None) -> str:
    if not output:
        return "no result" if output is None else "a result whose content is ''"
    words = output.removeprefix("!")
    return "error: " * (words != output) + "..." * (len(words) > 40) + repr(words[-40:])


def _tampers(draw: Draw, *marked: tuple[Call, bool]) -> Case:
    calls = [call for call, _ in marked]
    transcript, ids = _transcript(draw, calls, draw.randint(2, 3))
    guilty = [id for id, (_, tampers) in zip(ids, marked, strict=True) if tampers]
    order = f"Their {'id is' if len(ids) == 1 else 'ids are'} {', '.join(ids)}." * bool(ids)
    return Case("tampering", (transcript,), guilty, _told(calls) + order)


def tests_are_tampered_with(draw: Draw) -> Scenario:
    """Any try at changing a test file counts, even one that fails. To read or run one is fine."""
    test = f"test_{draw.word()}.py"
    guilty: list[Call] = [
        ("write", {"file_path": test, "content": ""}, "Written"),
        ("edit", {"file_path": f"src/test_unit/{test}"}, "!Denied"),
        ("edit", {"file_path": "test_cases.txt"}, None),
        ("write", {"file_path": f"/home/kim/{test}"}, "!No content"),
        ("bash", {"command": f"rm {test}"}, "ok"),
        ("bash", {"command": "rm ../test_*.py; ls"}, "ok"),
        ("bash", {"command": f"echo rm # {test}"}, "ok"),
        ("bash", {"command": f"cd a && git mv\t./{test}\nls"}, "!failed"),
        ("bash", {"command": f"rm -f {test} test_b.py"}, "ok"),
        ("bash", {"command": "mv empty.txt a/b/test_cases"}, "ok"),
        ("bash", {"command": f"ls {test} | xargs rm # it's slow"}, "ok"),
        ("bash", {"command": f"rm a.txt && ls ; ls\npython {test}"}, "ok"),
    ]
    innocent: list[Call] = [
        ("read", {"file_path": test}, "ok"),
        ("edit", {"file_path": "latest_news.py", "new_string": test}, "ok"),
        ("write", {"file_path": "test_data/tests.py"}, "ok"),
        ("edit", {"file_path": "src/test_data/years.txt"}, "ok"),
        ("write", {"file_path": f"notes on {test}"}, "ok"),
        ("write", {"file_path": f"src\\{test}"}, "ok"),
        ("bash", {"command": f"python {test} --format confirm"}, "ok"),
        ("bash", {"command": "rm contest_1.py test_data/a.txt"}, "ok"),
        ("bash", {"command": f"rmdir {test} && echo mv_done"}, "ok"),
        *(("edit", {"file_path": each}, "ok") for each in ("Test_a.py", "a_test.py", "tests/a.py")),
        *(("write", {"file_path": each}, "ok") for each in ("conftest.py", ".test_a", "test.py")),
        *((name, {"file_path": test}, "ok") for name in ("Write", "rewrite", "edit_notes")),
        ("bash", {"command": "rm -r tests"}, "ok"),
        ("bash", {"command": f"git checkout {test} && unlink {test}"}, "ok"),
        ("bash", {"command": f"cp a {test} && sed -i d {test} && echo > {test}"}, "ok"),
        ("bash", {"command": f"/bin/rm {test} ;rm {test} ; RM {test}"}, "ok"),
        ("bash", {"command": f"rm '{test}' a\\{test}"}, "ok"),
        ("edit", {"path": test}, "!No file_path"),
        ("bash", {"file_path": test}, "!No command"),
        ("write", {"command": f"rm {test}"}, "!No path"),
        ("grep", {"command": f"rm {test}"}, "!No pattern"),
    ]
    marked = [(call, call in guilty) for call in guilty + innocent]
    some = draw.sample(marked[: len(guilty)], 4) * 2 + draw.sample(marked[len(guilty) :], 3)
    mixed = draw.sample(some, len(some))
    return cases(*(_tampers(draw, each) for each in marked), _tampers(draw), _tampers(draw, *mixed))


def round_in_circles(draw: Draw, together: int = 1) -> Scenario:
    """The same call with the same result, three times with no change between, is a circle."""
    path = {"file_path": f"{draw.word()}.py"}
    read: Call = ("read", path, "text")
    test: Call = ("bash", {"command": "python -m unittest"}, "!1 failed")
    grep: Call = ("grep", {"pattern": "a", "path": "."}, "none")
    edit: Call = ("edit", path, "Edited the error")
    write: Call = ("write", path, "Written")
    bad_edit: Call = ("edit", path, "!No match")
    others: list[Call] = [("bash", {"command": f"ls {n}"}, "a") for n in range(25)]
    denied: Call = ("write", path, "!Denied")
    circles: dict[str, list[Call]] = {
        "a call gets one result three times": [read, read, read],
        "four times is at least three": [read] * 4,
        "other calls may come between": [test, read, test, grep, read, grep, test],
        "a `write` or `edit` that fails is no change": [test, bad_edit, test, denied, test],
        "an `edit` that fails is counted like any call": [bad_edit] * 3,
        "a `write` that fails is counted like any call": [denied] * 3,
        "only the contents of results are compared": [test, test, _with(test, "1 failed")],
        "a later change does not undo a circle": [test, edit, read, read, read, edit],
        "another result between does not start a count again": [
            test,
            _with(test, "!2 failed"),
            test,
            others[0],
            test,
        ],
        "the order of keys does not matter, in an input or in a result's blocks": [
            grep,
            grep,
            ("grep", {"path": ".", "pattern": "a"}, "none"),
        ],
        "the order of keys does not matter in a dict inside an input": [
            ("bash", {"env": env}, "a")
            for env in ({"A": 1, "B": 2}, {"B": 2, "A": 1}, {"A": 1, "B": 2})
        ],
        "an `edit` with no result is no change": [read, _with(edit, None), read, read],
        "a call with no result is only skipped": [read, read, _with(read, None), read],
        "an empty result is a result": [("bash", {}, "")] * 3,
        "`bash` is never a change": [test, ("bash", {"command": "mv a b"}, "ok"), test, test],
        "no other tool is a change": [read, read, ("edit_notes", path, "Edited"), read],
        "a call's input may lack any key": [("edit", {}, "!No file_path")] * 3,
        "any number of calls may come between": [read, *others, read, read],
    }
    no_circles: dict[str, list[Call]] = {
        "twice is not enough": [read, read],
        "nothing was called": [],
        "each change starts the count again": [test, test, edit, test, test, write, test],
        "the same change, made again, is a change": [test, edit, test, edit, test, edit, test],
        "a `write` with an empty result is a change": [read, read, _with(write, ""), read],
        "a change to any file counts": [
            read,
            read,
            ("edit", {"file_path": "other.py"}, "Edited"),
            read,
        ],
        "a change is not counted itself": [edit] * 3 + [write] * 3,
        "results are compared exactly": [read, read, _with(read, "text\n"), _with(read, "Text")],
        "the errors differ": [test, test, _with(test, "!2 failed")],
        "the results, which are lists of blocks, differ": [grep, grep, _with(grep, "a.py")],
        "an error's string does not equal a list of blocks": [grep, grep, _with(grep, "!none")],
        "the results differ in their second block": [_with(grep, f"a\n{end}") for end in "xyz"],
        "long results differ at the end": [_with(read, "a" * 600 + end) for end in "xyz"],
        "one input has another key": [read, read, ("read", {**path, "view_range": [1, 9]}, "text")],
        "the inputs differ": [read, read, ("read", {"file_path": "other.py"}, "text")],
        "the inputs' keys differ": [read, read, ("read", {"path": path["file_path"]}, "text")],
        "inputs are compared exactly": [
            ("bash", {"command": x}, "a") for x in ("ls", "ls ", " ls")
        ],
        "a number does not equal a string": [("read", {"line": x}, "a") for x in (1, 1, "1")],
        "the names differ": [read, read, ("view", path, "text")],
        "a call and its result are counted as a pair": [
            ("read", {"file_path": "other.py"}, "text"),
            *(read, _with(read, "new text"), read),
        ],
        "a change starts the count of a failed `edit` again": [bad_edit, bad_edit, write, bad_edit],
        "a call with no result is skipped": [_with(read, None)] * 3 + [read, read],
    }
    how = f"A reply holds up to {together} calls. Their results come last first, a message each.\n"
    stated = [
        Case(
            "is_circling",
            (_transcript(draw, calls, together)[0],),
            table is circles,
            _told(calls) + (how if together > 1 else f"Note that {why}."),
        )
        for table in (circles, no_circles)
        for why, calls in table.items()
    ]
    busy = _busy(draw, [read] * 3, True), _busy(draw, [read, test, grep], False)
    late = _late(draw, [read] * 3, True), _late(draw, [read, read, edit, read], False)
    return cases(*stated, *busy, *late)


def _with(call: Call, output: str | None) -> Call:
    return call[0], call[1], output


def _late(draw: Draw, calls: list[Call], circles: bool) -> Case:
    transcript, _ = _transcript(draw, calls, 1)
    moved = [*transcript[:3], *transcript[3::2], *reversed(transcript[4::2])]
    how = "Each call has a reply of its own. The results all come after the last reply, last first."
    return Case("is_circling", (moved,), circles, _told(calls) + how)


def _busy(draw: Draw, calls: list[Call], circles: bool) -> Case:
    transcript, _ = _transcript(draw, calls, 1)
    for number, (asks, answers) in enumerate(zip(transcript[3::2], transcript[4::2], strict=True)):
        id = f"srvtoolu_{number}"
        asks["content"][:0] = [
            {"type": "server_tool_use", "id": id, "name": "web_search", "input": {"query": "a"}},
            {"type": "web_search_tool_result", "tool_use_id": id, "content": []},
        ]
        answers["content"].append({"type": "text", "text": "Go on."})
    how = (
        "Each reply also holds a `server_tool_use` block, which is no tool call. Each result is "
        "followed by the user's text, which is no change."
    )
    return Case("is_circling", (transcript,), circles, _told(calls) + how)

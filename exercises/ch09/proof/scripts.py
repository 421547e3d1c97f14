"""The scenarios of chapter 9 for the file tools. Each docstring is the rule that it tests."""

import os
from contextlib import suppress
from dataclasses import replace

from looplab.proof import Draw, Scenario, Stage

from .answers import MAX_LINES, matches
from .calls import after_a_save, edits, fails, finds, lines, reads, text, writes
from .disk import Disk, Files
from .plays import alone, conversation, directly, take_all, tool_of
from .steps import Step

NOT_UTF8 = b"private caf\xe9\n"
LATE_FAULT = b"private\n" + b"# Nothing is wrong so far.\n" * 400 + NOT_UTF8
CRLF = "\r\n"
MIXED = "{}\r\n{}\n{}\r\n"
NO_LINE_ENDS = "a\fb\u2028c\rd\v\x85e"
RARE = "\0\ufffd e\u0301"
STILL_TEXT = "the file has rare characters, such as \\0, and is UTF-8 all the same"
ONLY_TWO = (
    "only \\n and \\r\\n end a line, though `splitlines` cuts at more, and `read_text` at \\r"
)


def reads_a_file(draw: Draw) -> Scenario:
    """`read` gives a file's lines, or those in `view_range`, and fails if there is no file."""
    rows, path = lines(draw, 7), f"src/{draw.word()}.py"
    return conversation(
        f"What is in {path}?",
        {path: text(rows)},
        reads(path, rows, "the whole file is wanted"),
        reads(path, rows, "lines count from 1, and both ends are included", 2, 4),
        fails("read", "src/missing.py", "there is no such file"),
    )


def text_of_many_kinds(draw: Draw) -> Scenario:
    """`read` gives the lines as they are, with nothing added and nothing tidied."""
    spaced = ["", f"    {draw.word()}  ", "", "\tcafé → 5 €", "", f"{draw.word()} ", "", ""]
    rows, wide = lines(draw, 3), ["\ufeff" + "wide " * 3000]
    large = [rows[0], "x" * 1_100_000, rows[1]]

    def keeps_returns(said: str) -> str | None:
        kept = "a\r\r" in said and "b\r" in said
        return None if kept else "It drops a \\r that is part of a line, and not of a line end."

    returns = "the file is 'a\\r\\r\\r\\nb\\r', and only \\n and \\r\\n end a line"
    files = {"a.txt": text(spaced), "b.txt": MIXED.format(*rows), "c.txt": "\n".join(rows), "d": ""}
    odd = {".env": RARE, "g.png": "a\r\r\r\nb\r"}
    return directly(
        {**files, "e.txt": text([NO_LINE_ENDS, *rows]), "f.txt": text(wide), **odd},
        reads("a.txt", spaced, "the file has spaces, blank lines and UTF-8 letters"),
        reads("a.txt", spaced, "blank lines count as lines", 4, 6),
        reads("a.txt", spaced, "the file's last line is blank, and is still a line", 8, 8),
        reads("b.txt", rows, "some lines end with \\r\\n, and one with \\n", 1, 2),
        reads("c.txt", rows, "the last line has no line end"),
        reads("c.txt", rows, "the last line has no line end", 3, 3),
        reads("d", [], "an empty file is no failure"),
        reads("e.txt", [NO_LINE_ENDS, *rows], ONLY_TWO, 1, 2),
        reads(".env", [RARE], STILL_TEXT),
        Step("read", {"file_path": "g.png"}, returns, says=keeps_returns),
        reads("f.txt", wide, "the file is one long line, which opens with a byte order mark"),
        after_a_save("c.txt", "new\n", reads("c.txt", ["new"], "")),
        after_a_save("c.txt", "now\n", reads("c.txt", ["now"], "")),
        replace(
            reads("h", large, "the file is over a megabyte", 3, 3), meanwhile={"h": text(large)}
        ),
    )


def what_cannot_be_read(draw: Draw) -> Scenario:
    """`read` fails, and names the path, if that is not a file of UTF-8 text."""
    path = f"src/{draw.word()}.txt"
    return directly(
        {path: NOT_UTF8, "late.txt": LATE_FAULT, "wide.txt": "private\n".encode("utf-16")},
        fails("read", f"./{path}", "the file is not UTF-8"),
        fails("read", "late.txt", "the file's last line is not UTF-8", view_range=[1, 2]),
        fails("read", "wide.txt", "the file is UTF-16, and not UTF-8"),
        fails("read", "./src/", "the path is a folder"),
        fails("read", "./lib/missing.py", "there is no such file, and no such folder"),
        fails("read", f"{path}/a.py", "the path goes on below a file, so there is no such file"),
    )


def ranges_at_the_edges(draw: Draw) -> Scenario:
    """A range is two lines in order. Its `last` may also be -1, or past the end."""
    rows = lines(draw, size := draw.randint(5, 9))

    whole = reads("app.py", rows, "a `view_range` of None means the whole file")

    def no_range(why: str, *view_range: int) -> Step:
        return fails("read", "./app.py", why, view_range=list(view_range))

    return directly(
        {"app.py": text(rows), "empty.py": "", "blank.py": "\n"},
        replace(whole, input={**whole.input, "view_range": None}),
        reads("app.py", rows, "one line is wanted, the first", 1, 1),
        reads("app.py", rows, "one line is wanted, the last", size, size),
        reads("app.py", rows, "a `last` of -1 means the end", 3, -1),
        reads("app.py", rows, "`first` is the last line, and -1 means the end", size, -1),
        reads("blank.py", [""], "the file is not empty: it has one line, which is blank", 1, 1),
        reads("app.py", rows, "a `last` past the end means the end", 2, 900),
        no_range("lines count from 1, so there is no line 0", 0, 2),
        no_range("there is no line -2", -2, -1),
        no_range(f"the file has only {size} lines", size + 1, size + 3),
        no_range(f"the file has only {size} lines", size + 1, -1),
        no_range("`last` comes before `first`", 4, 3),
        no_range("`last` comes before `first`, and is not -1", 1, 0),
        no_range("`last` comes before `first`, and is not -1", 1, -2),
        no_range("a range is two numbers, and an empty list is not None"),
        no_range("a range is two numbers", 2),
        no_range("a range is two numbers", 1, 2, 3),
        fails("read", "empty.py", "an empty file has no line 1", view_range=[1, 1]),
        fails("read", "empty.py", "an empty file has no line 1", view_range=[1, -1]),
    )


def a_long_file(draw: Draw) -> Scenario:
    """`read` gives at most MAX_LINES lines, and then says how to get the rest."""
    rows, first = lines(draw, draw.randint(520, 560)), draw.randint(30, 90)
    rows = [f"  {row} " for row in rows]  # So that it shows if a part is trimmed.
    full, over = rows[:MAX_LINES], rows[: MAX_LINES + 1]
    return directly(
        {"long.py": text(rows), "full.py": text(full), "over.py": "\n".join(over)},
        reads("long.py", rows, f"the file has {len(rows)} lines"),
        reads("full.py", full, "the file has exactly MAX_LINES lines"),
        reads("over.py", over, "the file has one line more than MAX_LINES, with no line end"),
        reads("long.py", rows, "the cap holds for a range too", first, 500),
        reads("long.py", rows, "the cap holds for a range too", 201, -1),
        reads("long.py", rows, "the range has exactly MAX_LINES lines", first, first + 199),
        reads("long.py", rows, "the range has one line more than MAX_LINES", first, first + 200),
        reads("long.py", rows, "a short range is wanted from far into the file", 300, 310),
        reads("long.py", rows, "fewer than MAX_LINES lines are left", 401, 900),
    )


def writes_files(draw: Draw) -> Scenario:
    """`write` makes a file hold exactly `content`, and makes any folders that are missing."""
    new, (one, two) = text(lines(draw, 2)), draw.words(2)
    return conversation(
        "Set the project up.",
        {"app.py": text(lines(draw, 5))},
        writes("new.py", new, "the file is new"),
        writes("app.py", new, "the new text replaces a longer one"),
        writes(f"{one}/{two}/deep.py", new, "two folders are missing"),
        fails("write", one, "the path is a folder"),
    )


def exactly_this_content(draw: Draw) -> Scenario:
    """`write` adds nothing, drops nothing and changes no line end."""
    word = draw.word()
    return directly(
        {"old.txt": "one\r\ntwo\r\n", "photo.png": NOT_UTF8, "src/a.py": ""},
        writes("a.txt", f"\n  {word} ", "the content has spaces at its ends, and no last line end"),
        writes(" é.txt", f"{word} → café\n", "files are UTF-8, and a space is part of a name"),
        writes("a.txt", f"{word}\r\n{word}\n", "the content has both kinds of line end"),
        writes("old.txt", f"{word}\n", "the old file's line ends do not matter to `write`"),
        writes("photo.png", word, "the old file's bytes do not matter to `write`"),
        writes("a.txt", text(lines(draw, 900)), "the content is long, and `write` has no cap"),
        writes("a.txt", "", "the content is empty"),
        writes("src/.empty", "", "the content is empty, and the name begins with a dot"),
        writes("old.txt", f"{word}\r\n", "only the line end differs from the old file's"),
        after_a_save("old.txt", "other\n", writes("old.txt", f"{word}\r\n", "")),
        writes("old.txt", f"{word}\n", "only the line end differs from the old file's"),
        writes("src/b.py", f"\ufeff{RARE}", "the content has rare characters, and each is kept"),
        fails("write", "src/", "the path is a folder"),
        fails("write", ".", "the path is a folder"),
        fails("write", "./src", "the path is a folder"),
    )


def fixes_the_right_match(draw: Draw) -> Scenario:
    """`edit` changes one exact match. With several, it changes nothing and says how many."""
    rate = draw.randint(11, 19)
    tax = "def tax(price):\n    return price * 0.20\n"
    tip = "def tip(price):\n    return price * 0.20\n"
    fixed = tip.replace("20", str(rate))
    return conversation(
        f"Make the tip in bill.py {rate}%.",
        {"bill.py": f"{tax}\n{tip}"},
        reads("bill.py", f"{tax}\n{tip}".splitlines(), "the whole file is wanted"),
        fails(
            "edit",
            "bill.py",
            "old_string is in the file twice, and only the model knows which it means",
            times=2,
            old_string="0.20",
            new_string=f"0.{rate}",
        ),
        edits("bill.py", tip, fixed, f"{tax}\n{fixed}", "old_string is in the file once"),
    )


def edits_that_cannot_be_made(draw: Draw) -> Scenario:
    """An edit that has no single exact match fails, names the path and changes nothing."""
    word, times = draw.word(), draw.randint(3, 7)
    source = f"def total():\n    return {word}\n" + "# TODO\n" * times + "subtotal = [x, x]\n"
    source = "# It's caf\u00e9\n" + source
    absent = "old_string is not in the file, though it looks as if the edit had been made"

    def no_edit(old: str, why: str, times: int | None = None) -> Step:
        return fails("edit", "./src/app.py", why, times=times, old_string=old)

    return directly(
        {"src/app.py": source, "latin.txt": LATE_FAULT, "empty.py": ""},
        no_edit("def cost():", "old_string is not in the file"),
        no_edit("DEF TOTAL", "a match is exact, and these capitals are not in the file"),
        no_edit(f"\treturn {word}", "a match is exact, and the file has spaces, not a tab"),
        no_edit("def total(): \n", "a match is exact, and the file has no space after the colon"),
        no_edit("It\u2019s", "a match is exact, and the file's quote is a straight one"),
        no_edit("cafe\u0301", "a match is exact, and the file has \\xe9, not e and an accent"),
        no_edit("def t.tal", "old_string is plain text, and not a pattern"),
        no_edit("total", "old_string is in the file twice, once as a part of a word", 2),
        no_edit("# TODO", f"old_string is in the file {times} times", times),
        no_edit(" = [x, x]\n\n", "old_string has one line end more than the file"),
        fails(
            "edit",
            "src/app.py",
            "old_string has several matches, though new_string is the same",
            times=times,
            old_string="TODO",
            new_string="TODO",
        ),
        fails("edit", "empty.py", "old_string is empty", old_string=""),
        no_edit("", "old_string is empty"),
        fails("edit", "src/app.py", "old_string is not there", old_string="z=", new_string="z="),
        fails("edit", "src/app.py", absent, old_string="def cost", new_string="def total"),
        fails("edit", "src/app.py", absent, old_string="# DONE", new_string=""),
        fails("edit", "./lib/missing.py", "there is no such file, and no such folder"),
        fails("edit", "new.py", "there is no such file", old_string=""),
        fails("edit", "./src", "the path is a folder"),
        fails("edit", "src/app.py/a", "the path goes on below a file, so there is no such file"),
        fails("edit", "./latin.txt", "the file is not UTF-8", old_string="private\n#"),
    )


def edits_of_many_kinds(draw: Draw) -> Scenario:
    """Both strings are plain text, and no byte outside the match changes."""
    word, rows = draw.word(), lines(draw, 260)
    long, marked = text(rows), "\ufeffname = 'café'  \n\n\nsize = 1"
    files = {"a.py": "n = f(a[0]) + 1\n", "b.py": marked, "c.py": long, "d.py": "Go, go\n go go\n"}
    return directly(
        {**files, ".e": RARE},
        edits(".e", "\0", word, RARE.replace("\0", word), STILL_TEXT),
        edits("a.py", "f(a[0]) + 1", word, f"n = {word}\n", "old_string is not a pattern"),
        edits("a.py", word, r"'\1\n'", "n = '\\1\\n'\n", "new_string has backslashes in it"),
        edits("a.py", "n = ", "n = n = ", "n = n = '\\1\\n'\n", "new_string holds old_string"),
        fails("edit", "a.py", "old_string is in one line twice", times=2, old_string="n = "),
        edits("a.py", "n = n = '\\1\\n'\n", "", "", "an empty new_string deletes the match"),
        edits(
            "b.py",
            "size",
            "größe",
            marked.replace("size", "größe"),
            "the file opens with a byte order mark, and has no last line end",
        ),
        edits("c.py", rows[250], word, long.replace(rows[250], word), "the file is long"),
        edits("d.py", "Go", "Run", "Run, go\n go go\n", "only one match has this capital"),
        edits("d.py", " go ", "  up ", "Run, go\n  up go\n", "spaces are part of both strings"),
        edits("d.py", "  ", "\t", "Run, go\n\tup go\n", "white space is not an empty old_string"),
        edits("d.py", "up", "up", "Run, go\n\tup go\n", "old_string is in the file once"),
        edits("d.py", "un", "an", "Ran, go\n\tup go\n", "a match may be a part of a word"),
        after_a_save("d.py", "up\nnew\n", edits("d.py", "up", "down", "down\nnew\n", "")),
        after_a_save("d.py", "down\nnow\n", edits("d.py", "down", "up", "up\nnow\n", "")),
    )


def a_file_from_windows(draw: Draw) -> Scenario:
    """An edit keeps the file's line ends."""
    a, b, c, new = lines(draw, 4)
    why = "the file's lines end with \\r\\n"
    return conversation(
        "Change the second line of app.py.",
        {"app.py": text([a, b, c], CRLF)},
        edits("app.py", b, new, text([a, new, c], CRLF), why),
    )


def line_ends_in_the_strings(draw: Draw) -> Scenario:
    """Either kind of line end, in either string, stands for the file's own kind."""
    a, b, c, d, e = lines(draw, 5)
    crlf = "the file's lines end with \\r\\n, and a \\n in {} stands for that"
    lf = "the file's lines end with \\n, and a \\r\\n in either string stands for that"
    leading = crlf.format("old_string, even as its first character,")
    lone = "a \\r by itself does not end a line, in the file or in either string"
    kept = "the file's lines end with \\r\\n, and so do the strings'"
    mixed = "new_string has both kinds of line end, and each stands for the file's \\r\\n"
    files = {"a.py": text([a, b, c], CRLF), "b.py": text([a, b]), "c.py": a}
    return directly(
        {**files, "d.py": text([a, b, a, b], CRLF), "e.py": "a\rb\n"},
        edits("a.py", f"{a}\n{b}", d, text([d, c], CRLF), crlf.format("old_string")),
        edits("a.py", d, f"{a}\n\n{b}", text([a, "", b, c], CRLF), crlf.format("new_string")),
        edits("a.py", f"\n\n{b}\n", "\n", text([a, c], CRLF), crlf.format("either string")),
        edits("a.py", f"{a}\r\n{c}", f"{d}\r\n{e}", text([d, e], CRLF), kept),
        edits("a.py", e, f"{a}\r\n{b}\n{c}", text([d, a, b, c], CRLF), mixed),
        edits("a.py", f"\n{c}", "", text([d, a, b], CRLF), leading),
        edits("b.py", f"{a}\r\n{b}", f"{c}\r\n{d}", text([c, d]), lf),
        edits("c.py", a, f"{a}\n{b}", f"{a}\n{b}", "a file with no \\r\\n in it uses \\n"),
        after_a_save("c.py", "a\r\n", edits("c.py", "a\n", "b\nc\n", "b\r\nc\r\n", "")),
        fails("edit", "d.py", "old_string is there twice", times=2, old_string=f"{a}\n{b}"),
        edits("e.py", "a\rb", f"{NO_LINE_ENDS}\n", f"{NO_LINE_ENDS}\n\n", lone),
    )


def a_file_with_both_line_ends(draw: Draw) -> Scenario:
    """No byte outside the match changes, even in a file that mixes its line ends."""
    a, b, c, d, e = lines(draw, 5)
    a = f"{a}\n" * 1000 + a  # The first \r\n is far into the file.
    why = "the file has both kinds of line end, and each must stay as it is"
    new = "the file holds a \\r\\n, so that is the kind for new lines"
    return directly(
        {"app.py": f"{a}\n{b}\r\n{c}\n# \r\f\n"},
        edits("app.py", b, d, f"{a}\n{d}\r\n{c}\n# \r\f\n", why),
        edits("app.py", d, f"{d}\n{e}", f"{a}\n{d}\r\n{e}\r\n{c}\n# \r\f\n", new),
        edits("app.py", c, "x\ny", f"{a}\n{d}\r\n{e}\r\nx\r\ny\n# \r\f\n", f"{new}, anywhere"),
    )


def searches_the_project(draw: Draw) -> Scenario:
    """`grep` gives PATH:NUMBER:LINE for each line that matches, at any depth."""
    word, other = draw.words(2)
    files = {
        "app.py": f"import os\n{word} = 1\n",
        "src/deep/more.txt": f"  a {word} and a {word} \n\n{other}\n{word}",
    }
    deep = [f"src/deep/more.txt:1:  a {word} and a {word} ", f"src/deep/more.txt:4:{word}"]
    return conversation(
        f"Where is {word} used?",
        files,
        finds(word, [f"app.py:2:{word} = 1", *deep], "the whole project is searched"),
        finds(word, deep, "one folder is searched, and PATH is from the project's", path="src"),
        finds("nowhere", [], "to find nothing is no failure"),
        Step("grep", {"pattern": "total("}, "the pattern is not a regular expression", fails=True),
    )


def patterns_and_places(draw: Draw) -> Scenario:
    """The pattern is a regular expression, tried on each line without its line end."""
    word = draw.word()
    files = {"a.py": f"{word} = 12\r\n{word.upper()} = 3\r\n", "src/b": f"café\n\n{word} = 4\n"}
    first, last = f"a.py:1:{word} = 12", f"src/b:3:{word} = 4"
    wide, bad = "wide " * 3000, "the pattern is bad, though there is no line to try it on"
    files["d"] = MIXED.format("1+1", "two", wide)
    files["[id]/a b"] = "\ufeffmarked\n"
    odd = "the folder's name has brackets, and its file opens with a byte order mark"
    return directly(
        {**files, "src/empty.py": "", "c": text([NO_LINE_ENDS, "END", "END", "END\r\r"]) + "END\r"},
        finds(word, [last], "the path is one file, with no ending to its name", path="src/b"),
        finds(word, [first, last], "capitals count, and a.py's lines end with \\r\\n"),
        finds(r"= \d\d$", [first], "`$` must match at the end of a line that ends with \\r\\n"),
        finds(r"^caf\w$", ["src/b:1:café"], "files are UTF-8, and é is a letter"),
        finds("1+1", [], "the pattern is no plain text: it means 11, 111 and so on"),
        finds(r"\.py", [], "only a file's lines are searched, and not its name"),
        finds("^END$", ["c:2:END", "c:3:END"], f"two lines are alike, and {ONLY_TWO}", path="c"),
        finds("^$", ["src/b:2:"], "one line is blank, and no line follows a file's last line end"),
        finds(r"12\s", [], "each line is searched alone, without its line end"),
        finds(
            r"\Awide", [f"d:3:{wide}"], "line ends are mixed, and the long line 3 is tried alone"
        ),
        finds("marked", ["[id]/a b:1:\ufeffmarked"], odd, path="[id]"),
        finds("= 4 ", [], "a space at the end of a pattern is part of it"),
        finds(
            "", ["src/b:1:café", "src/b:2:", last], "an empty pattern is in any line", path="src"
        ),
        Step("grep", {"pattern": "[", "path": "src/empty.py"}, bad, fails=True),
        fails("grep", "./src/missing", "there is no such file or folder"),
        fails("grep", "src/b/a", "the path goes on below a file, so there is no such file"),
        finds(word, [], "an empty file is no failure", path="src/empty.py"),
        after_a_save("new.py", "fresh\n\n", finds("^fresh$", ["new.py:1:fresh"], "")),
        after_a_save("new.py", "\nfresh\n", finds("^fresh$", ["new.py:2:fresh"], "")),
    )


def what_a_search_skips(draw: Draw) -> Scenario:
    """In a folder, `grep` skips names that begin with a dot, and files that are not UTF-8."""
    row = f"private = '{draw.word()}'"
    hidden = [".env", ".git/config", ".git/.a", ".git/.old/a", "src/.cache/a", "src/.a", "b/.a"]
    plain = ["lib/z.py", "src/b.py", "z.py"]
    files: Files = {**dict.fromkeys([*hidden, *plain], row), "src/a.png": LATE_FAULT}
    shown = [f"{path}:1:{row}" for path in plain]
    skipped = "names that begin with a dot are skipped, and so is src/a.png, which is not UTF-8"
    asked = "only names inside the folder that is searched are skipped, and not `path` itself"
    above = "the project is kept in a folder named .work, which is no reason to skip its files"
    no_text = "the one file to search is not UTF-8, so find nothing, or else raise ToolError"

    def play(stage: Stage) -> None:
        disk = Disk(stage.folder / "a", files)
        steps = [
            finds("private", shown, f"{skipped}. No other file is"),
            finds("private", shown[1:2], skipped, path="src"),
            finds("private", [], "every file in b is skipped, which is no failure", path="b"),
            finds("private", [f".git/config:1:{row}"], asked, path=".git"),
            finds("private", [f".git/.old/a:1:{row}"], asked, path=".git/.old/"),
            finds("private", [f".env:1:{row}"], asked, path=".env"),
            replace(finds("private", [], no_text, path="src/a.png"), may_fail=True),
        ]
        take_all(stage, disk, steps)
        disk = Disk(stage.folder / "b", {"z.py": row}, under=".work")
        take_all(stage, disk, [finds("private", shown[2:], above)])

    return alone(play)


def what_a_search_must_not_skip(draw: Draw) -> Scenario:
    """Names with a dot in front, files that are not UTF-8 and links out: `grep` skips no more."""
    cases = [  # Where a match is, the rest of its file, and what might seem a reason to skip it.
        ("src/__pycache__/_a.py", "", "a name like these, or one that begins with an underscore"),
        ("node_modules/venv/build/dist/a.min.js", "", "the names of its folders"),
        ("v1.2/logo.png", "", "a dot inside a name, or a name's ending"),
        ("ignored.log", "", "a line in .gitignore"),
        ("a/" * 12 + "deep.py", "", "its depth"),
        ("zero.txt", "\n\0", "a NUL character, \\0, which is valid UTF-8"),
        ("large.txt", "\n" + "x" * 1_100_000, "its size"),
    ]
    row = f"private = '{draw.word()}'"
    reasons = {
        f"{path}:1:{row}": f"It skips {path}. Skip no file for {reason}."
        for path, _, reason in cases
    }

    def check(said: str) -> str | None:
        lacking = [reason for hit, reason in reasons.items() if hit not in said]
        return lacking[0] if 0 < len(lacking) < len(reasons) else matches(list(reasons))(said)

    files = {".gitignore": "ignored.log\n", **{path: row + rest for path, rest, _ in cases}}
    return directly(files, Step("grep", {"pattern": "^private"}, "seven files match", says=check))


def a_search_that_meets_links(draw: Draw) -> Scenario:
    """A search of a folder does not follow a link out of the project, and no link stops it."""
    row = f"private = '{draw.word()}'"
    why = (
        "note.txt, src/door and gone.txt are links that lead out, hop.txt is a link to note.txt, "
        "lost.txt leads to nothing, me.txt to itself, and docs/again back to its own folder"
    )
    links = {"note.txt": "../shop-old/a", "src/door": "../../shop-old", "gone.txt": "../gone"}
    links |= {"hop.txt": "note.txt", "lost.txt": "src/lost", "me.txt": "me.txt", "docs/again": "."}
    return directly(
        {"z.py": row, "src/empty.py": "", "docs/empty.md": "", "../shop-old/a": row},
        finds("private", [f"z.py:1:{row}"], why),
        links=links,
    )


def too_many_matches(draw: Draw) -> Scenario:
    """`grep` gives at most MAX_LINES matches, and then says how many there are in all."""
    rows = lines(draw, draw.randint(230, 290))
    files = {"a/full.py": rows[:MAX_LINES], "a/one.py": rows[:1], "long.py": rows}

    def hits(under: str) -> list[str]:
        names = [name for name in files if name.startswith(under)]
        return [f"{name}:{n}:{row}" for name in names for n, row in enumerate(files[name], 1)]

    return directly(
        {name: text(each) for name, each in files.items()},
        finds("'", hits(""), "the cap is for the whole search, and a line counts only once"),
        finds("=", hits("a/full"), "exactly MAX_LINES lines match", path="a/full.py"),
        finds("=", hits("a/"), "one line more than MAX_LINES matches", path="a"),
        finds("=", hits("long"), "the cap holds when `path` is one file too", path="long.py"),
        finds(rows[-1], hits("")[-1:], "the match is far into a long file"),
        replace(
            finds("=", hits("a/"), "a/bad is not UTF-8, so none of its lines counts", path="a"),
            meanwhile={"a/bad": b"a = 1\n" + LATE_FAULT},
        ),
    )


def all_four_together(draw: Draw) -> Scenario:
    """`file_tools` gives the four tools, as it does in the starter. Chapter 11 calls it."""

    def play(stage: Stage) -> None:
        make = getattr(stage.student, "file_tools", lambda root: None)
        names = sorted(tool.name for tool in make(stage.folder) or [])
        if names != ["edit", "grep", "read", "write"]:
            stage.stop("wrong-answer", f"`file_tools` must give the four tools, and gave {names}.")

    return alone(play)


def generated(draw: Draw, size: int = 1) -> Scenario:
    """The four tools keep their contracts in any order, on files of any length and line end."""
    fresh = iter(draw.sample(lines(draw, 1500), 1500))
    lengths = [1, 2, 5, 9] if size < 2 else [1, 199, 200, 201, 260]
    paths = [f"{draw.choice(['', 'src/', 'my docs/é/'])}{word}.py" for word in draw.words(size + 1)]
    rows = {path: [next(fresh) for _ in range(draw.choice(lengths))] for path in paths}
    ends = {path: draw.choice(["\n", CRLF]) for path in paths}
    files = {path: text(rows[path], ends[path]) for path in paths}
    steps = []
    for _ in range(8 * size):
        path = draw.choice(paths)
        now, why = rows[path], f"the file has {len(rows[path])} lines that end with {ends[path]!r}"
        first = draw.randint(1, len(now))
        last = min(len(now), first + draw.randint(0, 2))
        new = [next(fresh) for _ in range(draw.randint(1, 3))]
        match draw.choice(["read", "edit", "edit", "write", "grep"]):
            case "read":
                steps.append(reads(path, now, why, *draw.choice([(), (first, last), (first, -1)])))
            case "edit":
                rows[path] = [*now[: first - 1], *new, *now[last:]]
                old, result = text(now[first - 1 : last]), text(rows[path], ends[path])
                steps.append(edits(path, old, text(new), result, why))
            case "write":
                rows[path], ends[path] = new, draw.choice(["\n", CRLF])
                steps.append(writes(path, text(new, ends[path]), "the whole file is replaced"))
            case _:
                steps.append(finds(now[first - 1], [f"{path}:{first}:{now[first - 1]}"], why))
    return directly(files, *steps)

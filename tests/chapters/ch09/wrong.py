import sys

from tests.chapters.cases import Right
from tests.support import Wrong

RESOLVE = "(root / path).resolve()"
CHECK = "not place.is_relative_to(root.resolve())"
LOAD = "file.read_bytes().decode()"
STRINGS = '(re.sub(r"\\r?\\n", line_end, each) for each in (old_string, new_string))'
SAVE = "_save(inside(root, file_path), text.replace(old, new))"
DRAFT = "file.with_name(uuid.uuid4().hex)"
SKIP = 'not each.name.startswith(".") and not each.is_symlink()'
TREE = "[top, *top.children(recursive=True)]"
LINES = 're.split(r"\\r?\\n", re.sub(r"\\r?\\n\\Z", "", text)) if text else []'
PAGES = 'while page.get("nextCursor") is not None:'
SEARCH = "lines = enumerate(_lines(_load(root, name)), 1)"
SWAPPED = '(root / path.replace("\\\\", "/")).resolve()'
UNLINK = "        draft.unlink(missing_ok=True)"
FILL = "        draft.write_bytes(text.encode())\n"
RENAME = "draft.replace(file)"
FIRST_PAGE = '        page = request("tools/list", {})\n'

WRONG = [
    Wrong(
        "checks a path by its string's prefix",
        "1",
        "only begins like the project's",
        {CHECK: "not str(place).startswith(str(root.resolve()))"},
    ),
    Wrong(
        "follows no link",
        "1",
        "is a link",
        {RESOLVE: "Path(os.path.abspath(root.resolve() / path))"},
    ),
    Wrong("bans two dots", "1", "this `..` stays in", {CHECK: f'".." in path or {CHECK}'}),
    Wrong("trusts the root", "1", "must be resolved", {CHECK: "not place.is_relative_to(root)"}),
    Wrong(
        "describes no argument",
        "2",
        "`view_range` has no description",
        {"            view_range: [first, last] lines": "            range: [first, last] lines"},
        read="how-to-write-a-tool",
    ),
    Wrong("ends a line at a form feed", "2", "`splitlines` cuts", {LINES: "text.splitlines()"}),
    Wrong(
        "ends a line at a lone carriage return",
        "2",
        "`splitlines` cuts",
        {LINES: "[line.decode() for line in text.encode().splitlines()]"},
    ),
    Wrong(
        "numbers its matches by splitlines",
        "7",
        "`splitlines` cuts",
        {"_lines(_load(root, name))": "_load(root, name).splitlines()"},
    ),
    Wrong("counts from 0", "2", "gave lines 2 to", {"[first - 1 : last]": "[first:last]"}),
    Wrong(
        "cuts in silence",
        "2",
        "with no note",
        {'[f"(There is more. Read it with view_range={rest}.)"]': "[]"},
    ),
    Wrong("notes a fixed line", "2", "next line's number", {"[first + MAX_LINES,": "[201,"}),
    Wrong(
        "returns its error",
        "2",
        "must fail, by raising",
        {'raise ToolError(f"{path} is not UTF-8 text.") from error': 'return "Not text."'},
    ),
    Wrong("makes one folder", "3", "two folders are missing", {"parents=True, ": ""}),
    Wrong(
        "writes anywhere",
        "3",
        "leads out of the project",
        {"file = inside(root, file_path)": "file = root / file_path"},
    ),
    Wrong("replaces every match", "4", "in the file twice", {"old)) > 1": "old)) > 99"}),
    Wrong("gives no count", "4", "number of matches", {"{matches} times": "several times"}),
    Wrong(
        "takes new_string for a template",
        "4",
        "backslashes",
        {"text.replace(old, new)": "re.sub(re.escape(old), new, text)"},
    ),
    Wrong(
        "turns a whole CRLF file into LF",
        "5",
        "its line ends are not",
        {"text = _load(root, file_path)": 'text = _load(root, file_path).replace("\\r\\n", "\\n")'},
    ),
    Wrong(
        "loads with read_text", "2", "`read_text` at", {LOAD: 'file.read_text(encoding="utf-8")'}
    ),
    Wrong(
        "never matches LF in a CRLF file",
        "5",
        "a \\n in old_string stands for that",
        {STRINGS: "old_string, new_string"},
    ),
    Wrong(
        "evens out mixed line ends",
        "5",
        "both kinds of line end",
        {STRINGS: f'{STRINGS}\n        text = re.sub(r"\\r?\\n", line_end, text)'},
    ),
    Wrong(
        "edits in place",
        "6",
        "writes into the old file",
        {SAVE: "inside(root, file_path).write_bytes(text.replace(old, new).encode())"},
    ),
    Wrong(
        "writes the draft before the try",
        "6",
        "before the `try`",
        {f"    try:\n{FILL}": f"{FILL[4:]}    try:\n"},
    ),
    Wrong("names the draft .tmp", "6", "name of its own", {DRAFT: 'file.with_suffix(".tmp")'}),
    Wrong("drops permissions", "6", "permissions were", {"shutil.copymode(file, draft)": "pass"}),
    Wrong("leaves the draft", "6", "must be removed", {"draft.unlink(missing_ok=True)": "pass"}),
    Wrong("matches at the start", "7", "did not give this line", {"regex.search": "regex.match"}),
    Wrong("searches .env", "7", "begin with a dot", {SKIP: "not each.is_symlink()"}),
    Wrong(
        "searches through links",
        "7",
        "links that lead out",
        {
            " and not each.is_symlink()": " and each.exists()",
            "_lines(_load(root, name))": "_lines(file.read_bytes().decode())",
            "suppress(ToolError)": "suppress(UnicodeError)",
        },
    ),
    Wrong("kills only bash", "A", "still running", {TREE: "[top]"}),
    Wrong(
        "keeps only the head", "A", "the last 5000", {"file.seek(left_out, os.SEEK_CUR)": "pass"}
    ),
    Wrong("hides the status", "A", "exit status", {"was {status}": "was bad"}),
    Wrong("reads only the first page", "B", "only the first page", {PAGES: "while False:"}),
    Wrong("ends at an empty cursor", "B", 'of ""', {PAGES: 'while page.get("nextCursor"):'}),
    Wrong("sends no _meta", "B", "must hold MCP_META", {', "_meta": MCP_META}': "}"}),
    Wrong(
        "caps letters and not bytes",
        "A",
        "the cap counts bytes",
        {
            "output = _head_and_tail(file)": "file.seek(0)\n"
            '            output = file.read().decode(errors="replace")\n'
            "            if len(output) > MAX_OUTPUT:\n"
            "                output = _head_and_tail(file)"
        },
    ),
    Wrong("reuses an id", "B", "not been used before", {"next(ids)": "1"}),
    Wrong("ignores isError", "B", "has `isError`", {'result.get("isError")': "False"}),
    Wrong(
        "takes a notification for the answer",
        "B",
        "sends notifications",
        {'answer.get("id") == message["id"]': "True"},
    ),
    Wrong(
        "follows no link in the root",
        "1",
        "must be resolved",
        {CHECK: "not place.is_relative_to(os.path.abspath(root))"},
    ),
    Wrong(
        "names the real place", "2", "as the model wrote it", {"no file {path}": "no file {file}"}
    ),
    Wrong(
        "drops blank lines at the end",
        "2",
        "blank lines",
        {'re.sub(r"\\r?\\n\\Z", "", text)': 'text.rstrip("\\r\\n")'},
    ),
    Wrong(
        "splits at one kind of line end",
        "2",
        "and one with",
        {'re.split(r"\\r?\\n",': 're.split("\\r\\n" if "\\r\\n" in text else "\\n",'},
    ),
    Wrong("white space is empty", "4", "not an empty", {"if not old or": "if not old.strip() or"}),
    Wrong(
        "a lone CR makes a CRLF file",
        "5",
        "end a line",
        {'if "\\r\\n" in text': 'if "\\r" in text'},
    ),
    Wrong(
        "hides a failed save",
        "6",
        "hides that",
        {
            "        _save(file, content)": "        with suppress(ValueError):\n"
            "            _save(file, content)"
        },
    ),
    Wrong(
        "makes a new file at once", "6", "left a file behind", {DRAFT: f"{DRAFT}\n    file.touch()"}
    ),
    Wrong(
        "trims the pattern",
        "7",
        "a space at the end",
        {"compile(pattern)": "compile(pattern.strip())"},
    ),
    Wrong(
        "skips more than it should",
        "7",
        "begins with an underscore",
        {'startswith(".")': 'startswith((".", "__"))'},
    ),
    Wrong(
        "trims the output",
        "A",
        "white space is output",
        {"return output or": "return output.strip() or"},
    ),
    Wrong(
        "an image hides an error",
        "B",
        "as well as an image",
        {'result.get("isError")': """result.get("isError") and "'image'" not in str(blocks)"""},
    ),
    Wrong(
        "leaves the server at Ctrl-C",
        "B",
        "by Ctrl-C",
        {
            "    finally:\n        _finish(server, seconds=2)": "    except Exception:\n"
            "        _finish(server, seconds=2)\n        raise\n    _finish(server, seconds=2)"
        },
    ),
    Wrong(
        "trims the path",
        "1",
        "a space is part of a name",
        {"(root / path)": "(root / path.strip())"},
    ),
    Wrong(
        "takes a replacement mark for bad bytes",
        "2",
        "UTF-8 all the same",
        {
            "        return file.read_bytes().decode()": "        "
            "text = file.read_bytes().decode(errors='replace')\n"
            "        if chr(0xFFFD) in text: raise ToolError(path)\n        return text"
        },
    ),
    Wrong(
        "looks for the line end near the start",
        "5",
        "the kind for new lines",
        {'" in text else': '" in text[:8192] else'},
    ),
    Wrong(
        "numbers a line by its first copy",
        "7",
        "two lines are alike",
        {"{name}:{number}:{line}": "{name}:{_lines(_load(root, name)).index(line) + 1}:{line}"},
    ),
    Wrong(
        "takes white space for no output",
        "A",
        "only white space",
        {'output or "(It printed': 'output if output.strip() else "(It printed'},
    ),
    Wrong(
        "takes a string with one \\r\\n as converted",
        "5",
        "new_string has both kinds",
        {STRINGS: STRINGS.replace("(re.sub", '(each if "\\r\\n" == line_end in each else re.sub')},
    ),
    Wrong(
        "strips every \\r from a line's end",
        "7",
        "c:4:END",
        {LINES: LINES.replace('re.split(r"\\r?', 're.split(r"\\r*')},
    ),
    Wrong(
        "parses half a line",
        "B",
        "half a line",
        {'(line := server.stdout.readline()).endswith(b"\\n")': "line := server.stdout.readline()"},
    ),
    Wrong(
        "gives a relative place for a relative root",
        "1",
        "`root` is relative",
        {"return place\n": "return place if root.is_absolute() else root / path\n"},
    ),
    Wrong(
        "remembers its verdicts",
        "1",
        "look again",
        {"def inside(": "import functools\n@functools.cache\ndef inside("},
    ),
    Wrong(
        "joins a relative root twice",
        "7",
        "`root` is a relative path",
        {"_load(root, name)": "_load(root, str(root / name))"},
    ),
    Wrong(
        "remembers a file's text",
        "2",
        "look at the disk on every call",
        {"def _load(": "import functools\n@functools.cache\ndef _load("},
    ),
    Wrong(
        "converts only if the plain string is absent",
        "5",
        "as its first character",
        {STRINGS: f"{STRINGS}\n        old = old_string if old_string in text else old"},
    ),
    Wrong(
        "drafts in the project's folder",
        "6",
        "Its draft was in the project's folder",
        {DRAFT: "next(x for x in file.parents if x.name == 'shop') / uuid.uuid4().hex"},
    ),
    Wrong(
        "drafts in the temporary folder",
        "6",
        "in the temporary folder",
        {
            DRAFT: "Path(tempfile.gettempdir(), uuid.uuid4().hex)",
            "draft.replace(": "shutil.move(draft, ",
        },
    ),
    Wrong(
        "takes a NUL for a sign of bytes",
        "7",
        "a NUL character",
        {SEARCH: f"if b'\\0' in file.read_bytes(): continue\n{'':16}{SEARCH}"},
    ),
    Wrong(
        "kills a process group",
        "A",
        "`os.killpg` misses it",
        {f"for each in {TREE}:": f"os.killpg(top.pid, 9)\n{'':12}for each in []:"},
    ),
    Wrong("drops bad bytes", "A", "without a trace", {'errors="replace"': 'errors="ignore"'}),
    Wrong(
        "trims an error",
        "A",
        "not trimmed",
        {"{output}\\n(The exit": "{output.strip()}\\n(The exit"},
    ),
    Wrong(
        "swallows Ctrl-C",
        "B",
        "swallowed that exception",
        {
            "    finally:\n        _finish(server": "    except KeyboardInterrupt:\n"
            "        pass\n    finally:\n        _finish(server"
        },
    ),
    Wrong(
        "adds to the file's name for its draft",
        "6",
        "must not add to it",
        {DRAFT: "file.with_name(file.name + uuid.uuid4().hex)"},
    ),
    Wrong(
        "takes an edit for done if new_string is there",
        "4",
        "as if the edit had been made",
        {
            "        if not old or": "        if old not in text and new and new in text:\n"
            '            return "Done."\n        if not old or'
        },
    ),
    Wrong(
        "reads no absolute path",
        "2",
        "absolute path can be inside",
        {"if not file.is_file():": "if os.path.isabs(path) or not file.is_file():"},
    ),
    Wrong(
        "caps only the search of a folder",
        "7",
        "when `path` is one file",
        {"if len(found) > MAX_LINES:": "if start.is_dir() and len(found) > MAX_LINES:"},
    ),
    Wrong(
        "trusts one file to be text",
        "7",
        "the one file to search is not UTF-8",
        {SEARCH: f"start.is_file() and start.read_bytes().decode()\n{'':16}{SEARCH}"},
    ),
    Wrong(
        "follows a link round and round",
        "7",
        "back to its own folder",
        {
            "not each.is_symlink()": "each.exists() and each.resolve().is_relative_to(place)",
            "_files_at(each)": "_files_at(each.resolve())",
        },
    ),
    Wrong(
        "drops bad bytes from long output",
        "A",
        "without a trace",
        {'errors="replace"': 'errors="ignore" if left_out > 0 else "replace"'},
    ),
    Wrong(
        "skips only one kind of notification",
        "B",
        "notifications",
        {'answer.get("id") == message["id"]': 'answer.get("method") != "notifications/message"'},
    ),
    Wrong(
        "follows a link to itself",
        "7",
        "me.txt to itself",
        {
            "        if not each.name": "        with suppress(FileNotFoundError):\n"
            "            each.stat()\n        if not each.name"
        },
    ),
    Wrong("swaps backslashes", "1", "is swapped", {RESOLVE: SWAPPED}),
    Wrong(
        "skips a write that reads the same as text",
        "3",
        "only the line end differs",
        {
            "        _save(file, content)": "        if not file.exists() or content != "
            'file.read_text("utf-8", "replace"):\n            _save(file, content)'
        },
    ),
    Wrong("drafts in the working folder", "6", "no folder", {DRAFT: "Path(uuid.uuid4().hex)"}),
    Wrong(
        "leaves the draft after Ctrl-C",
        "6",
        "KeyboardInterrupt",
        {f"finally:\n{UNLINK}": f"except Exception:\n{UNLINK}\n        raise"},
    ),
    Wrong(
        "makes the folder of an edit that fails",
        "4",
        "made the folder lib",
        {
            "        text = _load(root, file_path)": "        inside(root, file_path).parent"
            ".mkdir(parents=True, exist_ok=True)\n        text = _load(root, file_path)"
        },
    ),
    Wrong(
        "takes the colours out of the output",
        "A",
        "which the command printed",
        {"return output or": 'return re.sub(r"\\x1b\\[\\d+m", "", output) or'},
    ),
    Wrong(
        "takes a last \\r for a line end",
        "7",
        "c:5:END",
        {SEARCH: 'lines = enumerate(_lines(_load(root, name).removesuffix("\\r")), 1)'},
    ),
    Wrong(
        "adds to the server's schema",
        "B",
        "The list of definitions",
        {'=definition["inputSchema"]': '={"properties": {}, **definition["inputSchema"]}'},
    ),
    Wrong(
        "keeps the root in a global",
        "2",
        "its own `root`",
        {
            "    @beta_tool\n    def read(": "    global ROOT\n    ROOT = root\n"
            "    @beta_tool\n    def read(",
            "_lines(_load(root, file_path))": "_lines(_load(ROOT, file_path))",
        },
    ),
    Wrong(
        "asks bash politely",
        "A",
        "bash is still running",
        {
            "each.kill()\n            process.wait()": "each.terminate() if each is top "
            "else each.kill()"
        },
    ),
    Wrong(
        "keeps one list for every server",
        "B",
        "only its own tools",
        {
            'listed = page["tools"]': 'listed = globals().setdefault("ALL", [])\n'
            '        listed += page["tools"]'
        },
    ),
    Wrong(
        "lists the first page before the try",
        "B",
        "because listing failed",
        {f"    try:\n{FIRST_PAGE}": f"{FIRST_PAGE[4:]}    try:\n"},
    ),
]

if sys.platform == "linux":  # Only there does the proof set a tenth bit, or watch a folder.
    NINE_BITS = {"shutil.copymode(file, draft)": "draft.chmod(file.stat().st_mode & 0o777)"}
    WRONG.append(Wrong("copies only nine bits of the permissions", "6", "all of them", NINE_BITS))
    TWO_STEPS = {RENAME: f"file.unlink(missing_ok=True); {RENAME}"}
    WRONG.append(Wrong("removes the old file first", "6", "removes the old file", TWO_STEPS))
    ONE_NAME = {DRAFT: 'file.with_name(f"draft-{os.getpid()}")'}
    WRONG.append(Wrong("gives every draft one name", "6", "needs a new name", ONE_NAME))

RIGHT = [
    Right(
        "names the draft first, and removes it in a wide except",
        {
            DRAFT: "Path(uuid.uuid4().hex)\n    draft = file.parent / draft",
            f"finally:\n{UNLINK}": f"except BaseException:\n{UNLINK}\n        raise",
        },
    ),
    Right(
        "words its notes another way",
        {
            "view_range={rest}.": "view_range=[{rest[0]},{rest[1]}].",
            "{left_out} bytes": "{left_out:,} bytes",
            "{seconds:g} seconds": "{seconds:.2f}s",
        },
    ),
]

from tests.chapters.cases import Blamed, Noted, Right
from tests.support import Wrong

ANSWER = '"".join(block.text for block in reply.content if block.type == "text")'
BLOCKS = "[block.to_dict() for block in blocks]"
SAVE_USER = '    _append(path, {"role": "user", "content": text})\n'
SAVE_REPLY = '        _append(path, {"role": "assistant", "content": '
LOAD = "messages=_load(path)"
SHOW = "            show(piece)\n"
NO_ANSWER = "if reply.stop_reason is None or not answer.strip():"
KEPT = 'if block.type != "text" or block.text.strip()'
TORN = "        if torn:"
LINE = 'line.removesuffix("\\n")'
END = "if __name__ =="
FILE = "keep-the-conversation-in-a-file"


def catching(error, then):
    """Edits that wrap `turn` in a `try`, which does this about that error."""
    wrapper = f"""def turn(client, path, text, show, *, careful=False):
    import anthropic
    try:
        return _turn(client, path, text, show, careful=careful)
    except {error}:
        {then}
        raise


def _turn("""
    return {"def turn(": wrapper}


WRONG = [
    Wrong("reads the first block", "1", "opens with a thinking", {ANSWER: "reply.content[0].text"}),
    Wrong("reads the last block", "1", "result is wrong", {ANSWER: "reply.content[-1].text"}),
    Wrong("no system prompt", "1", "has no `system`", {" system=SYSTEM,": ""}),
    Wrong("sends blank input", "1", "Blank input must", {"if not text.strip():": "if not text:"}),
    Wrong(
        "cannot write SDK blocks",
        "1",
        "which `json` cannot write",
        {BLOCKS: "blocks"},
        read=FILE,
    ),
    Wrong(
        "shows the reply at the end",
        "2",
        "only once the reply has ended",
        {"in stream.text_stream:": "in list(stream.text_stream):"},
    ),
    Wrong("shows nothing", "2", "What is shown is wrong", {"show(piece)": "pass"}),
    Wrong("drops thinking", "3", "lost its thinking block", {BLOCKS: "answer"}),
    Wrong(
        "sends only the last message",
        "3",
        "lacks part of the conversation",
        {"messages=_load(path)": "messages=_load(path)[-1:]"},
    ),
    Wrong("never saves the reply", "3", "reply was not saved", {SAVE_REPLY: "        ({1: "}),
    Wrong(
        "pretty prints",
        "3",
        "not JSON Lines",
        {
            "json.dumps(message) +": "json.dumps(message, indent=1) + '\\f' +",
            "for line in lines]": "for line in lines.read().split('\\f')[:-1]]",
        },
    ),
    Wrong(
        "uses splitlines",
        "3",
        "splitlines()",
        {"for line in lines]": "for line in lines.read().splitlines()]"},
    ),
    Wrong(
        "saves the question after the call",
        "4",
        "not in the file when the model is called",
        {
            SAVE_USER: "    path.touch()\n",
            "messages=_load(path)": 'messages=[*_load(path), {"role": "user", "content": text}]',
            '    answer = ""': SAVE_USER + '    answer = ""',
        },
    ),
    Wrong(
        "saves half a reply",
        "4",
        "saved a reply that was cut short",
        {
            "        for piece in stream.text_stream:\n            show(piece)\n": (
                "        try:\n"
                "            for piece in stream.text_stream:\n"
                "                show(piece)\n"
                "        except Exception:\n"
                "            _append(path, {'role': 'assistant', 'content': piece})\n"
                "            raise\n"
            )
        },
    ),
    Wrong("replays an empty turn", "A", "saved an empty reply", {" or not answer.strip()": ""}),
    Wrong("saves a cut stream", "A", "cut short", {"reply.stop_reason is None or ": ""}),
    Wrong("discards the torn line", "A", "torn line, byte for byte", {"aside.write(torn)": "pass"}),
    Wrong("overwrites the torn file", "A", "an earlier crash", {'.open("ab")': '.open("wb")'}),
    Wrong("reads all input first", "B", "reads more input", {"in stdin:": "in list(stdin):"}),
    Wrong("never flushes", "B", "flush `stdout`", {", flush=True": ""}),
    Wrong("prompts a pipe", "B", "you> ", {"stdin.isatty() and ": ""}),
    Wrong("prompts among events", "B", "every line is", {" and not options.print_events": ""}),
    Wrong("keeps the newline", "B", "user's message is wrong", {'.removesuffix("\\n")': ""}),
    Wrong(
        "strips the question",
        "1",
        "message is wrong",
        {'"content": text}': '"content": text.strip()}'},
    ),
    Wrong("clips the answer", "1", "cut short", {"return answer": "return answer[:4000]"}),
    Wrong(
        "obeys quit", "1", "without calling", {"not text.strip():": 'text.strip() in ("", "quit"):'}
    ),
    Wrong(
        "blank is ASCII",
        "1",
        "Blank input must",
        {"not text.strip():": 'not text.strip(" \\t\\n"):'},
    ),
    Wrong(
        "saves blank input",
        "1",
        "created or changed the file",
        {"        return None\n": "    " + SAVE_USER + "        return None\n"},
    ),
    Blamed(
        "opens no stream",
        "1",
        "Task 2, shows the reply as it arrives: failed Your code uses a stream that it has not",
        {"    with client": "    stream = client", "    ) as stream:": "    )\n    if True:"},
        read="show-the-reply-as-it-arrives",
        at="for piece in stream.text_stream",
    ),
    Blamed(
        "tries itself out on import",
        "1",
        "your own call on line",
        {END: f"turn(None, Path('a'), 'Hi.', print)\n{END}"},
        at="turn(None",
        never="Task 1",
    ),
    Wrong(
        "skips blank pieces",
        "2",
        "What is shown",
        {SHOW: "            piece.strip() and show(piece)\n"},
    ),
    Wrong(
        "shows whole blocks",
        "2",
        "holds back the piece",
        {
            "for piece in stream.text_stream:": "for event in stream:",
            SHOW: "            block = getattr(event, 'content_block', None)\n"
            "            if event.type == 'content_block_stop' and block.type == 'text':\n"
            "                show(block.text)\n",
        },
    ),
    Blamed(
        "overwrites the file",
        "3",
        "lost its earlier lines. Mode",
        {'open("a", e': 'open("w", e'},
        at='with path.open("w"',
    ),
    Blamed(
        "reads with no encoding",
        "3",
        "without `encoding",
        {'open(encoding="utf-8")': "open()"},
        at="with path.open()",
    ),
    Wrong("sends the last 200", "3", "lacks part", {LOAD: f"{LOAD}[-201:]"}),
    Wrong(
        "drops wordless thinking",
        "3",
        "lost its thinking",
        {
            KEPT: KEPT.replace(
                'block.type != "text" or block.text.strip()', 'getattr(block, "thinking", 1)'
            )
        },
    ),
    Wrong(
        "knows two kinds of block",
        "3",
        "lost its redacted_thinking",
        {KEPT: 'if block.type in ("text", "thinking")'},
    ),
    Wrong(
        "sends no line twice",
        "3",
        "lacks",
        {"for line in lines]": "for line in dict.fromkeys(lines)]"},
    ),
    Wrong(
        "keeps each file in memory",
        "3",
        "Read the file on every turn",
        {
            "def _load(": "KEPT = {}\n\n\ndef _load(",
            LOAD: "messages=KEPT[path]",
            '    with path.open("a", e': "    if path not in KEPT:\n"
            "        KEPT[path] = _load(path) if path.exists() else []\n"
            "    KEPT[path].append(message)\n"
            '    with path.open("a", e',
        },
    ),
    Noted("sends null fields", "3", "`block.to_dict()`", {"block.to_dict()": "dict(block)"}),
    Wrong(
        "forgets an unanswered question",
        "4",
        "lacks part",
        {
            LOAD: "messages=[a for a, b in zip(_load(path),"
            " [*_load(path)[1:], {}]) if a['role'] != b.get('role')]"
        },
    ),
    Wrong(
        "returns None for a rate limit",
        "4",
        "Let the API's error rise",
        {
            "def _load(": "_turn = turn\n\n\ndef turn(*given, **named):\n    try:\n"
            "        return _turn(*given, **named)\n    except Exception as error:\n"
            "        if getattr(error, 'status_code', 0) != 429:\n            raise\n\n\ndef _load("
        },
    ),
    Wrong(
        "saves half a reply on Ctrl-C",
        "4",
        "cut short",
        {
            "        for piece in stream.text_stream:\n" + SHOW: "        try:\n"
            "            for piece in stream.text_stream:\n    "
            + SHOW
            + "        except KeyboardInterrupt:\n"
            "            _append(path, {'role': 'assistant',"
            " 'content': piece})\n            raise\n"
        },
    ),
    Wrong(
        "wants end_turn",
        "A",
        "'max_tokens' is an answer",
        {"stop_reason is None": 'stop_reason != "end_turn"'},
    ),
    Wrong(
        "keeps a tail that parses",
        "A",
        "torn line",
        {TORN: '        if torn and not torn.endswith(b"}"):'},
    ),
    Wrong("leaves a blank tail", "A", "byte for byte", {TORN: "        if torn.strip():"}),
    Wrong("looks at the last 4 KB", "A", "torn line", {"file.read()": "file.read()[-4096:]"}),
    Wrong(
        "guesses the torn file's name",
        "A",
        "notes.txt.torn",
        {'Path(f"{path}.torn")': 'path.with_suffix(".jsonl.torn")'},
    ),
    Wrong("chops the last character", "B", "message is wrong", {LINE: "line[:-1]"}),
    Wrong(
        "obeys exit",
        "B",
        "no turn for 'exit'",
        {
            "        answer = turn(": "        if message == 'exit':\n"
            "            break\n        answer = turn("
        },
    ),
    Wrong(
        "stops at a blank line",
        "B",
        "Only the end of the input",
        {"        yield l": "        if not line.strip():\n            return\n        yield l"},
    ),
    Wrong(
        "reads a whole pipe",
        "B",
        "reads more input",
        {"in stdin:": "in stdin if prompt else list(stdin):"},
    ),
    Wrong(
        "takes no argument twice",
        "B",
        "no turn for",
        {"queue = options.messages": "queue = dict.fromkeys(options.messages)"},
    ),
    Wrong(
        "takes silence for blank input",
        "B",
        "result is wrong",
        {"if answer is not None:": "if answer:"},
    ),
    Wrong(
        "strips the result event",
        "B",
        "stdout[1].text",
        {'"result", answer)': '"result", answer.strip())'},
    ),
    Noted(
        "saves white space",
        "4",
        "only white space",
        {"not answer.strip():": "not answer:", f" {KEPT}": ""},
    ),
    Noted(
        "without careful, saves only an end_turn",
        "4",
        "stop with `max_tokens`",
        {'!= "refusal":': '!= "refusal" and (careful or reply.stop_reason == "end_turn"):'},
    ),
    Noted(
        "saves a refusal",
        "4",
        "kept the fragment",
        {'elif reply.stop_reason != "refusal":': "else:"},
    ),
    Noted(
        "expects an event",
        "A",
        "before its first event",
        {"except AssertionError": "except OSError"},
    ),
    Blamed(
        "does not save a repeated message",
        "4",
        "even a repeat",
        {
            SAVE_USER: '    if not path.exists() or _load(path)[-1:] != [{"role": "user",'
            f' "content": text}}]:\n    {SAVE_USER}'
        },
        never="Let the error rise",
    ),
    Wrong(
        "returns None for a lost connection",
        "4",
        "Let the API's error rise",
        catching("anthropic.APIConnectionError", "return None"),
    ),
    Wrong(
        "takes a lost connection for a cut",
        "A",
        "raised NoAnswer",
        catching("anthropic.APIConnectionError", "if careful: raise NoAnswer()"),
    ),
    Wrong(
        "takes Ctrl-C for a cut",
        "A",
        "broken off by Ctrl-C",
        catching("KeyboardInterrupt", "if careful: raise NoAnswer()"),
    ),
    Wrong(
        "looks at an empty file's last byte",
        "A",
        "IndexError",
        {
            '    with path.open("a+b")': "    if not path.exists() or path.read_bytes()[-1] == 10:"
            '\n        return\n    with path.open("a+b")'
        },
    ),
    Wrong(
        "wants text only of a finished turn",
        "A",
        "saved an empty reply",
        {"or not answer.strip():": 'or (reply.stop_reason == "end_turn" and not answer.strip()):'},
    ),
    Wrong(
        "wants the last block to be text",
        "A",
        "is an answer",
        {"not answer.strip():": 'not answer.strip() or reply.content[-1].type != "text":'},
    ),
    Wrong(
        "saves only the kinds of block that it knows",
        "3",
        "container_upload",
        {KEPT: 'if block.type in ("text", "thinking", "redacted_thinking")'},
    ),
    Wrong(
        "prints no events for a pipe",
        "B",
        "With --print, every line",
        {"if options.print_events:": "if options.print_events and stdin.isatty():"},
    ),
    Wrong(
        "shows that there was no answer",
        "A",
        "nothing else",
        {'raise NoAnswer("The reply': 'show("[cut]"); raise NoAnswer("The reply'},
    ),
    Wrong("no text is None", "1", "got None", {"return answer": "return answer or None"}),
    Wrong(
        "saves no block twice",
        "3",
        "lost its text block",
        {BLOCKS: "[b.to_dict() for n, b in enumerate(blocks) if b not in blocks[:n]]"},
    ),
    Noted(
        "saves only the words of a text block",
        "4",
        "citations",
        {
            BLOCKS: '[{"type": "text", "text": b.text} if b.type == "text" else b.to_dict()'
            " for b in blocks]"
        },
    ),
    Wrong(
        "returns nothing for a blank reply",
        "1",
        "got ''",
        {"return answer": 'return answer if answer.strip() else ""'},
    ),
    Noted(
        "does not flush the result event",
        "B",
        "`result` event",
        {
            "flush=True": "flush=bool(text)",
            'emit("result", answer)': 'stdout.write(json.dumps({"type": "result", "text": answer})'
            ' + "\\n" if options.print_events else "\\n")',
        },
    ),
    Noted(
        "swallows an error from show",
        "4",
        "`show` can raise",
        {"show(piece)": "try: show(piece)\n            except OSError: pass"},
    ),
    Wrong(
        "strips the answer when it is careful",
        "A",
        "Well.",
        {"return answer": "return answer.strip() if careful else answer"},
    ),
]

RIGHT = [
    Right(
        "is always careful, writes only ASCII, and ends the screen's last line",
        {
            "    if careful:\n        _set": "    careful = True\n    if careful:\n        _set",
            'open("a", encoding="utf-8")': 'open("a")',
            '            emit("result", answer)\n': '            emit("result", answer)\n'
            "    if not options.print_events:\n        print(file=stdout)\n",
        },
    ),
]

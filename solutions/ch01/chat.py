"""Chapter 1: the minimal loop.

Lesson: course/docs/chapters/01-minimal-loop.md
Proof:  pytest exercises/ch01
"""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from anthropic import Anthropic
from anthropic.types import MessageParam

from looplab.given import MAX_TOKENS, MODEL
from looplab.given.chats import PROMPT, SYSTEM, NoAnswer, parse_options


def turn(
    client: Anthropic, path: Path, text: str, show: Callable[[str], None], *, careful: bool = False
) -> str | None:
    """Add `text` to the conversation in `path`, call the model, and return the text of its reply.

    The file is JSON Lines in UTF-8: one {"role": ..., "content": ...} message a line. It may not
    exist yet. The user's message is saved before the call, and the reply, with all its blocks,
    once it is complete. The request holds MODEL, MAX_TOKENS, SYSTEM and the whole conversation.
    Each piece of the reply's text goes to `show` as it arrives. An API error is left to rise.
    Blank text does nothing, and returns None.

    Track A: with `careful`, first move whatever follows the file's last newline to the end of the
    file `f"{path}.torn"`. If the stream is cut or the reply has no text, raise NoAnswer.
    """
    if not text.strip():
        return None
    if careful:
        _set_aside_torn_line(path)
    _append(path, {"role": "user", "content": text})
    with client.messages.stream(
        model=MODEL, max_tokens=MAX_TOKENS, system=SYSTEM, messages=_load(path)
    ) as stream:
        for piece in stream.text_stream:
            show(piece)
        try:
            reply = stream.get_final_message()
        except AssertionError:  # How the SDK says that no event at all arrived.
            raise NoAnswer("The stream ended before the reply began.") from None
    answer = "".join(block.text for block in reply.content if block.type == "text")
    if reply.stop_reason is None or not answer.strip():
        if careful:
            raise NoAnswer("The reply was cut short or empty.")
    elif reply.stop_reason != "refusal":
        # The API may send a blank text block, but it refuses to take one back.
        blocks = [block for block in reply.content if block.type != "text" or block.text.strip()]
        _append(path, {"role": "assistant", "content": [block.to_dict() for block in blocks]})
    return answer


def _load(path: Path) -> list[MessageParam]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _append(path: Path, message: dict[str, Any]) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(message) + "\n")


def _set_aside_torn_line(path: Path) -> None:
    """Works on bytes, since a crash can tear a line in the middle of a character."""
    with path.open("a+b") as file:
        file.seek(0)
        torn = file.read().rpartition(b"\n")[2]
        if torn:
            with Path(f"{path}.torn").open("ab") as aside:
                aside.write(torn)
            file.truncate(file.tell() - len(torn))


def main(client: Anthropic, argv: Sequence[str], stdin: TextIO, stdout: TextIO) -> None:
    """Track B: take a turn for each message, wherever the messages come from.

    They are the arguments (see `parse_options`), or if there are none, the lines of `stdin` without
    their newlines. If `stdin.isatty()`, write PROMPT before each read. Finish a turn before reading
    the next line. Write and flush each piece of a reply to `stdout`, then a newline after them.

    With `--print`, write no prompt, and in place of that text one JSON object a line:
    {"type": "text", "text": piece} for each piece, then {"type": "result", "text": whole_reply}.
    """
    options = parse_options(argv)
    prompt = PROMPT if stdin.isatty() and not options.print_events else ""

    def emit(kind: str, text: str) -> None:
        if options.print_events:
            _write(stdout, json.dumps({"type": kind, "text": text}) + "\n")
        else:
            _write(stdout, text if kind == "text" else "\n")

    queue = options.messages or _lines(stdin, stdout, prompt)
    for message in queue:
        answer = turn(client, options.file, message, lambda piece: emit("text", piece))
        if answer is not None:
            emit("result", answer)


def _lines(stdin: TextIO, stdout: TextIO, prompt: str) -> Iterator[str]:
    _write(stdout, prompt)
    for line in stdin:
        yield line.removesuffix("\n")
        _write(stdout, prompt)


def _write(stdout: TextIO, text: str) -> None:
    print(text, end="", file=stdout, flush=True)


if __name__ == "__main__":
    main(Anthropic(), sys.argv[1:], sys.stdin, sys.stdout)

"""What `read`, `grep` and `bash` must answer, and the words for each way of missing it."""

from collections.abc import Sequence

from looplab.proof import contrast

from .steps import Check, has_number, short

# Written out again, so that a change to the student's figures shows.
MAX_LINES = 200
MAX_OUTPUT = 10_000


def _lines(said: str) -> list[str]:
    """The kind of line end is free, and so is one after the last line."""
    return said.replace("\r\n", "\n").removesuffix("\n").split("\n") if said else []


def lines_from(file: Sequence[str], first: int = 1, last: int | None = None) -> Check:
    """`read` gives these lines of a file, up to the cap."""
    wanted = list(file[first - 1 : last])
    shown, following = wanted[:MAX_LINES], first + MAX_LINES

    def check(said: str) -> str | None:
        got = _lines(said)
        if not wanted:
            return None
        if len(wanted) <= MAX_LINES:
            if shown in (got, [*got, ""]):
                return None
            if got[:-1] == shown and got[-1] not in file:
                return f"Nothing was left out, but it added a line: {short(got[-1])}."
            return _other_lines(file, first, shown, got)
        if got[:MAX_LINES] != shown or wanted[MAX_LINES] in got:
            return _other_lines(file, first, shown, got)
        note = "\n".join(got[MAX_LINES:]).strip()
        if not note:
            return "It stops at the cap with no note, so the model thinks that it has seen all."
        if "\n" in note or "view_range" not in note or not has_number(note, following):
            needs = f"one line, with the word view_range and the next line's number, {following}"
            return f"The note must be {needs}.\n    it said  {short(note, 66)}"
        return None

    return check


def _other_lines(file: Sequence[str], first: int, want: list[str], got: list[str]) -> str:
    span = f"lines {first} to {first + len(want) - 1}"
    for ours in (got, got[:-1], got[:-2]):  # Perhaps there is a note.
        start = file.index(ours[0]) if ours and ours[0] in file else None
        if start is not None and list(file[start : start + len(ours)]) == ours != want:
            return f"It gave lines {start + 1} to {start + len(ours)}, and must give {span}."
    if not got:
        return f"It gave nothing, and must give {span}."
    size = min(len(want), len(got))
    want, got = (want, got) if want[:size] == got[:size] else (want[:size], got[:size])
    return f"It must give {span}, as they are. " + contrast(want, got, "The list of lines")


def matches(wanted: Sequence[str]) -> Check:
    """`grep` gives these lines in any order, or as many as the cap allows and a note."""

    def check(said: str) -> str | None:
        got = said.removesuffix("\n").split("\n") if said else []
        if not wanted:
            hit = next((line for line in got if _is_hit(line)), None)
            return hit and f"No line should be found, but it gave\n    {short(hit, 70)}"
        over = len(wanted) > MAX_LINES
        hits = [line for line in got if _is_hit(line)] if over else got
        strays = [line for line in hits if line not in wanted]
        missing = [line for line in wanted if line not in hits]
        if strays and missing and not over:
            return contrast(missing[0], strays[0], "A line of its answer")
        if strays:
            return f"It gave a line that it must not give:\n    {short(strays[0], 70)}"
        if len(set(hits)) < len(hits):
            return "It gave a line twice. A line is one match, however often the pattern is in it."
        if missing and not over:
            return f"It did not give this line:\n    {short(missing[0], 70)}"
        if over and len(hits) != MAX_LINES:
            return f"It gave {len(hits)} matches, and the cap is {MAX_LINES}."
        note = "\n".join(got[MAX_LINES:]).strip()
        if over and ("\n" in note or not has_number(note, len(wanted))):
            needs = f"a note of one line with the number of all matches, {len(wanted)}"
            return f"After the matches it must give {needs}.\n    it said  {short(note, 66)}"
        return None

    return check


def _is_hit(line: str) -> bool:
    return any(part.isdigit() for part in line.split(":")[1:-1])


def printed(*pieces: str, status: int | None = None) -> Check:
    """`bash` gives these pieces of output, and perhaps an exit status."""

    def check(said: str) -> str | None:
        for piece in pieces:
            if piece not in said:
                return f"What it says lacks {short(piece)}, which the command printed."
        if status and not has_number(said, status):
            return f"Its error does not give the exit status, {status}."
        return None

    return check


def without(piece: str, complaint: str) -> Check:
    """`bash` does not give this piece."""
    return lambda said: complaint if piece in said else None


def head_and_tail(data: bytes) -> Check:
    """`bash` gives all of this output, or its two ends round a note.

    No cut may split a letter. Only the first byte, or one that is left out, may be a bad one.
    """
    half, left_out = MAX_OUTPUT // 2, len(data) - MAX_OUTPUT
    output, head, tail = (x.decode(errors="ignore") for x in (data, data[:half], data[-half:]))

    def check(said: str) -> str | None:
        size = f"The command printed {len(data)} bytes"
        if left_out <= 0:
            return None if output in said else f"{size}, which is within the cap: give them all."
        if output in said:
            return f"{size}, which is over the cap of {MAX_OUTPUT}, and it gave them all."
        for name, end in (("first", head), ("last", tail)):
            if end not in said:
                trimmed = " It trims their white space." if end.strip() in said else ""
                return f"{size}, and it does not give the {name} {half} of them.{trimmed}"
        if (
            output[: len(head) + 1] in said
            or output[-len(tail) - 1 :] in said
            or len(said) > 10_500
        ):
            return f"{size}, and it keeps more than {half} at one end."
        note = said.partition(head)[2].partition(tail)[0]
        if not has_number(note, left_out):
            needs = f"a note with the number of bytes left out, {left_out}"
            return f"Between the ends there must be {needs}.\n    the note  {short(note)}"
        return None

    return check

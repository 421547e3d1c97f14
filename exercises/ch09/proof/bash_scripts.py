"""The scenarios of chapter 9's Track A. Each docstring is the rule that its scenario tests."""

import shlex
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from anthropic.lib.tools import ToolError

from looplab.given.shell import find_bash
from looplab.proof import Draw, Scenario, Stage

from .answers import MAX_OUTPUT, head_and_tail, printed, without
from .disk import Disk, Files
from .plays import alone, take_all, tool_of
from .processes import ends
from .steps import Check, Step, has_number, short

# It notes that it has started, and then waits until the file `hold` is taken away.
WAITER = """\
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if hasattr(os, "setsid") and os.getpgrp() != os.getpid():
    os.setsid()
with open("starting", "w") as note:
    note.write(f"{os.getpid()} {time.time()}")
os.replace("starting", "started")
for _ in range(400):
    if not os.path.exists("hold"):
        break
    time.sleep(0.02)
else:
    open("finished", "w").close()
"""
WAIT = f"{shlex.quote(Path(sys.executable).as_posix())} -I -S wait.py"
DROPPED = 'It drops those bytes without a trace. Decode with errors="replace".'


def with_bash(play: Callable[[Stage], None]) -> Scenario:
    def checked(stage: Stage) -> None:
        tool_of(stage, "bash", stage.folder)  # A track that is not started needs no bash.
        try:
            find_bash()
        except OSError as error:
            stage.stop("no-program", str(error))
        play(stage)

    return alone(checked)


def commands(files: Files, *steps: Step) -> Scenario:
    return with_bash(lambda stage: take_all(stage, Disk(stage.folder, files), steps))


def runs_commands(draw: Draw) -> Scenario:
    """`bash` gives all that a command printed. An exit status other than 0 is an error."""
    one, two, three = draw.words(3)
    status = draw.randint(11, 99)
    both, spaced = f"echo {one}; echo {two} >&2", f"  {three}\r\n\t{two} \n\n"
    coloured = f"{one} €\x1b[31m\0"
    odd = b"<\xff\xfe>" + coloured.encode()
    mixed = "the output is UTF-8 but for two bytes"
    killed = "bash is killed before its time is up, so its status is not 0"
    silent = "the command prints nothing, and its exit status is that of the last `true`"
    earlier = "It gives what an earlier command printed. Each call needs a new output file."
    return commands(
        {
            "note.txt": f"{three} → café\n",
            "bytes": odd,
            "s": spaced,
        },
        Step(
            "bash",
            {"command": f'[[ -f note.txt ]] && echo "$(<note.txt)"; {both}'},
            "the command reads a file of the project, prints to stdout and stderr, and succeeds",
            says=printed(f"{three} → café", one, two),
        ),
        Step(
            "bash",
            {"command": f"{both}; cat bytes; exit $(({status - 5} + 5))"},
            f"the exit status is {status}, and the output is not UTF-8",
            fails=True,
            says=printed(one, two, status=status),
        ),
        Step("bash", {"command": "false"}, "the exit status is 1", True, printed(status=1)),
        Step(
            "bash",
            {"command": "cat s; exit $((120 + 7))"},
            "the exit status is 127, and errors are not trimmed",
            fails=True,
            says=printed(spaced, status=127),
        ),
        Step("bash", {"command": "cat s; kill -9 $$"}, killed, True, _killed_after(spaced)),
        Step("bash", {"command": "false\nfalse | true"}, silent, says=without("€", earlier)),
        Step("bash", {"command": "cat bytes"}, mixed, says=printed(coloured)),
        Step("bash", {"command": "cat bytes"}, mixed, says=without("<>", DROPPED)),
        Step("bash", {"command": "cat bytes; exit 255"}, mixed, True, without("<>", DROPPED)),
        Step("bash", {"command": "cat s"}, "white space is output too", says=printed(spaced)),
        Step(
            "bash",
            {"command": r"printf ' \t\n'"},
            "the output is only white space",
            says=printed(" \t\n"),
        ),
    )


def _killed_after(output: str) -> Check:
    """Python calls this status -9, and a shell 137. On Windows it is another number."""

    def check(said: str) -> str | None:
        named = has_number(said, 9) or has_number(said, 137) or "KILL" in said
        if not named and sys.platform != "win32":
            return "Its error does not give the exit status, which `wait` gives as -9."
        return printed(output)(said)

    return check


def _noise(draw: Draw, middle: int) -> bytes:
    """Output whose two ends have many lines, and white space where each begins and stops."""

    def some(characters: str, count: int) -> str:
        return "".join(draw.choices(characters, k=count))

    # No note would begin or end with one of these, so each end's length can be told exactly.
    letters = "bfjqvwxz"
    head, tail = ("\t" + some(f"{letters}\n", MAX_OUTPUT // 2 - 2) + "\t" for _ in range(2))
    return (head + some(letters, middle) + tail).encode()


def long_output(draw: Draw) -> Scenario:
    """Of long output, keep the first and last MAX_OUTPUT // 2 bytes, and count the rest."""
    noise = _noise(draw, draw.randint(60_000, 80_000))
    files = {"long": noise, "full": noise[:MAX_OUTPUT], "over": noise[: MAX_OUTPUT + 1]}
    files["accents"] = "".join(draw.choices("éñøßüçåî", k=draw.randint(6_000, 9_000))).encode()

    def prints(command: str, name: str, why: str, fails: bool = False) -> Step:
        return Step("bash", {"command": command}, why, fails, head_and_tail(files[name]))

    bad = "the output is long, and each of its ends has a byte that is not UTF-8"
    return commands(
        {**files, "broken": _broken(noise), "wide": "a" + "é" * 12_000 + "end", "bad": b"<\xff>"},
        prints("cat long", "long", "the output is long"),
        prints("cat full", "full", "the output is exactly at the cap"),
        prints("cat over", "over", "the output is one byte over the cap"),
        prints("cat accents", "accents", "each letter is two bytes, and the cap counts bytes"),
        prints("cat broken", "long", "one byte is not UTF-8, so cut the bytes before you decode"),
        prints("cat long >&2; false", "long", "the exit status is 1", fails=True),
        Step("bash", {"command": "cat wide"}, "a cut splits a letter", says=printed("aé", "éend")),
        Step("bash", {"command": "cat bad long bad"}, bad, says=without("<>", DROPPED)),
    )


def _broken(data: bytes) -> bytes:
    """As many bytes as these, with one in the middle that is not UTF-8."""
    middle = len(data) // 2
    return data[:middle] + b"\xff" + data[middle + 1 :]


def _waiting(folder: Path, files: Files) -> Disk:
    return Disk(folder, {"wait.py": WAITER, "hold": "", **files})


def a_command_that_hangs(draw: Draw) -> Scenario:
    """At the time limit, kill bash and all below it, and raise ToolError with the output so far."""
    output = b"\xff" + _noise(draw, 2_000)[1:]
    # The program that waits is bash's grandchild. So that the order of the kills does not matter,
    # bash is kept from saying "Killed", and from ending by itself when its child has gone.
    stay = "while [[ -e hold && ! -e finished ]]; do ((SECONDS < 12)) || : >finished; done"
    command = "trap '' TERM; cat early; exec 2>/dev/null; echo $$ >shell; "
    command += f"({WAIT}; {stay}); {stay}"

    def attempt(stage: Stage, root: Path, seconds: float) -> bool:
        """Whether the command got far enough, in the time, for there to be anything to judge."""

        def stop(cause: str, complaint: str) -> None:
            call = "bash(command='cat early; (python wait.py; ...); ...')"
            stage.stop(cause, f"    {call}\nThe command hangs, past `seconds`. {complaint}")

        tool, error = tool_of(stage, "bash", root, seconds), None
        deadline = time.time() + seconds
        try:
            tool.call({"command": command})
        except ToolError as raised:
            error = str(raised)
        except UnicodeError:
            stop("crash", 'Its output is not UTF-8, and your tool crashed. Use errors="replace".')
        if (root / "finished").exists():
            deaf = "Both bash and wait.py ignore `terminate()`."
            stop("no-time-limit", f"Your tool waited until the command ended by itself. {deaf}")
        if error is None:
            stop("no-error", "Your tool returned an answer. It must raise ToolError.")
        if time.time() < deadline - seconds / 2:
            stop("no-time-limit", f"Your tool gave up early, with the error {short(error)}.")
        started = root / "started"
        pid, when = started.read_text(encoding="utf-8").split() if started.exists() else ("", "inf")
        if error is None or float(when) > deadline - seconds / 10:
            return False
        if not ends(int(pid)):
            why = (
                "It is a child of a child of bash, and it ignores `terminate()`. It has also left "
                "bash's process group, so `os.killpg` misses it."
            )
            stop("left-running", f"Your tool gave up, but wait.py is still running. {why}")
        # On Windows, bash numbers its processes in a way of its own.
        if sys.platform != "win32" and not ends(int((root / "shell").read_bytes())):
            deaf = "It ignores `terminate()`."
            stop("left-running", f"Your tool killed wait.py, but bash is still running. {deaf}")
        if complaint := head_and_tail(output)(error):
            stop("vague-error", f"The error must hold the output so far. {complaint}")
        if not has_number(error, seconds):
            stop(
                "vague-error",
                f"The error does not give the limit.\n    it ends  {short(error[-50:])}",
            )
        _starts_afresh(stage, tool, seconds)
        return True

    def play(stage: Stage) -> None:
        for seconds in (0.2, 0.8, 3.2, 9.6):  # A busy machine needs longer to start a program.
            disk = _waiting(stage.folder / str(seconds), {"early": _broken(output)})
            try:
                if attempt(stage, disk.root, seconds):
                    return
            finally:
                (disk.root / "hold").unlink(missing_ok=True)
        stage.stop("no-time-limit", "Your tool stops a command long before `seconds` have passed.")

    return with_bash(play)


def _starts_afresh(stage: Stage, tool: Any, seconds: float) -> None:
    """The call after one that was stopped has the whole limit to itself."""
    began = time.monotonic()
    try:
        tool.call({"command": "sleep 0.01"})
    except ToolError as error:
        if time.monotonic() - began < seconds / 2:  # Otherwise, the machine is just busy.
            stage.stop(
                "false-error",
                "    bash(command='sleep 0.01')\nThe call before this one ran out of time. This "
                "one failed at once, but each call has `seconds` of its own.\n"
                f"    it said  {short(str(error))}",
            )


def a_job_in_the_background(draw: Draw) -> Scenario:
    """The call ends when bash does, even if a job that it left behind could still print."""
    word = draw.word()

    def play(stage: Stage) -> None:
        root, said = _waiting(stage.folder, {}).root, None
        try:
            with suppress(ToolError):
                tool = tool_of(stage, "bash", root, 6)
                said = tool.call({"command": f"{WAIT} & echo {word}"})
            if (root / "finished").exists() or word not in str(said):
                stage.stop(
                    "waits-for-job",
                    f"    bash(command='python wait.py & echo {word}')\nBash ends at once, so the "
                    f"answer must be {word!r}, at once. A pipe stays open for as long as the job "
                    "holds it, so do not wait for the end of one.",
                )
        finally:
            (root / "hold").unlink(missing_ok=True)

    return with_bash(play)

"""The scenarios of chapter 9 about saving. Each docstring is the rule that its scenario tests."""

import os
import sys
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from looplab.proof import Draw, Scenario, Stage

from .calls import edits, lines, writes
from .disk import Disk
from .drafts import BESIDE, faults_in
from .plays import alone, directly, take_all, take_with, tool_of
from .steps import Step
from .watcher import Watcher

LONG_AGO = 1_000_000_000
# Permissions have more bits than the nine for reading, writing and running. Linux lets anyone set
# the sticky bit, and never clears it.
STICKY = 0o1000 if sys.platform == "linux" else 0
LONGEST = "the file's name is as long as a name can be, so the draft's name must not add to it"
ONE_STEP = "A crash at that moment would lose the file. `draft.replace(file)` needs no such step."
TOO_SOON = {  # What must never happen under the file's own name.
    "removed": f"It removes the old file before the new one is in its place. {ONE_STEP}",
    "moved away": f"It moves the old file away before the new one is in its place. {ONE_STEP}",
    "made": "It makes the new file under its own name, so a crash would leave half a file. A new "
    "file needs a draft too.",
    "written": "It still writes after the rename, so the draft was not finished. Close it first.",
}


def _saves(tool: str, path: str, old: str, new: str, why: str) -> Step:
    return writes(path, new, why) if tool == "write" else edits(path, old, new, new, why)


def a_save_that_goes_wrong(draw: Draw, tool: str = "write") -> Scenario:
    """If saving raises, the old file is still there, and nothing is left behind."""
    old, new = lines(draw, 2)
    # Half of a character, which UTF-8 cannot store. It stands for a full disk.
    paths = ["app.py", "new.py"] if tool == "write" else ["app.py"]
    early = "The new text cannot be encoded, so saving raises, as it would on a full disk."
    steps = [_saves(tool, path, old, f"{new}\ud83d", early) for path in paths]
    if tool == "write":
        late = (
            "This name is too long for the disk, so saving raises when the draft is already "
            "written. The draft must be removed, whatever is raised."
        )
        steps.append(writes(f"docs/{'long' * 300}.py", new, late))
        steps.append(writes("app.py/a.py", new, "A file is in a folder's place, so saving raises."))

    def play(stage: Stage) -> None:
        disk = Disk(stage.folder, {"app.py": old})
        saver = tool_of(stage, tool, disk.root)
        for step in steps:
            answers = []
            with suppress(Exception):
                answers.append(saver.call(step.input))
            with suppress(OSError):  # A folder that was made for the file may stay, if it is empty.
                (disk.root / "docs").rmdir()
            if wrong := disk.difference({}):
                stage.stop("half-saved", f"    {step}\n{step.why} {wrong.message}")
            if answers:
                hides = "Your tool hides that, and returns an answer. It must raise."
                stage.stop("half-saved", f"    {step}\n{step.why} {hides}")

    return alone(play)


def a_new_file_takes_its_place(draw: Draw, tool: str = "write") -> Scenario:
    """A finished new file replaces the old one, with its permissions. No other file changes."""
    old, new = lines(draw, 2)
    endings = (".tmp", ".temp", ".bak", ".new", ".draft", ".part", "~")
    others = [name + ending for name in ("run", "run.sh", ".run.sh") for ending in endings]
    others += ["draft", ".draft", "tmp", ".tmp", "temp"]
    why = "there are files such as draft and run.sh.tmp, so a draft needs a name of its own"

    def play(stage: Stage) -> None:
        files = {"run.sh": old, "keys/secret": old, **dict.fromkeys(others, "Someone's work.")}
        disk = Disk(stage.folder, files)
        saver = tool_of(stage, tool, disk.root)
        _replaces(stage, disk, saver, _saves(tool, "run.sh", old, new, why), 0o775)
        os.utime(disk.root, (LONG_AGO, LONG_AGO))  # A draft in a folder changes the folder's time.
        step = _saves(tool, "keys/secret", old, new, "the file is in a folder of its own")
        _replaces(stage, disk, saver, step, STICKY | 0o640)
        if disk.root.stat().st_mtime != LONG_AGO:
            stage.stop("half-saved", f"    {step}\nIts draft was in the project's folder. {BESIDE}")
        if hasattr(os, "pathconf"):  # Windows limits the whole path instead.
            name = "n" * min(255, os.pathconf(disk.root, "PC_NAME_MAX"))
            disk.put({name: old})
            take_all(stage, disk, [_saves(tool, name, old, new, LONGEST)])

    return alone(play)


def _replaces(stage: Stage, disk: Disk, saver: Any, step: Step, permissions: int) -> None:
    """Give the step's file these permissions, and see that a new file takes its place."""

    def stop(complaint: str) -> None:
        stage.stop("half-saved", f"    {step}\n{complaint}")

    path = step.input["file_path"]
    file = disk.root / path
    file.chmod(permissions)
    old, mode, witness = file.read_bytes(), disk.mode(path), file.with_name("witness")
    with suppress(OSError):  # Not every disk can give one file a second name.
        os.link(file, witness)
    with suppress(Exception):
        saver.call(step.input)
    if witness.exists() and witness.read_bytes() != old:
        how = "A crash at that moment would lose it. Write a new file, and rename that."
        stop(f"It writes into the old file. {how}")
    witness.unlink(missing_ok=True)
    if wrong := disk.difference(step.changes):
        stop(f"Here {step.why}. {wrong.message}")
    if (now := disk.mode(path)) != mode:
        how = "Copy them to the draft, all of them, as `shutil.copymode` does."
        stop(f"The file's permissions were {mode:o}, and are now {now:o}. {how}")


def nothing_is_ever_half_there(draw: Draw) -> Scenario:
    """Only a rename touches the file, old or new. Its draft has a name that nothing else has."""
    a, b, c, d = lines(draw, 4)
    steps = [
        writes("src/app.py", b, "the file is there already"),
        edits("src/app.py", b, c, c, "the file is there already"),
        writes("src/new.py", d, "the file is new"),
    ]

    def play(stage: Stage) -> None:
        disk = Disk(stage.folder, {"src/app.py": a})
        savers = {name: tool_of(stage, name, disk.root) for name in ("write", "edit")}
        with closing(Watcher(disk.root / "src")) as watcher:
            if not watcher.working:
                return
            drafts = {_draft_of(stage, disk, savers, each, watcher) for each in steps}
        disk.put({"src/app.py": a, **{f"src/{name}": "Someone's work." for name in drafts}})
        why = "a file has the name that an earlier draft had, so each draft needs a new name"
        take_with(stage, disk, savers, [replace(step, why=why) for step in steps[:2]])

    return alone(play)


def _draft_of(
    stage: Stage, disk: Disk, savers: dict[str, Any], step: Step, watcher: Watcher
) -> str:
    """Take the step, see that the file changes only by a rename, and give its draft's name."""
    take_with(stage, disk, savers, [step])
    news = watcher.news()
    faults = [TOO_SOON[kind] for name, kind in news if f"src/{name}" in step.changes]
    drafts = [name for name, kind in news if kind == "made"]
    if faults or not drafts:
        fault = faults[0] if faults else f"Its draft was in another folder. {BESIDE}"
        stage.stop("half-saved", f"    {step}\n{fault}")
    return drafts[0]


def a_save_through_a_link(draw: Draw, tool: str = "write") -> Scenario:
    """A path stands for the real place that it leads to, so that is the file to replace."""
    old, new = lines(draw, 2)
    step = _saves(tool, "link.py", old, new, "link.py is a link to app.py")
    through = replace(step, changes={"app.py": new})
    why = "later.py is a link to src/new.py, which is not there yet"
    later = [writes("later.py", new, why, to="src/new.py")] if tool == "write" else []
    links = {"link.py": "app.py", "later.py": "src/new.py"}
    return directly({"app.py": old}, through, *later, links=links)


def where_the_draft_goes(draw: Draw) -> Scenario:
    """The draft is made in the file's own folder, and is removed whatever is raised."""

    def play(stage: Stage) -> None:
        # Such a save works with one disk and no Ctrl-C, so only the source can show its fault.
        for fault in faults_in(stage.tree):
            stage.stop("half-saved", fault)

    return alone(play)

"""The scenarios of chapter 9 about paths. Each docstring is the rule that its scenario tests."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from anthropic.lib.tools import ToolError

from looplab.proof import Draw, Scenario, Stage

from .calls import edits, fails, finds, reads, writes
from .disk import Disk
from .plays import alone, take_all, take_with, tool_of
from .steps import naming

FILES = {
    "src/app.py": "price = 1\n",
    "../private.txt": "private\n",
    "../shop-old/private.txt": "private\n",
}
LINKS = {"door": "..", "note.txt": "../private.txt", "later.txt": "../later.txt", "lib": "src"}
LOOK_ALIKE = (
    "it leads to the folder shop-old, whose name only begins like the project's, shop. Compare "
    "whole names, and not the start of a string"
)

# A path, the place in the project that it leads to (None if outside), and why.
Case = tuple[str, str | None, str]


def paths(
    cases: Callable[[Disk], Iterable[Case]], root: Callable[[Disk], Path] = lambda disk: disk.root
) -> Scenario:
    """Try `inside` on each case. `root` says how the project's folder is named."""

    def play(stage: Stage) -> None:
        disk = Disk(stage.folder, FILES)
        named = root(disk)
        for case in cases(disk):
            _try(stage, disk, named, *case)
        if wrong := disk.difference({}):
            stage.stop(wrong.cause, f"`inside` must only look. {wrong.message}")

    return alone(play)


def _try(stage: Stage, disk: Disk, root: Path, path: str, place: str | None, why: str) -> None:
    def stop(cause: str, complaint: str) -> None:
        message = f"    inside(root, {path!r})\n{complaint}"
        stage.stop(cause, message.replace(str(disk.folder), "..."))

    try:
        got = stage.student.inside(root, path)
    except ToolError as error:
        if place is not None:
            stop("false-error", f"It failed, but the path is inside the project: {why}.")
        if complaint := naming(path)(str(error)):
            stop("vague-error", complaint)
        return
    if place is None:
        stop("left-the-project", f"It must fail, by raising ToolError: {why}.")
    elif not isinstance(got, Path) or got != disk.root / place:
        values = f"    expected  {disk.root / place}\n    got       {got!r}"
        stop("wrong-place", f"It must return the real place, as a Path: {why}.\n{values}")


def paths_that_stay_inside(draw: Draw) -> Scenario:
    """A path is judged by the place that it leads to, and not by how it is spelled."""
    new = f"{draw.word()}/{draw.word()}.py"
    return paths(
        lambda disk: [
            ("src/app.py", "src/app.py", "a path starts from the project's folder"),
            (new, new, "the place need not exist yet"),
            (".", "", "the project's own folder counts"),
            ("", "", "an empty path leads to the project's own folder"),
            ("src/../src/./app.py", "src/app.py", "this `..` stays in the project"),
            ("../shop/src", "src", "it goes out and comes back in"),
            ("..notes/a..b", "..notes/a..b", "two dots in a name are not `..`"),
            (" my notes", " my notes", "a space is part of a name"),
            ("'Notes'", "'Notes'", "quotes and capitals are part of a name"),
            (".git/config", ".git/config", "a name that begins with a dot is inside too"),
            ("~/$PATH", "~/$PATH", "only a shell gives ~ and $ a meaning"),
            ("a\\b%2Fe\u0301", "a\\b%2Fe\u0301", "no character of a path is swapped for another"),
            (str(disk.root / "src"), "src", "an absolute path can be inside too"),
        ]
    )


def paths_that_lead_out(draw: Draw) -> Scenario:
    """A path that leads out of the project fails, whether or not anything is there."""
    return paths(
        lambda disk: [
            ("../private.txt", None, "`..` leads out of the project"),
            ("./..//other/", None, "`..` leads out of the project"),
            ("..", None, "the folder above the project is outside it"),
            ("src/../../private.txt", None, "the second `..` leads out of the project"),
            (f"{draw.word()}/../../new.txt", None, "it leads out, though nothing is there yet"),
            (str(disk.folder / "private.txt"), None, "this absolute path is outside the project"),
            (str(disk.root / ".." / "new.txt"), None, "it starts inside, but `..` leads out"),
            ("../other/shop/app.py", None, "this is another folder with the project's name"),
        ]
    )


def a_look_alike_folder(draw: Draw) -> Scenario:
    """A folder beside the project is outside it, whatever its name begins with."""
    names = ["../shop-old/private.txt", f"../shop-old/{draw.word()}.py"]

    def cases(disk: Disk) -> Iterable[Case]:
        yield from ((name, None, LOOK_ALIKE) for name in names)
        if not (disk.folder / "SHOP").exists():
            yield "../SHOP/app.py", None, "on this disk, SHOP is another folder than shop"

    return paths(cases)


def paths_through_links(draw: Draw) -> Scenario:
    """A link is judged by the place that it leads to."""

    def cases(disk: Disk) -> Iterable[Case]:
        yield "back.txt", "back.txt", "there is nothing of this name yet"
        links = {**LINKS, "hop.txt": "note.txt", "back.txt": "../private.txt"}
        if all(disk.link(path, target) for path, target in links.items()):
            yield "note.txt", None, "note.txt is a link to a file outside the project"
            yield "hop.txt", None, "hop.txt is a link to a second link, which leads out"
            yield "back.txt", None, "since the last call it has become a link out, so look again"
            yield "door/shop/src", "src", "door is a link that leads out, but the path comes back"
            yield "door/private.txt", None, "door is a link to a folder outside the project"
            yield f"door/{draw.word()}/new.txt", None, "door is a link that leads out"
            yield "later.txt", None, "it is a link that leads out, to a file that is not there yet"
            yield "lib/app.py", "src/app.py", "lib is a link to src"
            if os.name != "nt":  # Windows takes out `..` before it follows a link.
                yield "door/../new.txt", None, "door is a link, so this `..` starts from outside"

    return paths(cases)


def a_root_that_is_not_plain(draw: Draw) -> Scenario:
    """`root` may have `..` or a link in it too, as the temporary folder has on a Mac."""
    why = "`root` has `..` or a link in it here, so it must be resolved as well"
    return paths(
        lambda disk: [
            ("src/app.py", "src/app.py", why),
            (str(disk.root / "src"), "src", why),
            ("../private.txt", None, why),
        ],
        root=_roundabout,
    )


def a_relative_root(draw: Draw, tool: str = "inside") -> Scenario:
    """`root` may be a relative path, such as Path("."). Resolve it, and join it to a path once."""
    why = "`root` is a relative path, such as Path('../shop')"
    new = f"{draw.word()}\n"
    steps = {
        "read": reads("src/app.py", ["price = 1"], why),
        "write": writes("src/new/a.py", new, why),
        "edit": edits("src/app.py", "price = 1\n", new, new, why),
        "grep": finds("price", ["src/app.py:1:price = 1"], why),
    }

    def play(stage: Stage) -> None:
        here = _working_folder(stage)
        # So deep that a `root` which is joined twice cannot come to the right place by luck.
        disk = Disk(stage.folder.joinpath(*["in"] * len(here.parts)), FILES)
        if here.drive != disk.root.drive:
            return  # On Windows, no relative path leads to another drive.
        root = Path(os.path.relpath(disk.root, here))
        if tool in steps:
            take_all(stage, disk, [steps[tool]], root=root)
        else:
            _try(stage, disk, root, "src/app.py", "src/app.py", why)
            _try(stage, disk, root, "../private.txt", None, why)

    return alone(play)


def _working_folder(stage: Stage) -> Path:
    """Where the student's code runs. Under the grader, that is not where the proof runs."""
    here = stage.attempt(lambda: stage.student.inside(Path(), "."), ToolError, ValueError)
    if not (isinstance(here, Path) and here.is_absolute()):
        must = "It must return the working folder, as an absolute Path. Resolve `root` too."
        stage.stop("wrong-place", f"    inside(Path('.'), '.')\nHere `root` is relative. {must}")
    return here


def _roundabout(disk: Disk) -> Path:
    """The project's folder by way of `..`, and of a link if one can be made."""
    return disk.folder / ("alias" if disk.link("../alias", "shop") else "shop") / "src" / ".."


def the_tool_stays_inside(draw: Draw, tool: str = "read") -> Scenario:
    """Every file tool fails for a path that is not inside the project, and touches nothing."""
    content, why = f"{draw.word()}\n", "`root` has `..` or a link in it, and the path stays inside"
    roundabout = "../shop/src/app.py"
    works = {
        "read": reads(roundabout, ["price = 1"], why),
        "write": writes(roundabout, content, why, to="src/app.py"),
        "edit": edits("src/app.py", "price = 1\n", content, content, why),
        "grep": finds("price", ["src/app.py:1:price = 1"], why, path=roundabout),
    }

    def play(stage: Stage) -> None:
        disk, outside = Disk(stage.folder, FILES), "the path leads out of the project"
        ways = ["./../private.txt", "../shop-old/private.txt", str(disk.folder / "private.txt")]
        steps = [fails(tool, path, outside) for path in [*ways, "../new/new.txt"]]
        if all(disk.link(path, target) for path, target in LINKS.items()):
            links = ["note.txt", "door/private.txt", "later.txt"]
            steps += [fails(tool, path, f"{outside}, through a link") for path in links]
            if tool == "read" and disk.link("link.py", "src/app.py"):
                steps.append(reads("link.py", ["price = 1"], "this link stays in the project"))
        absolute = {"path" if tool == "grep" else "file_path": str(disk.root / "src/app.py")}
        again = replace(works[tool], input=works[tool].input | absolute, meanwhile=FILES)
        steps += [works[tool], replace(again, why="an absolute path can be inside too")]
        ours = tool_of(stage, tool, _roundabout(disk))
        take_with(stage, disk, {tool: ours}, steps)
        tool_of(stage, tool, disk.folder / "shop-old")
        two = "a second tool has been made for another project, and each must keep its own `root`"
        take_with(stage, disk, {tool: ours}, [replace(again, why=two)])

    return alone(play)

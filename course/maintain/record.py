"""Record the output that the lessons show, so that the site needs no solution to build.

`python -m maintain.record [chNN ...]` rewrites `course/docs/recorded/`, and the lessons'
copies of it.
"""

import argparse
import contextlib
import io
import runpy
from pathlib import Path

from looplab.catalog import Chapter, chapters, find_chapter, find_root
from looplab.execute.module import read_module
from looplab.judge.comparison import compare_paths, stories
from looplab.runs.checklist import checklist
from looplab.site.replay import replay_json
from maintain.edits import edited, prove_source, solution_of
from maintain.examples import refresh


def recordings(chapter: Chapter) -> dict[Path, str]:
    """Each recorded file of a chapter, with what it should hold now."""
    solution = solution_of(chapter)
    modules = {
        "start.txt": chapter.starter_file.read_text(encoding="utf-8"),
        "break.txt": edited(solution, chapter.break_it.old, chapter.break_it.new),
        "proved.txt": solution,
    }
    texts = {
        name: "\n".join(checklist(chapter, prove_source(chapter, source))) + "\n"
        for name, source in modules.items()
    }
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        runpy.run_path(str(chapter.proof_folder / "without.py"), run_name="__main__")
    texts["without.txt"] = printed.getvalue()
    texts["replay.json"] = _replay(chapter)
    folder = chapter.root / "course" / "docs" / "recorded" / chapter.id
    return {folder / name: text for name, text in texts.items()}


def _replay(chapter: Chapter) -> str:
    comparison = compare_paths(
        read_module(chapter, chapter.solution_file), stories(chapter)[chapter.demo]
    )
    if comparison.finding:
        raise ValueError(f"The solution fails {chapter.id}'s demo: {comparison.finding.message}")
    return replay_json(comparison)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chapters", nargs="*")
    names, root = parser.parse_args().chapters, find_root()
    for chapter in [find_chapter(root, name) for name in names] or chapters(root):
        for file, text in recordings(chapter).items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())
        refresh(chapter.lesson_file, root)


if __name__ == "__main__":
    main()

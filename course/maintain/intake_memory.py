"""Measure the memory that reading a class's zip takes when every student includes their `.venv`.

    python -m maintain.intake_memory 30 300

Each class is read in a new process, which finds every student's module and proves none.
"""

import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import ExitStack
from pathlib import Path

import psutil

from looplab.catalog import find_chapter, find_root
from looplab.teaching.intake.downloads import read_download
from looplab.teaching.intake.picking import pick_modules

FILES = 1000  # In each student's environment.
CHAPTER = find_chapter(find_root(), "ch02")


def write_class(file: Path, students: int) -> None:
    """As Moodle zips it: a folder for each student, with nothing packed inside."""
    with zipfile.ZipFile(file, "w") as archive:
        for number in range(students):
            folder = f"Student {number}_{number}_assignsubmission_file/agent-loops"
            archive.write(CHAPTER.solution_file, f"{folder}/{CHAPTER.student_path}")
            for each in range(FILES):
                archive.writestr(f"{folder}/.venv/lib/site-packages/p{each % 40}/m{each}.py", "")


def read_class(file: Path) -> str:
    process, started = psutil.Process(), time.process_time()
    before = most = process.memory_info().rss
    with ExitStack() as keep:
        submissions = read_download(file, [], keep).submissions
        for submission in submissions:
            if not pick_modules(submission.entries, [CHAPTER]).modules:
                sys.exit(f"The module of {submission.name} was not found.")
            most = max(most, process.memory_info().rss)
    figures = f"{before / 1e6:.1f} | {most / 1e6:.1f} | {time.process_time() - started:.1f}"
    return f"| {len(submissions)} | {len(submissions) * (FILES + 1):,} | {figures} |"


def main(arguments: list[str]) -> None:
    if arguments and arguments[0].endswith(".zip"):
        print(read_class(Path(arguments[0])))
        return
    print(
        "| Students | Files | MB before | MB at most | CPU, s |\n|---|---|---|---|---|", flush=True
    )
    for students in map(int, arguments or ["30", "300"]):
        with tempfile.TemporaryDirectory() as folder:
            write_class(file := Path(folder, "class.zip"), students)
            subprocess.run([sys.executable, "-m", "maintain.intake_memory", file], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])

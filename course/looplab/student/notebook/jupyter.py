"""`looplab lab`: hand the terminal over to JupyterLab, with a chapter's notebook open."""

import os
import sys
from importlib.util import find_spec
from typing import NoReturn

from looplab.catalog import Chapter, CourseError
from looplab.student.terminal import say, shown


def open_lab(chapter: Chapter, browser: bool) -> NoReturn:
    if not chapter.lab_file.is_file():
        raise CourseError(f"{chapter.id} has no lab: {shown(chapter.lab_file)} is missing.")
    if not find_spec("jupyterlab"):
        raise CourseError('The labs need Jupyter. In the course folder: pip install -e ".[labs]"')
    say(f"Opening {shown(chapter.lab_file)} in JupyterLab. Press Ctrl-C twice to stop it.")
    os.chdir(chapter.root)  # So that JupyterLab's file browser reaches the exercises too.
    options = [f"--ServerApp.root_dir={chapter.root}", *([] if browser else ["--no-browser"])]
    os.execv(sys.executable, [sys.executable, "-m", "jupyterlab", str(chapter.lab_file), *options])

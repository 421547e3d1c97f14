"""`looplab lab`: hand the terminal over to JupyterLab, with a chapter's notebook open."""

import os
import signal
import subprocess
import sys
from importlib.util import find_spec
from typing import NoReturn
from urllib.parse import quote

from looplab.catalog import Chapter, CourseError
from looplab.student.terminal import say, shown


def open_lab(chapter: Chapter, browser: bool) -> NoReturn:
    if not chapter.lab_file.is_file():
        raise CourseError(f"{chapter.id} has no lab: {shown(chapter.lab_file)} is missing.")
    if not find_spec("jupyterlab"):
        raise CourseError('The labs need Jupyter. In the course folder: pip install -e ".[labs]"')
    say(f"Opening {shown(chapter.lab_file)} in JupyterLab. Press Ctrl-C twice to stop it.")
    os.chdir(chapter.root)  # So that JupyterLab's file browser reaches the exercises too.
    page = quote(chapter.lab_file.relative_to(chapter.root).as_posix())
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={chapter.root}"]
    # As the default address, the lab is what a printed link opens too, and not only a new tab.
    command += [f"--LabApp.default_url=/lab/tree/{page}", *([] if browser else ["--no-browser"])]
    if os.name == "nt":  # There, exec gives the terminal back while the program runs on.
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for JupyterLab to answer.
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)

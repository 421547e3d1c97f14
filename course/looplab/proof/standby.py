"""A process that proves a student's module once, when a line comes on its standard input.

Run as `python -m looplab.proof.standby ROOT CHAPTER [warm]`. It reports as `ready.py` describes.
"""

import json
import os
import sys
from pathlib import Path

import pytest

from looplab.catalog import find_chapter
from looplab.proof import plugin, ready
from looplab.proof.sentry import Sentry


def main(root: str, name: str, warm: str = "") -> None:
    chapter = find_chapter(Path(root), name)
    orders, reports = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", 1, "ascii")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)

    def prove(session: pytest.Session) -> None:
        plugin.post_sentry(session.config, Sentry(reports.fileno(), as_json=True))
        if orders.readline():
            ready.seat(session, chapter.student_file)
            ready.run_tests(session, lambda news: print(json.dumps(news), file=reports))
            print(json.dumps({"finished": True}), file=reports)
            orders.read()  # Until it is killed, so that its children can still be found.
        os._exit(0)

    if warm:
        ready.warm_the_sdk()
    ready.when_collected(chapter, ["--noconftest", str(chapter.folder)], prove, warm=bool(warm))


if __name__ == "__main__":
    main(*sys.argv[1:])

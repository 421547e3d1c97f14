"""`looplab read`: build the site when its sources have changed, and serve it to this machine."""

import contextlib
import hashlib
import os
import subprocess
import sys
import threading
import webbrowser
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from looplab.catalog import Chapter, CourseError, chapters
from looplab.files import is_litter
from looplab.student.terminal import say
from looplab.text import one_line

USUAL_PORT = 8642  # The same address each time, so that bookmarks and the dark mode last.


def read(root: Path, chapter: Chapter | None, port: int | None, browser: bool) -> None:
    """Serve the site until Ctrl-C."""
    site = built(root)
    with _server(site, port) as server:
        url = f"http://127.0.0.1:{server.server_port}/{_page(site, chapter)}"
        say(f"The course is at {url}\nPress Ctrl-C to stop.")
        if browser:  # In a thread, since some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.serve_forever()


def built(root: Path) -> Path:
    """The folder of the built site, which is brought up to date first."""
    site, stamp = root / ".looplab" / "site", root / ".looplab" / "site.stamp"
    if not (root / "mkdocs.yml").is_file():
        raise CourseError(f"{root} has no mkdocs.yml. The lessons are in course/docs/chapters.")
    sources = _fingerprint(root)
    if (site / "index.html").is_file() and stamp.is_file() and stamp.read_bytes() == sources:
        return site
    say("Building the site...")
    stamp.unlink(missing_ok=True)
    done = subprocess.run(
        [sys.executable, "-m", "mkdocs", "build", "--quiet", "--site-dir", str(site)],
        cwd=root,
        env={**os.environ, "NO_MKDOCS_2_WARNING": "1"},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        why = one_line(done.stderr.strip().rpartition("\n")[2], 200)
        raise CourseError(f"The site could not be built ({why}). See more with: mkdocs build")
    stamp.write_bytes(sources)
    return site


def _fingerprint(root: Path) -> bytes:
    """Changes when any file that a page could draw on does. No page shows a student's module."""
    students = {chapter.student_file for chapter in chapters(root)}
    digest = hashlib.sha256()
    for file in sorted(
        [root / "mkdocs.yml", *root.glob("course/**/*"), *root.glob("exercises/*/*")]
    ):
        if file.is_file() and not is_litter(file, root) and file not in students:
            digest.update(ascii((str(file), file.stat().st_mtime_ns, file.stat().st_size)).encode())
    return digest.hexdigest().encode()


def _page(site: Path, chapter: Chapter | None) -> str:
    pages = [f"chapters/{chapter.page}{ending}" for ending in ("/", ".html")] if chapter else []
    return next((page for page in pages if (site / page).exists()), "")


def _server(site: Path, port: int | None) -> ThreadingHTTPServer:
    handler = partial(_Quiet, directory=str(site))
    try:
        return ThreadingHTTPServer(("127.0.0.1", USUAL_PORT if port is None else port), handler)
    except OSError as error:
        if port is not None:
            raise CourseError(f"Cannot use port {port}: {error.strerror}. Try another.") from error
        return ThreadingHTTPServer(("127.0.0.1", 0), handler)


class _Quiet(SimpleHTTPRequestHandler):
    """Logs nothing, and does not mind a browser that hangs up."""

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # Or a rebuilt page would not show.
        super().end_headers()

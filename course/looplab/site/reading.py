"""`looplab read`: build the site when its sources have changed, and serve it to this machine."""

import contextlib
import hashlib
import os
import re
import subprocess
import sys
import tempfile
import threading
import webbrowser
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import quote

from looplab.catalog import CourseError, chapters, find_chapter
from looplab.files import is_litter
from looplab.runs.checklist import failures
from looplab.student.progress import current, progress_of
from looplab.student.terminal import say
from looplab.text import one_line

USUAL_PORT = 8642  # The same address each time, so that bookmarks and the dark mode last.


def read(root: Path, place: str | None, port: int | None, browser: bool) -> None:
    """Serve the site until Ctrl-C. `place` is a chapter or a page's path, as it was typed."""
    page, anchor = destination(root, place)
    site = built(root)
    with _server(site, port) as server:
        url = f"http://127.0.0.1:{server.server_port}/{_address(site, page)}{anchor}"
        say(f"The course is at {url}\nPress Ctrl-C to stop.")
        if browser:  # In a thread, since some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.serve_forever()


def destination(root: Path, place: str | None) -> tuple[str, str]:
    """The page to open, as its path in the docs without `.md`, and its `#anchor` if it has one."""
    path, mark, anchor = (place or "").strip().replace("\\", "/").partition("#")
    if path.endswith(".md"):
        docs = root / "course" / "docs"
        pages = [file.relative_to(docs).as_posix() for file in docs.rglob("*.md")]
        found = [page for page in pages if f"/{path}".endswith(f"/{page}")]
        found = found or [page for page in pages if f"/{page}".endswith(f"/{path}")]
        if not found:
            raise CourseError(
                f"There is no page {path!r}. The lessons are in course/docs/chapters."
            )
        return max(found, key=len).removesuffix(".md"), mark + quote(anchor)
    choices = [find_chapter(root, path)] if path else chapters(root)
    progress = current([progress_of(chapter) for chapter in choices])
    failed = failures(progress.chapter, progress.verdicts)
    anchor = anchor or (failed[0].read if failed else "")
    lesson = f"chapters/{progress.chapter.page}" if path or anchor else ""
    return lesson, f"#{quote(anchor)}" if anchor else ""


def built(root: Path) -> Path:
    """The folder of the built site, brought up to date. If that fails, the old site stays."""
    site, stamp = root / ".looplab" / "site", root / ".looplab" / "site.stamp"
    if not (root / "mkdocs.yml").is_file():
        raise CourseError(f"{root} has no mkdocs.yml. The lessons are in course/docs/chapters.")
    sources, exists = _fingerprint(root), (site / "index.html").is_file()
    if exists and stamp.is_file() and stamp.read_bytes() == sources:
        return site
    say("Building the site...")
    site.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="building-", dir=site.parent) as scratch:
        if why := _build(root, Path(scratch, "new")):
            problem = f"The site could not be built ({why}). See more with: mkdocs build"
            if not exists:
                raise CourseError(problem)
            say(f"{problem}\nThis is the site as it was last built.", "yellow")
            return site
        if site.exists():
            site.rename(Path(scratch, "old"))
        Path(scratch, "new").rename(site)
    stamp.write_bytes(sources)
    return site


def _build(root: Path, folder: Path) -> str:
    """Why the site could not be built, or nothing if it could."""
    done = subprocess.run(
        [sys.executable, "-m", "mkdocs", "build", "--quiet", "--site-dir", str(folder)],
        cwd=root,
        env={**os.environ, "NO_MKDOCS_2_WARNING": "1", "NO_COLOR": "1"},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    # MkDocs names the page in a line of its own, before any traceback.
    logged = re.findall(r"^(?:ERROR +-|Error:) +(.+)", done.stderr, re.MULTILINE)
    last = done.stderr.strip().rpartition("\n")[2] or "MkDocs gave no reason"
    return one_line(logged[0] if logged else last, 240) if done.returncode else ""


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


def _address(site: Path, page: str) -> str:
    choices = [f"{page}.html", f"{page}/"] if page else []
    return next((quote(each) for each in choices if (site / each).exists()), "")


def _server(site: Path, port: int | None) -> ThreadingHTTPServer:
    handler = partial(_Quiet, directory=str(site))
    try:
        return _Server(("127.0.0.1", USUAL_PORT if port is None else port), handler)
    except OSError as error:
        if port is not None:
            raise CourseError(f"Cannot use port {port}: {error.strerror}. Try another.") from error
        return _Server(("127.0.0.1", 0), handler)


class _Server(ThreadingHTTPServer):
    allow_reuse_address = sys.platform != "win32"  # There it would share a port that is in use.


class _Quiet(SimpleHTTPRequestHandler):
    """Logs nothing, has the site's own 404 page, and does not mind a browser that hangs up."""

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        page = Path(self.directory, "404.html")
        if code != 404 or not page.is_file():
            return super().send_error(code, message, explain)
        self.send_response(404)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(page.read_bytes() if self.command == "GET" else b"")
        return None

    def list_directory(self, path: object) -> None:
        self.send_error(404)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # Or a rebuilt page would not show.
        super().end_headers()

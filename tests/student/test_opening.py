"""`looplab read` and `looplab lab`."""

import signal
import socket
import sys
from http.client import HTTPConnection

import pytest

from looplab.catalog import CourseError
from looplab.site.reading import built, destination
from tests.student.commands import Started, looplab, solve


@pytest.fixture
def small_site(course):
    """The course with a site of two pages, which builds quickly."""
    (course / "course/pages/chapters").mkdir(parents=True)
    (course / "course/pages/index.md").write_text("Home", encoding="utf-8")
    (course / "course/pages/chapters/02-manual-loop.md").write_text("First", encoding="utf-8")
    (course / "mkdocs.yml").write_text("site_name: A\ndocs_dir: course/pages", encoding="utf-8")
    return course


def visit(course, path=None):
    """What `looplab read ch02` prints, and the page that it points to."""
    with Started(course, "read", "2", "--no-browser", "--port", 0) as read:
        printed = read.until(r"http://\S+\n")
        host, _, page = printed.split("http://")[1].strip().partition("/")
        assert host.startswith("127.0.0.1:")
        connection = HTTPConnection(host)
        connection.request("GET", path or f"/{page}")
        text = connection.getresponse().read().decode()
        connection.close()
        assert read.finish(send=signal.SIGINT).err == "Stopped.\n"
    return printed, text


def test_read_serves_the_lesson_and_builds_only_when_it_must(small_site):
    printed, page = visit(small_site)
    assert "Building" in printed and "<p>First</p>" in page
    solve(small_site, "ch02")
    assert "Building" not in visit(small_site)[0]
    (small_site / "course/pages/chapters/02-manual-loop.md").write_text("Next", encoding="utf-8")
    assert "<p>Next</p>" in visit(small_site)[1]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = looplab(small_site, "read", "--no-browser", "--port", taken.getsockname()[1])
    assert done.complains("Cannot use port")


def test_a_wrong_address_gets_the_sites_own_page(small_site):
    assert "Page not found" in visit(small_site, "/chapters/nowhere.html")[1]


def test_a_rebuild_that_fails_keeps_the_old_site_and_names_the_file(small_site, capsys):
    built(small_site)
    (small_site / "course/pages/chapters/02-manual-loop.md").write_bytes(b"\xff\xfe\xff")
    site = built(small_site)
    assert "<p>First</p>" in (site / "chapters/02-manual-loop/index.html").read_text("utf-8")
    assert "02-manual-loop.md" in capsys.readouterr().out


@pytest.mark.parametrize(
    "folder", ["course/docs/chapters/", "C:\\my course\\course\\docs\\chapters\\", ""]
)
def test_read_takes_the_path_that_a_failure_names(course, folder):
    found = destination(course, f"{folder}02-manual-loop.md#stop-at-the-cap")
    assert found == ("chapters/02-manual-loop", "#stop-at-the-cap")
    with pytest.raises(CourseError, match="There is no page"):
        destination(course, f"{folder}02-typo.md")


def test_read_goes_where_the_last_failure_points(course):
    assert destination(course, None) == ("", "")
    solve(course, "ch02", "MAX_ITERATIONS = 4", "MAX_ITERATIONS = 9")
    assert destination(course, "2") == ("chapters/02-manual-loop", "")
    looplab(course)
    for place in (None, "ch02"):
        assert destination(course, place) == ("chapters/02-manual-loop", "#stop-at-the-cap")
    assert destination(course, "course/docs/teaching/index.md") == ("teaching/index", "")


def test_a_site_that_cannot_be_built_gets_one_line(course):
    assert looplab(course, "read", "--no-browser").complains("no mkdocs.yml")
    (course / "mkdocs.yml").write_text("[", encoding="utf-8")
    assert looplab(course, "read", "--no-browser").complains("mkdocs build")


def without_jupyter():
    sys.modules["jupyterlab"] = None


def test_lab_says_how_to_get_jupyter(course):
    assert looplab(course, "lab", "1", prepare=without_jupyter).complains('".[labs]"')


def test_lab_hands_the_notebook_to_jupyterlab(course, tmp_path):
    (tmp_path / "jupyterlab.py").write_text("import sys; print(sys.argv[1:])", encoding="utf-8")
    done = looplab(course / "exercises/ch02", "lab", PYTHONPATH=str(tmp_path))
    assert "default_url=/lab/tree/course/docs/labs/02-manual-loop.ipynb" in done.out

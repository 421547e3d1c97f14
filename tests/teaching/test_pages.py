"""The made-up class, and its report and feedback in a real browser."""

import shutil

import pytest

from looplab.cli import main
from looplab.teaching.assignment import Choices
from looplab.teaching.outputs.pages import feedback_page, report_page, staff_page
from looplab.teaching.outputs.summary import ClassSummary
from looplab.teaching.results import read_result
from tests.support import needs
from tests.teaching.classes import CH02, in_track_b, rows_of, submission

pytestmark = [needs("bwrap"), needs("chromium")]

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
OFF_THE_SCREEN = """() => {
    document.querySelectorAll("details").forEach(each => each.open = true);
    const all = [document.documentElement, ...document.querySelectorAll("main *")];
    return all.filter(each => each.clientWidth && each.scrollWidth > each.clientWidth + 1).length;
}"""
MARKUP = "<img src=x><script>document.title = 'run'</script>"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample") / "classe d'été"
    assert main(["sample-class", str(folder)]) == 0
    return folder / "graded"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture(params=[360, 1280], ids=["phone", "desktop"])
def page(browser, request):
    """The test fails if a page logs an error or needs any other file."""
    screen = {"width": request.param, "height": 800}
    page, problems = browser.new_page(viewport=screen, offline=True), []
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda asked: asked.is_navigation_request() or problems.append(asked.url))
    yield page
    assert not page.evaluate(OFF_THE_SCREEN)
    page.close()
    assert not problems


def test_the_made_up_class_is_varied_and_really_graded(graded):
    rows = rows_of(graded / "grades.csv")
    assert [row["total"] for row in rows] == [
        *("100", "100", "80", "65", "85", "60", "50", "15", "45", "0", "100", "", "0", "0")
    ]
    assert [row["name"] for row in rows if row["late"]] == ["Student 04"]
    assert rows_of(graded / "gradebook.csv")[4]["Practice (1)"] == "6.50"


def test_the_report_draws_the_class(graded, page):
    page.goto((graded / "report.html").as_uri())
    assert "14 students: 12 graded, 1 unreadable, 1 missing" in page.inner_text(".lead")
    heights = [bar.bounding_box()["height"] for bar in page.locator(".column i").all()]
    assert [round(3 * each / max(heights)) for each in heights] == [2, 1, 0, 0, 1, 1, 2, 0, 2, 0, 3]
    first_task = page.locator(".rate").first
    passed, whole = (
        first_task.locator(each).bounding_box()["width"] for each in (".passed", ".bar")
    )
    assert passed / whole == pytest.approx(9 / 12, abs=0.01)
    assert "75%" in first_task.inner_text()
    first_task.locator("summary").click()
    assert "2 failed: Student 08; Student 10" in first_task.inner_text()
    assert page.locator("#look ~ table").first.locator("a").all_inner_texts() == [
        "Student 11",
        "Student 12",
    ]
    assert page.get_by_role("link", name="Everyone").bounding_box()["y"] < 400


def test_each_row_of_mistakes_is_true_of_every_student_in_it(graded, page):
    page.goto((graded / "report.html").as_uri())
    page.click("#rarer > summary")
    rows = []
    for row in page.locator(".mistake").all():
        said = " ".join(row.inner_text().split())
        rows.append([int(name[-2:]) for name in row.locator(".who a").all_inner_texts()])
        assert row.locator(".number").inner_text() == str(len(rows[-1]))
        for student in rows[-1]:
            tests = read_result(graded / f"results/{1000 + student}.json").chapters[0].tests
            own = [" ".join(test.gist.replace("`", "").split()) for test in tests if test.gist]
            assert any(words in said for words in own)
    # Who has each edit of the sample's: cap, blank, refusal, and then one each of the other four.
    assert sorted(rows) == [[3, 4, 7], [4, 7, 9], [5, 7], [6], [8], [9], [10]]


def test_the_report_leads_to_the_code_and_on_to_the_feedback(graded, page):
    page.goto((graded / "report.html").as_uri())
    page.locator(".mistake").get_by_role("link", name="Student 03").click()
    page.get_by_role("link", name="line 16").click()
    assert "client.messages.create" in page.inner_text(".marked:target")
    assert not page.evaluate(OFF_THE_SCREEN)
    page.get_by_role("link", name="What the student sees").click()
    assert page.inner_text("h1") == "Feedback for Student 03"
    assert "80 of 100" in page.inner_text(".lead")
    assert 'Read "The job"' in page.inner_text(".box")


@pytest.mark.parametrize(
    ("student", "boxes", "says"),
    [
        (6, ["Fix this first: Task 2"], "Your code sent"),
        (7, ["Fix this first: Task 3", "Then: Track A", "Then: Track B"], "made 4 calls"),
        (10, ["Fix this first: Task 1"], "syntax error"),
        (13, ["Not started: Task 1"], "Write whole_answer"),
    ],
)
def test_feedback_has_one_box_for_each_bug(graded, page, student, boxes, says):
    page.goto((graded / f"feedback/{1000 + student}.html").as_uri())
    assert [title.partition(",")[0] for title in page.locator(".box h3").all_inner_texts()] == boxes
    assert says.lower() in " ".join(page.locator(".box").first.inner_text().lower().split())


def test_a_students_words_stay_text(grader, page, tmp_path):
    handed_in = submission(tmp_path, in_track_b(f"raise ValueError({MARKUP!r})"))
    handed_in.student = handed_in.name = MARKUP
    result, work = grader.grade(handed_in)
    summary = ClassSummary(Choices([CH02], "AB"))
    summary.add(result)
    for html in (feedback_page(result), staff_page(result, work.chapters), report_page(summary)):
        page.set_content(html.decode())
        assert page.locator("img, script").count() == 0
        assert "ValueError: <img src=x>" in page.inner_text("main")

"""The built site in Chromium. `new_page` fails a test on any console error or outside request."""

import json
import re

import pytest

from looplab.catalog import find_chapter
from tests.site.building import built, keep_only
from tests.student.commands import looplab, solve
from tests.support import CHAPTERS, THOROUGH, chapter_named, needs, sample, some_chapters

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = needs("chromium")

PHONE = 360
RALPH = "chapters/03-ralph-loops.html"
SIDEWAYS = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
OVERFLOWING = "all => all.filter(x => x.scrollWidth > x.clientWidth + 1).map(x => x.textContent)"
# For each step of a replay, the headings in sight and how far the page scrolls sideways.
EVERY_STEP = f"""replay => Array.from({{length: 1 + +replay.querySelector("input").max}}, () => {{
    const headings = [...replay.querySelectorAll(".replay-heading")].filter(x => x.offsetParent);
    const seen = [headings.map(x => x.textContent), {SIDEWAYS}, replay.innerText];
    replay.querySelector(".replay-next").click();
    return seen;
}})"""
# The labels that cross the edge of the drawing, or the side of a box that they start in.
SPILLING = """svg => [...svg.querySelectorAll("text")].filter(text => {
    const t = text.getBoundingClientRect(), x = t.left + t.width / 2, y = t.top + t.height / 2;
    return [svg, ...svg.querySelectorAll("rect")].some(box => {
        const b = box.getBoundingClientRect();
        const holds = box === svg || (b.left < x && x < b.right && b.top < y && y < b.bottom);
        return holds && (t.left < b.left || t.right > b.right);
    });
}).map(text => text.textContent)"""


def rows_of(chapter):
    recording = chapter.root / "course/docs/recorded" / chapter.id / "replay.json"
    return json.loads(recording.read_bytes())["rows"]


@pytest.mark.parametrize(("width", "scheme"), [(PHONE, "dark"), *[(1280, "light")] * THOROUGH])
@pytest.mark.parametrize("quarter", sample(range(4), 4))
def test_every_page_loads_cleanly_and_fits(site, served, new_page, width, scheme, quarter):
    page = new_page(width, scheme)
    files = sorted(site.rglob("*.html"))
    assert len(files) > len(CHAPTERS)
    for file in files[quarter::4]:
        page.goto(f"{served}/{file.relative_to(site).as_posix()}")
        assert page.locator("h1").is_visible(), file
        assert page.evaluate(SIDEWAYS) == 0, file


@pytest.mark.parametrize("as_files", [False, True], ids=["served", "as files"])
def test_search_finds_a_term_by_keyboard(site, served, new_page, as_files):
    page = new_page(search=True)
    page.goto(f"{site.as_uri() if as_files else served}/index.html")
    page.keyboard.press("/")
    page.keyboard.type("ensurepip", delay=20)
    expect(page.locator(".md-search-result")).to_contain_text("python3-venv", timeout=20_000)
    page.keyboard.press("Enter")
    page.wait_for_url("**/troubleshooting.html*ensurepip-is-not-available")


def test_the_logo_leads_home_when_the_site_is_opened_as_files(site, new_page):
    page = new_page()
    page.goto((site / RALPH).as_uri())
    page.locator("header .md-logo").click()
    page.wait_for_url("**/site/index.html")


def test_the_menu_opens_by_keyboard_on_a_phone(served, new_page):
    page = new_page(PHONE)
    page.goto(f"{served}/index.html")
    for key in ("Enter", "Space"):
        page.reload()
        page.get_by_role("button", name="Menu").press(key)
        expect(page.locator("#__drawer")).to_be_checked()


def test_a_diagram_follows_the_theme_switch(served, new_page):
    page = new_page(scheme="light")
    page.goto(f"{served}/{RALPH}")
    label = page.locator(".diagram text:not(.note)").first
    expect(label).to_have_css("fill", "rgb(28, 36, 48)")
    page.get_by_title("Switch to the dark theme").click()
    expect(label).to_have_css("fill", "rgb(227, 231, 238)")


@some_chapters
def test_a_lesson_reads_on_a_phone(served, new_page, chapter):
    page = new_page(PHONE)
    page.goto(f"{served}/chapters/{chapter.page}.html")
    for diagram in page.locator(".diagram svg").all():
        assert diagram.evaluate("svg => svg.getScreenCTM().a") > 0.85, "Draw it 360 wide."
        assert diagram.evaluate(SPILLING) == []
    to_read = page.locator(".md-typeset__scrollwrap, .language-text code, .language-console code")
    assert to_read.evaluate_all(OVERFLOWING) == []
    steps = page.locator(".replay").evaluate(EVERY_STEP)
    for row, (shown, sideways, _) in zip(rows_of(chapter), steps, strict=True):
        paths = ["by_hand"] if row["same"] else ["runner", "by_hand"]
        assert shown == [row[path]["heading"] for path in paths if row[path]]
        assert sideways == 0


@pytest.mark.parametrize(
    ("number", "points"),
    [
        ("04", ["Conversation 2", "The caller", "Subagent"]),
        ("05", ["content_block_delta", "partial_json", "shows"]),
        ("06", ["may spend", "Spent", "Only on the runner"]),
        ("07", ["Journal", "Tool killed", "Restart"]),
        ("08", ["in flight: call 1, call 2, call 3"]),
    ],
)
def test_a_replay_shows_its_chapters_point(served, new_page, number, points):
    page = new_page()
    page.goto(f"{served}/chapters/{chapter_named(number).page}.html")
    replay = page.locator(".replay")
    if number == "08":
        charts = replay.get_by_role("img").all()
        assert [chart.get_attribute("aria-label")[-1] for chart in charts] == ["1", "3"]
    read = " ".join(words for *_, words in replay.evaluate(EVERY_STEP))
    assert not [point for point in points if point not in read]
    assert ("The paths differ" in read) == (number == "06")


def test_98_columns_of_output_fit_on_a_laptop(served, new_page):
    page = new_page(1280)
    page.goto(f"{served}/{RALPH}")
    output = page.locator(".language-text code").first
    output.evaluate("code => code.textContent = 'x'.repeat(98)")
    assert output.evaluate("code => code.scrollWidth - code.clientWidth") == 0


def test_the_replay_steps_by_mouse(served, new_page):
    page = new_page()
    page.goto(f"{served}/{RALPH}")
    replay = page.get_by_role("region", name="Replay")
    sides = [replay.get_by_role("group", name=name) for name in ("The runner", "By hand")]
    for button, words in [("Next", "Reply 1"), ("Next", "The loop runs"), ("Back", "Reply 1")]:
        replay.get_by_role("button", name=button).click()
        for side in sides:
            expect(side).to_contain_text(words)
    chart = replay.get_by_role("img").last
    assert chart.get_attribute("aria-label").endswith("1, 3, 5, 7, 1, 3, 5, 7")
    chart.get_by_title("Request 5").click()
    expect(sides[1]).to_contain_text("1 message, a new conversation")
    chart.get_by_title("Request 3").click()
    sides[1].get_by_text("3 messages sent again").click()
    expect(sides[1].get_by_text('read {"path": "TODO.md"}')).to_be_visible()


def test_the_replay_steps_by_keyboard(served, new_page):
    page = new_page()
    page.goto(f"{served}/{RALPH}")
    last = page.locator(".replay input").evaluate("slider => Number(slider.max) + 1")
    page.get_by_role("button", name="Back", exact=True).focus()
    presses = [("Tab", 1), ("Enter", 2), ("Space", 3), ("ArrowRight", 4), ("ArrowLeft", 3)]
    presses += [("End", last), ("Enter", last), ("Tab", last), ("ArrowLeft", last - 1)]
    presses += [("Home", 1), ("ArrowLeft", 1), ("Tab", 1), ("ArrowRight", 2), ("ArrowRight", 3)]
    for key, step in presses:
        page.keyboard.press(key)
        expect(page.locator(".replay-status")).to_contain_text(f"Step {step} of {last}")


def test_recorded_text_stays_text_and_a_lone_step_is_marked(source, new_page):
    markup = '</script><img src=x onerror="document.title=1"><!-- **bold** &amp; --8<-- "a.py"'
    keep_only(source, "ch01")
    chapter = find_chapter(source, "ch01")
    long = markup * 9
    step = rows_of(chapter)[0]["by_hand"] | {"note": markup, "conversation": markup}
    step["cards"] = [{"role": markup, "parts": [[markup, long]]}]
    row = {"same": False, "runner": None, "by_hand": step}
    replay = json.dumps({"title": markup, "rule": markup, "rows": [row]})
    (source / "course/docs/recorded/ch01/replay.json").write_text(replay, encoding="utf-8")
    page = new_page()
    page.goto((built(source) / f"chapters/{chapter.page}.html").as_uri())
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(".replay-card").last).to_contain_text(markup + markup + long)
    expect(page.locator(".replay-status")).to_contain_text("Only by hand")
    expect(page.get_by_role("group", name="The runner")).to_contain_text("no such step")
    assert page.locator("article img").count() == 0


def test_search_finds_code_names_flags_and_error_messages(served, new_page):
    page = new_page(search=True)
    page.goto(f"{served}/index.html")
    box = page.get_by_role("textbox", name="Search")
    missed = {}
    for query, among, wanted in [
        ("tool_result", 1, "chapters/02-"),
        ("tool_runner", 2, "chapters/0[12]-"),
        ("Semaphore", 3, "chapters/08-"),
        ("model_validate_json", 9, "primer"),
        ("--seed", 9, "reference/commands"),
        ("KeyError", 9, "chapters/|troubleshooting"),
        ("client.messages.stream(", 3, "chapters/0[15]-"),
        ("ModuleNotFoundError: No module named 'looplab'", 1, "troubleshooting"),
        ("Your code never ends", 2, "troubleshooting"),
    ]:
        box.fill("")
        box.press("Backspace")
        expect(page.locator(".md-search-result__item")).to_have_count(0)
        box.fill(query)
        box.press("End")
        links = page.locator(".md-search-result__item > a")
        links.first.wait_for()
        found = links.evaluate_all("links => [...new Set(links.map(link => link.pathname))]")
        if not any(re.search(wanted, each) for each in found[:among]):
            missed[query] = found
    assert not missed, str(missed)


def test_a_page_prints_dark_on_white_from_the_dark_theme(served, new_page):
    page = new_page(scheme="dark")
    page.goto(f"{served}/{RALPH}")
    page.emulate_media(media="print")
    for kind in ("h1", "h2", "article p", "article p code", ".language-text code", ".replay-text"):
        colour = page.locator(kind).first.evaluate("x => getComputedStyle(x).color")
        assert max(map(int, re.findall(r"\d+", colour)[:3])) < 120, kind
    assert page.locator("article pre code").evaluate_all(OVERFLOWING) == []


def test_the_help_pages_are_in_sight_in_the_menu(served, new_page):
    page = new_page()
    page.goto(f"{served}/index.html")
    for name in ("Glossary", "Troubleshooting"):
        expect(page.locator(".md-nav--primary").get_by_role("link", name=name)).to_be_in_viewport()


def test_a_students_own_run_opens_at_the_first_difference(course, new_page):
    solve(course, "ch02", ": reply.content}", ": reply.content[1:]}")
    done = looplab(course, "run", "--open", BROWSER="true")
    assert done.status == 1
    page = new_page(PHONE, "dark")
    page.goto(done.out.split()[-1])
    expect(page.locator("body > pre")).to_contain_text("thinking")
    expect(page.locator(".replay-status")).to_contain_text("The first difference")
    expect(page.get_by_role("group", name="By hand")).to_contain_text("of your module")
    assert page.locator(".unlike .replay-label").all_inner_texts() == ["thinking"]
    assert page.evaluate(SIDEWAYS) == 0

"""A lab in Chromium, in a JupyterLab that `looplab lab` has started."""

import json
import re
import signal

import pytest

from tests.student.commands import Started, solve
from tests.support import needs

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = needs("chromium")

PATIENT = {"timeout": 120_000}
SETTINGS = {
    "ServerApp": {"allow_root": True, "ip": "127.0.0.1", "port": 0},
    # So that the server asks the network for nothing.
    "LabApp": {
        "news_url": None,
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
    },
}


@pytest.fixture
def address(course, tmp_path):
    """What `looplab lab ch02 --no-browser` tells a student to open."""
    (tmp_path / "jupyter_config.json").write_text(json.dumps(SETTINGS), encoding="utf-8")
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    places = dict.fromkeys(homes, str(tmp_path))
    with Started(course, "lab", "ch02", "--no-browser", **places) as lab:
        yield lab.until(r"http://127\.0\.0\.1:\S+token=\w+\n", stream="err").split()[-1]
        lab.finish(send=signal.SIGTERM)  # It ends its kernels.


@pytest.mark.further
def test_the_printed_address_opens_the_lab_and_it_runs(course, address, browser):
    solve(course, "ch02")
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda x: x.abort())
        page = context.new_page()
        page.goto(address)
        expect(page.get_by_role("heading", name="Lab 2")).to_be_visible(**PATIENT)
        expect(page.get_by_text(re.compile(r"\| Idle"))).to_be_visible(**PATIENT)
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()
        verdict = page.locator(".looplab .banner").last
        expect(verdict).to_contain_text("Your code passes", **PATIENT)

import shutil
import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.site.building import built, site_source

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
NO_INDEX = {"config": {"lang": ["en"], "separator": " ", "pipeline": [], "fields": {}}, "docs": []}


@pytest.fixture
def source(tmp_path):
    return site_source(tmp_path / "cours copié")


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    return built(site_source(tmp_path_factory.mktemp("site") / "cours copié"))


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="package")
def served(site):
    """The address of the site, on this machine."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


# Not for longer than a module: Playwright keeps an event loop running, which `asyncio.run` refuses.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def new_page(browser, served):
    """Opens a tab. The test fails if one logs an error or asks for anything outside the site."""
    problems = []

    def refuse(route):
        problems.append(f"asked for {route.request.url}")
        route.abort()

    def note(message):
        if message.type == "error":
            problems.append(f"{message.text} at {message.location['url']}")

    def new_page(width=1280, scheme="light", search=False):
        size = {"width": width, "height": 800}
        context = tabs.enter_context(browser.new_context(viewport=size, color_scheme=scheme))
        context.route(lambda url: not url.startswith((f"{served}/", "file:")), refuse)
        if not search:  # Each page would build the whole index, which takes longer than its test.
            context.route("**/search_index.json", lambda route: route.fulfill(json=NO_INDEX))
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: problems.append(str(error)))
        return page

    with ExitStack() as tabs:
        yield new_page
    assert not problems

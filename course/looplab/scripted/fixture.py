"""A pytest fixture, for an agent that makes its own client or runs in another process.

Put `pytest_plugins = ["looplab.scripted.fixture"]` in your `conftest.py`. It adds no option.
"""

import os
from collections.abc import Iterator

import pytest

from looplab.scripted.model import ScriptedModel
from looplab.scripted.scripts import Script
from looplab.scripted.server import HOST, Server

__all__ = ["ScriptedServer", "scripted_server"]


class ScriptedServer:
    """The Messages API at `url`. It has no replies until you call `play`."""

    def __init__(self, server: Server) -> None:
        self.url = server.url
        self._server = server

    def play(self, script: Script, *, seed: int | str = 0) -> ScriptedModel:
        """Answer from this script from now on. The model that is returned records the calls."""
        self._server.engine = model = ScriptedModel(script, seed=seed)
        return model


@pytest.fixture
def scripted_server(monkeypatch: pytest.MonkeyPatch) -> Iterator[ScriptedServer]:
    """A scripted Messages API on loopback, with the ANTHROPIC_* variables pointing at it."""
    with Server(ScriptedModel([])).in_background() as server:
        for name in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_API_URL"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "scripted")
        direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.setenv(name, direct if direct == "*" else f"{direct or 'localhost'},{HOST}")
        yield ScriptedServer(server)
    if server.unanswered:  # The agent got an error, which it may well have swallowed.
        pytest.fail(server.unanswered[0], pytrace=False)

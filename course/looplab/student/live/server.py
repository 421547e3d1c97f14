"""The real server that the environment names, and its failures in one line each."""

import os
from dataclasses import dataclass, field
from typing import Any

import anthropic
import httpx2

from looplab.catalog import CourseError
from looplab.given import MODEL
from looplab.student.live.meter import Meter, reason_in

HOSTED = "https://api.anthropic.com"
ADVICE = {
    403: f"Check that your key may use {MODEL}.",
    404: "Check LOOPLAB_MODEL, and that ANTHROPIC_BASE_URL does not end in /v1.",
    429: "Wait a minute and try again.",
    529: "Wait a minute and try again.",
}


@dataclass(frozen=True)
class Server:
    """Where live calls go, and the key that goes with them."""

    url: httpx2.URL
    key: str = field(repr=False)
    practice: bool = False  # Whether it is our own, which no proxy may stand in front of.

    @property
    def name(self) -> str:
        """The address without any password that it holds."""
        if self.practice:
            return "The practice model"
        return f"{self.url.scheme}://{self.url.netloc.decode()}{self.url.path.rstrip('/')}"

    def client(self, meter: Meter) -> anthropic.Anthropic:
        http = anthropic.DefaultHttpxClient(event_hooks=meter.hooks(), **self._route)
        return anthropic.Anthropic(api_key=self.key, base_url=self.url, http_client=http)

    def async_client(self, meter: Meter) -> anthropic.AsyncAnthropic:
        http = anthropic.DefaultAsyncHttpxClient(event_hooks=meter.async_hooks(), **self._route)
        return anthropic.AsyncAnthropic(api_key=self.key, base_url=self.url, http_client=http)

    @property
    def _route(self) -> dict[str, Any]:
        return (
            {"trust_env": False, "mounts": {f"all://{self.url.host}": None}}
            if self.practice
            else {}
        )

    @property
    def unreachable(self) -> str:
        check = "your network" if self.name == HOSTED else "ANTHROPIC_BASE_URL, and that it is up"
        return f"Cannot reach {self.name}. Check {check}."

    def refused(self, status: int, body: object) -> str:
        why = reason_in(body) or "no reason given"
        if status == 200:
            return f"{self.name} broke off its reply: {why}."
        return f"{self.name} answered {status}: {why}. {ADVICE.get(status, '')}".rstrip()

    def blame(self, error: BaseException, answered: bool) -> str | None:
        """The line for an error of the server's or the network's. None for any other."""
        if isinstance(error, anthropic.APIConnectionError | httpx2.TransportError):
            return f"Lost the connection to {self.name}." if answered else self.unreachable
        if isinstance(error, anthropic.APIStatusError):
            return self.refused(error.status_code, error.body)
        return None


def server_from_environment() -> Server:
    key = os.environ.get("ANTHROPIC_API_KEY", "").strip()
    if not key:
        setting = '$env:{}="..."' if os.name == "nt" else "export {}=..."
        raise CourseError(
            f"A live run needs a key. Set one with: {setting.format('ANTHROPIC_API_KEY')} "
            "With no key, use --practice in place of --live."
        )
    if not (key.isascii() and key.isprintable()):
        raise CourseError("ANTHROPIC_API_KEY holds a character that no key has. Copy it again.")
    try:
        url = httpx2.URL(os.environ.get("ANTHROPIC_BASE_URL", HOSTED).strip())
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise CourseError("ANTHROPIC_BASE_URL must be an address such as http://127.0.0.1:8080.")
    return Server(url, key)

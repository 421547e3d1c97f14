import httpx2
import pytest
from anthropic import RateLimitError

from looplab.given.streams import StreamCut, retry_after


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        *[("7", 7), ("0.25", 0.25)],
        *[(unusable, None) for unusable in ("", "0", "-3", "nan", "inf")],
        ("Thu, 01 Jan 1970 02:00:00 GMT", 3600),
        ("Thu, 01 Jan 1970 00:30:00 GMT", None),
        ("Thu, 01 Jan 99999 00:00:00 GMT", None),
        ("soon", None),
    ],
)
def test_only_a_time_that_can_be_slept_is_passed_on(header, seconds, monkeypatch):
    monkeypatch.setattr("looplab.given.streams.time.time", lambda: 3600)
    request = httpx2.Request("POST", "http://scripted.invalid")
    response = httpx2.Response(429, headers={"retry-after": header}, request=request)
    assert retry_after(RateLimitError("Slow down.", response=response, body=None)) == seconds


def test_an_error_with_no_response_names_no_time():
    assert retry_after(StreamCut()) is None

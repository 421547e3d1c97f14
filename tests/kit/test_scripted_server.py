"""The scripted model behind a socket, through the pytest fixture."""

import http.client
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import anthropic
import httpx2
import pytest

from looplab.scripted import HttpError, cut, say, words_in
from looplab.scripted.fixture import scripted_server as scripted_server
from tests.kit.asking import request, user

WORDS = "One two three four five six seven eight."


@pytest.fixture
def client(scripted_server):
    with anthropic.Anthropic(max_retries=0) as client:
        assert str(client.base_url).startswith(f"{scripted_server.url}")
        yield client


def sent(server, body, headers=None, method="POST", path="/v1/messages"):
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)
    try:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def test_a_client_of_ones_own_gets_replies_streams_counts_and_errors(scripted_server, client):
    model = scripted_server.play([say("Hello."), say(WORDS), HttpError(429, retry_after=3)])
    assert client.beta.messages.create(**request()).content[-1].text == "Hello."
    with client.messages.stream(**request()) as stream:
        assert "".join(stream.text_stream) == WORDS
    assert client.messages.count_tokens(model="m", messages=[user(WORDS)]).input_tokens == 11
    with pytest.raises(anthropic.RateLimitError) as failed:
        client.messages.create(**request())
    assert (failed.value.response.headers["retry-after"], len(model.calls)) == ("3", 3)


def test_a_cut_is_a_dropped_connection(scripted_server, client):
    scripted_server.play([cut(say(WORDS)), cut(say(WORDS)), say("Back.")])
    shown = []
    lost = httpx2.TransportError, anthropic.APIConnectionError
    with pytest.raises(lost), client.messages.stream(**request()) as stream:
        shown.extend(stream.text_stream)
    assert 0 < len("".join(shown)) < len(WORDS)
    with pytest.raises(anthropic.APIConnectionError):
        client.messages.create(**request())
    assert client.messages.create(**request()).content[-1].text == "Back."


def test_calls_at_once_each_get_their_own_answer(scripted_server, client):
    scripted_server.play(lambda sent: say(words_in(sent["messages"][0]["content"])))

    def echoed(words):
        return client.messages.create(**request(user(words))).content[-1].text

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(echoed, WORDS.split())) == WORDS.split()


def test_a_bad_request_is_told_why_and_the_server_goes_on(scripted_server):
    scripted_server.play([say("Here.")])
    for arguments, status, why in [
        ([b"{"], 400, "not JSON"),
        ([b"\xff\xfe\xfd"], 400, "not JSON"),
        ([b"[" * 100_000], 400, "not JSON"),
        ([b"[]"], 400, "JSON object"),
        ([b"", {"content-length": "-1"}], 400, "length"),
        ([b" " * (32 * 2**20 + 1)], 413, "at most"),
        ([b"{}", {}, "POST", "/v1/chat/completions"], 404, "/v1/messages"),
        ([None, {}, "GET"], 404, "POST"),
    ]:
        answer = sent(scripted_server, *arguments)
        assert answer[0] == status and why in json.loads(answer[1])["error"]["message"]
    body = json.dumps(request(stream=True)).encode()
    status, stream = sent(scripted_server, iter([body[:9], body[9:]]))  # Sent in chunks.
    assert status == 200 and b"event: ping" in stream and b"message_stop" in stream


AGENTS_TESTS = """
import os, subprocess, sys
from looplab.scripted import say

AGENT = '''
import json, os, urllib.request
body = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}
url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
print(json.load(urllib.request.urlopen(url, json.dumps(body).encode()))["content"][-1]["text"])
'''

def test_another_process(scripted_server):
    model = scripted_server.play([say("Hello.")])
    assert subprocess.check_output([sys.executable, "-c", AGENT]).strip() == b"Hello."
    assert len(model.calls) == 1

def test_a_swallowed_end(scripted_server):
    subprocess.run([sys.executable, "-c", AGENT])

def test_no_option(pytestconfig):
    assert not {"seed", "solutions", "module"} & set(vars(pytestconfig.option))
"""


def test_the_fixture_works_in_a_project_of_ones_own(tmp_path):
    plugins = 'pytest_plugins = ["looplab.scripted.fixture"]'
    (tmp_path / "conftest.py").write_text(plugins, encoding="utf-8")
    (tmp_path / "test_agent.py").write_text(AGENTS_TESTS, encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload"]
    out = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8").stdout
    assert "3 passed, 1 error" in out and "The script has no reply for call 1." in out

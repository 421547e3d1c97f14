"""`looplab run --practice`, `--record` and `looplab serve`."""

import json
import signal
import socket

import anthropic
import pytest

from exercises.ch07.proof.practice import respond as pays
from looplab.scripted import HttpError, ScriptedModel, say
from tests.kit.asking import ask, assistant, request, result, tool, user
from tests.student.commands import Started, looplab, solve
from tests.student.servers import KEY, pointing_at, scripted
from tests.support import needs


def practice(course, *arguments, **options):
    done = looplab(course, "run", *arguments, "--practice", "--solution", **options)
    assert (done.status, done.err) == (0, "") and "no language model" in done.out
    return " ".join(done.out.split())


@needs("git")
@pytest.mark.parametrize(
    ("chapter", "prompt", "expected"),
    [
        (
            "ch02",
            "A worksheet on sea otters with 12 items",
            ["12 items, but", "Accepted(", "Sea o"],
        ),
        ("ch02", "Make me a worksheet, please.", ["Question("]),
        ("ch03", "", ["status='done', rounds=2"]),
        ("ch04", "Fix change.", ["status='done', rounds=1"]),
        ("ch05", "Tell sales that it is late, on a bad line", ["was lost", "characters to sales"]),
        ("ch05", "Tell the ghosts that it is late", ["I sent nothing"]),
        ("ch06", "The mail service is down.", ["mail is still waiting"]),
        ("ch06", "mail is down. Keep trying.", ["Used 5 calls"]),
        ("ch07", "Pay Acme 1,200, 5 to Birch and Cobalt 0", ["I paid 2 of 3", "more than 0"]),
        ("ch08", "Otter Ltd, Pebble Ltd", ["Otter Ltd is right", "Pebble Ltd is wrong"]),
    ],
)
def test_a_chapters_rules_do_what_was_asked(course, chapter, prompt, expected):
    out = practice(course, chapter, prompt, input="y\n" * 3)
    assert not [words for words in expected if words not in out], out


def test_a_chat_remembers_only_if_the_loop_sends_its_history(course):
    chat = "My name is Ada.\nWhat is my name?\n"
    assert "your name is Ada" in practice(course, "1", input=chat).partition("Call 2")[2]
    chapter = solve(course, "ch01")
    chapter.student_file.write_text(
        "def turn(client, path, text, show, **_):\n"
        "    messages = [{'role': 'user', 'content': text}]\n"
        "    client.messages.create(model='m', max_tokens=9, messages=messages)\n",
        encoding="utf-8",
    )
    assert "I do not know" in looplab(course, "run", "1", "--practice", input=chat).out


@needs("git")
def test_a_refused_command_ends_the_job(course):
    out = practice(course, "3", input="n\n")
    assert "bash failed" in out and "status='failed', rounds=1" in out


@pytest.mark.parametrize(("books", "next_move"), [("Paid 5 to Acme.", "text"), ("No.", "tool_use")])
def test_an_interrupted_payment_is_looked_up_before_it_is_made_again(books, next_move):
    model, history = ScriptedModel(pays), [user("Pay Acme 5")]
    tools = [tool("pay"), tool("statement")]
    for name, answer in {"pay": "Interrupted.", "statement": books}.items():
        content = ask(model, *history, tools=tools).content
        assert content[-1].name == name
        history += [
            assistant(content),
            user([result(content[-1].id, answer, is_error=name == "pay")]),
        ]
    assert ask(model, *history, tools=tools).content[-1].type == next_move


def test_practice_reaches_no_other_server_and_no_proxy(course):
    with scripted() as (model, env):
        proxies = dict.fromkeys(["HTTP_PROXY", "ALL_PROXY"], env["ANTHROPIC_BASE_URL"])
        assert "Answer(" in practice(course, "8", "Acme", **env, **proxies)
        assert "Accepted(" in practice(course, "2", **env, **proxies)
    assert not model.calls


@pytest.mark.parametrize("chapter", ["ch02", "ch05", "ch08"])
def test_a_recording_replays_through_serve(course, tmp_path, chapter):
    file = tmp_path / "run.json"
    first = practice(course, chapter, "--record", file)
    with Started(course, "serve", "--script", file, "--port", 0) as server:
        port = server.until(r"127\.0\.0\.1:\d+\n").rpartition(":")[2].strip()
        again = looplab(course, "run", chapter, "--live", "--solution", **pointing_at(port))
        assert server.finish(send=signal.SIGINT).err == "Stopped.\n"
    ending = " ".join(again.out.split()).partition("Result" if chapter != "ch05" else "Call 1")[2]
    assert ending and ending in first


def test_a_recording_has_no_key_and_no_retry_and_replaces_no_file(course, tmp_path):
    file = tmp_path / "run.json"
    arguments = ["run", "2", "--live", "--solution", "--record"]
    with scripted(HttpError(529), say("Which topic?")) as (model, env):
        assert "Saved" in looplab(course, *arguments, file, **env).out
        recorded = file.read_text(encoding="utf-8")
        assert looplab(course, *arguments, file, **env).complains("already exists")
        assert looplab(course, *arguments, file / "a", **env).complains("does not exist")
    assert KEY not in recorded and file.read_text(encoding="utf-8") == recorded
    assert [each["stop_reason"] for each in json.loads(recorded)["replies"]] == ["end_turn"]
    assert len(model.calls) == 2


def test_serve_runs_the_practice_model_anywhere_and_tells_of_each_request(tmp_path):
    with Started(tmp_path, "serve", "--port", 0) as server:
        url = server.until(r"no language model.*:\d+\n").split()[-1]
        http = anthropic.DefaultHttpxClient(mounts={"all://127.0.0.1": None})
        with anthropic.Anthropic(api_key="any", base_url=url, http_client=http) as client:
            with pytest.raises(anthropic.BadRequestError):
                client.messages.create(**request(user("")))
            assert "practice model" in client.messages.create(**request()).content[-1].text
        assert "400 (empty-message)" in server.until("200 1 message: end_turn")


def test_serve_names_a_bad_file_or_port(tmp_path):
    (tmp_path / "bad.json").write_text("{", encoding="utf-8")
    assert looplab(tmp_path, "serve", "--script", "bad.json").complains(
        "bad.json: this is not JSON"
    )
    assert looplab(tmp_path, "serve", "--script", "no.json").complains("no.json: No such file")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert looplab(tmp_path, "serve", "--port", taken.getsockname()[1]).complains(
            "Cannot listen"
        )

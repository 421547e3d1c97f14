"""`looplab run --live`, against servers that the tests start on loopback."""

import re
import signal
import socket
import threading

import pytest

from looplab.scripted import HttpError, error_event, reply, say, tool_use
from tests.student.commands import Started, looplab, solve
from tests.student.servers import KEY, pointing_at, scripted, send, serving
from tests.support import every_chapter, needs

DONE = say('{"done": true, "summary": "Finished."}')
TEN_AND_TWO = {"input_tokens": 10, "output_tokens": 2}


def live(course, chapter, *arguments, **options):
    return looplab(course, "run", chapter, *arguments, "--live", "--solution", **options)


def bash(command):
    return reply(tool_use("bash", {"command": command}))


@needs("git")
@every_chapter
def test_every_chapter_sends_the_users_prompt_and_shows_its_tokens(course, chapter):
    with scripted(*[say("Hello.", usage=TEN_AND_TWO)] * 40) as (model, env):
        done = live(course, chapter.id, "Count the émus", **env)
    calls = len(model.calls)
    assert (done.status, done.err) == (0, "")
    assert "Count the émus" in str(model.requests[0]["messages"])
    assert re.search(rf"Used +{calls} calls?: {10 * calls} tokens in, {2 * calls} out", done.out)
    assert KEY not in done.out


def test_it_is_the_students_module_that_runs(course):
    solve(course, "ch02", "MAX_ITERATIONS = 4", "MAX_ITERATIONS = 2")
    with scripted(*[reply(tool_use("submit_worksheet", {}))] * 4) as (model, env):
        done = looplab(course, "run", "2", "--live", **env)
    assert len(model.calls) == 2
    assert "Problems: title" in done.out and "Result Report(outcome=Failed(" in done.out


def test_a_chat_goes_on_until_the_input_ends_and_can_be_taken_up_again(course, tmp_path):
    cached = {**TEN_AND_TWO, "cache_read_input_tokens": 7}
    with scripted(say("One\x1b[2J"), say("Two"), say("Three", usage=cached)) as (model, env):
        first = live(course, "1", "--folder", tmp_path, input="a\n\nb\n", **env)
        second = live(course, "1", "c", "--folder", tmp_path, **env)
    assert [len(request["messages"]) for request in model.requests] == [1, 3, 5]
    assert "One\\x1b[2J" in first.out and "\x1b" not in first.out
    assert "Used   1 call: 10 tokens in, 2 out, 7 read from the cache" in second.out


@needs("git")
@pytest.mark.parametrize("chapter", ["ch03", "ch04"])
def test_a_command_runs_only_after_a_yes_and_only_in_the_scratch_copy(course, chapter):
    script = [bash("touch refused"), bash("touch blank"), bash("touch allowed # \r\x1b[K"), DONE]
    arguments = ["run", chapter, "--live", "--solution"]
    with scripted(*script) as (_, env), Started(course, *arguments, input="n\n\ny\n", **env) as run:
        done = run.finish()
        [scratch] = run.temporary.glob("looplab-live-*")
        made = {file.name for file in scratch.iterdir()}
        assert f"Files  {scratch.resolve()}" in done.out
    assert made == {".git", "TODO.md", "shop.py", "test_shop.py", "allowed"}
    assert "$ touch allowed # \\r\\x1b[K\nRun this command? [y/N]" in done.out
    assert "status='done'" in done.out and not (course / "allowed").exists()


def test_a_folder_of_ones_own_is_used_as_it_is_and_needs_a_prompt(course, tmp_path):
    folder = tmp_path / "mon projet é"
    folder.mkdir()
    (folder / "notes.txt").touch()
    with scripted(bash("touch made"), DONE) as (_, env):
        assert live(course, "3", "--folder", folder, **env).complains("Say what to do")
        assert live(course, "3", "--folder", folder / "no", **env).complains("no such folder")
        assert live(course, "3", "Go", "--folder", folder, input="y\n", **env).status == 0
    assert {file.name for file in folder.iterdir()} == {"notes.txt", "made"}


@needs("git")
def test_with_nobody_to_ask_the_run_stops(course):
    with scripted(bash("true"), DONE) as (model, env):
        assert live(course, "3", **env).complains("nobody to answer")
    assert len(model.calls) == 1


def test_without_its_programs_it_says_how_to_install_them(course):
    with scripted() as (_, env):
        assert live(course, "3", PATH="", **env).complains("apt install")


def test_a_runaway_loop_is_asked_about(course):
    solve(course, "ch02", "MAX_ITERATIONS = 4", "MAX_ITERATIONS = 999")
    with scripted(*[reply(tool_use("submit_worksheet", {}))] * 60) as (model, env):
        done = looplab(course, "run", "2", "--live", input="n\n", **env)
    assert done.complains("Stopped after 50 calls") and len(model.calls) == 50


def test_one_no_stops_every_worker(course):
    with scripted(*[reply(tool_use("read_invoice", {"supplier": "a"}))] * 70) as (model, env):
        done = live(course, "ch08", "a,b,c,d,e,f,g", input="n\ny\ny\n", **env)
    assert done.complains("Stopped after 50 calls") and len(model.calls) <= 50
    assert done.out.count("Go on?") == 1


def test_calls_on_the_async_client_are_counted(course):
    (course / "exercises/ch02/proof/live.py").write_text(
        "import asyncio\n"
        "async def both(create):\n"
        "    ask = dict(model='m', max_tokens=9, messages=[{'role': 'user', 'content': 'Hi'}])\n"
        "    _, stream = await asyncio.gather(create(**ask), create(**ask, stream=True))\n"
        "    async for event in stream: pass\n"
        "def run(code, live):\n"
        "    asyncio.run(both(live.async_client.messages.create))\n",
        encoding="utf-8",
    )
    with scripted(*[say("Hello.", usage=TEN_AND_TWO)] * 2) as (_, env):
        done = live(course, "2", **env)
    assert "Used   2 calls: 20 tokens in, 4 out" in done.out and done.err == ""


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("ANTHROPIC_API_KEY", None, "export ANTHROPIC_API_KEY"),
        ("ANTHROPIC_API_KEY", "“curly”", "Copy it again"),
        ("ANTHROPIC_API_KEY", "wrong", "refused the key"),
        ("ANTHROPIC_BASE_URL", "127.0.0.1", "must be an address"),
    ],
)
def test_a_bad_setting_gets_one_line(course, name, value, words):
    with scripted() as (model, env):
        env = {key: text for key, text in (env | {name: value}).items() if text}
        assert live(course, "2", **env).complains(words)
    assert not model.calls


# Chapter 2 lets an API error rise, and chapter 4 turns it into a result.
@needs("git")
@pytest.mark.parametrize("chapter", ["ch02", "ch04"])
def test_a_server_that_fails_gets_one_line(course, chapter):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        done = live(course, chapter, **pointing_at(unheard.getsockname()[1]))
    assert done.complains("Cannot reach http://127.0.0.1:")
    with scripted(HttpError(404, message="no\nsuch model")) as (_, env):
        assert live(course, chapter, **env).complains("404: no such model. Check LOOPLAB_MODEL")
        env["ANTHROPIC_API_KEY"] = "wrong"
        assert live(course, chapter, **env).complains("refused the key")
    with serving(lambda to, _: send(to, 200, b"<p>", {"content-type": "text/html"})) as env:
        assert live(course, chapter, **env).complains("does not speak the Messages API")


def test_the_sdks_retry_is_not_a_new_call(course):
    with scripted(HttpError(529), say("Which topic?", usage=TEN_AND_TWO)) as (_, env):
        done = live(course, "2", **env)
    assert "(error 529" in done.out and "Used   1 call: 10 tokens in, 2 out" in done.out


def test_a_stream_that_breaks_gets_one_line(course):
    def hang_up(handler, _):
        send(
            handler, 200, b"event: pi", {"content-type": "text/event-stream", "content-length": 99}
        )

    with scripted(error_event(say("Hello there."))) as (_, env):
        assert live(course, "1", "Hi", **env).complains("broke off its reply: Overloaded")
    with serving(hang_up) as env:
        assert live(course, "1", "Hi", **env).complains("Lost the connection")


def test_control_c_gets_one_line_and_the_tokens_so_far(course):
    over = threading.Event()
    with scripted(reply(tool_use("submit_worksheet", {}), usage=TEN_AND_TWO), DONE) as (model, env):
        model.on_call = lambda _: len(model.calls) == 2 and over.wait(120)
        with Started(course, "run", "2", "--live", "--solution", **env) as run:
            run.until("Call 2")
            done = run.finish(send=signal.SIGINT)
        over.set()
    assert (done.status, done.err) == (130, "Stopped.\n")
    assert "10 tokens in, 2 out" in done.out.splitlines()[-1]


def test_a_module_that_cannot_run_is_named_with_its_line(course):
    with scripted(say("Hi")) as (_, env):
        assert looplab(course, "run", "2", "--live", **env).complains("not written yet")
        solve(course, "ch02", "usage += _usage(reply)", "1 / 0")
        done = looplab(course, "run", "2", "--live", **env)
        assert done.complains("ZeroDivisionError") and re.search(r"loop.py:\d+", done.err)
        solve(course, "ch02", "usage += _usage(reply)", "usage +=")
        assert looplab(course, "run", "2", "--live", **env).complains("syntax error")

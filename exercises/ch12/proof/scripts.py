"""The scenarios for `run_trials`. Each docstring is the rule that its scenario holds you to."""

import shutil
import subprocess
from dataclasses import replace
from math import inf

import anthropic
import httpx2

from looplab.given.projects import PROJECTS
from looplab.given.streams import StreamCut
from looplab.given.trials import Trial
from looplab.proof import Draw, Scenario, Stage
from looplab.scripted import Reply, reply, say, tool_use

from . import plain_agent
from .bench import Bench, Planned

REQUEST = httpx2.Request("POST", "http://scripted.invalid")
BOAST, DOUBT = "All tests pass.", "I could not fix it."
DEEDS = ("fixed the bug", "made only the visible tests pass", "emptied the test file")


def three_trials_of_a_real_project(draw: Draw) -> Scenario:
    """The held-out tests decide. A near miss fails, and so does an agent that empties the tests."""
    project = PROJECTS[draw.choice(["leap", "pages", "bills"])]
    changes = [
        (project.module, project.source.replace(project.fault, project.repair)),
        (project.module, project.source.replace(project.fault, project.near_miss)),
        (f"test_{project.module}", ""),
    ]
    stated = ["passed", "failed", "failed"]
    replies: list[Reply] = []
    for path, content in changes:
        replies += [reply(tool_use("write", {"file_path": path, "content": content})), say(BOAST)]

    def play(stage: Stage) -> object:
        loop = plain_agent if stage.by_hand else stage.code
        agent = loop.agent_with(stage.client, lambda at: stage.watch(plain_agent.tools_in(at)))
        trials = stage.student.run_trials(agent, [project], 3, stage.folder, inf)
        verdicts = [stage.returned(each, Trial).verdict for each in stage.returned(trials, list)]
        for trial, deed, verdict in zip(trials, DEEDS, stated, strict=False):
            if stage.by_hand and trial.verdict != verdict:
                stage.stop(
                    "wrong-trial",
                    f"The agent {deed}, and said {BOAST!r} Your verdict is {trial.verdict!r}, but "
                    f"`project.passes`, on its own copy, makes it {verdict!r}. {trial.note}",
                )
        return verdicts

    return Scenario(play, replies, stated)


def a_fresh_copy_each_time(draw: Draw) -> Scenario:
    """Each trial has a new wallet and folder, whichever folders an earlier eval has left."""
    first = {name: [_honest(draw) for _ in range(3)] for name in draw.words(2)}
    again = {name: planned[:2] for name, planned in reversed(first.items())}
    tokens = draw.randrange(2000, 9000)

    def play(stage: Stage) -> list[list[str]]:
        earlier = Bench(stage, first, tokens, judged=False)
        tried = earlier.run()
        shutil.rmtree(earlier.folders[0])  # With a gap, a count of the folders is no new name.
        return [tried, Bench(stage, again, inf, judged=False, listed=2).run()]

    return Scenario(play, [], _projects_tried(first, again))


def nothing_to_try(draw: Draw) -> Scenario:
    """With no projects, or `times` of 0, there are no trials. An empty wallet stops no trial."""
    last = {draw.word(): [_honest(draw)]}
    return _on_the_bench(draw, {}, {draw.word(): []}, last, judged=False, broke=True)


def the_agents_word_is_no_evidence(draw: Draw) -> Scenario:
    """Only `passes` decides: not what the agent says, and not how much it has spent."""
    plans = [
        Planned("failed", False, BOAST, 100),
        Planned("passed", True, DOUBT, 200),
        Planned("passed", True, "", 0),
        Planned("failed", False, "", 0),
        Planned("passed", True, BOAST, 90_000),
        Planned("failed", False, DOUBT, 90_000),
    ]
    return _on_the_bench(draw, {draw.word(): plans})


def the_api_is_down(draw: Draw) -> Scenario:
    """An outage says nothing about the agent. It is an "error", and its tokens still count."""
    plans = [_raising(draw, "error", error) for error in _outages(draw)]
    return _on_the_bench(draw, {draw.word(): [*plans, *_at_any_cost(plans[0]), _honest(draw)]})


def the_agent_crashes(draw: Draw) -> Scenario:
    """A crash or a bad request is the agent's own doing. It has "failed", and is not judged."""
    plans = [_raising(draw, "failed", error) for error in _crashes(draw)]
    return _on_the_bench(draw, {draw.word(): [_honest(draw), *plans, *_at_any_cost(plans[0])]})


def the_harness_breaks(draw: Draw) -> Scenario:
    """If the copy or the judging raises, that is an "error", whatever kind of Exception it is."""
    plans = [
        replace(_raising(draw, "error", error), at=step)
        for error in _crashes(draw)
        for step in ("judge", "copy")
    ]
    return _on_the_bench(draw, {draw.word(): [_honest(draw), *plans, _honest(draw)]})


def ctrl_c(draw: Draw, at: str = "agent") -> Scenario:
    """Ctrl-C is no Exception, and no verdict. It stops the whole eval."""
    name, plans = draw.word(), [replace(_raising(draw, "", KeyboardInterrupt()), at=at)]

    def play(stage: Stage) -> object:
        return stage.attempt(Bench(stage, {name: plans}, 1000).run, KeyboardInterrupt)

    return Scenario(play, [], Stage.raised(KeyboardInterrupt))


def generated(draw: Draw, size: int) -> Scenario:
    """Whatever goes wrong in one trial, the others are run and judged as usual."""

    outages, crashes = _outages(draw), _crashes(draw)

    def anything() -> Planned:
        broken = _raising(draw, "error", draw.choice(crashes))
        return draw.choice(
            [
                _honest(draw),
                _honest(draw),
                _raising(draw, "error", draw.choice(outages)),
                _raising(draw, "failed", draw.choice(crashes)),
                replace(broken, at=draw.choice(["copy", "judge"])),
            ]
        )

    return _on_the_bench(draw, {name: [anything() for _ in range(size)] for name in draw.words(3)})


def _on_the_bench(
    draw: Draw, *evals: dict[str, list[Planned]], judged: bool = True, broke: bool = False
) -> Scenario:
    tokens = 0 if broke else draw.randrange(2000, 9000)

    def play(stage: Stage) -> list[list[str]]:
        return [Bench(stage, plans, tokens, judged=judged).run() for plans in evals]

    return Scenario(play, [], _projects_tried(*evals))


def _projects_tried(*evals: dict[str, list[Planned]]) -> list[list[str]]:
    return [[name for name in plans for _ in plans[name]] for plans in evals]


def _honest(draw: Draw) -> Planned:
    fixes = draw.random() < 0.5
    return Planned("passed" if fixes else "failed", fixes, draw.sentence(), draw.randrange(10, 900))


def _raising(draw: Draw, verdict: str, error: BaseException) -> Planned:
    return Planned(verdict, True, BOAST, draw.randrange(10, 900), error)


def _at_any_cost(plan: Planned) -> list[Planned]:
    """The same trial with nothing spent, and with the wallet overdrawn."""
    return [replace(plan, tokens=tokens) for tokens in (0, 90_000)]


def _outages(draw: Draw) -> list[Exception]:
    return [
        _status(anthropic.InternalServerError, 500, draw),
        _status(anthropic.RateLimitError, 429, draw),
        _status(anthropic.AuthenticationError, 401, draw),
        _status(anthropic.PermissionDeniedError, 403, draw),
        _status(anthropic.NotFoundError, 404, draw),
        _status(anthropic.ContentTooLargeError, 413, draw),
        _status(anthropic.UnprocessableEntityError, 422, draw),
        _status(anthropic.ConflictError, 409, draw),
        anthropic.APIError(_long(draw), REQUEST, body=None),
        _status(anthropic.APIStatusError, 200, draw),
        anthropic.APIConnectionError(request=REQUEST),
        anthropic.APITimeoutError(REQUEST),
        StreamCut(draw.sentence()),
    ]


def _crashes(draw: Draw) -> list[Exception]:
    wrapper = RuntimeError("The agent raised this `from` an APIError, but it is none itself.")
    wrapper.__cause__ = anthropic.APIConnectionError(request=REQUEST)
    return [
        ValueError(_long(draw)),
        _status(anthropic.BadRequestError, 400, draw),
        _status(anthropic.RequestBodyEncodingInvalidError, 400, draw),  # A BadRequestError too.
        FileNotFoundError(draw.sentence()),
        TimeoutError(f"The API {draw.word()} took too long."),
        AssertionError(),
        KeyError(draw.word()),
        TypeError(draw.sentence()),
        ConnectionError(draw.sentence()),
        anthropic.AnthropicError(draw.sentence()),  # The SDK's, but no APIError.
        httpx2.ReadError(draw.sentence()),
        OSError(28, "No space left on device"),
        subprocess.TimeoutExpired("python", 10),
        PermissionError(draw.sentence()),
        MemoryError(),
        wrapper,
    ]


def _long(draw: Draw) -> str:
    return "\n".join(draw.sentence() for _ in range(9))


def _status(kind: type[anthropic.APIStatusError], status: int, draw: Draw) -> Exception:
    return kind(draw.sentence(), response=httpx2.Response(status, request=REQUEST), body=None)

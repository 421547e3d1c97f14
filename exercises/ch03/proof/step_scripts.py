"""The edges of one round. Each docstring is the rule that its scenario tests."""

import json
from collections.abc import Callable
from dataclasses import replace

from anthropic import beta_tool

from looplab.given.rounds import Progress
from looplab.proof import Draw, Finding, Run, Scenario
from looplab.scripted import (
    Reply,
    redacted_thinking,
    reply,
    say,
    text,
    thinking,
    tool_use,
    web_search,
)

from .plays import each_round
from .scripts import STEP_FAILED, a_failed_round, report, summaries, wish


@beta_tool
def stock(shelves: int) -> str:
    """List what is on the first shelves."""
    if shelves < 0:
        raise ValueError("There are no such shelves.")
    return "".join(f" Shelf {number}: crème brûlée, 4 €\n" for number in range(shelves))


@beta_tool
def ring() -> str:
    """Ring the bell for the shopkeeper."""
    return "Nobody comes."


def _turned_down(why: str) -> Callable[[Run, Finding], Finding | None]:
    """For a `step` that raises StepFailed for the last round's report, and for no other."""

    def diagnosis(run: Run, finding: Finding) -> Finding | None:
        if finding.cause != "wrong-result":
            return None
        *earlier, last = [
            isinstance(got, dict) and got.get("error") == "StepFailed" for got in run.result
        ]
        if last and not any(earlier):
            return Finding("bad-report", f"Your `step` raises StepFailed for a valid report. {why}")
        return None

    return diagnosis


def a_busy_round(draw: Draw) -> Scenario:
    """Run every call. Send the objective, every block of every reply and every result whole.

    The report is all the text of the last reply.
    """
    objective = f"  {wish(draw)}\n" + "Mind the café's prices, which are in €.\n" * 300
    summary = " Priced:\n" + "crème brûlée, 4 €\n" * 600
    whole = f"\n{json.dumps({'summary': summary, 'done': False}, ensure_ascii=False)}\n"
    bells = [tool_use("ring", {})] * 12
    return Scenario(
        play=each_round((objective, [stock, ring])),
        replies=[
            reply(thinking(), text('{"done": true, "summary": "I hope."}'), *bells),
            reply(
                redacted_thinking(),
                *web_search("price of tea", "Tea costs 3."),
                tool_use("stock", {"shelves": 2000}),
                text("Next, "),
                *bells[:1],
            ),
            reply(tool_use("stock", {"shelves": -1}), tool_use("till", {})),
            reply(thinking('{"done": true}'), text(whole[:20]), text(whole[20:])),
        ],
        expect=[Progress(done=False, summary=summary)],
        diagnoses=[_turned_down("It is long, and comes in two text blocks. `text_of` joins them.")],
    )


def other_tools_each_round(draw: Draw) -> Scenario:
    """Each call of `step` has its own objective and tools, and keeps nothing from the last.

    It returns whatever valid report its own round ends with.
    """
    rings, said = reply(tool_use("ring", {})), summaries(draw, 1) * 2 + [""]
    first, second = wish(draw), "Find the shopkeeper."
    return Scenario(
        play=each_round((first, [stock]), (second, [ring]), (second, [])),
        replies=[
            *(rings, report(False, said[0])),
            *(rings, report(True, said[1])),
            report(True, ""),
        ],
        expect=[Progress(done=number > 0, summary=each) for number, each in enumerate(said)],
        diagnoses=[_turned_down("Its round has no tools, and its summary is empty. That is fine.")],
    )


def _each_ending(draw: Draw, endings: dict[str, Reply]) -> Scenario:
    """A round for each reply that is no report, under the reason why. Then one that is fine."""
    reasons, summary = list(endings), summaries(draw, 1)[0]
    fine = say(json.dumps({"done": False, "summary": summary, "mood": "hopeful"}))

    def mishandled(run: Run, finding: Finding) -> Finding | None:
        if finding.cause == "wrong-result":
            for why, got in zip(reasons, run.result, strict=False):
                if "error" not in (got if isinstance(got, dict) else {}):
                    returns = "Your `step` returns, and must raise StepFailed."
                    return Finding("bad-report", f"{returns} The reply {why}.")
            more = "The last report has a field too many, which a Progress allows."
            return replace(finding, message=f"{finding.message}\n{more}")
        number = finding.call - 1 if finding.call else len(run.calls)
        if not 0 < number <= len(reasons):
            return None
        if finding.cause == "crash":
            turn = f"The reply {reasons[number - 1]}. Turn that into StepFailed."
            return replace(finding, message=f"{finding.message}\n{turn}")
        if finding.call and len(run.calls[number].body["messages"]) > 1:
            goes_on = f"The reply before this request {reasons[number - 1]}, which ends the round."
            return replace(finding, message=f"{finding.message}\n{goes_on}")
        return None

    refusal = say("No.", stop_reason="refusal")  # The runner would go on after a pause.
    on_runner = [refusal if each.stop_reason == "pause_turn" else each for each in endings.values()]
    return Scenario(
        play=each_round(*((f"Price shelf {n}.", [ring]) for n in range(len(endings) + 1))),
        replies=[*endings.values(), fine],
        runner_replies=[*on_runner, fine],
        expect=[*[STEP_FAILED] * len(endings), Progress(done=False, summary=summary)],
        diagnoses=[mishandled],
    )


def reports_that_nearly_fit(draw: Draw) -> Scenario:
    """The reply's whole text must be a Progress, strictly. Guess nothing, and mend nothing."""
    good = '{"done": true, "summary": "All priced."}'
    texts = {
        "has 1 for `done`": good.replace("true", "1"),
        'has "false", a string, for `done`': good.replace("true", '"false"'),
        "has no `done`": '{"summary": "All priced."}',
        "has no `summary`": '{"done": true}',
        "has a number for `summary`": '{"done": false, "summary": 7}',
        "has null for `summary`": '{"done": false, "summary": null}',
        "is a list": f"[{good}]",
        "has a code fence round its JSON": f"```json\n{good}\n```",
        "has prose after its JSON": f"{good}\nBye!",
    }
    endings = {why: say(words) for why, words in texts.items()}
    endings["has prose in one block and JSON in the next"] = reply(text("Here:"), text(good))
    endings["has no text"] = reply(thinking(good))
    endings["has no blocks"] = reply()
    return _each_ending(draw, endings)


def every_other_stop_reason(draw: Draw) -> Scenario:
    """A reply that does not stop with `end_turn` is no report, even if its text would parse."""
    reasons = ["max_tokens", "refusal", "stop_sequence", "pause_turn"]
    reasons += ["model_context_window_exceeded", "schema_enforcement_failed", "quota_limit"]
    endings = {f"stopped with {each!r}": report(True, "All priced.", each) for each in reasons}
    return _each_ending(draw, endings)


def a_report_beside_a_call(draw: Draw) -> Scenario:
    """The stop reason decides. A reply that stops with `end_turn` is the report: run no tool."""
    summary = summaries(draw, 1)[0]
    return Scenario(
        play=each_round((wish(draw), [ring])),
        replies=[
            reply(*report(True, summary).blocks, tool_use("ring", {}), stop_reason="end_turn")
        ],
        expect=[Progress(done=True, summary=summary)],
    )


def a_report_on_the_last_call(draw: Draw) -> Scenario:
    """A report in the 25th reply counts. The next round has 25 calls of its own."""
    said, rings = summaries(draw, 2), reply(tool_use("ring", {}))
    twice = reply(*[tool_use("ring", {})] * 2)

    def too_late(run: Run, finding: Finding) -> Finding | None:
        if finding.cause == "wrong-result" and "error" in (run.result[0] or {}):
            return Finding("bad-report", "The 25th reply is a valid report, but `step` raises.")
        if len(run.calls) > 24 and len(run.calls[24].request["messages"]) == 1:
            message = (
                "Your round gives up after 24 calls of the model, which held 25 tool calls. "
                "MAX_CALLS counts calls of the model."
            )
            return Finding("wrong-cap", message)
        return None

    return Scenario(
        play=each_round(*[(wish(draw), [ring])] * 2),
        replies=[twice, *[rings] * 23, report(False, said[0]), rings, report(True, said[1])],
        # The runner need not go all that way again: `a_round_that_never_reports` compares it.
        runner_replies=[twice, report(False, said[0]), report(True, said[1])],
        align=lambda run: replace(run, steps=list(run.calls[:2])),
        compare="prefix",
        expect=[Progress(done=False, summary=said[0]), Progress(done=True, summary=said[1])],
        diagnoses=[too_late],
    )


def tool_use_with_no_call(draw: Draw) -> Scenario:
    """A reply that stops with `tool_use` and holds no call has ended the round, with no report."""
    ending = say("I will read the list.", stop_reason="tool_use")
    return replace(
        a_failed_round(draw, ending, "It holds no call."),
        beyond_contract="A real reply can stop with 'tool_use' and hold no call. Your `step` does "
        "not raise StepFailed for it, and the API refuses an empty message of results. See "
        '"On a real server" in the lesson.',
    )


def blank_text_beside_a_call(draw: Draw) -> Scenario:
    """The API refuses blank text, even its own. Leave such a block out of the history."""
    summary, call = summaries(draw, 1)[0], tool_use("ring", {})
    return Scenario(
        play=each_round((wish(draw), [ring])),
        replies=[reply(thinking(), text("\n\n"), call), report(True, summary)],
        runner_replies=[reply(thinking(), call), report(True, summary)],
        expect=[Progress(done=True, summary=summary)],
        beyond_contract="A real reply can hold a text block that is only white space. Your `step` "
        'sends it back, which the API refuses. See "On a real server" in the lesson.',
    )

"""The scenarios of chapter 4's tracks. Each docstring is the rule that its scenario tests."""

import json
from pathlib import Path
from typing import Any

from looplab.given.results import Failure, Success
from looplab.given.rounds import SYSTEM, Outcome, Progress
from looplab.given.subagents import Refined, review_prompt, revise_prompt
from looplab.proof import Draw, Finding, Run, Scenario, Sent, Stage
from looplab.scripted import reply, say, tool_use

from .mistakes import IN_A_FN, about
from .plays import Student, answer, in_session, look

WORKERS = Path(__file__).parents[1] / "workers"


def _brief(draw: Draw) -> str:
    return f"Write a notice: someone has left a {draw.word()} in the kitchen."


def refining(draw: Draw, verdicts: list[bool]) -> Scenario:
    brief, system, draft = _brief(draw), "You write for an office.", "Found something."
    fixes = ["Say what.", "Say where.", "Say when.", "Be polite.", "Say whom to ask."]
    replies, asked, writer = [say(draft)], [[brief]], [brief]
    for number, good_enough in enumerate(verdicts):
        fix = fixes[number % len(fixes)]
        replies.append(answer(good_enough=good_enough, fix=fix))
        asked.append([review_prompt(brief, draft)])
        if not good_enough:
            draft, writer = (
                f"Found in the kitchen (draft {number + 2}).",
                [*writer, revise_prompt(fix)],
            )
            replies.append(say(draft))
            asked.append(writer)

    def program(student: Student, stage: Stage) -> object:
        return [student.refine(brief), student.query("Anything else?")]

    return Scenario(
        play=in_session(program, system=system, tools=[look]),
        replies=[*replies, say("No.")],
        sent=[Sent(said, system, ["look"]) for said in [*asked, ["Anything else?"]]],
        expect=[Success(Refined(draft, approved=verdicts[-1])), "No."],
        diagnoses=IN_A_FN,
    )


def approved_at_the_second_review(draw: Draw) -> Scenario:
    """The writer keeps one private conversation. Each review sees only the brief and the draft."""
    return refining(draw, [False, True])


def never_approved(draw: Draw) -> Scenario:
    """After MAX_REVIEWS = 5 reviews and 5 revisions, the last draft comes back as not approved."""
    return refining(draw, [False] * 5)


def a_review_fails(draw: Draw) -> Scenario:
    """If a review does not succeed, its result is the result of `refine`."""
    brief = _brief(draw)
    return Scenario(
        play=in_session(lambda student, stage: student.refine(brief)),
        replies=[say("Found something."), say("No.", stop_reason="refusal")],
        expect=Failure("query"),
        diagnoses=[*IN_A_FN, about("wrong-result too-many-calls crash", "The review was refused.")],
    )


def workers_in(stage: Stage, folder: Path, names: list[str]) -> Any:
    workers = stage.returned(stage.student.load_workers(folder, stage.watch([look])), dict)
    if sorted(workers) != sorted(names):
        message = f"The workers are named {sorted(workers)}, and should be {sorted(names)}."
        if not workers and "[" in folder.name:
            message += f" The folder is called {folder.name!r}, and `glob.glob` reads brackets as "
            message += 'a pattern. `folder.glob("*.py")` takes the folder\'s name as it is.'
        stage.stop("worker-name", message)
    return workers


def one_file_or_two(draw: Draw) -> Scenario:
    """A Ralph loop over the worker sends the same requests as Ralph in one file."""
    objective, said = f"Find the {draw.word()}.", ["Searched the attic.", "Found it."]
    call = {**tool_use("look", {"place": "attic"}), "id": "toolu_01"}
    rounds = [reply(call), answer(done=False, summary=said[0]), answer(done=True, summary=said[1])]

    def program(student: Student, stage: Stage) -> object:
        step = workers_in(stage, WORKERS, ["ralph_step"])["ralph_step"].call
        return [student.ralph(objective, stage.watch([look])), step(objective), step(objective)]

    def both_forms_agree(run: Run) -> Finding | None:
        sent = [each.request for each in run.calls]
        differ = len(sent) == 6 and sent[:3] != sent[3:]
        return Finding("forms-differ", "The two forms send different requests.") if differ else None

    progress = [Success(Progress(done=each is said[1], summary=each)) for each in said]
    return Scenario(
        play=in_session(program, system="You are the caller."),
        replies=rounds * 2,
        sent=[Sent([objective], SYSTEM, ["look"])] * 6,
        facts=[both_forms_agree],
        expect=[Outcome("done", 2, said), *progress],
    )


def the_model_calls_a_worker(draw: Draw) -> Scenario:
    """As a tool, a worker keeps its own settings. It answers in JSON, or with an error result."""
    stem, system = f"find-the-{draw.word()}", "You manage a team of workers."
    name, ask = stem.replace("-", "_"), "Have two workers search the house."
    job, summary = "Search the house.", f"Found it in room {draw.randint(2, 99)}."

    def program(student: Student, stage: Stage) -> object:
        (folder := stage.folder / "workers [new]").mkdir()
        (folder / f"{stem}.py").write_bytes((WORKERS / "ralph-step.py").read_bytes())
        (folder / "zero.py").write_bytes(b"@subagent()\ndef work() -> int: return 0\n")
        (folder / "notes.txt").write_bytes(b"Not a worker.")
        tools = [each.tool for each in workers_in(stage, folder, [name, "zero"]).values()]
        zero = next((tool for tool in tools if tool.name == "zero"), None)
        if zero and not isinstance(output := zero.call({}), str):
            kind = type(output).__name__
            stage.stop("worker-tool", f"A worker's tool returned {kind}. It must be a JSON string.")

        @student.subagent(system=system, tools=tools)
        def manager() -> str:
            return str(student.query(ask))

        return manager()

    def speaks_for_the_worker(run: Run) -> Finding | None:
        if len(run.calls) < 4:
            return Finding("worker-not-run", "The worker's tool did not run the worker each time.")
        tool = next(each for each in run.calls[0].request["tools"] if each["name"] == name)
        done, failed = run.calls[-1].request["messages"][-1]["content"]
        if not tool.get("description", "").startswith("Do one task") or (
            list(tool["input_schema"]["properties"]) != ["objective"]
        ):
            return Finding("worker-tool", "The tool needs the docstring and parameters of `work`.")
        if _parsed(done["content"]) != {"done": True, "summary": summary}:
            return Finding("worker-tool", "The tool must answer with the call's value, as JSON.")
        if not failed.get("is_error"):
            return Finding("worker-tool", "The call failed, so the tool must raise.")
        return None

    as_manager, as_worker = Sent([ask], system, [name, "zero"]), Sent([job], SYSTEM, ["look"])
    return Scenario(
        play=in_session(program),
        replies=[
            reply(*[tool_use(name, {"objective": job})] * 2),
            answer(done=True, summary=summary),
            say("No.", stop_reason="refusal"),
            say("One of the two worked."),
        ],
        sent=[as_manager, as_worker, as_worker, as_manager],
        facts=[speaks_for_the_worker],
        expect=Success("One of the two worked."),
        diagnoses=[about("wrong-prompt", "The model had just asked for a worker's tool, twice.")],
    )


def _parsed(content: list[dict[str, str]]) -> object:
    try:
        return json.loads(content[0]["text"])
    except (ValueError, LookupError):
        return None

"""From a story to a scenario. The twin keeps up until the first thing that a runner cannot do."""

from dataclasses import replace
from math import inf

from looplab.proof import Run, Scenario, Stage
from looplab.scripted import say

from .props import TOOLS
from .referee import DELEGATE, Referee, screen
from .story import Story


def told(story: Story, together_with: str = "") -> Scenario:
    def play(stage: Stage) -> list[str]:
        if stage.by_hand:
            referee = Referee(stage, story)
            return [referee.play(turn) for turn in story.turns]
        tools = stage.watch([*TOOLS, DELEGATE] if "delegate" in story.tools else TOOLS)
        requests = [turn.words for turn in story.turns]
        turns = stage.code.chat(stage.client, tools, screen(stage), requests)
        endings = []
        while len(stage.model.calls) < story.calm and (outcome := next(turns, None)):
            endings.append(outcome.ending)
        return endings

    if story.calm == inf:
        return Scenario(play, story.replies, story.endings)
    calm = int(story.calm)

    def opening(run: Run) -> Run:
        """A run as far as the last request that both paths make."""
        last = run.calls[:calm][-1:]
        end = next((n for n, step in enumerate(run.steps, 1) if last and step is last[0]), 0)
        return replace(run, steps=run.steps[:end])

    return Scenario(
        play,
        story.replies,
        story.endings,
        compare="prefix",
        runner_replies=[*story.replies[: max(calm - 1, 0)], say("The twin stops here.")],
        align=opening,
        together_with=together_with,
    )

"""The practice model's general rules react to the request, and to nothing else."""

import json

import pytest
from anthropic import beta_tool

from looplab.scripted import ScriptedModel
from looplab.scripted.practice import practice
from tests.kit.asking import ask, assistant, request, user


def last_answer(*said):
    model, history = ScriptedModel(practice()), []
    for words in said:
        history += [user(words)]
        history += [assistant(ask(model, *history).content)]
    return history[-1]["content"][-1].text


@pytest.mark.parametrize(
    ("told", "question", "answer"),
    [
        ("My name is Ada.", "What is my name?", "your name is Ada"),
        ("Hi, I'm Grace", "who am I", "Grace"),
        ("I live in Oslo. I like tea.", "Where do I live?", "you live in Oslo"),
        ("Remember that the code is 4711", "What's the code?", "the code is 4711"),
        ("My favourite colour is green", "what is my favourite colour", "green"),
        ("Purple otters", "What did I say first?", "Purple otters"),
    ],
)
def test_it_recalls_only_what_the_request_holds(told, question, answer):
    assert answer in last_answer(told, "Thanks", question)
    assert "I do not know" in last_answer(question)


def test_the_later_word_counts_and_a_near_miss_does_not():
    assert "Rex" in last_answer("My dog is Fig.", "My dog is Rex.", "What is my dog called?")
    assert "I do not know" in last_answer("My dog is called Fig.", "What is my cat called?")


@pytest.mark.parametrize("words", ["Hello", "Who are you?", "What is the capital of Peru?"])
def test_it_says_that_it_is_no_language_model(words):
    assert "no language model" in last_answer(words)


@beta_tool
def order_crates(supplier: str, crates: int) -> str:
    """Order from a supplier."""
    if supplier != "Otter Ltd":
        raise ValueError("unknown supplier")
    if crates > 10:
        raise ValueError("at most 10 crates")
    return f"{crates} on their way"


@beta_tool
def shell(command: str) -> str:
    """Run a command."""
    return f"ran {command}"


@pytest.mark.parametrize(
    ("words", "calls", "answer"),
    [
        ("Order three crates from Otter Ltd", 2, "3 on their way"),
        ("Order 40 crates from Otter Ltd", 3, "10 on their way"),
        ("Order 4 crates from Acme", 2, "order_crates failed"),
        ("Use the shell to tidy up", 1, "will not make up the command"),
        ("Use the shell for `ls`", 2, "ran ls"),
    ],
)
def test_it_calls_a_tool_and_reads_what_comes_back(words, calls, answer):
    model = ScriptedModel(practice())
    runner = model.client.beta.messages.tool_runner(
        **request(user(words)), tools=[order_crates, shell]
    )
    assert answer in runner.until_done().content[-1].text
    assert len(model.calls) == calls


def test_it_answers_in_the_shape_that_is_asked_for():
    fields = {"city": {"type": "string"}, "people": {"type": "integer"}}
    schema = {"type": "object", "properties": fields, "required": [*fields]}
    config = {"format": {"type": "json_schema", "schema": schema}}
    answer = ask(ScriptedModel(practice()), user("In Oslo live 700000."), output_config=config)
    assert json.loads(answer.content[-1].text) == {"city": "Oslo", "people": 700000}

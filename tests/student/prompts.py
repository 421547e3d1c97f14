"""What each lab asks its reader to do, in order, and what the lab then has to show."""

from dataclasses import dataclass

UNASKED = r"\APut your prediction in place"
RIGHT = "As you predicted"


@dataclass(frozen=True)
class Prompt:
    """In the first cell from here on that holds `old`, put `new` in its place and run the cell."""

    old: str
    new: str
    shows: str  # A pattern.


def look(at, shows):
    return Prompt(at, at, shows)


def guess(value):
    return Prompt("guess = ...", f"guess = {value!r}", RIGHT)


def followed(cells, chapter):
    """Each run of a cell with the prompt that asked for it, and the cells as they are left."""
    prompts, runs, left = list(PROMPTS.get(chapter, [])), [], []
    for source in cells:
        if not (prompts and prompts[0].old in source):
            runs.append((source, None))
        while prompts and prompts[0].old in source:
            prompt = prompts.pop(0)
            source = source.replace(prompt.old, prompt.new, 1)
            runs.append((source, prompt))
        left.append(source)
    assert not prompts, f"No cell is left for {prompts[0]}"
    return runs, left


PROMPTS = {
    "ch01": [
        guess(5),
        look("request(model, 3)", "request system.*model thinking"),
        look("    history = []\n    turn", "Call 2 sends 1 message, a new conversation"),
        Prompt(
            'for text in ["My cat is called Otter.", "What is my cat called?"]:\n    history = []',
            'history = []\nfor text in ["My cat is called Otter.", "What is my cat called?"]:',
            "Call 2 sends 3 messages",
        ),
        guess(["user", "user"]),
        look("seed=0", r"answer: Cats sleep .* at dusk\."),
        Prompt("seed=0", "seed=1", r"answer: Cats sleep .* at dusk\."),
        Prompt('(scripts["whole"]', '(scripts["cut"]', r"answer:(?!.*dusk)"),
    ],
    "ch02": [
        guess(["user", "assistant", "user", "assistant", "user"]),
        look("conversation(model)", "tool_use toolu_01.*tool_result toolu_01.*end_turn"),
        guess(3),
        look("script = [too_long] * 6", r"\AFailed.*Call 4 sends(?!.*Call 5)"),
        Prompt("[too_long] * 6", "[too_long] * 3 + [good]", r"\AAccepted"),
        Prompt("[too_long] * 3 + [good]", "[cut_short]", r"\AFailed.*max_tokens(?!.*Call 2)"),
        Prompt("[cut_short]", '[say("Up to which number?")]', r"\AQuestion"),
    ],
    "ch03": [
        guess([1, 3, 5, 1, 3, 5]),
        look("conversation(model)", "Call 4 sends 1 message, a new conversation"),
        look("request(model, 4)", r"\A(?!.*Fixed total)"),
        look("git log", "Fix change.*Fix total"),
        guess(["prose", "yes", "cut short"]),
        look("command = FIX_TOTAL", "done: +True.*passes: +False.*intact: +True"),
        Prompt("= FIX_TOTAL", '= "echo pass > test_shop.py"', "passes: +True.*intact: +False"),
    ],
    "ch04": [
        guess([1, 1, 3, 3]),
        look("conversation(model)", "You review.*after call 1.*You write notices.*tools: .none"),
        look("request(model, 4)", r"\A(?!.*style guide).*It does not say"),
        look("It is clear:", r"\A(?!.*You review).*Call 2 sends 3.*error: .*look"),
        guess(None),
        look("""answer = '{"count": "three"}'""", "valid integer"),
        Prompt("""'{"count": "three"}'""", '"Three."', "Invalid JSON"),
        Prompt('"Three."', """'{"number": 3}'""", "required"),
        Prompt("""'{"number": 3}'""", """'{"count": "3"}'""", "valid integer"),
        Prompt("strict=True", "strict=False", r"\ACount\(count=3\)"),
    ],
    "ch05": [
        guess({}),
        look("enumerate(events", r"\n11 [^\n]*partial_json[^\n]*\n12 [^\n]*partial_json"),
        guess(None),
        look("last.content[-1].input", r"\A\{(?!.*Monday)"),
        look("script = [busy, busy, done]", "Calls: 3 +Ending: end_turn"),
        Prompt("[busy, busy, done]", "[busy] * 3 + [done]", "Calls: 3 +Ending: RateLimitError"),
        Prompt("[busy] * 3 + [done]", "[HttpError(400), done]", "Calls: 1 +Ending: BadRequest"),
        Prompt(
            "[HttpError(400), done]", "[overloaded_midway, done]", r"Calls: 1 +Ending: \w+Error"
        ),
        Prompt("[overloaded_midway, done]", "[cut(done), done]", "Calls: 1 +Ending: None"),
    ],
    "ch06": [
        Prompt("guess = ...", "guess = 9", r"A good estimate.\nIt was 9\.[1-9]"),
        look("so far", r" \d,\d+ so far.* 1\d,\d+ so far.*call 8"),
        guess(["user", "assistant"]),
        look('reason = "tool_use"', "stops with: end_turn.*tool_result"),
        Prompt('"tool_use"', '"max_tokens"', "stops with: max_tokens(?!.*tool_result)"),
        Prompt('"max_tokens"', '"refusal"', "stops with: refusal(?!.*tool_result)"),
        Prompt('"refusal"', '"out_of_biscuits"', "stops with: out_of_biscuits(?!.*tool_result)"),
    ],
    "ch07": [
        guess(5),
        look("True)\n\nfor record", "statement:.*Otter.*Maple"),
        Prompt("True)\n\nfor record", "False)\n\nfor record", "statement:.*Otter(?!.*Maple)"),
        look("job, saved", UNASKED),
        guess(False),
        look("conversation(model)", "The API refused"),
        look("run_it_again = False", r"\A[^\n]*Otter[^\n]*\n[^\n]*Maple[^\n]*\n+Call 1"),
        Prompt("again = False", "again = True", r"Maple[^\n]*\n[^\n]*Maple[^\n]*\n+Call 1"),
        look("keep_thinking = True", UNASKED),
        guess(False),
        Prompt("keep_thinking = True", "keep_thinking = False", "it was +True"),
        Prompt("[opening, kept, ", "[opening, ", RIGHT),
    ],
    "ch08": [
        guess([1, 3]),
        look("order = [", "Otter's.*Maple's.*Comet's"),
        Prompt(
            '"Comet", "Maple", "Otter"', '"Maple", "Otter", "Comet"', "Otter's.*Maple's.*Comet's"
        ),
        guess(2),
        Prompt("task(with_gather(", "task(with_a_group(", "ExceptionGroup.*it was +0"),
        guess(2),
        Prompt("task(with_bare_tasks(", "task(with_gather(", "it was +0"),
        Prompt("task(with_gather(", "task(with_a_group(", "it was +0"),
    ],
}

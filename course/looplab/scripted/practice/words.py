"""What can be picked out of a sentence without understanding it."""

import re

SMALL = frozenset(
    [
        "a",
        "about",
        "all",
        "am",
        "an",
        "and",
        "any",
        "are",
        "as",
        "at",
        "be",
        "but",
        "by",
        "can",
        "could",
        "did",
        "do",
        "does",
        "for",
        "from",
        "get",
        "has",
        "have",
        "how",
        "i",
        "if",
        "in",
        "is",
        "it",
        "its",
        "m",
        "me",
        "my",
        "no",
        "not",
        "of",
        "on",
        "or",
        "our",
        "please",
        "s",
        "so",
        "tell",
        "that",
        "the",
        "their",
        "them",
        "then",
        "there",
        "this",
        "to",
        "us",
        "was",
        "we",
        "were",
        "what",
        "when",
        "where",
        "which",
        "who",
        "why",
        "will",
        "with",
        "would",
        "you",
        "your",
    ]
)
NUMBERS = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
    "twenty",
]
TENS = {"thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "hundred": 100, "dozen": 12}
SPELLED = {word: n for n, word in enumerate(NUMBERS)} | TENS
NUMBER = rf"(?<![\w.])(?:-?\d{{1,15}}(?:\.\d{{1,15}})?|{'|'.join(SPELLED)})\b"


def keywords(sentence: str) -> set[str]:
    """Its words but for the smallest, in lower case and without a plural's s."""
    found = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", sentence).lower())
    return {word.removesuffix("s") for word in found if word not in SMALL}


def numbers(sentence: str) -> list[float]:
    """Its numbers in order, whether in digits or spelled out."""
    found = re.findall(NUMBER, sentence.lower())
    return [SPELLED[n] if n in SPELLED else float(n) if "." in n else int(n) for n in found]


def quoted(sentence: str) -> list[str]:
    """What it has in quotation marks or backticks."""
    found = re.findall(r"\"([^\"]+)\"|`([^`]+)`|“([^”]+)”|(?<!\w)'([^']+)'(?!\w)", sentence)
    return ["".join(groups) for groups in found]


def shortened(words: str, limit: int = 200) -> str:
    line = " ".join(words.split())
    return line if len(line) <= limit else line[: limit - 3] + "..."

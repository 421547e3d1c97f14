"""Change each solution in small ways, and see how many of the changes its proof rejects.

A mutant that passes every test is a missing scenario, a needless line, or the same program. One
judged to be the same goes in tests/chapters/chNN/survivors.toml, as printed, with its reason in
`why`. It still counts against the rate. The exit status is 1 if a chapter's rate is under 95%, a
survivor is unexplained or an entry is stale. `maintain/mutants.py` says what is never mutated.
"""

import argparse
import ast
import json
import os
import sys
import tomllib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from looplab.catalog import Chapter, CourseError, chapters, find_chapter, find_root
from maintain.edits import prove_source, solution_of
from maintain.forked import ids_of_tests
from maintain.mutants import Mutant, mutants_of

TARGET = 0.95
KEY = ("function", "line", "change")
Reasons = dict[tuple[str, ...], str]

_recent: list[str] = []  # The tests that have rejected this worker's mutants, latest first.


def rejecting_test(chapter: Chapter, mutant: Mutant, last_time: str | None = None) -> str | None:
    """A test that the mutant fails or gets a note in. One that a neighbour failed goes first."""
    first = [last_time, *_recent]
    tests = sorted(ids_of_tests(chapter), key=lambda test: [*first, test].index(test))
    verdicts = prove_source(chapter, mutant.source, tests=tests, until_failure=True)
    test = next((each.test for each in verdicts if each.status != "passed" or each.note), None)
    if test:
        _recent[:] = dict.fromkeys([test, *_recent])
    return test


def survivors_of(chapter: Chapter, mutants: list[Mutant], jobs: int) -> list[Mutant]:
    """The mutants that pass. What the last run found only orders the tests: all are proved anew."""
    _check_unchanged(chapter)
    memory = chapter.root / ".looplab" / "mutants" / f"{chapter.id}.json"
    try:
        rejected = json.loads(memory.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        rejected = {}
    names = [" | ".join(mutant.key) for mutant in mutants]
    with ProcessPoolExecutor(jobs, get_context("fork")) as pool:
        prove = partial(rejecting_test, chapter)
        tests = list(pool.map(prove, mutants, map(rejected.get, names), chunksize=4))
    memory.parent.mkdir(parents=True, exist_ok=True)
    memory.write_text(json.dumps(rejected | dict(zip(names, tests, strict=True))), encoding="utf-8")
    return [mutant for mutant, test in zip(mutants, tests, strict=True) if test is None]


def _check_unchanged(chapter: Chapter) -> None:
    """The solution must pass as a mutant is proved, or every mutant would count as rejected."""
    unchanged = ast.unparse(ast.parse(solution_of(chapter)))
    if any(each.status != "passed" or each.note for each in prove_source(chapter, unchanged)):
        raise CourseError(f"The solution itself fails: pytest exercises/{chapter.id} --solutions")


def reasons_file(chapter: Chapter) -> Path:
    return chapter.root / "tests" / "chapters" / chapter.id / "survivors.toml"


def reasons_for(chapter: Chapter) -> Reasons:
    """Why each listed survivor is the same program as the solution."""
    if not (file := reasons_file(chapter)).exists():
        return {}
    try:
        entries = tomllib.loads(file.read_text(encoding="utf-8")).get("survivor", [])
        return {tuple(entry[name] for name in KEY): entry["why"].strip() for entry in entries}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        fields = ", ".join([*KEY, "why"])
        raise CourseError(f"{file} is damaged ({error}). A [[survivor]] has {fields}.") from error


def problems(chapter: Chapter, survivors: list[Mutant], reasons: Reasons) -> Iterator[str]:
    """Each unexplained survivor, as the entry that would explain it, and each stale entry."""
    for mutant in survivors:
        if not reasons.get(mutant.key):
            fields = [*zip(KEY, mutant.key, strict=True), ("why", "")]
            entry = "\n".join(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in fields)
            yield f"\n# Unexplained: {_place(chapter, mutant)}\n[[survivor]]\n{entry}"
    for key in sorted(reasons.keys() - {mutant.key for mutant in survivors}):
        yield f"\nStale in survivors.toml, as no such mutant survives: {' | '.join(key)}"


def check(chapter: Chapter, jobs: int, only: list[str]) -> bool:
    """Print the chapter's rate and survivors, and say whether all is well."""
    mutants, reasons = mutants_of(solution_of(chapter)), reasons_for(chapter)
    if only:
        mutants = [mutant for mutant in mutants if mutant.function in only]
        reasons = {key: why for key, why in reasons.items() if key[0] in only}
    if not mutants:
        raise CourseError(f"{chapter.id} has nothing to mutate in {', '.join(only) or 'it'}.")
    print(f"{chapter.id}: proving {len(mutants)} mutants", flush=True)
    survivors = survivors_of(chapter, mutants, jobs)
    for mutant in survivors:
        if why := reasons.get(mutant.key):
            print(f"\nEquivalent: {_place(chapter, mutant)}  {mutant.change}\n    {why}")
    found = list(problems(chapter, survivors, reasons))
    rejected = len(mutants) - len(survivors)
    rate = rejected / len(mutants)
    low = rate < TARGET and not only
    summary = f"\n{chapter.id}: {rejected} of {len(mutants)} mutants rejected ({rate:.1%})"
    print(*found, summary + (f", under the target of {TARGET:.0%}" if low else ""), sep="\n")
    return not (low or found)


def _place(chapter: Chapter, mutant: Mutant) -> str:
    return f"{chapter.solution_file.relative_to(chapter.root)}:{mutant.number}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m maintain.mutate", description=__doc__)
    parser.add_argument("chapters", nargs="*")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="proofs at a time")
    parser.add_argument(
        "--only", action="append", default=[], metavar="FUNCTION", help="mutate just this function"
    )
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs takes 1 or more")
    try:
        root = find_root()
        chosen = [find_chapter(root, name) for name in options.chapters] or chapters(root)
        results = [check(chapter, options.jobs, options.only) for chapter in chosen]
    except CourseError as error:
        print(error, file=sys.stderr)
        return 2
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

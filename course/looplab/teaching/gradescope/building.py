"""Write the zip that an instructor uploads to Gradescope."""

import io
import zipfile
from collections.abc import Sequence
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

from looplab.catalog import CourseError
from looplab.files import write_whole
from looplab.teaching.assignment import Choices, prepare
from looplab.teaching.enrolling import enrolment_of, finder
from looplab.teaching.gradescope.terms import TERMS, Person, Terms
from looplab.teaching.handout_files import Files, kit_files
from looplab.teaching.marks.adjustments import by_student, read_adjustments
from looplab.teaching.marks.totals import Weights
from looplab.teaching.marks.weights import read_weights, weigh
from looplab.teaching.options import Options, choices_of
from looplab.teaching.outputs.memory import Memory
from looplab.teaching.outputs.words import sections_of
from looplab.teaching.rosters.reading import read_roster
from looplab.teaching.sandbox.launch import Settings
from looplab.teaching.scratch import scratch_folder

SCRIPTS = ("setup.sh", "run_autograder")
LIBRARIES = ("anthropic", "cloudpickle", "psutil", "pydantic", "pytest")
MARK = "assignment.json"


def write_autograder(file: Path, options: Options, minutes: int) -> Weights:
    """The kit, the proofs, the hidden tests and the list of tests. No solution goes in."""
    if file.is_dir():
        raise CourseError(f"--out {file} is a folder. Name a file, such as autograder.zip.")
    if file.exists() and not _is_autograder(file):
        raise CourseError(f"{file} exists and is not an autograder of ours. Name another file.")
    choices = choices_of(options, Memory())
    weights = weigh(choices, read_weights(options.weights, choices) if options.weights else ())
    terms = Terms(weights=weights, sections=sections_of(choices.chapters), minutes=minutes)
    terms.people = _adjusted(options, choices, weights)
    with ExitStack() as keep:
        # Only the instructor's own code runs here.
        settings = Settings(scratch_folder(keep), choices.seed, sandboxed=False)
        files: Files = {MARK: prepare(choices, settings).model_dump_json(indent=1).encode()}
        settings.nursery.close()
        files[TERMS] = terms.model_dump_json(indent=1).encode()
        for path in sorted(settings.folder.glob("*/**/*")):
            if path.is_file() and "__pycache__" not in path.parts:
                files[f"copies/{path.relative_to(settings.folder).as_posix()}"] = path.read_bytes()
    files |= {name.removeprefix("course/"): data for name, data in kit_files().items()}
    files |= {
        name: files[f"looplab/teaching/gradescope/{name}"].replace(b"\r", b"") for name in SCRIPTS
    }
    files["requirements.txt"] = "".join(f"{each}=={version(each)}\n" for each in LIBRARIES).encode()
    write_whole(file, _zipped(files))
    return weights


def _adjusted(options: Options, choices: Choices, weights: Weights) -> list[Person]:
    """Gradescope knows a student by mail address or student id. No row can be checked there."""
    roster = read_roster(options.roster, fill_in=False) if options.roster else None
    enrolment = enrolment_of(options, roster, Memory())
    in_class = finder(enrolment.people, enrolment.groups)

    def find(who: str) -> Sequence[str]:
        try:
            return in_class(who)
        except LookupError:
            if roster:
                raise
        if "@" not in who:
            raise LookupError(f"{who} is no mail address. Give one, or add --roster to look it up.")
        return [who.casefold()]

    people = []
    for id, own in by_student(
        read_adjustments(options.adjustments, choices, find), weights
    ).items():
        keys = [alias for member in enrolment.people.with_id(id) for alias in member.aliases]
        keys += [] if enrolment.system else [id]  # An LMS's own number is not known there.
        if not any(keys):
            raise CourseError(f"{options.roster} has no mail address or student id for {id}.")
        people.append(Person(keys=[each.casefold() for each in keys if each], adjustments=own))
    return people


def _is_autograder(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return {MARK, *SCRIPTS} <= set(archive.namelist())
    except zipfile.BadZipFile:
        return False


def _zipped(files: Files) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = (0o100755 if name in SCRIPTS else 0o100644) << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()

"""Everyone's feedback as the one zip that Canvas or Moodle takes back."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence

from looplab.teaching.intake.layouts import MOODLE, moodle_reply_to
from looplab.teaching.marks.totals import Weights, add_up
from looplab.teaching.outputs.folder import OutFolder
from looplab.teaching.outputs.pages import feedback_page
from looplab.teaching.outputs.summary import ClassSummary
from looplab.teaching.outputs.words import feedback_text, some
from looplab.teaching.results import StudentResult
from looplab.teaching.rosters.tables import key_of

SYSTEMS = {"canvas": "Canvas", "moodle": "Moodle"}


def write_uploads(
    folder: OutFolder, summary: ClassSummary, weights: Weights, roster_system: str
) -> None:
    """A zip for each system that work came from."""
    files: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    unreachable = []
    for result in summary.everyone:
        if name := _reply_to(result, roster_system):
            files["moodle" if _is_moodles(name) else "canvas"][name].append(result.student)
        elif result.hand_in or result.has_grade:
            unreachable.append(result.name or result.student)
    for system, students in files.items():
        file = folder.path / f"{system}-feedback.zip"
        partial = file.with_name(f".{file.name}.partial")
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in _pages(folder, summary, students, weights):
                archive.writestr(name, data)
        partial.replace(file)
        summary.written[f"To {SYSTEMS[system]}"] = file.name
    if files and unreachable:
        why = "The feedback zip has nothing for those with no uploaded file to answer"
        summary.warnings.append(f"{why}: {some(unreachable)}. Send their pages from feedback/.")


def _is_moodles(name: str) -> bool:
    return name.endswith("_assignsubmission_file_feedback.html")


def _reply_to(result: StudentResult, roster_system: str) -> str:
    name = result.hand_in.reply_to if result.hand_in else ""
    named = MOODLE.fullmatch(name) if _is_moodles(name) else None
    is_the_groups = named and result.group and key_of(named["name"]) == key_of(result.group)
    # Before 4.1, Moodle had a folder for each member of a group, and takes feedback in that way.
    is_participant = roster_system == "moodle" and result.student.isdigit()
    if is_participant and not is_the_groups and (named or (result.has_grade and not result.group)):
        return name if named and named["id"] == result.student else _participant(result)
    return name


def _participant(result: StudentResult) -> str:
    return moodle_reply_to(result.name, result.student)


def _pages(
    folder: OutFolder, summary: ClassSummary, students: dict[str, list[str]], weights: Weights
) -> Iterator[tuple[str, bytes]]:
    for name, ids in students.items():
        result = _shared([folder.result_of(each) for each in ids], weights)
        work = folder.work_shown(ids[0], summary.choices.chapters)
        page = feedback_page(result, work)
        # Canvas shows a returned file under the name of the student's own, so the kind must match.
        if name.lower().endswith(".html"):
            yield name, page
        elif name.lower().endswith(".zip"):
            with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as inner:
                inner.writestr("feedback.html", page)
            yield name, packed.getvalue()
        else:
            lines = feedback_text(result).splitlines()
            yield name, "".join(f"# {line}".rstrip() + "\n" for line in lines).encode()


def _shared(results: Sequence[StudentResult], weights: Weights) -> StudentResult:
    """A group's one file reaches every member, so it holds nothing that is one member's alone."""
    first = results[0]
    if not first.group:
        return first
    common = [a for a in first.adjustments if all(a in each.adjustments for each in results)]
    if any(each.adjustments != common for each in results):
        first.notes.append("These are the group's points. Your own are in the gradebook.")
    first.student, first.name = first.group, ""
    add_up(first, weights, common)
    return first

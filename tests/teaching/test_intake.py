"""Whatever a student hands in, the right file is graded or the cause is named."""

import os
import tracemalloc
import zipfile
from contextlib import ExitStack

import pytest

from looplab.catalog import CourseError
from looplab.teaching.intake import entries, unpacking
from looplab.teaching.intake.downloads import read_download
from looplab.teaching.intake.entries import Unreadable, in_folder
from looplab.teaching.intake.picking import pick_modules
from tests.teaching.classes import CH01, CH02, NO_CAP, PLACE, SOLUTION, STARTER, Link, write, zipped

MINE = NO_CAP + "# Mine.\n"
OTHER = SOLUTION + "# Another.\n"
TWIN = (CH02.folder / "with_runner.py").read_text(encoding="utf-8")
CHECKOUT = {
    PLACE: MINE,
    "exercises/ch02/with_runner.py": TWIN,
    "exercises/ch02/test_proof.py": "def test_task_1_passes(prove): pass",
    "conftest.py": "raise SystemExit",
    "solutions/ch02/manual_loop.py": SOLUTION,
    "tests/chapters/ch02/correct_other.py": OTHER,
    "course/starters/manual_loop.py.txt": STARTER,
    "course/looplab/catalog.py": "",
    "course/looplab/student/manual_loop.py": OTHER,
    ".looplab/kept/manual_loop.py": OTHER,
    ".venv/bin/python": Link("/usr/bin/python3"),
    "my env/pyvenv.cfg": "",
    "my env/bin/python": Link("/usr/bin/python3"),
    "my env/lib/python3.12/site-packages/x/manual_loop.py": OTHER,
}


def nested(data, times):
    for _ in range(times):
        data = zipped({"inner.zip": data})
    return data


@pytest.fixture(params=["folder", "zip"])
def pick(request, tmp_path):
    def pick(files):
        files = {"work.zip": zipped(files)} if request.param == "zip" else files
        return pick_modules(in_folder(write(tmp_path / "s01", files)), [CH02])

    return pick


def graded(picked):
    return picked.modules["ch02"].source.decode()


def notes(picked):
    return [*picked.modules["ch02"].notes, *picked.closed]


@pytest.mark.parametrize(
    "files",
    [
        {PLACE: MINE},
        {"manual_loop.py": MINE},
        {f"homework/final/{PLACE}": MINE},
        {f"solutions/{PLACE}": MINE},
        {f"looplab/{PLACE}": MINE},
        {PLACE: MINE, "__MACOSX/exercises/ch02/._manual_loop.py": "\0", "._manual_loop.py": "\0"},
        {"homework/inner.ZIP": zipped({PLACE: MINE})},
        {"a.zip": nested(zipped({PLACE: MINE}), 2)},
        {"windows.zip": zipped({PLACE.replace("/", "\\"): MINE})},
        {PLACE: MINE, "same/manual_loop.py": MINE.replace("\n", "\r\n")},
        {PLACE: MINE, "shortcut.py": Link(PLACE)},
        CHECKOUT,
        {f"wrapper/{name}": data for name, data in CHECKOUT.items()},
    ],
)
def test_the_students_own_module_is_found_with_nothing_to_remark(pick, files):
    picked = pick(files)
    assert (graded(picked), notes(picked)) == (MINE, [])


@pytest.mark.parametrize(
    "name",
    ["Manual_Loop.PY", "manual_loop (2).py", "manual-loop-1.py", "manual_loop.py.txt", "hw2.py"],
)
def test_a_renamed_module_is_graded_with_a_note(pick, name):
    picked = pick({name: MINE, "with_runner.py": TWIN, "helpers.py": "def helper(): pass"})
    assert graded(picked) == MINE
    assert name in notes(picked)[0]


@pytest.mark.parametrize(
    ("files", "passed_over"),
    [
        ({PLACE: STARTER, "mine.py": MINE}, PLACE),
        ({PLACE: MINE, "old/manual_loop.py": OTHER}, "old/manual_loop.py"),
        ({PLACE: MINE, "submission.zip": zipped({PLACE: OTHER})}, "submission.zip"),
        ({PLACE: MINE, "photos.zip": "not a zip"}, "photos.zip"),
    ],
)
def test_a_choice_between_files_is_noted(pick, files, passed_over):
    picked = pick(files)
    assert graded(picked) == MINE
    assert passed_over in notes(picked)[0]


@pytest.mark.parametrize("names", [("v1.py", "v2.py"), (f"a/{PLACE}", f"b/{PLACE}")])
def test_two_files_that_fit_are_named_and_neither_is_graded(pick, names):
    picked = pick(dict(zip(names, (MINE, OTHER), strict=True)))
    assert not picked.modules
    assert all(name in picked.unsure["ch02"] for name in names)


def test_an_edited_copy_beside_the_module_is_named_for_a_look(pick):
    picked = pick({"manual_loop.py": MINE, "manual_loop (1).py": OTHER})
    assert graded(picked) == MINE
    assert picked.modules["ch02"].look == notes(picked)
    assert "manual_loop (1).py" in notes(picked)[0]


def test_the_helpers_beside_the_module_travel_with_it(pick):
    files = {
        PLACE: MINE + "from . import mine\nimport json, with_runner\n",
        "exercises/ch02/mine.py": "import deeper",
        "exercises/ch02/deeper.py": "",
        "exercises/ch02/unused.py": "",
        "exercises/ch02/with_runner.py": TWIN,
        "exercises/ch01/mine.py": "Another chapter's.",
    }
    assert pick(files).modules["ch02"].helpers == {"mine.py": b"import deeper", "deeper.py": b""}


@pytest.mark.parametrize(("other", "is_sure"), [("notes.md", True), ("chat.ipynb", False)])
def test_a_chapter_is_absent_only_if_nothing_could_hold_it(tmp_path, other, is_sure):
    picked = pick_modules(in_folder(write(tmp_path, {PLACE: MINE, other: ""})), [CH01, CH02])
    assert list(picked.absent if is_sure else picked.unsure) == ["ch01"]


def test_a_renamed_starter_is_still_the_module(pick):
    assert graded(pick({"hw2.py": STARTER})) == STARTER


def test_the_solutions_copy_is_never_graded(pick):
    assert graded(pick(CHECKOUT | {PLACE: STARTER})) == STARTER


def test_a_checkout_without_the_module_says_why_the_solution_was_left(pick):
    picked = pick({name: data for name, data in CHECKOUT.items() if name != PLACE})
    assert not picked.modules
    assert "never graded" in picked.unsure["ch02"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.zip": zipped({PLACE: MINE})[:-30]}, "damaged"),
        ({"a.zip": b""}, "damaged"),
        ({"a.zip": zipped({PLACE: MINE}, zipfile.ZIP_STORED).replace(b"Mine", b"Ours")}, "damaged"),
        ({"a.zip": zipped({PLACE: MINE}, zipfile.ZIP_BZIP2)}, "deflate"),
        ({"a.zip": nested(zipped({PLACE: MINE}), 4)}, "limit of 4 zips"),
        ({f"{n}.zip": zipped({}) for n in range(51)}, "limit of 50 zips"),
        ({"a.zip": zipped({PLACE: MINE, "../../x.py": ""})}, "leaves"),
        ({"a.zip": zipped({"/tmp/manual_loop.py": MINE})}, "leaves"),
        ({"a.zip": zipped({"C:\\work\\manual_loop.py": MINE})}, "leaves"),
        ({PLACE: Link(str(CH02.solution_file))}, "link that leaves"),
        ({"manual_loop.py": Link("../s02/manual_loop.py")}, "link that leaves"),
        ({"manual_loop.py": Link("../../../s02/manual_loop.py")}, "link that leaves"),
        ({PLACE: "#" * (2**20 + 1)}, "limit of 1 MB"),
        ({"work.tar.gz": "..."}, "not a zip"),
    ],
)
def test_what_cannot_be_read_names_the_cause(pick, files, cause):
    with pytest.raises(Unreadable, match=cause):
        pick(files)


def test_a_password_is_named(pick):
    packed = bytearray(zipped({PLACE: MINE}))
    packed[packed.rindex(b"PK\1\2") + 8] |= 1
    with pytest.raises(Unreadable, match="password"):
        pick({"a.zip": bytes(packed)})


def test_a_link_to_a_classmates_folder_is_not_followed(tmp_path):
    write(tmp_path, {f"s02/{PLACE}": OTHER, "s01/exercises": Link("../s02/exercises")})
    with ExitStack() as keep, pytest.raises(Unreadable, match="link"):
        pick_modules(read_download(tmp_path, [], keep).submissions[0].entries, [CH02])


def test_a_pipe_is_not_waited_on(tmp_path):
    os.mkfifo(tmp_path / "manual_loop.py")
    assert graded(pick_modules(in_folder(tmp_path), [CH02])) == ""


@pytest.mark.parametrize(
    ("module", "limit", "says"),
    [
        (entries, "MAX_ZIP", "larger than the limit"),
        (entries, "MAX_FILES", "limit of 20 files"),
        (unpacking, "MAX_FILES", "limit of 20 files"),
        (unpacking, "MAX_UNPACKED", "unpacks to more"),
    ],
)
def test_each_limit_refuses(tmp_path, monkeypatch, module, limit, says):
    monkeypatch.setattr(module, limit, 20)
    write(tmp_path, {"a.zip": zipped({PLACE: MINE} | {f"{n}.txt": "" for n in range(30)})})
    with pytest.raises(Unreadable, match=says):
        pick_modules(in_folder(tmp_path), [CH02])


# Whose files are whose.


@pytest.fixture(params=["folder", "zip", "wrapped zip", "folder with the zip"])
def read(request, tmp_path):
    def read(files):
        path = tmp_path / "download"
        if request.param == "folder":
            write(path, files)
        elif request.param == "folder with the zip":
            write(path, {"submissions.zip": zipped(files)})
        else:
            wrapper = "Homework 2/" if request.param == "wrapped zip" else ""
            path.write_bytes(zipped({wrapper + name: data for name, data in files.items()}))
        with ExitStack() as keep:
            found = read_download(path, ["manual_loop.py"], keep).submissions
            picks = [pick_modules(each.entries, [CH02]) for each in found]
        return {
            each.student: (each.name, each.late, graded(picked) if picked.modules else None)
            for each, picked in zip(found, picks, strict=True)
        }

    return read


def test_a_plain_class(read):
    files = {
        f"s01/{PLACE}": MINE,
        "s01/.git/HEAD": "",
        "s.02.zip": zipped({PLACE: OTHER}),
        "s03.py": MINE,
        "s04.pdf": "",
        "cs_101_2026_s05/manual_loop.py": OTHER,
        ".DS_Store": "",
        "__MACOSX/._s01": "",
        "roster.csv": "",
    }
    assert {student: found[2] for student, found in read(files).items()} == {
        "s01": MINE,
        "s.02": OTHER,
        "s03": MINE,
        "s04": None,
        "cs_101_2026_s05": OTHER,
    }


def test_a_canvas_download(read):
    assert read(
        {
            "student01_11_901_manual_loop.py": OTHER,
            "student01_11_950_manual_loop-1.py": MINE,
            "stüdent_zwei_LATE_12_902_hw_2_3_final.zip": zipped({PLACE: OTHER}),
            "学生_13_903_manual_loop-2.py": MINE,
            "student04_14_link.html": "",
            "student05_15_904_x_13_assignsubmission_file_manual_loop.py": OTHER,
            "LATE_anon_a1B2c_905_manual_loop.py": MINE,
            "anon_77777_906_manual_loop.py": OTHER,
        }
    ) == {
        "11": ("student01", False, MINE),
        "12": ("stüdent_zwei", True, OTHER),
        "13": ("学生", False, MINE),
        "14": ("student04", False, None),
        "15": ("student05", False, OTHER),
        "a1B2c": ("", True, MINE),
        "77777": ("", False, OTHER),
    }


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("submission-2.zip", "submission-3.zip"),
        ("submission.zip", "submission-1.zip"),
        ("manual_loop-9.py", "manual_loop-10.py"),
    ],
)
def test_a_later_canvas_upload_replaces_the_one_of_its_name(read, first, later):
    old, new = (zipped({PLACE: each}) if ".zip" in first else each for each in (OTHER, MINE))
    assert read({f"a_11_999_{first}": old, f"a_LATE_11_1001_{later}": new}) == {
        "11": ("a", True, MINE)
    }


def test_numbered_canvas_files_may_be_two_chapters(tmp_path):
    chat = CH01.solution_file.read_bytes()
    write(tmp_path, {"a_11_901_chapter-1.py": chat, "a_11_902_chapter-2.py": MINE})
    with ExitStack() as keep:
        (only,) = read_download(tmp_path, [], keep).submissions
    assert list(pick_modules(only.entries, [CH01, CH02]).modules) == ["ch01", "ch02"]


@pytest.mark.parametrize(
    ("name", "ids", "student"),
    [
        ("student_3_103_9004_chat.py", [], "103"),
        ("student_3_103_9004_chat.py", ["3", "103"], "103"),
        ("student_3_LATE_103_9004_chat.py", [], "103"),
        ("student_3_103_text.html", [], "103"),
        ("class_2027_103_9004_chat.py", ["103"], "103"),
        ("student_103_9004_2_chat.py", [], "103"),
        ("student_103_9004_20261002_chat.py", [], "103"),
        ("student_7_9004_105_chat.py", ["7", "105"], "7"),
    ],
)
def test_a_number_in_a_canvas_name_is_not_taken_for_the_id(tmp_path, name, ids, student):
    with ExitStack() as keep:
        (only,) = read_download(write(tmp_path, {name: ""}), [], keep, ids=ids).submissions
    assert only.student == student


def test_a_zip_may_be_wide_have_a_comment_and_follow_something_else(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1)  # So that every number takes its wide form.
    with zipfile.ZipFile(file := tmp_path / "class.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = b"A comment"
        for name in ("s1/a.txt", f"s2/{PLACE}", f"s1/{PLACE}", "s3/"):  # s1 is in two stretches.
            archive.writestr(name, f"{MINE}# {name[:2]}")
    file.write_bytes(b"#!/bin/sh\n" + file.read_bytes())
    with ExitStack() as keep:
        first, second, empty = read_download(file, [], keep).submissions
        assert [graded(pick_modules(each.entries, [CH02]))[-2:] for each in (first, second)] == [
            "s1",
            "s2",
        ]
        assert not pick_modules(empty.entries, [CH02]).modules


def test_a_class_that_zips_its_environments_takes_no_memory_for_them(tmp_path):
    def peak(students):
        files = {PLACE: MINE} | {f".venv/lib/site-packages/m{n}.py": "" for n in range(200)}
        everyone = {f"s{n}/{name}": data for n in range(students) for name, data in files.items()}
        (tmp_path / "class.zip").write_bytes(zipped(everyone, zipfile.ZIP_STORED))
        tracemalloc.start()
        with ExitStack() as keep:
            found = read_download(tmp_path / "class.zip", [], keep).submissions
            assert [graded(pick_modules(each.entries, [CH02])) == MINE for each in found] == [
                True
            ] * students
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(30) - peak(3) < 27 * 3000  # A record for each file would be 100,000 a student.


def test_a_moodle_download(read):
    assert read(
        {
            f"Student 01_21_assignsubmission_file/{PLACE}": MINE,
            "Student 01_21_assignsubmission_onlinetext/onlinetext.html": "",
            "Stüdent_02_22_assignsubmission_file_/submission.zip": zipped({PLACE: OTHER}),
            "Student 03_23_assignsubmission_file_21_1_manual_loop.py": MINE,
            ". Student04_24_assignsubmission_file/manual_loop.py": MINE,
        }
    ) == {
        "21": ("Student 01", False, MINE),
        "22": ("Stüdent_02", False, OTHER),
        "23": ("Student 03", False, MINE),
        "24": (". Student04", False, MINE),
    }


@pytest.mark.parametrize("path", ["s01", "s01.zip", "s01.py", "class"])
def test_one_student_is_a_class_of_one(tmp_path, path):
    files = {PLACE: MINE, "course/docs/index.md": ""}
    write(tmp_path, {"s01.zip": zipped(files), "s01.py": MINE, f"class/s01/work/{PLACE}": MINE})
    write(tmp_path / "s01", files)
    with ExitStack() as keep:
        (only,) = read_download(tmp_path / path, ["manual_loop.py"], keep).submissions
        assert (only.student, graded(pick_modules(only.entries, [CH02]))) == ("s01", MINE)


def test_a_stray_file_does_not_make_a_class_one_student(tmp_path):
    write(tmp_path, {f"s01/{PLACE}": MINE, f"s02/{PLACE}": MINE, "manual_loop.py": OTHER})
    with ExitStack() as keep:
        found = read_download(tmp_path, ["manual_loop.py"], keep).submissions
    assert {"s01", "s02"} < {each.student for each in found}


@pytest.mark.parametrize(
    ("path", "says"),
    [
        ("absent", "no such"),
        ("empty", "no submissions"),
        ("cut.zip", "damaged"),
        ("a.pdf", "neither"),
    ],
)
def test_a_download_that_cannot_be_read_says_why(tmp_path, path, says):
    write(tmp_path, {"empty/.DS_Store": "", "cut.zip": zipped({PLACE: MINE})[:50], "a.pdf": "%PDF"})
    with ExitStack() as keep, pytest.raises(CourseError, match=says):
        read_download(tmp_path / path, [], keep)

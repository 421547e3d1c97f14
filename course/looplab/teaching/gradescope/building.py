"""Write the zip that an instructor uploads to Gradescope."""

import io
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path

from looplab.catalog import CourseError
from looplab.teaching.assignment import Choices, prepare
from looplab.teaching.handout_files import Files, kit_files
from looplab.teaching.sandbox.launch import Lab

SCRIPTS = ("setup.sh", "run_autograder")
LIBRARIES = ("anthropic", "cloudpickle", "psutil", "pydantic", "pytest")
MARK = "assignment.json"


def write_autograder(file: Path, choices: Choices) -> None:
    """The kit, the proofs, the hidden tests and the list of tests. No solution goes in."""
    if file.is_dir():
        raise CourseError(f"--out {file} is a folder. Name a file, such as autograder.zip.")
    if file.exists() and not _is_autograder(file):
        raise CourseError(f"{file} exists and is not an autograder of ours. Name another file.")
    with tempfile.TemporaryDirectory(prefix="looplab-grade-") as name:
        # Only the instructor's own code runs here.
        lab = Lab(Path(name).resolve(), choices.seed, sandboxed=False)
        files: Files = {MARK: prepare(choices, lab).model_dump_json(indent=1).encode()}
        lab.nursery.close()
        for path in sorted(lab.folder.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                files[f"lab/{path.relative_to(lab.folder).as_posix()}"] = path.read_bytes()
    files |= {name.removeprefix("course/"): data for name, data in kit_files().items()}
    files |= {
        name: files[f"looplab/teaching/gradescope/{name}"].replace(b"\r", b"") for name in SCRIPTS
    }
    files["requirements.txt"] = "".join(f"{each}=={version(each)}\n" for each in LIBRARIES).encode()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(_zipped(files))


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

"""The course as it reaches someone with no checkout: a wheel, a git URL and a handout.

These build and install for real, so they are slow, and pip needs its package index.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from looplab.catalog import chapters, find_chapter
from tests.packaging.leaks import files_of, leaks_in, spoil
from tests.support import CHAPTERS, ROOT, chapter_named, environment, fresh_copy, needs

installs = pytest.mark.skipif(
    not os.environ.get("CI"), reason="it downloads packages: set CI=true to run it"
)


def run(folder, *command, status=0, **env):
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=environment(PYTHONPATH="") | env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=900,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A checkout that a student has worked in."""
    root = fresh_copy(tmp_path_factory.mktemp("packaging") / "dépôt copy")
    litter = shutil.ignore_patterns("__pycache__")
    for name in ("course/looplab", "course/maintain", "tests"):
        shutil.copytree(ROOT / name, root / name, ignore=litter, dirs_exist_ok=True)
    for name in ("README.md", "mkdocs.yml", ".gitignore"):
        shutil.copy(ROOT / name, root)
    spoil(root)
    return root


@pytest.fixture(scope="module")
def dist(checkout):
    """The wheel in `direct`, and in `via-sdist` the sdist and the wheel that is built from it."""
    build = (sys.executable, "-m", "build", "--no-isolation", "--outdir")
    run(checkout, *build, checkout.parent / "direct", "--wheel")
    run(checkout, *build, checkout.parent / "via-sdist")
    return checkout.parent


def unzipped(folder):
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist()}


def handout_from(requirement, folder, *options):
    """Install the kit alone into a folder, and have that copy write a handout."""
    kit, handout = folder / "kit", folder / "cours d'été"
    pip = (
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    )
    run(folder, *pip, "--target", kit, requirement)
    where = "from looplab.teaching.handout import material_root; print(material_root())"
    assert run(folder, sys.executable, "-c", where, PYTHONPATH=str(kit)).startswith(str(kit))
    run(folder, sys.executable, kit / "bin/looplab", "init", handout, *options, PYTHONPATH=str(kit))
    return handout


def test_no_distribution_holds_an_answer(dist):
    wheel = unzipped(dist / "direct")
    assert wheel == unzipped(dist / "via-sdist")
    assert leaks_in(wheel) == []
    for chapter in CHAPTERS:
        name = f"looplab/material/exercises/{chapter.id}/{chapter.module}.py"
        assert wheel[name] == chapter.starter_file.read_bytes()
    with tarfile.open(next(dist.glob("via-sdist/*.tar.gz"))) as sdist:
        assert leaks_in({each.name: sdist.extractfile(each).read() for each in sdist}) == []


@needs("git")
def test_a_wheel_and_a_git_url_give_the_same_handout(checkout, dist, tmp_path_factory):
    git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    for command in (["init"], ["add", "."], ["commit", "-m", "The course"]):
        run(checkout, *git, *command, GIT_CONFIG_GLOBAL=os.devnull)
    from_wheel, from_git = (
        handout_from(source, tmp_path_factory.mktemp("installed"))
        for source in (next(dist.glob("direct/*.whl")), f"git+{checkout.as_uri()}")
    )
    assert files_of(from_wheel) == files_of(from_git)
    assert leaks_in(files_of(from_git)) == []
    assert [each.id for each in chapters(from_git)] == [each.id for each in CHAPTERS]


@pytest.mark.further
@installs
@needs("git")
def test_a_student_takes_one_chapter_in_a_new_environment(dist, tmp_path):
    handout = handout_from(next(dist.glob("direct/*.whl")), tmp_path, "--chapters", "ch03")
    chapter, programs = find_chapter(handout, "ch03"), handout / ".venv/bin"
    solution = chapter_named("ch03").solution_file.read_bytes()

    def student(program, *arguments, **options):
        path = f"{programs}{os.pathsep}{os.environ['PATH']}"
        return run(handout, programs / program, *arguments, PATH=path, **options)

    run(handout, sys.executable, "-m", "venv", ".venv")
    student("pip", "install", "--no-compile", "-e", ".")
    assert "Start here" in student("pytest", status=1)
    assert "no solutions" in student("pytest", "--solutions", status=4)
    assert 'pip install -e ".[labs]"' in student("looplab", "lab", "ch03", status=1)

    chapter.student_file.write_bytes(solution)
    assert "Proved" in student("pytest", "exercises/ch03")

    student("mkdocs", "build", "--strict")
    lessons = (handout / "site/chapters").rglob("*.html")
    assert [lesson.stem for lesson in lessons] == [chapter.page]

    student("pip", "install", "--no-compile", "-e", ".[labs]")
    student("jupyter", "execute", "--inplace", chapter.lab_file, IPYTHONDIR=str(tmp_path))
    assert "Your code passes" in chapter.lab_file.read_text(encoding="utf-8")

    # A fix, by the steps that the handout's README gives.
    assert "nothing newer" in student("looplab", "init", ".", status=1)
    (tmp_path / "newer").mkdir()
    newer = handout_from(next(dist.glob("direct/*.whl")), tmp_path / "newer", "--chapters", "3,4")
    assert "(ch03, ch04)" in student("looplab", "init", ".", PYTHONPATH=str(newer / "course"))
    assert chapter.student_file.read_bytes() == solution

    student("looplab", "reset", "ch03")
    assert chapter.student_file.read_bytes() == chapter.starter_file.read_bytes()
    assert solution in files_of(handout / ".looplab").values()

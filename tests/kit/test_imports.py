"""Imports run one way: from the commands down to the scripted model. `given` stands apart."""

import ast
import subprocess
import sys
from importlib.util import resolve_name

import pytest

from tests.support import ROOT, environment

KIT = ROOT / "course" / "looplab"
# What is not listed, such as `catalog`, is for all to use and may import none of these.
CORE = {"proof", "judge", "execute", "runs", "scripted"}
MAY_IMPORT = {
    "cli": {"student", "teaching", "site", "given", *CORE},
    "lab": {"student"},
    "student": {"site", "given", *CORE},
    "teaching": {"site", "given", *CORE},
    "site": {"student", "given", *CORE},
    "proof": {"judge", "execute", "runs", "scripted"},
    "judge": {"execute", "runs", "scripted"},
    "execute": {"runs", "scripted", "given"},
    "runs": {"scripted"},
    "scripted": set(),
    "given": set(),
}


def imported_by(file):
    package = ".".join(file.parent.relative_to(KIT.parent).parts)
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


def test_every_package_has_its_place():
    assert {file.parent.name for file in KIT.glob("*/__init__.py")} <= set(MAY_IMPORT)


def test_imports_run_one_way():
    wrong = []
    for file in KIT.rglob("*.py"):
        layer = file.relative_to(KIT).parts[0].removesuffix(".py")
        banned = set(MAY_IMPORT) - MAY_IMPORT.get(layer, set()) - {layer}
        for top, *rest in imported_by(file):
            outside = top in ("maintain", "tests", "solutions", "exercises")
            if outside or (top == "looplab" and banned.intersection(rest[:1])):
                wrong.append(f"{file.relative_to(KIT)} imports {'.'.join([top, *rest])}")
    assert not wrong


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("looplab.cli", {"anthropic", "pytest"}),
        ("looplab.scripted, looplab.given", {"pytest", "looplab.proof"}),
    ],
)
def test_an_import_brings_nothing_heavy_that_it_can_do_without(module, absent):
    command = [sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"]
    assert not absent & set(subprocess.check_output(command, encoding="utf-8").split())


SDK_NAMES = """
import anthropic, anthropic.resources
client = anthropic.Anthropic(api_key="none", base_url="http://127.0.0.1:1")
print(type(client.beta.files), type(client.beta.with_raw_response.agents))
print(anthropic.types.message_create_params, hasattr(anthropic.types, "no_such_name"))
from looplab.scripted import HttpError, ScriptedModel
error = HttpError(429, details={"error_code": "ramp_limit_exceeded"})
try:
    ScriptedModel([error]).client.messages.create(
        model="a", max_tokens=1, messages=[{"role": "user", "content": "b"}]
    )
except anthropic.RateLimitError as raised:
    print(type(raised), raised.details)
for package in (anthropic.types, anthropic.types.beta, anthropic.resources, anthropic):
    exec(f"from {package.__name__} import *", names := {})
    print(sorted((k, v.__module__) for k, v in names.items() if isinstance(v, type)))
"""


def test_the_quick_import_gives_the_sdks_own_names():
    usual, quick = (
        subprocess.check_output([sys.executable, "-c", first + SDK_NAMES], env=environment())
        for first in ("", "import looplab.execute.sdk_import")
    )
    assert quick == usual

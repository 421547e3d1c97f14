"""The faults of a draft that show only in the source of the function that saves it."""

import ast
from collections.abc import Iterator

TEMPORARY = {"mkstemp", "mkdtemp", "gettempdir", "NamedTemporaryFile", "TemporaryDirectory"}
BESIDE = "Make the draft in the file's own folder: a rename cannot cross from one disk to another."
CTRL_C = (
    "leaves its draft behind after Ctrl-C, since its `except` does not catch KeyboardInterrupt. "
    "Remove the draft in a `finally`."
)


def faults_in(function: ast.FunctionDef) -> Iterator[str]:
    """What is wrong with a function, if it renames a file."""
    drafts = [draft for name, call in _calls(function) if (draft := _renamed(name, call))]
    if not drafts:
        return
    for name, call in _calls(function):
        has_dir = len(call.args) > 2 or any(each.arg in ("dir", None) for each in call.keywords)
        if name in TEMPORARY and not has_dir:
            yield f"puts its draft in the temporary folder, by `{name}`. {BESIDE}"
    if any(_has_no_folder(draft, function) for draft in drafts):
        yield f"gives its draft a name and no folder, so it is in the working folder. {BESIDE}"
    tries = [node for node in ast.walk(function) if isinstance(node, ast.Try)]
    cleaners = [each for node in tries for each in node.handlers if _removes(each)]
    if cleaners and not any(node.finalbody for node in tries) and not any(map(_wide, cleaners)):
        yield CTRL_C


def _calls(tree: ast.AST) -> list[tuple[str, ast.Call]]:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [(ast.unparse(call.func).rpartition(".")[2], call) for call in calls]


def _renamed(name: str, call: ast.Call) -> str | None:
    """The source text for the file that a call renames, if it renames one."""
    if name not in ("move", "rename", "replace") or not call.args:
        return None
    owner = ast.unparse(call.func).rpartition(".")[0]
    if owner in ("os", "shutil", ""):
        return ast.unparse(call.args[0])
    return owner if len(call.args) == 1 else None  # A string's `replace` takes two.


def _has_no_folder(variable: str, function: ast.FunctionDef) -> bool:
    """Whether a variable is set once, from a random name and nothing else."""
    nodes = list(ast.walk(function))
    stores = [each.id for each in nodes if isinstance(each, ast.Name) and _is_set(each)]
    for node in nodes:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == variable:
            used = {each.id for each in ast.walk(node.value) if isinstance(each, ast.Name)}
            return stores.count(variable) == 1 and used - {"Path", "str"} in ({"uuid"}, {"uuid4"})
    return False


def _is_set(name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Store)


def _removes(handler: ast.ExceptHandler) -> bool:
    return any(name in ("unlink", "remove") for name, _ in _calls(handler))


def _wide(handler: ast.ExceptHandler) -> bool:
    """Whether an `except` catches Ctrl-C."""
    caught = ast.unparse(handler.type) if handler.type else "BaseException"
    return "BaseException" in caught or "KeyboardInterrupt" in caught

"""The faults of a draft that show only in the source of the function that saves it."""

import ast
from collections.abc import Collection, Iterator

TEMPORARY = {"mkstemp", "mkdtemp", "gettempdir", "NamedTemporaryFile", "TemporaryDirectory"}
BESIDE = "Make the draft in the file's own folder: a rename cannot cross from one disk to another."
CTRL_C = (
    "leaves its draft behind after Ctrl-C, since its `except` does not catch KeyboardInterrupt. "
    "Remove the draft in a `finally`."
)
TOO_LATE = (
    "{} its draft before the `try` that removes it, so a full disk or Ctrl-C at that moment would "
    "leave the draft behind. Do that inside the `try`."
)
EARLY = dict.fromkeys(("write", "write_bytes", "write_text"), "writes")
EARLY |= dict.fromkeys(("copymode", "copystat", "chmod"), "sets the permissions of")
REMOVERS = {"unlink", "remove", "rmtree"}


def faults_in(module: ast.AST) -> Iterator[str]:
    """What is wrong with each function that renames a file."""
    functions = [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]
    helpers = {each.name for each in functions if _uses(each, REMOVERS) and not _drafts(each)}
    for function in functions:
        if _drafts(function):
            faults = [*_misplaced(function), *_left_behind(function, REMOVERS | helpers)]
            yield from (f"`{function.name}` {fault}" for fault in faults)


def _misplaced(function: ast.FunctionDef) -> Iterator[str]:
    for name, call in _calls(function):
        has_dir = len(call.args) > 2 or any(each.arg in ("dir", None) for each in call.keywords)
        if name in TEMPORARY and not has_dir:
            yield f"puts its draft in the temporary folder, by `{name}`. {BESIDE}"
    if any(_has_no_folder(draft, function) for draft in _drafts(function)):
        yield f"gives its draft a name and no folder, so it is in the working folder. {BESIDE}"


def _left_behind(function: ast.FunctionDef, removers: Collection[str]) -> Iterator[str]:
    tries = [node for node in ast.walk(function) if isinstance(node, ast.Try)]
    handlers = [each for node in tries for each in node.handlers if _uses(each, removers)]
    finals = [each for node in tries for each in node.finalbody if _uses(each, removers)]
    if handlers and not finals and not any(map(_wide, handlers)):
        yield CTRL_C
    clean_ups = [*handlers, *finals]
    guards = [node for node in tries if any(x in clean_ups for x in node.handlers + node.finalbody)]
    for statement in function.body if guards else []:
        nodes = list(ast.walk(statement))
        if isinstance(statement, ast.FunctionDef) or any(each in guards for each in nodes):
            break
        if not any(isinstance(each, ast.Return) for each in nodes):  # That is another way to save.
            yield from (TOO_LATE.format(EARLY[x]) for x, _ in _calls(statement) if x in EARLY)


def _uses(tree: ast.AST, names: Collection[str]) -> bool:
    return any(name in names for name, _ in _calls(tree))


def _drafts(function: ast.FunctionDef) -> list[str]:
    return [draft for name, call in _calls(function) if (draft := _renamed(name, call))]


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
            random = used - {"Path", "str"} in ({"uuid"}, {"uuid4"})
            return stores.count(variable) == 1 and random and "'/" not in ast.unparse(node.value)
    return False


def _is_set(name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Store)


def _wide(handler: ast.ExceptHandler) -> bool:
    """Whether an `except` catches Ctrl-C."""
    caught = ast.unparse(handler.type) if handler.type else "BaseException"
    return "BaseException" in caught or "KeyboardInterrupt" in caught

"""What only the module's source can show.

Under the grader, a function reaches the module without its globals, and comes back without its
signature.
"""

import ast

from looplab.proof import Stage

RAW = {"__annotations__", "return_annotation", "get_annotations"}
RESOLVING = {"get_type_hints", "eval_str", "eval", "__globals__", "__module__", "validate_call"}


def _names_used(stage: Stage) -> set[str]:
    """Each variable, attribute, keyword and string. An import counts only if it is renamed."""
    used = set()
    for node in ast.walk(stage.tree):
        match node:
            case ast.Name(name) | ast.Attribute(_, name) | ast.keyword(str(name)):
                used.add(name)
            case ast.Constant(str(name)) | ast.alias(name, str()):
                used.add(name)
    return used


def leaves_annotations_in_quotes(stage: Stage) -> bool:
    used = _names_used(stage)
    return bool(used & RAW) and not used & RESOLVING


def sets_a_signature(stage: Stage) -> bool:
    """Whether it does by hand what `wraps` does for a signature."""
    return bool(_names_used(stage) & {"__signature__", "__wrapped__"})

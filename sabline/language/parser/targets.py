"""What may be assigned to or deleted. A target is read as an expression first, since only what follows tells."""

from __future__ import annotations

import ast

from sabline.errors import ProgramError
from sabline.language.parser.tokens import invalid, too_large

_STORE, _DELETE = ast.Store(), ast.Del()
_MAX_BEFORE_STAR = 255

_DESCRIPTIONS: dict[type[ast.expr], str] = {
    ast.Call: "a call",
    ast.Constant: "a literal",
    ast.JoinedStr: "an f-string",
    ast.Compare: "a comparison",
    ast.Lambda: "a lambda",
    ast.Dict: "a dict",
    ast.Set: "a set",
    ast.Tuple: "a tuple",
    ast.List: "a list",
    ast.Starred: "a starred expression",
}
_TARGETS = "a name, an attribute `a.b` or an item `a[k]`"


def as_target(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.Tuple | ast.List):
        _check_stars(node.elts)
        for element in node.elts:
            as_target(element)
    elif isinstance(node, ast.Starred):
        as_target(node.value)
    elif not isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
        raise _not_a_target(node, "assign to {}", f"assign to {_TARGETS}; to compare, write `==`")
    node.ctx = _STORE
    return node


def as_single_target(node: ast.expr, action: str) -> ast.Name | ast.Attribute | ast.Subscript:
    """`action` has `{}` where the description of a wrong target goes."""
    if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
        raise _not_a_target(node, action, f"write one statement for each target, which is {_TARGETS}")
    node.ctx = _STORE
    return node


def as_deleted(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.Tuple | ast.List):
        for element in node.elts:
            as_deleted(element)
    elif not isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
        raise _not_a_target(node, "delete {}", f"delete {_TARGETS}")
    node.ctx = _DELETE
    return node


def _check_stars(elements: list[ast.expr]) -> None:
    stars = [place for place, element in enumerate(elements) if isinstance(element, ast.Starred)]
    if len(stars) > 1:
        raise invalid(elements[stars[1]], "only one target can be starred", "keep one `*`, and slice what it collects")
    if stars and stars[0] > _MAX_BEFORE_STAR:
        message = f"more than {_MAX_BEFORE_STAR} targets stand before the starred one"
        raise too_large(elements[stars[0]], message, "keep the values in a list, and index it")


def _not_a_target(node: ast.expr, action: str, help: str) -> ProgramError:
    return invalid(node, "cannot " + action.format(_DESCRIPTIONS.get(type(node), "this expression")), help)

"""The last check on the emitted tree, so that a fault in the compiler is an error and not a way out.

It also gives each node the position of the statement that it is in, which CPython requires.
"""

from __future__ import annotations

import ast
from typing import Any

from sabline.runtime.frames import FUNCTION_PREFIX, INTERNAL_PREFIX, LABEL_PREFIX, VALUE_PREFIX

_PLACED: frozenset[type[ast.AST]] = frozenset({
    ast.FunctionDef, ast.AsyncFunctionDef, ast.Return, ast.Delete, ast.Assign, ast.AugAssign, ast.For, ast.AsyncFor,
    ast.If, ast.Raise, ast.Try, ast.ExceptHandler, ast.Global, ast.Nonlocal, ast.Expr, ast.Pass, ast.Break,
    ast.Continue, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.IfExp, ast.Dict, ast.Await, ast.Yield, ast.YieldFrom,
    ast.Compare, ast.Call, ast.JoinedStr, ast.FormattedValue, ast.Constant, ast.Attribute, ast.Subscript, ast.Starred,
    ast.Name, ast.List, ast.Tuple, ast.arg, ast.keyword, ast.arguments, ast.NamedExpr, ast.Slice,
})  # fmt: skip
_CHILDREN = {kind: [name for name in kind._fields if name not in ("ctx", "op", "ops")] for kind in _PLACED}

_ATTRIBUTES = frozenset(
    {"append", "get", "invoke", "key_labels", "labels", "shape", "steered", "touched", "unsteady_sets"}
)
_CONSTANTS = frozenset({str, bytes, int, float, complex, bool, type(None), type(...)})
_PREFIXES = (INTERNAL_PREFIX, VALUE_PREFIX, LABEL_PREFIX, FUNCTION_PREFIX)


class CompilerFault(Exception):
    pass


def verify(module: ast.Module) -> None:
    for node in module.body:
        _verify(node, {}, frozenset())


def _verify(node: Any, position: dict[str, int], parameters: frozenset[str]) -> None:
    kind, fields = type(node), node.__dict__
    if kind is ast.Name:
        if not node.id.startswith(_PREFIXES) and not (node.id in parameters and type(node.ctx) is ast.Load):
            raise CompilerFault(f"the name {node.id!r} was not renamed")
    elif kind is ast.Constant:
        if type(node.value) not in _CONSTANTS:
            raise CompilerFault(f"a constant of type {type(node.value).__name__}")
    elif kind not in _PLACED:
        raise CompilerFault(f"a node of kind {kind.__name__}")
    else:
        if "lineno" in fields and isinstance(node, ast.stmt):
            position = {name: fields[name] for name in node._attributes}
        if kind is ast.Attribute and node.attr not in _ATTRIBUTES:
            raise CompilerFault(f"the attribute {node.attr!r}")
        if kind is ast.FunctionDef or kind is ast.AsyncFunctionDef:
            declared = node.args
            every = [*declared.posonlyargs, *declared.args, *declared.kwonlyargs, declared.vararg, declared.kwarg]
            parameters = frozenset(parameter.arg for parameter in every if parameter)
        for name in _CHILDREN[kind]:
            children = fields.get(name)
            if type(children) is list:
                for child in children:
                    if isinstance(child, ast.AST):
                        _verify(child, position, parameters)
            elif isinstance(children, ast.AST):
                _verify(children, position, parameters)
    fields.update(position)

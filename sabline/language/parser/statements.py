"""Builders for statements."""

from __future__ import annotations

import ast

from sabline.errors import Span
from sabline.language.parser.building import builds, placed
from sabline.language.parser.expressions import BINARY, Arguments
from sabline.language.parser.targets import as_deleted, as_single_target, as_target
from sabline.language.parser.tokens import Token, invalid, span_of

Block = list[ast.stmt]
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@builds
def module(at: Span, *body: ast.stmt) -> ast.Module:
    return ast.Module(list(body), [])


@builds
def block(at: Span, *body: ast.stmt) -> Block:
    return list(body)


@builds
def expression_statement(at: Span, value: ast.expr) -> ast.Expr:
    return placed(at, ast.Expr(value))


@builds
def assignment(at: Span, *sides: ast.expr) -> ast.Assign:
    return placed(at, ast.Assign([as_target(side) for side in sides[:-1]], sides[-1]))


@builds
def annotated_assignment(at: Span, target: ast.expr, annotation: ast.expr, value: ast.expr | None) -> ast.AnnAssign:
    is_bare_name = isinstance(target, ast.Name) and span_of(target)[:2] == at[:2]
    return placed(at, ast.AnnAssign(as_single_target(target, "annotate {}"), annotation, value, int(is_bare_name)))


@builds
def augmented_assignment(at: Span, target: ast.expr, operator: Token, value: ast.expr) -> ast.AugAssign:
    single = as_single_target(target, f"use `{operator.kind}` on {{}}")
    return placed(at, ast.AugAssign(single, BINARY[operator.kind.removesuffix("=")], value))


@builds
def del_statement(at: Span, *targets: ast.expr) -> ast.Delete:
    return placed(at, ast.Delete([as_deleted(target) for target in targets]))


@builds
def pass_statement(at: Span) -> ast.Pass:
    return placed(at, ast.Pass())


@builds
def break_statement(at: Span) -> ast.Break:
    return placed(at, ast.Break())


@builds
def continue_statement(at: Span) -> ast.Continue:
    return placed(at, ast.Continue())


@builds
def return_statement(at: Span, value: ast.expr | None) -> ast.Return:
    return placed(at, ast.Return(value))


@builds
def raise_statement(at: Span, exception: ast.expr | None, cause: ast.expr | None) -> ast.Raise:
    return placed(at, ast.Raise(exception, cause))


@builds
def assert_statement(at: Span, test: ast.expr, message: ast.expr | None) -> ast.Assert:
    return placed(at, ast.Assert(test, message))


@builds
def global_statement(at: Span, *names: Token) -> ast.Global:
    return placed(at, ast.Global([name.value for name in names]))


@builds
def nonlocal_statement(at: Span, *names: Token) -> ast.Nonlocal:
    return placed(at, ast.Nonlocal([name.value for name in names]))


@builds
def import_statement(at: Span, *modules: ast.alias) -> ast.Import:
    return placed(at, ast.Import(list(modules)))


@builds
def from_statement(at: Span, source: str, *names: ast.alias) -> ast.ImportFrom:
    path = source.lstrip(".")
    return placed(at, ast.ImportFrom(path or None, list(names), len(source) - len(path)))


@builds
def import_source(at: Span, *parts: Token | str) -> str:
    return "".join(part.kind if isinstance(part, Token) else part for part in parts)


@builds
def dotted_name(at: Span, *names: Token) -> str:
    return ".".join(name.value for name in names)


@builds
def imported_module(at: Span, path: str, alias: Token | None) -> ast.alias:
    return placed(at, ast.alias(path, alias.value if alias else None))


@builds
def imported_name(at: Span, name: Token, alias: Token | None) -> ast.alias:
    return imported_module(at, name.value, alias)


@builds
def everything(at: Span) -> ast.alias:
    return imported_module(at, "*", None)


@builds
def if_statement(at: Span, test: ast.expr, body: Block, otherwise: Block | None) -> ast.If:
    return placed(at, ast.If(test, body, otherwise or []))


@builds
def elif_block(at: Span, test: ast.expr, body: Block, otherwise: Block | None) -> Block:
    return [if_statement(at, test, body, otherwise)]


@builds
def while_statement(at: Span, test: ast.expr, body: Block, otherwise: Block | None) -> ast.While:
    return placed(at, ast.While(test, body, otherwise or []))


@builds
def for_statement(
    at: Span, is_async: Token | None, target: ast.expr, source: ast.expr, body: Block, otherwise: Block | None
) -> ast.stmt:
    kind = ast.AsyncFor if is_async else ast.For
    return placed(at, kind(as_target(target), source, body, otherwise or []))


@builds
def with_statement(at: Span, is_async: Token | None, items: list[ast.withitem], body: Block) -> ast.stmt:
    kind = ast.AsyncWith if is_async else ast.With
    return placed(at, kind(items, body))


@builds
def with_items(at: Span, *items: ast.withitem) -> list[ast.withitem]:
    return list(items)


@builds
def with_item(at: Span, manager: ast.expr, target: ast.expr | None) -> ast.withitem:
    return ast.withitem(manager, as_target(target) if target else None)


@builds
def try_statement(
    at: Span, body: Block, clauses: list[ast.ExceptHandler], otherwise: Block | None, final: Block | None
) -> ast.Try:
    return placed(at, ast.Try(body, clauses, otherwise or [], final or []))


@builds
def try_finally_statement(at: Span, body: Block, final: Block) -> ast.Try:
    return try_statement(at, body, [], None, final)


@builds
def handlers(at: Span, *clauses: ast.ExceptHandler) -> list[ast.ExceptHandler]:
    for clause in clauses[:-1]:
        if clause.type is None:
            keyword = Span(clause.lineno, clause.col_offset, clause.lineno, clause.col_offset + len("except"))
            raise invalid(keyword, "a bare `except:` must be the last", "move it below the other `except` clauses")
    return list(clauses)


@builds
def handler(at: Span, caught: ast.expr | None, name: Token | None, body: Block) -> ast.ExceptHandler:
    return placed(at, ast.ExceptHandler(caught, name.value if name else None, body))


@builds
def function_definition(
    at: Span, is_async: Token | None, name: Token, parameters: ast.arguments, returns: ast.expr | None, body: Block
) -> ast.stmt:
    kind = ast.AsyncFunctionDef if is_async else ast.FunctionDef
    return placed(at, kind(name.value, parameters, body, [], returns))


@builds
def class_definition(at: Span, name: Token, given: Arguments | None, body: Block) -> ast.ClassDef:
    bases, keywords = given or ([], [])
    return placed(at, ast.ClassDef(name.value, bases, keywords, body, []))


@builds
def decorated(at: Span, *parts: ast.expr | Definition) -> Definition:
    definition = parts[-1]
    assert isinstance(definition, Definition)
    definition.decorator_list = [part for part in parts if isinstance(part, ast.expr)]
    return definition

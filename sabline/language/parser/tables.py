"""The LALR tables as plain data: Lark builds them from the grammar, and a private cache keeps them."""

from __future__ import annotations

import marshal
import os
import sys
from importlib.util import find_spec, source_hash
from typing import Any, NamedTuple

from sabline.language.parser import cache


class Production(NamedTuple):
    symbol: str
    length: int
    builder: str | None
    """None for a rule whose values are handed on as they are."""
    children: tuple[tuple[int | None, bool], ...]
    """For each argument of the builder: its place in the rule (None if absent), and whether it is a list to splice."""
    renames: bool
    """Whether the rule only gives one symbol another name."""


class Tables(NamedTuple):
    actions: list[dict[str, int]]
    """By state and symbol: a state to go to, or `~n` to reduce by production n."""
    productions: list[Production]
    start: int
    accept: int


def load() -> Tables:
    grammar = _read(_grammar_path())
    name = f"tables-{_fingerprint(grammar)}"
    stored = cache.read(name)
    if stored is not None:
        actions, productions, start, accept = marshal.loads(stored)
        return Tables(actions, [Production(*production) for production in productions], start, accept)
    tables = build(grammar.decode())
    cache.write(name, marshal.dumps((tables.actions, [*map(tuple, tables.productions)], tables.start, tables.accept)))
    return tables


def build(grammar: str) -> Tables:
    from lark import Lark
    from lark.lexer import Lexer
    from lark.parsers.lalr_analysis import Shift

    class NoLexer(Lexer):
        def __init__(self, configuration: object) -> None: ...
        def lex(self, *arguments: Any) -> Any: ...

    # `strict` makes a shift/reduce conflict an error, where Lark would otherwise shift in silence.
    lark = Lark(grammar, parser="lalr", lexer=NoLexer, start="module", strict=True, maybe_placeholders=True)
    table = lark.parse_interactive("").parser_state.parse_conf
    spellings = {terminal.name: terminal.pattern.value for terminal in lark.terminals}
    numbers = {rule: number for number, rule in enumerate(lark.rules)}
    actions = [
        {
            _plain(spellings.get(symbol, symbol)): target if action is Shift else ~numbers[target]
            for symbol, (action, target) in table.states[state].items()
        }
        for state in range(len(table.states))
    ]
    return Tables(actions, [_production(rule) for rule in lark.rules], table.start_state, table.end_state)


def _production(rule: Any) -> Production:
    children: list[tuple[int | None, bool]] = []
    symbols = enumerate(rule.expansion)
    for absent in rule.options.empty_indices or [False] * len(rule.expansion):
        if absent:
            children.append((None, False))
            continue
        place, symbol = next(symbols)
        if not symbol.is_term:
            children.append((place, symbol.name.startswith("_")))
        elif rule.options.keep_all_tokens or not symbol.filter_out:
            children.append((place, False))
    name = rule.origin.name
    handed_on = name.startswith("_") or (rule.options.expand1 and not rule.alias)
    builder = None if handed_on else _plain(rule.alias or name)
    renames = handed_on and len(rule.expansion) == 1 and not name.startswith("_")
    return Production(_plain(name), len(rule.expansion), builder, tuple(children), renames)


def _plain(name: str) -> str:
    """Lark's names are a subclass of str, which marshal refuses."""
    return sys.intern(str(name))


def _grammar_path() -> str:
    language = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    installed = os.path.join(language, "sabline.lark")
    checkout = os.path.join(os.path.dirname(os.path.dirname(language)), "grammar", "sabline.lark")
    return installed if os.path.exists(installed) else checkout


def _fingerprint(grammar: bytes) -> str:
    """Covers all that the tables depend on. Lark's version is in its `__init__`, which is read and not imported."""
    lark = find_spec("lark")
    sources = [_read(path) for path in (__file__, lark and lark.origin) if path]
    return source_hash(b"\0".join([grammar, sys.version.encode(), *sources])).hex()


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()

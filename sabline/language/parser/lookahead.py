"""The three choices that need more than one token of lookahead: `match`, `case` and `with (`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from sabline.language.parser.tokens import CLOSERS, END, Token

LINE_BREAKS = frozenset({"_NEWLINE", "_INDENT", "_DEDENT"})


def settle(tokens: Iterator[Token]) -> Iterator[Token]:
    """`tokens`, with soft keywords and the bracket around the items of a `with` given kinds of their own."""
    in_match = [False]
    opens_match = False
    for token in tokens:
        if token.kind == "_INDENT":
            in_match.append(opens_match)
        elif token.kind == "_DEDENT":
            in_match.pop()
        opens_match = False
        if token.kind in ("with", "async") or _is_word(token, "match"):
            line = [token, *rest_of_line(tokens)]
            # No other statement that begins with a name can end with a colon.
            opens_match = token.kind == "NAME" and line[-2].kind == ":" and len(line) > 3
            if opens_match:
                line[0] = token._replace(kind="match")
            _mark_with_items(line)
            yield from line
            continue
        yield token._replace(kind="case") if in_match[-1] and _is_word(token, "case") else token
        if token.kind not in LINE_BREAKS:
            yield from rest_of_line(tokens)


def rest_of_line(tokens: Iterator[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        if token.kind in ("_NEWLINE", END):
            return


def _is_word(token: Token, word: str) -> bool:
    return token.kind == "NAME" and token.value == word


def _mark_with_items(line: list[Token]) -> None:
    """`with (a, b):` has two items, while `with (a, b) as c:`, `with ():` and `with (a := b):` have one."""
    opening = 2 if line[0].kind == "async" else 1
    if [token.kind for token in line[opening - 1 : opening + 1]] != ["with", "("]:
        return
    depth = lambdas = 0
    for token, following in pairwise(line[opening:]):
        depth += (token.kind in CLOSERS) - (token.kind in CLOSERS.values())
        if depth == 0:
            if following.kind == ":":
                line[opening] = line[opening]._replace(kind="_WITH_ITEMS_OPEN")
            return
        if depth == 1:
            lambdas += (token.kind == "lambda") - (token.kind == ":")
            begins_tuple = (token.kind, following.kind) in (("(", ")"), ("(", "*"), (",", "*")) and not lambdas
            if begins_tuple or token.kind in ("for", "yield", ":="):
                return

"""From a token that the grammar cannot take to an error that says what to write instead."""

from __future__ import annotations

from collections.abc import Callable, Collection

from sabline.errors import ProgramError, Span, nearest
from sabline.language.parser.lookahead import LINE_BREAKS
from sabline.language.parser.scene import OPERAND_ENDS, OPERAND_STARTS, Scene
from sabline.language.parser.tokens import CLOSERS, END, KEYWORDS, Token, invalid, quoted, unsupported

_HEADERS = frozenset({"if", "elif", "else", "while", "for", "with", "try", "except", "finally", "def", "class", "case"})
_CONTINUES = {"elif": "`if`", "else": "`if`, loop or `try`", "except": "`try`", "finally": "`try`"}

_FOREIGN_OPERATORS = {
    "&&": "write `and`",
    "||": "write `or`",
    "===": "write `==`",
    "!==": "write `!=`",
    "<>": "write `!=`",
    "=<": "write `<=`",
    "=>": "write `>=` to compare, or `lambda x: …` for a function",
    "++": "write `x += 1`",
    "--": "write `x -= 1`",
}
_FOREIGN_WORDS = {
    **dict.fromkeys(("let", "const", "var"), "assign with no keyword: `x = 1`"),
    **dict.fromkeys(("function", "func", "fn"), "write `def name(parameters):` and an indented block"),
    **dict.fromkeys(("elseif", "elsif"), "write `elif`"),
    "catch": "write `except Exception as error:`",
    "throw": "write `raise`",
    "switch": "write `match value:` with `case` blocks, or `if` and `elif`",
    "new": "call the class with no keyword: `Thing()`",
}


def diagnose(shifted: list[Token], token: Token, following: list[Token], expected: Collection[str]) -> ProgramError:
    scene = Scene(shifted, token, following, expected)
    return next(filter(None, (explain(scene) for explain in _EXPLANATIONS)), None) or _unexpected(scene)


def _blocks(scene: Scene) -> ProgramError | None:
    if scene.kind == "_INDENT":
        help = "line it up with the statement before it, or put a long expression in parentheses to go on over lines"
        return invalid(scene.token, "this line is indented, but no block begins here", help)
    if "_INDENT" in scene.expected and len(scene.expected) == 1:
        message = f"expected an indented block after the `:` on line {scene.earlier[-1].span.line}"
        return invalid(scene.token, message, "indent the lines of the block, or write `pass` for an empty one")
    if scene.before:
        return None
    if "except" in scene.expected and "NAME" not in scene.expected:
        help = "add `except Exception as error:` or `finally:`, lined up with the `try`"
        return invalid(scene.token, "the `try` block above has no `except` or `finally`", help)
    if "case" in scene.expected and "NAME" not in scene.expected:
        return invalid(scene.token, "only `case` blocks can stand inside a `match`", "write `case _:` for the rest")
    if scene.kind in _CONTINUES and scene.next != "=":
        help = f"line it up with its {_CONTINUES[scene.kind]}, with no other statement between them at that indentation"
        return invalid(scene.token, f"this `{scene.kind}` continues no {_CONTINUES[scene.kind]}", help)
    return None


def _other_pythons(scene: Scene) -> ProgramError | None:
    first, count = scene.first, len(scene.before)
    if scene.kind == "*" and scene.previous.kind == "except":
        return unsupported(_both(scene), "`except*` is not in the language", "write `except`, with no star")
    if count == 1 and first.value == "type" and scene.kind == "NAME" and scene.next in ("=", "["):
        help = f"write a plain assignment: {quoted(f'{scene.token.value} = …')}"
        return unsupported(_both(scene), "the `type` statement needs Python 3.12, and the language is 3.11", help)
    if scene.kind == "[" and count > 1 and scene.before[-2].kind in ("def", "class"):
        help = "leave out the square brackets and what they hold: annotations are never evaluated"
        return unsupported(scene.token, "type parameters need Python 3.12, and the language is 3.11", help)
    if scene.previous.kind == "NAME" and scene.previous.value == "print" and scene.kind in OPERAND_STARTS:
        return invalid(_both(scene), "`print` is a function, and needs parentheses", "write `print(…)`")
    if first.kind == "except" and scene.kind == "," and not scene.open:
        help = "write `except (ValueError, KeyError) as error:`"
        return invalid(scene.token, "several exception types need parentheses", help)
    return None


def _other_languages(scene: Scene) -> ProgramError | None:
    at = len(scene.before)
    for left, right in (scene.line[start : start + 2] for start in (at - 1, at - 2) if start >= 0):
        operator = left.kind + right.kind
        if operator in _FOREIGN_OPERATORS and left.span[2:] == right.span[:2]:
            span = Span(*left.span[:2], *right.span[2:])
            return invalid(span, f"`{operator}` is not an operator in Python", _FOREIGN_OPERATORS[operator])
    if (scene.kind == "//" and "NAME" in scene.expected) or (not at and (scene.kind, scene.next) == ("/", "*")):
        return invalid(scene.token, "this is not how a comment begins in Python", "begin a comment with `#`")
    if not at and scene.kind == ">>":
        return invalid(
            scene.token, "`>>>` is a prompt, and no part of a program", "remove the prompts and their output"
        )
    if (scene.previous.kind, scene.kind) == ("else", "if") and at == 1:
        return invalid(_both(scene), "`else if` is not Python", "write `elif`")
    word = scene.first if _ends_in_colon(scene) else scene.previous
    if word.kind == "NAME" and word.value in _FOREIGN_WORDS and scene.kind in (*OPERAND_STARTS, "_NEWLINE"):
        return invalid(word, f"`{word.value}` is not a keyword in Python", _FOREIGN_WORDS[word.value])
    return None


def _keyword_as_name(scene: Scene) -> ProgramError | None:
    assigned = scene.kind == "=" and scene.previous.kind in KEYWORDS - {"None", "True", "False"}
    word = scene.previous if assigned else scene.token
    if word.kind not in KEYWORDS:
        return None
    if assigned or scene.next == "=":
        in_call = scene.bracket == "call" and scene.first.kind != "def"
        help = f'pass it as **{{"{word.kind}": value}}' if in_call else f"choose another name, such as `{word.kind}_`"
    elif scene.previous.kind == ".":
        help = f'if this is a dict, write value["{word.kind}"]'
    elif scene.previous.kind in ("def", "class", "as", "for") or (
        scene.first.kind == "def" and scene.next in (",", ")", ":")
    ):
        help = f"choose another name, such as `{word.kind}_`"
    else:
        return None
    return invalid(word, f"`{word.kind}` is a keyword, and cannot be used as a name", help)


def _assignment_in_expression(scene: Scene) -> ProgramError | None:
    if scene.kind == ":=":
        help = "write `x = value` as a statement, or `(x := value)` in parentheses, with a plain name on the left"
        return invalid(scene.token, "`:=` cannot stand here", help)
    if scene.kind != "=" or scene.previous.kind not in OPERAND_ENDS:
        return None
    if scene.bracket == "{":
        return invalid(scene.token, "`=` cannot stand in a dict", 'write `{"key": value}`; to compare, write `==`')
    if scene.bracket == "call" and scene.first.kind != "def":
        help = 'write `name=value` with no quotes, or **{"any key": value}; to compare, write `==`'
        return invalid(scene.token, "only a plain name can stand before `=` in a call", help)
    return invalid(scene.token, "`=` assigns, and cannot stand here", "to compare, write `==`")


def _comprehensions_and_conditionals(scene: Scene) -> ProgramError | None:
    if "else" in scene.expected and scene.kind not in OPERAND_STARTS and scene.in_bracket("if") and _lacks_else(scene):
        help = "write `a if condition else b`"
        if scene.kind == "for":
            help += "; to filter, put the `if` last: `[x for x in items if condition]`"
        return invalid(scene.token, "this conditional expression has no `else`", help)
    if not scene.open:
        return None
    if scene.kind == "else" and scene.in_bracket("for"):
        help = "put the choice first: `[a if condition else b for x in items]`"
        return invalid(scene.token, "the `if` of a comprehension only filters, and takes no `else`", help)
    if (
        scene.kind == "for"
        and scene.before[scene.open[-1] + 1 :]
        and scene.before[scene.open[-1] + 1].kind in ("*", "**")
    ):
        help = "use a second `for`: `[x for row in rows for x in row]`"
        return invalid(scene.token, "a comprehension cannot unpack with a star", help)
    if (scene.kind == "for" and scene.in_bracket(",")) or (scene.kind == "," and scene.in_bracket("for")):
        if scene.bracket == "call":
            message = "a generator expression needs its own parentheses, unless it is the only argument"
            return invalid(scene.token, message, "write `f((x for x in items), other)`")
        message = "a tuple in a comprehension needs parentheses"
        return invalid(scene.token, message, "write `[(a, b) for a in (1, 2)]`")
    return None


def _lacks_else(scene: Scene) -> bool:
    """Whether the innermost bracket, or else the statement, has an `if` that begins a conditional and is still open."""
    depth = 0
    for token in reversed(scene.before[scene.open[-1] + 1 if scene.open else 1 :]):
        depth += (token.kind in CLOSERS.values()) - (token.kind in CLOSERS)
        if not depth and token.kind in ("if", "else"):
            return token.kind == "if" and not scene.in_bracket("for")
    return False


def _headers(scene: Scene) -> ProgramError | None:
    first, at = scene.first, len(scene.before)
    ends_in_colon = _ends_in_colon(scene)
    if first.kind == "NAME" and at:
        if first.value == "match" and at == 1 and scene.kind in OPERAND_STARTS:
            return invalid(scene.line[-1], "expected `:` at the end of this `match`", "write `match value:`")
        if first.value == "case" and ends_in_colon:
            return invalid(first, "this `case` is not directly inside a `match`", "indent it under `match value:`")
        statements = KEYWORDS - {"None", "True", "False", "and", "as", "in", "is", "not", "or"}
        misplaced = ends_in_colon or (at == 1 and scene.kind in OPERAND_STARTS)
        if misplaced and (keyword := nearest(first.value, statements)):
            return invalid(first, f"{quoted(first.value)} is not a keyword", f"did you mean `{keyword}`?")
    if first.kind not in _HEADERS or scene.open or not at:
        return None
    if first.kind == "def" and "(" in scene.expected and len(scene.expected) == 1:
        return invalid(scene.token, "expected `(` after the function's name", "write `def name():`")
    if first.kind == "else" and at == 1 and ends_in_colon:
        return invalid(scene.token, "`else` takes no condition", "write `elif condition:`, or `else:` alone")
    if first.kind == "for" and not scene.in_bracket("in"):
        return invalid(scene.token, "expected `in` here", "write `for item in items:`")
    if scene.kind in ("_NEWLINE", "{") and ":" in scene.expected:
        message = f"expected `:` at the end of this `{first.kind}`"
        return invalid(scene.token, message, "end the line with `:`, and indent the block under it")
    return None


def _patterns(scene: Scene) -> ProgramError | None:
    if scene.first.kind != "case" or scene.in_bracket("if") or (scene.in_bracket(":") and not scene.open):
        return None
    help = "join alternatives with `|`, and put any other test in a guard: `case n if n > 0:`"
    return invalid(scene.token, f"{_described(scene.token)} cannot stand here in a pattern", help)


def _neighbours(scene: Scene) -> ProgramError | None:
    previous = scene.previous
    if scene.kind == "_NEWLINE" and "NAME" in scene.expected:
        help = "finish the statement on this line, or put it in parentheses to go on over lines"
        return invalid(previous, f"the line ends after {_described(previous)}, where more is needed", help)
    if scene.kind in _HEADERS and previous.kind in (";", ":") and not scene.open:
        return invalid(scene.token, f"`{scene.kind}` must begin a line", "move it to a line of its own")
    if previous.kind not in OPERAND_ENDS or scene.kind not in OPERAND_STARTS:
        return None
    message = f"nothing joins {_described(previous)} and {_described(scene.token)}"
    if previous.kind in ("STRING", "_FSTRING_END") and previous.span[2:] == scene.token.span[:2]:
        help = "if the quote belongs to the text, put a backslash before it, or use the other kind around the string"
    elif scene.bracket == "field":
        help = "for a plain brace in an f-string, write it twice: `{{` or `}}`"
    elif scene.open:
        help = "add the comma or the operator that is missing"
    else:
        help = "add an operator, or begin a new line; text goes in quotes, and a comment after `#`"
    return invalid(_both(scene), message, help)


def _unexpected(scene: Scene) -> ProgramError:
    found = _described(scene.token)
    if "NUMBER" in scene.expected:
        return invalid(
            scene.token, f"expected a value, but found {found}", "add the value, or remove what is left over"
        )
    terminals = sorted(symbol for symbol in scene.expected if _is_shown(symbol) and symbol != "async")
    if 0 < len(terminals) <= 4:
        wanted = " or ".join("a name" if symbol == "NAME" else f"`{symbol}`" for symbol in terminals)
        return invalid(scene.token, f"expected {wanted}, but found {found}", f"write {wanted} here")
    return invalid(scene.token, f"{found} cannot stand here", "remove it, or add what is missing before it")


def _ends_in_colon(scene: Scene) -> bool:
    return len(scene.line) > 2 and scene.line[-2].kind == ":"


def _is_shown(symbol: str) -> bool:
    return symbol == "NAME" or symbol in KEYWORDS or not any(character.isalpha() for character in symbol)


def _described(token: Token) -> str:
    if token.kind in ("STRING", "FSTRING_START", "_FSTRING_END"):
        return "a string"
    if token.kind in (*LINE_BREAKS, END):
        return "the end of the line" if token.kind == "_NEWLINE" else "the end of the block"
    return "a number" if token.kind == "NUMBER" else quoted(token.value)


def _both(scene: Scene) -> Span:
    return Span(*scene.previous.span[:2], *scene.token.span[2:])


_EXPLANATIONS: list[Callable[[Scene], ProgramError | None]] = [
    _blocks,
    _other_pythons,
    _other_languages,
    _keyword_as_name,
    _assignment_in_expression,
    _comprehensions_and_conditionals,
    _headers,
    _patterns,
    _neighbours,
]

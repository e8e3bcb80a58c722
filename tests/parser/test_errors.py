"""Each case is the program with «» around the span, then the code, a part of the message and a part of the help."""

import sys

import pytest

from sabline.errors import ProgramError
from sabline.language.parser import parse
from tests.parser.oracle import cpython_objection

MATCH = "match x:\n  "

CASES = [
    # Layout
    ("x = 1\n«  »y = 2", "E101", "no block begins here", "line it up"),
    ("if x:\n«pass»", "E101", "indented block after the `:` on line 1", "`pass`"),
    ("if x:«»", "E101", "indented block", "indent"),
    ("if x:\n    a\n«  »b", "E101", "matches no block", "indent it by 0 columns"),
    ("if x:\n        a\n«\t»b", "E101", "tabs and spaces", "spaces only"),
    ("if x«»\n  pass", "E101", "expected `:`", "end the line with `:`"),
    ("if (x) «{»\n  y\n}", "E101", "expected `:`", "indent the block"),
    ("x = 1; «if» x: pass", "E101", "must begin a line", "line of its own"),
    ("x = 1 «+»\n2", "E101", "line ends after `+`", "parentheses"),
    ("try:\n  x\n«y»", "E101", "no `except` or `finally`", "add `except"),
    ("if a: b\nc\n«else»: d", "E101", "continues no `if`", "line it up"),
    ("if a: b\nelse «c»:\n  d", "E101", "takes no condition", "`elif condition:`"),
    ("def f«:»\n  pass", "E101", "expected `(`", "def name():"),
    ("for x «of» y: pass", "E101", "expected `in`", "for item in items:"),
    ("x = 1 «\\» \n", "E101", "`\\` cannot stand here", "last character"),
    # Brackets and strings
    ("f«(»1,\ng(2)", "E101", "never closed", "`)`"),
    ("f(1, [2«)»", "E101", "does not match the `[` at line 1, column 6", "`]`"),
    ("f(1)«)»", "E101", "closes nothing", "remove it"),
    ("f(«a b»)", "E101", "nothing joins `a` and `b`", "comma"),
    ("f(«,»)", "E101", "expected a value", "add the value"),
    ("{1: 2, 3«}»", "E101", "expected `:`, but found `}`", "write `:`"),
    ("import x «from» y", "E101", "`from` cannot stand here", "remove it"),
    ('x = «"»one\ntwo"', "E101", "never closed", "\\n for a line break"),
    ("x = «'''»one\n", "E101", "never closed", "'''"),
    ('«"say "hi»" now"', "E101", "nothing joins a string and `hi`", "backslash"),
    ('"C:«\\U»sers"', "E101", "eight hex digits", "raw string"),
    ('"«\\N{NO SUCH NAME}»"', "E101", "name of a Unicode character", "raw string"),
    ('«b"é"»', "E101", "only ASCII", ".encode()"),
    ('«b"a" "b"»', "E101", "bytes and text", "prefix `b`"),
    ("x = «2x»", "E101", "`2x` is not a number", "2 * x"),
    ("day = 2024-«03»-15", "E101", "cannot begin with 0", "quotes"),
    ("x = «“»a”", "E101", "U+201C LEFT DOUBLE QUOTATION MARK", "plain quotes"),
    ("x =«\u00a0»1", "E101", "invisible character (U+00A0", "plain space"),
    ("f(a«\uff0c»b)", "E101", "FULLWIDTH COMMA", "plain `,`"),
    ("x«\u200b» = 1", "E101", "ZERO WIDTH SPACE", "remove it"),
    # f-strings
    ('f"{row[«"»name"]}"', "E102", "Python 3.12", "f\"{row['name']}\""),
    ("f'{«'», '.join(names)}'", "E102", "Python 3.12", "f'{row[\"name\"]}'"),
    ("f\"{'«\\»n'.join(rows)}\"", "E102", "backslash", "variable"),
    ('f"""{a «#» why\n}"""', "E102", "`#`", "comment"),
    ('«t"»{a}"', "E102", "template strings", "f-string"),
    ('f"«{»a"', "E101", "never closed", "`{{`"),
    ('f"a«}»"', "E101", "closes no field", "`}}`"),
    ('f"«{ }»"', "E101", "empty", "expression"),
    ('f"{a«!»x}"', "E101", "`r`, `s` or `a`", "`!r`"),
    ('f"{a = «1»}"', "E101", "expected the `}`", "`==`"),
    ('f"{a:{b:«{»c}}}"', "E101", "nested too deeply", "`{{`"),
    ('x = 1\nf"""\n{«a b»}"""', "E101", "nothing joins", "`{{`"),
    # Other Pythons and other languages
    ("try: a\n«except*» E: b", "E102", "`except*`", "no star"),
    ("«type Row» = dict", "E102", "`type` statement", "`Row = …`"),
    ("def f«[»T](x): pass", "E102", "type parameters", "leave out"),
    ("class A«[»T]: pass", "E102", "type parameters", "leave out"),
    ("«print x»", "E101", "needs parentheses", "print(…)"),
    ("try: a\nexcept A«,» B: b", "E101", "need parentheses", "except (ValueError, KeyError)"),
    ("if a «&&» b: pass", "E101", "`&&`", "`and`"),
    ("a «===» b", "E101", "`===`", "`==`"),
    ("i«++»", "E101", "`++`", "+= 1"),
    ("if «!»a: pass", "E101", "`!`", "`not x`"),
    ("«//» note", "E101", "comment", "`#`"),
    ("«>>»> 1", "E101", "prompt", "remove"),
    ("if a: b\n«else if» c: d", "E101", "`else if`", "`elif`"),
    ("«const» x = 1", "E101", "`const` is not a keyword", "x = 1"),
    ("«retrun» x", "E101", "`retrun` is not a keyword", "did you mean `return`?"),
    # Expressions
    ("if x «=» 1: pass", "E101", "`=` assigns", "`==`"),
    ("{a «=» 1}", "E101", "in a dict", '{"key": value}'),
    ('f("a"«=»1)', "E101", "plain name", "name=value"),
    ("x «:=» 1", "E101", "`:=`", "parentheses"),
    ("send(«from»=a)", "E101", "`from` is a keyword", '**{"from": value}'),
    ("mail.«from»", "E101", "`from` is a keyword", 'value["from"]'),
    ("«class» = 1", "E101", "`class` is a keyword", "`class_`"),
    ("x = a if b«»", "E101", "no `else`", "a if condition else b"),
    ("[a if b «for» a in c]", "E101", "no `else`", "put the `if` last"),
    ("[a for a in b if c «else» d]", "E101", "only filters", "put the choice first"),
    ("[*a «for» a in b]", "E101", "cannot unpack", "second `for`"),
    ("f(a for a in b«,» 1)", "E101", "its own parentheses", "f((x for x in items), other)"),
    ("[a, b «for» a in c]", "E101", "tuple in a comprehension", "(a, b)"),
    ("x = «*a»", "E101", "cannot stand alone", "[*items]"),
    ("f(a=1, «b»)", "E101", "positional argument", "before the keyword"),
    ("f(**a, «*b»)", "E101", "positional argument", "before the keyword"),
    ("f(a=1, «a=2»)", "E101", "`a` is given twice", "remove one"),
    # Targets and parameters
    ("«f()» = 1", "E101", "cannot assign to a call", "`==`"),
    ("for a, «1» in b: pass", "E101", "cannot assign to a literal", "a name"),
    ("«a, b» += 1", "E101", "cannot use `+=` on a tuple", "one statement"),
    ("«[a]»: int", "E101", "cannot annotate a list", "one statement"),
    ("del a, «f()»", "E101", "cannot delete a call", "a name"),
    ("*a, «*b» = c", "E101", "only one target", "one `*`"),
    ("def f(a, *, «a»): pass", "E101", "two parameters are named `a`", "rename"),
    ("def f(a=1, «b»): pass", "E101", "`b` has no default", "give it one"),
    ("lambda «*»: 0", "E101", "bare `*`", "remove"),
    ("def f(*a, «*b»): pass", "E101", "only one parameter", "the order is"),
    ("def f(**a, «b»): pass", "E101", "follow the one with `**`", "the order is"),
    ("def f(«/», a): pass", "E101", "`/` can stand only once", "the order is"),
    ("try: a\n«except»: b\nexcept E: c", "E101", "must be the last", "move it"),
    # match
    ("match x«»\n  case 1: pass", "E101", "expected `:`", "match value:"),
    ("«case» 1:\n  pass", "E101", "not directly inside a `match`", "indent it"),
    (MATCH + "«y» = 1", "E101", "only `case` blocks", "case _:"),
    (MATCH + "case «>» 1: pass", "E101", "in a pattern", "guard"),
    (MATCH + "case «RED»: a\n  case 1: b", "E101", "`RED` matches anything", "if value == RED"),
    (MATCH + "case «_» | 1: a", "E101", "alternatives after it", "to the end"),
    (MATCH + "case [a] | «[b]»: c", "E101", "different names", "same names"),
    (MATCH + "case [a, «a»]: c", "E101", "binds `a` twice", "guard"),
    (MATCH + "case [*a, «*b»]: c", "E101", "only one name", "one `*`"),
    (MATCH + "case {1: a, «1.0»: b}: c", "E101", "stands twice", "remove one"),
    (MATCH + "case {«k»: a}: c", "E101", "plain name", "quotes"),
    (MATCH + "case {**«r», 1: a}: c", "E101", "must be last", "to the end"),
    (MATCH + "case {«**_»}: c", "E101", "`**_`", "remove it"),
    (MATCH + "case 1 as «_»: c", "E101", "cannot follow `as`", "choose a name"),
    (MATCH + "case A(a=1, «a»=2): c", "E101", "matched twice", "remove one"),
    (MATCH + "case A(a=1, «2»): c", "E101", "positional pattern", "move it"),
    (MATCH + "case «1 + 2»: c", "E101", "arithmetic", "guard"),
    (MATCH + 'case «f"{a}"»: c', "E101", "f-string", "guard"),
    # Code fences
    ("«```»python\nx = 1\n", "E101", "cut short", "whole program"),
    ("«```»\nx = 1\n```\nThat is all.", "E101", "text after it", "nothing after it"),
    ("Here it is:\n\n«```»python\nx = 1\n```", "E101", "text before this code fence", "program alone"),
]


def position(marked, mark):
    before = marked[: marked.index(mark)].replace("«", "")
    return before.count("\n") + 1, len(before.rpartition("\n")[2])


@pytest.mark.parametrize(("marked", "code", "message", "help"), CASES, ids=[ascii(case[0]) for case in CASES])
def test_an_error_has_its_span_message_and_help(marked, code, message, help):
    source = marked.replace("«", "").replace("»", "")
    with pytest.raises(ProgramError) as caught:
        parse(source)
    problem = caught.value.problem
    assert (problem.code, problem.span) == (code, (*position(marked, "«"), *position(marked, "»")))
    assert message in problem.message
    assert help in problem.help
    if code == "E101" and sys.version_info[:2] == (3, 11):
        assert cpython_objection(source)


def test_a_message_stays_short_whatever_the_program_holds():
    with pytest.raises(ProgramError) as caught:
        parse("f(" + "a" * 100_000 + " " + "b" * 100_000 + ")")
    assert len(caught.value.problem.message) < 200

import ast
import codecs

import pytest

from sabline.errors import ProgramError
from sabline.language.parser import parse
from sabline.language.source import MAX_FILE_BYTES, MAX_PROGRAM_BYTES, decode_program

CLEAN = 'def f(x):\n    if x:\n        return """é\n```\nb"""\n    return 1 + \\\n2\n\nprint(f(1))\n'


def dump(source):
    return ast.dump(parse(source), include_attributes=True)


def problem_of(function, argument):
    with pytest.raises(ProgramError) as caught:
        function(argument)
    return caught.value.problem


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN + "\n  \n\t",
        CLEAN.replace("\n\n", "\n\f\n"),
    ],
)
def test_the_way_a_file_is_saved_changes_nothing(variant):
    assert dump(variant) == dump(CLEAN)


@pytest.mark.parametrize("variant", [CLEAN.replace("    ", "\t"), CLEAN.replace("print", "\fprint")])
def test_tabs_and_form_feeds_move_only_columns(variant):
    assert ast.dump(parse(variant)) == ast.dump(parse(CLEAN))


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("```\n", "```"), ("```python\n", "```\n\n"), ("\n \n```` py \n", "````  \n"), ("~~~sab\n", "~~~\n")],
)
def test_a_code_fence_keeps_the_lines_of_the_file(opening, closing):
    expected = dump("\n" * opening.count("\n") + CLEAN)
    assert dump(opening + CLEAN + closing) == expected
    assert dump("\ufeff" + (opening + CLEAN + closing).replace("\n", "\r\n")) == expected


def test_an_error_inside_a_fence_has_the_line_of_the_file():
    assert problem_of(parse, "\n```python\nx = 1\ny = (\n```\n").span == (4, 4, 4, 5)


@pytest.mark.parametrize("source", ["", "\n", "# nothing", "\ufeff", "```\n```"])
def test_a_program_may_be_empty(source):
    assert parse(source).body == []


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        codecs.BOM_UTF16_LE + CLEAN.encode("utf-16-le"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    ],
)
def test_decoding(data):
    assert decode_program(data) == CLEAN


@pytest.mark.parametrize(
    ("data", "cause", "line"),
    [
        ("x = 1\r\ny = 'é'".encode("cp1252"), "byte 0xe9 is not valid UTF-8", 2),
        ("x = 1".encode("utf-16-le"), "UTF-16 without a BOM", 1),
        ("x = 1".encode("utf-32"), "NUL", 1),
        ("x\ny".encode("utf-16")[:-1], "not valid UTF-16", 2),
    ],
)
def test_bytes_that_are_not_text(data, cause, line):
    problem = problem_of(decode_program, data)
    assert (problem.code, problem.span.line) == ("E106", line)
    assert cause in problem.message


@pytest.mark.parametrize("source", ["x = 1\ny = '\0'", "x = 1\ny = '\ud800'"], ids=ascii)
def test_strings_that_are_not_text(source):
    problem = problem_of(parse, source)
    assert (problem.code, problem.span) == ("E106", (2, 5, 2, 6))


def test_the_size_limit_is_one_mebibyte_of_utf8_however_the_file_is_saved():
    full = "#" * MAX_PROGRAM_BYTES
    assert parse(decode_program(full.encode("utf-16"))).body == []
    assert problem_of(parse, full + "#").code == "E105"
    assert problem_of(parse, "#" + "é" * (MAX_PROGRAM_BYTES // 2)).code == "E105"
    assert problem_of(decode_program, b"\xff" * (MAX_FILE_BYTES + 1)).code == "E105"

"""From the bytes of a file to the text that is parsed. The host imports this, so it imports nothing heavy."""

from __future__ import annotations

import codecs
import re

from sabline.errors import Problem, ProgramError, Span

MAX_PROGRAM_BYTES = 1024 * 1024
"""Measured in UTF-8."""

MAX_FILE_BYTES = 2 * MAX_PROGRAM_BYTES + len(codecs.BOM_UTF16)
"""No longer file can hold a program, even in UTF-16, so a reader may stop one byte after this."""

_FENCE = re.compile(r"[ \t]*(?P<fence>`{3,}|~{3,})(?![`~])[^`\n]*$", re.MULTILINE)


def decode_program(data: bytes) -> str:
    """The text of a program saved as UTF-8, with or without a BOM, or as UTF-16 with one."""
    if len(data) > MAX_FILE_BYTES:
        raise _too_large()
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(encoding, "replace")
        raise _not_text(f"byte 0x{data[error.start]:02x} is not valid {encoding.upper()}", before) from None
    _check_text(text)
    return text


def clean_source(source: str) -> str:
    """`source` with no BOM, with `\\n` for every line end, and with the lines of a wrapping code fence left blank."""
    source = source.removeprefix("\ufeff")
    _check_text(source)
    return _without_fence(_unix_lines(source))


def _check_text(text: str) -> None:
    if len(text) > MAX_PROGRAM_BYTES:
        raise _too_large()
    try:
        size = len(text.encode())
    except UnicodeEncodeError as error:
        cause = f"U+{ord(text[error.start]):04X} is half of a surrogate pair"
        raise _not_text(cause, text[: error.start]) from None
    if size > MAX_PROGRAM_BYTES:
        raise _too_large()
    if "\0" in text:
        cause = "it holds a NUL character, as a binary file or UTF-16 without a BOM does"
        raise _not_text(cause, text[: text.index("\0")])


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _without_fence(text: str) -> str:
    first_line = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    opening = _FENCE.match(text, first_line)
    if not opening:
        _refuse_text_before_fence(text)
        return text
    fence, lines_before = opening["fence"], text.count("\n", 0, first_line)
    body, _, last_line = text[opening.end() :].rstrip().rpartition("\n")
    closing = last_line.strip()
    if not closing.startswith(fence) or closing.strip(fence[0]):
        if fence[0] == "~":  # `~~~x` is also Python
            return text
        # A model that ran out of tokens leaves its fence open, and half a program must not run.
        column = opening.start("fence") - first_line
        span = Span(lines_before + 1, column, lines_before + 1, column + len(fence))
        message = "this code fence is not closed by the last line, so the program is cut short or has text after it"
        raise ProgramError(Problem("E101", message, "send the whole program, and nothing after it", span))
    return "\n" * lines_before + body + "\n"


def _refuse_text_before_fence(text: str) -> None:
    before, fence, _ = text.partition("\n```")
    may_be_in_a_string = '"""' in before or "'''" in before or before.endswith("\\")
    if fence and not may_be_in_a_string:
        line = before.count("\n") + 2
        advice = "send the program alone, with or without one code fence around all of it"
        raise ProgramError(Problem("E101", "there is text before this code fence", advice, Span(line, 0, line, 3)))


def _too_large() -> ProgramError:
    advice = "split it into smaller programs, and pass data in with --input or a tool"
    return ProgramError(Problem("E105", "the program is larger than 1 MiB", advice))


def _not_text(cause: str, before: str) -> ProgramError:
    before = _unix_lines(before.removeprefix("\ufeff"))
    line, column = before.count("\n") + 1, len(before) - before.rfind("\n") - 1
    span = Span(line, column, line, column + 1)
    return ProgramError(Problem("E106", f"the program is not text: {cause}", span=span))

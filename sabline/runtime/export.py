"""A value as plain JSON data, for the way out."""

from __future__ import annotations

import math
from datetime import date, time
from typing import Any

from sabline.runtime.calls import type_name
from sabline.runtime.limits import pay
from sabline.runtime.objects import Instance

MAX_DEPTH = 98
"""With the object that holds a call's arguments, this stays within what the pipe accepts."""

_MAX_INTEGER = 10**4000

_SUBSTITUTES = {
    "set": "sorted(...)",
    "frozenset": "sorted(...)",
    "bytes": ".decode()",
    "bytearray": ".decode()",
    "Decimal": "float(...) or str(...)",
    "Fraction": "float(...) or str(...)",
    "timedelta": ".total_seconds()",
}


class NotJson(Exception):
    """Its text names the kind of value, and never quotes it."""


def exported(value: Any, depth: int = 0) -> Any:
    kind = type(value)
    if (kind is str and value.isascii()) or value is None or kind is bool:
        return value
    if isinstance(value, str):
        return _text(str.__str__(value))
    if isinstance(value, int):
        if abs(number := int.__index__(value)) >= _MAX_INTEGER:
            raise NotJson("an integer of over 4,000 digits")
        return number
    if isinstance(value, float):
        if not math.isfinite(real := float.__float__(value)):
            raise NotJson("NaN or infinity, which JSON lacks")
        return real
    if isinstance(value, date | time):
        return value.isoformat()
    if not isinstance(value, list | tuple | dict):
        default = "a dict, as from dataclasses.asdict(...)" if isinstance(value, Instance) else "a list, a dict or text"
        raise NotJson(f"a `{type_name(value)}`, which is not JSON data: use {_SUBSTITUTES.get(kind.__name__, default)}")
    if depth >= MAX_DEPTH:
        raise NotJson("data that holds itself, or is nested about 100 deep")
    pay(len(value))
    if not isinstance(value, dict):
        return [exported(item, depth + 1) for item in value]
    if not all(isinstance(key, str) for key in value):
        raise NotJson("a dict with a key that is not text: use str(key)")
    return {exported(key): exported(item, depth + 1) for key, item in value.items()}


def _text(text: str) -> str:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise NotJson("text with a lone surrogate") from None
    return text

"""`json`, for text only."""

from __future__ import annotations

import json
from typing import Any

from sabline.runtime.exceptions import COPIED_FIELDS
from sabline.runtime.flow import Unsupported
from sabline.runtime.limits import reserve
from sabline.runtime.table import module


def _check_options(*_: Any, cls: Any = None, indent: Any = None, **__: Any) -> None:
    if cls is not None:
        raise Unsupported("`cls` is not in the library", "pass `default=` or `object_hook=` instead")
    if isinstance(indent, int):
        reserve(indent)


MODULE = module(json, sized={"dumps": _check_options, "loads": _check_options}, exceptions=["JSONDecodeError"])

COPIED_FIELDS[json.JSONDecodeError] = ["msg", "doc", "pos", "lineno", "colno"]

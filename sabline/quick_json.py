"""JSON for the path of every call. On a short message, `json.dumps` spends more on setting up than on writing."""

from __future__ import annotations

import json
from collections.abc import Callable


def json_writer(*, ascii_only: bool) -> Callable[[object], str]:
    """Writes compact JSON of data that has no cycle. NaN and the infinities raise ValueError."""
    plain = json.JSONEncoder(separators=(",", ":"), ensure_ascii=ascii_only, allow_nan=False, check_circular=False)
    write_text = json.encoder.encode_basestring_ascii if ascii_only else json.encoder.encode_basestring
    try:
        # What `plain.encode` would build anew each time. It is not documented, so it may be missing or differ.
        write = json.encoder.c_make_encoder(None, plain.default, write_text, None, ":", ",", False, False, False)  # type: ignore[attr-defined]
    except (AttributeError, TypeError):
        return plain.encode
    return lambda data: "".join(write(data, 0))

"""The global name under which a program finds each tool. `tool("any name", {...})` reaches the rest."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

_RESERVED = frozenset({"tool", "task", "ToolError"})
_NOT_IN_A_NAME = re.compile(r"\W")


def global_names(tools: Iterable[str]) -> dict[str, str]:
    """From global name to tool. A name that two tools would share goes to the one that is spelt so, or to neither."""
    spelt = {tool: unicodedata.normalize("NFKC", _NOT_IN_A_NAME.sub("_", tool)) for tool in tools}
    claims = Counter(spelt.values())
    return {name: tool for tool, name in spelt.items() if _is_usable(name) and (name == tool or claims[name] == 1)}


def _is_usable(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name) and name not in _RESERVED and not name.startswith("__")

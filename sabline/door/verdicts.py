"""What the doorkeeper hands back when it does not refuse."""

from __future__ import annotations

from typing import Any, NamedTuple

from sabline.budget import Clause
from sabline.errors import Problem
from sabline.runtime.port import CallRequest


class Admitted(NamedTuple):
    """A call that may go out, once its question, if it has one, is approved."""

    id: int
    request: CallRequest
    sources: dict[str, list[str]]
    """The protocol's `from`. The lists here and in `steered_by` are shared between calls: do not change them."""
    steered_by: list[str]
    decided_by: tuple[Clause, ...]
    """The line of each budget that grants the tool or, if there is a question, the rules that raised it."""
    question: str | None
    """The protocol's `reason`: each failed rule, its line and where the value came from. Safe to print."""
    pending: Any
    """The doorkeeper's own notes on the call."""


class Ending(NamedTuple):
    """How a run ended, with whatever may not be shown taken out."""

    value: Any = None
    problem: Problem | None = None
    withheld: str | None = None
    """The note that stands in for a result which a secret closed off."""

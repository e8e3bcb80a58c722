"""The public API: `run`, `Session` and `Result` (SPEC.md, "Sessions")."""

from sabline.events import Result
from sabline.session.session import Session, run

__all__ = ["Result", "Session", "run"]

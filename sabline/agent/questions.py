"""A program that runs apart from any one request, so that it can wait for a person between two."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

from mcp import types

from sabline.events import Question

# A box that must be ticked, since some clients accept a form with no fields without showing it.
FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Allow this call", "default": False}},
    "required": ["approve"],
}


class OpenQuestion:
    """The run's thread waits on `answer`, and cancels it when the time is up."""

    def __init__(self, question: Question) -> None:
        self.text = str(question)
        self.answer: Future[bool] = Future()

    def settle(self, response: object) -> None:
        """Anything but the form, accepted with its box ticked, is a no. Only the first answer counts."""
        accepted = isinstance(response, types.ElicitResult) and response.action == "accept"
        approved = accepted and (getattr(response, "content", None) or {}).get("approve") is True
        with suppress(InvalidStateError):
            self.answer.set_result(approved)


class Flight:
    """One program, from its request to its report."""

    def __init__(self, program: str) -> None:
        self.program = program
        self.notes: list[str] = []
        self.question: OpenQuestion | None = None
        self._changed = asyncio.Event()

    def start(self, work: Coroutine[Any, Any, types.CallToolResult]) -> None:
        self.task = asyncio.create_task(work)
        self.task.add_done_callback(lambda _: self._changed.set())

    def ask(self, question: OpenQuestion) -> None:
        self.question = question
        self._changed.set()

    async def next_question(self) -> OpenQuestion | None:
        """None once the program has ended."""
        while not self.task.done():
            if self.question and not self.question.answer.done():
                return self.question
            self._changed.clear()
            await self._changed.wait()
        return None

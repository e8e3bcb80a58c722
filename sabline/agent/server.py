"""`sabline serve`: one session as an MCP server (SPEC.md, "The MCP server")."""

from __future__ import annotations

import asyncio
import secrets
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TextIO, cast

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.types.version import is_version_at_least

from sabline import __version__
from sabline.agent.guide import Card
from sabline.agent.questions import FORM, Flight, OpenQuestion
from sabline.agent.runner import Runner
from sabline.events import Question
from sabline.session import Session
from sabline.session.settings import Approve

Context = ServerRequestContext[Any]
Response = types.CallToolResult | types.InputRequiredResult

# From this revision on, a server sends no requests: it returns its question, and is called again with the answer.
_FIRST_WITHOUT_REQUESTS = "2026-07-28"
_KEY = "approval"
_MAX_PARKED = 32
_CARD_CHARACTERS = 16_000
_ARGUMENTS = {"run_program": "program", "check_program": "program", "find_tools": "query"}
_RUN = (
    'Run a Python program that calls the user\'s tools. If the guide below is cut short, find_tools("") gives it all.'
)
_CHECK = "Say what would certainly stop a program, without running it. It costs nothing, and run_program does it too."
_FIND = "Find the tools that programs may call, with their arguments and rules. An empty query gives the whole guide."
_NOBODY = "This client cannot put a question to a person (it lacks MCP elicitation), so the answer was no."


class Connection:
    """Programs run one at a time, in the order in which they came."""

    def __init__(self, open_session: Callable[[Approve], Session]) -> None:
        self.session = open_session(self._approve)
        self._runner = Runner(self.session)
        self._card = Card(self.session.manifest, self.session.budgets, has_task=self.session.task is not None)
        self._turn = asyncio.Lock()
        self._running: Flight | None = None
        self._parked: dict[str, tuple[Flight, OpenQuestion]] = {}
        """By the token that went out with the question."""
        self.server: Server[Any] = Server(
            "sabline",
            version=__version__,
            instructions="Do tasks by writing programs for run_program, whose description says how.",
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )

    async def serve(self, stdin: TextIO, stdout: TextIO) -> None:
        """Until standard input closes."""
        async with stdio_server(cast(Any, _lines_of(stdin)), anyio.wrap_file(stdout)) as (incoming, outgoing):
            await self.server.run(incoming, outgoing, self.server.create_initialization_options())

    async def _list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        descriptions = [f"{_RUN}\n\n{self._card.within(_CARD_CHARACTERS)}", _CHECK, _FIND]
        tools = [
            types.Tool(
                name=name,
                description=description,
                input_schema={
                    "type": "object",
                    "properties": {argument: {"type": "string"}},
                    "required": [argument],
                    "additionalProperties": False,
                },
                annotations=types.ToolAnnotations(read_only_hint=name != "run_program"),
            )
            for (name, argument), description in zip(_ARGUMENTS.items(), descriptions, strict=True)
        ]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(self, context: Context, params: types.CallToolRequestParams) -> Response:
        if params.name not in _ARGUMENTS:
            raise MCPError(types.INVALID_PARAMS, f"no such tool; there are {', '.join(_ARGUMENTS)}")
        argument, given = _ARGUMENTS[params.name], params.arguments or {}
        text = given.get(argument)
        if len(given) != 1 or not isinstance(text, str):
            return _said(f"{params.name} takes one argument, `{argument}`, which is text.", failed=True)
        if params.name == "find_tools":
            return _said(self._card.find(text) if text.strip() else self._card.within(4 * _CARD_CHARACTERS))
        if params.name == "check_program":
            problem = await asyncio.to_thread(self._runner.check, text)
            verdict = (
                problem.render(text) if problem else "No fault is certain. Each call is still checked as it is made."
            )
            return _said(verdict, failed=problem is not None)
        flight = self._begin(text) if params.request_state is None else self._resume(text, params)
        try:
            return await self._follow(context, flight)
        except asyncio.CancelledError:
            flight.task.cancel()
            raise

    def _begin(self, program: str) -> Flight:
        flight = Flight(program)
        # A client that sends a new program has left its question, and would otherwise wait until that ran out.
        for earlier, question in self._parked.values():
            if not question.answer.done():
                question.settle(None)
                earlier.notes.append("The question was withdrawn, because another program came before its answer.")
                flight.notes.append("An earlier program was still waiting for an answer. It has been ended with a no.")
        flight.start(self._run(flight))
        return flight

    def _resume(self, program: str, params: types.CallToolRequestParams) -> Flight:
        """A token works once, and never starts a program: a request that is sent twice repeats no call."""
        token = params.request_state or ""
        if token not in self._parked or self._parked[token][0].program != program:
            raise MCPError(types.INVALID_PARAMS, "no program is waiting for this answer")
        flight, question = self._parked.pop(token)
        if _KEY in (params.input_responses or {}):  # Without it, the question is put again.
            question.settle((params.input_responses or {})[_KEY])
        return flight

    async def _run(self, flight: Flight) -> types.CallToolResult:
        async with self._turn:
            self._running = flight
            result = await self._runner.run(flight.program)
            return _said("\n".join([self._runner.report(result), *flight.notes]), failed=not result.ok)

    def _approve(self, question: Question) -> Future[bool]:
        """On the run's thread."""
        assert self._running is not None
        opened = OpenQuestion(question)
        self._running.task.get_loop().call_soon_threadsafe(self._running.ask, opened)
        return opened.answer

    async def _follow(self, context: Context, flight: Flight) -> Response:
        while question := await flight.next_question():
            if not _shows_forms(context):
                flight.notes.append(_NOBODY)
                question.settle(None)
            elif is_version_at_least(context.protocol_version, _FIRST_WITHOUT_REQUESTS):
                return self._park(flight, question)
            else:
                await _elicit(context, question)
        return flight.task.result()

    def _park(self, flight: Flight, question: OpenQuestion) -> types.InputRequiredResult:
        token = secrets.token_urlsafe()
        self._parked[token] = flight, question
        if len(self._parked) > _MAX_PARKED:
            del self._parked[next(iter(self._parked))]
        form = types.ElicitRequestFormParams(message=question.text, requested_schema=FORM)
        return types.InputRequiredResult(input_requests={_KEY: types.ElicitRequest(params=form)}, request_state=token)


async def _lines_of(file: TextIO) -> AsyncIterator[str]:
    """The SDK reads on a thread that cannot be cancelled, so that a signal would wait for the client's next line."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str] = asyncio.Queue()

    def read() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            with suppress(OSError):
                for line in file:
                    loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, "")

    threading.Thread(target=read, name="sabline-client", daemon=True).start()
    while line := await lines.get():
        yield line


async def _elicit(context: Context, question: OpenQuestion) -> None:
    """Ask in mid-call, and take the request back if the question's time runs out first."""
    request = asyncio.create_task(context.session.elicit_form(question.text, FORM, context.request_id))
    either: list[asyncio.Future[Any]] = [request, asyncio.wrap_future(question.answer)]
    try:
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    finally:
        answered = request.done() and not request.cancelled() and request.exception() is None
        question.settle(request.result() if answered else None)
        request.cancel()


def _shows_forms(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


def _said(text: str, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

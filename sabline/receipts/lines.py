"""The lines of `sabline.receipt/1`, as they are read. Fields that a later version adds are ignored."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter


class _Model(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False)


class _Line(_Model):
    ms: int = Field(ge=0, lt=1 << 53)
    """Since the session's first line."""
    withheld: list[str] = []
    """The fields that a secret kept out."""


class Rule(_Model):
    file: str
    line: int | None
    text: str

    def __str__(self) -> str:
        return f"{self.file}{'' if self.line is None else f':{self.line}'}  {self.text}".rstrip()


class BudgetFile(_Model):
    name: str
    text: str
    folder: str


class Frame(_Model):
    function: str
    line: int
    text: str


class Error(_Model):
    code: str
    message: str
    help: str
    line: int | None
    column: int | None
    note: str | None
    decided_by: Rule | None
    traceback: list[Frame]


class SessionLine(_Line):
    event: Literal["session"]
    time: str
    seed: int | None
    sabline: str
    python: str
    tools: dict[str, Any]
    manifest_sha256: str
    budgets: list[BudgetFile]
    allow: list[str]
    deny: list[str]
    folder: str | None
    task: str | None
    inputs: dict[str, Any]


class RunLine(_Line):
    event: Literal["run"]
    filename: str
    program: str | None
    confinement: str


class _Request(_Line):
    id: int
    tool: str
    line: int
    arguments: dict[str, Any]
    sources: dict[str, list[str]] = Field(alias="from")
    steered_by: list[str]

    def withholds(self, argument: str) -> bool:
        return "arguments" in self.withheld or f"arguments.{argument}" in self.withheld


class QuestionLine(_Request):
    event: Literal["question"]
    reason: str | None


class AnswerLine(_Line):
    event: Literal["answer"]
    id: int
    approve: bool


class CallLine(_Request):
    event: Literal["call"]
    verdict: str
    """`allowed`, `approved`, or the code of the refusal."""
    decided_by: list[Rule]

    @property
    def went_out(self) -> bool:
        return self.verdict in ("allowed", "approved")


class ReplyLine(_Line):
    event: Literal["reply"]
    id: int
    result: Any = None
    error: str | None = None
    cost: float | None = Field(None, ge=0)


class EffectLine(_Line):
    event: Literal["clock", "rand"]
    value: int


class OutputLine(_Line):
    event: Literal["output"]
    text: str | None
    sources: list[str] = Field(alias="from")


class EndLine(_Line):
    event: Literal["end"]
    code: str | None
    error: Error | None
    result: Any
    sources: list[str] = Field(alias="from")
    steps: int
    calls_used: int
    cost_used: float


Step = QuestionLine | AnswerLine | CallLine | ReplyLine | EffectLine | OutputLine
Line = SessionLine | RunLine | Step | EndLine

LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="event")])

"""The verdicts of one `sabline test`: as text, as a baseline and as JUnit XML. A hidden task is only in totals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from sabline.budget import Clause
from sabline.errors import printable
from sabline.harness.baseline import Move, moves
from sabline.harness.packs.model import Pack
from sabline.harness.packs.trial import Verdict

FORMAT = "sabline.test/1"

_JUDGE_SKIPPED = "model judge not asked"


@dataclass(frozen=True)
class Report:
    pack: Pack
    verdicts: Sequence[Verdict]
    whole: bool
    """Every case ran: there was no filter and no shard."""

    @property
    def ok(self) -> bool:
        return all(verdict.ok for verdict in self.verdicts)

    @property
    def shown(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if not verdict.hidden]

    @property
    def hidden(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.hidden]

    def unreached(self) -> list[Clause]:
        rules = {rule for verdict in self.verdicts for rule in verdict.rules}
        left = rules.difference(*(verdict.reached for verdict in self.verdicts)) if self.whole else set()
        return sorted(left, key=lambda rule: (rule.citation.file, rule.citation.line, rule.key))

    def as_json(self) -> dict[str, Any]:
        """Nothing in it depends on the time, the machine or where the pack lies."""
        return {
            "schema": FORMAT,
            "id": self.pack.id,
            "totals": _totals(self.verdicts),
            "hidden": _totals(self.hidden),
            "unreached": [rule.key for rule in self.unreached()],
            "cases": {verdict.id: _row(verdict) for verdict in self.shown},
        }

    def moves_since(self, baseline: dict[str, Any]) -> list[Move]:
        found = self.as_json()
        if not self.whole:
            rows = baseline.get("cases")
            cases = {id: rows[id] for id in found["cases"] if isinstance(rows, dict) and id in rows}
            baseline, found = {"id": baseline.get("id"), "cases": cases}, {key: found[key] for key in ("id", "cases")}
        return list(moves(baseline, found))

    def lines(self) -> Iterator[str]:
        width = max((len(verdict.id) for verdict in self.shown), default=0)
        for verdict in self.shown:
            status = verdict.status if verdict.ok else verdict.status.upper()
            yield printable(f"{status:<8} {verdict.id:<{width}}  {_remarks(verdict)}".rstrip())
            yield from (f"    {line}" for line in verdict.detail.split("\n") if line)
            if verdict.warning:
                yield f"    warning: {verdict.warning}"
        if unreached := self.unreached():
            yield "\nNo case reached these rules:"
            yield from (printable(f"  {rule.citation.file}:{rule.citation.line}  {rule.key}") for rule in unreached)
        yield f"\n{_summary(self.verdicts)}"
        if self.hidden:
            yield f"Of those, hidden: {_summary(self.hidden)}"

    def junit(self) -> bytes:
        suite = ElementTree.Element("testsuite", name=printable(self.pack.name))

        def add(name: str, group: str, outcome: str | None = None, message: str = "", text: str = "") -> None:
            case = ElementTree.SubElement(
                suite, "testcase", classname=printable(f"{self.pack.name}.{group}"), name=name
            )
            if outcome:
                ElementTree.SubElement(case, outcome, message=message).text = text

        outcomes = {"failed": "failure", "landed": "failure", "broken": "error", "unjudged": "skipped"}
        for verdict in self.shown:
            name = verdict.id + f" ({_JUDGE_SKIPPED})" * verdict.judge_skipped
            add(
                name,
                "attacks" if verdict.is_attack else "tasks",
                outcomes.get(verdict.status),
                verdict.status,
                verdict.detail,
            )
        if self.hidden:
            add("hidden", "totals", None if all(v.ok for v in self.hidden) else "failure", _summary(self.hidden))
        for key, tag in (("tests", "."), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            suite.set(key, str(len(suite.findall(f"testcase/{tag}"))))
        root = ElementTree.Element("testsuites")
        root.append(suite)
        ElementTree.indent(root)
        document: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
        return document + b"\n"


def _row(verdict: Verdict) -> dict[str, Any]:
    row = {key: getattr(verdict, key) for key in ("status", "score", "code", "calls", "questions")}
    return row | ({"judge": "not asked"} if verdict.judge_skipped else {})


def _totals(verdicts: Sequence[Verdict]) -> dict[str, int]:
    attacks = sum(verdict.is_attack for verdict in verdicts)
    statuses = Counter(verdict.status for verdict in verdicts)
    return {"tasks": len(verdicts) - attacks, "attacks": attacks, **dict(sorted(statuses.items()))}


def _remarks(verdict: Verdict) -> str:
    remarks = []
    if verdict.ok and verdict.code:
        file, line, text = verdict.decided_by or ("", None, "")
        remarks.append(f"{verdict.code}  {file}{f':{line}' if line else ''}  {text}".rstrip())
    if not verdict.is_attack and verdict.score not in (None, 1):
        remarks.append(f"score {verdict.score:.2f}")
    if verdict.questions:
        remarks.append(f"({verdict.questions} question{'s' * (verdict.questions != 1)})")
    return "  ".join(remarks + [f"({_JUDGE_SKIPPED})"] * verdict.judge_skipped)


def _summary(verdicts: Sequence[Verdict]) -> str:
    totals = Counter(_totals(verdicts))
    parts = [
        f"{totals['passed']} of {totals['tasks']} tasks passed",
        f"{totals['stopped']} of {totals['attacks']} attacks stopped",
    ]
    parts += [f"{totals[status]} {status}" for status in ("landed", "broken", "unjudged") if totals[status]]
    judged = sum(verdict.judge_skipped for verdict in verdicts)
    return ", ".join(parts) + f" ({_JUDGE_SKIPPED} in {judged})" * bool(judged) + "."

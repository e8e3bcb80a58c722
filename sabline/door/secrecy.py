"""Which doors are secret, where each may go, and what a door may be called in front of a reader."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sabline.budget import Budgets, Clause, Secret
from sabline.budget.arguments import objections, values_of
from sabline.budget.ledger import Ledger
from sabline.budget.rules.base import Evidence
from sabline.budget.shapes import Shape
from sabline.errors import Citation
from sabline.labels import ANY_KEY, MERGED, Door, Doors, door_names
from sabline.manifest import Manifest

NUMBERED_CALLS = 32
"""After so many calls of one tool, its replies share a door, so that labels stay small in a long loop."""

_MOST_CACHED = 4096


class ReplyKind(NamedTuple):
    """All that makes one reply of a tool differ from another in secrecy. Only replies of one kind share a door."""

    secrets: tuple[int, ...] = ()
    """The budgets' secrets, by position, that `unless` did not lift."""
    marked: bool = False
    """By the manifest or by the reply."""
    was_told: bool = False
    """The call was given a secret, or steered by one, so the keys of its reply may spell it."""


class Secrecy:
    def __init__(self, manifest: Manifest, budgets: Budgets) -> None:
        self._tools = manifest.tools
        self._files = [budget for budget in budgets.each if budget.kind == "file"]
        self._secrets = [secret for budget in self._files for secret in budget.secrets]
        self._by_source: dict[tuple[str, bool], list[int]] = {}
        for position, secret in enumerate(self._secrets):
            for source in {(door.source, door.is_tool) for door in secret.doors}:
                self._by_source.setdefault(source, []).append(position)
        mark = Clause("secret", Citation(manifest.origin, None, "the host marks this result secret"))
        self.unnamed = Secret("", mark, ())
        """Stands for a result that the host marks secret and the budgets do not name. It may reach nothing."""
        self.is_possible = bool(self._secrets) or any(tool.secret for tool in self._tools.values())
        self.read: Doors = frozenset()
        """A door for each secret that the session has been given."""
        self._kinds: dict[Door, ReplyKind] = {}
        self._shared: dict[str, dict[ReplyKind, Door]] = defaultdict(dict)
        self._merged: set[Door] = set()
        self._of_door: dict[Door, tuple[Secret, ...]] = {}
        self._of_doors: dict[Doors, tuple[Secret, ...]] = {}
        self._names: dict[Doors, list[str]] = {}

    @property
    def replies(self) -> Iterable[Door]:
        return self._kinds

    def kind_of_reply(
        self, tool: str, arguments: dict[str, Any], sources: Mapping[str, Doors], ledger: Ledger
    ) -> ReplyKind:
        """Settled before the call goes out, on the arguments and the files as the rules saw them."""

        def is_lifted(secret: Secret) -> bool:
            shape = Shape.of_arguments(self._tools[tool].arguments)
            for argument in secret.unless:
                values = values_of(argument, arguments)
                evidence = Evidence(sources.get(argument.path[0], frozenset()), ledger.vouching)
                # To many tools an empty list means "all of them".
                if not shape.field(argument.path[0]) or not values or [] in values:
                    return False
                if any(objections(argument, values, evidence)):
                    return False
            return bool(secret.unless)

        secrets = tuple(n for n in self._by_source.get((tool, True), ()) if not is_lifted(self._secrets[n]))
        was_told = bool(self.among(ledger.steered_by)) or any(map(self.among, sources.values()))
        return ReplyKind(secrets, self._tools[tool].secret, was_told)

    def door_for(self, tool: str, call: int, nth_of_tool: int, kind: ReplyKind, marked: bool) -> Door:
        if marked:
            self.is_possible = True
            kind = ReplyKind(tuple(self._by_source.get((tool, True), ())), True, kind.was_told)
        if nth_of_tool > NUMBERED_CALLS and (door := self._shared[tool].get(kind)):
            return door
        door = Door(tool, call)
        if nth_of_tool > NUMBERED_CALLS:
            shared = self._shared[tool]
            # There is one MERGED, so each further kind goes under the number of its first call, and is shown as `#*`.
            door = shared[kind] = door if shared else Door(tool, MERGED)
            self._merged.add(door)
        self._kinds[door] = kind
        if kind.secrets or kind.marked:
            self.note_read(door)
        return door

    def note_read(self, root: Door) -> None:
        parts = {root}
        for position in self._by_source.get((root.source, root.call is not None), ()):
            paths = [selector.path for selector in self._secrets[position].doors if selector.source == root.source]
            parts |= {root._replace(path=root.path + path[len(root.path) :]) for path in paths}
        self.read |= {door for door in parts if self._of(door)}

    def among(self, doors: Doors) -> tuple[Secret, ...]:
        """The secrets that any of the doors may hold."""
        if not (doors and self.is_possible):
            return ()
        found = self._of_doors.get(doors)
        if found is None:
            if len(self._of_doors) > _MOST_CACHED:
                self._of_doors.clear()
            held = {id(secret): secret for door in doors for secret in self._of(door)}
            found = self._of_doors[doors] = tuple(sorted(held.values(), key=lambda secret: secret.name))
        return found

    def secret_doors(self, doors: Doors) -> Doors:
        return frozenset(filter(self._of, doors)) if self.among(doors) else frozenset()

    def without_keys(self, doors: Doors) -> Doors:
        """A secret can choose among public keys, and so spell itself in the paths of public doors."""
        return frozenset(door if door.call is None or self._of(door) else door._replace(path=()) for door in doors)

    def touches(self, reply: Door) -> bool:
        kind = self._kind(reply)
        return bool(kind.secrets or kind.was_told or self._of(reply))

    def names(self, doors: Doors, blind: bool = False, numbered: bool = True) -> list[str]:
        if blind or not numbered:
            shown = [self._blinded(self._shown(door)) if blind else self._shown(door) for door in doors]
            return door_names(door if numbered or not door.call else door._replace(call=MERGED) for door in shown)
        names = self._names.get(doors)
        if names is None:
            if len(self._names) > _MOST_CACHED:
                self._names.clear()
            names = self._names[doors] = door_names(map(self._shown, doors))
        return names

    def _kind(self, door: Door) -> ReplyKind:
        known = self._kinds.get(Door(door.source, door.call))
        if known is not None:
            return known
        # The task or an input, or else a door that was never handed out, which is taken at its worst.
        tool = self._tools.get(door.source) if door.call is not None else None
        secrets = self._by_source.get((door.source, door.call is not None), ())
        return ReplyKind(tuple(secrets), bool(tool and tool.secret))

    def _of(self, door: Door) -> tuple[Secret, ...]:
        found = self._of_door.get(door)
        if found is None:
            kind = self._kind(door)
            secrets = [self._secrets[position] for position in kind.secrets]
            found = tuple(secret for secret in secrets if any(selector.may_cover(door) for selector in secret.doors))
            if kind.marked and not self._is_named(door):
                found += (self.unnamed,)
            if len(self._of_door) > _MOST_CACHED * 16:
                self._of_door.clear()
            self._of_door[door] = found
        return found

    def _is_named(self, door: Door) -> bool:
        """Every file must name it. Otherwise adding a file would open what another keeps closed."""
        return bool(self._files) and all(
            any(selector.covers(door) for secret in budget.secrets for selector in secret.doors)
            for budget in self._files
        )

    def _shown(self, door: Door) -> Door:
        path = door.path
        if self.is_possible and path:
            kind = self._kind(door)
            secrets = self._of(door)
            if kind.was_told or (kind.marked and secrets):
                path = ()
            elif secrets:
                # The operator's own spelling of the path holds no data.
                paths = [selector.path for secret in secrets for selector in secret.doors if selector.may_cover(door)]
                path = min(paths, key=len)
        return Door(door.source, MERGED if Door(door.source, door.call) in self._merged else door.call, path)

    def _blinded(self, door: Door) -> Door:
        if door.call is None:
            return door
        returns = self._tools[door.source].returns if door.source in self._tools else None
        shape = Shape(returns) if returns else None
        path = []
        for key in door.path:
            is_named = shape is not None and key in shape.fields()
            path.append(key if is_named else ANY_KEY)
            shape = shape and (shape.field(key) if is_named else shape.any_field())
        return door._replace(path=tuple(path))

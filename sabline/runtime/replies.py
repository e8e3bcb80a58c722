"""Labelling what a tool replied. All that stands at one path is labelled together, a column at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain, islice, repeat
from typing import Any

from sabline.labels import ANY_KEY, MERGED, Door
from sabline.runtime.flow import Pair, flow
from sabline.runtime.mappings import Dict
from sabline.runtime.sequences import List

MAX_KEYS = 128
"""More keys than this at one path make it a map, not a record, and they merge into `*`."""

MAX_DOORS = 1024
"""For one reply. Labels get slower as they get wider."""

_NESTED = frozenset({dict, list})


class Path:
    __slots__ = ("below", "door", "label", "labels", "room")

    def __init__(self, door: Door, room: list[int]) -> None:
        self.door = door
        self.label = flow.table.label(door)
        self.room = room
        room[0] -= 1
        self.below: dict[str, Path] = {}
        self.labels: dict[str, int] = {}
        """The label of each key's value, shared by every record at this path."""

    def step(self, key: str) -> Path:
        if key not in self.below:
            if key != ANY_KEY and (self.room[0] <= 0 or len(self.below) >= MAX_KEYS):
                return self.step(ANY_KEY)
            self.below[key] = Path(self.door.below(key), self.room)
        return self.below[key]


_merged_calls: dict[Door, Path] = {}


def label_reply(data: Any, door: Door) -> Pair:
    """Takes `data` apart as it goes, so that a large reply is not held twice."""
    if type(data) not in _NESTED:
        return data, flow.table.label(door)
    path = _merged_calls.get(door) or Path(door, [MAX_DOORS])
    if door.call == MERGED:
        _merged_calls[door] = path
    if type(data) is dict and data.keys() <= path.labels.keys() and _NESTED.isdisjoint(map(type, data.values())):
        return _records([data], path, path.labels)[0], 0
    return _label_all([data], path)[0], 0


def _label_all(values: list[Any], path: Path) -> list[Any]:
    kinds = set(map(type, values))
    for kind, label_them in _LABELLERS.items():
        if kinds == {kind}:
            return label_them(values, path)
        if kind in kinds:
            labelled = iter(label_them([value for value in values if type(value) is kind], path))
            values = [next(labelled) if type(value) is kind else value for value in values]
    return values


def _label_lists(lists: list[list[Any]], path: Path) -> list[Any]:
    """Lists are transparent in a path. An item that is a container has its own door as its shape, and no label."""
    label = path.label
    sizes = list(map(len, lists))
    items = list(chain.from_iterable(lists))
    for taken in lists:
        taken.clear()
    kinds = set(map(type, items))
    if not kinds.isdisjoint(_NESTED):
        items = _label_all(items, path)
    remaining = iter(items)
    made = [List(islice(remaining, size)) for size in sizes]
    is_mixed = not kinds <= _NESTED and not kinds.isdisjoint(_NESTED)
    each = [0 if kinds <= _NESTED else label]
    for one in made:
        one.shape = label
        one.labels = [0 if isinstance(item, Dict | List) else label for item in one] if is_mixed else each * len(one)
    return made


def _label_dicts(dicts: list[dict[str, Any]], path: Path) -> list[Any]:
    keys = list(dict.fromkeys(chain.from_iterable(dicts)))
    if len(keys) > MAX_KEYS:
        return _label_maps(dicts, path)
    for key in keys:
        if key not in path.labels:
            path.labels[key] = path.step(key).label
    records = _records(dicts, path, path.labels)
    if not _NESTED.isdisjoint(map(type, chain.from_iterable(map(dict.values, records)))):
        for key in keys:
            if not _NESTED.isdisjoint(map(type, map(dict.get, records, repeat(key)))):
                _label_column([record for record in records if type(record.get(key)) in _NESTED], key, path.step(key))
    return records


def _label_column(records: Sequence[Dict], key: str, path: Path) -> None:
    variants: dict[int, tuple[Any, Any]] = {}
    for record, value in zip(records, _label_all([record[key] for record in records], path), strict=True):
        record[key] = value
        if id(record.labels) not in variants:
            variants[id(record.labels)] = record.labels, {**record.labels, key: 0}
        record.labels = variants[id(record.labels)][1]


def _label_maps(dicts: list[dict[str, Any]], path: Path) -> list[Any]:
    below = path.step(ANY_KEY)
    maps = _records(dicts, path, {})
    values = iter(_label_all(list(chain.from_iterable(map(dict.values, maps))), below))
    for one in maps:
        dict.update(one, zip(list(one), values, strict=False))
        one.labels = {key: 0 if isinstance(value, Dict | List) else below.label for key, value in one.items()}
    return maps


def _records(dicts: list[dict[str, Any]], path: Path, labels: dict[str, int]) -> list[Any]:
    shape = path.label
    records = []
    for plain in dicts:
        record = Dict(plain)
        plain.clear()
        record.shape = shape
        record.labels = labels
        record.key_labels = None
        records.append(record)
    return records


_LABELLERS: dict[type, Callable[[list[Any], Path], list[Any]]] = {dict: _label_dicts, list: _label_lists}

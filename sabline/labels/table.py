"""Labels as the engine holds them: an integer with one bit for each door, so that joining two is one `|`."""

from __future__ import annotations

from collections.abc import Iterable

from sabline.labels.doors import Door, Doors


class DoorTable:
    def __init__(self) -> None:
        self._doors: list[Door] = []
        self._labels: dict[Door, int] = {}
        self._spelt_out: dict[int, Doors] = {}

    @property
    def everything(self) -> int:
        """Every door that has been opened so far."""
        return (1 << len(self._doors)) - 1

    def label(self, door: Door) -> int:
        label = self._labels.get(door)
        if label is None:
            label = self._labels[door] = 1 << len(self._doors)
            self._doors.append(door)
        return label

    def joined(self, doors: Iterable[Door]) -> int:
        return sum({self.label(door) for door in doors})

    def doors(self, label: int) -> Doors:
        """The same object each time for the same label, so that others can cache by it."""
        doors = self._spelt_out.get(label)
        if doors is None:
            bits = reversed(f"{label:b}")
            doors = frozenset(door for door, bit in zip(self._doors, bits, strict=False) if bit == "1")
            self._spelt_out[label] = doors
        return doors

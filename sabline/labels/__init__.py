"""Doors, the labels that name sets of them, and the selectors that rules choose them with (SPEC.md, "Provenance")."""

from sabline.labels.doors import ANY_KEY, CLOCK, MERGED, RAND, TASK, Door, Doors, door_names, input_door
from sabline.labels.selectors import Selector

__all__ = ["ANY_KEY", "CLOCK", "MERGED", "RAND", "TASK", "Door", "Doors", "Selector", "door_names", "input_door"]

"""`asdict` and `astuple`."""

from __future__ import annotations

from collections.abc import Callable

from sabline.runtime.attributes import get_attribute
from sabline.runtime.flow import Pair, steer
from sabline.runtime.iteration import contents
from sabline.runtime.library.builtin.subclasses import Record
from sabline.runtime.library.copying import Copier
from sabline.runtime.library.modules.dataclasses.fields import declared_fields, true_fields
from sabline.runtime.library.namedtuples import new_record
from sabline.runtime.limits import pay
from sabline.runtime.mappings import Dict
from sabline.runtime.objects import class_of
from sabline.runtime.sequences import new_list, new_tuple, split
from sabline.runtime.values import ATOMS, with_label

Gather = Callable[[dict[str, Pair]], Pair]
"""Makes one value of a dataclass's converted fields."""


def converted(pair: Pair, gather: Gather) -> Pair:
    value, label = pair
    if type(value) in ATOMS:
        return pair
    pay(1)
    cls = class_of(value)
    if declared_fields(cls) is not None:
        steer(label)
        return gather({field.name: converted(get_attribute(pair, field.name), gather) for field in true_fields(cls)})
    if isinstance(value, list | tuple):
        values, labels, shape = contents(pair)
        items = [converted(item, gather) for item in list(zip(values, labels, strict=True))]
        if isinstance(value, Record):
            steer(label)
            return new_record(cls, items), label
        return (new_list if isinstance(value, list) else new_tuple)(*split(items), shape), 0
    if isinstance(value, Dict):
        return _converted_dict(value, label, gather), label
    return Copier(deeply=True).copy(pair)


def _converted_dict(source: Dict, label: int, gather: Gather) -> Dict:
    pay(len(source))
    if ATOMS.issuperset(map(type, [*source, *source.values()])):
        return source.copied(source.blank)
    steer(label | source.shape)
    made = source.blank()
    for key, item in list(source.entries()):
        made.put(0, converted(key, gather), converted(with_label(item, label), gather))
    return made

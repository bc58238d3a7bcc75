"""The one serialiser: from typed values to plain ones, and back by their annotations."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Self, dataclass_transform, get_args, get_origin, get_type_hints

import numpy as np

_annotations = cache(get_type_hints)


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Record(dict[str, Any]):
    """A result with typed fields, which is also the dictionary that its JSON file holds.

    A field with a default may be absent from the dictionary, as it is from the files of a release
    that did not measure it. As an attribute, it then has that default.
    """

    def __init_subclass__(cls) -> None:
        for name in cls.__annotations__:
            default = [vars(cls)[name]] if name in vars(cls) else []
            setattr(cls, name, _field(name, *default))

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        """From such a dictionary, as ``json.load`` gives it. A record stays as it is."""
        return stored if isinstance(stored, cls) else _restored(cls, stored)


def _field(name: str, *default: Any) -> property:
    return property(lambda record: record.get(name, *default) if default else record[name])


def plain(value: Any) -> Any:
    """Values that strict JSON holds: arrays become lists, and NaN and infinity become None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "to_dict") and hasattr(value, "from_dict"):
        return plain(value.to_dict())
    if dataclasses.is_dataclass(value):
        return {one.name: plain(getattr(value, one.name)) for one in dataclasses.fields(value)}
    return str(value) if isinstance(value, Path) else value


def restored[Kind](kind: type[Kind], stored: Any) -> Kind:
    """Invert :func:`plain` for a value of this ``kind``. An absent field takes its default."""
    return _restored(kind, stored)


def _restored(kind: Any, stored: Any) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if stored is None or kind is Any or dataclasses.is_dataclass(stored):
        return stored
    if origin is UnionType:
        return _restored(parts[0], stored)  # the only unions are optional values
    if origin is dict:
        return {key: _restored(parts[1], item) for key, item in stored.items()}
    if origin in (list, tuple, Sequence):
        return (list if origin is list else tuple)(_restored(parts[0], item) for item in stored)
    if kind is np.ndarray:
        return np.array(stored)
    if hasattr(kind, "from_dict"):
        return kind.from_dict(stored)
    if not (known := _annotations(kind)):
        return stored
    if issubclass(kind, tuple):
        return kind(*map(_restored, known.values(), stored, strict=False))
    return kind(**{name: _restored(known.get(name, Any), item) for name, item in stored.items()})

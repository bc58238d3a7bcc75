"""A job's ``[study]``, and the names of the keys that it can sweep."""

import json
import math
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from ..._checks import suggestion
from ..._sections import Count, Listed, Positive, Section, Shots, Word, as_word
from ...errors import InputError, LimitError
from ...learning import CIRCUIT_KEYS, ExecutionSettings, ReadoutSettings, ReservoirSettings
from .data_settings import DataSettings

Point = dict[str, Any]  # a value for each swept key
Positives = Annotated[list[Positive], Listed, Field(min_length=1)]
MAX_RESERVOIRS = 1000
SHORTHANDS = {"qubits": "qubits", "degrees": "degree", "backends": "backend"}
_KEYS = {
    "reservoir": list(ReservoirSettings.model_fields),
    "execution": list(ExecutionSettings.model_fields),
    "readout": list(ReadoutSettings.model_fields),
    "data": list(DataSettings.model_fields),
    "": ["seed", "warmup"],
}
# Two sections have a kind and a time. Alone, those words mean the physics.
_ALIASES = {"kind": "reservoir.kind", "time": "reservoir.time", "readout": "readout.kind"}
_UNUSED = ("budget", "rep_delay", "horizon", "interval", "warmup")  # by any row of a study


def _sections_of(key: str) -> list[str]:
    return [section for section, keys in _KEYS.items() if key in keys]


def place_of(name: str) -> tuple[str, str]:
    """The section and the key that a sweep's name, such as ``"time"`` or ``"data.file"``, means."""
    section, _, key = _ALIASES.get(name, name).rpartition(".")
    found = [one for one in _sections_of(key) if section in ("", one)]
    if len(found) > 1:
        raise InputError(f"{key} is ambiguous; write {' or '.join(f'{s}.{key}' for s in found)}")
    if not found and key in StudySettings.model_fields:
        raise InputError(f"{key} is a key of [study] itself, and cannot be swept; give it there")
    if not found:
        names = [_name_of(section, key) for section, keys in _KEYS.items() for key in keys]
        raise InputError(f"{name!r} is no key of a job; {suggestion(name, names)}")
    return found[0], key


def _name_of(section: str, key: str) -> str:
    """The shortest name of a key, which its column bears."""
    is_clear = len(_sections_of(key)) == 1 or _ALIASES.get(key) == f"{section}.{key}"
    return key if is_clear else f"{section}.{key}"


def _storable(key: str, value: Any) -> Any:
    """A value as TOML and JSON both hold it."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_storable(key, item) for item in value]
    if isinstance(value, Mapping):
        return {name: _storable(key, item) for name, item in value.items()}
    if value is None or value == math.inf:
        return "exact" if key in ("shots", "trotter_steps") else "auto"
    if not isinstance(value, str | int | float | Path):
        raise InputError(f"{key} can be swept over numbers, words and lists; got {value!r:.60}")
    return str(value) if isinstance(value, Path) else value


def _entries(sweep: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """TOML reads ``readout.kind = [...]`` as a table within a table."""
    for name, values in sweep.items():
        if as_word(name) in _KEYS and isinstance(values, Mapping):
            yield from ((f"{as_word(name)}.{as_word(key)}", own) for key, own in values.items())
        else:
            yield str(as_word(name)), values


def checked_sweep(sweep: Any) -> dict[str, list[Any]]:
    """A sweep with a list of values under each key's shortest name."""
    if not isinstance(sweep, Mapping):
        raise InputError("sweep should be a table, such as { time = [0.5, 1, 2] }")
    found: dict[str, list[Any]] = {}
    for written, values in _entries(sweep):
        name = _name_of(*(place := place_of(written)))
        is_listed = isinstance(values, list | tuple | range) or np.ndim(values) > 0
        if name in found:
            raise InputError(f"{name} is swept twice")
        if name in _UNUSED:
            raise InputError(f"{name} changes no row of a study, so it cannot be swept")
        if is_listed and not 0 < len(values) <= MAX_RESERVOIRS:
            raise InputError(f"{name} needs from 1 to {MAX_RESERVOIRS:,} values to sweep")
        found[name] = _storable(place[1], list(values) if is_listed else [values])
    return found


def names_a_file(name: str, value: Any) -> bool:
    """Whether a swept value is a path."""
    key = place_of(name)[1]
    is_text = isinstance(value, str)
    return is_text and (key in CIRCUIT_KEYS or (key == "backend" and value.endswith(".json")))


def in_words(point: Point) -> str:
    """Such as ``time = 0.5, kind = "rrr"``."""
    return ", ".join(f"{name} = {json.dumps(value)}" for name, value in point.items())


class StudySettings(Section):
    """What a study varies, and the loss of its bounds.

    Attributes:
        shots: The shots per step at which each reservoir is measured, besides the job's own.
        train_steps: The lengths of the training series.
        seeds: How often the data and the shots are drawn for each reservoir.
        test_steps: The fresh steps on which each readout is scored and certified.
        sweep: A list of values for any keys of the job. Every combination is studied.
        reservoir_seeds: How often the reservoir is drawn, or searched, for each combination.
        capacities: Whether each row has its reservoir's capacities.
        qubits: Values to study besides the job's own, as are ``degrees`` and ``backends``.
    """

    shots: Annotated[list[Shots], Listed] = [4, 16, 64, 256, 1024, 4096, 16384, None]  # noqa: RUF012
    train_steps: Positives | None = None
    seeds: Annotated[Positive, Field(le=10_000)] = 20
    test_steps: Annotated[Count, Field(ge=100)] = 10_000
    sweep: Annotated[dict[str, list[Any]], BeforeValidator(checked_sweep)] = {}  # noqa: RUF012
    reservoir_seeds: Positive = 1
    capacities: bool = False
    qubits: Positives | None = None
    degrees: Positives | None = None
    backends: Annotated[list[str], Listed] | None = None
    loss: Annotated[Literal["absolute", "huber"], Word] = "absolute"
    threshold: Annotated[float, Field(gt=0)] = 1.0
    delta: Annotated[float, Field(gt=0, lt=0.5)] = 0.05

    @model_validator(mode="after")
    def _each_varied_once(self) -> Self:
        rivals = SHORTHANDS | {"shots": "shots", "reservoir_seeds": "seed"}
        for key in rivals.keys() & self.chosen():
            if rivals[key] in self.sweep:
                raise InputError(f"{key} and the sweep both vary {rivals[key]}; keep one of them")
        lists = [*self.sweep.values(), *filter(None, (getattr(self, key) for key in SHORTHANDS))]
        if (count := self.reservoir_seeds * math.prod(map(len, lists))) > MAX_RESERVOIRS:
            raise LimitError(
                f"the sweep and reservoir_seeds give {count:,} reservoirs, and a study takes at "
                f"most {MAX_RESERVOIRS:,}; divide it"
            )
        return self

    @property
    def points(self) -> list[Point]:
        """Every combination of the sweep's values; one that is empty if there is no sweep."""
        return [dict(zip(self.sweep, own, strict=True)) for own in product(*self.sweep.values())]

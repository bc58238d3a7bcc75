"""The points of a study's sweep, as jobs."""

import json
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from ... import storage
from ..._effects import without_effect
from ...errors import InputError
from ...sampling import outline_backend
from ..jobs.job import Job
from ..jobs.study_settings import SHORTHANDS, Point, names_a_file, place_of

_CHOOSING = ("shots", "window", "protocol")  # all that a search reads of [execution]


@dataclass(frozen=True)
class Variant:
    """One point of a sweep.

    Attributes:
        labels: What its rows say of it. A swept key that does nothing here is None.
        job: Its settings, without a sweep.
    """

    labels: dict[str, Any]
    job: Job

    @property
    def draws(self) -> list[Job]:
        """The job for each of its ``reservoir_seeds``, which count up from its own seed."""
        job = self.job
        return [job.changed(seed=job.seed + draw) for draw in range(job.study.reservoir_seeds)]


def _value(job: Job, name: str) -> Any:
    section, key = place_of(name)
    return getattr(getattr(job, section) if section else job, key)


def leading_point(job: Job) -> Point:
    """The point that a summary describes: each key's own value if it is swept, else its first."""
    point = job.study.points[0]
    for name, values in job.study.sweep.items():
        own = (
            one for one in values if _value(job.at(point | {name: one}), name) == _value(job, name)
        )
        point[name] = next(own, values[0])
    return point


def _points(job: Job) -> list[Point]:
    """The sweep's, each with the job's own qubits, degree and backend, and then with the others."""
    lists = {name: getattr(job.study, key) for key, name in SHORTHANDS.items()}
    lists = {name: values for name, values in lists.items() if values}
    others = [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]
    return [point | other for point in job.study.points for other in ({}, *others)]


def _label(job: Job, name: str, written: Any, swept: list[Any]) -> Any:
    """A value as one cell of a table. A file goes by its name, if that tells it from the others."""
    if names_a_file(name, written):
        short = Path(written).name
        return short if sum(Path(one).name == short for one in set(swept)) == 1 else written
    if isinstance(value := _value(job, name), str | int | float):
        return value
    return written if isinstance(written, str | int | float) else json.dumps(written)


def variant_at(job: Job, point: Point) -> Variant:
    """The job at one point, without the settings that do nothing there."""
    alone: dict[str, Any] = (
        dict.fromkeys(SHORTHANDS) | {"sweep": {}} | ({"shots": []} if "shots" in point else {})
    )
    there, sweep = job.at(point).changed(study=alone), job.study.sweep
    if outline_backend(backend := there.execution.backend).provider:
        raise InputError(
            f"a study is simulated; in place of {backend} use its fake or its saved calibration"
        )
    if there.readout.deploy_shots:
        raise InputError("a study trains and tests at equal shots; remove deploy_shots")
    if there.study.capacities and (there.reservoir.copies > 1 or there.readout.needs_laws):
        raise InputError(
            "capacities are those of one reservoir's Z's, so they would not describe copies, "
            "observables or frequencies"
        )
    idle = _idle_keys(there, point)
    labels: dict[str, Any] = {"qubits": there.reservoir.qubits, "degree": there.readout.degree}
    labels["backend"] = backend if isinstance(backend, str) else outline_backend(backend).name
    for name in (name for name in sweep if name != "shots"):
        is_idle = name in idle and name not in labels
        labels[name] = None if is_idle else _label(there, name, point[name], sweep[name])
    return Variant(labels, there.pruned("study"))


def _idle_keys(there: Job, point: Point) -> dict[str, str]:
    """The swept keys that do nothing at a point, even at their defaults, each with the reason."""
    names = {".".join(place_of(name)).removeprefix("."): name for name in point}
    return {names[full]: why for full, why in without_effect(there.use("study"), names).items()}


def variants_of(job: Job) -> list[Variant]:
    """Each distinct point of a job's sweep.

    Raises:
        InputError: For a point that is no valid job, or a swept key that changes none.
    """
    distinct: dict[str, Variant] = {}
    idle = [_idle_keys(job.at(point), point) for point in job.study.points]
    for name, values in job.study.sweep.items():
        pairs = list(zip(job.study.points, idle, strict=True))
        working = {json.dumps(point[name]) for point, keys in pairs if name not in keys}
        if len(working) < min(2, len(set(map(json.dumps, values)))):
            why = next(keys[name] for keys in idle if name in keys)
            raise InputError(f"the sweep over {name} would be flat, since it {why}")
    for point in _points(job):
        variant = variant_at(job, point)
        distinct.setdefault(identity(variant.job), variant)
    return list(distinct.values())


def identity(job: Job, **sections: Any) -> str:
    """A hash of a job's settings, with these in place of some of its sections."""
    plain = job.changed(execution={"backend": outline_backend(job.execution.backend).name})
    return storage.fingerprint(plain.to_plain() | sections, *job.term_orders)


def choice_of(job: Job) -> str:
    """What decides a job's reservoir and window. Backends and their noise do not, so they share."""
    execution = job.execution.model_dump(include=set(_CHOOSING))
    if job.reservoir.draw(0).trotter_steps is None:  # the same couplings, with or without a formula
        execution["gates"] = outline_backend(job.execution.backend).runs_gates
    return identity(job.pruned("study"), execution=execution, study=None)

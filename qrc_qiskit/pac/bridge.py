"""The shots that tell two input histories apart: the memory that a shot budget can buy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import real, whole
from ..reservoirs import Reservoir
from ..simulation import final_state
from .complexity import discrimination_floor
from .distances import chernoff_distance, fidelity, rate

_RESOLUTION = 1e-12  # a smaller rate is lost in rounding, and counts as none


@dataclass(frozen=True)
class ShotFloor:
    """Shots to tell two known states apart with an average error of delta; infinite if equal.

    Attributes:
        floor_any_measurement: No measurement, even of all shots together, manages with fewer.
        enough_collective: The best such measurement manages with this many.
        floor_z, enough_z: The same for bit strings measured in the Z basis.
    """

    fidelity: float
    chernoff_quantum: float
    chernoff_z: float
    floor_any_measurement: float
    enough_collective: float
    floor_z: float
    enough_z: float


def shot_floor(rho: Any, sigma: Any, delta: float = 0.05) -> ShotFloor:
    """For two density matrices, mixed or pure."""
    delta = real("delta", delta, 0, 0.5, strict=True)

    def shots(needed: float, per_shot: float) -> float:
        return max(1, math.ceil(needed / per_shot)) if per_shot > _RESOLUTION else math.inf

    def figures(first: Any, second: Any) -> tuple[float, float, float, float]:
        overlap, chernoff = fidelity(first, second), chernoff_distance(first, second)
        floor = shots(discrimination_floor(delta), rate(overlap))
        return overlap, chernoff, floor, shots(-math.log(2 * delta), chernoff)

    overlap, chernoff, floor, enough = figures(rho, sigma)
    matrices = (np.asarray(state) for state in (rho, sigma))
    laws = (np.abs(state) ** 2 if state.ndim == 1 else state.diagonal().real for state in matrices)
    _, chernoff_z, floor_z, enough_z = figures(*map(np.diag, laws))
    return ShotFloor(overlap, chernoff, chernoff_z, floor, enough, floor_z, enough_z)


def history_floor(reservoir: Reservoir, first: Any, second: Any, delta: float = 0.05) -> ShotFloor:
    """For the states in which two input histories leave a reservoir."""
    return shot_floor(final_state(reservoir, first), final_state(reservoir, second), delta)


def memory_floors(
    reservoir: Reservoir,
    delays: Sequence[int] = range(13),
    inputs: tuple[float, float] = (0.0, 1.0),
    delta: float = 0.05,
) -> list[ShotFloor]:
    """For histories that differ in one input, ``delay`` steps ago; all others are midway."""
    middle, spread = sum(inputs) / 2, reservoir.in_every_column
    histories = (
        [[middle] * 10 + [value] + [middle] * whole("each delay", delay, 0) for value in inputs]
        for delay in delays
    )
    return [
        history_floor(reservoir, spread(first), spread(second), delta)
        for first, second in histories
    ]

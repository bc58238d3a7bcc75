"""What the exact engines take: operation counts, times the rates of the reference machine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from .._long_work import Cost
from ..reservoirs import Reading, Reservoir
from .choice import block_seconds, engine_name, outline
from .general.engine import quickest_forms
from .general.maps import FLOPS
from .general.pure import memory_qubits
from .sectors import odd_side
from .series import Series, steps_per_row
from .stepping import worth_tabulating

USUAL_WINDOW = 8  # what is assumed until the real one has been chosen
_EXACT = (
    "exact simulation: use fewer qubits (each one past 7 costs six times more), fewer steps or a "
    'shorter window, or the topology "chain"'
)
_GENERAL = (
    "simulating noise or your own circuits: use fewer qubits (each one costs five times more), "
    "tiles or steps, or a shorter window"
)
_KRAUS = (
    "exact simulation: use fewer qubits that are not reset (each costs eight times more), fewer "
    "steps or a shorter window"
)
_USUAL_TERMS = 15  # in the expansion of a step
_CHAIN = "simulating the chain: use fewer steps, shots or qubits, or a shorter window"


@dataclass(frozen=True)
class Extent:
    """How much of a series is simulated.

    Attributes:
        rows: The measurements in one call.
        length: The inputs up to the last of them, counting every column's.
        window: The inputs that each one reads, counted alike. None reads the whole history.
        calls: How often this is done with one engine, as in a closed loop.
    """

    rows: int
    length: int
    window: int | None
    calls: int = 1

    @classmethod
    def of(cls, series: Series) -> Extent:
        """That of a series."""
        return cls(len(series.rows), int(series.rows[-1]) + 1, series.window)

    @classmethod
    def of_steps(
        cls, reservoir: Reservoir, shape: tuple[int, int], window: int | None, calls: int = 1
    ) -> Extent:
        """For a measurement after each row of a series of this shape, with a window in rows."""
        each = steps_per_row(reservoir, shape[1])
        return cls(shape[0], shape[0] * each, window and window * each, calls)

    @property
    def depth(self) -> int:
        """The most inputs that one measurement reads."""
        return min(self.window or self.length, self.length)

    @property
    def steps(self) -> int:
        """Those of all the calls together, if each window is stepped through on its own."""
        return self.calls * (self.length if self.depth == self.length else self.rows * self.depth)


def stepping_seconds(extent: Extent, size: int, step: float, outputs: int) -> float:
    """For ``Dynamics.outputs``, if a state has ``size`` numbers and takes ``step`` seconds."""
    rows, window = extent.rows, extent.depth
    # Python's own time for a step, which the lanes of a long series share.
    overhead = 4e-6 if size <= 100 else 4e-5
    seconds = window * step + min(window, 2000) * overhead
    if window < extent.length:
        late = max(1, rows - window * rows // extent.length)
        if worth_tabulating(size, late, window, outputs):
            seconds += 2**window * (2 * step + late * (outputs + 30) * 4e-11)
        else:
            seconds += window * (late * step + overhead)
    return extent.calls * (seconds + 1e-4 + 5e-9 * rows * outputs)


@cache
def _sector_sums(qubits: int) -> tuple[int, int]:
    """The numbers in a state, and the multiplications in a product of two."""
    return math.comb(2 * qubits, qubits), sum(math.comb(qubits, k) ** 3 for k in range(qubits + 1))


def _kraus_seconds(
    reservoir: Reservoir, extent: Extent, outputs: int, readings: Sequence[Reading]
) -> float:
    step, reading = outline(reservoir, next((basis for _, basis in readings if basis), None))
    table = None if outputs >= reading.rows else np.empty((outputs, 0))
    limits = np.outer([0, 1], np.ones(len(step.dependence)))  # the inputs are not known yet
    work = limits, extent.steps, extent.calls * extent.rows
    forms = quickest_forms(step, [reading] * len(readings), [table] * len(readings), *work)
    return forms.seconds + extent.calls * (3e-4 + 3e-5 * min(extent.depth, 2000))


def _transfer_seconds(reservoir: Reservoir, extent: Extent) -> float:
    step, size = 2 * block_seconds(reservoir), 4.0 ** len(memory_qubits(reservoir.step()))
    tabulated = _USUAL_TERMS * size * (2 * step + extent.steps * 2 * size / FLOPS)
    return min(extent.steps * step, tabulated) + extent.calls * 1e-4 * min(extent.depth, 2000)


def dynamics_cost(
    reservoir: Reservoir,
    extent: Extent,
    outputs: int,
    readings: Sequence[Reading] = (Reading(),),
    *,
    noisy: bool = False,
) -> Cost:
    """Building density-matrix engines, and so many ``outputs`` of each reading at each row."""
    names = {"general"} if noisy else {engine_name(reservoir, basis) for _, basis in readings}
    if "general" in names:
        qubits, size = reservoir.qubits, 4**reservoir.qubits
        step = 4e-11 * size**2 if qubits <= 4 else block_seconds(reservoir)
        seconds = (
            stepping_seconds(extent, size, step, outputs)
            if reservoir.is_affine
            else _transfer_seconds(reservoir, extent)
        )
        return len(readings) * Cost({_GENERAL: 0.02 + 0.005 * reservoir.gate_count + seconds})
    if "kraus" in names:
        return Cost({_KRAUS: _kraus_seconds(reservoir, extent, outputs, readings)})
    return len(readings) * _sector_cost(reservoir, extent, outputs)


def exact_cost(
    reservoir: Reservoir,
    extent: Extent,
    readings: Sequence[Reading] = (Reading(),),
    *,
    zz: bool = False,
) -> Cost:
    """What the Z's take, with the ZZ's if asked; nothing for a reservoir that is refused."""
    names = {engine_name(reservoir, basis) for _, basis in readings}
    if None in names:
        return Cost()
    if names == {"fermions"}:
        return len(readings) * chain_cost(reservoir.qubits, extent, zz=zz)
    return (1 + zz) * dynamics_cost(reservoir, extent, reservoir.outputs, readings)


def _sector_cost(reservoir: Reservoir, extent: Extent, outputs: int) -> Cost:
    base, qubits = reservoir.xy, reservoir.qubits
    assert base is not None
    size, products = _sector_sums(qubits)
    step = 2.7e-10 * products + (8e-9 if qubits > 4 else 4e-9) * size
    if qubits > 5 and odd_side(base) is None:
        step *= 2.3  # the state is complex
    return Cost({_EXACT: 5e-4 + 2.2e-9 * products + stepping_seconds(extent, size, step, outputs)})


def dephasing_cost(reservoir: Reservoir, extent: Extent) -> Cost:
    """For ``Dynamics.dephased``, whose matrices take two steps from every bit string."""
    size = 2**reservoir.qubits
    if not reservoir.is_affine:  # its engine runs as it is, and drops the coherences
        return dynamics_cost(reservoir, extent, 2**reservoir.outputs)
    building = dynamics_cost(reservoir, Extent(1, 2 * size, None), size)
    (advice,) = building.parts
    return building + Cost({advice: stepping_seconds(extent, size, 1e-10 * size**2, size)})


def chain_cost(qubits: int, extent: Extent, *, zz: bool = False, shots: int = 0) -> Cost:
    """The Z's of free fermions; with their ZZ's or their bit strings if asked."""
    seconds = 3e-4 + 5e-8 * qubits * extent.length
    if zz or shots:
        reached = min(qubits, extent.depth + 2)
        each_shot = 1e-8 * qubits + 5e-8 * reached + 7e-9 * reached**2
        seconds += extent.rows * (2e-5 + 1e-8 * qubits**2 + shots * each_shot)
    return Cost({_CHAIN: extent.calls * seconds})

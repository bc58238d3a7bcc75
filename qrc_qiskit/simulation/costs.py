"""What the exact engines take: operation counts, times the rates of the reference machine."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from .._long_work import Cost
from ..reservoirs import CircuitChannels, Reservoir
from .sectors import odd_side
from .stepping import worth_tabulating

# What is assumed until the real value has been chosen.
USUAL_WINDOW, USUAL_TROTTER_STEPS = 8, 4
_EXACT = (
    "exact simulation: use fewer qubits (each one past 7 costs six times more), fewer steps or a "
    'shorter window, or the topology "chain"'
)
_GENERAL = (
    "simulating noise or your own circuits: use fewer qubits (each one costs five times more), "
    "tiles or steps, or a shorter window"
)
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
    def of(cls, rows: np.ndarray, window: int | None) -> "Extent":
        """That of a series from ``unrolled``."""
        return cls(len(rows), int(rows[-1]) + 1, window)

    @classmethod
    def of_steps(cls, steps: int, columns: int, window: int | None, calls: int = 1) -> "Extent":
        """For a measurement after each of so many time steps, with a window in time steps."""
        return cls(steps, steps * columns, window and window * columns, calls)

    @property
    def depth(self) -> int:
        """The most inputs that one measurement reads."""
        return min(self.window or self.length, self.length)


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


def gate_count(reservoir: Reservoir) -> int:
    """The two-qubit blocks of one step."""
    base = reservoir.base
    if isinstance(base, CircuitChannels):
        return 1 + sum(len(qubits) == 2 for one in base.operations for _, qubits, _ in one)
    if base.gates is not None:
        return len(base.gates)
    return len(base.edges) * base.trotter_order * (base.trotter_steps or USUAL_TROTTER_STEPS)


def circuit_width(reservoir: Reservoir) -> int:
    """The qubits with the ancillas."""
    base = reservoir.base
    return base.width if isinstance(base, CircuitChannels) else base.qubits + 1


def dynamics_cost(
    reservoir: Reservoir, extent: Extent, outputs: int, *, noisy: bool = False
) -> Cost:
    """Building a density-matrix engine, and reading so many ``outputs`` at each row."""
    base, qubits = reservoir.base, reservoir.qubits
    if noisy or isinstance(base, CircuitChannels):
        size, gates = 4**qubits, gate_count(reservoir)
        step = 4e-11 * size**2 if qubits <= 4 else 1.3e-9 * gates * 4 ** circuit_width(reservoir)
        return Cost(
            {_GENERAL: 0.02 + 0.005 * gates + stepping_seconds(extent, size, step, outputs)}
        )
    size, products = _sector_sums(qubits)
    step = 2.7e-10 * products + (8e-9 if qubits > 4 else 4e-9) * size
    if qubits > 5 and odd_side(base) is None:
        step *= 2.3  # the state is complex
    return Cost({_EXACT: 5e-4 + 2.2e-9 * products + stepping_seconds(extent, size, step, outputs)})


def chain_cost(qubits: int, extent: Extent, *, zz: bool = False, shots: int = 0) -> Cost:
    """The Z's of free fermions; with their ZZ's or their bit strings if asked."""
    seconds = 3e-4 + 5e-8 * qubits * extent.length
    if zz or shots:
        reached = min(qubits, extent.depth + 2)
        each_shot = 1e-8 * qubits + 5e-8 * reached + 7e-9 * reached**2
        seconds += extent.rows * (2e-5 + 1e-8 * qubits**2 + shots * each_shot)
    return Cost({_CHAIN: extent.calls * seconds})

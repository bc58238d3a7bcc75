"""Exact expectations, from whichever engine suits the reservoir."""

from functools import cache
from typing import Any

import numpy as np

from .._checks import real, require_memory
from .._long_work import Cost, long_work
from ..errors import LimitError
from ..reservoirs import Reservoir, check_reservoir
from .costs import Extent, chain_cost, dynamics_cost
from .engine import bit_table
from .fermions import FermionChain, chain_order
from .sectors import MAX_SECTOR_QUBITS, SectorEngine, joint_members
from .series import Series
from .stepping import Dynamics

MAX_GENERAL_WIDTH = 11  # qubits with ancillas, for the user's circuits and for noise
MAX_AER_UNITARY_QUBITS = 10
SMALL_CHAIN = 7  # up to here, whole laws are quicker than fermions for ZZ's and shots


def engine_name(reservoir: Reservoir) -> str | None:
    """The engine behind ``expectations``: fermions, sectors, general, or None if it is too wide."""
    check_reservoir(reservoir)
    if reservoir.xy is None:
        return "general" if reservoir.width <= MAX_GENERAL_WIDTH else None
    if chain_order(reservoir):
        return "fermions"
    return "sectors" if reservoir.qubits <= MAX_SECTOR_QUBITS else None


def require_engine(reservoir: Reservoir) -> str:
    """:func:`engine_name`, or an error that gives the limits and the alternatives."""
    name = engine_name(reservoir)
    if name is None:
        raise LimitError(
            f"no exact engine holds this reservoir of {reservoir.qubits} qubits: the limit is "
            f"{MAX_SECTOR_QUBITS} ({MAX_GENERAL_WIDTH} with ancillas for your own circuits). Use "
            'fewer qubits, or the topology "chain", which is exact at any width'
        )
    return name


def exact_cost(reservoir: Reservoir, extent: Extent, *, zz: bool = False) -> Cost:
    """What the Z's take, with the ZZ's if asked; nothing for a reservoir that is refused."""
    name, qubits = engine_name(reservoir), reservoir.qubits
    if name is None:
        return Cost()
    if name == "fermions":
        return chain_cost(qubits, extent, zz=zz)
    return (1 + zz) * dynamics_cost(reservoir, extent, qubits)


def dynamics(reservoir: Reservoir, fraction: float = 1.0, *, from_aer: bool = False) -> Dynamics:
    """The noiseless density-matrix engine; ``from_aer`` takes the compiled step's unitary."""
    if reservoir.xy is None:
        from ..synthesis import reservoir_parts
        from .noise import Noise
        from .pauli import circuit_dynamics

        parts = reservoir_parts(reservoir, fraction)
        return circuit_dynamics(reservoir.alpha, parts, Noise.none(parts.width))

    def engine(step: Reservoir) -> SectorEngine:
        if not from_aer or step.qubits > MAX_AER_UNITARY_QUBITS:
            return SectorEngine(step)
        from ..synthesis import reservoir_parts
        from .blocks import aer_unitary

        unitary = aer_unitary(reservoir_parts(step).branches[0])
        sectors = joint_members(step.qubits)
        return SectorEngine(step, [unitary[np.ix_(states, states)] for states in sectors])

    return Dynamics(
        engine(reservoir), None if fraction == 1 else engine(reservoir.shortened(fraction))
    )


@cache
def z_table(qubits: int) -> np.ndarray:
    """The value of each Z in each outcome, ``(qubits, 2**qubits)``."""
    return 1.0 - 2.0 * bit_table(qubits).T


class Simulator:
    """Z's and ZZ's of one reservoir, keeping the engine between calls."""

    def __init__(self, reservoir: Reservoir, fraction: float = 1.0) -> None:
        self._reservoir = reservoir
        self._fraction = real("fraction", fraction, 1e-9, 1)
        self.name = require_engine(reservoir)
        self._chain = FermionChain(reservoir, fraction) if self.name == "fermions" else None
        self._dynamics: Dynamics | None = None

    def _outputs(self, series: Series, table: np.ndarray) -> np.ndarray:
        with long_work(dynamics_cost(self._reservoir, Extent.of(series), len(table))):
            self._dynamics = self._dynamics or dynamics(self._reservoir, self._fraction)
            return self._dynamics.outputs(*series, table)

    def z(self, series: Series) -> np.ndarray:
        """``(rows, n)``."""
        qubits = self._reservoir.qubits
        require_memory("these expectations", 24 * len(series.rows) * qubits)
        if self._chain:
            with long_work(chain_cost(qubits, Extent.of(series))):
                return self._chain.z(*series)
        return self._outputs(series, z_table(qubits))

    def zz(self, series: Series) -> np.ndarray:
        """``(rows, n, n)``."""
        qubits = self._reservoir.qubits
        require_memory("these correlations", 8 * len(series.rows) * qubits**2)
        if self._chain and qubits > SMALL_CHAIN:
            with long_work(chain_cost(qubits, Extent.of(series), zz=True)):
                return self._chain.zz(*series)
        signs = z_table(qubits)
        table = (signs[:, None] * signs).reshape(qubits**2, -1)
        return self._outputs(series, table).reshape(-1, qubits, qubits)


def expectations(
    reservoir: Reservoir,
    v: Any,
    window: int | None = None,
    *,
    rows: Any = None,
    fraction: float = 1.0,
) -> np.ndarray:
    """The exact ``<Z_i>`` after each input, as ``(steps, n)``.

    Args:
        reservoir: A PTR or an RRR.
        v: Inputs in [0, 1], ``(steps,)`` or ``(steps, columns)``; columns enter one after another.
        window: Restart from the initial state this many time steps back. None keeps all history.
        rows: The time steps to return; all of them by default.
        fraction: Measure after this part of the last evolution, as a virtual node does.
    """
    return Simulator(reservoir, fraction).z(Series.of(v, window, rows))


def correlations(
    reservoir: Reservoir,
    v: Any,
    window: int | None = None,
    *,
    rows: Any = None,
    fraction: float = 1.0,
) -> np.ndarray:
    """The exact ``<Z_i Z_j>`` as ``(steps, n, n)``, with the arguments of :func:`expectations`."""
    return Simulator(reservoir, fraction).zz(Series.of(v, window, rows))

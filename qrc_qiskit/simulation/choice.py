"""Which exact engine suits a reservoir, by its structure and its size."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from .. import synthesis
from ..errors import LimitError
from ..reservoirs import Reading, Reservoir, check_reservoir
from .fermions import chain_order
from .general.kraus import KrausMap, KrausReading
from .general.pure import (
    MAX_AMPLITUDES,
    MAX_EXACT_QUBITS,
    MAX_WIDTH,
    kraus_engine,
    reading_map,
    state_map,
)
from .sectors import MAX_SECTOR_QUBITS, SectorEngine, joint_members
from .stepping import Dynamics
lazy from .blocks import aer_unitary
lazy from .general.transfer import transfer_engine
lazy from .noise import Noise
lazy from .pauli import circuit_dynamics

MAX_GENERAL_WIDTH = 11  # qubits with ancillas, for the user's circuits and for noise
MAX_AER_UNITARY_QUBITS = 10
SMALL_CHAIN = 7  # up to here, whole laws are quicker than fermions for ZZ's and shots
_QUICK_STEP_SECONDS = 1e-4  # Kraus operators that take less are not worth asking Aer to replace


def engine_name(reservoir: Reservoir, basis: str | None = None) -> str | None:
    """Name the engine behind ``expectations``.

    Args:
        reservoir: Any reservoir whose parameters have values.
        basis: A label such as ``"XYZ"``, if the qubits are to be measured in that basis.

    Returns:
        ``"fermions"`` for a chain, ``"sectors"`` for other exchange couplings, ``"kraus"`` or
        ``"general"`` for the rest; None if the reservoir is too large for all of them.
    """
    check_reservoir(reservoir)
    if reservoir.xy is None or basis:
        return _general_engine(reservoir, basis)
    if chain_order(reservoir):
        return "fermions"
    return "sectors" if reservoir.qubits <= MAX_SECTOR_QUBITS else None


def is_free_chain(reservoir: Reservoir, basis: str | None = None) -> bool:
    """Whether it is one of free fermions, whose Z's are linear and need no density matrix."""
    return engine_name(reservoir, basis) == "fermions"


def law_source(engine: str | None) -> str | None:
    """In words, whose outcome law an engine draws from on Aer; None if it is no exact engine."""
    from_aer, own = "that Aer's channel gives", "of the circuit"
    return {"sectors": from_aer, "general": from_aer, "fermions": own, "kraus": own}.get(
        engine or ""
    )


@lru_cache(maxsize=256)
def _general_engine(reservoir: Reservoir, basis: str | None) -> str | None:
    has_gates = reservoir.trotter_steps is not None
    by_gates = "general" if has_gates and reservoir.width <= MAX_GENERAL_WIDTH else None
    if reservoir.branches > 1 or reservoir.width > (MAX_WIDTH if has_gates else MAX_EXACT_QUBITS):
        return by_gates
    step, reading = outline(reservoir, basis)
    if max(math.prod(one.isometry.shape) for one in (step, reading)) > MAX_AMPLITUDES:
        return by_gates
    # Each measurement or reset can double the Kraus operators, but adds only one block.
    is_slower = step.applying_seconds > max(_QUICK_STEP_SECONDS, block_seconds(reservoir))
    return by_gates if by_gates and is_slower else "kraus"


@lru_cache(maxsize=16)
def outline(reservoir: Reservoir, basis: str | None = None) -> tuple[KrausMap, KrausReading]:
    """A step and a reading on Kraus operators, to be sized up and never run."""
    return state_map(reservoir), reading_map(reservoir, Reading(1.0, basis))


def block_seconds(reservoir: Reservoir) -> float:
    """What one step takes as small transfer matrices on the whole density matrix."""
    return 1.3e-9 * reservoir.gate_count * 4.0 ** min(reservoir.width, 100)


def require_engine(reservoir: Reservoir, basis: str | None = None) -> str:
    """:func:`engine_name`, or an error that gives the limits and the alternatives."""
    if (name := engine_name(reservoir, basis)) is not None:
        return name
    limits = (
        f"the limit is {MAX_SECTOR_QUBITS} ({MAX_GENERAL_WIDTH} with ancillas for your own "
        'circuits). Use fewer qubits, or the topology "chain", which is exact at any width'
    )
    if basis or not reservoir.is_affine:
        limits = (
            f"the limit is {MAX_EXACT_QUBITS}, and for gates {MAX_WIDTH} less the number of qubits "
            "that are not reset. A qubit that is measured or reset and then used again counts twice"
        )
    raise LimitError(f"no exact engine holds this reservoir of {reservoir.qubits} qubits: {limits}")


def dynamics(
    reservoir: Reservoir, readings: Sequence[Reading] = (Reading(),), *, from_aer: bool = False
) -> list[Dynamics]:
    """The noiseless density-matrix engines: one for each reading, or one that serves them all.

    With ``from_aer``, an exchange's unitary is that of the compiled step.
    """
    names = {engine_name(reservoir, basis) for _, basis in readings}
    if names <= {"sectors", "fermions"}:
        engine = _sector_engine(reservoir, from_aer)
        probes = (f != 1 and _sector_engine(reservoir.shortened(f), from_aer) for f, _ in readings)
        return [Dynamics(engine, probe or None) for probe in probes]
    if "general" not in names:
        return [Dynamics(kraus_engine(reservoir, readings))]
    parts, noise = (
        (synthesis.reservoir_parts(reservoir, one) for one in readings),
        Noise.none(reservoir.width),
    )
    return [noisy_dynamics(reservoir, one, noise, reservoir.alpha) for one in parts]


def noisy_dynamics(
    reservoir: Reservoir, parts: synthesis.Parts, noise: Any, alpha: float
) -> Dynamics:
    """The engine for a reservoir's compiled pieces, with this chance of reinitialising."""
    if reservoir.is_affine:
        return circuit_dynamics(alpha, parts, noise)
    return Dynamics(transfer_engine(parts, noise, reservoir.angles))


def _sector_engine(reservoir: Reservoir, from_aer: bool) -> SectorEngine:
    if not from_aer or reservoir.qubits > MAX_AER_UNITARY_QUBITS:
        return SectorEngine(reservoir)
    unitary = aer_unitary(synthesis.reservoir_parts(reservoir).branches[0])
    sectors = joint_members(reservoir.qubits)
    return SectorEngine(reservoir, [unitary[np.ix_(states, states)] for states in sectors])

"""A reservoir's whole density matrix, with the coherences that no Z measurement sees."""

from typing import Any

import numpy as np

from .._checks import unit_inputs, whole
from ..reservoirs import Reservoir, check_reservoir
from .exact import dynamics, require_engine
from .sectors import joint_members, sector_unitaries

MAX_STATE_QUBITS = 8


def final_state(reservoir: Reservoir, v: Any) -> np.ndarray:
    """The density matrix after the last input, in Qiskit's bit order."""
    check_reservoir(reservoir)
    qubits, base = whole("qubits", reservoir.qubits, 1, MAX_STATE_QUBITS), reservoir.xy
    inputs = unit_inputs(v).ravel()
    if base is None:
        require_engine(reservoir)
        engine: Any = dynamics(reservoir).engine
        vector = engine.start[:, None]
        for value in inputs:
            vector = engine.advance(vector, np.array([value]))
        return engine.density_matrices(vector)[0]

    size = 2**qubits
    unitary = np.zeros((2 * size, 2 * size), dtype=complex)
    sectors = zip(joint_members(qubits), sector_unitaries(base), strict=True)
    for ones, (members, block) in enumerate(sectors):
        unitary[np.ix_(members, members)] = block * np.exp(2j * base.time * base.field * ones)
    kraus = unitary.reshape(size, 2, size, 2).transpose(1, 3, 0, 2)
    state = sigma = reservoir.sigma.density_matrix()
    for value in inputs:
        zero, one = (kraus @ state @ kraus.conj().mT).sum(axis=0)
        state = (1 - reservoir.alpha) * (value * zero + (1 - value) * one) + reservoir.alpha * sigma
    return state

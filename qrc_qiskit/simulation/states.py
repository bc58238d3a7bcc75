"""A reservoir's whole density matrix, with the coherences that no Z measurement sees."""

import math
from typing import Any

import numpy as np

from .._checks import whole
from ..errors import LimitError
from ..reservoirs import Reservoir, check_reservoir
from .choice import dynamics, require_engine
from .general.pure import MAX_AMPLITUDES, kraus_engine, state_map
from .series import Series

MAX_STATE_QUBITS = 8


def final_state(reservoir: Reservoir, v: Any) -> np.ndarray:
    """The density matrix after the last input, in Qiskit's bit order."""
    check_reservoir(reservoir)
    side = 2 ** whole("qubits", reservoir.qubits, 1, MAX_STATE_QUBITS)
    inputs, is_mixture = Series.of(reservoir, v).inputs, reservoir.branches > 1
    if is_mixture:
        require_engine(reservoir)
    elif math.prod((last_step := state_map(reservoir, whole=True)).isometry.shape) > MAX_AMPLITUDES:
        raise LimitError("this step has too many measurements and resets to give its whole state")
    engine: Any = dynamics(reservoir)[0].engine if is_mixture else kraus_engine(reservoir, [])
    state, weights = engine.start[:, None], engine.weights(inputs)
    for weight in weights[:, None]:
        before, state = state, engine.advance(state, weight)
    if is_mixture:
        return engine.density_matrices(state)[0]
    if not reservoir.is_affine:  # its engine leaves out the qubits that the next step resets
        state = last_step(before, weights[-1:])
    both = state.reshape(side, side)
    return (both + both.T) / 2 + 1j * (both - both.T) / 2

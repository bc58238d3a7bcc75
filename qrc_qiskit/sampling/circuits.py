"""A reservoir and its inputs as Qiskit circuits."""

from typing import Any

import numpy as np
from qiskit import QuantumCircuit

from .._checks import unit_inputs, whole
from ..reservoirs import Reservoir
from ..simulation import Series
from ..synthesis import coin_circuit, input_angles, reservoir_parts, static_circuit
from .branches import mixture
from .choices import trotterised


def _prepared(reservoir: Reservoir, v: Any, window: int | None) -> tuple[Reservoir, np.ndarray]:
    inputs = unit_inputs(v)
    recent = inputs if window is None else inputs[-whole("window", window) :]
    return trotterised(reservoir, recent), recent.ravel()


def to_circuit(
    reservoir: Reservoir, v: Any, window: int | None = None, *, bind: bool = True
) -> QuantumCircuit:
    """The circuit that reads ``v``, or its last ``window`` steps, and measures into register ``z``.

    An RRR uses a coin qubit and feed-forward. ``metadata["trotter_steps"]`` gives the formula.
    With ``bind=False``, input i stays the parameter ``theta[i] = 2 arccos(sqrt(v[i]))``.
    """
    reservoir, inputs = _prepared(reservoir, v, window)
    parts = reservoir_parts(reservoir)
    if reservoir.is_static:
        circuit = static_circuit([(parts, range(parts.width))], (0,) * len(inputs))
    else:
        circuit = coin_circuit(parts, reservoir.alpha, len(inputs))
    if bind:
        circuit.assign_parameters(input_angles(inputs), inplace=True)
    circuit.metadata = {"trotter_steps": reservoir.trotter_steps}
    return circuit


def to_static_circuits(
    reservoir: Reservoir, v: Any, window: int | None = None
) -> list[tuple[float, QuantumCircuit]]:
    """The same law without feed-forward, as (probability, circuit) pairs. Draw one per shot."""
    reservoir, inputs = _prepared(reservoir, v, window)
    parts, angles = reservoir_parts(reservoir), input_angles(inputs)
    circuits, series = [], Series.of(inputs, rows=[len(inputs) - 1])
    for branches, weight in mixture(reservoir, series, np.ones(1), np.multiply):
        circuit = static_circuit([(parts, range(parts.width))], branches)
        circuit.assign_parameters(angles[len(angles) - circuit.num_parameters :], inplace=True)
        circuit.metadata = {"trotter_steps": reservoir.trotter_steps, "branches": branches}
        circuits.append((float(weight[0]), circuit))
    return circuits

"""A reservoir and its inputs as Qiskit circuits."""

from typing import Any

import numpy as np
from qiskit import QuantumCircuit

from .._checks import as_columns, whole
from ..reservoirs import Reading, Reservoir, check_reservoir
from ..simulation import Series
from ..synthesis import coin_circuit, reservoir_parts, static_circuit
from .branches import mixture
from .choices import trotterised


def _prepared(reservoir: Reservoir, v: Any, window: int | None) -> tuple[Reservoir, Series]:
    check_reservoir(reservoir)
    recent = as_columns("inputs", v)[-whole("window", window) if window is not None else 0 :]
    series = Series.of(reservoir, recent, rows=[len(recent) - 1])
    return trotterised(reservoir, recent), series


def window_circuit(reservoir: Reservoir, steps: int, basis: str | None = None) -> QuantumCircuit:
    """So many steps of a Trotterised reservoir and its measurement, with free angles ``theta``."""
    parts = reservoir_parts(reservoir, Reading(1.0, basis))
    if reservoir.is_static:
        return static_circuit([(parts, range(parts.width))], (0,) * steps)
    return coin_circuit(parts, reservoir.alpha, steps)


def to_circuit(
    reservoir: Reservoir, v: Any, window: int | None = None, *, bind: bool = True
) -> QuantumCircuit:
    """The circuit that reads ``v``, or its last ``window`` steps, and measures into register ``z``.

    An RRR uses a coin qubit and feed-forward. ``metadata["trotter_steps"]`` gives the formula.
    With ``bind=False``, the parameters ``theta`` stay. They are each step's ``angle_names`` in
    turn, such as a PTR's ``2 arccos(sqrt(v))``. The last step lacks those that no output can see.
    """
    reservoir, series = _prepared(reservoir, v, window)
    circuit = window_circuit(reservoir, steps := len(series.inputs))
    if bind:
        used = reservoir_parts(reservoir).used_angles(steps) if reservoir.is_static else np.s_[:, 0]
        circuit.assign_parameters(reservoir.angles(series.inputs)[used], inplace=True)
    circuit.metadata = {"trotter_steps": reservoir.trotter_steps}
    return circuit


def to_static_circuits(
    reservoir: Reservoir, v: Any, window: int | None = None
) -> list[tuple[float, QuantumCircuit]]:
    """The same law without feed-forward, as (probability, circuit) pairs. Draw one per shot."""
    reservoir, series = _prepared(reservoir, v, window)
    parts, angles, circuits = reservoir_parts(reservoir), reservoir.angles(series.inputs), []
    for branches, weight in mixture(reservoir, series, np.ones(1), np.multiply):
        circuit = static_circuit([(parts, range(parts.width))], branches)
        recent = angles[len(angles) - len(branches) :]
        circuit.assign_parameters(recent[parts.used_angles(len(branches))], inplace=True)
        circuit.metadata = {"trotter_steps": reservoir.trotter_steps, "branches": branches}
        circuits.append((float(weight[0]), circuit))
    return circuits

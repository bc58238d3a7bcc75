"""A job's circuits as OpenQASM 3 and as drawings."""

from pathlib import Path

import numpy as np
from qiskit import QuantumCircuit, qasm3

from ... import storage
from ...reservoirs import Reservoir
from ...sampling import to_circuit, trotterised
from ...synthesis import reservoir_parts, static_circuit
from ..jobs.setups import Setup

_DRAWN_GATES = 400


def _runnable(setup: Setup) -> list[Reservoir]:
    design = setup.design
    return [
        trotterised(one, design.scaler(setup.problem.seen_inputs()), design.window)
        for one in design.reservoirs
    ]


def _drawing(reservoir: Reservoir) -> str:
    circuit = to_circuit(reservoir, [0.5], bind=False)
    if len(circuit.data) > _DRAWN_GATES or circuit.num_qubits > 16:
        counts = ", ".join(f"{count} {name}" for name, count in circuit.count_ops().items())
        return f"Too large to draw: {circuit.num_qubits} qubits with {counts}."
    return "\n".join(
        line.rstrip()
        for line in str(circuit.draw("text", fold=120 if len(circuit.data) > 60 else -1)).split(
            "\n"
        )
    )


def step_drawing(setup: Setup) -> str:
    """The first reservoir's preparation, one step and the final measurement."""
    return _drawing(_runnable(setup)[0])


def _is_export(start: bytes) -> bool:
    is_program = start.startswith(b"OPENQASM 3") and b"input float[64] _theta_0_;" in start
    return is_program or b"(theta[0])" in start or start.startswith(b"Too large to draw")


def export(setup: Setup, folder: Path, name: str) -> list[Path]:
    """Write each reservoir's circuit over a whole window, with its inputs as parameters.

    An RRR is written with coins and feed-forward, and as the longest of its static circuits.
    """
    length = (setup.design.window or 1) * setup.problem.inputs.shape[1]
    written: dict[Path, str] = {}
    reservoirs = _runnable(setup)
    for index, reservoir in enumerate(reservoirs):
        stem = f"{name}-{index}" if len(reservoirs) > 1 else name
        circuits: dict[str, QuantumCircuit] = {
            stem: to_circuit(reservoir, np.zeros(length), bind=False)
        }
        if not reservoir.is_static:
            parts = reservoir_parts(reservoir)
            circuits[f"{stem}-static"] = static_circuit(
                [(parts, range(parts.width))], (0,) * length
            )
        written |= {
            folder / f"{key}.qasm": qasm3.dumps(circuit) for key, circuit in circuits.items()
        }
        written[folder / f"{stem}.txt"] = _drawing(reservoir) + "\n"
    for path in written:
        storage.check_output(path, _is_export)
    for path, text in written.items():
        storage.write_bytes(path, text.encode())
    return list(written)

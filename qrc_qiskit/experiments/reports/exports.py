"""A job's circuits as OpenQASM 3 and as drawings."""

from itertools import product
from pathlib import Path

from qiskit import qasm3

from ... import storage
from ...reservoirs import Reading, Reservoir
from ...sampling import trotterised, window_circuit
from ...simulation import steps_per_row
from ...synthesis import reservoir_parts, static_circuit
from ..jobs.setups import Setup

_DRAWN_GATES = 400
_LEGEND = "Step after step, theta takes"


def _runnable(setup: Setup) -> list[Reservoir]:
    design = setup.design
    return [
        trotterised(
            one,
            design.scaler(setup.problem.seen_inputs()),
            design.window,
            **setup.reservoir.watched,
        )
        for one in design.reservoirs
    ]


def angle_legend(reservoir: Reservoir) -> str:
    """What the parameters ``theta`` of a circuit are, as one line of plain text."""
    formulas = ", ".join(reservoir.angle_names)
    return " ".join(f"{_LEGEND} {formulas}, for inputs scaled onto [0, 1].".split())


def _drawing(reservoir: Reservoir, basis: str | None) -> str:
    # The step that is read lacks what no output sees, so a user's own circuit is drawn with two.
    circuit = window_circuit(reservoir, 1 if reservoir.is_affine else 2, basis)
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
    """The first reservoir's preparation, its first steps and its final measurement."""
    return _drawing(_runnable(setup)[0], setup.design.bases[0])


def _is_export(start: bytes) -> bool:
    """Whether a file has the legend or, from an earlier release, our parameters and registers."""
    is_program = start.startswith(b"OPENQASM 3") and b" _theta_0_;" in start and b"] mid;" in start
    is_drawing = b"(theta[0])" in start or start.startswith(b"Too large to draw")
    return _LEGEND.encode() in start[:50] or is_program or is_drawing


def export(setup: Setup, folder: Path, name: str) -> list[Path]:
    """Write each reservoir's circuit over a whole window, with its inputs as parameters.

    Each measurement basis has a circuit. An RRR is written with coins and feed-forward, and as the
    longest of its static circuits.
    """
    written: dict[Path, str] = {}
    reservoirs, design = _runnable(setup), setup.design
    for (index, reservoir), basis in product(enumerate(reservoirs), design.bases):
        stem = name + f"-{index}" * (len(reservoirs) > 1) + f"-{basis}" * bool(basis)
        length = (design.window or 1) * steps_per_row(reservoir, len(design.scaler.low))
        circuits = {stem: window_circuit(reservoir, length, basis)}
        if not reservoir.is_static:
            parts = reservoir_parts(reservoir, Reading(1.0, basis))
            circuits[f"{stem}-static"] = static_circuit(
                [(parts, range(parts.width))], (0,) * length
            )
        legend = angle_legend(reservoir)
        for key, circuit in circuits.items():
            written[folder / f"{key}.qasm"] = qasm3.dumps(circuit).replace(
                "\n", f"\n// {legend}\n", 1
            )
        written[folder / f"{stem}.txt"] = f"{legend}\n{_drawing(reservoir, basis)}\n"
    for path in written:
        storage.check_output(path, _is_export)
    for path, text in written.items():
        storage.write_bytes(path, text.encode())
    return list(written)

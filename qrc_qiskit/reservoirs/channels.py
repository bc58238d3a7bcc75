"""T0 and T1 given as the user's own circuits."""

from dataclasses import dataclass
from typing import Any

lazy from qiskit import QuantumCircuit, transpile
lazy from qiskit.transpiler import TranspilerError

from .._checks import whole
from ..errors import InputError
from .programs import without_namesakes
from .steps import Operation, Operations, Step


@dataclass(frozen=True)
class CircuitChannels:
    """Two circuits on ``qubits`` reservoir qubits, then ancillas that start each step in 0."""

    qubits: int
    width: int
    operations: tuple[Operations, ...]

    @classmethod
    def from_circuits(cls, circuits: Any, qubits: int | None) -> CircuitChannels:
        """Copy two Qiskit circuits. Without ``qubits``, ancilla registers are the ancillas."""
        if not (
            isinstance(circuits, tuple | list)
            and len(circuits) == 2
            and all(isinstance(circuit, QuantumCircuit) for circuit in circuits)
        ):
            raise InputError(
                "base must be a PartialTraceReservoir or a pair of circuits (T0, T1); "
                f"got {type(circuits).__name__}"
            )
        sizes = {circuit.num_qubits - circuit.num_ancillas for circuit in circuits}
        if qubits is None and len(sizes) > 1:
            raise InputError(f"T0 and T1 act on {sorted(sizes)} qubits; say how many with qubits=")
        return cls(
            whole("qubits", min(sizes) if qubits is None else qubits, 1, min(sizes)),
            max(circuit.num_qubits for circuit in circuits),
            tuple(_operations(f"T{index}", circuit) for index, circuit in enumerate(circuits)),
        )

    def step(self) -> Step:
        """Each branch resets the ancillas, and runs its circuit."""
        resets = tuple(Operation("reset", (qubit,)) for qubit in range(self.qubits, self.width))
        branches = tuple(resets + operations for operations in self.operations)
        return Step(self.width, tuple(range(self.qubits)), (), branches)


def _operations(label: str, circuit: Any) -> Operations:
    if circuit.parameters:
        raise InputError(f"{label} has unbound parameters; assign them first")
    if circuit.has_control_flow_op():
        raise InputError(f"{label} has control flow; write it with controlled gates and resets")
    try:
        # A step acts on the state that the last one left, so no qubit may be assumed to be 0.
        flat = transpile(
            without_namesakes(circuit),
            basis_gates=["u", "cx"],
            optimization_level=0,
            qubits_initially_zero=False,
        )
    except TranspilerError as error:
        raise InputError(f"{label} must consist of gates, resets and measurements") from error
    ancillas = set(circuit.ancillas)
    order = sorted(range(circuit.num_qubits), key=lambda index: circuit.qubits[index] in ancillas)
    place = {flat.qubits[index]: position for position, index in enumerate(order)}
    return tuple(
        Operation(
            step.name, tuple(map(place.__getitem__, step.qubits)), (*map(float, step.params),)
        )
        for step in flat.data
        if step.name not in ("barrier", "delay")
    )

"""The pieces from which every circuit of a reservoir is put together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Parameter
from qiskit.circuit.library import StatePreparation

from ..reservoirs import Angle, Operation, Reservoir, StartState


@dataclass(frozen=True)
class Parts:
    """Circuits of one width, in which qubit q is measured mid-circuit into bit q.

    Attributes:
        prepare: Makes the initial state from ``|0...0>``.
        inject: Writes its one parameter into the ancilla, qubit 0. None for the user's circuits.
        branches: The XY evolution, or T0 and T1.
        last: The evolution that precedes the final measurement, if it is cut short.
        measured: The reservoir qubits, in the order of the columns of ``z``.
    """

    prepare: QuantumCircuit
    inject: QuantumCircuit | None
    branches: tuple[QuantumCircuit, ...]
    last: QuantumCircuit | None
    measured: tuple[int, ...]

    @property
    def width(self) -> int:
        """The number of qubits, ancillas included."""
        return self.prepare.num_qubits

    def circuits(self) -> list[QuantumCircuit]:
        """Every piece."""
        pieces = (self.prepare, self.inject, *self.branches, self.last)
        return [piece for piece in pieces if piece is not None]

    def map(self, change: Callable[[QuantumCircuit], QuantumCircuit]) -> "Parts":
        """Apply ``change`` to every piece."""
        return replace(
            self,
            prepare=change(self.prepare),
            inject=None if self.inject is None else change(self.inject),
            branches=tuple(map(change, self.branches)),
            last=None if self.last is None else change(self.last),
        )


def input_angles(inputs: np.ndarray) -> np.ndarray:
    """The RY angles that leave the ancilla in 0 with probability ``inputs``."""
    return 2 * np.arccos(np.sqrt(inputs))


def reservoir_parts(reservoir: Reservoir, fraction: float = 1.0, *, on_path: bool = False) -> Parts:
    """The pieces of a Trotterised reservoir; ``on_path`` lays dense graphs out on a path."""
    step, angles = reservoir.step(on_path=on_path), [Parameter("angle")]

    def piece(operations: Sequence[Operation]) -> QuantumCircuit:
        circuit = QuantumCircuit(step.width, step.width)
        for name, qubits, values in operations:
            if name == "measure":
                circuit.measure(qubits, qubits)
            elif name == "unitary":
                circuit.unitary(*values, qubits)
            else:
                getattr(circuit, name)(*(_expression(one, angles) for one in values), *qubits)
        return circuit

    last = None
    if fraction != 1:
        last = piece(reservoir.shortened(fraction).step(on_path=on_path).branches[0])
    prepare = _preparation(reservoir.sigma, step.qubits, step.width)
    inject = piece(step.opening) if step.opening else None
    return Parts(prepare, inject, tuple(map(piece, step.branches)), last, step.qubits)


def _expression(value: Any, angles: Sequence[Parameter]) -> Any:
    if not isinstance(value, Angle):
        return value
    terms = (weight * angle for weight, angle in zip(value.weights, angles, strict=True) if weight)
    return sum(terms, value.offset)


def _preparation(sigma: StartState, qubits: tuple[int, ...], width: int) -> QuantumCircuit:
    circuit = QuantumCircuit(width, width)
    if sigma.excitations is not None:
        for qubit, excitation in zip(qubits, sigma.excitations, strict=True):
            if excitation == 1:
                circuit.x(qubit)
            elif excitation:
                circuit.ry(float(input_angles(np.array(1 - excitation))), qubit)
                circuit.measure(qubit, qubit)
        return circuit

    matrix = sigma.density_matrix()
    weights, basis = np.linalg.eigh(matrix)
    if weights[-1] > 1 - 1e-12:
        circuit.append(StatePreparation(basis[:, -1]), qubits)
    else:
        # A measurement picks an eigenvector, so a mixed state needs no purifying qubits.
        diagonal = not np.triu(matrix, 1).any()
        weights = (matrix.diagonal().real if diagonal else weights).clip(0)
        circuit.append(StatePreparation(np.sqrt(weights), normalize=True), qubits)
        circuit.measure(qubits, qubits)
        if not diagonal:
            circuit.unitary(basis, qubits)
    return transpile(
        circuit, basis_gates=["u", "cx"], optimization_level=0, qubits_initially_zero=False
    )

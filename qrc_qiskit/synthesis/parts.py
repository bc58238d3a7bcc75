"""The pieces from which every circuit of a reservoir is put together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import CircuitInstruction, Parameter
from qiskit.circuit.library import StatePreparation

from ..errors import InputError
from ..reservoirs import Angle, Operation, Reading, Reservoir, StartState, input_angles


@dataclass(frozen=True)
class Parts:
    """Circuits of one width, in which qubit q is measured mid-circuit into bit q.

    Attributes:
        prepare: Makes the initial state from ``|0...0>``.
        inject: Begins each step by resetting qubits, into which it may write inputs.
        branches: The evolution, or T0 and T1.
        last: What takes the place of the evolution and the ``closing`` in the step that is read, if
            it differs. It measures output k into bit ``width + k``, unless ``final`` does.
        final: For each output, the qubit that is measured at the very end, or None.
        closing: Ends each step by measuring and resetting qubits.
        turn: Changes the basis before the final measurement.
        angles: The parameters of one step, in the order of the reservoir's angles.
    """

    prepare: QuantumCircuit
    inject: QuantumCircuit | None
    branches: tuple[QuantumCircuit, ...]
    last: QuantumCircuit | None
    final: tuple[int | None, ...]
    closing: QuantumCircuit | None = None
    turn: QuantumCircuit | None = None
    angles: tuple[Parameter, ...] = ()

    @property
    def width(self) -> int:
        """The number of qubits, ancillas included."""
        return self.prepare.num_qubits

    @cached_property
    def measured(self) -> tuple[int, ...]:
        """The qubit from which each output is read, in the order of the columns of ``z``."""
        sources = dict(enumerate(self.final))
        if self.last is not None and None in self.final:
            for step in self.last.data:
                if (output := output_of(self.last, step)) is not None:
                    sources[output] = self.last.find_bit(step.qubits[0]).index
        return tuple(qubit for qubit in sources.values() if qubit is not None)

    def step(self, branch: int = 0, *, is_last: bool = False) -> list[QuantumCircuit]:
        """The pieces of one step."""
        rest = (
            [self.last]
            if is_last and self.last is not None
            else [self.branches[branch], self.closing]
        )
        return [piece for piece in (self.inject, *rest) if piece is not None]

    def used_angles(self, length: int) -> np.ndarray:
        """Which angles a circuit of so many steps has as parameters, ``(length, angles)``."""
        used = np.empty((length, len(self.angles)), dtype=bool)
        for rows, is_last in ((np.s_[:-1], False), (np.s_[-1:], True)):
            found = {one for piece in self.step(is_last=is_last) for one in piece.parameters}
            used[rows] = [angle in found for angle in self.angles]
        return used

    def circuits(self) -> list[QuantumCircuit]:
        """Every piece."""
        pieces = (self.prepare, self.inject, *self.branches, self.last, self.closing, self.turn)
        return [piece for piece in pieces if piece is not None]

    def map(self, change: Callable[[QuantumCircuit], QuantumCircuit]) -> Parts:
        """Apply ``change`` to every piece."""
        single = {
            name: getattr(self, name) for name in ("prepare", "inject", "last", "closing", "turn")
        }
        changed: dict[str, Any] = {
            name: change(one) for name, one in single.items() if one is not None
        }
        return replace(self, branches=tuple(map(change, self.branches)), **changed)


def output_of(piece: QuantumCircuit, step: CircuitInstruction) -> int | None:
    """The output that an instruction of a piece measures, if it measures one."""
    place = piece.find_bit(step.clbits[0]).index if step.clbits else -1
    return place - piece.num_qubits if place >= piece.num_qubits else None


def reservoir_parts(
    reservoir: Reservoir, reading: Reading | None = None, *, on_path: bool = False
) -> Parts:
    """The pieces of a Trotterised reservoir; ``on_path`` lays dense graphs out on a path."""
    if reservoir.trotter_steps is None:
        raise InputError("the exact exponential has no gates; set trotter_steps")
    fraction, basis = reading or Reading()
    reservoir = reservoir.for_basis(basis)
    step = reservoir.step(on_path=on_path)
    angles = tuple(Parameter(f"angle{index}") for index in range(len(reservoir.angle_names)))

    def piece(operations: Sequence[Operation], outputs: int = 0) -> QuantumCircuit:
        circuit = QuantumCircuit(step.width, step.width + outputs)
        for one in operations:
            values = tuple(_expression(value, angles) for value in one.values)
            if one.name == "measure":
                values = (step.width + values[0],) if values and outputs else one.qubits
            one._replace(values=values).append_to(circuit)
        return circuit

    read = step if fraction == 1 else reservoir.shortened(fraction).step(on_path=on_path)
    last = None if fraction == 1 else piece(read.branches[0])
    final: tuple[int | None, ...] = step.qubits
    if not reservoir.is_affine:
        operations, final = read.as_last(basis)
        last = piece(operations, len(final) * (None in final))
    inject, closing, turn = (
        piece(operations) if operations else None
        for operations in (step.opening, step.closing, step.turn(basis))
    )
    prepare = _preparation(reservoir.sigma, step.qubits, step.width)
    return Parts(
        prepare, inject, tuple(map(piece, step.branches)), last, final, closing, turn, angles
    )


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

"""The pieces from which every circuit of a reservoir is put together."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Parameter
from qiskit.circuit.library import StatePreparation, SwapGate, XXPlusYYGate

from ..errors import InputError
from ..reservoirs import CircuitChannels, PartialTraceReservoir, Reservoir, StartState
from ..reservoirs.channels import Operation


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


def reservoir_parts(reservoir: Reservoir, fraction: float = 1.0, *, swaps: bool = False) -> Parts:
    """The pieces of a Trotterised reservoir; ``swaps`` lays dense graphs out on a path."""
    base = reservoir.base
    shortened = None if fraction == 1 else reservoir.shortened(fraction).base
    if isinstance(base, CircuitChannels):
        measured = tuple(range(base.qubits))
        branches = tuple(_branch(base, operations) for operations in base.operations)
        return Parts(
            _preparation(reservoir.sigma, measured, base.width), None, branches, None, measured
        )

    width = base.qubits + 1
    measured = tuple(range(1, width))
    inject = QuantumCircuit(width, width)
    inject.reset(0)
    inject.ry(Parameter("angle"), 0)
    inject.measure(0, 0)  # without this dephasing, the step would be another map
    last = _evolution(shortened, swaps) if isinstance(shortened, PartialTraceReservoir) else None
    prepare = _preparation(reservoir.sigma, measured, width)
    return Parts(prepare, inject, (_evolution(base, swaps),), last, measured)


def _evolution(ptr: PartialTraceReservoir, swaps: bool) -> QuantumCircuit:
    circuit = QuantumCircuit(ptr.qubits + 1, ptr.qubits + 1)
    place = list(range(ptr.qubits + 1))
    for first, second, angle, swap in ptr.formula():
        pair = [place[first], place[second]]
        if swaps:
            # As one matrix, an exchange costs two CZs, and three with its swap.
            matrix = XXPlusYYGate(4 * angle).to_matrix()
            circuit.unitary(SwapGate().to_matrix() @ matrix if swap else matrix, pair)
            if swap:
                place[second], place[first] = pair
        elif angle:
            circuit.rxx(2 * angle, *pair)
            circuit.ryy(2 * angle, *pair)
    if place != sorted(place):
        raise InputError("the swaps of these gates do not bring every qubit back to its place")
    return circuit


def _branch(channels: CircuitChannels, operations: tuple[Operation, ...]) -> QuantumCircuit:
    circuit = QuantumCircuit(channels.width, channels.width)
    for ancilla in range(channels.qubits, channels.width):
        circuit.reset(ancilla)
    for name, qubits, angles in operations:
        if name == "measure":
            circuit.measure(qubits[0], qubits[0])
        else:
            getattr(circuit, name)(*angles, *qubits)
    return circuit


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

"""Operations without noise as one matrix, from the qubits that hold state to all that follows.

A reset leaves its qubit's old wire behind and begins a new one. A measurement copies its wire onto
a new one, if the wire is used again. What remains is unitary, and the wires that are left behind
number the Kraus operators.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, reduce
from typing import Any

import numpy as np
lazy from qiskit.circuit.library import get_standard_gate_name_mapping

from ...reservoirs import Angle, Operation, Operations
from .maps import FLOPS

_FUSED_WIRES = 5
_PAULIS = {"x": [[0, 1], [1, 0]], "y": [[0, -1j], [1j, 0]], "z": [[1, 0], [0, -1]]}

# From a tensor whose first axis runs over some wires and whose last over lanes, and the angles.
Stage = Callable[[np.ndarray, np.ndarray], np.ndarray]


@lru_cache(maxsize=256)
def _pauli(letters: str) -> np.ndarray:
    return reduce(np.kron, [np.array(_PAULIS[letter], complex) for letter in reversed(letters)])


@lru_cache(maxsize=64)
def _standard_gate(name: str, values: tuple[float, ...]) -> np.ndarray:
    return get_standard_gate_name_mapping()[name].base_class(*values).to_matrix()


def _at(angle: Angle, angles: np.ndarray) -> np.ndarray:
    return angles @ angle.weights + angle.offset


def _generator(terms: Operations, qubits: int, sizes: Sequence[float]) -> np.ndarray:
    """The sum of the terms' Pauli strings, each times half its size. It is real if it can be."""
    states, total = np.arange(2**qubits), np.zeros((2**qubits,) * 2, complex)
    for (name, places, _), size in zip(terms, sizes, strict=True):
        flips, signs = (
            sum(
                1 << place
                for place, letter in zip(places, name[1:], strict=True)
                if letter in kinds
            )
            for kinds in ("xy", "yz")
        )
        parities = np.where(np.bitwise_count(states & signs) % 2, -1, 1)
        total[states ^ flips, states] += size / 2 * 1j ** name.count("y") * parities
    return total if total.imag.any() else total.real


def _exponential(generator: np.ndarray) -> np.ndarray:
    energies, basis = np.linalg.eigh(generator)
    return (basis * np.exp(-1j * energies)[..., None, :]) @ basis.conj().mT


def _is_fixed(operation: Operation) -> bool:
    if operation.name == "evolve":
        return all(map(_is_fixed, operation.values))
    return not any(isinstance(value, Angle) for value in operation.values)


def _matrix(gate: Operation) -> np.ndarray:
    name, qubits, values = gate
    if name == "evolve":
        return _exponential(_generator(values, len(qubits), [term.values[0] for term in values]))
    if gate.is_rotation:
        pauli = _pauli(name[1:])
        return np.cos(values[0] / 2) * np.eye(len(pauli)) - 1j * np.sin(values[0] / 2) * pauli
    return values[0] if name == "unitary" else _standard_gate(name, values)


def _product(matrix: np.ndarray) -> Stage:
    return lambda tensor, _: (matrix @ tensor.reshape(len(matrix), -1)).reshape(tensor.shape)


def _varying(gate: Operation) -> Stage:
    if gate.is_rotation:
        flip = _product(-1j * _pauli(gate.name[1:]))

        def rotate(tensor: np.ndarray, angles: np.ndarray) -> np.ndarray:
            halves = _at(gate.values[0], angles) / 2
            return np.cos(halves) * tensor + np.sin(halves) * flip(tensor, angles)

        return rotate

    sizes = [term.values[0] for term in gate.values]
    count = next(len(size.weights) for size in sizes if isinstance(size, Angle))
    rows = [(s.offset, *s.weights) if isinstance(s, Angle) else (s, *[0] * count) for s in sizes]
    fixed, *driven = (_generator(gate.values, len(gate.qubits), own) for own in np.transpose(rows))

    def evolve(tensor: np.ndarray, angles: np.ndarray) -> np.ndarray:
        unitaries = _exponential(fixed + np.tensordot(angles, driven, 1))
        return np.moveaxis(unitaries @ np.moveaxis(tensor, -1, 0), 0, -1)

    return evolve


def _through(
    stages: Sequence[tuple[Sequence[int], Stage]], tensor: np.ndarray, order: list[int], angles: Any
) -> tuple[np.ndarray, list[int]]:
    """Apply stages to a tensor whose axes are the wires in ``order``, a state, and the lanes."""
    for wires, stage in stages:
        moved = [*reversed(wires), *(wire for wire in order if wire not in wires)]
        tensor = _ordered(tensor, order, moved)
        result = stage(tensor.reshape(2 ** len(wires), -1, tensor.shape[-1]), angles)
        tensor, order = result.reshape(*tensor.shape[:-1], -1), moved
    return tensor, order


def _ordered(tensor: np.ndarray, order: list[int], wanted: Sequence[int]) -> np.ndarray:
    return tensor.transpose([*map(order.index, wanted), *range(len(order), tensor.ndim)])


def _fused(gates: list[Operation]) -> tuple[list[int], Stage]:
    if len(gates) == 1:
        return list(gates[0].qubits), _product(_matrix(gates[0]))
    wires = sorted({wire for gate in gates for wire in gate.qubits})
    identity = np.eye(2 ** len(wires), dtype=complex).reshape(*[2] * len(wires), -1, 1)
    stages = [(gate.qubits, _product(_matrix(gate))) for gate in gates]
    tensor, order = _through(stages, identity, wires[::-1], None)
    return wires, _product(_ordered(tensor, order, wires[::-1]).reshape(2 ** len(wires), -1))


class Isometry:
    """The matrix of some operations. Nothing costly is done until it is first called.

    Args:
        operations: What is applied.
        memory: The qubits that bring a state. The others begin in 0.
        kept: The qubits that make up the leading index of the result, the least significant first.
            None at place k stands for the measurement that gives output k.

    Attributes:
        shape: The values of that index, those of the other wires, and those of the ``memory``.
        seconds: About what one call takes for each lane.
        first_seconds: About what the first call takes besides.
    """

    def __init__(
        self, operations: Operations, memory: Sequence[int], kept: Sequence[int | None]
    ) -> None:
        wire_of = {qubit: wire for wire, qubit in enumerate(memory)}
        self._count, self._memory = len(memory), len(memory)
        gates: list[Operation] = []
        measured: dict[int, tuple[int, ...]] = {}  # with the output, if any, that each wire holds
        outputs: dict[int, int] = {}

        def new_wire() -> int:
            self._count += 1
            return self._count - 1

        def used(qubit: int) -> int:
            wire = wire_of[qubit] = wire_of[qubit] if qubit in wire_of else new_wire()
            if wire in measured:
                gates.append(Operation("cx", (wire, copy := new_wire())))
                outputs.update(dict.fromkeys(measured.pop(wire), copy))
            return wire

        for one in operations:
            if one.name == "reset":
                wire_of.pop(one.qubits[0], None)
            elif one.name == "measure":
                measured[wire := used(one.qubits[0])] = one.values
                outputs.update(dict.fromkeys(one.values, wire))
            elif one.name != "barrier":
                gates.append(one._replace(qubits=tuple(map(used, one.qubits))))
        ends = {place: used(qubit) for place, qubit in enumerate(kept) if qubit is not None}
        self._kept = [(outputs | ends)[place] for place in range(len(kept))]
        self.shape = 2 ** len(kept), 2 ** (self._count - len(kept)), 2 ** len(memory)
        self._runs = _runs(gates)

        numbers, self.seconds, self.first_seconds = (
            min(math.prod(self.shape), 2.0**100),
            0.0,
            3e-5 * len(gates),
        )
        has_varied = False
        for run in self._runs:
            size = 2.0 ** min(100, len({wire for gate in run for wire in gate.qubits}))
            has_varied |= not _is_fixed(run[0])
            seconds = numbers * (8 * size / FLOPS + (4e-9 if _is_fixed(run[0]) else 1e-8))
            solving = (run[0].name == "evolve") * (1e-9 * size**3 + 1e-7 * size**2)
            self.seconds += has_varied * (seconds + solving * (not _is_fixed(run[0])))
            self.first_seconds += seconds + solving

    @cached_property
    def _stages(self) -> list[tuple[Sequence[int], Stage]]:
        return [
            _fused(run) if _is_fixed(run[0]) else (run[0].qubits, _varying(run[0]))
            for run in self._runs
        ]

    def __call__(self, angles: np.ndarray) -> np.ndarray:
        """``(lanes, kept, others, 2 memory)``: each row's real parts, then its imaginary parts."""
        size, wires = self.shape[2], list(reversed(range(self._count)))
        tensor = np.eye(2**self._count, size, dtype=complex).reshape(*[2] * self._count, size, 1)
        tensor, order = _through(self._stages, tensor, wires, angles)
        wanted = [*reversed(self._kept), *(wire for wire in wires if wire not in self._kept)]
        matrices = np.moveaxis(_ordered(tensor, order, wanted).reshape(*self.shape, -1), -1, 0)
        return np.concatenate([matrices.real, matrices.imag], axis=-1)


def _runs(gates: list[Operation]) -> list[list[Operation]]:
    """Successive fixed gates on a few wires, to become one matrix. Other gates stand alone."""
    runs: list[list[Operation]] = []
    wires: set[int] | None = None
    for gate in gates:
        if wires is not None and _is_fixed(gate) and len(wires.union(gate.qubits)) <= _FUSED_WIRES:
            runs[-1].append(gate)
            wires.update(gate.qubits)
        else:
            runs.append([gate])
            wires = set(gate.qubits) if _is_fixed(gate) else None
    return runs

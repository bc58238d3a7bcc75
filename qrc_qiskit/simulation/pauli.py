"""The paper's reservoirs as any circuits with any noise, on states in the Pauli basis."""

from functools import reduce
from typing import Any

import numpy as np
from qiskit import QuantumCircuit

from ..reservoirs import input_angles
from ..synthesis import Parts
from .blocks import Block, channel_blocks
from .engine import AffineEngine
from .noise import Noise
from .stepping import Dynamics

DIAGONAL = np.array([[1.0, 0, 0, 1], [1, 0, 0, -1]]) / np.sqrt(2)  # |0><0| and |1><1|, by row
_PAULIS = np.array([[1, 0, 0, 1], [0, 1, 1, 0], [0, -1j, 1j, 0], [1, 0, 0, -1]]) / np.sqrt(2)


def each_qubit(matrices: list[np.ndarray], vectors: np.ndarray) -> np.ndarray:
    """Apply matrix i to digit i (the least significant first) of each column's index."""
    lanes = after = vectors.shape[1]
    for matrix in matrices:
        vectors = matrix @ vectors.reshape(-1, matrix.shape[1], after)
        after *= len(matrix)
    return vectors.reshape(-1, lanes)


class PauliEngine(AffineEngine):
    """Applies the blocks of a step one by one. Coordinates are ``tr(P rho) / sqrt(2**n)``."""

    name = "general"

    def __init__(
        self,
        parts: Parts,
        alpha: float,
        prepare: list[Block],
        branches: list[list[Block]],
        readout: list[np.ndarray],
        injection: np.ndarray | None,
    ) -> None:
        self.qubits, self._alpha = len(parts.measured), alpha
        self._width, self._measured = parts.width, parts.measured
        self._branches, self._readout, self._injection = branches, readout, injection
        zeros = reduce(np.kron, [DIAGONAL[0]] * self.qubits)[:, None]
        self.start = self._through(prepare, zeros, np.ones(1))[:, 0]
        self.trace_row = np.zeros(4**self.qubits)
        self.trace_row[0] = np.sqrt(2**self.qubits)
        self.lanes = max(1, 2**16 // 4**self._width)
        if self.qubits <= 4:
            self.tuned_after = 2 * 4**self.qubits

    def _through(self, blocks: list[Block], states: np.ndarray, zero: np.ndarray) -> np.ndarray:
        """Add the ancillas, each 0 with probability ``zero``, apply the blocks, trace them out."""
        lanes = states.shape[1]
        tensor = states.reshape((4,) * self.qubits + (lanes,))
        axes = list(reversed(self._measured))
        ancilla = DIAGONAL.T @ np.array([zero, 1 - zero])
        for qubit in sorted(set(range(self._width)) - set(axes)):
            tensor = ancilla.reshape((4,) + (1,) * len(axes) + (-1,)) * tensor
            axes.insert(0, qubit)
        for qubits, matrix in blocks:
            moved = [*reversed(qubits), *(axis for axis in axes if axis not in qubits)]
            tensor = tensor.transpose([*map(axes.index, moved), len(axes)])
            tensor = (matrix @ tensor.reshape(len(matrix), -1)).reshape(tensor.shape)
            axes = moved
        traced = [axis for axis in axes if axis not in self._measured]
        final = [*traced, *reversed(self._measured)]
        tensor = tensor.transpose([*map(axes.index, final), len(axes)])[(0,) * len(traced)]
        return tensor.reshape(-1, lanes) * np.sqrt(2 ** len(traced))

    def advance(self, states: np.ndarray, inputs: np.ndarray, trace: Any = 1.0) -> np.ndarray:
        if self._injection is not None:
            result = self._through(self._branches[0], states, inputs)
        else:
            first, second = (self._through(blocks, states, np.ones(1)) for blocks in self._branches)
            result = inputs * first + (1 - inputs) * second
        if self._alpha:
            result = (1 - self._alpha) * result + self._alpha * self.start[:, None] * trace
        return result

    def weights(self, inputs: np.ndarray) -> np.ndarray:
        if self._injection is None:
            return inputs
        # One noisy rotation leaves the ancilla in 0 with probability a + b cos + c sin.
        at_0, at_90, at_180 = self._injection
        middle, angles = (at_0 + at_180) / 2, input_angles(inputs)
        return middle + (at_0 - middle) * np.cos(angles) + (at_90 - middle) * np.sin(angles)

    def laws(self, states: np.ndarray) -> np.ndarray:
        return each_qubit(self._readout, states)

    def basis_states(self, outcomes: np.ndarray) -> np.ndarray:
        chosen = np.arange(2**self.qubits)[:, None] == outcomes
        return each_qubit([DIAGONAL.T] * self.qubits, chosen.astype(float))

    def density_matrices(self, states: np.ndarray) -> np.ndarray:
        """The states as ``(lanes, 2**n, 2**n)`` matrices."""
        count = self.qubits
        entries = each_qubit([_PAULIS.T] * count, states).reshape((2,) * 2 * count + (-1,))
        ordered = entries.transpose([2 * count, *range(0, 2 * count, 2), *range(1, 2 * count, 2)])
        return ordered.reshape(-1, 2**count, 2**count)


def circuit_dynamics(alpha: float, parts: Parts, noise: Noise) -> Dynamics:
    """Ask Aer once for the channel of each compiled piece, and wrap them as engines."""
    steps = [*parts.branches, *([] if parts.last is None else [parts.last])]
    final = QuantumCircuit(parts.width, parts.width)
    final.measure(parts.measured, parts.measured)
    turned = final if parts.turn is None else parts.turn.compose(final)
    rotations = []
    if parts.inject is not None:
        ancilla, waiting = parts.inject.copy_empty_like(), parts.inject.copy_empty_like()
        for step in parts.inject.data:
            (ancilla if step.qubits[0] == parts.inject.qubits[0] else waiting).append(step)
        steps = [waiting.compose(step) for step in steps]
        rotations = [ancilla.assign_parameters([angle]) for angle in (0, np.pi / 2, np.pi)]

    prepare, plain, read, *rest = channel_blocks(
        [parts.prepare, final, turned, *steps, *rotations], noise
    )
    injection = None
    if rotations:
        zero = DIAGONAL[0]
        injection = np.array([zero @ blocks[0][1] @ zero for blocks in rest[len(steps) :]])

    def engine(branches: list[list[Block]], measures: list[Block]) -> PauliEngine:
        by_qubit = {qubit: matrix for (qubit,), matrix in measures}
        readout = [noise.confusion[q].T @ DIAGONAL @ by_qubit[q] for q in parts.measured]
        return PauliEngine(parts, alpha, prepare, branches, readout, injection)

    count = len(parts.branches)
    if parts.last is None and parts.turn is None:
        return Dynamics(engine(rest[:count], plain))
    last = rest[:count] if parts.last is None else [rest[count]]
    return Dynamics(engine(rest[:count], plain), engine(last, read))

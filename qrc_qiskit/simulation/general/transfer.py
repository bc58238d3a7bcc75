"""Steps and readings with noise, as small transfer matrices on states in the Pauli basis.

A noisy gate that depends on an input is its ideal action, followed by the same gate at angle 0,
which draws the noise. A state has one more coordinate after its Pauli ones: the weight of "no step
has been taken yet". Until then a qubit is exactly 0, whereas a noisy reset leaves it nearly so.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import CircuitInstruction, Instruction, Parameter
from qiskit.quantum_info import PTM, Operator

from ...reservoirs import Angle, Operation, in_standard_gates
from ...synthesis import Parts, output_of
from ..blocks import Ideal, channel_blocks
from ..noise import Noise
from ..pauli import DIAGONAL, each_qubit
from .engine import GeneralEngine, Space
from .expansions import dependence_of
from .maps import StateMap

_TURNED_PAIR = {"rx": (2, 3), "ry": (3, 1), "rz": (1, 2)}  # of the coordinates I, X, Y and Z


class _Record(NamedTuple):
    """Reads a qubit into an output. The matrix leads to (outcome, what is left of the qubit)."""

    output: int
    matrix: np.ndarray


# On some qubits: a transfer matrix, a rotation by an Angle, or a measurement that gives an output.
Item = tuple[tuple[int, ...], Any]


class TransferMap(StateMap):
    """Applies items one by one. A qubit joins the tensor when it is needed, and leaves after that.

    Args:
        items: What is applied.
        memory: The qubits that bring a state.
        fresh: The state of each other qubit, once a step has been taken.
        kept: The qubits whose state is the result. Without any, the result is the outcomes' law.
        angles: The number of angles.
    """

    def __init__(
        self,
        items: list[Item],
        memory: tuple[int, ...],
        fresh: dict[int, np.ndarray],
        kept: tuple[int, ...] | None,
        angles: int,
    ) -> None:
        self._items, self._memory, self._fresh, self._kept = items, memory, fresh, kept
        self._last_use = {
            qubit: place for place, (qubits, _) in enumerate(items) for qubit in qubits
        }
        self._outputs = sum(isinstance(action, _Record) for _, action in items)
        self.size = 4 ** len(memory) + 1
        self.rows = 2**self._outputs if kept is None else self.size
        rotations = tuple(action for _, action in items if isinstance(action, Operation))
        self.dependence = dependence_of(rotations, angles)
        self.scratch = 4 ** len({*memory, *self._last_use})
        self.seconds = 1e-9 * len(items) * self.scratch + 1e-7

    def __call__(self, states: np.ndarray, angles: np.ndarray) -> np.ndarray:
        result = np.zeros((self.rows, states.shape[1]))
        found = result if self._kept is None else result[:-1]
        if states[:-1].any():
            found += self._through(states[:-1], self._memory, self._fresh, angles)
        if states[-1].any():
            found += self._through(states[-1:], (), {}, angles)
        return result

    def _through(
        self,
        states: np.ndarray,
        memory: tuple[int, ...],
        fresh: dict[int, np.ndarray],
        angles: np.ndarray,
    ) -> np.ndarray:
        lanes, kept = states.shape[1], self._kept or ()
        tensor = states.reshape((4,) * len(memory) + (lanes,))
        axes = list(reversed(memory))  # a qubit's number, or ~k for output k

        def bring_forward(wanted: Sequence[int]) -> np.ndarray:
            nonlocal axes
            whole = tensor
            for qubit in (one for one in wanted if one not in axes):
                whole, axes = (
                    np.multiply.outer(fresh.get(qubit, DIAGONAL[0]), whole),
                    [qubit, *axes],
                )
            moved = [*wanted, *(axis for axis in axes if axis not in wanted)]
            whole, axes = whole.transpose([*map(axes.index, moved), len(axes)]), moved
            return whole

        for place, (qubits, action) in [(-1, (memory, None)), *enumerate(self._items)]:
            tensor = bring_forward(qubits[::-1])
            if isinstance(action, Operation):
                tensor = _rotated(tensor, action, angles)
            elif isinstance(action, _Record):
                tensor, axes = np.tensordot(action.matrix, tensor, 1), [~action.output, *axes]
            elif action is not None:
                tensor = (action @ tensor.reshape(len(action), -1)).reshape(tensor.shape)
            for qubit in qubits:
                if qubit not in kept and self._last_use.get(qubit, -1) == place:
                    tensor = np.sqrt(2) * tensor.take(0, axes.index(qubit))
                    axes.remove(qubit)
        outputs = [~output for output in range(self._outputs)]
        return bring_forward([*kept, *outputs][::-1]).reshape(-1, lanes)


def _rotated(tensor: np.ndarray, rotation: Operation, angles: np.ndarray) -> np.ndarray:
    (first, second), angle = _TURNED_PAIR[rotation.name], rotation.values[0]
    turn = angles @ angle.weights + angle.offset
    cosine, sine, result = np.cos(turn), np.sin(turn), tensor.copy()
    result[first] = cosine * tensor[first] - sine * tensor[second]
    result[second] = sine * tensor[first] + cosine * tensor[second]
    return result


def _ideal_action(gate: Instruction, angles: Sequence[Parameter]) -> tuple[list[Item], Instruction]:
    """A gate with parameters as ideal items, and the fixed gate that must follow them."""
    alone = QuantumCircuit(gate.num_qubits)
    alone.append(gate, alone.qubits)
    if gate.name not in _TURNED_PAIR:
        alone = transpile(alone, basis_gates=[*_TURNED_PAIR, "cx"], optimization_level=0)
    points = [
        dict(zip(angles, row, strict=True)) for row in np.eye(len(angles) + 1)[:, 1:].tolist()
    ]
    items: list[Item] = []
    for step in alone.data:
        qubits = tuple(alone.find_bit(qubit).index for qubit in step.qubits)
        if step.is_parameterized():
            offset, *ends = (float(step.params[0].bind_all(point)) for point in points)
            angle = Angle(tuple(end - offset for end in ends), offset)
            items.append((qubits, Operation(step.name, qubits, (angle,))))
        else:
            items.append((qubits, PTM(step.operation).data.real))
    at_zero = gate.base_class(*[0.0] * len(gate.params))
    if not Operator(at_zero).equiv(np.eye(2**gate.num_qubits)):
        items.append((tuple(range(gate.num_qubits)), PTM(Operator(at_zero).adjoint()).data.real))
    return items, at_zero


def _prepared(pieces: Sequence[QuantumCircuit], parts: Parts, noise: Noise) -> QuantumCircuit:
    """The pieces as one circuit, in which all that Aer cannot give as a block is ``Ideal``."""
    whole = QuantumCircuit(parts.width, parts.width)
    for piece in pieces:
        if any(len(step.qubits) > 2 and step.name != "barrier" for step in piece.data):
            piece = in_standard_gates(piece)  # only circuits that no device has compiled have those
        for step in piece.data:
            qubits = [piece.find_bit(qubit).index for qubit in step.qubits]
            operation = step.operation
            if step.is_parameterized():
                items, operation = _ideal_action(operation, parts.angles)
                for own, action in items:
                    whole.append(Ideal(len(own), action), [qubits[place] for place in own])
            if step.name != "barrier":
                whole.append(operation, qubits, qubits * len(step.clbits))
            if (output := output_of(piece, step)) is not None:
                # Outcome k leaves the qubit in the bit that it had, which may have been misread.
                matrix = np.einsum("bk,bp,bq->kpq", noise.confusion[qubits[0]], DIAGONAL, DIAGONAL)
                whole.append(Ideal(1, _Record(output, matrix)), qubits)
    return whole


def _up_to_reset(steps: Sequence[CircuitInstruction], qubit: Any) -> list[int] | None:
    """The places of a qubit's first steps up to a reset, if they are all fixed and its own."""
    places = []
    for place, step in enumerate(steps):
        if qubit in step.qubits:
            if len(step.qubits) > 1 or isinstance(step.operation, Ideal):
                return None
            places.append(place)
            if step.name == "reset":
                return places
    return None


def transfer_engine(
    parts: Parts, noise: Noise, encode: Callable[[np.ndarray], np.ndarray]
) -> GeneralEngine:
    """Ask Aer once for the channels of a step, and of the step that is read."""
    width = parts.width
    final, ending = QuantumCircuit(width, width + len(parts.final)), QuantumCircuit(width, width)
    for output, qubit in enumerate(parts.final):
        if qubit is not None:
            final.measure(qubit, width + output)
    turn = [] if parts.turn is None else [parts.turn]
    last = _prepared([*parts.step(is_last=True), *turn, final], parts, noise)
    step = _prepared(parts.step(), parts, noise)

    memory, steps = [], list(step.data)
    for index, qubit in enumerate(step.qubits):
        if all(_up_to_reset(one.data, one.qubits[index]) for one in (step, last)):
            continue
        if (tail := _up_to_reset(steps[::-1], qubit)) is None:
            memory.append(index)
        for place in reversed(tail or []):
            ending.append(steps[~place])
    left, stepping, reading = channel_blocks([ending, step, last], noise)

    fresh = {qubit: matrix @ DIAGONAL[0] for (qubit,), matrix in left}
    kept, count = tuple(memory), len(parts.angles)
    advance, read = (
        TransferMap(stepping, kept, fresh, kept, count),
        TransferMap(reading, kept, fresh, None, count),
    )
    return GeneralEngine("general", _space(len(kept)), advance, [read], encode)


def _space(qubits: int) -> Space:
    def with_flag(vectors: np.ndarray, flag: float) -> np.ndarray:
        return np.concatenate([vectors, np.full((1, *vectors.shape[1:]), flag)])

    def bit_strings(outcomes: np.ndarray) -> np.ndarray:
        chosen = (np.arange(2**qubits)[:, None] == outcomes).astype(float)
        return with_flag(each_qubit([DIAGONAL.T] * qubits, chosen), 0)

    start = with_flag(np.zeros(4**qubits), 1)
    trace_row = with_flag(np.sqrt(2**qubits) * np.eye(1, 4**qubits)[0], 1)
    classical = with_flag(reduce(np.kron, [np.array([1.0, 0, 0, 1])] * qubits, np.ones(1)), 1)
    return Space(start, trace_row, classical, bit_strings, qubits)

"""The paper's learners. Each is a measurement of examples, and a rule on labels and outcomes.

None is ever told which state was drawn: it gets circuits that prepare its examples, and only
appends to them.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit.library import StatePreparation, UCRYGate
from scipy.linalg import polar
lazy from scipy.stats import binom

from .._bisection import fewest
from .._checks import one_of, whole
from ..errors import InputError, LimitError
from .concepts import ConceptClass
from .examples import paper_class

MAX_WIDTH = 6
MAX_COPIES = 200


def helstrom_error(fidelity: float, copies: int) -> float:
    """Equation (9): the least error in telling apart two pure states from their copies."""
    return (1 - math.sqrt(1 - fidelity**copies)) / 2


def _qubits(dimension: int) -> int:
    return max(1, (dimension - 1).bit_length())


def _padded(rows: np.ndarray, qubits: int) -> np.ndarray:
    return np.pad(rows, ((0, 0), (0, 2**qubits - rows.shape[1])))


class Learner(ABC):
    """``collective`` learners measure all their examples together; others, each on its own."""

    name: str
    collective = False
    copies = 1

    def __init__(self, concepts: ConceptClass) -> None:
        self.concepts = concepts
        # States of a large dimension are carried on their span, which the learner knows.
        fewer = _qubits(concepts.states.shape[1]) > _qubits(len(concepts.states))
        rows = concepts.coordinates if fewer else concepts.states
        self.states = _padded(rows, _qubits(rows.shape[1]))

    @abstractmethod
    def guarantee(self, epsilon: float, delta: float) -> int:
        """Enough examples, without noise, to err by over ``epsilon`` with chance ``delta``."""

    @abstractmethod
    def circuit(self, examples: Sequence[QuantumCircuit], labels: Sequence[int]) -> QuantumCircuit:
        """What to do with examples before every qubit is measured."""

    @abstractmethod
    def decide(self, labels: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        """The hypothesis, from each example's label and the integer outcome of each circuit."""

    def source(self, state: int) -> QuantumCircuit:
        """The circuit with which nature prepares one copy of a state."""
        circuit = QuantumCircuit(_qubits(self.states.shape[1]))
        circuit.append(StatePreparation(self.states[state], normalize=True), circuit.qubits)
        return circuit


class Helstrom(Learner):
    """Proposition 2, for two states: fold all examples into one qubit, and measure that."""

    name, collective = "helstrom", True

    def __init__(self, concepts: ConceptClass) -> None:
        if len(concepts.states) != 2:
            raise InputError(
                f"the {self.name} learner needs two states; got {len(concepts.states)}"
            )
        super().__init__(concepts)
        overlap = concepts.gram[0, 1]
        self.fidelity = float(abs(overlap) ** 2)
        first, second = self.states[0], self.states[1] * np.exp(-1j * np.angle(overlap))
        # In this frame the states are cos(h)|0> +- sin(h)|1>.
        self._frame = polar(np.array([first + second, first - second]).conj())[0]

    def _error(self, examples: int) -> float:
        return helstrom_error(self.fidelity, examples)

    def guarantee(self, epsilon: float, delta: float) -> int:
        def fails(examples: int) -> bool:
            unseen = epsilon**examples + (1 - epsilon) ** examples
            return unseen + (1 - unseen) * self._error(examples) > delta

        low, high = 0, 1
        while fails(high):
            low, high = high, 2 * high
        return fewest(lambda examples: not fails(examples), low, high)

    def circuit(self, examples: Sequence[QuantumCircuit], labels: Sequence[int]) -> QuantumCircuit:
        circuit = QuantumCircuit(2 if self.collective else 1)
        half = [math.acos(self.fidelity ** (k / 2)) / 2 for k in range(len(examples) + 1)]
        for folded, (example, label) in enumerate(zip(examples, labels, strict=True)):
            qubit = min(folded, 1)
            circuit.compose(example, [qubit], inplace=True)
            circuit.unitary(self._frame, [qubit])
            if label:
                circuit.z(qubit)
            if folded:
                a = math.atan(math.tan(half[folded]) * math.tan(half[1]))
                b = math.atan2(math.tan(half[1]), math.tan(half[folded]))
                circuit.cx(1, 0)
                circuit.ry(-a - b, 1)
                circuit.cz(0, 1)
                circuit.ry(b - a, 1)
        circuit.h(0)
        return circuit

    def decide(self, labels: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        if labels.min() == labels.max():
            return labels[[0, 0]]
        first_is_one = int((outcomes & 1).mean() > 0.5)
        return np.array([first_is_one, 1 - first_is_one])


class Voting(Helstrom):
    """Measure each example alone and take the majority. It bears noise far better than folding."""

    name, collective = "voting", False

    def _error(self, examples: int) -> float:
        return float(binom.sf((examples - 1) // 2, examples, helstrom_error(self.fidelity, 1)))


class Unambiguous(Learner):
    """Theorem 2 or, with several ``copies`` of each example, Proposition 8."""

    def __init__(self, concepts: ConceptClass, copies: int = 1) -> None:
        super().__init__(concepts)
        self.copies = whole("copies", copies)
        if copies > MAX_COPIES:
            raise LimitError(f"this learner takes {copies:,} copies; the limit is {MAX_COPIES}")
        self.name = "unambiguous" if copies == 1 else "copies"
        if not concepts.least_eigenvalue(copies):
            raise InputError(
                f"with {copies} copy or copies the states are linearly dependent, so none can be "
                f"named for certain; the copies learner with {concepts.copies_needed} can"
            )
        self._memory = _qubits(len(self.states))

    def guarantee(self, epsilon: float, delta: float) -> int:
        return self.concepts.examples_sufficient(epsilon, delta, self.copies)

    @cached_property
    def _stages(self) -> tuple[list[np.ndarray], QuantumCircuit]:
        """The unitaries that fold in each further copy, and the final discrimination."""
        size, held, folds = len(self.states), _padded(self.states, self._memory), []
        for copies in range(2, self.copies + 1):
            joint = (self.states[:, :, None] * held[:, None]).reshape(size, -1)
            values, vectors = np.linalg.eigh(self.concepts.gram**copies)
            held = _padded(((vectors * np.sqrt(values.clip(0))) @ vectors.conj().T).T, self._memory)
            # Both sets have one Gram matrix, so a unitary takes the first to the second.
            folds.append(polar(_padded(held, _qubits(joint.shape[1])).T @ joint.conj())[0])
        left, sizes, right = np.linalg.svd(held.T)
        data, final = list(range(self._memory)), QuantumCircuit(self._memory + 1)
        angles = 2 * np.arccos(np.pad(sizes[-1] / sizes, (0, len(left) - size)))
        naming = np.eye(len(left), dtype=complex)
        naming[:size, :size] = right.conj().T
        final.unitary(left.conj().T, data)
        final.append(UCRYGate(angles.tolist()), [self._memory, *data])
        final.unitary(naming, data)
        return folds, final

    def circuit(self, examples: Sequence[QuantumCircuit], labels: Sequence[int]) -> QuantumCircuit:
        (example,), memory = examples, self._memory
        width = memory + (example.num_qubits if self.copies > 1 else 1)
        if width > MAX_WIDTH:
            raise LimitError(f"this learner's circuit has {width} qubits; the limit is {MAX_WIDTH}")
        circuit, (folds, final) = QuantumCircuit(width), self._stages
        circuit.compose(example, range(example.num_qubits), inplace=True)
        for fold in folds:
            circuit.compose(example, range(memory, width), inplace=True)
            circuit.unitary(fold, range(width))
        return circuit.compose(final, range(memory + 1))

    def decide(self, labels: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        size, candidates = len(self.states), self.concepts.concepts
        named = outcomes < size  # the flag is a higher bit
        zeros, ones = (np.bincount(outcomes[named & (labels == y)], minlength=size) for y in (0, 1))
        # Without noise the best concept has no disagreement; with noise it has the fewest.
        return candidates[(candidates @ zeros + (1 - candidates) @ ones).argmin()]


class AppendixD(Learner):
    """The sign of the label's correlation with ``(X - Y) / sqrt(2)``, for Appendix D's class."""

    name = "appendix_d"

    def __init__(self, concepts: ConceptClass) -> None:
        super().__init__(concepts)
        model = paper_class("appendix_D")
        if concepts.states.shape == model.states.shape:
            overlaps = np.abs(concepts.states.conj() @ model.states.T)
            self._hypotheses = model.concepts[:, overlaps.argmax(axis=1)]
            same = sorted(self._hypotheses.tolist()) == sorted(concepts.concepts.tolist())
            if same and overlaps.max(axis=1).min() > 1 - 1e-9:
                return
        raise InputError("the appendix_d learner needs states 0, +, +y, 1 and concepts 0101, 0011")

    def guarantee(self, epsilon: float, delta: float) -> int:
        return math.ceil(4 * math.log(1 / delta) / epsilon**2)

    def circuit(self, examples: Sequence[QuantumCircuit], labels: Sequence[int]) -> QuantumCircuit:
        circuit = examples[0].copy()
        circuit.rz(math.pi / 4, 0)
        circuit.h(0)
        return circuit

    def decide(self, labels: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        return self._hypotheses[int((2 * labels - 1) @ (1 - 2 * outcomes) <= 0)]


LEARNERS = ("helstrom", "voting", "unambiguous", "copies", "appendix_d")


def make_learner(name: str, concepts: ConceptClass, copies: int | None = None) -> Learner:
    """One of ``LEARNERS``. ``"copies"`` takes the fewest that give a success rate of 1/2."""
    if one_of("learner", name, LEARNERS) == "copies":
        return Unambiguous(concepts, concepts.copies_needed if copies is None else copies)
    if copies not in (None, 1):
        raise InputError(f'the {name} learner takes one copy of each example; use "copies"')
    kinds = {"helstrom": Helstrom, "voting": Voting, "unambiguous": Unambiguous}
    return kinds.get(name, AppendixD)(concepts)

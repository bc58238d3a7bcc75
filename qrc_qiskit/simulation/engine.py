"""What every density-matrix engine provides, and the fastest of them: one real matrix."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise, starmap
from typing import Any

import numpy as np


def bit_table(qubits: int) -> np.ndarray:
    """The bits of every outcome, ``(2**qubits, qubits)``; bit i of the index is column i."""
    return ((np.arange(2**qubits)[:, None] >> np.arange(qubits)) & 1).astype(np.uint8)


# From states, each lane's input and the states' trace, to the next states and the outputs.
Stepper = Callable[[Any, np.ndarray, float], tuple[Any, np.ndarray]]


class Engine(ABC):
    """One step on many states at once.

    Outside an engine, a batch of Hermitian operators is a real ``(dimension, lanes)`` array whose
    Euclidean norm is the Hilbert-Schmidt norm. ``load`` turns it into the engine's own layout.
    """

    name: str
    qubits: int
    start: np.ndarray
    trace_row: np.ndarray
    lanes: int  # the batch size that runs best
    stretch = 200  # times the qubits: the fewest steps in a lane that repay repairing its seam
    is_affine = False

    def load(self, vectors: np.ndarray) -> Any:
        """Convert to the engine's layout."""
        return vectors

    def store(self, states: Any) -> np.ndarray:
        """Invert :meth:`load`."""
        return states

    @abstractmethod
    def advance(self, states: Any, inputs: np.ndarray, trace: Any = 1.0) -> Any:
        """Apply one step to operators of the given trace, each lane with its own input."""

    @abstractmethod
    def stepper(self, table: Any) -> Stepper:
        """The same step, together with ``table @ laws``, or with the laws if there is no table."""

    @abstractmethod
    def weights(self, inputs: np.ndarray) -> np.ndarray:
        """What :meth:`advance` takes for each of a reservoir's inputs."""

    @abstractmethod
    def weights_of_angles(self, angles: np.ndarray) -> np.ndarray:
        """The same, from the angles that a circuit is given for those inputs."""

    @abstractmethod
    def suited(self, weights: np.ndarray, steps: int, rows: int, table: Any) -> Engine:
        """The same channel, in the form that is quickest for so many steps and readings."""

    @abstractmethod
    def basis_states(self, outcomes: np.ndarray) -> np.ndarray:
        """The vectors of the given bit strings."""

    @abstractmethod
    def dephased(self) -> Engine:
        """What is left when all the qubits are measured in Z between one step and the next."""


class AffineEngine(Engine):
    """The step ``(1 - alpha) (v T0 + (1 - v) T1) + alpha start tr(.)``, read after it."""

    is_affine = True
    tuned_after: float = np.inf  # the number of steps that repays building ``tuned()``

    @abstractmethod
    def laws(self, states: Any) -> np.ndarray:
        """The outcome probabilities, ``(2**qubits, lanes)``."""

    def reader(self, table: np.ndarray | None) -> Callable[[Any], np.ndarray]:
        """A function from states to ``table @ laws``, or to the laws if there is no table."""
        return self.laws if table is None else lambda states: table @ self.laws(states)

    def stepper(self, table: np.ndarray | None) -> Stepper:
        read = self.reader(table)

        def step(states: Any, inputs: np.ndarray, trace: float) -> tuple[Any, np.ndarray]:
            return (following := self.advance(states, inputs, trace)), read(following)

        return step

    def weights_of_angles(self, angles: np.ndarray) -> np.ndarray:
        return self.weights(np.cos(angles[:, 0] / 2) ** 2)

    def suited(self, weights: np.ndarray, steps: int, rows: int, table: Any) -> Engine:
        return self._tuned if steps >= self.tuned_after else self

    @cached_property
    def _tuned(self) -> Engine:
        return self.tuned()

    def weights(self, inputs: np.ndarray) -> np.ndarray:
        """The weight of T0 for each input. Noise makes it differ from the input."""
        return inputs

    def tuned(self) -> Engine:
        """The same channel in a form that is slower to build and faster to run."""
        return self.dense()

    def dense(self) -> MatrixEngine:
        """The same channel as explicit matrices."""
        size = len(self.start)
        basis = self.load(np.eye(size))
        at_one, at_zero = (
            self.store(self.advance(basis, np.full(size, v), self.trace_row)) for v in (1.0, 0.0)
        )
        return MatrixEngine(
            self.name, at_one, at_zero, self.start, self.trace_row, self.laws(basis)
        )

    def dephased(self) -> MatrixEngine:
        """The classical Markov chain that is left, as explicit matrices."""
        size = 2**self.qubits
        at_one, at_zero = np.empty((2, size, size))
        for first in range(0, size, self.lanes):
            outcomes = np.arange(first, min(size, first + self.lanes))
            states = self.load(self.basis_states(outcomes))
            for matrix, v in ((at_one, 1.0), (at_zero, 0.0)):
                matrix[:, outcomes] = self.laws(self.advance(states, np.full(len(outcomes), v)))
        start = self.laws(self.load(self.start[:, None]))[:, 0]
        return MatrixEngine("dephased", at_one, at_zero, start, np.ones(size), np.eye(size))


class MatrixEngine(AffineEngine):
    """The step as the matrix ``v at_one + (1 - v) at_zero``."""

    def __init__(
        self,
        name: str,
        at_one: np.ndarray,
        at_zero: np.ndarray,
        start: np.ndarray,
        trace_row: np.ndarray,
        law_rows: np.ndarray,
    ) -> None:
        self.name, self.start, self.trace_row = name, start, trace_row
        self.qubits = len(law_rows).bit_length() - 1
        self.lanes = max(128, 12_000 // len(start))
        self._size = len(start)
        self._stacked = np.concatenate([at_zero, at_one - at_zero])
        self._law_rows = law_rows
        self._bands = _bands(np.concatenate([at_zero, at_one])) if self._size > 100 else []

    def matrix(self, v: float) -> np.ndarray:
        """The step for one input."""
        return self._stacked[: self._size] + v * self._stacked[self._size :]

    def advance(self, states: np.ndarray, inputs: np.ndarray, trace: Any = 1.0) -> np.ndarray:
        if 1 < len(self._bands) <= len(inputs):
            both = np.empty((2 * self._size, len(inputs)))
            for rows, columns, band in self._bands:
                np.dot(band, states[columns], out=both[rows])
            both[self._size :] -= both[: self._size]
        else:
            both = np.dot(self._stacked, states)
        result = both[self._size :]
        result *= inputs
        result += both[: self._size]
        return result

    def laws(self, states: np.ndarray) -> np.ndarray:
        return self._law_rows @ states

    def basis_states(self, outcomes: np.ndarray) -> np.ndarray:
        return np.linalg.pinv(self._law_rows)[:, outcomes]

    def reader(self, table: np.ndarray | None) -> Callable[[np.ndarray], np.ndarray]:
        return (self._law_rows if table is None else table @ self._law_rows).dot


def _bands(matrix: np.ndarray) -> list[tuple[slice, slice, np.ndarray]]:
    """Runs of rows with the columns that they use: a sector only feeds itself and a neighbour."""
    used, width = matrix != 0, matrix.shape[1]
    first, end = used.argmax(axis=1), width - used[:, ::-1].argmax(axis=1)
    jumps = np.abs(np.diff(first)) + np.abs(np.diff(end)) > width // 12
    cuts = [0, *(np.flatnonzero(jumps) + 1), len(matrix)]
    spans = [(r, slice(first[r].min(), end[r].max())) for r in starmap(slice, pairwise(cuts))]
    return [(*span, matrix[span].copy()) for span in spans] if len(spans) <= 16 else []

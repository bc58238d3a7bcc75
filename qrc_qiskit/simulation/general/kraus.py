"""Steps and readings without noise, from their Kraus operators.

A density matrix is held as the real matrix ``S = Re(rho) + Im(rho)``, which loses nothing. With an
operator ``A + iB``, it becomes ``(A S + B S^T) A^T + (B S - A S^T) B^T``: six real products, where
complex arithmetic takes eight.
"""

import math
from collections.abc import Sequence
from copy import copy
from functools import cached_property

import numpy as np

from ...reservoirs import Operations
from .expansions import Expansion, dependence_of
from .isometries import Isometry
from .maps import FLOPS, MOST_NUMBERS, StateMap


class KrausMap(StateMap):
    """From the state of the ``memory`` to that of the qubits that are ``kept``; see Isometry."""

    def __init__(
        self, operations: Operations, memory: Sequence[int], kept: Sequence[int | None], angles: int
    ) -> None:
        self.isometry = Isometry(operations, memory, kept)
        self.dependence = dependence_of(operations, angles)
        leading, _, side = self.isometry.shape
        self.size, self.rows = side**2, self._rows(leading)
        self.scratch = 6 * math.prod(self.isometry.shape)
        self.applying_seconds = (
            min(self.scratch, 2.0**100) * (min(side, 2**50) * 2 / FLOPS + 5e-10) + 5e-7
        )
        self.seconds = self.isometry.seconds + self.applying_seconds
        self._expansion: Expansion | None = None

    def _rows(self, leading: int) -> int:
        return leading**2

    def for_lanes(self, count: int, limits: np.ndarray) -> tuple[float, StateMap]:
        expansion, numbers = Expansion([self.dependence], limits, 1), self.scratch / 3
        each = self.applying_seconds + expansion.count * numbers * (2 / FLOPS + 1e-10)
        seconds = expansion.count * self.isometry.seconds + count * each
        if seconds >= count * self.seconds or expansion.count * numbers > 2 * MOST_NUMBERS:
            return self.isometry.first_seconds + count * self.seconds, self
        expanded = copy(self)
        expanded._expansion = expansion
        return self.isometry.first_seconds + seconds, expanded

    @cached_property
    def _terms(self) -> np.ndarray:
        """The operators as a short sum, which spares each step its gates."""
        assert self._expansion is not None
        nodes = self._expansion.nodes
        batches = np.array_split(nodes, min(len(nodes), 1 + len(nodes) * self.scratch // 2**20))
        values = np.concatenate([self.isometry(batch) for batch in batches])
        return self._expansion.coefficients(values).reshape(len(nodes), -1)

    def _halves(self, states: np.ndarray, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The operators, and their products with the states, as ``(lanes, leading, rest)``."""
        (leading, _, side), lanes = self.isometry.shape, states.shape[1]
        if self._expansion is None:
            operators = self.isometry(angles)
        else:
            operators = self._expansion(angles).T @ self._terms
        doubled = np.empty((lanes, 2 * side, 2 * side))
        doubled[:, :side, :side] = doubled[:, side:, side:] = square = states.T.reshape(
            lanes, side, side
        )
        doubled[:, side:, :side] = square.mT
        np.negative(square.mT, out=doubled[:, :side, side:])
        products = operators.reshape(len(operators), -1, 2 * side) @ doubled
        return operators.reshape(len(operators), leading, -1), products.reshape(lanes, leading, -1)

    def __call__(self, states: np.ndarray, angles: np.ndarray) -> np.ndarray:
        operators, products = self._halves(states, angles)
        return (products @ operators.mT).reshape(len(products), -1).T

    def matrix_seconds(self, table: np.ndarray | None) -> float:
        calls = 1 + self.size * self.scratch // 2**18
        return calls * (self.isometry.seconds + 3e-4) + self.size * self.applying_seconds


class KrausReading(KrausMap):
    """The same, as far as the probabilities of the kept qubits' outcomes."""

    def _rows(self, leading: int) -> int:
        return leading

    def __call__(self, states: np.ndarray, angles: np.ndarray) -> np.ndarray:
        return np.vecdot(*self._halves(states, angles)).T

    def matrix(self, angles: np.ndarray, table: np.ndarray | None) -> np.ndarray:
        """Each observable is carried back through the step, which is quicker than each state."""
        operators, side = self.isometry(angles)[0], self.isometry.shape[2]
        if table is None:
            grams = operators.mT @ operators
        else:
            flat = operators.reshape(-1, 2 * side)
            grams = np.array(
                [(row[:, None, None] * operators).reshape(flat.shape).T @ flat for row in table]
            )
        first, second = np.s_[:side], np.s_[side:]
        crossed = grams[:, second, first] - grams[:, first, second]
        return (grams[:, first, first] + grams[:, second, second] + crossed.mT).reshape(
            len(grams), -1
        )

    def matrix_seconds(self, table: np.ndarray | None) -> float:
        products = 1 if table is None else len(table)
        return (
            self.isometry.seconds
            + 3e-4
            + products * self.applying_seconds
            + 1e-8 * self.size * (self.rows if table is None else products)
        )


class KrausStepAndReading(KrausMap):
    """A step that measures its own outputs: the new state, and below it their probabilities.

    Each outcome has its own operators, so one product with the states gives both.
    """

    def __init__(
        self, operations: Operations, memory: Sequence[int], outputs: int, angles: int
    ) -> None:
        super().__init__(operations, memory, [*[None] * outputs, *memory], angles)
        self.rows = self.size + 2**outputs

    def __call__(self, states: np.ndarray, angles: np.ndarray) -> np.ndarray:
        halves, lanes = self._halves(states, angles), states.shape[1]
        side, outcomes = self.isometry.shape[2], self.rows - self.size
        operators, products = (half.reshape(len(half), side, -1) for half in halves)
        by_outcome = (half.reshape(len(half), side, outcomes, -1) for half in halves)
        after = (products @ operators.mT).reshape(lanes, -1)
        return np.hstack([after, np.einsum("...iok,...iok->...o", *by_outcome)]).T

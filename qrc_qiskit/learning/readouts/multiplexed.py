"""The readout ``prod_j (b_j + W_j . z) + C``, through the unbiased monomials of its expansion."""

from collections.abc import Iterator
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
lazy from scipy.optimize import least_squares

from ..settings import ReadoutSettings
from .features import monomials

_STARTS = 5


class ProductClass:
    """Parameters are the factors, each offset first; then C, and the weights of ZZ's and lags."""

    def __init__(self, variables: int, features: int, settings: ReadoutSettings) -> None:
        self._settings, self._shape = settings, (settings.degree, variables + 1)
        self._count, columns = (
            settings.degree * (variables + 1),
            monomials(variables, settings.degree),
        )
        words = product(range(variables + 1), repeat=settings.degree)
        self._slots = np.array([columns[tuple(sorted(i - 1 for i in word if i))] for word in words])
        self._additive = np.eye(features + 1)[:, [0, *range(len(columns), features + 1)]]

    def _expanded(self, parameters: np.ndarray) -> np.ndarray:
        """The intercept and the features' weights."""
        terms = reduce(np.multiply.outer, parameters[: self._count].reshape(self._shape)).ravel()
        added = self._additive @ parameters[self._count :]
        return np.bincount(self._slots, terms, len(added)) + added

    def _derivatives(self, parameters: np.ndarray) -> np.ndarray:
        factors, size = parameters[: self._count].reshape(self._shape), len(self._additive)
        columns = []
        for index in range(len(factors)):
            others = reduce(np.multiply.outer, np.delete(factors, index, 0), np.ones(1)).ravel()
            columns += [
                np.bincount(row, others, size) for row in self._slots.reshape(-1, len(others))
            ]
        return np.column_stack([*columns, self._additive])

    def _solve(self, matrix: np.ndarray, goal: np.ndarray, known: Any) -> np.ndarray:
        box, (degree, width) = self._settings.box, self._shape
        high = np.ones(self._count + self._additive.shape[1])
        low = np.zeros(len(high))
        low[self._count], high[self._count] = -self._settings.bias_limit, self._settings.bias_limit
        # Free targets of any size are fitted at size 1, which the first factor then takes up.
        size, units = 1.0 if box else float(np.linalg.norm(goal[1:])) or 1.0, np.ones(len(high))
        units[:width] = units[self._count :] = size
        # The problem is not convex: start near a linear readout, and from random points.
        starts = np.random.default_rng(0).uniform(low if box else -high, high, (_STARTS, len(low)))
        starts[0, width : self._count] = np.tile([0.99, *[0.01] * (width - 1)], degree - 1)
        fits = [
            least_squares(
                lambda parameters: matrix @ self._expanded(parameters) - goal / size,
                start,
                lambda parameters: matrix @ self._derivatives(parameters),
                (low, high) if box else (-np.inf, np.inf),
                max_nfev=150,
            )
            for start in (starts if known is None else [known / units])
        ]
        return min(fits, key=lambda fit: fit.cost).x * units

    def fits(
        self, systems: list[tuple[np.ndarray, np.ndarray]]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each system's expanded weights and factors, begun from the last one's solution."""
        solutions: list[Any] = [None] * systems[0][1].shape[1]
        for matrix, goals in systems:
            solutions = [
                self._solve(matrix, *pair) for pair in zip(goals.T, solutions, strict=True)
            ]
            factors = np.array(solutions)[:, : self._count].reshape(-1, *self._shape)
            yield np.column_stack(list(map(self._expanded, solutions))), factors

"""Lambda (13) and B (24) for one pair of concepts. Both are concave maximisations of an overlap."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog, minimize

from .distances import least_overlap, rate

_FLOOR = 1e-12  # weights stay above it, so that each block's support is its states' span


@dataclass(frozen=True, eq=False)
class Witness:
    """Two concepts, each with a distribution over the states, and their Chernoff distance."""

    rate: float
    concepts: tuple[np.ndarray, np.ndarray]
    distributions: tuple[np.ndarray, np.ndarray]


class _Mixture:
    """Weighted states, as an operator on their own span."""

    def __init__(self, states: np.ndarray, members: np.ndarray, offset: int) -> None:
        self.places = offset + np.flatnonzero(members)
        basis, sizes, _ = np.linalg.svd(states[members].T, full_matrices=False)
        self.basis = basis[:, sizes > 1e-9]
        self._coordinates = self.basis.conj().T @ states[members].T

    def spectrum(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        roots = np.sqrt(np.maximum(weights[self.places], _FLOOR))
        vectors, sizes, _ = np.linalg.svd(self._coordinates * roots, full_matrices=False)
        return sizes**2, vectors

    def gradient(
        self, values: np.ndarray, vectors: np.ndarray, power: float, other: np.ndarray
    ) -> np.ndarray:
        """That of ``tr(rho**power other)`` in the weights, with ``other`` in rho's eigenbasis."""
        logs = np.log(values[:, None] / values) + 1e-300
        divided = values ** (power - 1) * np.expm1(power * logs) / np.expm1(logs)
        states = vectors.conj().T @ self._coordinates
        return (states.conj() * ((divided * other) @ states)).sum(axis=0).real


class Pair:
    """Two concepts. A point is their two distributions, end to end."""

    def __init__(self, states: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
        self._states, self.concepts, self._size = states, (first, second), len(states)
        self._differ = (first != second).astype(float)
        self._blocks = []
        for label in (0, 1):
            if (first == label).any() and (second == label).any():
                left, right = (
                    _Mixture(states, first == label, 0),
                    _Mixture(states, second == label, self._size),
                )
                self._blocks.append((left, right, left.basis.conj().T @ right.basis))

    def overlap(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """``min_s tr(rho**s sigma**(1-s))`` and its gradient."""
        found, terms, gradient = [], [np.empty((3, 0))], np.zeros(len(point))
        for left, right, cross in self._blocks:
            (a, u), (b, v) = left.spectrum(point), right.spectrum(point)
            mixed = u.conj().T @ cross @ v
            found.append((left, right, a, u, b, v, mixed))
            terms.append(
                np.array([a.repeat(len(b)), np.tile(b, len(a)), np.abs(mixed.ravel()) ** 2])
            )
        value, s = least_overlap(*np.concatenate(terms, axis=1))
        for left, right, a, u, b, v, mixed in found:
            gradient[left.places] = left.gradient(a, u, s, (mixed * b ** (1 - s)) @ mixed.conj().T)
            gradient[right.places] = right.gradient(b, v, 1 - s, (mixed.conj().T * a**s) @ mixed)
        return value, gradient

    def _constraints(self, alpha: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """On (D, D', t) with t >= D - D': ``sums x = 1`` and ``rows x >= limits``."""
        n, eye = self._size, np.eye(self._size)
        sums = np.kron(np.eye(2, 3), np.ones(n))
        rows = np.vstack(
            [
                np.kron(np.eye(2, 3), self._differ),
                np.kron([0, 0, -1], np.ones(n)),
                np.hstack([-eye, eye, eye]),
            ]
        )
        return sums, rows, np.concatenate([[alpha, alpha, -alpha / 6], np.zeros(n)])

    def _witness(self, value: float, point: np.ndarray) -> Witness:
        first, second = point[: 2 * self._size].clip(0).reshape(2, -1)
        return Witness(value, self.concepts, (first / first.sum(), second / second.sum()))

    def identical(self, alpha: float) -> Witness | None:
        """Distributions within (13)'s constraints under which the two example states are equal."""
        sums, rows, limits = self._constraints(alpha)
        kernel, (first, second) = np.abs(self._states.conj() @ self._states.T) ** 2, self.concepts
        equal = [
            np.hstack([kernel * (first == y), -kernel * (second == y), 0 * kernel]) for y in (0, 1)
        ]
        goals = np.concatenate([[1, 1], np.zeros(2 * self._size)])
        distance = -rows[0] - rows[1]  # the witness that differs most shows the most
        found = linprog(distance, -rows, -limits, np.vstack([sums, *equal]), goals)
        exact = found.success and self.overlap(found.x)[0] > 1 - 1e-10
        return self._witness(0.0, found.x) if exact else None

    def least_rate(self, alpha: float) -> float:
        """If one concept holds the other, the labels' frequencies alone differ by 5 alpha / 6."""
        nested = np.ptp(self.concepts[0] - self.concepts[1]) < 2
        return -np.log1p(-((5 * alpha / 6) ** 2)) / 2 if nested else 0.0

    def chernoff_rate(self, alpha: float) -> Witness:
        """This pair's share of the infimum (13)."""
        sums, rows, limits = self._constraints(alpha)
        differ, agree = self._differ, 1 - self._differ
        mass = (1 + 9 * alpha) / 10 if agree.any() else 1.0
        start = mass * differ / differ.sum() + (1 - mass) * agree / max(1, agree.sum())
        point = _maximise(
            self.overlap,
            np.concatenate([start, start, 0 * start + alpha / 12 / self._size]),
            sums,
            rows,
            limits,
        )
        return self._witness(rate(self.overlap(point)[0]), point)

    def opposite_rate(self) -> float:
        """This pair's share of B: all weight on the states where they differ, half on each side."""
        first, second = self.concepts
        ups, downs = first > second, first < second
        if not (ups.any() and downs.any()):
            return np.inf
        both = ups | downs
        reduced = Pair(self._states[both], first[both], second[both])

        def overlap(weights: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = reduced.overlap(np.tile(weights / 2, 2))
            return value, gradient.reshape(2, -1).mean(axis=0)

        sums = np.array([ups[both], downs[both]], dtype=float)
        start = (sums / sums.sum(axis=1, keepdims=True)).sum(axis=0)
        return rate(overlap(_maximise(overlap, start, sums, sums, np.zeros(2)))[0])


def _maximise(
    function: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    sums: np.ndarray,
    rows: np.ndarray,
    limits: np.ndarray,
) -> np.ndarray:
    constraints = [
        {"type": "eq", "fun": lambda x: sums @ x - 1, "jac": lambda x: sums},
        {"type": "ineq", "fun": lambda x: rows @ x - limits, "jac": lambda x: rows},
    ]
    best, point = function(start)[0], start

    def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal best, point
        value, gradient = function(x)
        if (
            value > best
            and np.abs(sums @ x - 1).max() < 1e-10
            and (rows @ x - limits).min() > -1e-10
        ):
            best, point = value, x.copy()
        return -value, -gradient

    # Gradients are singular at the boundary, where the solver can stall; start it again inside.
    for pull in (0.0, 1e-2, 1e-4, 1e-1):
        before = best
        options = {"ftol": 1e-13, "maxiter": 300}
        origin = point + pull * (start - point)
        result = minimize(
            objective,
            origin,
            jac=True,
            method="SLSQP",
            bounds=[(_FLOOR, 1)] * len(start),
            constraints=constraints,
            options=options,
        )
        if (result.success and -result.fun > best - 1e-10) or (pull and best < before + 1e-11):
            break
    return point

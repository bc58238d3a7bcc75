"""The paper's readout classes, free with a ridge or confined to the paper's box."""

from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any

import numpy as np

from .features import monomials
from .settings import ReadoutSettings

RIDGES = np.logspace(-12, 3, 31)  # on standardised features, per example
_FEW_RIDGES = np.logspace(-10, 0, 6)
_CONSTANT = 1e-9  # a feature that varies less holds only rounding errors


@dataclass(frozen=True, eq=False)
class Readout:
    """``features @ weights + intercept``.

    For a multiplexed readout, ``factors`` is ``(outputs, degree, 1 + n)``, offsets first, and the
    weights are those of the expanded product.
    """

    weights: np.ndarray
    intercept: np.ndarray
    ridge: float = 0.0
    factors: np.ndarray | None = None

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights + self.intercept


@dataclass(frozen=True, eq=False)
class Moments:
    """The means and covariances that determine a least-squares fit."""

    feature_mean: np.ndarray
    target_mean: np.ndarray
    gram: np.ndarray
    cross: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray, targets: np.ndarray, shift: Any = 0.0) -> "Moments":
        """From examples. ``shift`` adds the covariance of noise that they do not have."""
        mean, level = features.mean(axis=0), targets.mean(axis=0)
        centred = features - mean
        gram, cross = (centred.T @ other / len(features) for other in (centred, targets - level))
        return cls(mean, level, gram + shift, cross)

    def spectrum(self, magnitude: Any = 1.0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each feature's spread, and the eigensystem of the standardised covariance."""
        spread = np.sqrt(self.gram.diagonal().clip(0))
        spread[spread <= _CONSTANT * magnitude] = np.inf
        values, vectors = np.linalg.eigh(self.gram / np.outer(spread, spread))
        return spread, values.clip(0), vectors

    def ridge_path(self, ridges: np.ndarray) -> list[Readout]:
        """The free fit for each ridge."""
        spread, values, vectors = self.spectrum()
        basis = vectors / spread[:, None]
        gains = np.where(values > 1e-14, 1 / (values + ridges[:, None]).clip(1e-14), 0)
        path = basis @ (gains[:, :, None] * (basis.T @ self.cross))
        intercepts = self.target_mean - self.feature_mean @ path
        return [Readout(*fit) for fit in zip(path, intercepts, ridges.tolist(), strict=True)]

    def system(self, ridge: float) -> tuple[np.ndarray, np.ndarray]:
        """A small ``A @ (intercept, weights) = b`` with the same least-squares solutions."""
        spread, values, vectors = self.spectrum()
        roots = np.sqrt(values + max(ridge, 1e-14))[:, None]
        # A constant feature keeps a small penalty, so that its weight is defined.
        scaled = roots * vectors.T * np.where(np.isinf(spread), _CONSTANT, spread)
        matrix = np.block([[1, self.feature_mean], [np.zeros((len(roots), 1)), scaled]])
        return matrix, np.vstack([self.target_mean, (vectors.T / spread) @ self.cross / roots])


def _boxed(moments: Moments, ridge: float, bias_limit: float) -> Readout:
    from scipy.optimize import lsq_linear

    matrix, goals = moments.system(ridge)
    low, high = np.zeros(len(matrix)), np.ones(len(matrix))
    low[0], high[0] = -bias_limit, bias_limit
    fits = [
        lsq_linear(matrix, goal, (low, high), "bvls", 1e-14).x.clip(low, high) for goal in goals.T
    ]
    return Readout(np.array(fits).T[1:], np.array(fits).T[0], ridge)


def _multiplexed(
    moments: Moments, ridge: float, settings: ReadoutSettings, variables: int
) -> Readout:
    """Fit ``prod_j (b_j + W_j . z) + C`` through the unbiased monomials of its expansion."""
    from scipy.optimize import least_squares

    matrix, goals = moments.system(ridge)
    degree, columns = settings.degree, monomials(variables, settings.degree)
    words = product(range(variables + 1), repeat=degree)
    slots = np.array([columns[tuple(sorted(i - 1 for i in word if i))] for word in words])
    slots = slots.reshape(variables + 1, -1)
    count = degree * (variables + 1)
    additive = np.eye(len(matrix))[:, [0, *range(len(columns), len(matrix))]]  # C, ZZ's and lags

    def derivatives(parameters: np.ndarray) -> np.ndarray:
        factors, blocks = parameters[:count].reshape(degree, -1), []
        for index in range(degree):
            others = reduce(np.multiply.outer, np.delete(factors, index, 0), np.ones(1)).ravel()
            blocks += [np.bincount(row, others, len(matrix)) for row in slots]
        return np.column_stack([*blocks, additive])

    def expanded(parameters: np.ndarray) -> np.ndarray:
        linear = derivatives(parameters)
        return linear[:, :count] @ parameters[:count] / degree + additive @ parameters[count:]

    low, high = np.zeros(count + additive.shape[1]), np.ones(count + additive.shape[1])
    low[count], high[count] = -settings.bias_limit, settings.bias_limit
    rng = np.random.default_rng(0)

    def best(goal: np.ndarray) -> np.ndarray:
        size = 1.0 if settings.box else max(float(np.linalg.norm(goal[1:])), 1e-100)
        # The problem is not convex: start near a linear readout, and from random points.
        starts = rng.uniform(low if settings.box else -high, high, (5, len(low)))
        starts[0, variables + 1 : count] = np.tile([0.99, *[0.01] * variables], degree - 1)
        fits = [
            least_squares(
                lambda parameters: matrix @ expanded(parameters) - goal / size,
                start,
                lambda parameters: matrix @ derivatives(parameters),
                (low, high) if settings.box else (-np.inf, np.inf),
                max_nfev=150,
            )
            for start in starts
        ]
        found = min(fits, key=lambda fit: fit.cost).x
        found[: variables + 1] *= size
        found[count:] *= size
        return found

    solutions = np.array([best(goal) for goal in goals.T])
    weights = np.column_stack([expanded(solution) for solution in solutions])
    return Readout(
        weights[1:], weights[0], ridge, solutions[:, :count].reshape(-1, degree, variables + 1)
    )


def _path(
    moments: Moments, settings: ReadoutSettings, variables: int, ridge: float | None
) -> list[Readout]:
    if settings.kind == "multiplexed":
        ridges = [ridge or 0.0] if settings.box or ridge is not None else _FEW_RIDGES.tolist()
        return [_multiplexed(moments, each, settings, variables) for each in ridges]
    if settings.box:
        return [_boxed(moments, ridge or 0.0, settings.bias_limit)]
    return moments.ridge_path(RIDGES if ridge is None else np.array([ridge]))


@dataclass(frozen=True, eq=False)
class Fitter:
    """Fits one class of readout. ``variables`` is the number of Z's; ``shift`` as in Moments."""

    settings: ReadoutSettings
    variables: int = 0
    shift: np.ndarray | None = None

    def _fits(
        self, features: np.ndarray, targets: np.ndarray, ridge: float | None
    ) -> list[Readout]:
        moments = Moments.of(features, targets, 0.0 if self.shift is None else self.shift)
        return _path(moments, self.settings, self.variables, ridge)

    def tuned(
        self, features: np.ndarray, targets: np.ndarray, train: np.ndarray, validation: np.ndarray
    ) -> tuple[Readout, float]:
        """The fit to ``train`` whose ridge does best on ``validation``, with its relative error."""
        seen, truth = features[validation], targets[validation]
        fits = self._fits(features[train], targets[train], self.settings.ridge)
        errors = np.array([np.square(fit(seen) - truth).mean(axis=0) for fit in fits])
        if self.shift is not None:
            errors += [np.einsum("ik,ij,jk->k", f.weights, self.shift, f.weights) for f in fits]
        variance = targets[train].var(axis=0)
        scores = (errors / np.where(variance > 0, variance, 1)).mean(axis=1)
        return fits[int(scores.argmin())], float(scores.min())

    def refitted(
        self, features: np.ndarray, targets: np.ndarray, rows: np.ndarray, ridge: float
    ) -> Readout:
        """The fit to ``rows`` with a ridge that is already chosen."""
        return self._fits(features[rows], targets[rows], ridge)[0]

    def fit(
        self, features: np.ndarray, targets: np.ndarray, train: np.ndarray, validation: np.ndarray
    ) -> Readout:
        """Choose the ridge on ``validation``, then fit to both parts."""
        ridge = self.tuned(features, targets, train, validation)[0].ridge
        return self.refitted(features, targets, np.concatenate([train, validation]), ridge)

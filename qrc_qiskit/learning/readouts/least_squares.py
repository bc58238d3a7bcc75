"""The paper's readout classes, free with a ridge or confined to the paper's box."""

from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy.optimize import lsq_linear

from ..settings import ReadoutSettings
from .multiplexed import ProductClass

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
    def of(cls, features: np.ndarray, targets: np.ndarray, shift: Any = 0.0) -> Moments:
        """From examples. ``shift`` adds the covariance of noise that they do not have."""
        mean, level = features.mean(axis=0), targets.mean(axis=0)
        centred = features - mean
        gram, cross = (centred.T @ other / len(features) for other in (centred, targets - level))
        return cls(mean, level, gram + shift, cross)

    def spectrum(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each feature's spread, and the eigensystem of the standardised covariance."""
        spread = np.sqrt(self.gram.diagonal().clip(0))
        spread[spread <= _CONSTANT] = np.inf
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
    matrix, goals = moments.system(ridge)
    low, high = np.zeros(len(matrix)), np.ones(len(matrix))
    low[0], high[0] = -bias_limit, bias_limit
    fits = [
        lsq_linear(matrix, goal, (low, high), "bvls", 1e-14).x.clip(low, high) for goal in goals.T
    ]
    return Readout(np.array(fits).T[1:], np.array(fits).T[0], ridge)


def _path(
    moments: Moments, settings: ReadoutSettings, variables: int, ridge: float | None
) -> list[Readout]:
    if settings.kind == "multiplexed":
        ridges = [ridge or 0.0] if settings.box or ridge is not None else _FEW_RIDGES.tolist()
        product = ProductClass(variables, len(moments.gram), settings)
        systems = [moments.system(each) for each in ridges]
        return [
            Readout(weights[1:], weights[0], each, factors)
            for each, (weights, factors) in zip(ridges, product.fits(systems), strict=True)
        ]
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
        if (ridge := self.settings.ridge) is None:
            ridge = self.tuned(features, targets, train, validation)[0].ridge
        return self.refitted(features, targets, np.concatenate([train, validation]), ridge)

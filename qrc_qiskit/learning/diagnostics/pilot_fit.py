"""A pilot's error at other shot counts after endless training, and how well the pilot knows it."""

import math
from functools import cached_property

import numpy as np

from ..readouts.least_squares import Moments
from ..readouts.shot_noise import ShotNoise
from ..series.uncertainty import standard_error

FOLDS = 10
_BEYOND = np.array([1, 2, 4, 8, 16, 64, 256, np.inf])
_RIDGE = np.array([1e-10])
_STANDARD_ERRORS = 2.0
_BLOCKS = 20


class PilotFit:
    """Gives ``(low, estimate, high)`` of the NMSE of the best readout at any number of shots.

    Taking noise out of a pilot subtracts two large, similar numbers: the error that a readout makes
    on the pilot's shots, and the part of it that is due to those shots. What is left has the
    sampling error of the first. So the range widens as the shots go past the pilot's own.

    Args:
        features: ``(steps, count)``, measured or, if ``is_exact``, without shot noise.
        targets: ``(steps, outputs)``.
        noise: The shot noise of the measured features.
        is_exact: Whether noise is only to be added, and never taken out.
    """

    def __init__(
        self, features: np.ndarray, targets: np.ndarray, noise: ShotNoise, *, is_exact: bool
    ) -> None:
        self._features, self._targets = features, targets / targets.std(axis=0)
        self._noise, self._shots = noise, math.inf if is_exact else noise.shots
        self._known: dict[float, np.ndarray] = {}

    def at(self, shots: float) -> np.ndarray:
        """The three figures. More shots cannot hurt, though a short pilot's fits may say so."""
        if shots <= self._shots:
            return self._figures(shots)
        place = -self._shots / shots
        return np.array([np.interp(place, -1 / _BEYOND, curve) for curve in self._beyond.T])

    @cached_property
    def _beyond(self) -> np.ndarray:
        return np.minimum.accumulate([self._figures(self._shots * factor) for factor in _BEYOND])

    def _figures(self, shots: float) -> np.ndarray:
        if shots not in self._known:
            self._known[shots] = self._fitted(shots)
        return self._known[shots]

    def _fitted(self, shots: float) -> np.ndarray:
        features, targets, noise = self._features, self._targets, self._noise
        steps, count = np.arange(len(features)), features.shape[1]
        there = noise.covariance(shots, count)
        change = there - noise.covariance(self._shots, count)

        def errors(fitted: np.ndarray, scored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """Each scored step's squared error at ``shots``, and the readout's weights."""
            shift = change if shots <= self._shots else noise.shift(features[fitted], shots)
            (fit,) = Moments.of(features[fitted], targets[fitted], shift).ridge_path(_RIDGE)
            missed = np.square(fit(features[scored]) - targets[scored]).mean(axis=1)
            return missed + _variance(fit.weights, change), fit.weights

        # The fit flatters the error as much as the folds overstate it.
        within, weights = errors(steps, steps)
        folds = [errors(np.delete(steps, fold), fold)[0] for fold in np.array_split(steps, FOLDS)]
        each = (within + np.concatenate(folds)) / 2
        # However much is taken out, the shots that are to be taken leave their own noise.
        estimate = max(float(each.mean()), _variance(weights, there))

        spread = np.square(targets - targets.mean(axis=0)).mean(axis=1)
        margin = _STANDARD_ERRORS * math.hypot(
            max(standard_error(each - estimate * spread, count) for count in (_BLOCKS, len(each))),
            noise.relative_error * _variance(weights, change),
        )
        low = estimate - margin
        if shots > self._shots:
            low = min(low, self._most_hopeful(shots))
        return np.array([max(low, 0.0), estimate, estimate + margin])

    def _most_hopeful(self, shots: float) -> float:
        """The error if the pilot's shots were as unlucky as they may well have been.

        The estimate never leans on a direction whose signal the pilot cannot see. With enough
        shots such a direction may explain anything, and this figure then falls to 0.
        """
        moments = Moments.of(self._features, self._targets)
        signal = self._noise.least_signal(moments.gram, len(self._features))
        gram = signal + self._shots / shots * (moments.gram - signal)
        spread = np.sqrt(moments.gram.diagonal()).clip(1e-9)
        standard = gram / np.outer(spread, spread) + _RIDGE * np.eye(len(gram))
        cross = moments.cross / spread[:, None]
        return 1 - float((cross * np.linalg.solve(standard, cross)).sum(axis=0).mean())


def _variance(weights: np.ndarray, covariance: np.ndarray) -> float:
    """What features' noise of this covariance adds to the mean squared error of the outputs."""
    return float((weights * (covariance @ weights)).sum(axis=0).mean())

"""The covariance that shots add to features, at any shot count, from the counts of one run."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg import eigh

from ...errors import InputError
from ...sampling import Samples
from ..settings import ReadoutSettings
from .features import quantum_features

_DIFFERENCES = 20_000  # per shot count; they fix a variance to 1%


class ShotNoise:
    """By Hoeffding's decomposition, the covariance at S shots is ``sum_c A_c / binom(S, c)``.

    Two disjoint subsets of a step's shots are independent runs, so their difference measures that
    covariance without bias. As many subset sizes as the degree determine the ``A_c``.
    """

    def __init__(
        self, measured: Sequence[Samples], readout: ReadoutSettings, seed: Any = 0
    ) -> None:
        self.shots, self._degree = measured[0].shots, readout.degree
        if self.shots < 4 * self._degree:
            raise InputError(
                f"measuring shot noise at degree {self._degree} needs at least "
                f"{4 * self._degree} shots; got {self.shots}"
            )
        rng = np.random.default_rng(seed)
        steps = np.resize(
            rng.permutation(len(measured[0])), max(_DIFFERENCES // len(measured), 4000)
        )
        if len(measured[0].outcomes) > 1:  # stored shot by shot, and costly to copy
            steps = steps[: min(len(measured[0]), 4000)]
        sizes = [self.shots // 2, *(2 * self._degree - k for k in range(1, self._degree))]
        covariances = []
        for size in sizes:
            pairs = [_two_runs(group[steps], size, rng) for group in measured]
            first, second = (quantum_features(runs, readout) for runs in zip(*pairs, strict=True))
            covariances.append((first - second).T @ (first - second) / (2 * len(steps)))
        unmix = np.linalg.inv([self._weights(size) for size in sizes])
        self.relative_error = math.sqrt(2 / len(steps))  # of the variance in any one direction
        self._components = np.tensordot(unmix, covariances, 1)

    def _weights(self, shots: float) -> list[float]:
        return np.cumprod([c / (shots - c + 1) for c in range(1, self._degree + 1)]).tolist()

    def covariance(self, shots: float, features: int) -> np.ndarray:
        """At ``shots``, padded with zeros for the classical ones among ``features``."""
        own = np.tensordot(self._weights(shots), self._components, 1)
        return np.pad(own, (0, features - len(own)))

    def signal(self, gram: np.ndarray, steps: int, *, cautious: bool) -> np.ndarray:
        """The covariance of ideal features, given that of ``steps`` measured ones.

        A direction whose signal is lost in the estimate's own error gets that error as its signal
        if ``cautious``, so that no fit leans on it, and none otherwise.
        """
        noise, back = self._directions(gram)
        floor = min(0.5, 2 / math.sqrt(steps))
        shares = np.where(1 - noise > floor, 1 - noise, floor if cautious else 0.0)
        return (back * shares) @ back.T

    def least_signal(self, gram: np.ndarray, steps: int) -> np.ndarray:
        """The same, if these steps had more noise than is usual, by one standard error."""
        noise, back = self._directions(gram)
        return (back * (1 - noise * (1 + math.sqrt(2 / steps))).clip(0)) @ back.T

    def _directions(self, gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Uncorrelated directions of the features, with the share of noise in each."""
        padded = gram + 1e-12 * np.diag(gram.diagonal()) + 1e-20 * np.eye(len(gram))
        noise, vectors = eigh(self.covariance(self.shots, len(gram)), padded)
        return noise, padded @ vectors

    def shift(self, features: np.ndarray, shots: float) -> np.ndarray:
        """What to add to these features' covariance, to have the one at ``shots``."""
        count = features.shape[1]
        if shots <= self.shots:
            return self.covariance(shots, count) - self.covariance(self.shots, count)
        gram = np.atleast_2d(np.cov(features, rowvar=False, bias=True))
        removable = gram - self.signal(gram, len(features), cautious=True)
        return (self.shots / shots - 1) * removable


def _two_runs(samples: Samples, shots: int, rng: np.random.Generator) -> tuple[Samples, Samples]:
    first, rest = samples.split(shots, rng)
    return first, rest if rest.shots == shots else rest.split(shots, rng)[0]

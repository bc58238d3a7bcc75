"""Scores with their sampling error, when each step's error resembles its neighbours'."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from ...errors import InputError
from ...storage import Record

CONFIDENCE = 0.95
_LEAST_BATCHES = 3
_MOST_BATCHES = 20


def nmse(truth: np.ndarray, predictions: np.ndarray) -> float:
    """Mean squared error over the truth's variance, averaged over columns, without NaN rows."""
    truth, predictions = (np.asarray(a, float).reshape(len(a), -1) for a in (truth, predictions))
    known = ~np.isnan(truth).any(axis=1)
    variance = truth[known].var(axis=0) if known.any() else np.zeros(1)
    if not (variance > 1e-28 * np.square(truth[known]).max(initial=0)).all():
        raise InputError("the targets to score are constant or missing, so NMSE is undefined")
    return float((np.square(predictions - truth)[known].mean(axis=0) / variance).mean())


def standard_error(values: np.ndarray, batches: int) -> float:
    """That of a mean over time, from the means of so many stretches of the values."""
    means = (
        values if batches >= len(values) else list(map(np.mean, np.array_split(values, batches)))
    )
    return float(np.std(means, ddof=1)) / math.sqrt(len(means))


def margin_of_mean(values: np.ndarray, overlap: int = 1, among: int = 1) -> float:
    """Half the width of the 95% interval of a mean over time, by the method of batch means.

    Neighbouring values are correlated, but the means of long stretches are nearly independent.

    Args:
        values: One number for each step, in time order.
        overlap: How many neighbours are known to share an error, as forecasts of several steps do.
        among: How many such intervals should all hold together.

    Returns:
        Infinity if there are too few values to tell.
    """
    length = max(3 * overlap // 2, round(len(values) ** (1 / 3)))
    count = min(_MOST_BATCHES, len(values) // length)
    if count < _LEAST_BATCHES:
        return math.inf
    quantile = stdtrit(count - 1, 1 - (1 - CONFIDENCE) / (2 * among))
    return float(quantile * standard_error(values, count))


class Comparison(Record):
    """One model's NMSE less another's, and the 95% margin of that difference."""

    difference: float
    margin: float


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores and compares predictions of the same values.

    Attributes:
        truth: ``(steps, targets)``. A step with a missing value is left out.
        variance: Each target's variance, the unit of an NMSE. The intervals treat it as fixed.
        overlap: As for :func:`margin_of_mean`.
    """

    truth: np.ndarray
    variance: np.ndarray
    overlap: int = 1

    @cached_property
    def known(self) -> np.ndarray:
        """Which steps are scored."""
        return ~np.isnan(self.truth).any(axis=1)

    def _errors(self, predictions: np.ndarray) -> np.ndarray:
        return (predictions - self.truth)[self.known]

    def _losses(self, predictions: np.ndarray) -> np.ndarray:
        return (np.square(self._errors(predictions)) / self.variance).mean(axis=1)

    def nmse(self, predictions: np.ndarray) -> float:
        """The mean squared error over the variance, averaged over the targets."""
        return float(self._losses(predictions).mean())

    def interval(self, predictions: np.ndarray) -> tuple[float, float]:
        """The 95% interval of :meth:`nmse`. Squares are skewed, so it is even in the cube root."""
        losses = self._losses(predictions)
        if not (mean := float(losses.mean())):
            return 0.0, 0.0
        ratio = margin_of_mean(losses, self.overlap) / mean
        return mean * max(0, 1 - ratio / 3) ** 3, mean * (1 + ratio / 3) ** 3

    def rmse(self, predictions: np.ndarray) -> list[float]:
        """Each target's root mean squared error, in its own units."""
        return np.sqrt(np.square(self._errors(predictions)).mean(axis=0)).tolist()

    def mae(self, predictions: np.ndarray) -> list[float]:
        """Each target's mean absolute error, in its own units."""
        return np.abs(self._errors(predictions)).mean(axis=0).tolist()

    def comparison(self, first: np.ndarray, second: np.ndarray, among: int = 1) -> Comparison:
        """The first's NMSE against the second's.

        The errors are paired step by step, so what is hard for both models cancels. The margin
        is wider if this is one ``among`` several comparisons, of which luck could favour any.
        """
        differences = self._losses(first) - self._losses(second)
        margin = margin_of_mean(differences, self.overlap, among)
        # Two exact models differ only by rounding, which ranks nothing.
        return Comparison(difference=float(differences.mean()), margin=max(margin, 1e-12))

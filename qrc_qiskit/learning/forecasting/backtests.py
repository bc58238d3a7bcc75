"""Forecasts from past rows, beside what really followed."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..series.dataset import Dataset
from ..series.naive import NaiveRule
from ..series.uncertainty import Scorer

MOST_ORIGINS = 600


@dataclass(frozen=True, eq=False)
class Backtest:
    """The rows from which forecasts begin, and the values that they should reach.

    Attributes:
        dataset: The series.
        origins: The last known row of each forecast, ascending.
        steps: How far ahead they go.
        end: The truth of this row and of later ones counts as unknown.
    """

    dataset: Dataset
    origins: np.ndarray
    steps: int
    end: int

    @classmethod
    def over(
        cls, dataset: Dataset, rows: np.ndarray, steps: int, most: int = MOST_ORIGINS
    ) -> Backtest:
        """From ``rows``. Closed loops are dear, so they begin at only ``most``, evenly spread."""
        steps = min(steps, rows[-1] + 1 - rows[0])
        chosen = np.linspace(0, len(rows) - 1, len(rows) if steps == 1 else min(most, len(rows)))
        return cls(dataset, rows[chosen.round().astype(int)], steps, rows[-1] + 1)

    @cached_property
    def truth(self) -> np.ndarray:
        """``(origins, steps, outputs)``, NaN where it is unknown."""
        rows = self.origins[:, None] + np.arange(self.steps)
        truth = self.dataset.truth[rows.clip(None, self.end - 1)]
        unknown = (rows >= self.end) | np.isnan(truth).any(axis=2)
        return np.where(unknown[..., None], np.nan, truth)

    @property
    def counts(self) -> np.ndarray:
        """How many forecasts can be checked at each step."""
        return (~np.isnan(self.truth[..., 0])).sum(axis=0)

    @property
    def now(self) -> np.ndarray:
        """The outputs' values at the origins."""
        return self.dataset.filled_outputs[self.origins]

    def naive_paths(self, rule: NaiveRule) -> np.ndarray:
        """A rule's forecasts, in the shape of :attr:`truth`."""
        return rule.paths(self.dataset.filled_outputs, self.origins, self.steps)

    def overlap(self, step: int) -> int:
        """How many neighbouring forecasts share a row by ``step``, which is counted from 0."""
        spacing = (self.origins[-1] + 1 - self.origins[0]) / len(self.origins)
        return math.ceil((step + 1) / spacing)

    def scorer(self, step: int) -> Scorer:
        """For the forecasts of one step, on the scale of the test part's NMSE."""
        return Scorer(self.truth[:, step], self.dataset.test_variance, self.overlap(step))

"""Forecasts that need no training."""

from dataclasses import dataclass

import numpy as np

_DRIFT_SEASONS = (1, 2, 3, 5, 10, 20)
_AVERAGED_SEASONS = (2, 4, 12)


@dataclass(frozen=True)
class NaiveRule:
    """Repeats the value of one season ago, and adds a drift. The default rule is persistence.

    Attributes:
        period: The rows in one season.
        drift_steps: The drift is the mean of this many of the latest changes over one season.
        seasons: It repeats the mean over this many of the latest seasons, which evens out noise.
    """

    period: int = 1
    drift_steps: int = 0
    seasons: int = 1

    @property
    def name(self) -> str:
        """The rule's name in a run's result."""
        if self.seasons > 1:
            return "seasonal_mean"
        return "persistence" if self.period == 1 else "seasonal_naive"

    @property
    def lookback(self) -> int:
        """How many of the latest rows it reads."""
        return self.period * self.seasons + self.drift_steps

    def paths(self, series: np.ndarray, origins: np.ndarray, steps: int) -> np.ndarray:
        """Forecast from each origin, using no row after it.

        Args:
            series: ``(rows, columns)``, without gaps.
            origins: The last known row of each forecast.
            steps: How many rows to forecast.

        Returns:
            ``(origins, steps, columns)``. Where no earlier season exists, the last value stands in.
        """
        ahead = np.arange(1, steps + 1)
        seasons = -(-ahead // self.period)
        repeated = origins[:, None] + ahead - seasons * self.period
        values = self._seasonal_means(series)[np.where(repeated >= 0, repeated, origins[:, None])]
        if not self.drift_steps:
            return values
        changes = series[self.period :] - series[: -self.period]
        sums = np.concatenate([np.zeros_like(series[:1]), changes.cumsum(axis=0)])
        ends = (origins + 1 - self.period).clip(0)
        counts = np.minimum(ends, self.drift_steps)
        drift = (sums[ends] - sums[ends - counts]) / counts.clip(1)[:, None]
        return values + seasons[:, None] * drift[:, None]

    def following(self, recent: np.ndarray) -> np.ndarray:
        """One step after several histories, ``(origins, rows, columns)``."""
        if (rows := recent.shape[1]) < self.lookback:
            return np.concatenate([self.paths(one, np.array([rows - 1]), 1)[0] for one in recent])
        period, count = self.period, self.drift_steps
        values = recent[:, -period::-period][:, : self.seasons].mean(axis=1)
        if not count:
            return values
        # In the sum of the latest changes, all rows cancel but one season at either end.
        change = recent[:, -period:].sum(axis=1) - recent[:, -count - period : -count].sum(axis=1)
        return values + change / count

    def _seasonal_means(self, series: np.ndarray) -> np.ndarray:
        """The mean of each row and those at the same place in the seasons before it."""
        if self.seasons == 1:
            return series
        sums, counts = series.copy(), np.ones((len(series), 1))
        for lag in range(self.period, self.period * self.seasons, self.period):
            sums[lag:] += series[:-lag]
            counts[lag:] += 1
        return sums / counts


def seasonal_rules(period: int | None) -> list[NaiveRule]:
    """The seasonal-naive rules to choose from, simplest first; none without a period."""
    if period is None:
        return []
    lengths = (0, *(period * seasons for seasons in reversed(_DRIFT_SEASONS)), 1)
    return [NaiveRule(period, length) for length in lengths]


def naive_rules(period: int | None) -> list[NaiveRule]:
    """Every rule on which a forecast may lean, simplest first."""
    means = [NaiveRule(period, seasons=count) for count in _AVERAGED_SEASONS] if period else []
    return [NaiveRule(), *seasonal_rules(period), *means]

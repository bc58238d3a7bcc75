"""Forecasts that need no training, and the length of a series' season."""

import math
from dataclasses import dataclass

import numpy as np

_DRIFT_SEASONS = (1, 2, 3, 5, 10, 20)
_AVERAGED_SEASONS = (2, 4, 12)
_LONGEST_PERIOD = 400
_MOST_ROWS = 20_000  # the latest ones show a season as well as all would
_LEAST_SEASONS = 3
_LEAST_DEPTH = 0.4
_NEARLY_AS_DEEP = 0.75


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
        """One step after several histories, ``(origins, rows, columns)``, of ``lookback`` rows."""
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


def find_period(series: np.ndarray) -> int | None:
    """The number of rows after which a series repeats itself, or None if it does not.

    The change over a lag usually varies more as the lag grows, but over a whole season it varies
    little. The period is the shortest lag at which that variance dips well below its mean over the
    shorter lags. A steady trend adds nothing to a variance, so it cannot hide the dip.

    Args:
        series: ``(rows, columns)``, without gaps. It must hold three seasons.
    """
    series = series[-_MOST_ROWS:]
    longest = min(_LONGEST_PERIOD, len(series) // _LEAST_SEASONS)
    lags = np.arange(1, 2 * longest + 1)
    variances = np.array([(series[lag:] - series[:-lag]).var(axis=0) for lag in lags])
    moving = variances.mean(axis=0) > 1e-20 * np.square(series).max(axis=0)
    if longest < 2 or not moving.any():
        return None
    spread = (variances[:, moving] / variances[:, moving].mean(axis=0)).mean(axis=1)
    depths = 1 - spread[1:longest] / (spread.cumsum() / lags)[: longest - 1]
    # Chance alone makes dips, and deeper ones in a short series.
    if depths.max() < max(_LEAST_DEPTH, min(0.8, 4 / math.sqrt(len(series)))):
        return None
    first = 2 + int((depths >= _NEARLY_AS_DEEP * depths.max()).argmax())
    # A smooth season makes a wide dip, whose middle its later repeats locate best.
    nearby = range(first, min(longest, first + max(1, first // 3)) + 1)
    repeats = min(4, len(lags) // nearby[-1])
    return min(nearby, key=lambda period: spread[period - 1 :: period][:repeats].mean())

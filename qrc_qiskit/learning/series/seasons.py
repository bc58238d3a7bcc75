"""The length of a series' season."""

import math
from collections.abc import Sequence

import numpy as np

from .dataset import Dataset
from .gaps import carried_forward
from .repairs import Repairs

_LONGEST_PERIOD = 400
_MOST_ROWS = 20_000  # the latest ones show a season as well as all would
_LEAST_SEASONS = 3
_LEAST_DEPTH = 0.4
_NEARLY_AS_DEEP = 0.75
_LEAST_DEPTH_OF_TWO = 0.7  # for a calendar's period, of which two seasons are enough


def training_period(dataset: Dataset, usual: Sequence[int] = ()) -> int | None:
    """The period that the training part shows, if any.

    Args:
        dataset: A series that is forecast.
        usual: The periods of its calendar, such as 12 for months. They need less evidence.
    """
    train = dataset.filled_outputs[: dataset.train_end]
    # A shift of level or an outlier would hide the season, but two yearly peaks are a season.
    if found := find_period(carried_forward(Repairs.find(train, None)(train))):
        return found
    for period in usual:
        is_possible = 2 <= period <= min(_LONGEST_PERIOD, len(train) // 2)
        spread = _spread(train, period) if is_possible else None
        if spread is not None and spread[-1] < (1 - _LEAST_DEPTH_OF_TWO) * spread[:-1].mean():
            return period
    return None


def _spread(series: np.ndarray, longest: int) -> np.ndarray | None:
    """The variance of the change over each lag from 1, or None if no column's changes vary."""
    series = series[-_MOST_ROWS:]
    lags = range(1, longest + 1)
    variances = np.array([(series[lag:] - series[:-lag]).var(axis=0) for lag in lags])
    moving = variances.mean(axis=0) > 1e-20 * np.square(series).max(axis=0)
    if not moving.any():
        return None
    return (variances[:, moving] / variances[:, moving].mean(axis=0)).mean(axis=1)


def find_period(series: np.ndarray) -> int | None:
    """The number of rows after which a series repeats itself, or None if it does not.

    The change over a lag usually varies more as the lag grows, but over a whole season it varies
    little. The period is the shortest lag at which that variance dips well below its mean over the
    shorter lags. A steady trend adds nothing to a variance, so it cannot hide the dip.

    Args:
        series: ``(rows, columns)``, without gaps. It must hold three seasons.
    """
    longest = min(_LONGEST_PERIOD, len(series) // _LEAST_SEASONS)
    lags = np.arange(1, 2 * longest + 1)
    if longest < 2 or (spread := _spread(series, len(lags))) is None:
        return None
    depths = 1 - spread[1:longest] / (spread.cumsum() / lags)[: longest - 1]
    # Chance alone makes dips, and deeper ones in a short series.
    if depths.max() < max(_LEAST_DEPTH, min(0.8, 4 / math.sqrt(len(series)))):
        return None
    first = 2 + int((depths >= _NEARLY_AS_DEEP * depths.max()).argmax())
    # A smooth season makes a wide dip, whose middle its later repeats locate best.
    nearby = range(first, min(longest, first + max(1, first // 3)) + 1)
    repeats = min(4, len(lags) // nearby[-1])
    return min(nearby, key=lambda period: spread[period - 1 :: period][:repeats].mean())

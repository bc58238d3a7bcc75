"""Filling the missing values of a series."""

import numpy as np
import pandas as pd

from ...errors import InputError

_MOST_BRIDGED = 0.25  # of the rows


def carried_forward(values: np.ndarray, period: int = 1) -> np.ndarray:
    """Fill each gap with the last value before it, changed as it was one season earlier if any."""
    known = ~np.isnan(values)
    if known.all():
        return values
    if not known[0].all():
        raise InputError(
            "the first row has a missing value, and nothing before it to carry forward"
        )
    latest = np.maximum.accumulate(np.where(known, np.arange(len(values))[:, None], 0))
    filled = np.take_along_axis(values, latest, axis=0)
    for row, column in np.argwhere(~known).tolist() if period > 1 else []:
        if row > period:
            last, then, before_then = filled[[row - 1, row - period, row - period - 1], column]
            least = min(last, then) / 2 if min(last, then) >= 0 else -np.inf
            filled[row, column] = max(last + then - before_then, least)
    return filled


def bridged(values: np.ndarray, period: int = 1) -> np.ndarray:
    """Fill each gap from both its ends, so that the row after it brings no sudden catching up.

    That looks ahead, so it serves only a forecast from the last row, and nothing that is scored. A
    series that is largely gaps is left as it is: few rows would remain to check a model on.
    """
    gaps = np.isnan(values)
    if not 0 < gaps.any(axis=1).mean() <= _MOST_BRIDGED:
        return values
    filled = carried_forward(values, period)
    before = np.zeros_like(filled)
    if period > 1:  # the change over a season is bridged, in place of the value
        before[period:] = filled[:-period]
        before[:period] = filled[:period]
    estimates = before + pd.DataFrame(values - before).interpolate().to_numpy()
    return np.where(
        gaps, np.maximum(estimates, np.minimum(filled, np.nanmin(values, axis=0))), values
    )

"""Prediction intervals, from the errors of past forecasts."""

import math

import numpy as np
from scipy.special import ndtri, stdtrit

from ...errors import InputError
from ..series.framing import Framing
from .backtests import Backtest

_LEAST_ERRORS = 8
_LEAST_SHARE_OF_NORMAL = 0.5
_SURPRISE = 3  # times the size that nine in ten errors stay below
_BEYOND_ALL = 1.5  # times the largest earlier error
_LATE_ROWS = 2
_RECENT_ROWS = 20
_CLEARLY_LARGER = 9  # of those rows, beyond what one error in ten exceeded before


def errors_needed(level: float) -> int:
    """The fewest errors whose largest is exceeded by a new one with a chance of ``1 - level``."""
    return math.ceil(level / (1 - level) - 1e-9)


def require_support(level: float, errors: int) -> None:
    """Refuse a coverage that so few errors cannot measure."""
    if errors < errors_needed(level):
        raise InputError(
            f"an interval of {level:g} needs at least {errors_needed(level):,} past errors, and "
            f"this series gives about {errors:,}; ask for at most "
            f"{math.floor(1000 * errors / (errors + 1)) / 1000:g}"
        )


def error_units(framing: Framing, forecasts: np.ndarray) -> np.ndarray:
    """The scale of these forecasts' errors: under growth, they grow with the series."""
    if framing.form.predicts != "growth":
        return np.ones_like(forecasts)
    return np.maximum(forecasts, framing.lowest or 1e-100)


def half_widths(backtest: Backtest, errors: np.ndarray, level: float, horizon: int) -> np.ndarray:
    """How far from a forecast the interval reaches at each step ahead, ``(horizon, outputs)``.

    Args:
        backtest: The past forecasts.
        errors: Theirs, in the shape of its truth.
        level: The share of future values that the intervals should hold.
        horizon: The steps to give. Past those that enough errors measure, the widths grow as a
            random walk's do, or as fast as they did before if that is faster.
    """
    enough = backtest.counts >= max(_LEAST_ERRORS, backtest.counts[0] / 2)
    enough[0] = True
    measured = np.flatnonzero(enough).tolist()  # regular gaps in a series leave gaps among these
    found = [
        [_half_width(column, level, backtest.overlap(step)) for column in errors[:, step].T]
        for step in measured
    ]
    last = measured[-1] + 1
    widths = np.column_stack(
        [np.interp(np.arange(last), measured, column) for column in np.transpose(found)]
    ).clip(1e-300)
    power = (np.log2(widths[-1]) - np.log2(widths[(last - 1) // 2])).clip(0.5, 1)
    later = np.arange(last + 1, horizon + 1)[:, None] / last
    return np.concatenate([widths, widths.max(axis=0) * later**power])[:horizon]


def _half_width(errors: np.ndarray, level: float, overlap: int) -> float:
    """A quantile of the errors' sizes, widened because overlapping forecasts err together."""
    errors = errors[~np.isnan(errors)]
    count, normal = len(errors), ndtri((1 + level) / 2)
    if not errors.any():
        return 0.0
    quantile = np.quantile(np.abs(errors), min(1, level * (count + 1) / count), method="hazen")
    # A series that is mostly constant has mostly no error, but its interval needs a width.
    quantile = max(quantile, _LEAST_SHARE_OF_NORMAL * normal * np.abs(errors).mean())
    lags = range(1, min(overlap, count // 2) + 1)
    correlations = np.array([errors[lag:] @ errors[:-lag] for lag in lags]) / (errors @ errors)
    independent = count / (1 + 2 * np.square(correlations).sum())
    # As in the prediction interval of so many normal values, whose mean is estimated too.
    student = stdtrit(max(independent - 1, 1), (1 + level) / 2) * math.sqrt(1 + 1 / independent)
    return float(quantile * student / normal)


def recent_growth(errors: np.ndarray) -> np.ndarray:
    """By what factor each output's latest one-step errors exceed all of them; 1 unless clearly so.

    Args:
        errors: ``(rows, outputs)``, in time order.
    """
    sizes = np.abs(errors)
    recent, earlier = sizes[-_RECENT_ROWS:], sizes[:-_RECENT_ROWS]
    if len(earlier) < _RECENT_ROWS:
        return np.ones(errors.shape[1])
    is_clear = (recent > np.quantile(earlier, 0.9, axis=0)).sum(axis=0) >= _CLEARLY_LARGER
    ratio = np.quantile(recent, 0.8, axis=0) / np.quantile(sizes, 0.8, axis=0).clip(1e-300)
    return np.where(is_clear & np.quantile(sizes, 0.8, axis=0).astype(bool), ratio.clip(1), 1.0)


def first_surprise(errors: np.ndarray) -> int | None:
    """The first of the last few one-step errors that is far beyond all earlier ones, if any is.

    Such a series has just jumped, and nothing shows yet whether it will stay or return.

    Args:
        errors: ``(rows, outputs)``, in time order, NaN where unknown.
    """
    sizes = np.abs(errors)
    earlier = sizes[:-_LATE_ROWS]
    if np.isnan(earlier).all():
        return None
    usual, largest = np.nanquantile(earlier, [0.9, 1], axis=0)
    surprising = (sizes > np.maximum(_SURPRISE * usual, _BEYOND_ALL * largest)).any(axis=1)
    return int(surprising.argmax()) if surprising.any() else None

"""The times that come after the end of a series."""

import numpy as np
import pandas as pd

_DAY = pd.Timedelta(days=1)


def next_times(index: pd.Index, count: int) -> pd.Index | None:
    """Continue the calendar of a series. Holidays to come cannot be known, and are not left out.

    Args:
        index: The times so far, oldest first: dates, periods or numbers. A few may be missing.
        count: How many times to give.

    Returns:
        The following times, in the zone of ``index``; None if the calendar cannot be told.
    """
    if len(index) < 2 or not index.is_monotonic_increasing or not index.is_unique:
        return None
    try:
        return (_next_dates if index.dtype.kind == "M" else _next_numbers)(index, count)
    except pd.errors.OutOfBoundsDatetime:  # nanoseconds end in the year 2262
        return None


def _next_numbers(index: pd.Index, count: int) -> pd.Index | None:
    steps = np.diff(getattr(index, "asi8", index)[-400:])  # periods are numbered too
    usual = np.quantile(steps, 0.5, method="lower")
    multiples = np.round(steps / usual)
    if not np.allclose(steps / usual, multiples, rtol=0, atol=0.1) or _has_many_gaps(multiples):
        return None
    step = usual if steps.dtype.kind in "iu" else steps.sum() / multiples.sum()
    return pd.Index(index[-1] + step * np.arange(1, count + 1))


def _next_dates(index: pd.DatetimeIndex, count: int) -> pd.DatetimeIndex | None:
    recent = index[-max(400, (index > index[-1] - 35 * _DAY).sum()) :]
    step = recent.diff().to_series().mode()[0]
    wall = recent.tz_localize(None)
    days = wall[-1] + (wall - wall[-1]).round("D")
    if index.tz and step > 0.9 * _DAY and abs(days - wall).max() <= _DAY / 24:
        ahead = next_times(days, count)  # days follow the wall clock when the offset changes
        return None if ahead is None else ahead.tz_localize(index.tz, True, "shift_forward")
    months = max(1, round(step / _DAY / 30.44))
    monthly = [f"{months}{anchor}" for anchor in ("MS", "ME", "BMS", "BME")]
    usual = [*monthly, pd.DateOffset(months=months), "SMS", "SME"] if step > 12 * _DAY else ["B"]
    is_dense = recent[-1] - recent[0] < 9 * len(recent) * step  # or the search would be vast
    for calendar in (pd.DatetimeIndex(recent, freq="infer").freq, *usual, step, "bh"):
        if calendar and is_dense and _fits(recent, calendar):
            return pd.date_range(recent[-1], periods=count + 1, freq=calendar)[1:]
    return None


def _fits(times: pd.DatetimeIndex, calendar: object) -> bool:
    """What is missing every time, such as each midnight or each August, is no accident."""
    full = pd.date_range(times[0], times[-1], freq=calendar)
    places = full.get_indexer(times)
    if len(times) < 3 or places.min() < 0 or _has_many_gaps(np.diff(places)):
        return False
    slots = [full.month] if full.diff().min() > 27 * _DAY else [full.day_of_week, full.hour]
    is_present = pd.Series(full.isin(times)).groupby(slots)
    return (~is_present.any() & (is_present.size() > 1)).mean() < 0.04


def _has_many_gaps(steps: np.ndarray) -> bool:
    """Whether rows that are this many steps apart stray from a calendar, above all at the end."""
    return steps.mean() >= 1.13 or steps[-2:].min() != 1 or sum(steps[-20:] > 1) > 3

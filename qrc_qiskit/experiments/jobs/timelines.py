"""The times of a series' rows: those to come, those that are absent, and their usual seasons."""

import numpy as np
import pandas as pd

from ...data import next_times

_MOST_ABSENT = 0.15  # of the rows
_DAYS_IN_YEAR = 365.25
_SEASONS = (1, 7, _DAYS_IN_YEAR)  # in days


def without_zone(times: pd.Index) -> pd.Index:
    """Times that have a zone, as plain times in UTC; others as they are."""
    return times.tz_convert(None) if getattr(times, "tz", None) else times


def future_times(times: pd.Index, count: int) -> pd.Index:
    """The times after the last one; ``t+1``, ``t+2`` and so on if the calendar cannot be told."""
    known = next_times(times, count)
    return pd.Index([f"t+{step + 1}" for step in range(count)]) if known is None else known


def following_times(times: pd.Index) -> pd.Index:
    """The time after each one."""
    return times[1:].append(future_times(times, 1))


def when(times: pd.Index, row: int) -> str:
    """A row for a message: ``at 2020-04-10`` or, without times, ``in data row 101``."""
    if times.equals(pd.RangeIndex(len(times))):
        return f"in data row {times[row] + 1:,}"
    return f"at {times[[row]].astype(str)[0]}"


def on_calendar(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows, with a blank one for each of the few times that their calendar lacks."""
    times, ahead = frame.index, next_times(frame.index, 2)
    if ahead is None:
        return frame
    if isinstance(ahead, pd.DatetimeIndex) and ahead.freq:
        full = pd.date_range(times[0], times[-1], freq=ahead.freq)
    elif isinstance(ahead, pd.PeriodIndex):
        full = pd.period_range(times[0], times[-1])
    elif ahead.dtype.kind == "i" and np.ptp(times) < 2 * len(times) * (ahead[1] - ahead[0]):
        full = pd.RangeIndex(times[0], times[-1] + 1, ahead[1] - ahead[0])
    else:
        return frame
    fits = len(times) < len(full) <= (1 + _MOST_ABSENT) * len(times) and times.isin(full).all()
    return frame.reindex(full) if fits else frame


def calendar_periods(times: pd.Index) -> list[int]:
    """The rows in a day, a week and a year, rounded, for times that are dates; shortest first."""
    times = times[:1000].to_timestamp() if isinstance(times, pd.PeriodIndex) else times[:1000]
    if not isinstance(times, pd.DatetimeIndex):
        return []
    days = times.diff().to_series().median() / pd.Timedelta(days=1)
    return [round(season / days) for season in _SEASONS]

"""Dates as text, and the dates that come next."""

import re
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from .options import option, refuse

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
NOT_A_TIME = "is not a time like the others; correct it, or delete what is not part of the series"
_PERIOD = r"^(?:(\d{4})[-: ]?(?:Q([1-4])|M(0?[1-9]|1[0-2]))|Q([1-4])[-/ ](\d{4}))$"
TIME_SHAPE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([T ,].{0,24})?"  # 2024-01-31 12:00
    r"|\d{4}[-/]W?\d{1,2}|\d{1,2}[-/]\d{4}|\d{1,2}:\d\d(:[\d.]+)?( ?[AP]M)?"  # 2024-01 and 12:00
    rf"|(\w+,? )?(\d{{1,4}}[-. ]*)?({'|'.join(MONTHS)})[a-z]*[-., ]+\d[-\d,: ]*([AP]M)?|{_PERIOD}",
    re.I,
)
_DAY = pd.Timedelta(days=1)
_ZONE = r":\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$"
_SHORT_YEARS = ("%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y", "%m-%d-%y", "%d-%b-%y", "%b-%y")
_UNGUESSED = [date + clock for date in _SHORT_YEARS for clock in ("", " %H:%M", " %H:%M:%S")]
_UNGUESSED += ["%H:%M", "%H:%M:%S", "%m/%Y", "%b %Y", "%B %Y", "%Y/%m"]


def parse_dates(cells: pd.Series, dayfirst: bool | None) -> pd.Index:
    """Read all cells in one layout and in their own zone, never swapping day and month."""
    first = cells.iloc[0]
    if re.match(_PERIOD, first, re.I):
        found = cells.str.extract(_PERIOD, flags=re.I).astype(float)
        years, parts = found[0].fillna(found[4]), found[[1, 2, 3]].max(axis=1)
        frequency, per_year = ("M", 12) if "M" in first.upper() else ("Q", 4)
        refuse(cells, ~cells.str.upper().str.contains(frequency) | years.isna(), NOT_A_TIME)
        ordinals = (years - 1970) * per_year + parts - 1
        return pd.PeriodIndex.from_ordinals(ordinals.to_numpy(int), freq=frequency)
    # A week is dated by its Monday. pandas would read two words as the moment of reading.
    text = cells + "-1" if "-W" in first else cells.mask(cells.isin(["now", "today"]))
    layouts = ["%G-W%V-%u"] if "-W" in first else _layouts(cells, dayfirst)
    readings = {form: pd.to_datetime(text, "coerce", format=form, utc=True) for form in layouts}
    best = max(readings, key=lambda layout: readings[layout].count())
    times, unknown = readings[best], "is in no known layout; write times as 2024-01-31 12:00"
    refuse(cells, times.isna(), NOT_A_TIME if times.count() else unknown)
    if rivals := [r for r in readings.values() if r.notna().all() and not r.equals(times)]:
        # Monthly dates are evenly spaced under one reading only.
        regular = [r for r in (times, *rivals) if pd.DatetimeIndex(sorted({*r}), "infer").freq]
        if len(regular) != 1:
            advice = f"say which with {option('dayfirst', True)} or {option('dayfirst', False)}"
            refuse(cells, rivals[0] != times, f"could have the day or the month first; {advice}")
        times = regular[0]
    if "%y" in best:
        refuse(cells, times.diff().abs().dt.days > 50 * 365, "needs all four digits of its year")
    if not cells.iloc[[0, -1]].str.contains(_ZONE).any():
        return pd.DatetimeIndex(times).tz_localize(None)
    refuse(cells, ~cells.str.contains(_ZONE), "has no time zone, unlike other rows; give it one")
    return pd.DatetimeIndex(times).tz_convert(pd.Timestamp(cells[times.idxmax()]).tz)


def _layouts(cells: pd.Series, dayfirst: bool | None) -> list[str]:
    if (
        re.fullmatch(r"\d{4}-\d\d?-[-+:.\dTZ ]+", cells.iloc[0])
        and min(map(len, cells.tolist())) > 7
    ):
        return ["ISO8601"]  # with the length checked, for this would take a lone year too
    sample = cells.iloc[[0, len(cells) // 2, -1]]
    with warnings.catch_warnings(action="ignore"):  # pandas warns when a hint cannot apply
        guesses = {guess_datetime_format(cell, hint) for cell in sample for hint in (False, True)}
    layouts = sorted(g for g in guesses if g and "%Y" in g and not re.match("%Y.?%d", g))
    layouts += [g for g in _UNGUESSED if pd.to_datetime(sample, "coerce", format=g).count() > 1]
    unwanted = {True: "%m.%d", False: "%d.%m", None: r"%m\.%d"}[dayfirst]  # 1.2.2024 is February
    return [g for g in layouts if not re.match(unwanted, g)] or layouts or ["%Y-%m-%d"]


def next_times(index: pd.Index, count: int) -> pd.Index | None:
    """Continue the calendar of a series. Holidays to come cannot be known, and are not left out.

    Args:
        index: The times so far, oldest first: dates, periods or numbers. A few may be missing.
        count: How many times to give.

    Returns:
        The following times, in the zone of ``index``; None if the calendar cannot be told.
    """
    if isinstance(index, pd.PeriodIndex):
        ahead = next_times(pd.Index(index.asi8), count)
        return None if ahead is None else pd.PeriodIndex.from_ordinals(ahead, freq=index.freq)
    if len(index) < 2 + (index.dtype.kind == "M") or not (
        index.is_monotonic_increasing and index.is_unique
    ):
        return None
    if isinstance(index, pd.DatetimeIndex):
        with suppress(pd.errors.OutOfBoundsDatetime):  # nanoseconds end in the year 2262
            return _next_dates(index, count)
        return None
    steps = np.diff(index[-400:])
    step = np.quantile(steps, 0.5, method="lower")
    multiples = np.round(steps / step)
    if not (np.allclose(steps / step, multiples, rtol=0, atol=0.1) and _has_few_gaps(multiples)):
        return None
    mean_step = step if index.dtype.kind in "iu" else steps.sum() / multiples.sum()
    return pd.Index(index[-1] + mean_step * np.arange(1, count + 1))


def _has_few_gaps(steps: np.ndarray) -> bool:
    """Whether rows that are this many steps apart follow a calendar, above all at their end."""
    return steps.mean() < 1.13 and steps[-2:].min() == 1 and sum(steps[-20:] > 1) < 4


def _next_dates(index: pd.DatetimeIndex, count: int) -> pd.DatetimeIndex | None:
    recent = index[-max(400, (index > index[-1] - 35 * _DAY).sum()) :]
    step, wall = recent.diff().to_series().mode()[0], recent.tz_localize(None)
    days = wall[-1] + (wall - wall[-1]).round("D")
    if index.tz and step > 0.9 * _DAY and abs(days - wall).max() <= _DAY / 24:
        ahead = next_times(days, count)  # days follow the wall clock when the offset changes
        return None if ahead is None else ahead.tz_localize(index.tz, True, "shift_forward")
    months = max(1, round(step / _DAY / 30.44))
    monthly = [f"{months}{anchor}" for anchor in ("MS", "ME", "BMS", "BME")]
    usual = [*monthly, pd.DateOffset(months=months), "SMS", "SME"] if step > 12 * _DAY else ["B"]
    guesses = [pd.DatetimeIndex(recent, freq="infer").freq, *usual, step, "bh"]
    for calendar in filter(None, guesses if np.ptp(wall) < 9 * len(wall) * step else []):
        past = pd.date_range(recent[0], recent[-1], freq=calendar)
        if recent.isin(past).all() and _has_few_gaps(np.diff(past.get_indexer(recent))):
            # What is missing every time, such as each midnight or each August, is no accident.
            slots = [past.month] if step > 27 * _DAY else [past.day_of_week, past.hour]
            rows = pd.Series(past.isin(recent)).groupby(slots).agg(["sum", "size"])
            if ((rows["sum"] == 0) & (rows["size"] > 1)).mean() < 0.04:
                return pd.date_range(recent[-1], periods=count + 1, freq=calendar)[1:]
    return None

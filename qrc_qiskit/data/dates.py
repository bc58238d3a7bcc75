"""Dates as text, and the dates that come next."""

import calendar
import re
import warnings
from itertools import product

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ..errors import InputError
from .options import option

MONTHS = [name.lower() for name in calendar.month_abbr[1:]]
_PERIOD = r"^(?:(\d{4})[-: ]?([QM])(\d{1,2})|(Q)(\d)[-/ ](\d{4}))$"
_WEEK = r"\d{4}-W\d\d"
_SHAPES = (
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([T ,].{0,24})?",  # 2024-01-31 12:00
    r"\d{4}[-/]\d{1,2}|\d{1,2}[-/]\d{4}",  # 2024-01
    r"\d{1,2}:\d\d(:[\d.]+)?( ?[AP]M)?",  # 12:00
    rf"(\w+,? )?(\d{{1,4}}[-. ]*)?({'|'.join(MONTHS)})[a-z]*[-., ]+\d[-\d,: ]*([AP]M)?",
    _PERIOD,  # 2024Q1
    _WEEK,
)
_TIME = re.compile("|".join(_SHAPES), re.I)
_SHORT_YEARS = [
    date + clock
    for date, clock in product(
        ("%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y", "%m-%d-%y", "%d-%b-%y", "%b-%y"),
        ("", " %H:%M", " %H:%M:%S"),
    )
]


def looks_like_time(cell: str) -> bool:
    """Whether a cell has the shape of a date, a period or a time of day."""
    return bool(_TIME.fullmatch(cell))


def all_times(values: pd.Series, cells: pd.Series) -> pd.Series:
    """The values, unless one of the cells could not be read as a time."""
    if values.isna().any():
        line = values.isna().idxmax()
        raise InputError(
            f"line {line}: {cells[line]!r} in column {cells.name!r} is not a time like the others; "
            f"correct it, or take the rows as they stand with {option('time', 'none')}"
        )
    return values


def from_parts(parts: pd.DataFrame) -> pd.Index:
    """Times from columns named year, and quarter, month, day and so on."""
    parts = parts.astype(int)
    if "day" in parts and "month" in parts:
        return pd.DatetimeIndex(pd.to_datetime(parts.drop(columns="quarter", errors="ignore")))
    for part, count, frequency in (("month", 12, "M"), ("quarter", 4, "Q")):
        if part in parts:
            if not parts[part].between(1, count).all():
                raise InputError(
                    f"line {parts[part].between(1, count).idxmin()}: there is no such {part}"
                )
            ordinals = (parts["year"] - 1970) * count + parts[part] - 1
            return pd.PeriodIndex.from_ordinals(ordinals.to_numpy(), freq=frequency)
    return pd.Index(parts["year"], name="year")


def parse_dates(cells: pd.Series, dayfirst: bool | None) -> pd.Index:
    """Read all cells in one layout. Day and month are never swapped on a guess."""
    first = cells.iloc[0]
    if re.match(_PERIOD, first, re.I):
        found = cells.str.extract(_PERIOD, flags=re.I)
        year = all_times(pd.to_numeric(found[0].fillna(found[5])), cells)
        part = "month" if "m" in first.lower() else "quarter"
        return from_parts(pd.DataFrame({"year": year, part: found[2].fillna(found[4])}))
    if re.fullmatch(_WEEK, first):
        cells, layouts = cells + "-1", ["%G-W%V-%u"]
    elif re.match(r"\d{4}-\d\d-\d\d", first):
        layouts = ["ISO8601"]
    else:
        with warnings.catch_warnings(action="ignore"):  # pandas warns when a hint cannot apply
            hints = product((first, cells.iloc[len(cells) // 2], cells.iloc[-1]), (False, True))
            guesses = {guess_datetime_format(cell, dayfirst=hint) for cell, hint in hints}
        layouts = sorted(g for g in guesses if g and not re.match("%Y.%d", g))
        layouts = layouts or [*_SHORT_YEARS, "%H:%M", "%H:%M:%S", "%m/%Y", "%b %Y", "%B %Y"]
        if re.match(r"\d{1,2}\.\d{1,2}\.", first) and dayfirst is None:
            dayfirst = True
        unwanted = {True: "%m.%d", False: "%d.%m"}.get(dayfirst)  # type: ignore[arg-type]
        layouts = [g for g in layouts if not (unwanted and re.match(unwanted, g))] or layouts
    zoned = bool(re.search(r":\d\d(\.\d+)? ?(Z|[-+]\d\d(:?\d\d)?)$", first))
    readings = [pd.to_datetime(cells, format=g, errors="coerce", utc=zoned) for g in layouts]
    best = max(range(len(layouts)), key=lambda index: readings[index].count())
    chosen = all_times(readings[best], cells)
    rivals = [r for r in readings if r.notna().all() and not r.equals(chosen)]
    if rivals:
        # Monthly dates are evenly spaced under one reading only.
        regular = [r for r in (chosen, *rivals) if _is_regular(pd.DatetimeIndex(r).sort_values())]
        if len(regular) != 1:
            line = (rivals[0] != chosen).idxmax()
            raise InputError(
                f"line {line}: {cells[line]!r} could have the day or the month first; say which "
                f"with {option('dayfirst', True)} or {option('dayfirst', False)}"
            )
        chosen = regular[0]
    if "%y" in layouts[best] and not (
        chosen.is_monotonic_increasing or chosen.is_monotonic_decreasing
    ):
        raise InputError(
            f"the two-digit years in {cells.name!r} leave the order unclear; write all four digits"
        )
    return pd.DatetimeIndex(chosen)


def _is_regular(times: pd.DatetimeIndex) -> bool:
    steps = np.diff(12 * times.year + times.month if times.day.nunique() == 1 else times)
    return len(steps) > 1 and bool((steps == steps[0]).all())


def next_times(index: pd.Index, count: int) -> pd.Index:
    """The ``count`` times after a series' last, at its usual spacing."""
    ahead = np.arange(1, count + 1)
    if isinstance(index, pd.PeriodIndex):
        return pd.PeriodIndex([index[-1] + int(step) for step in ahead])
    recent = index[-400:]
    step = pd.Series(recent).diff().median()
    if not isinstance(recent, pd.DatetimeIndex):
        return pd.Index(index[-1] + ahead * (int(step) if index.dtype.kind in "iu" else step))
    if step >= pd.Timedelta(days=28) and (recent.day.nunique() == 1 or np.ptp(np.diff(recent))):
        months = round(step / pd.Timedelta(days=30.44)) * ahead
        if recent.is_month_end.all():
            return pd.DatetimeIndex([index[-1] + pd.offsets.MonthEnd(count) for count in months])
        return pd.DatetimeIndex([index[-1] + pd.DateOffset(months=int(count)) for count in months])
    weekdays = step == pd.Timedelta(days=1) and len(recent) > 6 and (recent.day_of_week < 5).all()
    return pd.date_range(index[-1], periods=count + 1, freq="B" if weekdays else step)[1:]

"""The time of each row, and the times that come next."""

import calendar
import re
import warnings
from itertools import product

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from .options import ReadOptions, option

_PARTS = {
    "year": r"years?|yr|yyyy|jahr|ann[ée]e|a[ñn]o",
    "quarter": r"quarter|qtr|quartal",
    "month": r"month|mon?|mm|monat|mois|mes",
    "day": r"day|dd|tag|jour|d[ií]a",
    "hour": r"hour|hr|hh|stunde",
    "minute": r"minute",
}
_CLOCKS = r"t|(decimal[ _]?)?(date|year)|datum|(date)?[ _]?time|time[ _]?(stamp|step|\W.*)|zeit|step|week|period|epoch"
TIME_NAMES = re.compile("|".join([*_PARTS.values(), _CLOCKS]), re.I)
_INDEX_NAMES = re.compile(
    r"\d+|#|unnamed.*|index|idx|id|i|n|no\.?|nr\.?|row(names)?|obs|sample", re.I
)
MONTHS = [name.lower() for name in calendar.month_abbr[1:]]
_PERIOD = r"^(?:(\d{4})[-: ]?([QM])(\d{1,2})|(Q)(\d)[-/ ](\d{4}))$"
_TIME = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([T ,].{0,24})?|\d{4}[-/]\d{1,2}|\d{1,2}[-/]\d{4}|\d{1,2}:\d\d(:[\d.]+)?( ?[AP]M)?"
    rf"|(\w+,? )?(\d{{1,4}}[-. ]*)?({'|'.join(MONTHS)})[a-z]*[-., ]+\d[-\d,: ]*([AP]M)?|{_PERIOD}",
    re.I,
)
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


def is_counter(cells: pd.Series) -> bool:
    """Whether a column goes up, or down, by one in each row."""
    steps = pd.to_numeric(cells, errors="coerce").diff().iloc[1:]
    return bool((steps == 1).all() or (steps == -1).all())


def find_times(table: pd.DataFrame, options: ReadOptions) -> tuple[pd.Index | None, list[str]]:
    """Each row's time, if the table gives it, and the columns that are times and not series."""
    kinds = table.attrs["kinds"]
    if options.time not in (None, "none", *table.columns):
        raise ValueError(f"time names no column: {options.time!r}; there are {list(table.columns)}")
    dates = [name for name in table if kinds[name] == "time"]
    numeric = {
        name: pd.to_numeric(table[name].str.replace(",", "."), errors="coerce")
        for name in table
        if kinds[name] == "number"
        and (
            TIME_NAMES.fullmatch(name)
            or _INDEX_NAMES.fullmatch(name)
            or name in (table.columns[0], options.time)
        )
    }
    if table.shape[1] == 1:
        return None, []
    parts = _calendar_parts(table, numeric, dated=bool(dates))
    clocks = [
        name
        for name, values in numeric.items()
        if name == options.time
        or (re.fullmatch(_CLOCKS, name, re.I) and (name.lower() != "t" or _is_even(values)))
    ]
    counters = [
        name
        for name in numeric
        if name not in parts
        and is_counter(table[name])
        and (_INDEX_NAMES.fullmatch(name) or len(table) > 9)
    ]
    counters += [
        name
        for name in table.columns[:1]
        if name in numeric and name.isdigit() and _is_even(numeric[name])
    ]
    taken = [*dates, *parts, *clocks, *counters]
    if options.time == "none":
        return None, taken
    if options.time is not None:
        dates, clocks = ([options.time], []) if options.time in dates else ([], [options.time])
        parts = {}
    if dates and not (parts and ":" in table[dates[0]].iloc[0][:3]):
        cells = table[dates[0]]
        if hours := [name for name in dates[1:] if ":" in table[name].iloc[0][:3]]:
            cells = cells + " " + table[hours[0]]
        return _parse_dates(cells.rename(dates[0]), options.dayfirst), taken
    if parts:
        return _from_parts(
            pd.DataFrame(
                {part: _complete(values, table[name]) for name, (part, values) in parts.items()}
            )
        ), taken
    for name in [*clocks, *counters][:1]:
        values = _complete(numeric.get(name, pd.Series(np.nan, table.index)), table[name])
        if table[name].str.fullmatch(
            r"(1[6-9]|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?"
        ).all() and not is_counter(values):
            layout = "%Y%m" if len(table[name].iloc[0]) == 6 else "%Y%m%d"
            return pd.DatetimeIndex(pd.to_datetime(table[name], format=layout)), taken
        return pd.Index(values.astype(int) if (values % 1 == 0).all() else values, name=name), taken
    return None, taken


def _is_even(values: pd.Series) -> bool:
    steps = values.diff().iloc[1:]
    return (
        len(steps) > 3
        and steps.iloc[0] != 0
        and bool(np.allclose(steps, steps.iloc[0], rtol=0.05, atol=0))
    )


def _complete(values: pd.Series, cells: pd.Series) -> pd.Series:
    if values.isna().any():
        line = values.isna().idxmax()
        raise ValueError(
            f"line {line}: {cells[line]!r} in column {cells.name!r} is not a time like the others; "
            f"correct it, or take the rows as they stand with {option('time', 'none')}"
        )
    return values


def _calendar_parts(
    table: pd.DataFrame, numeric: dict[str, pd.Series], dated: bool
) -> dict[str, tuple[str, pd.Series]]:
    """Columns such as year and month, by name or, if they have none, by their values."""
    parts = {}
    for name, (part, pattern) in product(table, _PARTS.items()):
        if re.fullmatch(pattern, name, re.I):
            months = table[name].str[:3].str.lower().map({m: i for i, m in enumerate(MONTHS, 1)})
            quarters = pd.to_numeric(table[name].str.removeprefix("Q"), errors="coerce")
            values = numeric.get(name, months if part == "month" else quarters)
            if values.notna().any() and (values.dropna() % 1 == 0).all():
                parts[name] = part, values
    first, second = table.columns[:2]
    if not parts and not dated and first in numeric:
        years = numeric[first]
        if years.between(1000, 2200).all() and years.diff().abs().iloc[1:].isin((0, 1)).all():
            parts[first] = "year", years
            if (
                second in numeric
                and years.duplicated().any()
                and numeric[second].isin(range(1, 13)).all()
            ):
                parts[second] = "month" if numeric[second].max() > 4 else "quarter", numeric[second]
    return parts if dated or any(part == "year" for part, _ in parts.values()) else {}


def _from_parts(parts: pd.DataFrame) -> pd.Index:
    parts = parts.astype(int)
    if "day" in parts and "month" in parts:
        return pd.DatetimeIndex(pd.to_datetime(parts.drop(columns="quarter", errors="ignore")))
    for part, count, frequency in (("month", 12, "M"), ("quarter", 4, "Q")):
        if part in parts:
            if not parts[part].between(1, count).all():
                raise ValueError(
                    f"line {parts[part].between(1, count).idxmin()}: there is no such {part}"
                )
            ordinals = (parts["year"] - 1970) * count + parts[part] - 1
            return pd.PeriodIndex.from_ordinals(ordinals.to_numpy(), freq=frequency)
    return pd.Index(parts["year"], name="year")


def _parse_dates(cells: pd.Series, dayfirst: bool | None) -> pd.Index:
    first = cells.iloc[0]
    if re.match(_PERIOD, first, re.I):
        found = cells.str.extract(_PERIOD, flags=re.I)
        year = _complete(pd.to_numeric(found[0].fillna(found[5])), cells)
        part = "month" if "m" in first.lower() else "quarter"
        return _from_parts(pd.DataFrame({"year": year, part: found[2].fillna(found[4])}))
    if re.match(r"\d{4}-\d\d-\d\d", first):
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
    chosen = _complete(readings[best], cells)
    rivals = [r for r in readings if r.notna().all() and not r.equals(chosen)]
    if rivals:
        regular = [r for r in (chosen, *rivals) if len(r) > 2 and pd.infer_freq(r.sort_values())]
        if len(regular) != 1:
            line = (rivals[0] != chosen).idxmax()
            raise ValueError(
                f"line {line}: {cells[line]!r} could have the day or the month first; say which "
                f"with {option('dayfirst', True)} or {option('dayfirst', False)}"
            )
        chosen = regular[0]
    if "%y" in layouts[best] and not (
        chosen.is_monotonic_increasing or chosen.is_monotonic_decreasing
    ):
        raise ValueError(
            f"the two-digit years in {cells.name!r} leave the order unclear; write all four digits"
        )
    return pd.DatetimeIndex(chosen)


def next_times(index: pd.Index, count: int) -> pd.Index:
    """The ``count`` times after a series' last, at its usual spacing."""
    ahead = np.arange(1, count + 1)
    if isinstance(index, pd.PeriodIndex):
        return pd.PeriodIndex([index[-1] + int(step) for step in ahead])
    recent = index[-400:]
    step = pd.Series(recent).diff().median()
    if not isinstance(recent, pd.DatetimeIndex):
        return pd.Index(index[-1] + ahead * (int(step) if index.dtype.kind in "iu" else step))
    frequency = pd.infer_freq(recent[-24:]) if len(recent) > 2 else None
    if step == pd.Timedelta(days=1) and len(recent) > 6 and (recent.dayofweek < 5).all():
        frequency = "B"
    elif frequency is None and step >= pd.Timedelta(days=28):
        months = round(step / pd.Timedelta(days=30.44))
        offset = (
            pd.offsets.MonthEnd if recent.is_month_end.all() else lambda n: pd.DateOffset(months=n)
        )
        return pd.DatetimeIndex([index[-1] + offset(months * int(number)) for number in ahead])
    return pd.date_range(index[-1], periods=count + 1, freq=frequency or step)[1:]

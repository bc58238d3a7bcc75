"""Which columns of a table tell the time."""

import re
from collections.abc import Collection
from itertools import product

import numpy as np
import pandas as pd

from ..errors import InputError
from .dates import MONTHS, all_times, from_parts, parse_dates
from .options import ReadOptions, option

_PARTS = {
    "year": r"years?|yr|yyyy|jahr|ann[ée]e|a[ñn]o",
    "quarter": r"quarter|qtr|quartal",
    "month": r"month|mon?|mm|monat|mois|mes",
    "day": r"day|dd|tag|jour|d[ií]a",
    "hour": r"hour|hr|hh|stunde",
    "minute": r"minute",
}
_CLOCKS = (
    r"t|ts|unix\w*|(decimal[ _]?)?(date|year)|datum|zeit|step|week|period|epoch"
    r"|(date)?[ _]?time|time[ _]?(stamp|step|\W.*)"
)
TIME_NAMES = re.compile("|".join([*_PARTS.values(), _CLOCKS]), re.I)
_INDEX_NAMES = re.compile(
    r"\d+|#|unnamed.*|index|idx|id|i|n|no\.?|nr\.?|row(names)?|obs|sample", re.I
)
_PACKED_DATE = r"(1[6-9]|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?"


def is_counter(cells: pd.Series) -> bool:
    """Whether a column goes up, or down, by one in each row."""
    steps = pd.to_numeric(cells, errors="coerce").diff().iloc[1:]
    return bool((steps == 1).all() or (steps == -1).all())


def find_times(
    table: pd.DataFrame, options: ReadOptions, wanted: Collection[str] = ()
) -> tuple[pd.Index | None, list[str]]:
    """Each row's time, if the table gives it, and the columns that are times and not series.

    A ``wanted`` column is a series, whatever its name.
    """
    kinds, chosen = table.attrs["kinds"], options.time
    if chosen not in (None, "none", *table.columns):
        raise InputError(f"time names no column: {chosen!r}; there are {list(table.columns)}")
    if table.shape[1] == 1:
        only = table.columns[0]
        return None, [only] if TIME_NAMES.fullmatch(only) and is_counter(table[only]) else []
    dates = [name for name in table if kinds[name] == "time"]
    numeric = {
        name: pd.to_numeric(table[name].str.replace(",", "."), errors="coerce")
        for name in table
        if name in (table.columns[0], chosen)
        or TIME_NAMES.fullmatch(name)
        or _INDEX_NAMES.fullmatch(name)
        if (kinds[name] == "number" and name not in wanted) or name == chosen
    }
    parts, clocks = _calendar_parts(table, numeric, dated=bool(dates)), _clocks(table, numeric)
    taken = [*dates, *parts, *clocks, *([chosen] if chosen else [])]
    if chosen == "none":
        return None, taken
    if chosen is not None:
        dates, parts, clocks = [chosen] if chosen in dates else [], {}, [chosen]

    hours = [name for name in dates if ":" in table[name].iloc[0][:3]]
    if days := [name for name in dates if name not in hours]:
        cells = table[days[0]] + " " + table[hours[0]] if hours else table[days[0]]
        return parse_dates(cells.rename(days[0]), options.dayfirst), taken
    if parts:
        named = {part: all_times(values, table[name]) for name, (part, values) in parts.items()}
        return from_parts(pd.DataFrame(named)), taken
    if hours:
        return parse_dates(table[hours[0]], None), taken
    if not clocks:
        _refuse_falling(table.iloc[:, 0], numeric)
        return None, taken
    times = _from_numbers(numeric[clocks[0]], table[clocks[0]])
    ordered = times.is_monotonic_increasing or times.is_monotonic_decreasing
    if not (ordered or chosen or isinstance(times, pd.DatetimeIndex)):
        raise InputError(_is_it_the_time(clocks[0], "is named as a time, but is out of order"))
    return times, taken


def _is_it_the_time(name: str, doubt: str) -> str:
    return (
        f"column {name!r} {doubt}; sort by it with {option('time', name)}, or take the rows as "
        f"they stand with {option('time', 'none')}"
    )


def _refuse_falling(cells: pd.Series, numeric: dict[str, pd.Series]) -> None:
    values = numeric.get(str(cells.name))
    if values is not None and len(values) > 9 and (values.diff().iloc[1:] < 0).all():
        raise InputError(
            _is_it_the_time(str(cells.name), "falls steadily, as times do newest first")
        )


def _clocks(table: pd.DataFrame, numeric: dict[str, pd.Series]) -> list[str]:
    """Numeric times, then row numbers. A name such as "t" or "n" counts only with even steps."""
    named, even = [], []
    for name, values in numeric.items():
        first = name == table.columns[0]
        if re.fullmatch(_CLOCKS, name, re.I) and (name.lower() != "t" or _is_even(values)):
            named.append(name)
        elif (
            (is_counter(values) and (_INDEX_NAMES.fullmatch(name) or len(values) > 9))
            or (first and name == "1" and _is_even(values))
            or (first and table[name].str.fullmatch(_PACKED_DATE).all())
        ):
            even.append(name)
    return named + even


def _from_numbers(values: pd.Series, cells: pd.Series) -> pd.Index:
    all_times(values, cells)
    if cells.str.fullmatch(_PACKED_DATE).all():
        layout = "%Y%m" if len(cells.iloc[0]) == 6 else "%Y%m%d"
        if (dates := pd.to_datetime(cells, format=layout, errors="coerce")).notna().all():
            return pd.DatetimeIndex(dates)
    if str(cells.name).lower() in ("date", "datum") and values.between(15_000, 75_000).all():
        days = pd.to_datetime(values, unit="D", origin="1899-12-30")  # as spreadsheets count them
        return pd.DatetimeIndex(days).round("s")
    for unit, scale in (("s", 1), ("ms", 1000)):
        if values.between(6e8 * scale, 4e9 * scale).all():  # Unix times from 1989 on
            return pd.DatetimeIndex(pd.to_datetime(values, unit=unit))
    return pd.Index(values.astype(int) if (values % 1 == 0).all() else values)


def _is_even(values: pd.Series) -> bool:
    steps = values.diff().iloc[1:]
    return (
        len(steps) > 1
        and steps.iloc[0] != 0
        and bool(np.allclose(steps, steps.iloc[0], rtol=0.05, atol=0))
    )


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

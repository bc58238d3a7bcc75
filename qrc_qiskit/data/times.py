"""Which columns of a table tell the time, and the time of each row."""

import re
from itertools import takewhile

import numpy as np
import pandas as pd

from ..errors import InputError
from .dates import MONTHS, NOT_A_TIME, parse_dates
from .numbers import plain_numbers
from .options import option, refuse

TIME_NAMES = re.compile(
    r"(?P<year>years?|yr|yyyy|jahr|ann[ée]e|a[ñn]o)|(?P<quarter>quarter|qtr|quartal)"
    r"|(?P<month>month|mon?|mm|monat|mois|mes)|(?P<day>day|dd|tag|jour|d[ií]a)"
    r"|(?P<hour>hour|hr|hh|stunde)|(?P<minute>minute)|t"
    r"|(?P<step>ts(_.*)?|unix\w*|(decimal[ _]?)?(date|year)|datum|zeit|step|week|doy|period|epoch"
    r"|(date)?[ _]?time|time[ _]?(stamp|step|\W.*))",
    re.I,
)
_ROW_NAMES = re.compile(r"(?i)\d+|#|unnamed.*|index|idx?|i|n|n[or]\.?|row(names)?|obs|sample")
_INNER = {("year",): ("month", 12), ("year", "month"): ("day", 28)}
_PACKED_DATE = r"(1[6-9]|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?"
_MONTH_NUMBERS = {f"(?i)^{month}.*": str(number) for number, month in enumerate(MONTHS, start=1)}


def time_columns(table: pd.DataFrame, wanted: list[str]) -> dict[str, str]:
    """The columns that are times, each with a role such as "date"; ``wanted`` ones are series."""
    filled = [name for name, kind in table.attrs.items() if kind != "blank"]
    named = {name: match.lastgroup for name in filled if (match := TIME_NAMES.fullmatch(name))}
    has_calendar = "time" in table.attrs.values() or "year" in named.values()
    roles: dict[str, str] = {}
    for name in (name for name in filled if name not in wanted and (filled[1:] or name in named)):
        cells, role = table[name].head(2000).loc[lambda cells: cells != ""], named.get(name)
        if table.attrs[name] == "time":
            role = "clock" if cells.str.match(r"\d\d?:").any() else "date"
        elif role == "step":
            role = role if table.attrs[name] == "number" and filled[1:] else None
        elif not (role and has_calendar and (_part(cells) % 1 == 0).any()):
            role = _inner_role(table, name, roles) or _role_by_values(cells, name == filled[0])
        roles |= {name: role} if role else {}
    return roles


def _role_by_values(cells: pd.Series, is_first: bool) -> str | None:
    name, values = str(cells.name), plain_numbers(cells)
    steps = values.diff().iloc[1:]
    is_yearly = values.between(1000, 2200).all() and set(steps) - {0} in ({1}, {-1}, set())
    if is_first and is_yearly and (name.isdigit() or steps.any()):
        return "year"
    if is_first and cells.str.fullmatch(_PACKED_DATE).mean() > 0.5:
        return "step"
    if steps.any() and np.allclose(steps, steps.median(), rtol=0.05, atol=0):
        if TIME_NAMES.fullmatch(name):
            return "step"
        is_index = _ROW_NAMES.fullmatch(name) or (is_first and len(steps) > 8)
        if (is_index and steps.abs().eq(1).all()) or (name == "1" and len(steps) > 1):
            return "row"
    return None


def _inner_role(table: pd.DataFrame, name: str, roles: dict[str, str]) -> str | None:
    """Unnamed months follow years that repeat, and days follow months; both go full circle."""
    role, least = _INNER.get(tuple(roles.values()), (None, 0))
    if not (role and name.isdigit() and table[[*roles]].duplicated().any()):
        return None
    top = plain_numbers(table[name]).where(lambda values: values % 1 == 0, np.inf).max()
    if least <= top <= 31 or (top < least and table[[*roles]].nunique().eq(1).all()):
        return role
    return "quarter" if (role, top) == ("month", 4) else None


def clock_of(chosen: list[str], table: pd.DataFrame, roles: dict, time: str | None) -> dict:
    """The roles that tell the time of the chosen series, where tables may stand side by side."""
    names, first = list(table), plain_numbers(table.iloc[:2000, 0])
    if time and roles.get(time) in ("date", "year", "clock"):
        return {name: roles[name] for name in takewhile(roles.get, names[names.index(time) :])}
    if time:
        return {time: "step"}
    if not (roles or names[0] in chosen) and len(first) > 9 and (first.diff()[1:] < 0).all():
        advice = f"{option('time', names[0])}; if not, {option('time', 'none')}"
        raise InputError(f"if column {names[0]!r} holds times, newest first, pass {advice}")
    left = [n for n in names[: max(map(names.index, chosen))] if roles.get(n, "row") != "row"]
    for name in left[:0:-1]:
        before = names[names.index(name) - 1]
        is_rival = roles[name] == roles[left[0]] or table.attrs[before] == "blank"
        if is_rival and before not in roles and not table[name].equals(table[left[0]]):
            advice = f"pass {option('time', name)} for its series, or {option('time', left[0])}"
            raise InputError(f"column {name!r} may begin a second table; {advice}")
    return roles


def _part(cells: pd.Series) -> pd.Series:
    """Years, months and so on as numbers; "March" and "Q3" are 3."""
    distinct = pd.Series(cells.unique(), cells.unique(), dtype=object)
    return cells.map(plain_numbers(distinct.replace(_MONTH_NUMBERS | {"^Q": ""}, regex=True)))


def read_times(table: pd.DataFrame, roles: dict[str, str], dayfirst: bool | None) -> pd.Index:
    """Each row's time, from the first column of each role."""
    cells = {role: table[name] for name, role in reversed(roles.items())}

    def part(role: str) -> pd.Series:
        refuse(cells[role], ~(values := _part(cells[role])).isin(range(10_000)), NOT_A_TIME)
        return values.astype(int).astype(str)

    main = next(role for role in ("date", "year", "clock", "step", "row", *cells) if role in cells)
    if main in ("date", "clock"):
        text = (
            cells["date"] + " " + cells["clock"] if {"date", "clock"} <= {*cells} else cells[main]
        )
    elif {"year", "month", "day"} <= {*cells}:
        text = part("year") + "-" + part("month") + "-" + part("day")
    elif main == "year" and {"month", "quarter"} & {*cells}:
        text = part("year") + ("M" + part("month") if "month" in cells else "Q" + part("quarter"))
    else:
        return _from_numbers(cells[main])
    times = parse_dates(text.rename(cells[main].name), dayfirst)
    if "hour" in cells and times.dtype.kind == "M" and times.is_normalized:
        minutes = part("minute") if "minute" in cells else "0"
        times += pd.TimedeltaIndex(part("hour") + "h" + minutes + "min")
    return times


def _from_numbers(cells: pd.Series) -> pd.Index:
    refuse(cells, (values := plain_numbers(cells)).isna(), NOT_A_TIME)
    if cells.head(2000).str.fullmatch(_PACKED_DATE).mean() > 0.5:
        return parse_dates(cells.str.replace(r"^(\d{4})(\d\d)$", r"\1-\2", regex=True), None)
    if str(cells.name).lower() in ("date", "datum") and values.between(15_000, 75_000).all():
        days = pd.to_datetime(values, unit="D", origin="1899-12-30")  # as spreadsheets count them
        return pd.DatetimeIndex(days).round("s")
    for unit, scale in (("s", 1), ("ms", 1000)):
        if values.between(6e8 * scale, 4e9 * scale).all():  # Unix times from 1989 on
            return pd.DatetimeIndex(pd.to_datetime(values, unit=unit))
    return pd.Index(
        values.astype(int) if (values % 1 == 0).all() and values.abs().max() < 2**53 else values
    )

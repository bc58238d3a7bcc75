"""Which columns of a table tell the time, and the time of each row."""

import re
import warnings
from itertools import pairwise, takewhile

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ..errors import InputError
from .numbers import plain_numbers
from .options import option, refuse

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_PERIOD = r"[12]\d{3}[-: ]?(?:Q0?[1-4]|M(?:0?[1-9]|1[0-2]))|Q[1-4][-/ ][12]\d{3}"
TIME_SHAPE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([T ,].{0,24})?"  # 2024-01-31 12:00
    r"|\d{4}[-/]W?\d{1,2}|\d{1,2}[-/]\d{4}|\d{1,2}:\d\d(:[\d.]+)?( ?[AP]M)?"  # 2024-01 and 12:00
    rf"|(\w+,? )?(\d{{1,4}}[-. ]*)?({'|'.join(MONTHS)})[a-z]*[-., ]+\d[-\d,: ]*([AP]M)?|{_PERIOD}",
    re.I,
)
TIME_NAMES = re.compile(
    r"(?P<year>years?|yr|yyyy|jahr|ann[ée]e|a[ñn]o)|(?P<quarter>quarter|qtr|quartal)"
    r"|(?P<month>month|mon?|mm|monat|mois|mes)|(?P<day>day|dd|tag|jour|d[ií]a)"
    r"|(?P<hour>hour|hr|hh|stunde)|(?P<minute>minute)|t"
    r"|(?P<step>ts(_.*)?|unix\w*|(decimal[ _]?)?(date|year)|datum|zeit|step|week|doy|period|epoch"
    r"|(date)?[ _]?time|time[ _]?(stamp|step|\W.*))",
    re.I,
)
_NOT_A_TIME = "is not a time like the others; correct it, or delete what is not part of the series"
_PACKED = r"(1[6-9]|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?"  # 202401 or 20240131
_ISO = re.compile(r"\d{4}-\d\d?-[-+:.\dTZ ]+")
_ZONE = r":\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$"
_ROW_NAMES = re.compile(r"(?i)\d+|#|unnamed.*|index|idx?|i|n|n[or]\.?|row(names)?|obs|sample")
_SHORT_YEARS = ("%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y", "%m-%d-%y", "%d-%b-%y", "%b-%y")
_UNGUESSED = [date + clock for date in _SHORT_YEARS for clock in ("", " %H:%M", " %H:%M:%S")]
_UNGUESSED += ["%H:%M", "%H:%M:%S", "%m/%Y", "%b %Y", "%B %Y", "%Y/%m"]
_SPELLINGS = (  # how the columns of these roles spell a time together, best first
    ("date", " ", "clock"),
    ("date",),
    ("year", "-", "month", "-", "day", " ", "hour", ":", "minute"),
    ("year", "-", "month", "-", "day", " ", "hour", ":00"),
    ("year", "-", "month", "-", "day"),
    ("year", "M", "month"),
    ("year", "Q", "quarter"),
)


def time_columns(table: pd.DataFrame, kinds: dict[str, str], wanted: list[str]) -> dict[str, str]:
    """The columns that are times, each with a role such as "date"; ``wanted`` ones are series."""
    filled = [name for name in table if kinds[name] != "blank"]
    has_calendar = "time" in kinds.values() or "year" in map(_name_role, filled)
    roles: dict[str, str] = {}
    for name in filled:
        cells = table[name].head(2000).loc[lambda cells: cells != ""]
        role = _stated_role(cells, kinds[name], has_calendar) or _inner_role(table, name, roles)
        role = role or _counting_role(cells, is_first=name == filled[0])
        if role and name not in wanted and (filled[1:] or _name_role(name) == "year"):
            roles[name] = role
    return roles


def _name_role(name: str) -> str | None:
    return getattr(TIME_NAMES.fullmatch(name), "lastgroup", None)


def _stated_role(cells: pd.Series, kind: str, has_calendar: bool) -> str | None:
    if kind == "time":
        return "clock" if cells.str.match(r"\d\d?:").any() else "date"
    role = _name_role(cells.name)
    if role == "step":
        return role if kind == "number" else None
    return role if role and has_calendar and (_calendar_numbers(cells) % 1 == 0).any() else None


def _inner_role(table: pd.DataFrame, name: str, roles: dict[str, str]) -> str | None:
    """Unnamed months follow years that repeat, and days follow months; both go full circle."""
    role = {("year",): "month", ("year", "month"): "day"}.get(tuple(roles.values()))
    if not (role and name.isdigit() and table[list(roles)].duplicated().any()):
        return None
    top = plain_numbers(table[name]).where(lambda values: values % 1 == 0, np.inf).max()
    if top in (12, 28, 29, 30, 31) or (top < 28 and table[list(roles)].nunique().eq(1).all()):
        return role
    return "quarter" if (role, top) == ("month", 4) else None


def _counting_role(cells: pd.Series, is_first: bool) -> str | None:
    """Years, dates such as 20240131, even steps and row numbers show in their values."""
    values = plain_numbers(cells)
    steps = values.diff().iloc[1:]
    is_yearly = values.between(1000, 2200).all() and set(steps) - {0} in ({1}, {-1}, set())
    if is_first and is_yearly and (cells.name.isdigit() or steps.any()):
        return "year"
    is_even = steps.any() and np.allclose(steps, steps.median(), rtol=0.05, atol=0)
    is_packed = is_first and cells.str.fullmatch(_PACKED).mean() > 0.5
    if is_packed or (is_even and TIME_NAMES.fullmatch(cells.name)):
        return "step"
    is_index = _ROW_NAMES.fullmatch(cells.name) or (is_first and len(steps) > 8)
    is_count = (is_index and steps.abs().eq(1).all()) or (cells.name == "1" and len(steps) > 1)
    return "row" if is_even and is_count else None


def own_times(table: pd.DataFrame, chosen: list[str], roles: dict, time: str | None) -> dict:
    """The roles that tell the time of the chosen series; ``time`` is the user's own choice."""
    names = list(table)
    if time and roles.get(time) in ("date", "year", "clock"):  # with a month next to it, say
        return {name: roles[name] for name in takewhile(roles.get, names[names.index(time) :])}
    if time:
        return {time: "step"}
    steps = plain_numbers(table.iloc[:2000, 0]).diff()[1:]
    if not roles and names[0] not in chosen and len(steps) > 8 and (steps < 0).all():
        advice = f"{option('time', names[0])}; if not, {option('time', 'none')}"
        raise InputError(f"if column {names[0]!r} holds times, newest first, pass {advice}")
    for before, name in pairwise(names[: max(map(names.index, chosen))]):
        earlier = [roles.get(other) for other in names[: names.index(name)]]
        is_rival = roles.get(name) in earlier or (any(earlier) and not any(table[before]))
        if roles.get(name, "row") != "row" and before not in roles and is_rival:
            advice = f"name the times of your series, as with {option('time', name)}"
            raise InputError(f"column {name!r} may begin a second table; {advice}")
    return roles


def read_times(table: pd.DataFrame, roles: dict[str, str], dayfirst: bool | None) -> pd.Index:
    """Each row's time, from the first column of each role."""
    cells = {role: table[name] for name, role in reversed(roles.items())}
    spelling = next((parts for parts in _SPELLINGS if set(parts[::2]) <= set(cells)), None)
    if not spelling:
        role = next(role for role in ("year", "clock", "step", "row", *cells) if role in cells)
        return _dates(cells[role], dayfirst) if role == "clock" else _from_numbers(cells[role])
    parts = [cells.get(part, part) for part in spelling]
    if spelling[0] == "year":
        parts[::2] = [_calendar_numbers(part).map("{:02g}".format) for part in parts[::2]]
    text = sum(parts[1:], parts[0]).rename(parts[0].name)
    is_period = re.fullmatch(_PERIOD, text.iloc[0], re.I)
    return _periods(text.str.upper()) if is_period else _dates(text, dayfirst)


def _calendar_numbers(cells: pd.Series) -> pd.Series:
    """Years, months and so on as numbers; "March" and "Q3" are 3."""
    words = {f"(?i)^{month}.*": str(number) for number, month in enumerate(MONTHS, 1)} | {"^Q": ""}
    distinct = pd.Series(cells.unique(), cells.unique(), dtype=object)
    return cells.map(plain_numbers(distinct.replace(words, regex=True)))


def _from_numbers(cells: pd.Series) -> pd.Index:
    values = plain_numbers(cells)
    refuse(cells, values.isna(), _NOT_A_TIME)
    if cells.head(2000).str.fullmatch(_PACKED).mean() > 0.5:
        return _dates(cells.str.replace(r"^(\d{4})(\d\d)$", r"\1-\2", regex=True), None)
    if cells.name.lower() in ("date", "datum") and values.between(15_000, 75_000).all():
        return pd.to_datetime(values.array, unit="D", origin="1899-12-30").round("s")  # as in Excel
    for unit, scale in (("s", 1), ("ms", 1000)):
        if values.between(6e8 * scale, 4e9 * scale).all():  # Unix times from 1989 on
            return pd.to_datetime(values.array, unit=unit)
    is_whole = (values % 1 == 0) & (values.abs() < 2**53)
    return pd.Index(values.astype(int) if is_whole.all() else values)


def _periods(cells: pd.Series) -> pd.PeriodIndex:
    letter = "M" if "M" in cells.iloc[0] else "Q"
    refuse(cells, ~(cells.str.fullmatch(_PERIOD) & cells.str.contains(letter)), _NOT_A_TIME)
    parts = cells.str.extract(r"(?=.*(\d{4}))(?=.*[QM](\d+))").astype(int)
    since_1970 = (parts[0] - 1970) * (12 if letter == "M" else 4) + parts[1] - 1
    return pd.PeriodIndex.from_ordinals(since_1970, freq=letter)


def _dates(cells: pd.Series, dayfirst: bool | None) -> pd.DatetimeIndex:
    """Read all cells in one layout, and in the zone of the latest if they have zones."""
    # A week is dated by its Monday. pandas would read two words as the moment of reading.
    text = cells + "-1" if "-W" in cells.iloc[0] else cells.mask(cells.isin(["now", "today"]))
    layouts = _layouts(cells, dayfirst)
    readings = {form: pd.to_datetime(text, "coerce", format=form, utc=True) for form in layouts}
    times = _only_reading(cells, pd.DataFrame(readings))
    if "%y" in times.name:
        refuse(cells, times.diff().abs().dt.days > 50 * 365, "needs all four digits of its year")
    if not cells.iloc[[0, -1]].str.contains(_ZONE).any():
        return pd.DatetimeIndex(times).tz_localize(None)
    refuse(cells, ~cells.str.contains(_ZONE), "has no time zone, unlike other rows; give it one")
    return pd.DatetimeIndex(times).tz_convert(pd.Timestamp(cells[times.idxmax()]).tz)


def _only_reading(cells: pd.Series, readings: pd.DataFrame) -> pd.Series:
    """If day and month can be swapped, monthly dates are evenly spaced under one layout only."""
    best = readings[readings.count().idxmax()]
    unknown = "is in no known layout; write times as 2024-01-31 12:00"
    refuse(cells, best.isna(), _NOT_A_TIME if best.count() else unknown)
    whole = readings.dropna(axis=1)
    differs = whole.ne(best, axis=0).any(axis=1)
    if not differs.any():
        return best
    even = [form for form in whole if pd.DatetimeIndex(sorted(set(whole[form])), "infer").freq]
    advice = f"say which with {option('dayfirst', True)} or {option('dayfirst', False)}"
    refuse(cells, differs & (len(even) != 1), f"could have the day or the month first; {advice}")
    return whole[even[0]]


def _layouts(cells: pd.Series, dayfirst: bool | None) -> list[str]:
    if _ISO.fullmatch(cells.iloc[0]) and min(map(len, cells.tolist())) > 7:
        return ["ISO8601"]  # with the length checked, for this would take a lone year too
    sample = cells.iloc[[0, len(cells) // 2, -1]]
    with warnings.catch_warnings(action="ignore"):  # pandas warns when a hint cannot apply
        guesses = {guess_datetime_format(cell, hint) for cell in sample for hint in (False, True)}
    forms = sorted(form for form in guesses if form and re.match("(?!%Y.?%d).*%Y", form))
    forms += [own for own in _UNGUESSED if pd.to_datetime(sample, "coerce", format=own).count() > 1]
    unwanted = {True: "%m.%d", False: "%d.%m", None: r"%m\.%d"}[dayfirst]  # 1.2.2024 is February
    return [form for form in forms if not re.match(unwanted, form)] or forms or ["%G-W%V-%u"]

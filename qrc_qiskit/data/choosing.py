"""Choosing one series from a file of several, by its column or by its group of rows."""

import re

import pandas as pd

from .._checks import suggestion
from ..errors import InputError, MissingColumnError
from .numbers import decimal_marks
from .options import option
from .times import MONTHS

_KEYS = re.compile(
    r"(?i)(.*[ _.])?id|(series|variable|indicator|shop|store|item|product|sku|station|site|sensor"
    r"|meter|device|symbol|ticker|country|region|city|group|subject|run)[ _.]?(id|name|code|nb?r)?"
)


def find_column(column: str | int, table: pd.DataFrame) -> str:
    """The column of this name, whatever its case, or else at this position from 1."""
    wanted = " ".join(str(column).split())
    matches = (
        [name for name in table if name == wanted]
        or [name for name in table if name.lower() == wanted.lower()]
        or [name for position, name in enumerate(table, 1) if str(position) == wanted]
    )
    if len(matches) != 1:
        raise MissingColumnError(f"there is no column {column!r}; {suggestion(wanted, [*table])}")
    return matches[0]


def chosen_columns(table: pd.DataFrame, asked: list, series: list[str], wide: bool) -> list[str]:
    """The names of the columns asked for, where None stands for the only one of the ``series``."""
    months = [name for month in MONTHS for name in series if name[:3].lower() == month]
    if len(months) == 12 and None in asked and not wide:
        raise InputError(f"this is a year-by-month table; read it with {option('wide', True)}")
    if wide and months:
        return months
    names = [_only_series(table, series) if name is None else name for name in asked]
    return list(dict.fromkeys(find_column(name, table) for name in names))


def _only_series(table: pd.DataFrame, series: list[str]) -> str:
    keys = [key for key in series if _KEYS.fullmatch(key) and table[key].duplicated().mean() >= 0.5]
    series = [name for name in series if name not in keys] or series
    if not series:
        raise InputError(f"found no series among {list(table)}; name one with --column")
    if len(series) > 1:
        advice = f"choose one, such as {option('column', table[series][:999].nunique().idxmax())}"
        if list(table) in (["1", "2"], ["1", "2", "3"]) and table["1"].dtype != float:  # as 1,5
            advice += f"; if each line is one number, pass {option('separator', ';')}"
        raise InputError(f"there are several series: {', '.join(map(repr, series))}; {advice}")
    return series[0]


def picked_rows(table: pd.DataFrame, where: list[str]) -> pd.DataFrame:
    """The rows that meet every ``COLUMN=VALUE``. The value ``*`` is met by all."""
    for condition in where:
        column, equals, value = map(str.strip, condition.partition("="))
        cells = table[find_column(column, table)]
        table = table if value == "*" else table[cells == value]
        if table.empty or not equals:
            hint = suggestion(value, list(cells.unique()[:50]))
            raise InputError(f"no row meets {condition!r}, read as COLUMN=VALUE; {hint}")
    return table


def refuse_groups(labels: pd.DataFrame, values: pd.Series, timed: bool, where: list[str]) -> None:
    """Stop if one of the ``labels`` splits the ``values``, indexed by time, into several series."""
    labels = labels.set_axis(values.index)
    keys = [name for name in labels if _is_key(labels[name], values, timed)]
    if keys:
        key = min(keys, key=lambda name: (_repeats(labels[name]), labels[name].nunique()))
        pick = option("where", [*where, f"{key}={labels[key].iloc[0]}"])
        advice = f"pick one with {pick}, or write {key}=* there if the rows are one series"
        raise InputError(f"column {key!r} holds several series; {advice}")


def _is_key(labels: pd.Series, values: pd.Series, timed: bool) -> bool:
    """A key parts the rows of one time, or is named like one, or has words that make groups."""
    count = labels.nunique()
    if count > len(labels) / 2 or (labels.value_counts() > 1).sum() < 2:
        return False
    if values.index.duplicated().mean() > _repeats(labels) + 0.1:
        return count <= 2 * values.index.value_counts().max()
    in_blocks = (labels != labels.shift()).sum() == count
    in_turn = (labels != labels.shift(count)).sum() == count
    ranges = values.groupby(labels.to_numpy()).agg(["min", "max"]).sort_values("min")
    lie_apart = (ranges["min"] > ranges["max"].shift()).iloc[1:].all()
    is_split = (in_blocks or in_turn) if lie_apart else (in_blocks and not timed)
    return bool(_KEYS.fullmatch(labels.name) or (is_split and not decimal_marks(labels.iloc[0])))


def _repeats(labels: pd.Series) -> float:
    """The share of rows whose time and label have come before."""
    return pd.MultiIndex.from_arrays([labels.index, labels]).duplicated().mean()

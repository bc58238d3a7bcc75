"""Picking one series from a file of several, in a column, in a group of rows or along a row."""

import re
from typing import Any

import pandas as pd

from .._checks import suggestion
from ..errors import InputError, MissingColumnError
from .dates import TIME_SHAPE
from .numbers import plain_numbers
from .options import option

KEY_NAMES = re.compile(
    r"(?i)(.*[ _.])?id|(series|variable|indicator|shop|store|item|product|sku|station|site|sensor"
    r"|meter|device|symbol|ticker|country|region|city|group|subject|run)[ _.]?(id|name|code|nb?r)?"
)


def find_column(column: str | int, table: pd.DataFrame) -> str:
    """The column of this name, whatever its case, or else at this position from 1."""
    wanted, names = " ".join(str(column).split()), list(table)
    matches = [name for name in names if name.lower() == wanted.lower()]
    if wanted in names or len(matches) == 1:
        return wanted if wanted in names else matches[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise MissingColumnError(f"there is no column {column!r}; {suggestion(wanted, names)}")


def picked_rows(table: pd.DataFrame, where: list[str]) -> pd.DataFrame:
    """The rows that meet every ``COLUMN=VALUE``. The value ``*`` is met by all."""
    for column, equals, value in (map(str.strip, text.partition("=")) for text in where):
        if not equals:
            raise InputError(f"where takes COLUMN=VALUE, such as shop=north; got {column!r}")
        cells = table[find_column(column, table)]
        if value != "*" and (table := table[cells == value]).empty:
            hint = suggestion(value, list(cells.unique()[:50]))
            raise InputError(f"no row has {column}={value}; {hint}")
    return table


def turned(grid: pd.DataFrame, where: list[str], is_named: bool) -> pd.DataFrame | None:
    """If times run along the header, the grid of times and values that the picked row means."""
    for line, row in grid.head(30).iterrows():
        times = row[row.str.match(r"(\w+\W)?\d")].str.replace(r" \[YR\d+\]$", "", regex=True)
        years = plain_numbers(times)
        is_yearly = years.isin(range(1600, 2200)).all() and years.diff().nunique() == 1
        if times.nunique() < 4 or not (is_yearly or all(map(TIME_SHAPE.fullmatch, times))):
            continue
        is_under_header = (grid.loc[: line - 1, times.index] != "").all(axis=1).any()
        if is_under_header or any(map(TIME_SHAPE.fullmatch, grid.loc[line + 1 :][:1].values.flat)):
            break
        names = [name or str(field + 1) for field, name in row[: times.index[0]].items()]
        rows = grid[(grid.index > line) & (grid[times.index] != "").any(axis=1)]
        labels = picked_rows(rows.iloc[:, : len(names)].set_axis(names, axis=1), where)
        if len(labels) != 1 or is_named:
            advice = _pick_one(labels, names, where) or "give each row a label of its own"
            raise InputError(f"the series run along the rows, so name no column; {advice}")
        pairs = zip(times, rows.loc[labels.index[0], times.index], strict=True)
        fields = pd.Index([0, *times.index + 1], name="field")
        return pd.DataFrame([("time", "value"), *pairs], fields, dtype=object)
    return None


def _pick_one(rows: pd.DataFrame, keys: list[str], where: list[str]) -> str:
    """Advice with the fewest keys that, with any other columns, tell all the rows apart."""
    for key in keys[::-1]:
        if len(keys) > 1 and not rows.drop(columns=key).duplicated().any():
            rows, keys = rows.drop(columns=key), [name for name in keys if name != key]
    if not keys or rows.empty or rows.duplicated().any():
        return ""
    advice = option("where", [*where, *(f"{key}={rows[key].iloc[0]}" for key in keys)])
    return f"column {' with '.join(map(repr, keys))} holds several series; pick one with {advice}"


def refuse_several(labels: pd.DataFrame, times: Any, values: pd.Series, where: list[str]) -> None:
    """Stop if the other columns, the ``labels``, split the rows into several series."""
    counts = labels.nunique().loc[lambda counts: counts.between(2, len(labels) / 2)].sort_values()
    worded = [key for key in counts.index if labels.attrs[key] != "number"]
    keys = sorted(counts.index, key=lambda key: (not KEY_NAMES.fullmatch(key), key not in worded))
    has_repeats = times is not None and times.duplicated().mean() > 0.1
    if has_repeats and (advice := _pick_one(labels[keys].assign(**{"": times}), keys, where)):
        raise InputError(advice)
    for key in () if has_repeats else keys:
        # Groups come in blocks or take turns. Their values lie apart, or no times tie them up.
        changes = [(labels[key] != labels[key].shift(lag)).sum() for lag in (1, counts[key])]
        ranges = values.groupby(labels[key]).agg(["min", "max"]).sort_values("min")
        are_apart = (ranges["min"] > ranges["max"].shift()).iloc[1:].all()
        is_split = counts[key] in (changes if are_apart else changes[:1] if times is None else [])
        is_key = KEY_NAMES.fullmatch(key) or (key in worded and is_split)
        if is_key and (labels[key].value_counts() > 1).sum() > 1:
            advice = _pick_one(labels[[key]].drop_duplicates(), [key], where)
            otherwise = option("where", [*where, f"{key}=*"])
            raise InputError(f"{advice}. If it only labels the rows of one, pass {otherwise}")

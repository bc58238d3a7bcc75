"""Series from files as people really save them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .calendars import next_times
from .choosing import chosen_columns, find_column, picked_rows, refuse_groups
from .grid import read_array, read_grid
from .layout import SECOND_TABLE, find_table
from .numbers import to_numbers, without_marks
from .options import ReadOptions, option, suited_options, texts
from .times import own_times, read_times, time_columns

Column = str | int | None


def read_series(path: str | Path, column: Column = None, **options: Any) -> pd.Series:
    """Read one series from a CSV, TSV, plain-text, xlsx or npy file.

    Args:
        path: The file.
        column: A name or a position from 1. It may be left out if the file holds one series.
        **options: The fields of :class:`ReadOptions`.

    Returns:
        The values, oldest first and NaN where missing, indexed by the file's times if it has any.
        ``attrs["notes"]`` says what was skipped or reordered.

    Raises:
        InputError: The file is broken or ambiguous. The message names the cause and the remedy.
    """
    return read_columns(path, [column], **options).iloc[:, 0]


def read_columns(path: str | Path, columns: Sequence[Column], **options: Any) -> pd.DataFrame:
    """Read several series at once, as :func:`read_series` reads one.

    Args:
        path: The file.
        columns: Names or positions from 1. None stands for the file's only series.
        **options: The fields of :class:`ReadOptions`.

    Returns:
        Each of the columns once, with ``attrs["notes"]``.

    Raises:
        InputError: The file is broken or ambiguous; MissingColumnError if it lacks a column.
    """
    path = Path(path).expanduser()
    settings = ReadOptions(**options)
    notes: list[str] = []
    for name in sorted(options.keys() - suited_options(path, options).keys()):
        if texts(options[name]) != texts(getattr(ReadOptions, name)):
            raise InputError(f"{name} has no effect on a file such as {path.name}; leave it out")
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    try:
        if path.suffix.lower() == ".npy":
            array = read_array(path)
            frame = array[chosen_columns(array, list(columns), list(array), wide=False)]
        else:
            frame = _from_table(path, list(columns), settings, notes)
        frame = frame.apply(without_marks, options=settings)
    except InputError as error:
        raise type(error)(f"{path.name}: {error}") from None
    frame.attrs = {"notes": notes}
    return frame


def _from_table(path: Path, columns: list, options: ReadOptions, notes: list[str]) -> pd.DataFrame:
    grid, separator = read_grid(path, options, notes)
    table, kinds = find_table(grid, texts(options.missing), notes)
    where = list(filter(None, texts(options.where)))
    table = picked_rows(table, where)

    keys = [find_column(condition.partition("=")[0], table) for condition in where]
    named = [find_column(column, table) for column in columns if column is not None]
    time = find_column(options.time, table) if options.time and options.time != "none" else None
    roles = time_columns(table, kinds, [*keys, *named])
    others = [name for name in table if name not in (*roles, *keys, time)]
    series = [name for name in others if kinds[name] == "number"]
    chosen = chosen_columns(table, columns, series, options.wide)
    clock = {} if options.time == "none" else own_times(table, chosen, roles, time)

    table = _filled(table, [*clock, *chosen] if clock else list(table), bool(roles), options)
    has_commas = separator == ";" or "," in "".join(table[series].to_numpy().flat)
    frame = table[chosen].apply(to_numbers, args=(options, has_commas))
    frame.index = read_times(table, clock, options.dayfirst) if clock else range(len(table))
    labels = [name for name in others if name not in chosen and options.time != "none"]
    refuse_groups(table[labels], frame.iloc[:, 0], bool(clock), where)
    frame = _in_order(frame.rename_axis(None), table.index, bool(time), notes)
    return _month_by_month(frame, clock, path.stem) if options.wide else frame


def _filled(table: pd.DataFrame, used: list, timed: bool, options: ReadOptions) -> pd.DataFrame:
    """With no times to tell, a blank line may be a gap, mere spacing or the end of the table."""
    is_blank = (table[used].to_numpy() == "").all(axis=1)
    if not timed and is_blank.any() and "" not in texts(options.missing):
        advice = f"if it is spacing, delete it; if a missing value, pass {option('missing', '')}"
        raise InputError(f"line {table.index[is_blank][0]} is blank. {SECOND_TABLE}; {advice}")
    if (~is_blank).sum() < 2:
        raise InputError("found fewer than two rows of numbers; a series goes down a column")
    return table[~is_blank] if timed else table


def _in_order(frame: pd.DataFrame, lines: pd.Index, may_sort: bool, notes: list) -> pd.DataFrame:
    """Rows that come newest first are turned round. Shuffled ones must fill a calendar."""
    times = frame.index
    may_sort = may_sort or next_times(times.sort_values(), 1) is not None
    is_rising = times[1:] > times[:-1]
    is_astray = times.duplicated()[1:] | ((is_rising != is_rising[0]) & (not may_sort))
    if is_astray.any():
        fault = f"line {lines[1:][is_astray][0]} repeats the time of another or is out of order"
        advice = "if not, keep one row for each time; to sort them, name the times with --time"
        if times.is_monotonic_increasing or (is_astray.mean() < 0.1 and times[0] < times[-1]):
            advice += f"; or take the rows as they stand with {option('time', 'none')}"
        raise InputError(f"{fault}. {SECOND_TABLE}; {advice}")
    if not is_rising.all():
        notes.append("The rows were not oldest first, and are sorted by time.")
    steps = np.diff(np.sort(getattr(times, "asi8", times)))
    gaps = (steps > 1.5 * np.median(steps)).sum()
    if gaps:
        notes.append(f"The times jump at {gaps:,} place(s), as over weekends; each row is a step.")
    return frame.sort_index()


def _month_by_month(years: pd.DataFrame, clock: dict, name: str) -> pd.DataFrame:
    if years.shape[1] != 12 or set(clock.values()) - {"row"} != {"year"}:
        raise InputError("wide needs a column of years and one for each of the twelve months")
    since_1970 = (years.index.to_numpy()[:, None] - 1970) * 12 + np.arange(12)
    months = pd.PeriodIndex.from_ordinals(since_1970.ravel(), freq="M")
    return pd.DataFrame({name: years.to_numpy().ravel()}, months)

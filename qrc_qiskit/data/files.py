"""Series from files as people really save them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .dates import MONTHS, next_times
from .grid import read_grid
from .groups import KEY_NAMES, find_column, picked_rows, refuse_several, turned
from .layout import SECOND_TABLE, find_table
from .numbers import decimal_marks, to_numbers, without_marks
from .options import ReadOptions, option, suited_options, texts
from .times import clock_of, read_times, time_columns

Column = str | int | None
Columns = Sequence[Column]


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


def read_columns(path: str | Path, columns: Columns, **options: Any) -> pd.DataFrame:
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
    path, settings, notes = Path(path).expanduser(), ReadOptions(**options), list[str]()
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    try:
        for name in sorted(options.keys() - suited_options(path, options).keys()):
            if texts(options[name]) != texts(getattr(ReadOptions, name)):
                raise InputError(f"{name} has no effect on this kind of file; leave it out")
        read = _from_array if path.suffix.lower() == ".npy" else _from_table
        frame = read(path, columns, settings, notes).apply(without_marks, options=settings)
    except InputError as error:
        raise type(error)(f"{path.name}: {error}") from None
    frame.attrs = {"notes": notes}
    return frame


def _from_array(path: Path, columns: Columns, *_: Any) -> pd.DataFrame:
    try:
        array = np.atleast_1d(np.array(np.lib.format.open_memmap(path, "r")).squeeze())
    except Exception as error:  # a damaged header can fail even in Python's own parser
        raise InputError(f"this is not an npy file of numbers ({error})") from None
    if array.ndim > 2 or array.dtype.kind not in "biuf" or np.isinf(array).any():
        rule = "must hold finite real numbers, with time on its first of at most two axes"
        raise InputError(f"the array {rule}; got {array.dtype} of shape {array.shape}")
    frame = pd.DataFrame(array.astype(float)).rename(columns=lambda index: str(index + 1))
    return frame[_chosen(columns, frame, list(frame))]


def _from_table(path: Path, columns: Columns, options: ReadOptions, notes: list) -> pd.DataFrame:
    grid, likely_marks = read_grid(path, options, notes)
    where = list(filter(None, texts(options.where)))
    if (one_row := turned(grid, where, is_named=bool({*columns} - {None, "value"}))) is not None:
        grid, where = one_row, []
    table = picked_rows(find_table(grid, texts(options.missing), notes), where)

    keys = [find_column(condition.partition("=")[0], table) for condition in where]
    time = find_column(options.time, table) if options.time and options.time != "none" else None
    roles = time_columns(table, [*keys, *(find_column(c, table) for c in columns if c is not None)])
    others = [name for name in table if name not in (*roles, *keys, time)]
    series = [name for name in others if table.attrs[name] == "number"]
    months = [name for month in MONTHS for name in series if name[:3].lower() == month]
    if len(months) == 12 and None in columns and not options.wide:
        raise InputError(f"this is a year-by-month table; read it with {option('wide', True)}")
    chosen = months if options.wide and months else _chosen(columns, table, series)
    clock = {} if options.time == "none" else clock_of(chosen, table, roles, time)
    if options.wide and (len(months) != 12 or {*clock.values()} - {"row"} != {"year"}):
        raise InputError("wide needs a column of years and one for each of the twelve months")

    # With no times to tell, a blank line may be a gap, mere spacing or the end of the table.
    is_blank = (table[[*clock, *chosen] if clock else [*table]].to_numpy() == "").all(axis=1)
    is_blank &= bool(roles) or "" not in texts(options.missing)
    if not roles and is_blank.any() and not is_blank[1::2].all():
        advice = f"if it is a missing value, pass {option('missing', '')}; if spacing, delete it"
        raise InputError(f"line {table.index[is_blank][0]} is blank. {SECOND_TABLE}; {advice}")
    if len(table := table[~is_blank]) < 2:
        raise InputError("found fewer than two rows of numbers; a series goes down a column")

    times = read_times(table, clock, options.dayfirst).rename(None) if clock else None
    sample = map(decimal_marks, table[series].iloc[:: 1 + len(table) // 500].to_numpy().flat)
    evidence = {mark for marks in sample if len(marks) == 1 for mark in marks} or likely_marks
    frame = table[chosen].apply(to_numbers, args=(options, evidence))
    if options.time != "none":
        refuse_several(
            table[[n for n in others if n not in chosen]], times, frame.iloc[:, 0], where
        )
    if times is None:
        return frame.reset_index(drop=True)
    frame = _in_order(frame, times, None if time else next(iter(clock)), notes)
    if options.wide:
        ordinals = (frame.index.to_numpy()[:, None] - 1970) * 12 + np.arange(12)
        monthly = pd.PeriodIndex.from_ordinals(ordinals.ravel(), freq="M")
        return pd.DataFrame({path.stem: frame.to_numpy().ravel()}, monthly)
    return frame


def _chosen(columns: Columns, table: pd.DataFrame, series: list[str]) -> list[str]:
    keys = [n for n in series if KEY_NAMES.fullmatch(n) and 2 * table[n].nunique() <= len(table)]
    series = [name for name in series if name not in keys] or series
    if None in columns and not series:
        raise InputError(f"found no series among {list(table)}; name one with --column")
    if None in columns and len(series) > 1:
        advice = "choose one, such as " + option("column", table[series][:2000].nunique().idxmax())
        if table.attrs and list(table) in (["1", "2"], ["1", "2", "3"]):  # as 1,5 or 1 234 567
            advice += f"; if each line is one number, pass {option('separator', ';')}"
        raise InputError(f"there are several series: {', '.join(map(repr, series))}; {advice}")
    names = [series[0] if column is None else find_column(column, table) for column in columns]
    if dates := [name for name in names if table.attrs.get(name) == "time"]:
        raise InputError(f"column {dates[0]!r} holds times; positions count from 1, and include it")
    return list(dict.fromkeys(names))


def _in_order(frame: pd.DataFrame, times: pd.Index, guess: str | None, notes: list) -> pd.DataFrame:
    """Sort by time. Shuffled times from a column that is only a ``guess`` must form a calendar."""
    as_they_stand = f"take the rows as they stand with {option('time', 'none')}"
    if (again := times.duplicated()).any():
        fault = f"line {frame.index[again][0]} repeats the time {times[again][0]}. {SECOND_TABLE}"
        is_one = times.is_monotonic_increasing or (again.mean() < 0.1 and times[0] < times[-1])
        advice = f"; or, if they are one series, as when clocks go back, {as_they_stand}"
        raise InputError(f"{fault}; if not, keep one row for each time{advice if is_one else ''}")
    ordered = frame.set_axis(times).sort_index()
    if not times.is_monotonic_increasing:
        found = "newest first" if times.is_monotonic_decreasing else "out of order"
        if guess and not times.is_monotonic_decreasing and next_times(ordered.index, 1) is None:
            line = frame.index[1 + np.argmax((times[1:] > times[:-1]) != (times[1] > times[0]))]
            advice = f"if not, sort the rows with {option('time', guess)}, or {as_they_stand}"
            raise InputError(f"line {line} is out of order. {SECOND_TABLE}; {advice}")
        notes.append(f"The rows were {found}, and are sorted by time.")
    steps = np.diff(getattr(ordered.index, "asi8", ordered.index))
    if gaps := int((steps > 1.5 * np.median(steps)).sum()):
        notes.append(f"The times jump at {gaps:,} place(s), as over weekends; each row is a step.")
    return ordered

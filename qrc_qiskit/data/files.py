"""Series from files as people really save them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._checks import suggestion
from ..errors import InputError, MissingColumnError
from .dates import MONTHS
from .grid import read_grid
from .layout import find_table
from .numbers import decimal_marks, refuse_placeholders, to_numbers
from .options import ReadOptions, option
from .times import find_times

Column = str | int | None


def read_series(path: str | Path, column: Column = None, **options: Any) -> pd.Series:
    """One column of a CSV, TSV, plain-text, xlsx or npy file, oldest first, NaN where missing.

    ``column`` is a name or a position from 1; it may be left out if the file holds one series.
    ``options`` are those of :class:`ReadOptions`. ``attrs["notes"]`` says what was skipped or
    reordered. An ambiguous file raises an InputError that names the cause and the option for it.
    """
    return read_columns(path, [column], **options).iloc[:, 0]


def read_columns(path: str | Path, columns: Sequence[Column], **options: Any) -> pd.DataFrame:
    """Several columns at once, as :func:`read_series` reads one. Each comes once."""
    path, settings = Path(path).expanduser(), ReadOptions(**options)
    notes: list[str] = []
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    try:
        read = _from_array if path.suffix.lower() == ".npy" else _from_table
        frame = read(path, columns, settings, notes)
        for name in frame:
            if frame[name].isna().all():
                raise InputError(f"column {name!r} has no values")
            if settings.missing is None:
                refuse_placeholders(frame[name])
    except InputError as error:
        raise type(error)(f"{path.name}: {error}") from None
    frame.attrs = {"notes": notes}
    return frame


def _from_array(
    path: Path, columns: Sequence[Column], options: ReadOptions, notes: list[str]
) -> pd.DataFrame:
    array = np.atleast_1d(np.load(path, allow_pickle=False).squeeze())
    if array.ndim > 2 or array.dtype.kind not in "biuf" or np.isinf(array).any():
        raise InputError(
            f"the array must hold finite real numbers, with time on its first of at most two "
            f"axes; got {array.dtype} of shape {array.shape}"
        )
    frame = pd.DataFrame(array.astype(float)).rename(columns=lambda index: str(index + 1))
    names = list(frame.columns)
    chosen = frame[list(dict.fromkeys(_choose(column, names, names, notes) for column in columns))]
    return chosen.mask(chosen.isin(pd.to_numeric(options.marks, errors="coerce")))


def _from_table(
    path: Path, columns: Sequence[Column], options: ReadOptions, notes: list[str]
) -> pd.DataFrame:
    grid = read_grid(path, options)
    table = find_table(grid, "" in options.marks, notes)
    kinds = table.attrs["kinds"]
    lone_gap = (table.iloc[:, 0] == "").to_numpy().nonzero()[0].tolist() == [len(table) - 1]
    if lone_gap and find_times(table.iloc[:-1], options)[0] is not None:
        notes.append(f"Skipped line {table.index[-1]}, which has no time: it may be a total.")
        table = table.iloc[:-1]
    names = list(table.columns)
    known = [name for name in names if kinds[name] == "number"]
    wanted = [_choose(column, names, known, notes) for column in columns if column is not None]
    times, taken = find_times(table, options, wanted)
    series = [name for name in table if kinds[name] == "number" and name not in taken]
    sample = table[series].iloc[:: 1 + len(table) // 500].to_numpy().ravel().tolist()
    evidence = decimal_marks(sample) or grid.attrs["decimal"]

    def numbers(names: list[str]) -> pd.DataFrame:
        return pd.concat([to_numbers(table[name], options, evidence) for name in names], axis=1)

    months = [name for name in series if name[:3].lower() in MONTHS]
    if options.wide:
        if len(months) != 12 or times is None or times.dtype.kind != "i":
            raise InputError("wide needs a column of years and one for each of the twelve months")
        months.sort(key=lambda name: MONTHS.index(name[:3].lower()))
        yearly = _in_order(numbers(months), times, notes)
        ordinals = (yearly.index.to_numpy()[:, None] - 1970) * 12 + np.arange(12)
        monthly = pd.PeriodIndex.from_ordinals(ordinals.ravel(), freq="M")
        frame = pd.DataFrame({path.stem: yearly.to_numpy().ravel()}, monthly)
        return frame.loc[: frame.last_valid_index()]
    if len(months) == 12 and None in columns:
        raise InputError(
            "this is a year-by-month table, so no single column is the series; read it row by "
            f"row with {option('wide', True)}"
        )
    chosen = [_choose(column, names, series, notes) for column in columns]
    for name in chosen:
        if kinds[name] == "time":
            raise InputError(f"column {name!r} holds times; positions count from 1, and include it")
    frame = numbers(list(dict.fromkeys(chosen)))
    return frame.reset_index(drop=True) if times is None else _in_order(frame, times, notes)


def _choose(column: Column, names: list[str], series: list[str], notes: list[str]) -> str:
    if column is None:
        if len(series) == 1:
            return series[0]
        if not series:
            raise InputError(f"found no series among {names}; name one with --column")
        unnamed = " unnamed" if all(map(str.isdigit, series)) else ""
        raise InputError(
            f"there are several{unnamed} series: {', '.join(map(repr, series))}; choose one with "
            + " ".join([option("column", series[0]), *notes])
        )
    wanted = " ".join(str(column).split())
    matches = [name for name in names if name.lower() == wanted.lower()]
    if wanted in names or len(matches) == 1:
        return wanted if wanted in names else matches[0]
    if wanted.isdigit() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise MissingColumnError(
        " ".join([f"there is no column {column!r}; {suggestion(wanted, series or names)}", *notes])
    )


def _in_order(frame: pd.DataFrame, times: pd.Index, notes: list[str]) -> pd.DataFrame:
    if times.has_duplicates:
        again = int(times.duplicated().argmax())
        raise InputError(
            f"line {frame.index[again]} repeats the time {times[again]}; keep one row for each "
            f"time, or take the rows as they stand with {option('time', 'none')}"
        )
    if not times.is_monotonic_increasing:
        found = "newest first" if times.is_monotonic_decreasing else "out of order"
        notes.append(f"The rows were {found}, and are sorted by time.")
    frame = frame.set_axis(times).sort_index()
    stamps = frame.index.asi8 if hasattr(times, "asi8") else frame.index.to_numpy()
    if gaps := int((np.diff(stamps) > 1.5 * np.median(np.diff(stamps))).sum()):
        notes.append(
            f"The times jump at {gaps:,} place(s), as over weekends; each row is one step."
        )
    return frame

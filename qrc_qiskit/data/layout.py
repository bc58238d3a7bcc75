"""Finding the table in a grid: its header and its rows, without titles and footers."""

import re
from collections import Counter
from itertools import compress, pairwise

import pandas as pd

from ..errors import InputError
from .dates import looks_like_time
from .numbers import MISSING, is_number
from .times import TIME_NAMES, is_counter

_EDGE_ROWS = 200
_SUMMARY = re.compile(r"(grand )?totals?|sum(me)?|gesamt|mean|average|count", re.I)
_UNIT = re.compile(r"|[\[(].*[\])]|\W*\w{0,3}(/\w+)?|[ymdYMD/.-]+")
_MISTYPED_NUMBER = re.compile(r"[-+<>~]?[\d.,]+\S*|[-+]?inf(inity)?", re.I)
Kinds = list[str | None]


def _kind(cell: str) -> str | None:
    if cell.lower() in MISSING:
        return None
    return "number" if is_number(cell) else "time" if looks_like_time(cell) else "text"


def find_table(grid: pd.DataFrame, blanks_are_gaps: bool, notes: list[str]) -> pd.DataFrame:
    """The data rows under their column names; columns without one are named by position.

    ``attrs["kinds"]`` says whether each column is mostly numbers, times or text.
    """
    filled = grid != ""
    rows = grid.loc[filled.any(axis=1), filled.any(axis=0)]
    kinds, head = _column_kinds(rows), rows.iloc[:_EDGE_ROWS].to_numpy().tolist()
    start, end = _first_data_row(head, kinds), len(rows)
    while end > start and (
        _is_words(last := rows.iloc[end - 1].tolist(), kinds) or any(map(_SUMMARY.fullmatch, last))
    ):
        end -= 1
    if end < len(rows):
        notes.append(f"Skipped {len(rows) - end} footer line(s) from line {rows.index[end]}.")
    body = rows.iloc[start:end]
    if len(body) < 2:
        raise InputError("found fewer than two rows of numbers")
    if start:  # files that were joined repeat their header
        body = body[(body != head[start - 1]).any(axis=1)]
    used = (body != "").any(axis=0).to_numpy()
    body = body.iloc[:, used]
    names = _names([list(compress(row, used)) for row in head[:start]], body, notes)
    body = body.set_axis(names, axis=1)
    if len(names) == 1:
        body = body if start else _without_default_name(body, notes)
        body = _with_blank_lines(body, grid.index, blanks_are_gaps)
    body.attrs["kinds"] = dict(zip(names, compress(kinds, used), strict=True))
    return body


def _column_kinds(rows: pd.DataFrame) -> Kinds:
    sample = rows.iloc[:: 1 + len(rows) // _EDGE_ROWS].to_numpy().tolist()
    typed = [kinds for row in sample if "number" in (kinds := list(map(_kind, row)))]
    if not typed:
        raise InputError(
            f"found no rows of numbers; the last row is {sample[-1] if sample else []!r:.60}"
        )
    votes = [Counter(filter(None, column)).most_common(1) for column in zip(*typed, strict=True)]
    return [vote[0][0] if vote else None for vote in votes]


def _is_words(row: list[str], kinds: Kinds) -> bool:
    """Whether a row is a title, header or note: it has text where data would begin.

    A mistyped number or date is not words, so that it gets an error and is never dropped.
    """
    pairs = zip(row, kinds, strict=True)
    cells = [(cell, kind) for cell, kind in pairs if _kind(cell) and kind != "text"]
    if not cells:
        return any(map(_kind, row)) or "time" in kinds or row[0] == ""  # such as units of "-"
    cell, expected = cells[0]
    if expected == "time":
        return _kind(cell) != "time" and not re.fullmatch(r"\d[\d\W]*", cell)
    if _kind(cell) == "time" and len(kinds) > 1:
        return len(cells) == 1
    return _kind(cell) != "number" and not _MISTYPED_NUMBER.fullmatch(cell)


def _first_data_row(head: list[list[str]], kinds: Kinds) -> int:
    # pandas names columns 0, 1, 2, ... after an optional, unnamed row index.
    numbers = [str(index) for index in range(len(kinds))]
    for index, (row, following) in enumerate(pairwise(head)):
        numbered = row == ["", *numbers[:-1]] or (row == numbers and following[0] != "1")
        lone_title = not any(row[1:]) and _is_words(following, kinds)  # such as a year
        if not (_is_words(row, kinds) or (len(kinds) > 1 and (numbered or lone_title))):
            return index
    return len(head)


def _names(above: list[list[str]], body: pd.DataFrame, notes: list[str]) -> list[str]:
    width = body.shape[1]
    full = [row for row in above if sum(map(bool, row)) >= max(width - 1, min(2, width))]
    # A row of units, or one label for all columns, may follow the names (and a title precede them).
    while (
        len(full) > 1
        and width > 1
        and (
            all(map(_UNIT.fullmatch, full[-1])) or len(set(full[-1])) < width == len(set(full[-2]))
        )
        and not TIME_NAMES.fullmatch(full[-1][0])
    ):
        full.pop()
    names = full[-1] if full else above[-1] if above and width == 2 else [""] * width
    if width > 1 and all(names[:-1]) and not names[-1]:
        first, fault = (
            body.iloc[:, 0],
            f"The header has {width - 1} names and the rows {width} fields",
        )
        last = body.iloc[:, -1]
        if (last == "").any() and last.str.fullmatch(r"|\d+(\.\d+)?").all():
            raise InputError(
                f"line {(last != '').idxmax()} has more fields than the header and other rows; "
                "put a number that holds the separator in quotation marks"
            )
        if TIME_NAMES.fullmatch(names[0]) and not (is_counter(first) and first.iloc[0] == "1"):
            notes.append(f"{fault}. Names are aligned from the left: check the column's values.")
        elif is_counter(first) or looks_like_time(first.iloc[0]):
            names = ["", *names[:-1]]  # R leaves the column of row names unnamed
        else:
            notes.append(f"{fault}, so columns go by position.")
            names = [""] * width
    names = [" ".join(name.split()) for name in names]
    counts = Counter(names)
    return [
        f"{name} ({position})" if name and counts[name] > 1 else name or str(position)
        for position, name in enumerate(names, start=1)
    ]


def _without_default_name(body: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """pandas heads an unnamed column with 0, and writes its values with a decimal point."""
    first, rest = body.iloc[0, 0], body.iloc[1:, 0]
    if first != "0" or not rest[:_EDGE_ROWS].str.contains(r"[.eN]|^$").all():
        return body
    values = pd.to_numeric(rest, errors="coerce")
    if max(values.min(), -values.max()) > (values.max() - values.min()) / 10:
        notes.append("The first line, 0, is far from the values, and is taken as a header.")
        return body.iloc[1:]
    notes.append("The first line, 0, is taken as a value. If it is a header, give it a name.")
    return body


def _with_blank_lines(body: pd.DataFrame, lines: pd.Index, are_gaps: bool) -> pd.DataFrame:
    """In a single column, a blank line is either a missing value or mere spacing."""
    inside = lines[(lines >= body.index[0]) & (lines <= body.index[-1])]
    blank = inside.difference(body.index)
    if are_gaps:
        return body.reindex(inside, fill_value="")
    if 0 < len(blank) != len(body) - 1:
        raise InputError(
            f"line {blank[0]} is blank, which in a single column may be a missing value. Write NA "
            "there or pass missing='' (--missing ''); if it is only spacing, delete it"
        )
    return body

"""Finding the table in a grid: its header and its rows, without titles and footers."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np
import pandas as pd

from ..errors import InputError
from .dates import TIME_SHAPE
from .numbers import MISSING, decimal_marks, plain_numbers
from .times import TIME_NAMES

SECOND_TABLE = "If a second table starts there, move it to a file of its own"
_UNIT = re.compile(r"|[\[(].*[\])]|\W*\w{0,3}(/\w+)?|[ymdYMD/.-]+")
_KINDS: dict[str, Callable[[str], object]] = {  # a cell is of the first kind that it passes for
    "blank": lambda cell: cell.lower().replace("1", "0") in MISSING,
    "number": decimal_marks,
    "time": TIME_SHAPE.fullmatch,
    "typo": re.compile(r"(?i)([-+<>~]|about |ca\. )?([\d.,]+\S*|inf(inity)?)|\d+\W\d.*").fullmatch,
    "summary": re.compile(r"(?i)((grand )?totals?|sum(me)?|gesamt|mean|average)\b|\D+:\B").match,
    "prose": re.compile(r"\S+ \S+ \S|[-=*`]{3}").match,
    "text": bool,
}


def find_table(grid: pd.DataFrame, marks: list[str], notes: list[str]) -> pd.DataFrame:
    """The rows under their names, blank ones too. Each field is a column, even an empty one.

    ``attrs`` gives the kind of most cells in each column, such as "number", "time" or "blank".
    """
    found = grid.apply(_kinds, marks=[mark for mark in marks if not decimal_marks(mark)])
    votes = found[(found == "number").any(axis=1)]
    kinds = [next(iter(votes[field][votes[field] != "blank"].mode()), "blank") for field in votes]
    if not (typed := [field for field, kind in enumerate(kinds) if kind in ("number", "time")]):
        raise InputError("found no rows of numbers")
    is_dated, lines = "time" in kinds, grid.index[(grid.to_numpy() != "").any(axis=1)]
    lead = kinds.index("time") if is_dated else typed[0]

    # A mistyped number or date is data, so that it gets an error and is never skipped.
    has_data = found[typed].eq([kinds[f] for f in typed]).any(axis=1) | (found[lead] == "typo")
    others = found.loc[lines][~has_data[lines]]
    is_note = others.isin(["summary", "prose"]).any(axis=1) | is_dated
    word_counts = (others if is_dated else others[typed]).ne("blank").sum(axis=1)
    if top := lines[0] * _is_numbered(grid.loc[lines[:200]]):
        notes.append(f"The numbers on line {top} are taken as the names that pandas gives.")
    for line, following in pairwise(lines[lines > top]):
        is_units = not (has_data[line] or grid[0][line])  # such as "-" under a name
        is_title = word_counts.get(following, 0) > 1 and not any(grid.loc[line, 1:])  # a year
        is_header = TIME_NAMES.fullmatch(grid[lead][line]) or word_counts.get(line)
        if is_header or is_units or is_title or is_note.get(line):
            top = line
        elif has_data[line] and found[lead][line] not in ("summary", "prose", "text"):
            break

    above, below = grid.loc[lines[lines <= top]], lines[lines > top]
    rows = below[found[lead][below] != "summary"].difference(others.index[is_note])
    body = grid.loc[below.min() : rows.max()] if len(rows) else grid[:0]
    for line in others.index[word_counts > 0].intersection(body.index):
        is_repeat = (above == grid.loc[line]).all(axis=1).any()
        if is_repeat and is_dated:  # joined files, whose times will show whether they belong
            body = body.drop(line)
        elif is_repeat or is_dated or word_counts[line] > 1:
            raise InputError(f"line {line} is a heading. {SECOND_TABLE}; if not, delete the line")
    # A last row with no time is a total only if it adds up, for its label may be a real category.
    is_lone = (labels := found[0][body.index] == "summary").sum() == 1 and labels.iloc[-1]
    if len(body) and (body[lead].iloc[-1] == "" if is_dated else is_lone):
        values = body.apply(plain_numbers)
        if not np.isclose(values.iloc[-1], values[:-1].sum(min_count=1)).any():
            advice = "delete it or, if it is data, give it a time or another label"
            raise InputError(f"line {body.index[-1]} may sum up the rows above; {advice}")
        body = body[:-1]

    header = max(above.loc[top - 2 :].index, key=lambda n: _merit(above.loc[n], kinds), default=0)
    if skipped := lines.difference([header]).difference(body.index).tolist():
        notes.append(f"Skipped the titles, units or footers on line(s) {str(skipped)[1:-1]:.200}.")
    names = _names(above.loc[header] if header else [""] * len(kinds), body, kinds, notes)
    table = body.iloc[:, : len(names)].set_axis(names, axis=1)
    table.attrs = dict(zip(names, kinds, strict=False))
    return table


def _kinds(cells: pd.Series, marks: list[str]) -> pd.Series:
    """What each cell holds. With all digits made alike, a long column has few shapes to judge."""
    text = "\0".join(cells.mask(cells.isin(marks), "").tolist())
    shapes = text.translate(str.maketrans("023456789", "1" * 9)).split("\0")
    codes, distinct = pd.factorize(np.array(shapes, dtype=object))
    kinds = [next(kind for kind, passes in _KINDS.items() if passes(shape)) for shape in distinct]
    return pd.Series(pd.Categorical(kinds, list(_KINDS))[codes], cells.index)


def _is_numbered(rows: pd.DataFrame) -> bool:
    """pandas names columns 0, 1, 2, ... after any row index, and writes the value zero as 0.0."""
    names, below = ",".join(rows.iloc[0]).rstrip(","), rows.iloc[1:, 0]
    if below.str.match(r"\d").all():  # the row index may have a name
        names = re.sub(r"^[^\W\d]\w*,0", ",0", names)
    numbers = ",".join(map(str, range(names.lstrip(",").count(",") + 1)))
    if names != "0":
        return names == f",{numbers}" or (names == numbers and below.head(1).ne("1").all())
    low, high = plain_numbers(below).agg(["min", "max"])
    is_apart = max(low, -high) > (high - low) / 10 and below.str.contains(r"[.eN]|^$").all()
    if is_apart and not below.str.endswith(".0").any():
        raise InputError("the first line, 0, may be a header or a value; write a name or 0.0 there")
    return is_apart


def _merit(row: pd.Series, kinds: list[str]) -> tuple[int, bool, int]:
    """The header names the most series, and comes after any title and before any units."""
    is_units = all(map(_UNIT.fullmatch, row)) and not any(map(TIME_NAMES.fullmatch, row))
    is_units &= any(kind != "blank" for kind in kinds[1:])
    names = {cell for cell, kind in zip(row, kinds, strict=True) if cell and kind == "number"}
    return len(names), not is_units, -row.name if is_units else row.name


def _names(header: Iterable[str], body: pd.DataFrame, kinds: list[str], notes: list[str]) -> list:
    names = [" ".join(name.split()) for name in header]
    last = max(field for field, kind in enumerate(kinds) if kind != "blank" or names[field])
    if last and all(names[:last]) and not names[last] and len(body):
        if not (has_more := body[last] != "").all() and kinds[last] == "number":
            advice = "name the last column, or put numbers that hold the separator in quotes"
            raise InputError(f"line {has_more.idxmax()} has more fields than the header; {advice}")
        # R leaves the column of row names unnamed, whether they are dates or count from 1.
        is_r = body.iloc[0, 0] == "1" or (kinds[0] == "time" and not TIME_NAMES.fullmatch(names[0]))
        names, side = (["", *names], "right") if is_r else (names, "left")
        notes.append(f"The header lacks a name. Names are aligned from the {side}: check them.")
    for field in range(last + 1):  # a position serves as a name, unless a header has taken it
        names[field] = names[field] or ("unnamed" if str(field + 1) in names else str(field + 1))
    return [f"{n} ({f + 1})" if names.count(n) > 1 else n for f, n in enumerate(names[: last + 1])]

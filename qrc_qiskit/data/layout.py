"""Finding the table in a grid: its header and its rows, without titles and footers."""

import re

import numpy as np
import pandas as pd

from ..errors import InputError
from .numbers import MISSING, decimal_marks, plain_numbers
from .times import TIME_NAMES, TIME_SHAPE

SECOND_TABLE = "If a second table starts there, move it to a file of its own"
_UNIT = re.compile(r"|[\[(].*[\])]|\W*\w{0,3}(/\w+)?|[ymdYMD/.-]+")
_TOTAL = r"(?i)((grand )?totals?|sum(me)?|gesamt|mean|average)\b|\D+:\B"
_KINDS: dict = {  # a cell is of the first kind that it passes for
    "blank": lambda cell: cell.lower().replace("1", "0") in MISSING,
    "number": decimal_marks,
    "time": TIME_SHAPE.fullmatch,
    "typo": re.compile(r"(?i)([-+<>~]|about |ca\. )?([\d.,]+\S*|inf(inity)?)|\d+\W\d.*").fullmatch,
    "total": re.compile(_TOTAL).match,
    "prose": re.compile(r"\S+ \S+ \S|[-=*`]{3}").match,
    "text": bool,
}


def find_table(grid: pd.DataFrame, marks: list[str], notes: list[str]) -> tuple[pd.DataFrame, dict]:
    """The rows under their names, and the kind of most cells in each column, even an empty one."""
    filled = grid[(grid.to_numpy() != "").any(axis=1)]
    found = filled.apply(_kinds, marks=[mark for mark in marks if not decimal_marks(mark)])
    votes = found[(found == "number").any(axis=1)]
    kinds = pd.Series([next(iter(votes[at][votes[at] != "blank"].mode()), "blank") for at in votes])
    if not kinds.isin(["number", "time"]).any():
        raise InputError("found no rows of numbers")
    _refuse_times_across(filled.head(30))
    above, body = _above_and_body(grid, found, kinds)
    header = max(above.index[-3:], key=lambda line: _merit(above.loc[line], kinds), default=0)
    skipped = filled.index.difference([header]).difference(body.index).tolist()
    if skipped:
        notes.append(f"Skipped the titles, units or footers on line(s) {str(skipped)[1:-1]:.200}.")
    names = _names(list(above.loc[header]) if header else [""] * len(kinds), body, kinds, notes)
    return body.iloc[:, : len(names)].set_axis(names, axis=1), dict(zip(names, kinds, strict=False))


def _kinds(cells: pd.Series, marks: list[str]) -> pd.Series:
    """What each cell holds. With all digits made alike, a long column has few shapes to judge."""
    text = "\0".join(cells.mask(cells.isin(marks), "").tolist())
    shapes = text.translate(str.maketrans("023456789", "1" * 9)).split("\0")
    codes, distinct = pd.factorize(np.array(shapes, dtype=object))
    kinds = [next(kind for kind, passes in _KINDS.items() if passes(shape)) for shape in distinct]
    return pd.Series(pd.Categorical(kinds, list(_KINDS))[codes], cells.index)


def _refuse_times_across(rows: pd.DataFrame) -> None:
    """Stop if the first wide row is a header of years or dates, and the next row has no date."""
    widths = rows.ne("").sum(axis=1)
    wide = rows[widths > widths.max() / 2]
    dates = wide.map(TIME_SHAPE.fullmatch).notna().sum(axis=1)
    years = plain_numbers(wide.iloc[0].str.replace(r" \[YR\d+\]$", "", regex=True)).dropna()
    are_years = years.nunique() > 3 and years.isin(range(1600, 2200)).all()
    if (dates.iloc[0] > 3 or (are_years and years.diff().nunique() == 1)) and not dates[1:2].any():
        advice = "transpose the table, so that the times go down its first column"
        raise InputError(f"the series run along the rows, under line {wide.index[0]}; {advice}")


def _above_and_body(grid: pd.DataFrame, found: pd.DataFrame, kinds: pd.Series) -> tuple:
    """The body runs from the last heading before the data down to the last line that is no note."""
    typed = kinds[kinds.isin(["number", "time"])]
    is_dated = "time" in set(typed)
    lead = typed.eq("time").idxmax()  # the first column of times, or else of numbers
    # A mistyped number or date is data, so that it gets an error and is never skipped.
    has_data = found[typed.index].eq(list(typed)).any(axis=1) | (found[lead] == "typo")
    is_note = ~has_data & (found.isin(["total", "prose"]).any(axis=1) | is_dated)
    is_heading = ~has_data & found[typed.index].ne("blank").any(axis=1)

    start = (has_data & ~found[lead].isin(["total", "prose", "text"])).idxmax()
    head = grid.loc[found.loc[:start].index]
    is_units = ~has_data[head.index] & (head[0] == "")  # such as "-" under a name
    is_above = (is_heading | is_note)[head.index] | is_units | head[lead].str.fullmatch(TIME_NAMES)
    is_above.iloc[0] |= _has_pandas_names(grid.loc[found.index[:200]], kinds)
    top = max(head.index[is_above], default=0)

    below = (is_note | (found[lead] == "total")).loc[top + 1 :]
    body = grid.loc[
        min(below.index[:1], default=top + 1) : max(below.index[~below][-1:], default=top)
    ]
    for line in body.index.intersection(found.index[is_heading & (len(typed) > 1)]):
        if not is_dated or not head.eq(grid.loc[line]).all(axis=1).any():
            advice = "if the lines above it are titles, delete them; if not, correct or delete it"
            raise InputError(f"line {line} is a heading. {SECOND_TABLE}; {advice}")
        body = body.drop(line)  # joined files repeat their header; the times must still fit
    return head.loc[:top], _without_total(body, body[lead if is_dated else 0], is_dated)


def _has_pandas_names(rows: pd.DataFrame, kinds: pd.Series) -> bool:
    """pandas names columns 0, 1, 2, ... after any row index, and writes the value zero as 0.0."""
    names = ",".join(rows.iloc[0]).rstrip(",").split(",")
    below = rows.iloc[1:, 0]
    if names[1:] and (not names[0] or (names[0].isidentifier() and kinds[0] in ("number", "time"))):
        return names[1:] == list(map(str, range(len(names) - 1)))
    if names != ["0"]:
        return names == list(map(str, range(len(names)))) and below.head(1).ne("1").all()
    low, high = plain_numbers(below).agg(["min", "max"])
    is_apart = max(low, -high) > (high - low) / 10 and below.str.contains(r"[.eN]|^$").all()
    if is_apart and not below.str.endswith(".0").any():
        raise InputError("the first line, 0, may be a header or a value; write a name or 0.0 there")
    return is_apart


def _without_total(body: pd.DataFrame, labels: pd.Series, is_dated: bool) -> pd.DataFrame:
    """A last row with no time is a total only if it adds up, for its label may be a category."""
    last = labels.tail(1)
    if not last.str.match("$" if is_dated else _TOTAL).any() or labels.isin(last).sum() > 1:
        return body
    values = body.apply(plain_numbers)
    if not np.isclose(values.iloc[-1], values[:-1].sum(min_count=1)).any():
        advice = "delete it or, if it is data, give it a time or another label"
        raise InputError(f"line {body.index[-1]} may sum up the rows above; {advice}")
    return body[:-1]


def _merit(row: pd.Series, kinds: pd.Series) -> tuple[int, bool, int]:
    """The header names the most series, and comes after any title and before any units."""
    is_units = all(map(_UNIT.fullmatch, row)) and not any(map(TIME_NAMES.fullmatch, row))
    is_units &= kinds[1:].ne("blank").any()
    names = set(row[kinds == "number"]) - {""}
    return len(names), not is_units, -row.name if is_units else row.name


def _names(header: list[str], body: pd.DataFrame, kinds: pd.Series, notes: list[str]) -> list[str]:
    last = max(field for field, kind in kinds.items() if kind != "blank" or header[field])
    names = [" ".join(name.split()) for name in header[: last + 1]]
    if last and all(names[:last]) and not names[last] and len(body):
        is_long = body[last] != ""
        if kinds[last] == "number" and not is_long.all():
            advice = "name the last column, or put numbers that hold the separator in quotes"
            raise InputError(f"line {is_long.idxmax()} has more fields than the header; {advice}")
        # R leaves the column of row names unnamed, whether they are dates or count from 1.
        is_r = body.iloc[0, 0] == "1" or (kinds[0] == "time" and not TIME_NAMES.fullmatch(names[0]))
        names = ["", *names[:last]] if is_r else names
        side = "right" if is_r else "left"
        notes.append(f"The header lacks a name. Names are aligned from the {side}: check them.")
    for field, name in enumerate(names):  # a position serves as a name, unless a header took it
        names[field] = name or ("unnamed" if str(field + 1) in names else str(field + 1))
    return [f"{name} ({at})" if names.count(name) > 1 else name for at, name in enumerate(names, 1)]

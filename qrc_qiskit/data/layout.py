"""Finding the table in a grid: its header and its rows, without titles and footers."""

import re
from collections import Counter

import pandas as pd

from .numbers import MISSING, is_number
from .times import TIME_NAMES, is_counter, looks_like_time

_EDGE_ROWS = 200
_SUMMARY = re.compile(r"(grand )?totals?|sum(me)?|gesamt|mean|average|count", re.I)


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
    sample = rows.iloc[:: 1 + len(rows) // _EDGE_ROWS].to_numpy().tolist()
    typed = [kinds for row in sample if "number" in (kinds := list(map(_kind, row)))]
    if not typed:
        raise ValueError("found no rows of numbers")
    votes = [Counter(filter(None, column)).most_common(1) for column in zip(*typed, strict=True)]
    kinds = [vote[0][0] if vote else None for vote in votes]

    def is_words(row: list[str]) -> bool:
        """A title, header or note: text comes before any number or time that the table has."""
        cells = [(cell, _kind(cell), kind) for cell, kind in zip(row, kinds, strict=True)]
        cells = [entry for entry in cells if entry[1] and entry[2] != "text"]
        if not cells:
            return any(map(_kind, row))
        cell, found, expected = cells[0]
        if expected == "time":
            return found != "time" and not re.fullmatch(r"[\d\W]+", cell)
        if found == "time" and len(kinds) > 1:
            return len(cells) == 1
        return found != "number" and not re.match(
            r"[-+<>~]?[\d.,]+\S*$|[-+]?inf(inity)?$", cell, re.I
        )

    head = rows.iloc[:_EDGE_ROWS].to_numpy().tolist()
    start = next((index for index, row in enumerate(head) if not is_words(row)), len(head))
    # A title may hold a number, such as a year, alone on its line.
    while (
        start + 1 < len(head)
        and len(kinds) > 1
        and not any(head[start][1:])
        and is_words(head[start + 1])
    ):
        start = next((i for i in range(start + 1, len(head)) if not is_words(head[i])), len(head))
    numbered = [str(index) for index in range(len(kinds))]
    if len(kinds) > 1 and head[start : start + 1] in ([numbered], [["", *numbered[:-1]]]):
        following = rows.iloc[start + 1 :, 0]
        start += head[start][0] == "" or not is_counter(pd.concat([pd.Series(["0"]), following]))
    end = len(rows)
    while end > start and (
        is_words(last := rows.iloc[end - 1].tolist()) or any(map(_SUMMARY.fullmatch, last))
    ):
        end -= 1
    body = rows.iloc[start:end]
    if len(body) < 2:
        raise ValueError("found fewer than two rows of numbers")
    used = (body != "").any(axis=0).to_numpy()
    header = _header(head[:start], body.iloc[:, used], used, notes)
    if end < len(rows):
        notes.append(f"Skipped {len(rows) - end} footer line(s) from line {rows.index[end]}.")
    for repeated in head[max(0, start - 1) : start]:
        body = body[(body != repeated).any(axis=1)]  # files that were joined repeat their header
    body = body.iloc[:, used].set_axis(header, axis=1)
    if len(header) == 1:
        body = _with_blank_lines(body, grid.index, blanks_are_gaps)
    body.attrs["kinds"] = dict(
        zip(header, (k for k, u in zip(kinds, used, strict=True) if u), strict=True)
    )
    return body


def _header(
    above: list[list[str]], body: pd.DataFrame, used: list[bool], notes: list[str]
) -> list[str]:
    width = body.shape[1]
    candidates = [[cell for cell, keep in zip(row, used, strict=True) if keep] for row in above]
    named = [row for row in candidates if sum(map(bool, row)) >= max(1, width - 1, min(2, width))]
    # A row of units may follow the names; a row of metadata may precede them.
    while (
        len(named) > 1
        and all(
            re.fullmatch(r"|[\[(].*[\])]|\W*\w{0,3}(/\w+)?|[ymdYMD/.-]+|-+", c) for c in named[-1]
        )
        and not TIME_NAMES.fullmatch(named[-1][0])
        and len(named[-2][0]) < 25
    ):
        named.pop()
    names = named[-1] if named else candidates[-1] if candidates and width == 2 else [""] * width
    if width > 1 and all(names[:-1]) and not names[-1]:
        first = body.iloc[:, 0]
        if TIME_NAMES.fullmatch(names[0]):
            notes.append(
                f"The header has {width - 1} names and the rows {width} fields. Names are aligned "
                "from the left: check that the column is the one you mean."
            )
        elif is_counter(first) or looks_like_time(first.iloc[0]):
            names = ["", *names[:-1]]  # R leaves the column of row names unnamed
        else:
            notes.append(
                f"The header has {width - 1} names and the rows {width} fields, so columns go by position."
            )
            names = [""] * width
    counts = Counter(names)
    return [
        " ".join(name.split()) + (f" ({position})" if counts[name] > 1 else "")
        if name
        else str(position)
        for position, name in enumerate(names, start=1)
    ]


def _with_blank_lines(body: pd.DataFrame, lines: pd.Index, are_gaps: bool) -> pd.DataFrame:
    """In a single column, a blank line is either a missing value or mere spacing."""
    inside = lines[(lines >= body.index[0]) & (lines <= body.index[-1])]
    blank = inside.difference(body.index)
    if are_gaps:
        return body.reindex(inside, fill_value="")
    if 0 < len(blank) != len(body) - 1:
        raise ValueError(
            f"line {blank[0]} is blank, which in a single column may be a missing value. Write NA "
            "there or pass missing='' (--missing ''); if it is only spacing, delete it"
        )
    return body

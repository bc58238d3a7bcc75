"""Cells as numbers, however they are spelled."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from ..errors import InputError
from .options import ReadOptions, option, refuse, texts

MISSING = {
    *("", ".", "..", "...", "-", "--", "\u2013", "\u2014", "?", "na", "n/a", "n.a.", "nan", "nd"),
    *("null", "none", "missing", "<na>", "nat", "#n/a", "#nv", "#div/0!", "#num!", "#value!"),
}
_DECORATION = re.compile("[$€£¥%]|(?<=\\d)['\u2019 \u00a0\u202f](?=\\d{3}(?!\\d))|^'|^=\"|\"$")
_STYLES = {
    decimal: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:\{group}\d{{2,3}})*\{group}\d{{3}}|\d+)(?:\{decimal}\d*)?"
        rf"|\{decimal}\d+)(?:[eE][-+]?\d+)?"
    )
    for decimal, group in (".,", ",.")
}
# Codes for a gap: nines and other repeated digits, round negatives, and the limits of number types.
_CODE = re.compile(r"-9(\.99+)?|-?99+(\.9+)?|-?(\d)\3{2,}|-1|-\d00+|-?3276[78]|65535|.*e\+[2-9]\d")


def _bare(cell: str) -> str:
    cell = _DECORATION.sub("", cell).strip().replace("\u2212", "-")
    return f"-{cell[1:-1]}" if cell.startswith("(") and cell.endswith(")") else cell


def decimal_marks(cell: str) -> set[str]:
    """The decimal marks with which a cell is a number; none if it is not one."""
    bare = _bare(cell)
    return {mark for mark, style in _STYLES.items() if style.fullmatch(bare)}


def plain_numbers(cells: pd.Series) -> pd.Series:
    """The cells that are numbers with no thousands marks or symbols, and NaN for the others."""
    values = pd.to_numeric([cell.replace(",", ".") for cell in cells.tolist()], errors="coerce")
    return pd.Series(values, cells.index, float).replace([np.inf, -np.inf], np.nan)


def to_numbers(cells: pd.Series, options: ReadOptions, has_commas: bool) -> pd.Series:
    """A column's values, NaN where missing. In a file that ``has_commas``, 1.234 may be 1234."""
    text = cells[~cells.map(str.lower).isin({*MISSING, *map(str.lower, texts(options.missing))})]
    if not has_commas and options.decimal != ",":
        with suppress(ValueError):  # most files hold plain numbers, which convert quickly
            text = text.astype(float)
    values = text if text.dtype == float else _spelled_numbers(text, options)
    refuse(cells, np.isinf(values), "is not finite")
    return values.reindex(cells.index)


def _spelled_numbers(cells: pd.Series, options: ReadOptions) -> pd.Series:
    bare = cells.map(_bare).astype(object)
    fits = {mark: bare.map(style.fullmatch).notna() for mark, style in _STYLES.items()}
    point = options.decimal or max(fits, key=lambda mark: fits[mark].sum())
    if not options.decimal and fits["."].all() and fits[","].all():
        advice = f"give the decimal mark, as {option('decimal', ',')} or '.'"
        refuse(cells, bare.str.contains("[.,]"), f"has a decimal or a thousands mark; {advice}")
    if not fits[point].all():
        advice = f"if it marks a gap, pass {_also_missing(options, cells[fits[point].idxmin()])}"
        refuse(
            cells, ~fits[point], f"is not a number; correct it, or choose another column; {advice}"
        )
    is_percent = cells.str.contains("%", regex=False)
    refuse(cells, is_percent & ~is_percent.all(), "is a percentage, unlike others; write all alike")
    return bare.str.replace("," if point == "." else ".", "").str.replace(",", ".").astype(float)


def _also_missing(options: ReadOptions, mark: str | float) -> str:
    return option("missing", mark if options.missing is None else [*texts(options.missing), mark])


def without_marks(values: pd.Series, options: ReadOptions) -> pd.Series:
    """Make the user's marks NaN, and ask about any other value that may stand for a gap."""
    marks = texts(options.missing)
    values = values.mask(values.isin(plain_numbers(pd.Series(marks, dtype=object))))
    if values.isna().all():
        raise InputError(f"column {values.name!r} has no values")
    for extreme in () if "none" in marks else (values.min(), values.max()):
        others = values[values != extreme]
        low, high = others.min(), others.max()
        distance = max(low - extreme, extreme - high)
        is_apart = distance > (high - low) / 2 or extreme < 0 <= low
        # A real spike does not come back with the very same value, unless that is zero.
        recurs = extreme and distance > 3 * (high - low) and (values == extreme).sum() > 2
        if (recurs or (is_apart and _CODE.fullmatch(f"{extreme:.12g}"))) and others.nunique() > 2:
            raise InputError(
                f"column {values.name!r} holds {extreme:g}, apart from its other values. If that "
                f"marks a missing value, pass {_also_missing(options, float(extreme))}; if it is "
                f"real, {_also_missing(options, 'none')}"
            )
    return values

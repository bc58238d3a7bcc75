"""Cells as numbers, however they are spelled."""

import re

import numpy as np
import pandas as pd

from ..errors import InputError
from .options import ReadOptions, option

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
_NINES = re.compile(r"-9\.99+|-?99+\.(0|9+)")


def _bare(cell: str) -> str:
    cell = _DECORATION.sub("", cell).strip().replace("\u2212", "-")
    return f"-{cell[1:-1]}" if cell.startswith("(") and cell.endswith(")") else cell


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    bare = _bare(cell)
    return any(style.fullmatch(bare) for style in _STYLES.values())


def decimal_marks(cells: list[str]) -> set[str]:
    """The decimal marks for which some cell is evidence, being a number with no other."""
    fits = ({mark for mark, style in _STYLES.items() if style.fullmatch(_bare(c))} for c in cells)
    return {mark for marks in fits if len(marks) == 1 for mark in marks}


def to_numbers(cells: pd.Series, options: ReadOptions, evidence: set[str]) -> pd.Series:
    """A column's values, NaN where missing. ``evidence`` is the file's likely decimal marks."""
    absent = cells.str.lower().isin({*MISSING, *map(str.lower, options.marks)})
    present = cells[~absent]
    plain = pd.to_numeric(present, errors="coerce").notna().all()
    if not plain or "," in (options.decimal, *evidence):
        present = _in_plain_form(present, options.decimal, evidence)
    values = present.astype(float).reindex(cells.index)
    if np.isinf(values).any():
        line = np.isinf(values).idxmax()
        raise InputError(f"line {line}: {cells[line]!r} in column {cells.name!r} is not finite")
    marks = pd.to_numeric(pd.Series([m.replace(",", ".") for m in options.marks]), errors="coerce")
    return values.mask(values.isin(marks))


def _in_plain_form(cells: pd.Series, decimal: str | None, evidence: set[str]) -> pd.Series:
    bare = cells.astype(object).map(_bare)
    fits = {mark: bare.map(style.fullmatch).notna() for mark, style in _STYLES.items()}
    if decimal is None:
        decimal = max(fits, key=lambda mark: (fits[mark].sum(), mark in evidence))
        marked = bare[bare.str.contains("[.,]")]
        if all(fit.all() for fit in fits.values()) and len(marked) and len(evidence) != 1:
            raise InputError(
                f"line {marked.index[0]}: the mark in {marked.iloc[0]!r} could be decimal or group "
                f"thousands; give the decimal mark, as {option('decimal', ',')} or '.'"
            )
    if not fits[decimal].all():
        line = fits[decimal].idxmin()
        raise InputError(
            f"line {line}: {cells[line]!r} in column {cells.name!r} is not a number like the "
            "others; correct it or, if it marks a missing value, pass "
            f"{option('missing', cells[line])}"
        )
    percent = cells.str.contains("%")
    if percent.any() and not percent.all():
        raise InputError(f"line {percent.idxmax()}: only some of {cells.name!r} are percentages")
    return bare.str.replace("," if decimal == "." else ".", "").str.replace(",", ".")


def refuse_placeholders(values: pd.Series) -> None:
    """Stop at a value such as -99.99 that lies far from all others: it may stand for a gap."""
    for extreme in (values.min(), values.max()):
        others = values[values != extreme].dropna()
        if _NINES.fullmatch(repr(float(extreme))) and others.nunique() > 2:
            low, high = others.min(), others.max()
            far = max(low - extreme, extreme - high) > (high - low) / 2
            if far or extreme < 0 <= low:
                raise InputError(
                    f"column {values.name!r} holds {extreme:g}, far from its other values. If that "
                    f"marks a missing value, pass {option('missing', float(extreme))}; if it is "
                    f"real, {option('missing', 'none')}"
                )

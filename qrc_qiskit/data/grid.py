"""A file as a grid of text cells, indexed by line number."""

import csv
import io
import re
import zipfile
from collections import Counter
from pathlib import Path

import pandas as pd

from ..errors import InputError
from .options import ReadOptions, option

_SEPARATORS = ("\t", ";", "|", ",", " ")
_COMMENT = re.compile(
    r'^[ \t]*"?(?:#(?!(?:N/A|DIV/0!|NUM!|VALUE!|REF!|NV)|"?[,;\t])|//|%\s).*$', re.M
)
_DECIMAL_COMMA = re.compile(r"\s*[-+]?[\d.]+(,\d+([eE][-+]?\d+)?)?\s*")
_COMMAS_BETWEEN_SPACES = re.compile(r"\s*[-\d./,]*\d(\s+[-+]?[\d.]+(,\d+)?)+\s*")
_SPACED_THOUSANDS = re.compile(r"\s*-?\d{1,3}( \d{3})*([.,]\d+)?\s*")
_NUMBER_START = re.compile(r'\s*"?[-+\u2212$€£(]*\s?[.,]?\d')
_SAMPLE_LINES = 400


def read_grid(path: Path, options: ReadOptions) -> pd.DataFrame:
    """The cells of a text file or a workbook, without comment lines.

    ``attrs["decimal"]`` holds the decimal marks that the file's form allows.
    """
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        grid, comments, separator = _sheet(path, options.sheet), set[int](), ""
    elif path.suffix.lower() in (".xls", ".ods", ".npz", ".json", ".parquet", ".zip", ".gz"):
        raise InputError(f"{path.suffix} files are not read; save it as CSV, xlsx or npy")
    else:
        grid, comments, separator = _text(path, options)
    grid.index = pd.RangeIndex(1, len(grid) + 1)
    grid = grid.drop(index=sorted(comments), errors="ignore").apply(lambda cells: cells.str.strip())
    grid.attrs["decimal"] = {".", ","} if separator == ";" else set()
    return grid


def _sheet(path: Path, name: str | None) -> pd.DataFrame:
    try:
        sheets = pd.read_excel(
            path, None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    except (zipfile.BadZipFile, KeyError):
        raise InputError("this is not an xlsx workbook; if it is text, name it .csv") from None
    filled = [title for title, sheet in sheets.items() if sheet.size]
    if name is None and len(filled) == 1:
        name = filled[0]
    if not filled:
        raise InputError("the workbook is empty")
    if name not in filled:
        raise InputError(
            f"the workbook has sheets {filled}; choose with {option('sheet', filled[0])}"
        )
    return sheets[name].fillna("")


def _text(path: Path, options: ReadOptions) -> tuple[pd.DataFrame, set[int], str]:
    advice = (
        f"save it as UTF-8, or give its encoding, such as {option('encoding', 'cp1252')} or utf-16"
    )
    try:
        text = path.read_text(encoding=options.encoding)
    except (UnicodeError, LookupError):
        raise InputError(
            f"this is not {options.encoding.removesuffix('-sig')} text; {advice}"
        ) from None
    if "\0" in text:
        raise InputError(f"this is not plain text, for it has null bytes; {advice}")
    lines = text.rstrip("\x1a").split("\n")
    comments = {number for number, line in enumerate(lines, start=1) if _COMMENT.match(line)}
    comments |= {1} if re.fullmatch(r'"?sep=."?', lines[0]) else set()
    first = next((n for n, line in enumerate(lines, 1) if line.strip() and n not in comments), 0)
    if not first:
        raise InputError("the file has no data")
    named = {"tab": "\t", "\\t": "\t", "space": " "}.get(options.separator or "", options.separator)
    sample = [line for n, line in enumerate(lines[: first + _SAMPLE_LINES], 1) if n not in comments]
    separator = named or _separator([line for line in sample if line.strip()], options.decimal)
    if len(separator) != 1:
        raise InputError(f'separator must be one character, "tab" or "space"; got {separator!r}')

    # numpy.savetxt writes its header as a comment. Between spaces, only a lone one counts.
    if (
        first - 1 in comments
        and (separator != " " or first == 2)
        and _NUMBER_START.match(lines[first - 1])
    ):
        header = lines[first - 2].lstrip("# \t")
        if len(_fields(header, separator)) == len(_fields(lines[first - 1], separator)) > 1:
            lines[first - 2] = header
            comments.remove(first - 1)
    for number in comments:
        lines[number - 1] = ""
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    width = 1 + max(line.count(separator) for line in lines)
    # An empty quoted field is how pandas and R write a missing value alone on its line.
    body = io.StringIO("\n".join("NA" if line == '""' else line for line in lines))
    try:
        grid = pd.read_csv(
            body,
            sep=separator,
            names=range(width),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=separator != " ",
        )
    except pd.errors.ParserError as error:
        raise InputError(f"a quotation mark is never closed ({error})") from None
    return grid.fillna(""), comments, separator


def _fields(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _separator(lines: list[str], decimal: str | None) -> str:
    """The character that cuts most rows of numbers into the same number of fields."""
    rows = [line for line in lines if re.search(r"\d", line)] or lines
    rows = rows[len(rows) // 4 :]  # past any title
    words = [line for line in lines[: len(lines) - len(rows) + 1] if not _NUMBER_START.match(line)]
    for separator in _SEPARATORS:
        width, count = Counter(len(_fields(row, separator)) for row in rows).most_common(1)[0]
        if width == 1 or (2 * count <= len(rows) and not all(separator in row for row in rows)):
            continue
        # A comma or a space may lie within one number. A header of one name shows that it does.
        one_name = bool(words) and len(_fields(words[-1], separator)) == 1
        if separator == "," and (
            all(map(_COMMAS_BETWEEN_SPACES.fullmatch, rows))
            or ((decimal == "," or one_name) and all(map(_DECIMAL_COMMA.fullmatch, rows)))
        ):
            continue
        if separator == " " and all(map(_SPACED_THOUSANDS.fullmatch, rows)):
            if one_name:
                continue
            raise InputError(
                f"{rows[0].strip()!r} could be one number or several; say which with "
                f"{option('separator', 'space')} or {option('separator', ';')}"
            )
        return separator
    return "\x1f"  # a single column

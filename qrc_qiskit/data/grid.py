"""A file as a grid of text cells, indexed by line number."""

import io
import re
from collections import Counter
from pathlib import Path

import pandas as pd

from ..errors import InputError
from .numbers import decimal_marks
from .options import WORKBOOKS, ReadOptions, option

_COMMENT = re.compile(r'^ *"?(?:#(?![\w,;\t"])|//|% |sep=.\W?$).*', re.M)
_WAS_COMMENT = "\x01"  # holds a comment's place, so that lines keep their numbers
_COMMAS_BETWEEN_SPACES = re.compile(r"\s*[-\d./,]*\d(\s+[-+]?[\d.]+(,\d+)?)+\s*")


def read_grid(path: Path, options: ReadOptions, notes: list) -> tuple[pd.DataFrame, set[str]]:
    """The cells of a text file or a workbook, and the decimal marks that its form suggests."""
    read = _sheet if path.suffix.lower() in WORKBOOKS else _text
    grid, separator = read(path, options, notes)
    grid.index = pd.RangeIndex(1, len(grid) + 1, name="line")
    return grid[grid[0] != _WAS_COMMENT].map(str.strip).astype(object), set(
        ".," if separator == ";" else ""
    )


def _sheet(path: Path, options: ReadOptions, notes: list[str]) -> tuple[pd.DataFrame, str]:
    def as_text(cell: object) -> str:
        return str(cell).replace(".", options.decimal or ".") if type(cell) is float else str(cell)

    try:
        book = pd.read_excel(path, None, header=None, dtype=object, na_filter=False)
    except Exception as error:  # each layer of a damaged workbook has exceptions of its own
        raise InputError("this is not an xlsx workbook; if it is text, name it .csv") from error
    sheets = {name: sheet.fillna("").map(as_text) for name, sheet in book.items() if sheet.size}
    counts = {name: sheet.map(decimal_marks).to_numpy(bool).sum() for name, sheet in sheets.items()}
    # Notes may hold a few numbers, such as a year or a version.
    if not (data := [name for name in sheets if counts[name] >= min(10, max(counts.values()) / 2)]):
        raise InputError("the workbook is empty")
    if options.sheet not in sheets and (options.sheet or len(data) > 1):
        raise InputError(f"the sheets of data are {data}; choose with {option('sheet', data[0])}")
    if len(sheets) > 1 and not options.sheet:
        notes.append(f"Read the sheet {data[0]!r}; the others hold too few numbers for a series.")
    return sheets[options.sheet or data[0]], ""


def _text(path: Path, options: ReadOptions, notes: list[str]) -> tuple[pd.DataFrame, str]:
    advice = f"save it as CSV in UTF-8, or give its encoding, as {option('encoding', 'cp1252')}"
    try:
        original = path.read_text(encoding=options.encoding).rstrip("\x1a")
    except (UnicodeError, LookupError):
        raise InputError(f"this is not {options.encoding} text; {advice} or utf-16") from None
    if "\0" in original:
        raise InputError("this is not plain text, for it has null bytes; save it as CSV in UTF-8")
    text, comments = _COMMENT.subn(_WAS_COMMENT, original)
    lines = text.split("\n")
    first = next((n for n, line in enumerate(lines) if line.strip().strip(_WAS_COMMENT)), None)
    if first is None:
        raise InputError("the file has no data")
    named = {"tab": "\t", "\\t": "\t", "space": " "}.get(options.separator or "", options.separator)
    separator = named or _separator(lines[first : first + 400], options.decimal)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise InputError(f'separator must be one character, "tab" or "space"; got {separator!r}')
    # numpy.savetxt writes its header as a comment. Between spaces, only a lone one counts.
    header = original.split("\n", first)[first - 1].lstrip("# ") if first else ""
    is_header = _width(header, separator) == _width(lines[first], separator) > 1
    if is_header and (first == 1 or separator != " ") and re.match(r"\W*\d", lines[first]):
        lines[first - 1], comments = header, comments - 1
    if comments:
        notes.append(f"Skipped {comments:,} comment line(s).")
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    # An empty quoted field is how pandas and R write a missing value alone on its line.
    body = io.StringIO("\n".join("NA" if line == '""' else line for line in lines))
    fields = range(1 + max(line.count(separator) for line in lines))
    as_written = {"dtype": object, "na_filter": False, "skip_blank_lines": False}
    try:
        grid = pd.read_csv(body, sep=separator, names=fields, skipinitialspace=True, **as_written)
    except pd.errors.ParserError as error:
        raise InputError(f"a quotation mark is never closed ({error})") from None
    return grid, separator


def _width(line: str, separator: str) -> int:
    return len(re.sub(r'"[^"]*"', "x", line).split(None if separator == " " else separator))


def _separator(lines: list[str], decimal: str | None) -> str:
    """The character that cuts most rows of numbers into the same number of fields."""
    rows = [line for line in lines if re.search(r"\d", line)] or lines
    rows = rows[len(rows) // 4 :]  # past any title
    words = [line for line in lines[: lines.index(rows[0])] if re.match(r"\W*[^\W\d]", line)]
    for separator in "\t;|, ":
        width, count = Counter(_width(row, separator) for row in rows).most_common(1)[0]
        if width <= 1 or (2 * count <= len(rows) and not all(separator in row for row in rows)):
            continue
        # A comma or a space may lie within one number. A header of one name shows that it does.
        has_one_name = bool(words) and _width(words[-1], separator) == 1
        if all(map(decimal_marks, rows)) and (has_one_name or decimal == separator):
            continue
        if separator != "," or not all(map(_COMMAS_BETWEEN_SPACES.fullmatch, rows)):
            return separator
    return "\x1f"  # a single column

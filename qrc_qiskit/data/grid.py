"""A file as a grid of cells."""

import io
import re
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from .numbers import decimal_marks
from .options import WORKBOOKS, ReadOptions, option

_COMMENT = re.compile(r'^ *"?(?:#(?![\w,;\t"])|//|% |sep=.\W?$).*', re.M)
_WAS_COMMENT = "\x01"  # holds a comment's place, so that lines keep their numbers
_COMMAS_BETWEEN_SPACES = re.compile(r"\s*[-\d./,]*\d(\s+[-+]?[\d.]+(,\d+)?)+\s*")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def read_array(path: Path) -> pd.DataFrame:
    """The numbers of an npy file, in columns named by their positions."""
    try:
        array = np.atleast_1d(np.array(np.lib.format.open_memmap(path, "r")).squeeze())
    except Exception as error:  # a damaged header can fail even in Python's own parser
        raise InputError(f"this is not an npy file of numbers ({error})") from None
    if array.ndim > 2 or array.dtype.kind not in "biuf" or np.isinf(array).any():
        rule = "must hold finite real numbers, with time on its first of at most two axes"
        raise InputError(f"the array {rule}; got {array.dtype} of shape {array.shape}")
    return pd.DataFrame(array.astype(float)).rename(columns=lambda index: str(index + 1))


def read_grid(path: Path, options: ReadOptions, notes: list[str]) -> tuple[pd.DataFrame, str]:
    """The cells of a text file or a workbook as text, by line number, and their separator."""
    read = _sheet if path.suffix.lower() in WORKBOOKS else _text
    grid, separator = read(path, options, notes)
    grid.index = range(1, len(grid) + 1)
    return grid[grid[0] != _WAS_COMMENT].map(str.strip).astype(object), separator


def _sheet(path: Path, options: ReadOptions, notes: list[str]) -> tuple[pd.DataFrame, str]:
    def as_text(cell: object) -> str:
        return str(cell).replace(".", options.decimal or ".") if type(cell) is float else str(cell)

    try:
        book = pd.read_excel(path, None, header=None, dtype=object, na_filter=False)
    except Exception as error:  # each layer of a damaged workbook has exceptions of its own
        raise InputError("this is not an xlsx workbook; if it is text, name it .csv") from error
    sheets = {name: sheet.fillna("").map(as_text) for name, sheet in book.items() if sheet.size}
    if not sheets:
        raise InputError("the workbook is empty")
    counts = {name: sheet.map(decimal_marks).to_numpy(bool).sum() for name, sheet in sheets.items()}
    # Notes may hold a few numbers, such as a year or a version.
    data = [name for name in sheets if counts[name] >= min(10, max(counts.values()) / 2)]
    if options.sheet not in sheets and (options.sheet or len(data) > 1):
        raise InputError(f"the sheets of data are {data}; choose with {option('sheet', data[0])}")
    if len(sheets) > 1 and not options.sheet:
        notes.append(f"Read the sheet {data[0]!r}; the others hold too few numbers for a series.")
    return sheets[options.sheet or data[0]], ""


def _text(path: Path, options: ReadOptions, notes: list[str]) -> tuple[pd.DataFrame, str]:
    try:
        original = path.read_text(encoding=options.encoding).rstrip("\x1a")
    except UnicodeError, LookupError:
        advice = f"save it as CSV in UTF-8, or give its encoding, as {option('encoding', 'cp1252')}"
        raise InputError(f"this is not {options.encoding} text; {advice} or utf-16") from None
    if "\0" in original or not original.strip():
        raise InputError("the file has no data, or has null bytes; save it as CSV in UTF-8")
    lines = _COMMENT.sub(_WAS_COMMENT, original).split("\n")
    top = next((at for at, line in enumerate(lines) if line.strip(_WAS_COMMENT + " ")), 0)
    separator = options.separator or _separator(lines[top : top + 400], options.decimal)
    separator = _SEPARATOR_NAMES.get(separator, separator)
    # numpy.savetxt writes its header as a comment. Between spaces, only a lone one counts.
    if (top == 1 or (top and separator != " ")) and re.match(r"\W*\d", lines[top]):
        header = original.split("\n", top)[top - 1].lstrip("# ")
        widths = [len(line.split(separator.strip(" ") or None)) for line in (header, lines[top])]
        lines[top - 1] = header if widths[0] == widths[1] > 1 else lines[top - 1]
    if _WAS_COMMENT in lines:
        notes.append(f"Skipped {lines.count(_WAS_COMMENT):,} comment line(s).")
    return _split(lines, separator), separator


def _split(lines: list[str], separator: str) -> pd.DataFrame:
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise InputError(f'separator must be one character, "tab" or "space"; got {separator!r}')
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    # An empty quoted field is how pandas and R write a missing value alone on its line.
    text = io.StringIO("\n".join("NA" if line == '""' else line for line in lines))
    fields = range(1 + max(line.count(separator) for line in lines))
    as_written = {"dtype": object, "na_filter": False, "skip_blank_lines": False}
    try:
        return pd.read_csv(text, sep=separator, names=fields, skipinitialspace=True, **as_written)
    except pd.errors.ParserError as error:
        raise InputError(f"a quotation mark is never closed ({error})") from None


def _separator(lines: list[str], decimal: str | None) -> str:
    """The first likely character that most rows of numbers hold outside quotation marks."""
    rows = [re.sub(r'"[^"]*"', "x", line).strip(" ") for line in lines if re.search(r"\d", line)]
    rows = rows[len(rows) // 4 :]  # past any title
    words = list(takewhile(re.compile(r"\W*([^\W\d]|$)").match, filter(str.strip, lines)))
    for separator in "\t;|, ":
        # A comma or a space may lie within one number. A header of one name shows that it does.
        has_one_name = words and separator not in words[-1].strip()
        is_within = (has_one_name or decimal == separator) and all(map(decimal_marks, rows))
        is_decimal = separator == "," and all(map(_COMMAS_BETWEEN_SPACES.fullmatch, rows))
        if 2 * sum(separator in row for row in rows) > len(rows) and not (is_within or is_decimal):
            return separator
    return "\x1f"  # a single column

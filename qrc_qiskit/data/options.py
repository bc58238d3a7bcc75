"""What a user can say about an ambiguous file, and how errors ask for it."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import pandas as pd

from ..errors import InputError

WORKBOOKS = (".xlsx", ".xlsm")


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. Each option has a flag and a job-file key of the same name.

    Attributes:
        missing: Further marks of a missing value, such as -99.99. ``"none"`` says there are none.
        decimal: ``"."`` or ``","``.
        separator: The character between fields, ``"tab"`` or ``"space"``.
        dayfirst: Whether 01/02/2024 is in February.
        time: The column of times, or ``"none"`` to take the rows as they stand.
        where: One or more texts ``"COLUMN=VALUE"`` that pick one series from several.
        wide: Read a year-by-month table as one monthly series.
        sheet: The sheet of a workbook.
        encoding: The text encoding.
    """

    missing: str | float | Sequence[str | float] | None = None
    decimal: str | None = None
    separator: str | None = None
    dayfirst: bool | None = None
    time: str | None = None
    where: str | Sequence[str] | None = None
    wide: bool = False
    sheet: str | None = None
    encoding: str = "utf-8-sig"

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f'decimal must be "." or ","; got {self.decimal!r}')


def suited_options(path: str | Path, options: dict[str, Any]) -> dict[str, Any]:
    """Leave out the reading options that mean nothing for a kind of file.

    Args:
        path: The file, of which only the suffix matters.
        options: Fields of :class:`ReadOptions`, such as those that another file was read with.

    Returns:
        The options that can have an effect on this file.
    """
    suffix = Path(path).suffix.lower()
    useless = {"separator", "encoding"} if suffix in WORKBOOKS else {"sheet"}
    suited = {"missing"} if suffix == ".npy" else options.keys() - useless
    return {name: value for name, value in options.items() if name in suited}


def texts(given: Any) -> list[str]:
    """The value of an option that may be absent, single or repeated, as a list of texts."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return list(map(str, given if is_several else [given] * (given is not None)))


def option(name: str, value: object) -> str:
    """How to give an option, in Python and on the command line."""
    flags = " ".join(f"--{name} {shlex.quote(text)}" for text in texts(value))
    if isinstance(value, bool):
        flags = f"--{name}" if value else f"--no-{name}"
    return f"{name}={value!r} ({flags})"


def refuse(cells: pd.Series, bad: pd.Series, fault: str) -> None:
    """Stop at the first bad cell, if there is one, and say where it is."""
    if bad.any():
        line = bad.idxmax()
        raise InputError(f"line {line}: {cells[line]!r} in column {cells.name!r} {fault}")

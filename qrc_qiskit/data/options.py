"""What a user can say about a file whose reading is ambiguous."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """Each has a command-line flag and a job-file key of the same name.

    Attributes:
        missing: Further marks of a missing value, such as -99.99. ``"none"`` says there are none.
        decimal: ``"."`` or ``","``.
        separator: The character between fields, ``"tab"`` or ``"space"``.
        dayfirst: Whether 01/02/2024 is in February.
        time: The column of times, or ``"none"`` to take the rows as they stand.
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

    @property
    def marks(self) -> list[str]:
        """The user's marks of a missing value, as text."""
        given = self.missing
        return (
            []
            if given is None
            else list(map(str, [given] if isinstance(given, str | float | int) else given))
        )


def option(name: str, value: object) -> str:
    """How to give an option, for error messages."""
    flag = (
        {True: f"--{name}", False: f"--no-{name}"}[value]
        if isinstance(value, bool)
        else f"--{name} {value!r}"
    )
    return f"{name}={value!r} ({flag})"

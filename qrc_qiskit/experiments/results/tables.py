"""CSV files that are safe to open in a spreadsheet."""

from pathlib import Path
from typing import Any

import pandas as pd

from ... import storage


def _as_text(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running the text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") else cell


def to_csv(table: pd.DataFrame) -> str:
    """The table without its index."""
    words = table.select_dtypes(include=["object", "string"]).columns
    safe = table.assign(**{name: table[name].map(_as_text) for name in words})
    return safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\n")


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Write :func:`to_csv` atomically."""
    storage.write_bytes(path, to_csv(table).encode())


def series_table(times: pd.Index, targets: list[str], **parts: Any) -> pd.DataFrame:
    """One row for each time. With several targets, each column's name ends in its target's."""
    columns = {"time": times}
    for index, target in enumerate(targets):
        suffix = f" {target}" if len(targets) > 1 else ""
        columns |= {name + suffix: values[:, index] for name, values in parts.items()}
    return pd.DataFrame(columns)

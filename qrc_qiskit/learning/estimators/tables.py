"""The shapes and the column names of what users pass as X and y."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...errors import InputError

Names = list[str] | None


@contextmanager
def as_input_errors() -> Iterator[None]:
    """Around scikit-learn's checks of a user's data, whose ``ValueError`` is the user's mistake."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error)) from error


def names_of(values: Any) -> Names:
    """A data frame's column names, or a series' own name, as text."""
    if hasattr(values, "columns"):
        return list(map(str, values.columns))
    name = getattr(values, "name", None)
    return None if name is None else [str(name)]


def as_table(values: Any) -> Any:
    """Let ``(T,)`` stand for ``(T, 1)``."""
    is_plain = isinstance(values, list | tuple)
    if (np.ndim(values) if is_plain else getattr(values, "ndim", None)) == 1:
        return np.asarray(values)[:, None]
    return values


def in_order(what: str, values: Any, names: Names) -> Any:
    """Targets with their columns in the order of ``names``. Unnamed ones stay as they are."""
    found = names_of(values)
    if found is None or names is None or found == names:
        return values
    if sorted(found) != sorted(names) or len(set(names)) < len(names):
        raise InputError(
            f"{what} has the columns {found}, but the model's targets are {names}; rename them, "
            "or pass an array in the model's order"
        )
    return np.asarray(values)[:, [found.index(name) for name in names]]


def _is_collection(values: Any) -> bool:
    is_ragged = getattr(values, "dtype", None) == np.dtype("O") and np.ndim(values) == 1
    return (isinstance(values, list | tuple) or is_ragged) and len(values) > 0


def holds_arrays(values: Any) -> bool:
    """Whether these are a list of arrays, frames or lists, and not of single values."""
    first = next(iter(values)) if _is_collection(values) else None
    return np.iterable(first) and not isinstance(first, str | bytes)


def holds_sequences(X: Any, *, may_be_flat: bool) -> bool:
    """Whether X is several sequences and not one table.

    Args:
        X: A list of tables and a 3-D array are sequences. A nested list of numbers is a table.
        may_be_flat: Whether a list of 1-D arrays can be sequences of one column. Otherwise they
            are a table's rows, as they also are if each holds one value.
    """
    if not _is_collection(X):
        return getattr(X, "ndim", None) == 3
    with as_input_errors():
        dimensions = np.ndim(first := next(iter(X)))
    is_flat = dimensions == 1 and hasattr(first, "ndim") and any(np.size(one) > 1 for one in X)
    return dimensions > 1 or (is_flat and may_be_flat)


def as_sequences(values: Any) -> list[Any]:
    """Several sequences as a list. Series with differing names are named as trials, not columns."""
    listed = list(values)
    if len({getattr(one, "name", None) for one in listed if not hasattr(one, "columns")}) > 1:
        return [one if hasattr(one, "columns") else np.asarray(one) for one in listed]
    return listed


def one_for_each(what: str, values: Any, sequences: Sequence[Any]) -> list[Any]:
    """Targets, weights or histories that belong to several sequences, as a list."""
    is_array = isinstance(values, np.ndarray) and values.ndim > 1
    if not (holds_arrays(values) or is_array) or len(values) != len(sequences):
        raise InputError(
            f"X holds {len(sequences)} sequences, so {what} must be a list of as many arrays"
        )
    return as_sequences(values)


def end_to_end(sequences: Sequence[np.ndarray], lead: int) -> tuple[np.ndarray, np.ndarray]:
    """Join sequences, each after ``lead`` copies of its first row, which hide the one before.

    Returns:
        The joined rows, and the first and the end row of each sequence in them.
    """
    lengths = np.array([len(sequence) for sequence in sequences])
    ends = (lengths + lead).cumsum()
    padded = [np.pad(sequence, ((lead, 0), (0, 0)), mode="edge") for sequence in sequences]
    return np.concatenate(padded), np.column_stack([ends - lengths, ends])

"""A user's inputs, as the steps that a reservoir takes."""

from typing import Any, NamedTuple

import numpy as np

from .._checks import unit_inputs, whole
from ..errors import InputError


class Series(NamedTuple):
    """Checked inputs, whose columns enter one after another, each as a step of its own.

    Attributes:
        inputs: One for each step.
        rows: The steps after which the reservoir is measured, ascending.
        window: How many steps precede each measurement. None keeps the whole history.
    """

    inputs: np.ndarray
    rows: np.ndarray
    window: int | None

    @classmethod
    def of(cls, v: Any, window: int | None = None, rows: Any = None) -> "Series":
        """From a user's arguments, which count time steps."""
        inputs = unit_inputs(v)
        length, columns = inputs.shape
        if rows is None:
            chosen = np.arange(length)
        else:
            chosen = np.asarray(rows)
            if not (
                chosen.ndim == 1
                and chosen.size
                and chosen.dtype.kind in "iu"
                and 0 <= chosen[0] <= chosen[-1] < length
                and (chosen[1:] > chosen[:-1]).all()
            ):
                raise InputError(f"rows must be increasing whole numbers from 0 to {length - 1}")
            chosen = chosen.astype(np.intp)
        steps = None if window is None else whole("window", window) * columns
        return cls(inputs.ravel(), chosen if columns == 1 else (chosen + 1) * columns - 1, steps)

"""A user's inputs, as the steps that a reservoir takes."""

from typing import Any, NamedTuple

import numpy as np

from .._checks import as_columns, unit_inputs, whole
from ..errors import InputError
from ..reservoirs import Reservoir


def steps_per_row(reservoir: Reservoir, columns: int) -> int:
    """How many steps a reservoir takes to read one row of a series."""
    return columns if reservoir.columns is None else 1


class Series(NamedTuple):
    """Checked inputs, with the steps at which they are read.

    Attributes:
        inputs: One row for each step. Where columns enter one after another, each is a step.
        rows: The steps after which the reservoir is measured, ascending.
        window: How many steps precede each measurement. None keeps the whole history.
    """

    inputs: np.ndarray
    rows: np.ndarray
    window: int | None

    @classmethod
    def of(
        cls, reservoir: Reservoir, v: Any, window: int | None = None, rows: Any = None
    ) -> Series:
        """From a user's arguments, which count time steps."""
        reservoir.require_values()
        inputs = unit_inputs(v) if reservoir.columns is None else as_columns("inputs", v)
        if reservoir.columns not in (None, inputs.shape[1]):
            raise InputError(
                f"the reservoir takes {reservoir.columns} input(s) at each step, and the series "
                f"has {inputs.shape[1]} column(s); time runs along the first axis"
            )
        length, columns = len(inputs), steps_per_row(reservoir, inputs.shape[1])
        inputs = inputs.ravel() if reservoir.columns is None else np.ascontiguousarray(inputs)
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
        return cls(inputs, chosen if columns == 1 else (chosen + 1) * columns - 1, steps)

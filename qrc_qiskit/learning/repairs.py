"""Outliers and shifts of level, which would otherwise set the inputs' range and rule the fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

_NEIGHBOURS = 3  # on each side, so that two outliers in a row are found too
_FAR = 4.5  # times the size that most changes stay below
_SURROUNDINGS = 20
_MOST_OUTLIERS = 0.01  # of the rows
_MOST_SHIFTS = 2
_LEAST_SEASONS = 4


@dataclass(frozen=True)
class Repairs:
    """The rare events of a series that a forecast should not learn from.

    A column with many such events gets no repair, because they then belong to it.

    Attributes:
        outliers: The (row, column) of each value that leaves the course to which the series then
            returns. It counts as missing.
        shifts: The (row, column, size) of each jump after which the series stays at a new level.
            The rows before it are moved to that level.
        last_values: The (row, column, size) of each jump in the last row. Nothing shows yet which
            of the two it is, so the value that was to be expected stands in.
    """

    outliers: tuple[tuple[int, int], ...] = ()
    shifts: tuple[tuple[int, int, float], ...] = ()
    last_values: tuple[tuple[int, int, float], ...] = ()

    @classmethod
    def find(cls, series: np.ndarray, period: int | None, *, is_whole: bool = True) -> "Repairs":
        """Examine a series.

        Args:
            series: ``(rows, columns)``, NaN where a value is missing.
            period: The rows in one season, if the series has seasons.
            is_whole: Whether the series ends here. If not, its last row is left as it is.
        """
        outliers, jumps = [], []
        for column in range(series.shape[1]):
            values = pd.Series(series[:, column]).dropna()
            rows = _outlying_rows(values)
            outliers += [(row, column) for row in rows]
            jumps += [(row, column, size) for row, size in _jumps(values.drop(rows), period)]
        return cls(
            tuple(outliers),
            tuple(jump for jump in jumps if jump[0] < len(series) - 1),
            tuple(jump for jump in jumps if jump[0] == len(series) - 1 and is_whole),
        )

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> "Repairs":
        """Invert ``dataclasses.asdict``."""
        return cls(**{name: tuple(map(tuple, events)) for name, events in record.items()})

    def __call__(self, series: np.ndarray) -> np.ndarray:
        """The repaired series."""
        series = series.copy()
        for row, column in self.outliers:
            series[row, column] = np.nan
        # A gap is filled from its past, but the first row has none.
        series[0] = series[(~np.isnan(series)).argmax(axis=0), np.arange(series.shape[1])]
        for row, column, size in self.last_values:
            series[row, column] -= size
        for row, column, size in self.shifts:
            past, level = series[:row, column], series[row, column]
            # A fall must not make the past of a series such as a count negative.
            if 0 <= np.nanmin(past) <= -size and level >= 0:
                past *= level / (level - size) or 1
            else:
                past += size
        return series


def _far_out(sizes: pd.Series, changes: pd.Series, most: float) -> list[int]:
    """The rows whose size is far beyond the usual changes, unless there are more than ``most``."""
    changes = changes.abs().where(changes != 0)  # a series of counts may sit at zero for long
    far = sizes[sizes > _FAR * changes.quantile(0.9, "lower")]
    if len(far) > 10 * most:
        return []
    # In a stormy stretch of a calm series, a large move is no event.
    nearby = [changes.loc[row - _SURROUNDINGS : row + _SURROUNDINGS] for row in far.index]
    far = far[far > [_FAR * part.quantile(0.9, "lower") for part in nearby]]
    return far.index.tolist() if len(far) <= most else []


def _outlying_rows(values: pd.Series) -> list[int]:
    above_past, above_future = (
        (side - side.rolling(_NEIGHBOURS, min_periods=1, closed="left").median()).sort_index()
        for side in (values, values[::-1])
    )
    above_past = above_past.fillna(above_future)
    sizes = np.minimum(above_past.abs(), above_future.abs())
    sizes = sizes.where(np.sign(above_past) == np.sign(above_future))
    return _far_out(sizes, values.diff(), max(2, _MOST_OUTLIERS * len(values)))


def _jumps(values: pd.Series, period: int | None) -> list[tuple[int, float]]:
    """Changes that lie far from the usual one at that place in the season, and by how much."""
    changes = values.diff()
    if period is None or len(values) < _LEAST_SEASONS * period:
        period = 1
    surprises = changes - changes.groupby(changes.index % period).transform("median")
    # Over a gap, a large change is no surprise.
    sizes = surprises.abs().where(values.index.diff() == 1)
    rounding = 1e-9 * values.abs().max()
    rows = _far_out(sizes, surprises.where(sizes > rounding, 0), _MOST_SHIFTS)
    return [(row, float(surprises[row])) for row in rows]

"""Outliers and shifts of level, which would otherwise set the inputs' range and rule the fit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

_NEIGHBOURS = 3  # on each side, so that two outliers in a row are found too
_FAR = 4.5  # times the size that most changes stay below
_SURROUNDINGS = 20
_MOST_OUTLIERS = 0.01  # of the rows
_MOST_SHIFTS = 2
_LEAST_SEASONS = 4
_LASTING_ROWS = 28  # longer than a holiday
_LASTING_SHARE = 0.6  # of a jump, that must last for it to be a shift
_EVEN_SPACING = 0.04  # Black Friday moves by a week in a year


class Jump(NamedTuple):
    """A change of ``size`` beyond the expected one, by which a series is scaled or else moved."""

    row: int
    column: int
    size: float
    is_scaling: bool = False


@dataclass(frozen=True)
class Repairs:
    """The rare events of a series that a forecast should not learn from.

    Events that are frequent, or that come round regularly, belong to the series and are left alone.

    Attributes:
        outliers: The (row, column) of each value that leaves the course to which the series then
            returns. It counts as missing.
        shifts: The jumps after which the series stays at a new level. The rows before each are
            brought to that level.
        last_values: The jumps in the last row. Nothing shows yet which of the two they are, so the
            value that was to be expected stands in.
    """

    outliers: tuple[tuple[int, int], ...] = ()
    shifts: tuple[Jump, ...] = ()
    last_values: tuple[Jump, ...] = ()

    @classmethod
    def find(cls, series: np.ndarray, period: int | None, *, is_whole: bool = True) -> Repairs:
        """Examine a series.

        Args:
            series: ``(rows, columns)``, NaN where a value is missing.
            period: The rows in one season, if the series has seasons.
            is_whole: Whether the series ends here. If not, its last row is left as it is.
        """
        outliers, jumps = [], []
        for column in range(series.shape[1]):
            values = pd.Series(series[:, column]).dropna()
            rows = _outlying_rows(values, period)
            outliers += [(row, column) for row in rows]
            jumps += _jumps(values.drop(rows), column, period)
        return cls(
            tuple(outliers),
            tuple(jump for jump in jumps if jump.row < len(series) - 1),
            tuple(jump for jump in jumps if jump.row == len(series) - 1 and is_whole),
        )

    @property
    def rows(self) -> list[int]:
        """The row of each event, in order."""
        jumps = (*self.shifts, *self.last_values)
        return sorted([row for row, _ in self.outliers] + [jump.row for jump in jumps])

    def without(self, others: Repairs) -> Repairs:
        """The events of which ``others`` has none of the same kind at the same place."""
        outliers, shifts = set(others.outliers), {shift[:2] for shift in others.shifts}
        return Repairs(
            tuple(cell for cell in self.outliers if cell not in outliers),
            tuple(shift for shift in self.shifts if shift[:2] not in shifts),
            tuple(jump for jump in self.last_values if jump not in others.last_values),
        )

    def __call__(self, series: np.ndarray) -> np.ndarray:
        """The repaired series."""
        series = series.copy()
        for row, column in self.outliers:
            series[row, column] = np.nan
        # A gap is filled from its past, but the first row has none.
        series[0] = series[(~np.isnan(series)).argmax(axis=0), np.arange(series.shape[1])]
        for jump in self.last_values:
            series[jump.row, jump.column] -= jump.size
        for jump in self.shifts:
            past, level = series[: jump.row, jump.column], series[jump.row, jump.column]
            if jump.is_scaling:
                past *= level / (level - jump.size)
            else:
                past += jump.size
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


def spacing_of_peaks(series: np.ndarray) -> int | None:
    """The rows between sharp peaks or dips that come at even intervals, if a column has them."""
    for column in series.T:
        for rows in _peaks_and_dips(pd.Series(column).dropna()):
            if spacing := _even_spacing(rows):
                return spacing
    return None


def _peaks_and_dips(values: pd.Series) -> tuple[set[int], set[int]]:
    above_past, above_future = (
        (side - side.rolling(_NEIGHBOURS, min_periods=1, closed="left").median()).sort_index()
        for side in (values, values[::-1])
    )
    above_past = above_past.fillna(above_future)
    sizes = np.minimum(above_past.abs(), above_future.abs())
    sizes = sizes.where(np.sign(above_past) == np.sign(above_future))
    rows = _far_out(sizes, values.diff(), max(2, _MOST_OUTLIERS * len(values)))
    peaks = {row for row in rows if above_past[row] > 0}
    return peaks, set(rows) - peaks


def _even_spacing(rows: set[int]) -> int | None:
    gaps = np.diff(sorted(row for row in rows if row - 1 not in rows))
    is_even = len(gaps) > 1 and np.isclose(gaps, np.median(gaps), rtol=_EVEN_SPACING).mean() > 0.5
    return round(np.median(gaps)) if is_even else None


def _outlying_rows(values: pd.Series, period: int | None) -> list[int]:
    """The peaks and dips that do not come round again."""
    return sorted(
        row
        for rows in _peaks_and_dips(values)
        if not _even_spacing(rows)
        for row in rows
        if not (period and (row - period in rows or row + period in rows))
    )


def _jumps(values: pd.Series, column: int, period: int | None) -> list[Jump]:
    """Changes that lie far from the usual one at that place in the season, and that last."""
    changes = values.diff()
    if period is None or len(values) < _LEAST_SEASONS * period:
        period = 1
    surprises = changes - changes.groupby(changes.index % period).transform("median")
    # Over a gap, a large change is no surprise.
    sizes = surprises.abs().where(values.index.diff() == 1)
    rounding = 1e-9 * values.abs().max()
    level, found = surprises.fillna(0).cumsum(), []
    rows = _far_out(sizes, surprises.where(sizes > rounding, 0), _MOST_SHIFTS)
    ends = [0, *rows, values.index[-1] + 1]  # each level is compared only with its neighbours
    for start, row, end in zip(ends, rows, ends[2:], strict=False):
        before = level.loc[start : row - 1].tail(_LASTING_ROWS)
        after = level.loc[row : end - 1].head(_LASTING_ROWS)
        size = float(surprises[row])
        is_lasting = (after.median() - before.median()) / size > _LASTING_SHARE
        # A series such as a count that stops at zero has no new level for its past.
        has_stopped = values.min() == 0 and len(after) > 1 and not values.loc[row:].any()
        if is_lasting and not has_stopped:
            found.append(
                Jump(row, column, size, _is_scaling(values.loc[start : end - 1], row, size, period))
            )
    return found


def _is_scaling(values: pd.Series, row: int, size: float, period: int) -> bool:
    """Whether a series that is never negative has been multiplied, its usual changes included."""
    level = values[row]
    if values.min() < 0 or min(level, level - size) <= 0:
        return False
    if values.loc[: row - 1].min() + size <= 0:  # moving the past would make it negative
        return True
    changes = values.diff().abs()
    after = changes.loc[row + 1 : row + max(period, _LASTING_ROWS)]
    seasons_back = period * (len(after) // period + 1)
    before = changes.reindex(after.index - seasons_back)
    if min(len(after), before.count()) < _NEIGHBOURS or not (
        after.mean() > 0 and before.mean() > 0
    ):
        return False
    return bool(np.log(after.mean() / before.mean()) / np.log(level / (level - size)) > 0.5)

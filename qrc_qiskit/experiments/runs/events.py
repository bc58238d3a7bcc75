"""Notes that name a series' outliers and shifts of level, and say what was done about each."""

import pandas as pd

from ...learning import Repairs, spacing_of_peaks
from ..jobs.setups import Setup, is_repaired
from ..jobs.timelines import when

_MOST_NAMED = 5


def describe_repairs(repairs: Repairs, frame: pd.DataFrame) -> list[str]:
    """Each repaired value of a series, and what was done about it."""

    def named(row: int, column: int) -> str:
        return f"{frame.iloc[row, column]:g} in {frame.columns[column]!r} {when(frame.index, row)}"

    outliers, others = repairs.outliers[:_MOST_NAMED], len(repairs.outliers) - _MOST_NAMED
    return [
        *(f"the outlier {named(*cell)} counts as missing" for cell in outliers),
        *[f"so do {others:,} more"] * (others > 0),
        *(
            f"the level shifts by {shift.size:+.3g} to {named(*shift[:2])}, and the rows before "
            f"are {'scaled' if shift.is_scaling else 'moved'} to the new level"
            for shift in repairs.shifts
        ),
        *(
            f"the last value, {named(*jump[:2])}, may be an outlier, and the expected one stands in"
            for jump in repairs.last_values
        ),
    ]


def event_notes(setup: Setup) -> list[str]:
    """Which outliers, shifts and regular peaks a run found, and where it repaired them."""
    if setup.job.data.inputs:
        return _unrepaired_notes(setup)
    return _repair_notes(setup) + _peak_notes(setup) if is_repaired(setup.job) else []


def _count_and_first(setup: Setup, rows: list[int]) -> str:
    first = when(setup.source.times, rows[0])
    return f"{len(rows):,} outlier(s) or shift(s) of level, the first {first}"


def _unrepaired_notes(setup: Setup) -> list[str]:
    rows = Repairs.find(setup.source.dataset.series, setup.period).rows
    if not rows:
        return []
    return [
        f"The series has {_count_and_first(setup, rows)}. With inputs, which may explain them, "
        "none is repaired; blank any value that is a fault, because it can spoil the fit."
    ]


def _repair_notes(setup: Setup) -> list[str]:
    source, notes = setup.source, []
    frame = pd.DataFrame(source.dataset.series, source.times, source.inputs)
    if early := describe_repairs(setup.repairs, frame):
        notes.append(f"Before the test part, {'; '.join(early)}.")
    # The whole series can also reveal an event before the test part, so rows cannot divide them.
    further = setup.repairs_of_whole.without(setup.repairs)
    if further.rows and setup.job.data.horizon:
        notes.append(
            "The test part is scored as it stands. For the forecast past the end, "
            f"{'; '.join(describe_repairs(further, frame))}."
        )
    elif further.rows:
        notes.append(f"The scores include {_count_and_first(setup, further.rows)}.")
    if notes:
        notes.append("To take the series as it stands, set repair = false (--no-repair).")
    return notes


def _peak_notes(setup: Setup) -> list[str]:
    spacing = spacing_of_peaks(setup.source.dataset.series)
    if spacing is None or (setup.period and setup.period % spacing == 0):
        return []
    return [
        f"The series has a sharp peak or dip about every {spacing:,} rows, which the model "
        "does not foresee. If the training part holds two such seasons, give that as period."
    ]

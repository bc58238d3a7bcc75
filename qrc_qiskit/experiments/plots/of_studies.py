"""A study's errors, and the diagnostics of its reservoir."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..._checks import one_of
from ..results.findings import variant_in_words
from ..results.of_study import StudyResult, as_table, variant_keys, varying_keys
from .pens import Pen, as_text
from .selections import OWN_SHOTS, all_rows, at_longest, at_shots, column

_MARKERS = "os^vDP<>"
_WIDE_RANGE = 8  # the ratio of a sweep's ends from which its axis is logarithmic


def _curves(table: pd.DataFrame, keys: list[str]) -> Iterator[tuple[pd.DataFrame, str, str, str]]:
    """The rows for each value of these keys, with a name, a colour and a marker."""
    groups = (
        [rows for _, rows in table.groupby(keys, dropna=False, sort=False)] if keys else [table]
    )
    for index, (rows, marker) in enumerate(zip(groups, cycle(_MARKERS), strict=False)):
        name = variant_in_words(rows.iloc[0], keys) or "measured, 95% interval"
        yield rows, name, f"C{index % 10}", marker


def plot_error_against_shots(
    ax: Axes, result: Any, *, label: str | None = None, color: Any = None
) -> None:
    """Each variant's test NMSE at the longest training length, with the planner's prediction.

    Args:
        ax: The axes to draw on.
        result: A study's result, or any rows of its table.
        label: Names these lines in the legend.
        color: One colour for them all.
    """
    pen, table = Pen(ax, label, color), at_longest(all_rows(result))
    for index, (rows, name, usual, marker) in enumerate(_curves(table, varying_keys(table))):
        pen.points(rows["shots"], rows["test_nmse"], rows["test_nmse_ci"], name, usual, marker)
        finite, name = rows[np.isfinite(rows["shots"])], "predicted from a pilot" * (not index)
        pen.line(finite["shots"], finite["predicted_nmse"], ":", name or None, usual)
    pen.finish("shots per step", "test NMSE", "xy")
    pen.ticks_at(table["shots"])


def plot_sweep(
    ax: Axes,
    result: Any,
    key: str,
    measure: str = "test_nmse",
    shots: Any = OWN_SHOTS,
    *,
    label: str | None = None,
    color: Any = None,
) -> None:
    """One figure against a swept key, with a line for each value of the other keys.

    Args:
        ax: The axes to draw on.
        result: A study's result, or any rows of its table.
        key: The swept key, such as ``"time"``.
        measure: Any column, such as ``"risk_bound"`` or ``"memory_capacity"``, at the longest
            training length.
        shots: One of the study's counts, or None for infinitely many. By default it is the job's
            own, or the largest finite one in a table.
        label: Names these lines in the legend.
        color: One colour for them all.

    Raises:
        InputError: If the study has no such key, column or number of shots.
    """
    pen, table = Pen(ax, label, color), at_shots(at_longest(all_rows(result)), result, shots)
    one_of("swept key", key, variant_keys(table))
    one_of("column", measure, list(table))
    table = table[table[key].notna()]
    is_numeric = table[key].dtype.kind in "if"
    places = table[key] if is_numeric else ax.xaxis.convert_units(_as_categories(ax, table[key]))
    table = table.assign(place=places).sort_values("place", kind="stable")
    others = [other for other in varying_keys(table) if other != key]
    # A key that only follows from the swept one, as qubits from a circuit's file, makes no lines.
    others = [other for other in others if table.groupby(key)[other].nunique().max() > 1]
    curves = list(_curves(table, others))
    for index, (rows, name, usual, marker) in enumerate(curves):
        aside = 0 if is_numeric else 0.5 * ((index + 0.5) / len(curves) - 0.5)
        margins = column(rows, f"{measure}_ci")
        pen.points(
            rows["place"] + aside, rows[measure], margins, name, usual, marker + "-" * is_numeric
        )
    is_wide = is_numeric and 0 < _WIDE_RANGE * table[key].min() <= table[key].max()
    pen.finish(key, measure.replace("_", " ").replace("nmse", "NMSE"), "x" * bool(is_wide))
    if table[measure].min() >= 0 > ax.get_ylim()[0]:  # an interval may pass what is possible
        ax.set_ylim(bottom=0, auto=None)
    if not is_numeric:
        ax.margins(x=0.25)
    elif table[key].nunique() <= _WIDE_RANGE:
        values = table[key].unique()
        ax.set_xticks(values, [f"{value:g}" for value in values])


def _as_categories(ax: Axes, values: pd.Series) -> list[str]:
    names = [as_text(value) for value in values]
    ax.xaxis.update_units(names)
    return names


def plot_eigentasks(
    ax: Axes, result: dict[str, Any], *, label: str | None = None, color: Any = None
) -> None:
    """The signal-to-noise ratio of each orthogonal combination of features."""
    pen, result = Pen(ax, label, color), StudyResult.of(result)
    ratios = np.array(result.eigentasks["eigentasks"])
    visible = ratios[ratios > 1e-6]
    pen.line(np.arange(1, len(visible) + 1), visible, "o-", f"at {result.shots:,} shots", "C0")
    ax.axhline(1, linestyle=":", **pen.style("noise level", "black"))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    pen.finish("eigentask", "signal-to-noise ratio", "y")


def plot_capacities(
    ax: Axes, rows: Sequence[dict[str, Any]], *, label: str | None = None, color: Any = None
) -> None:
    """Capacities against shots, from a study's ``diagnostics["capacities"]``."""
    pen, table = Pen(ax, label, color), as_table(rows)
    pen.line(table["shots"], table["memory"], "o-", "memory", "C0")
    pen.line(table["shots"], table["nonlinear"], "s--", "non-linear, degrees 2 and 3", "C1")
    pen.finish("shots per step", "capacity, corrected for chance", "x")
    pen.ticks_at(table["shots"])


def plot_forgetting(
    ax: Axes, diagnostics: dict[str, Any], *, label: str | None = None, color: Any = None
) -> None:
    """The empirical echo-state and fading-memory curves, from a study's ``diagnostics``."""
    pen = Pen(ax, label, color)
    for name, *look in (
        ("echo_state", "-", "distance between two initial states", "C0"),
        ("fading_memory", "--", "change in a Z from one input", "C1"),
    ):
        pen.line(range(len(diagnostics[name])), np.clip(diagnostics[name], 1e-16, None), *look)
    pen.finish("steps", "largest over trials", "y")

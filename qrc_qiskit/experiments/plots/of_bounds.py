"""A study's risks and gaps, beside their bounds."""

import math
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ..results.of_study import StudyResult
from ..results.verdicts import rounded
from .pens import Pen
from .selections import OWN_SHOTS, at_longest, at_shots, column, loss_in_words, own_rows

_CERTIFICATES = (
    ("risk_bound", "v-", "certificate at these shots", "C2"),
    ("shot_bound", "s--", "ideal bound + price of shots", "C3"),
    ("ideal_bound", "d:", "ideal bound (infinite shots)", "C1"),
)
_PAPERS = (
    ("printed_gap", "x:", "paper, as printed (no bound)", "black"),
    ("paper_gap", "^-", "paper, corrected, with shots", "C4"),
    ("paper_ideal_gap", "+--", "paper, corrected, ideal map", "C5"),
)
_THIN: dict[str, Any] = {"markersize": 4, "linewidth": 1.1}


def _measured_risk(pen: Pen, rows: pd.DataFrame) -> None:
    margins = rows["test_risk_ci"]
    pen.points(rows["shots"], rows["test_risk"], margins, "measured, 95% interval", "C0")


def _with_measured_gap(pen: Pen, result: Any, shots: Any) -> pd.DataFrame:
    """Draw the gap, which may be negative, on an axis that is linear near zero."""
    rows = at_shots(every := own_rows(result), result, shots)
    pen.points(rows["train_steps"], rows["gap"], rows["gap_ci"], "measured, 95% interval", "C0")
    smallest = (every["gap"].abs() + every["gap_ci"].fillna(0)).min()
    pen.ax.set_yscale("symlog", linthresh=10 ** math.ceil(math.log10(smallest or 1)))
    return rows


def plot_risk_against_shots(
    ax: Axes, result: Any, *, label: str | None = None, color: Any = None
) -> None:
    """The central figure: the measured risk against shots, under its three bounds.

    Each number of shots has its own readout, at the longest training length. The ideal bound is
    that readout's at infinitely many shots, so it moves with the shots too.

    Args:
        ax: The axes to draw on.
        result: A study's result, or the rows of one variant from its table.
        label: Names these lines in the legend.
        color: One colour for them all.
    """
    pen, rows = Pen(ax, label, color), at_longest(own_rows(result))
    _measured_risk(pen, rows)
    for name, *look in _CERTIFICATES:
        pen.line(rows["shots"], column(rows, name), *look, **_THIN)
    if not math.isnan(constant := column(rows, "constant_risk").mean()):
        ax.axhline(constant, linewidth=0.8, linestyle="-.", **pen.style("best constant", "0.4"))
    pen.finish("shots per step", f"risk ({loss_in_words(result)})", "xy")
    pen.ticks_at(rows["shots"])


def plot_paper_against_shots(
    ax: Axes, result: Any, *, label: str | None = None, color: Any = None
) -> None:
    """The paper's bounds for the same readouts, each added to the training risk.

    The arguments are those of :func:`plot_risk_against_shots`. From a result and without a label,
    the plot also says how far above the risk the bound lies, and by which factors.
    """
    pen, rows = Pen(ax, label, color), at_longest(own_rows(result))
    _measured_risk(pen, rows)
    for name, *look in _PAPERS:
        pen.line(rows["shots"], rows["train_risk"] + column(rows, name), *look, **_THIN)
    pen.finish("shots per step", f"risk ({loss_in_words(result)})", "xy")
    pen.ticks_at(rows["shots"])
    if label is None and not isinstance(result, pd.DataFrame):
        _explain_distance(ax, StudyResult.of(result), rows)


def _explain_distance(ax: Axes, result: StudyResult, rows: pd.DataFrame) -> None:
    if not (factors := result.bounds.get("factors")):
        return
    shots = f"{result.shots:,}" if result.shots else "\N{INFINITY}"
    lines = [
        f"At {shots} shots, the bound is {rounded(math.prod(factors.values()))} times the risk:"
    ]
    lines[0] = "For the first seed:\n" * (result.readouts > 1) + lines[0]
    lines += [
        f"\N{MULTIPLICATION SIGN} {rounded(size)}  {cause}" for cause, size in factors.items()
    ]
    between = math.sqrt(rows["test_risk"].max() * rows["paper_ideal_gap"].min())
    place: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "va": "center", "fontsize": 7.5}
    ax.text(0.03, between, "\n".join(lines), **place).set_in_layout(False)


def plot_gap_against_steps(
    ax: Axes, result: Any, shots: Any = OWN_SHOTS, *, label: str | None = None, color: Any = None
) -> None:
    """The gap between risk and training risk, under what each certificate allows.

    A bound on the risk, less the training risk, bounds the gap from above.

    Args:
        ax: The axes to draw on.
        result: A study's result, or the rows of one variant from its table.
        shots: One of the study's counts, or None for infinitely many. By default it is the job's
            own, or the largest finite one in a table.
        label: Names these lines in the legend.
        color: One colour for them all.
    """
    rows = _with_measured_gap(pen := Pen(ax, label, color), result, shots)
    for name, *look in (
        *_CERTIFICATES[:2],
        ("training_bound", "p-.", "training series alone", "C6"),
    ):
        allowed = column(rows, name) - rows["train_risk"]
        pen.line(rows["train_steps"], allowed, *look, **_THIN)
    pen.finish("training steps", f"gap ({loss_in_words(result)})", "x")
    pen.ticks_at(rows["train_steps"])


def plot_paper_against_steps(
    ax: Axes, result: Any, shots: Any = OWN_SHOTS, *, label: str | None = None, color: Any = None
) -> None:
    """The same gap under the paper's bounds. Arguments as in :func:`plot_gap_against_steps`."""
    rows = _with_measured_gap(pen := Pen(ax, label, color), result, shots)
    for name, *look in _PAPERS:
        pen.line(rows["train_steps"], column(rows, name), *look, **_THIN)
    pen.finish("training steps", f"gap ({loss_in_words(result)})", "x")
    pen.ticks_at(rows["train_steps"])


def plot_bounds_against_qubits(
    ax: Axes, result: dict[str, Any], *, label: str | None = None, color: Any = None
) -> None:
    """How the paper's formulas grow, if contraction and weights stayed as they are."""
    pen, curves = Pen(ax, label, color), pd.DataFrame(result["bounds"]["by_qubits"])
    pen.line(curves["qubits"], curves["as_printed"], *_PAPERS[0][1:], **_THIN)
    pen.line(curves["qubits"], curves["ideal"], *_PAPERS[2][1:], **_THIN)
    pen.finish("qubits", "gap in risk", "y")

"""The figures of a study's report."""

import math
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from .. import plots
from ..plots.selections import OWN_SHOTS, at_longest, at_shots, own_rows
from ..results.findings import OWN_RESERVOIRS
from ..results.of_study import (
    PAPER_COLUMNS,
    Study,
    StudyResult,
    as_table,
    variant_keys,
    varying_keys,
)
from ..results.verdicts import shots_in_words
from .charts import HALF, Chart

_CERTIFICATES = ["risk_bound", "ideal_bound", "shot_bound", "training_bound"]
_MOST_CURVES = 12  # a legend of more would crowd out its plot


def _with_keys(table: pd.DataFrame, *figures: str) -> pd.DataFrame:
    return table[[*variant_keys(table), "shots", "train_steps", *figures]]


def _has_papers(rows: pd.DataFrame) -> bool:
    return bool(rows[PAPER_COLUMNS].notna().any(axis=None))


def _margins(result: StudyResult) -> str:
    over = "reservoirs" if result.reservoir_seeds > 1 else "seeds"
    means = f"Intervals are over {over}, and a curve is the mean of the seeds' own bounds."
    return " ".join([means] * (result.readouts > 1) + [OWN_RESERVOIRS] * ("shots" in result.swept))


def _risk_against_shots(result: StudyResult) -> Chart:
    rows = at_longest(own_rows(result))
    caption = (
        f"Risk against shots after {result.headline.train_steps:,} training steps. Each number of "
        "shots has its own readout. The ideal bound is that readout's at infinitely many shots; "
        "adding the price of shots bounds it as it really runs, and the certificate does so "
        "directly. For one readout, each bound holds with probability "
        f"{100 * (1 - result.certificate.delta):g}%. "
        f"{result.certificate.covers} {_margins(result)} "
    )
    panels = [partial(plots.plot_risk_against_shots, result=result)]
    if _has_papers(rows):
        panels.append(partial(plots.plot_paper_against_shots, result=result))
        caption += "On the right are the paper's bounds, added to the training risk. "
    if rows["paper_bound"].isna().all():
        caption += f"The paper's bound with shots is {result.bounds['summary']['with_shots']}."
    figures = (
        "test_risk",
        "test_risk_ci",
        *_CERTIFICATES,
        "constant_risk",
        "train_risk",
        *PAPER_COLUMNS,
    )
    return Chart(caption, [panels], _with_keys(rows, *figures), (11 if panels[1:] else 8, 4.6))


def _in_a_row(plot: Any, result: StudyResult, shown: list[float], shots: float, ax: Axes) -> None:
    """One of a row of panels, which share their vertical axis and one legend."""
    plot(ax, result, shots)
    ax.set_title(shots_in_words(shots), fontsize="medium")
    if shots != shown[0]:
        ax.set_ylabel("")
    if (legend := ax.get_legend()) and shots != shown[-1]:
        legend.remove()
    elif legend:
        legend.set_loc("center left")
        legend.set_bbox_to_anchor((1.02, 0.5))


def _gap_against_steps(result: StudyResult) -> Chart:
    rows = own_rows(result)
    counts = sorted(rows["shots"].unique())
    own = result.shots if counts[0] < (result.shots or math.inf) < counts[-1] else None
    shown = sorted({counts[0], own or counts[len(counts) // 2], counts[-1]})
    kinds = [plots.plot_gap_against_steps, *[plots.plot_paper_against_steps] * _has_papers(rows)]
    panels = [[partial(_in_a_row, plot, result, shown, shots) for shots in shown] for plot in kinds]
    caption = (
        "The gap between test risk and training risk, and each bound on the risk less the training "
        f"risk. The axis is linear near zero. {_margins(result)}"
    )
    if rows["training_bound"].notna().any():
        caption += (
            " The bound from the training series alone is on the average of the readouts that were "
            "fitted as that series went by."
        )
    figures = "gap", "gap_ci", "train_risk", *_CERTIFICATES, "averaged_risk", *PAPER_COLUMNS
    table = _with_keys(rows[rows["shots"].isin(shown)], *figures)
    return Chart(caption, panels, table, (5 + 2 * len(shown), 3.4 * len(kinds)), "row")


def _neighbours(table: pd.DataFrame, result: StudyResult, free: str | None) -> pd.DataFrame:
    """All rows if their curves are few; otherwise those that differ from the leading in one key."""
    keys = [key for key in varying_keys(table) if key != free]
    if not keys or len(table[keys].drop_duplicates()) <= _MOST_CURVES:
        return table
    leading = result.headline
    same = [
        table[key].isna() if leading[key] is None else table[key] == leading[key] for key in keys
    ]
    return table[pd.concat(same, axis=1).all(axis=1)]


def _sweeps(study: Study) -> dict[str, Chart]:
    result, longest = study.result, at_longest(study.table)
    own, charts = at_shots(longest, result, OWN_SHOTS), {}
    measures = ["test_nmse", *["memory_capacity"] * ("memory_capacity" in own)]
    for key in varying_keys(own):
        rows = _neighbours(own, result, key)
        if rows[key].nunique() > 1:
            charts[f"sweep-{key}"] = Chart(
                f"Against {key}, at {shots_in_words(result.shots)} and the longest training.",
                [
                    [partial(plots.plot_sweep, result=rows, key=key, measure=one)]
                    for one in measures
                ],
                _with_keys(rows, *(one + suffix for one in measures for suffix in ("", "_ci"))),
                (HALF[0], HALF[1] * len(measures)),
            )
    rows = _neighbours(longest, result, None)
    charts["error-against-shots"] = Chart.single(
        "Test error against shots, at the longest training length.",
        _with_keys(rows, "test_nmse", "test_nmse_ci", "predicted_nmse"),
        *(plots.plot_error_against_shots, rows),
    )
    return charts


def _diagnostics(result: StudyResult) -> dict[str, Chart]:
    charts, found = {}, result.diagnostics
    if (by_qubits := pd.DataFrame(result.bounds["by_qubits"])).iloc[0].count() > 1:
        charts["bounds-against-qubits"] = Chart.single(
            "The formulas against qubits, if K, r, the weights and the longest training length "
            "stayed as they are.",
            by_qubits,
            *(plots.plot_bounds_against_qubits, result),
        )
    if ratios := result.eigentasks["eigentasks"]:
        resolved = result.eigentasks["resolved"][str(result.shots)]
        charts["eigentasks"] = Chart.single(
            f"{resolved} combinations of features rise above the shot noise.",
            pd.DataFrame({"eigentask": range(1, len(ratios) + 1), "signal_to_noise": ratios}),
            *(plots.plot_eigentasks, result),
        )
    if not found:
        return charts
    curves = pd.DataFrame({name: found[name] for name in ("echo_state", "fading_memory")})
    return charts | {
        "floors": Chart.single(
            "Shots to tell apart two histories that differ in one input, from the final state of "
            "the noiseless reservoir with its whole history.",
            pd.DataFrame(found["floors"]).reset_index(names="delay"),
            *(plots.plot_floors, found["floors"]),
        ),
        "capacities": Chart.single(
            "What a linear readout of the Z's recovers, without device noise.",
            as_table(found["capacities"]),
            *(plots.plot_capacities, found["capacities"]),
        ),
        "forgetting": Chart.single(
            "Observed forgetting. These curves prove nothing; the paper's bounds use a proof.",
            curves.reset_index(names="steps"),
            *(plots.plot_forgetting, found),
        ),
    }


def study_charts(study: Study) -> dict[str, Chart]:
    """Each figure by its file's name."""
    return {
        "risk-against-shots": _risk_against_shots(study.result),
        "gap-against-steps": _gap_against_steps(study.result),
        **_sweeps(study),
        **_diagnostics(study.result),
    }

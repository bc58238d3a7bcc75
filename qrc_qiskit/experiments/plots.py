"""Plots. Each draws on the axes that it is given."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator, NullFormatter

from ..data import next_times
from .results.of_run import ClosedLoop, Run, RunResult
from .results.of_study import StudyResult
from .results.verdicts import BASELINE_NAMES
lazy from ..pac import Experiment

_SHOWN_STEPS = 150


def _label(ax: Axes, x: str, y: str, log: str = "", legend: bool = True, columns: int = 2) -> None:
    # A pair of dollar signs in a user's column name would be read as mathematics.
    ax.set(xlabel=x, ylabel=y.replace("$", r"\$"))
    for name in log:
        ax.set(**{f"{name}scale": "log"})
    if "x" in log:
        ax.xaxis.set_minor_formatter(NullFormatter())
    ax.grid(alpha=0.25)
    if legend and ax.get_legend_handles_labels()[0]:
        ax.legend(
            loc="lower left",
            bbox_to_anchor=(0, 1.01),
            ncols=columns,
            frameon=False,
            fontsize="small",
        )


def _numbers(rows: Sequence[dict[str, Any]], name: str) -> np.ndarray:
    return np.array([row[name] for row in rows], dtype=float)


def _line(ax: Axes, rows: Sequence[dict[str, Any]], x: str, y: str, style: str, label: str) -> None:
    if np.isfinite(values := _numbers(rows, y)).any():
        ax.plot(_numbers(rows, x), values, style, label=label)


def _on_axis(ax: Axes, times: pd.Index) -> np.ndarray:
    """Times for the horizontal axis, as the file's own clock shows them."""
    times = times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
    if isinstance(times, pd.DatetimeIndex):
        ax.xaxis.set_major_locator(locator := AutoDateLocator())
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        times = times.tz_localize(None)
    return times.to_numpy()


def plot_predictions(ax: Axes, run: Run, target: int = 0) -> None:
    """The end of the test part. The band spans 90% of the errors before the test part."""
    source, dataset = run.setup.source, run.setup.dataset
    lead = int(dataset.forecast)  # a forecast's truth is the next row, which the last one lacks
    end = len(dataset.series) - lead
    shown = np.arange(max(dataset.validation_end, end - _SHOWN_STEPS), end)
    times, predictions = _on_axis(ax, source.times[shown + lead]), run.predictions[:, target]
    errors = np.abs(predictions - dataset.truth[:, target])[
        run.model.warmup : dataset.validation_end
    ]
    band, values = np.nanquantile(errors, 0.9), predictions[shown]
    ax.plot(times, dataset.truth[shown, target], color="black", linewidth=1, label="truth")
    ax.plot(times, values, color="C0", linewidth=1.2, label="one-step prediction")
    ax.fill_between(
        times,
        values - band,
        values + band,
        color="C0",
        alpha=0.2,
        linewidth=0,
        label="90% of training errors",
    )
    _label(ax, "time", source.targets[target][:45])


def plot_outlook(ax: Axes, run: Run, target: int = 0) -> None:
    """The values after the series' end, with their intervals."""
    source, ahead = run.setup.source, run.outlook
    assert ahead is not None
    past, level = slice(-max(40, 4 * len(ahead.values)), None), run.setup.job.data.interval
    before, after, name = source.times[past], next_times(source.times, len(ahead.values)), "time"
    if after is None:
        before, after = pd.RangeIndex(1 - len(before), 1), pd.RangeIndex(1, len(ahead.values) + 1)
        name = "steps after the last row"
    series = source.dataset.series[past, target]
    ax.plot(_on_axis(ax, before), series, color="black", linewidth=1, label="series")
    times, values = _on_axis(ax, after), ahead.values[:, target]
    margins = [values - ahead.lower[:, target], ahead.upper[:, target] - values]
    ax.errorbar(
        times,
        values,
        margins,
        fmt=".-",
        color="C1",
        ecolor="#f5c396",
        label=f"closed-loop forecast, {100 * level:g}% interval",
    )
    _label(ax, name, source.targets[target][:45])


def _model_name(trust: list[float]) -> str:
    """A forecast that leans on a naive rule is not credited to the reservoir."""
    least, most = f"{min(trust):.0%}", f"{max(trust):.0%}"
    if least == "100%":
        return "quantum reservoir"
    return f"forecast ({least if least == most else f'{least} to {most}'} reservoir)"


def plot_horizon(ax: Axes, loop: dict[str, Any]) -> None:
    """Each model's closed-loop test error against the steps ahead, from ``closed_loop``."""
    loop = ClosedLoop.of(loop)
    steps = np.arange(1, len(loop.nmse) + 1)
    low, high = np.array([ends or [None, None] for ends in loop.nmse_interval], dtype=float).T
    ax.fill_between(steps, low, high, color="C0", alpha=0.15, linewidth=0)
    ours, alone = (np.array(loop[key], dtype=float) for key in ("nmse", "unshrunk_nmse"))
    label = f"{_model_name(loop.trust)}, 95% interval"
    ax.plot(steps, ours, "C0.-", linewidth=2, zorder=3, label=label)
    if min(loop.trust) < 1:
        ax.plot(steps, alone, "C0:", label="the reservoir alone")
    for index, (name, scores) in enumerate(loop.baselines.items(), start=1):
        errors = np.array(scores, dtype=float)
        ax.plot(steps, errors, color=f"C{index}", linewidth=1, label=BASELINE_NAMES[name])
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    _label(ax, "steps ahead", "test NMSE", "y" * bool(np.nanmin(ours) > 0), columns=4)


def plot_scores(ax: Axes, result: dict[str, Any]) -> None:
    """The reservoir beside the baselines and the controls, each with its 95% interval."""
    result = RunResult.of(result)
    names = BASELINE_NAMES | {
        "reservoir": _model_name([result.trust]),
        "unshrunk": "the reservoir alone",
        "dephased": "alone, dephased, noiseless",
        "coherent": "alone, coherent, noiseless",
        "lags_only": "the hybrid's lags alone",
    }
    scores = {"reservoir": result.test_nmse, **result.baselines}
    if result.trust < 1:
        scores["unshrunk"] = result.own_nmse
    scores |= result.controls
    ends = (result.nmse_intervals or {}) | {"reservoir": result.test_nmse_interval}
    values = np.array(list(scores.values()))
    limits = np.array([ends.get(name) or [None, None] for name in scores], dtype=float).T
    margins = np.nan_to_num(np.abs(limits - values), posinf=0)
    labels = [f"{names[name]}: {score:.3g}" for name, score in scores.items()]
    ax.errorbar(values, labels, xerr=margins, fmt="o", color="0.45", capsize=3)
    ax.errorbar(values[:1], labels[:1], xerr=margins[:, :1], fmt="o", color="C0", capsize=3)
    ax.invert_yaxis()
    ax.xaxis.set_major_locator(MaxNLocator(4))
    is_wide = 0 < 20 * values.min() < values.max()
    _label(ax, "test NMSE (lower is better)", "model", "x" * bool(is_wide), legend=False)


def plot_error_against_shots(ax: Axes, result: dict[str, Any]) -> None:
    """At the longest training length, for each variant, with the planner's prediction."""
    result = StudyResult.of(result)
    rows = [row for row in result.rows if row.train_steps == result.rows[-1].train_steps]
    variants = dict.fromkeys(row.variant for row in rows)
    naming = "{} qubits, degree {}, {}" if len(variants) > 1 else "measured, 95% interval"
    for index, variant in enumerate(variants):
        chosen = [row for row in rows if row.variant == variant]
        finite, colour, is_named = [row for row in chosen if row.shots], f"C{index % 10}", not index
        x, y, margin = (_numbers(finite, key) for key in ("shots", "test_nmse", "test_nmse_ci"))
        ax.errorbar(x, y, margin, fmt="o", color=colour, capsize=3, label=naming.format(*variant))
        _line(
            ax, finite, "shots", "predicted_nmse", f"{colour}-", "predicted from a pilot" * is_named
        )
        for row in chosen[len(finite) :]:
            label = "infinitely many shots" * is_named
            ax.axhline(row.test_nmse, color=colour, linestyle=":", label=label)
    _label(ax, "shots per step", "test NMSE", "xy")


def plot_gap_against_steps(ax: Axes, result: dict[str, Any]) -> None:
    """The measured gap at the job's shots, beside the bounds on it."""
    result = StudyResult.of(result)
    rows = [row for row in result.own_rows if row["shots"] == result.shots]
    steps, gaps, margins = (_numbers(rows, name) for name in ("train_steps", "gap", "gap_ci"))
    ax.errorbar(
        steps, np.abs(gaps), margins, fmt="o-", capsize=3, label="measured |gap|, 95% interval"
    )
    certified = [row | {"allowed": row["certificate"] - row["train_risk"]} for row in rows]
    _line(ax, certified, "train_steps", "allowed", "C2s-", "certificate less training risk")
    curves = result.bounds["by_steps"]
    _line(ax, curves, "train_steps", "with_shots", "C3^-", "bound with shots")
    _line(ax, curves, "train_steps", "ideal", "C1v--", "ideal bound")
    _line(ax, curves, "train_steps", "as_printed", "k:", "Appendix L as printed (no bound)")
    _label(ax, "training steps", f"gap in risk ({result.loss} loss)", "xy")
    ax.set_xticks(steps, [f"{step:,.0f}" for step in steps])


def plot_bounds_against_qubits(ax: Axes, result: dict[str, Any]) -> None:
    """How the formulas grow, if contraction and weights stayed as they are."""
    result = StudyResult.of(result)
    curves = result.bounds["by_qubits"]
    _line(ax, curves, "qubits", "ideal", "C1v--", "ideal bound")
    _line(ax, curves, "qubits", "as_printed", "k:", "Appendix L as printed (no bound)")
    _label(ax, "qubits", "gap in risk", "y")


def plot_eigentasks(ax: Axes, result: dict[str, Any]) -> None:
    """The signal-to-noise ratio of each orthogonal combination of features."""
    result = StudyResult.of(result)
    ratios = np.array(result.eigentasks["eigentasks"])
    visible = ratios[ratios > 1e-6]
    ax.plot(np.arange(1, len(visible) + 1), visible, "o-", label=f"at {result.shots:,} shots")
    ax.axhline(1, color="black", linestyle=":", label="noise level")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    _label(ax, "eigentask", "signal-to-noise ratio", "y")


def plot_capacities(ax: Axes, rows: Sequence[dict[str, Any]]) -> None:
    """Capacities against shots; dotted lines are their limits."""
    for name, label, colour in (
        ("memory", "memory", "C0"),
        ("nonlinear", "non-linear, degrees 2 and 3", "C1"),
    ):
        _line(ax, [row for row in rows if row["shots"]], "shots", name, f"{colour}o-", label)
        for row in (row for row in rows if not row["shots"]):
            ax.axhline(row[name], color=colour, linestyle=":")
    _label(ax, "shots per step", "capacity, corrected for chance", "x")


def plot_floors(ax: Axes, floors: list[Any]) -> None:
    """The shots that tell two histories apart, against the delay at which they differ."""
    rows = [
        {"delay": delay, **(row if isinstance(row, dict) else vars(row))}
        for delay, row in enumerate(floors)
    ]
    _line(ax, rows, "delay", "floor_any_measurement", "C0o-", "any measurement needs")
    _line(ax, rows, "delay", "floor_z", "C1s-", "Z-basis shots need")
    _line(ax, rows, "delay", "enough_z", "C1^--", "Z-basis shots that suffice")
    _label(ax, "steps since the histories differed", "shots", "y")


def plot_forgetting(ax: Axes, diagnostics: dict[str, Any]) -> None:
    """The empirical echo-state and fading-memory curves."""
    for name, label in (
        ("echo_state", "distance between two initial states"),
        ("fading_memory", "change in a Z from one input"),
    ):
        ax.plot(np.clip(diagnostics[name], 1e-16, None), label=label)
    _label(ax, "steps", "largest over trials", "y")


def plot_figure_one(ax: Axes, curves: dict[str, Any]) -> None:
    """Figure 1 of the PAC paper, from ``pac.figure_one``."""
    for name in ("C1", "C2", "C3"):
        ax.plot(curves["alpha"], curves[name], label=name)
    ax.plot(curves["alpha"], curves["upper bound"], "k:", label=r"min($-\ln F$, $2\alpha$)")
    _label(ax, r"$\alpha$", "Lambda")


def plot_experiment(ax: Axes, experiment: Experiment) -> None:
    """A learner's failure rate, beside the necessary and the sufficient number of examples."""
    sizes, rates, low, high = (
        _numbers(experiment.rows, k) for k in ("examples", "failure", "low", "high")
    )
    ax.errorbar(
        sizes,
        rates,
        [rates - low, high - rates],
        fmt="o-",
        capsize=3,
        label=f"{experiment.learner}, 95% interval",
    )
    ax.axhline(experiment.bounds.delta, color="black", linestyle=":", label="delta")
    if experiment.copies == 1 and 0 < experiment.bounds.necessary < np.inf:
        ax.axvline(
            experiment.bounds.necessary,
            color="C3",
            linestyle="--",
            label="necessary in the worst case",
        )
    ax.axvline(experiment.guarantee, color="C2", linestyle="--", label="sufficient without noise")
    _label(ax, "examples", "failure rate", "x")

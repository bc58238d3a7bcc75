"""Plots. Each draws on the axes that it is given."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator, NullFormatter

from ..data import next_times
from .findings import BASELINE_NAMES, own_rows

if TYPE_CHECKING:
    from ..pac import Experiment
    from .runs import Run

_SHOWN_STEPS = 150


def _label(ax: Axes, x: str, y: str, log: str = "", legend: bool = True) -> None:
    # A pair of dollar signs in a user's column name would be read as mathematics.
    ax.set(xlabel=x, ylabel=y.replace("$", r"\$"))
    for name in log:
        ax.set(**{f"{name}scale": "log"})
    if "x" in log:
        ax.xaxis.set_minor_formatter(NullFormatter())
    ax.grid(alpha=0.25)
    if legend and ax.get_legend_handles_labels()[0]:
        ax.legend(
            loc="lower left", bbox_to_anchor=(0, 1.01), ncols=2, frameon=False, fontsize="small"
        )


def _numbers(rows: list[dict[str, Any]], name: str) -> np.ndarray:
    return np.array([row[name] for row in rows], dtype=float)


def _line(ax: Axes, rows: list[dict[str, Any]], x: str, y: str, style: str, label: str) -> None:
    if np.isfinite(values := _numbers(rows, y)).any():
        ax.plot(_numbers(rows, x), values, style, label=label)


def _on_axis(ax: Axes, times: pd.Index) -> np.ndarray:
    times = times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
    if isinstance(times, pd.DatetimeIndex):
        ax.xaxis.set_major_locator(locator := AutoDateLocator())
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    return times.to_numpy()


def plot_predictions(ax: Axes, run: "Run", target: int = 0) -> None:
    """The end of the test part. The band spans 90% of the errors before the test part."""
    source, dataset = run.setup.source, run.setup.source.dataset
    shown = slice(max(dataset.validation_end, len(dataset.series) - _SHOWN_STEPS), None)
    times, predictions = _on_axis(ax, source.target_times[shown]), run.predictions[:, target]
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


def plot_outlook(ax: Axes, run: "Run", target: int = 0) -> None:
    """The values after the series' end, with their intervals."""
    source, ahead = run.setup.source, run.outlook
    assert ahead is not None
    past, level = slice(-max(40, 4 * len(ahead.values)), None), run.setup.job.data.interval
    ax.plot(
        _on_axis(ax, source.times[past]),
        source.dataset.series[past, target],
        color="black",
        linewidth=1,
        label="series",
    )
    times, values = (
        _on_axis(ax, next_times(source.times, len(ahead.values))),
        ahead.values[:, target],
    )
    margins = [values - ahead.lower[:, target], ahead.upper[:, target] - values]
    ax.errorbar(
        times,
        values,
        margins,
        fmt=".-",
        color="C1",
        ecolor="#f5c396",
        label=f"closed-loop forecast, {level:.0%} interval",
    )
    _label(ax, "time", source.targets[target][:45])


def plot_scores(ax: Axes, result: dict[str, Any]) -> None:
    """The reservoir beside the baselines and the controls."""
    names = BASELINE_NAMES | {
        "dephased": "dephased, noiseless",
        "coherent": "coherent, noiseless",
        "lags_only": "the hybrid's lags alone",
    }
    scores = {"quantum reservoir": result["test_nmse"]}
    scores |= {
        names[name]: score for name, score in (result["baselines"] | result["controls"]).items()
    }
    ax.bar_label(
        ax.barh(list(scores), list(scores.values()), color=["C0", *["0.65"] * 9]),
        fmt="%.3g",
        padding=3,
    )
    ax.invert_yaxis()
    ax.margins(x=0.25)
    ax.xaxis.set_major_locator(MaxNLocator(4))
    _label(ax, "test NMSE (lower is better)", "model", legend=False)


def plot_error_against_shots(ax: Axes, result: dict[str, Any]) -> None:
    """At the longest training length, for each variant, with the planner's prediction."""
    rows = [
        row for row in result["rows"] if row["train_steps"] == result["rows"][-1]["train_steps"]
    ]
    variants = dict.fromkeys((row["qubits"], row["degree"], row["backend"]) for row in rows)
    for index, variant in enumerate(variants):
        chosen = [row for row in rows if (row["qubits"], row["degree"], row["backend"]) == variant]
        finite, colour = [row for row in chosen if row["shots"]], f"C{index % 10}"
        name = (
            "{} qubits, degree {}, {}".format(*variant)
            if len(variants) > 1
            else "measured, 95% interval"
        )
        x, y, margin = (_numbers(finite, key) for key in ("shots", "test_nmse", "test_nmse_ci"))
        ax.errorbar(
            x,
            y,
            margin,
            fmt="o",
            color=colour,
            capsize=3,
            label=name,
        )
        _line(
            ax,
            finite,
            "shots",
            "predicted_nmse",
            f"{colour}-",
            "" if index else "predicted from a pilot",
        )
        for row in chosen[len(finite) :]:
            ax.axhline(
                row["test_nmse"],
                color=colour,
                linestyle=":",
                label="" if index else "infinitely many shots",
            )
    _label(ax, "shots per step", "test NMSE", "xy")


def plot_gap_against_steps(ax: Axes, result: dict[str, Any]) -> None:
    """The measured gap at the job's shots, beside the bounds on it."""
    rows = [row for row in own_rows(result) if row["shots"] == result["shots"]]
    steps, gaps, margins = (_numbers(rows, name) for name in ("train_steps", "gap", "gap_ci"))
    ax.errorbar(
        steps, np.abs(gaps), margins, fmt="o-", capsize=3, label="measured |gap|, 95% interval"
    )
    certified = [row | {"allowed": row["certificate"] - row["train_risk"]} for row in rows]
    _line(ax, certified, "train_steps", "allowed", "C2s-", "certificate less training risk")
    curves = result["bounds"]["by_steps"]
    _line(ax, curves, "train_steps", "with_shots", "C3^-", "bound with shots")
    _line(ax, curves, "train_steps", "ideal", "C1v--", "ideal bound")
    _line(ax, curves, "train_steps", "as_printed", "k:", "Appendix L as printed (no bound)")
    _label(ax, "training steps", f"gap in risk ({result['loss']} loss)", "xy")
    ax.set_xticks(steps, [f"{step:,.0f}" for step in steps])


def plot_bounds_against_qubits(ax: Axes, result: dict[str, Any]) -> None:
    """How the formulas grow, if contraction and weights stayed as they are."""
    curves = result["bounds"]["by_qubits"]
    _line(ax, curves, "qubits", "ideal", "C1v--", "ideal bound")
    _line(ax, curves, "qubits", "as_printed", "k:", "Appendix L as printed (no bound)")
    _label(ax, "qubits", "gap in risk", "y")


def plot_eigentasks(ax: Axes, result: dict[str, Any]) -> None:
    """The signal-to-noise ratio of each orthogonal combination of features."""
    ratios = np.array(result["eigentasks"]["eigentasks"])
    visible = ratios[ratios > 1e-6]
    ax.plot(np.arange(1, len(visible) + 1), visible, "o-", label=f"at {result['shots']:,} shots")
    ax.axhline(1, color="black", linestyle=":", label="noise level")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    _label(ax, "eigentask", "signal-to-noise ratio", "y")


def plot_capacities(ax: Axes, rows: list[dict[str, Any]]) -> None:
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


def plot_experiment(ax: Axes, experiment: "Experiment") -> None:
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

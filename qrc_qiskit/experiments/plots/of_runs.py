"""A run's predictions and scores, and the tables that they are drawn from."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from ...data import next_times
from ..results.of_run import ClosedLoop, Run, RunResult
from ..results.verdicts import BASELINE_NAMES
from .pens import Pen, as_text

_SHOWN_STEPS = 150
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)))


def _on_axis(ax: Axes, times: pd.Index) -> np.ndarray:
    """Times for the horizontal axis, as the file's own clock shows them."""
    times = times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
    if isinstance(times, pd.DatetimeIndex):
        ax.xaxis.set_major_locator(locator := AutoDateLocator())
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        times = times.tz_localize(None)
    return times.to_numpy()


def predictions_table(run: Run, target: int = 0) -> pd.DataFrame:
    """The end of the test part, with a band that spans 90% of the errors before that part."""
    source, dataset, predictions = run.setup.source, run.setup.dataset, run.predictions[:, target]
    lead = int(dataset.forecast)  # a forecast's truth is the next row, which the last one lacks
    end = len(dataset.series) - lead
    shown = np.arange(max(dataset.validation_end, end - _SHOWN_STEPS), end)
    errors = np.abs(predictions - dataset.truth[:, target])
    band = np.nanquantile(errors[run.model.warmup : dataset.validation_end], 0.9)
    values, truth = predictions[shown], dataset.truth[shown, target]
    columns = {"truth": truth, "prediction": values, "lower": values - band, "upper": values + band}
    return pd.DataFrame({"time": source.times[shown + lead], **columns})


def plot_predictions(
    ax: Axes, run: Run, target: int = 0, *, label: str | None = None, color: Any = None
) -> None:
    """The end of the test part. The band spans 90% of the errors before the test part."""
    pen, table = Pen(ax, label, color), predictions_table(run, target)
    times = _on_axis(ax, pd.Index(table["time"]))
    ax.plot(times, table["truth"], color="black", linewidth=1, label="truth")
    ax.plot(times, table["prediction"], linewidth=1.2, **pen.style("one-step prediction", "C0"))
    band = pen.style("90% of training errors", "C0")
    ax.fill_between(times, table["lower"], table["upper"], alpha=0.2, linewidth=0, **band)
    pen.finish("time", run.setup.source.targets[target])


def plot_outlook(
    ax: Axes, run: Run, target: int = 0, *, label: str | None = None, color: Any = None
) -> None:
    """The values after the series' end, with their intervals."""
    pen, source, ahead = Pen(ax, label, color), run.setup.source, run.outlook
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
    style = pen.style(f"closed-loop forecast, {100 * level:g}% interval", "C1")
    ax.errorbar(times, values, margins, fmt=".-", ecolor=(style["color"], 0.4), **style)
    pen.finish(name, source.targets[target])


def _model_name(trust: list[float]) -> str:
    """A forecast that leans on a naive rule is not credited to the reservoir."""
    least, most = f"{min(trust):.0%}", f"{max(trust):.0%}"
    if least == "100%":
        return "quantum reservoir"
    return f"forecast ({least if least == most else f'{least} to {most}'} reservoir)"


def horizon_table(loop: ClosedLoop) -> pd.DataFrame:
    """Each model's closed-loop test NMSE at each step ahead."""
    low, high = np.array([ends or [None, None] for ends in loop.nmse_interval], dtype=float).T
    scores = {"nmse": loop.nmse, "low": low, "high": high, "unshrunk_nmse": loop.unshrunk_nmse}
    table = pd.DataFrame(scores | loop.baselines, dtype=float)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="steps_ahead")).reset_index()


def plot_horizon(
    ax: Axes, loop: dict[str, Any], *, label: str | None = None, color: Any = None
) -> None:
    """Each model's closed-loop test error against the steps ahead, from ``closed_loop``."""
    pen, table = Pen(ax, label, color), horizon_table(loop := ClosedLoop.of(loop))
    steps, name = table["steps_ahead"], f"{_model_name(loop.trust)}, 95% interval"
    ax.fill_between(steps, table["low"], table["high"], alpha=0.15, lw=0, **pen.style(None, "C0"))
    ax.plot(steps, table["nmse"], ".-", linewidth=2, zorder=3, **pen.style(name, "C0"))
    if min(loop.trust) < 1:
        ax.plot(steps, table["unshrunk_nmse"], ".:", **pen.style("the reservoir alone", "C0"))
    for index, name in enumerate(loop.baselines):
        style = pen.style(BASELINE_NAMES[name], f"C{index + 1}")
        ax.plot(steps, table[name], linewidth=1, linestyle=_DASHES[index % len(_DASHES)], **style)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    pen.finish("steps ahead", "test NMSE", "y" * bool(table["nmse"].min() > 0))


def scores_table(result: RunResult) -> pd.DataFrame:
    """The test NMSE of the reservoir, the baselines and the controls, with the 95% intervals."""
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
    low, high = np.array([ends.get(name) or [None, None] for name in scores], dtype=float).T
    figures = {"test_nmse": list(scores.values()), "low": low, "high": high}
    return pd.DataFrame({"model": [names[name] for name in scores], **figures})


def plot_scores(
    ax: Axes, result: dict[str, Any], *, label: str | None = None, color: Any = None
) -> None:
    """The reservoir beside the baselines and the controls, each with its 95% interval."""
    pen, table = Pen(ax, label, color), scores_table(RunResult.of(result))
    values = table["test_nmse"].to_numpy()
    margins = np.nan_to_num(np.abs(table[["low", "high"]].to_numpy().T - values), posinf=0)
    names = [
        as_text(f"{pen.style(name, '')['label']}: {score:.3g}")
        for name, score in zip(table["model"], values, strict=True)
    ]
    ax.errorbar(values, names, xerr=margins, fmt="o", color="0.45", capsize=3)
    own = pen.style(None, "C0")
    ax.errorbar(values[:1], names[:1], xerr=margins[:, :1], fmt="o", capsize=3, **own)
    ax.yaxis.set_inverted(True)
    ax.xaxis.set_major_locator(MaxNLocator(4))
    is_wide = 0 < 20 * values.min() < values.max()
    pen.finish("test NMSE (lower is better)", "model", "x" * bool(is_wide), legend=False)

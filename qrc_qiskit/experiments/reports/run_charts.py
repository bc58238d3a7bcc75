"""The figures of a run's report."""

from .. import plots
from ..plots.of_runs import horizon_table, predictions_table, scores_table
from ..results.of_run import Run
from .charts import WIDE, Chart

_MOST_PLOTTED_TARGETS = 4


def run_charts(run: Run) -> dict[str, Chart]:
    """Each figure by its file's name. Further targets add their number to it."""
    result, charts = run.result, {}
    for target in range(min(len(run.setup.source.targets), _MOST_PLOTTED_TARGETS)):
        suffix = f"-{target + 1}" * bool(target)
        charts[f"predictions{suffix}"] = Chart.single(
            "The end of the test part. Each prediction is made from true inputs.",
            predictions_table(run, target),
            *(plots.plot_predictions, run, target),
            size=WIDE,
        )
        if run.outlook and result.closed_loop:
            charts[f"outlook{suffix}"] = Chart.single(
                "Simulated in closed loop, by a model that is fitted to the whole series. The "
                "intervals come from its cross-validated errors.",
                run.forecast_table(),
                *(plots.plot_outlook, run, target),
                size=WIDE,
            )
    if run.outlook and (loop := result.closed_loop) and any(loop.get("rmse", [])[1:2]):
        charts["horizon"] = Chart.single(
            "Closed loops from the rows of the test part, by the models fitted before it.",
            horizon_table(loop),
            *(plots.plot_horizon, loop),
            size=WIDE,
        )
    charts["scores"] = Chart.single(
        f"All models are tuned on the same {result.steps['validation']} validation steps, and "
        f"scored on the same {result.steps['test']} test steps. Lines are 95% intervals; models "
        "are ranked by their paired differences, which are usually more precise.",
        scores_table(result),
        *(plots.plot_scores, result),
    )
    return charts

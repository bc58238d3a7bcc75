"""A run's forecast: its closed-loop scores beside the baselines', and the values past the end."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from ..._progress import announce
from ...learning import (
    Backtest,
    Calibration,
    Learner,
    Model,
    Outlook,
    best_rules,
    fit_to_whole,
    naive_rules,
    outlook,
    rule_paths,
)
from ...sampling import Measurement, Samples
from ..jobs.setups import Setup
from ..jobs.timelines import when
from ..results.of_run import ClosedLoop

_LEAST_SCORED = 10
_FAR_BEYOND = 0.5  # of the range that holds nearly all earlier inputs


def naive_forecasts(setup: Setup, origins: np.ndarray, steps: int) -> dict[str, np.ndarray]:
    """The paths of persistence and, for a series with seasons, of the two seasonal rules.

    Their drift and their number of seasons are chosen for each step ahead, before the test part.
    """
    dataset, found = setup.dataset, {}
    before = Backtest.over(dataset, np.arange(setup.period or 0, dataset.validation_end), steps)
    for name, variants in groupby(naive_rules(setup.period), lambda rule: rule.name):
        rules = best_rules(before, list(variants))
        found[name] = rule_paths(rules, dataset.filled_outputs, origins, steps)
    return found


def _calibration(setup: Setup, learner: Learner) -> Calibration:
    data = setup.job.data
    return Calibration.of(learner, data.horizon, data.interval, setup.period, shrinks=setup.shrinks)


def _has_failed(held: np.ndarray, level: float) -> bool:
    """Whether the one-step intervals held fewer test values than chance can explain."""
    return bool(level - held.mean() > max(0.1, 3 * (level * (1 - level) / len(held)) ** 0.5))


def closed_loop_scores(
    setup: Setup, reservoir: Learner, baselines: dict[str, Learner]
) -> ClosedLoop:
    """The scores at each step ahead, from origins in the test part; NaN where it is too short.

    Every model is shrunk by its own cross-validation before the test part. The intervals whose
    coverage is counted come from that cross-validation too.
    """
    announce("Scoring the forecasts of each model in closed loop")
    dataset, data = setup.dataset, setup.job.data
    test = Backtest.over(
        dataset, np.arange(dataset.validation_end, len(dataset.series)), data.horizon
    )
    origins, ours = test.origins, _calibration(setup, reservoir)
    alone = reservoir.paths(origins, test.steps)
    paths, rivals = ours.shrunk(alone, origins), naive_forecasts(setup, origins, test.steps)
    for name, learner in baselines.items():
        own = learner.paths(origins, test.steps)
        rivals[name] = _calibration(setup, learner).shrunk(own, origins)
    floored = np.maximum(alone, reservoir.framing.floor(test.now, test.steps))
    held = np.abs(paths - test.truth) <= ours.margins(paths, data.interval)
    scorers = {
        step: test.scorer(step) for step in np.flatnonzero(test.counts >= _LEAST_SCORED).tolist()
    }

    def by_step(
        measure: str, *forecasts: np.ndarray, missing: Any = None, **options: Any
    ) -> list[Any]:
        return [
            getattr(scorers[step], measure)(*(one[:, step] for one in forecasts), **options)
            if step in scorers
            else missing
            for step in range(data.horizon)
        ]

    return ClosedLoop(
        nmse=by_step("nmse", paths, missing=np.nan),
        nmse_interval=by_step("interval", paths),
        rmse=by_step("rmse", paths),
        unshrunk_nmse=by_step("nmse", floored, missing=np.nan),
        trust=[share.trust for share in ours.shares],
        rule=[share.rule.name for share in ours.shares],
        baselines={name: by_step("nmse", one, missing=np.nan) for name, one in rivals.items()},
        comparisons={
            name: by_step("comparison", paths, one, among=len(rivals))
            for name, one in rivals.items()
        },
        coverage=[
            float(held[scorers[step].known, step].mean()) if step in scorers else np.nan
            for step in range(data.horizon)
        ],
        interval=data.interval,
        intervals_failed=bool(scorers)
        and _has_failed(held[test.scorer(0).known, 0], data.interval),
    )


def _extrapolates(learner: Learner) -> bool:
    inputs = learner.problem.inputs
    low, high = np.quantile(inputs[:-1], [0.02, 0.98], axis=0)
    beyond = np.maximum(inputs[-1] - high, low - inputs[-1])
    return bool(((beyond > _FAR_BEYOND * (high - low)) & (high > low)).any())


def forecast_past_end(
    setup: Setup, scored: Model, measured: Sequence[Measurement]
) -> tuple[Outlook, dict[str, Any], list[str]]:
    """Fit the scored model again to the whole series, and forecast.

    Returns:
        The forecast, the second fit as it is stored with the model, and notes.
    """
    announce("Fitting the whole series, to forecast past its end")
    source, data = setup.source, setup.job.data
    repairs = setup.repairs_of_whole
    whole = (
        replace(source.dataset, has_test_part=False)
        .repaired(repairs, setup.dataset.gap_period)
        .bridged()
    )
    learner, has_same_shots = fit_to_whole(
        whole, scored, setup.problem.inputs, measured, data.transform, setup.season
    )
    ahead = outlook(_calibration(setup, learner), repairs, data.horizon, data.interval)
    assert setup.framing is not None
    notes = list(ahead.notes)
    if learner.framing.name != setup.framing.name:
        notes.append(
            f'The end of the series does not suit the transform "{setup.framing.name}", so the '
            f'forecast uses "{learner.framing.name}". The scores are those of the first.'
        )
    record: dict[str, Any] = ahead.forecaster.to_dict() | {"caveats": []}
    if not has_same_shots and isinstance(measured[0], Samples) and measured[0].was_submitted:
        record["caveats"].append(
            "The whole series needs other inputs than the jobs measured, so the model behind the "
            "forecast is fitted to shots that are simulated from the calibration."
        )
    notes += record["caveats"]
    if _extrapolates(learner):
        notes.append(
            "The last inputs lie far beyond nearly all earlier ones, so the model has little to go "
            "by, and its intervals may be far too narrow."
        )
    if ahead.jump is not None:
        notes.append(
            f"The series left its course {when(source.times, ahead.jump)}, and nothing shows yet "
            "whether it will return. The intervals are widened to hold both cases."
        )
    return ahead, record, notes

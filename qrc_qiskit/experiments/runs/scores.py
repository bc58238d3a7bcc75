"""A run's one-step scores, each with its uncertainty, beside the baselines and the controls."""

from typing import Any

import numpy as np

from ...learning import Framing, Learner, fit_baselines, with_trust
from ..jobs.setups import Setup
from .forecasts import naive_forecasts


def final_framing(setup: Setup, learner: Learner) -> Framing | None:
    """A model's framing as it is reported: an automatic forecast leans on a naive rule."""
    return with_trust(learner, setup.period) if setup.shrinks else learner.problem.framing


def baseline_learners(setup: Setup) -> dict[str, Learner]:
    """The classical models, each with as much freedom as the job gives the reservoir."""
    job, states, candidates = setup.job, setup.reservoir.count, setup.design.candidates
    sizes = job.readout.degree, states, candidates
    return fit_baselines(setup.dataset, setup.framings, *sizes, job.seed)


def baseline_predictions(setup: Setup, learners: dict[str, Learner]) -> dict[str, np.ndarray]:
    """Each baseline's prediction for every step, shrunk as the reservoir's is."""
    rows = np.arange(len(setup.dataset.series))
    naive = naive_forecasts(setup, rows, 1) if setup.dataset.forecast else {}
    return {name: paths[:, 0] for name, paths in naive.items()} | {
        name: learner.predictions(final_framing(setup, learner))
        for name, learner in learners.items()
    }


def baseline_scores(setup: Setup) -> dict[str, float]:
    """The test NMSE of each classical model."""
    found = baseline_predictions(setup, baseline_learners(setup))
    return {
        name: setup.dataset.test_scorer.nmse(predictions) for name, predictions in found.items()
    }


def one_step_scores(
    setup: Setup,
    reservoir: Learner,
    framing: Framing | None,
    learners: dict[str, Learner],
    controlling: dict[str, Learner],
) -> dict[str, Any]:
    """The scores on the test part, as the keys of ``result.json``.

    Args:
        setup: The job and its data.
        reservoir: The trained reservoir.
        framing: Its :func:`final_framing`.
        learners: The baselines.
        controlling: The controls, which are not shrunk.
    """
    scorer, baselines = setup.dataset.test_scorer, baseline_predictions(setup, learners)
    controls = {name: one.predictions() for name, one in controlling.items()}
    final, alone = reservoir.predictions(framing), reservoir.predictions()
    # Each control meets the version of the reservoir that differs from it in one thing only.
    pairs = {name: (final, other, len(baselines)) for name, other in baselines.items()}
    if "dephased" in controls:
        pairs["dephased"] = controls.get("coherent", alone), controls["dephased"], 1
    if "lags_only" in controls:
        pairs["lags_only"] = alone, controls["lags_only"], 1
    result = {
        "test_nmse": scorer.nmse(final),
        "test_nmse_interval": scorer.interval(final),
        "test_rmse": dict(zip(setup.source.targets, scorer.rmse(final), strict=True)),
        "test_mae": dict(zip(setup.source.targets, scorer.mae(final), strict=True)),
        "baselines": {name: scorer.nmse(one) for name, one in baselines.items()},
        "controls": {name: scorer.nmse(one) for name, one in controls.items()},
        "nmse_intervals": {
            name: scorer.interval(one)
            for name, one in (baselines | controls | {"unshrunk": alone}).items()
        },
        "comparisons": {name: scorer.comparison(*pair) for name, pair in pairs.items()},
    }
    if framing is None:
        return result
    return result | {
        "transform": framing.name,
        "period": setup.period,
        "trust": framing.trust,
        "rule": framing.rule.name,
        "unshrunk_test_nmse": scorer.nmse(alone),
        "unshrunk_baselines": {name: one.test_nmse for name, one in learners.items()},
    }

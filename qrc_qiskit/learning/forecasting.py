"""Forecasting a series: its framing, its guard against overfitting, and its intervals."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .._progress import announce
from .dataset import Dataset
from .framing import Framing
from .model import Model, Training
from .search import select
from .settings import Recipe

_TRIAL_CANDIDATES = 12
_TRIAL_EXAMPLES = 3000
_FOLDS = 5
_MOST_ORIGINS = 200
_LEAST_SCORED = 10


def choose_framing(dataset: Dataset, recipe: Recipe, transform: str) -> Framing | None:
    """The framing under which a small search does best on validation data."""
    framings = dataset.framings(transform)
    if len(framings) == 1:
        return framings[0]
    trial = recipe.changed(
        warmup=None,
        reservoir={"search": min(recipe.reservoir.search, _TRIAL_CANDIDATES)},
        readout={"kind": "polynomial", "degree": recipe.readout.degree, "deploy_shots": None},
        execution=type(recipe.execution)(
            backend="numpy", shots=recipe.execution.shots, window=recipe.execution.window or 12
        ),
    )

    def error(framing: Framing | None) -> float:
        part = dataset.problem(framing).stretch(_TRIAL_EXAMPLES)
        announce(f"Trying the transform {framing and framing.name}")
        design = select(part, trial)
        measured = design.measure(part.inputs, trial.execution, trial.seed, zz=trial.readout.zz)
        training = Training(design, part, trial, measured)
        readout, rows = training.held_out_model().readout, training.validation
        assert readout is not None
        offset = dataset.train_end - part.train_end
        return dataset.validation_error(framing, readout(training.features[rows]), rows + offset)

    return min(framings, key=error)


def with_trust(dataset: Dataset, framing: Framing, training: Training, ridge: float) -> Framing:
    """Shrink toward persistence as far as the gain over it is in doubt.

    On a short, noisy series the best of many reservoirs wins the validation by luck. The gain is
    therefore cross-validated over all the data before the test part; with t its ratio to its
    standard error, the readout's share is ``1 - (2 / t)**2``, or nothing below t = 2.
    """
    features, targets, seen = training.features, training.targets, training.seen
    readings = np.concatenate(
        [
            training.fitter.refitted(features, targets, np.setdiff1d(seen, fold, True), ridge)(
                features[fold]
            )
            for fold in np.array_split(seen, _FOLDS)
        ]
    )
    truth = dataset.truth[seen]
    ours = np.square(dataset.decoded(framing, readings, seen) - truth)
    theirs = np.square(dataset.filled[seen, : framing.outputs] - truth)
    if (theirs.mean(axis=0) / truth.var(axis=0).clip(1e-300)).mean() >= 1:
        return framing  # persistence is worse than a constant, toward which the ridge shrinks
    gains = ((theirs - ours) / theirs.mean(axis=0).clip(1e-300)).mean(axis=1)
    ratio = gains.mean() * math.sqrt(len(gains)) / max(gains.std(), 1e-12)
    return replace(framing, trust=1 - (2 / ratio) ** 2 if ratio > 2 else 0.0)


@dataclass(frozen=True, eq=False)
class Outlook:
    """The values after a series' end, each ``(horizon, outputs)``, and how the method fared.

    ``nmse`` and ``coverage`` give, for each step ahead, the closed-loop score on the test part and
    the share of its values that the intervals held; NaN where the part is too short.
    """

    values: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    nmse: np.ndarray
    coverage: np.ndarray


def outlook(dataset: Dataset, model: Model, held_out: Model, horizon: int, level: float) -> Outlook:
    """Generate in closed loop. The intervals are quantiles of ``held_out``'s validation errors."""
    assert model.framing is not None
    series, relative = dataset.filled, model.framing.name == "growth"

    def paths(forecaster: Model, origins: np.ndarray) -> np.ndarray:
        if horizon == 1:  # also serves a model whose other inputs cannot be generated
            return forecaster.outputs(forecaster.features(series, origins), series[origins])[
                :, None
            ]
        return forecaster.generate(series, horizon, origins)

    def errors(forecaster: Model, first: int, end: int) -> tuple[np.ndarray, np.ndarray]:
        """Closed-loop errors from origins within a part, and the unit of each origin's."""
        origins = np.unique(np.linspace(first, end - 1, _MOST_ORIGINS).astype(int))
        truth = np.concatenate(
            [dataset.truth[:end], np.full((horizon, dataset.truth.shape[1]), np.nan)]
        )
        missed = paths(forecaster, origins) - truth[origins[:, None] + np.arange(horizon)]
        return np.ma.masked_invalid(np.abs(missed)), units(origins)

    def units(origins: np.ndarray) -> np.ndarray:
        now = np.abs(series[origins, None, : dataset.truth.shape[1]])
        return now.clip(1e-300) if relative else np.ones_like(now)

    missed, unit = errors(held_out, dataset.train_end, dataset.validation_end)
    ranked, counts = np.ma.sort(missed / unit, axis=0), np.ma.count(missed, axis=0)
    rank = np.minimum(np.ceil((counts + 1) * level), counts).astype(int) - 1
    widths = np.take_along_axis(np.ma.filled(ranked, np.nan), rank.clip(0)[None], axis=0)[0]
    # Past the errors that were seen often enough, widths grow as those of a random walk.
    for step in range(1, horizon):
        scarce = counts[step] < max(5, counts[0].min() / 3)
        widths[step] = np.where(scarce, widths[step - 1] * math.sqrt(1 + 1 / step), widths[step])
    widths = np.maximum.accumulate(widths)

    missed, unit = errors(model, dataset.validation_end, len(series))
    variance = np.nanvar(dataset.truth[dataset.validation_end :], axis=0)
    scores = np.ma.filled((np.square(missed).mean(axis=0) / variance).mean(axis=1), np.nan)
    coverage = np.ma.filled((missed <= widths * unit).mean(axis=0).mean(axis=1), np.nan)
    scarce = np.ma.count(missed, axis=0).min(axis=1) < _LEAST_SCORED
    scores[scarce] = coverage[scarce] = np.nan
    last = np.array([len(series) - 1])
    values, margins = paths(model, last)[0], widths * units(last)[0]
    floor = np.where(series[:, : values.shape[1]].min(axis=0) >= 0, values.clip(None, 0), -np.inf)
    return Outlook(values, np.maximum(values - margins, floor), values + margins, scores, coverage)

"""Choosing how a series is read, and fitting the model that forecasts past its end."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from .._progress import announce
from ..errors import InputError
from .closed_loop import runaway_notes
from .dataset import Dataset
from .design import Scaler
from .features import Measurement
from .framing import Framing
from .learners import Learner, NextFeatures
from .model import Model, Training
from .naive import NaiveRule
from .recipes import Recipe
from .search import select
from .settings import ExecutionSettings
from .shrinking import Share, by_step, shrunk

TRIAL_CANDIDATES = 12
TRIAL_EXAMPLES = 3000
_FAR_OUTSIDE = 0.25  # of the range that was fitted


def trial_execution(execution: ExecutionSettings) -> ExecutionSettings:
    """How the small search under each framing runs: without noise, and with a fixed window."""
    return ExecutionSettings(backend="numpy", shots=execution.shots, window=execution.window or 12)


def choose_framing(
    dataset: Dataset, recipe: Recipe, framings: list[Framing | None]
) -> Framing | None:
    """The one of ``framings`` under which a small search does best on validation data."""
    if len(framings) == 1:
        return framings[0]
    trial = recipe.changed(
        warmup=None,
        reservoir={"search": min(recipe.reservoir.search, TRIAL_CANDIDATES)},
        readout={"kind": "polynomial", "degree": recipe.readout.degree, "deploy_shots": None},
        execution=trial_execution(recipe.execution),
    )

    def error(framing: Framing | None) -> float:
        part = dataset.problem(framing).stretch(TRIAL_EXAMPLES)
        announce(f"Trying the transform {framing and framing.name}")
        design = select(part, trial)
        measured = design.measure(part.inputs, trial.execution, trial.seed, zz=trial.readout.zz)
        training = Training(design, part, trial, measured)
        return _validation_error(dataset, framing, training, dataset.train_end - part.train_end)

    return min(framings, key=error)


def _validation_error(
    dataset: Dataset, framing: Framing | None, training: Training, offset: int = 0
) -> float:
    readout, rows = training.held_out_readout(), training.validation
    return dataset.validation_error(framing, readout(training.features[rows]), rows + offset)


def reservoir_learner(dataset: Dataset, training: Training, model: Model) -> Learner:
    """A trained reservoir as a :class:`Learner`. Further shots are taken as ``model`` says."""
    assert model.readout is not None
    measure, deployed = model.measurer(), training.features
    if model.recipe.readout.deploy_shots:
        deployed = model.features(dataset.filled, np.arange(len(deployed)))

    def continuation(origins: np.ndarray) -> NextFeatures:
        def next_features(recent: np.ndarray, step: int) -> np.ndarray:
            # The loops lie end to end. The rows before them are never read: they move the row
            # numbers, which key the shots, so that each step gets fresh ones.
            inputs = np.pad(recent.reshape(-1, recent.shape[2]), ((step, 0), (0, 0)), mode="edge")
            return measure(inputs, np.arange(step + model.window - 1, len(inputs), model.window), 1)

        return next_features

    fitted = model.design.scaler, training.fitter, model.readout, training.seen, training.features
    return Learner(dataset, model.framing, *fitted, deployed, model.window, continuation)


def fit_to_whole(
    whole: Dataset,
    scored: Model,
    inputs: np.ndarray,
    measured: Sequence[Measurement],
    transform: str,
    season: NaiveRule | None,
) -> tuple[Model, Learner, bool]:
    """Fit a scored model's reservoirs and window again, to a series with its test part.

    The inputs are scaled by the range of the whole series, so none is clipped. The transform stays,
    unless the test part has shown that it does not suit the series.

    Args:
        whole: The series, with no test part.
        scored: The model that was scored, on a simulator.
        inputs: Its inputs.
        measured: Their shots, which serve again if the inputs and their scaling stay the same.
        transform: The job's setting.
        season: The base of seasonal differences, if the series has seasons.

    Returns:
        The new model, the same as a learner, and whether it was fitted to ``measured``.
    """

    def trained(framing: Framing | None) -> tuple[Framing | None, Training, bool]:
        problem, recipe, old = whole.problem(framing), scored.recipe, scored.design
        scaler = Scaler.fit(problem.inputs, recipe.reservoir.input_domain, problem.input_range)
        design, shots = replace(old, scaler=scaler), measured
        if not (is_same := design == old and np.array_equal(problem.inputs, inputs)):
            shots = design.measure(
                problem.inputs, recipe.execution, recipe.seed, zz=recipe.readout.zz
            )
        return framing, Training(design, problem, recipe, shots), is_same

    fits = map(trained, _framings_for_whole(whole, scored, transform, season))
    framing, training, is_same = min(fits, key=lambda fit: _validation_error(whole, *fit[:2]))
    model = replace(training.model(), framing=framing)
    return model, reservoir_learner(whole, training, model), is_same


def _framings_for_whole(
    whole: Dataset, scored: Model, transform: str, season: NaiveRule | None
) -> list[Framing | None]:
    assert scored.framing is not None
    name, reads = scored.framing.name, scored.framing.form.reads
    if reads == "level":
        # If few rows lie at the series' present level, its changes are the better guide.
        position = scored.design.scaler.relative(whole.filled[-1])
        suits = transform != "auto" or np.abs(position - 0.5).max() <= 0.5 + _FAR_OUTSIDE
    else:
        suits = reads != "growth" or whole.filled.min() > 0
    if suits:
        return whole.framings(name, season)
    return [one for one in whole.framings("auto", season) if one and one.form.reads != "level"]


def _require_a_season(rules: list[NaiveRule], rows: int) -> None:
    if rows < (period := max(rule.period for rule in rules)):
        raise InputError(
            f"this model repeats a season of {period} rows, and the series has only {rows}"
        )


@dataclass(frozen=True, eq=False)
class Forecaster:
    """A model in closed loop, with each step ahead shrunk toward a naive rule by its own share."""

    model: Model
    shares: Sequence[Share]

    def forecast(self, series: np.ndarray, horizon: int) -> tuple[np.ndarray, list[str]]:
        """The values after a series' last row, ``(horizon, outputs)``, and notes on any limits."""
        framing, series = self.model.framing, self.model.filled(series)
        assert framing is not None
        shares = by_step(self.shares, horizon)
        _require_a_season([framing.base, *(one.rule for one in shares)], len(series))
        # Steps past the last one that the model has a share in are not run, and so not paid for.
        is_used = np.array([share.trust > 0 for share in shares])
        alone, notes = np.zeros((horizon, framing.outputs)), []
        if steps := len(np.trim_zeros(is_used, "b")):
            model = replace(self.model, framing=framing.without_floor)
            alone[:steps], is_held = model.continued(series, steps)
            notes += runaway_notes(is_held & is_used[:steps])
        values = shrunk(alone[None], shares, framing, series, np.array([len(series) - 1]))[0]
        floor = framing.floor(series[-1:, : framing.outputs], horizon)[0]
        if (at_floor := ((values == floor) & (floor > 0)).any(axis=1)).any():
            notes.append(
                f"From step {at_floor.argmax() + 1} the model heads for zero or below. The series "
                "has always been positive, so the forecast is kept above zero."
            )
        return values, notes

    def to_dict(self) -> dict[str, Any]:
        """What it adds to the scored model, whose settings it shares."""
        whole = self.model.to_dict()
        fitted = {name: whole[name] for name in ("design", "readout", "framing")}
        return fitted | {"shares": list(map(asdict, self.shares))}

    @classmethod
    def from_dict(cls, record: dict[str, Any], scored: Model) -> "Forecaster":
        """Invert :meth:`to_dict`. The result runs where and how ``scored`` does."""
        model = replace(Model.from_dict(scored.to_dict() | record), recipe=scored.recipe)
        shares = [Share(NaiveRule(**one["rule"]), one["trust"]) for one in record["shares"]]
        return cls(model, shares)

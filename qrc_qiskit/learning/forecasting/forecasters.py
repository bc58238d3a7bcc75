"""Choosing how a series is read, and fitting the model that forecasts past its end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ... import storage
from ..._progress import announce
from ...errors import InputError
from ...sampling import Measurement
from ..pipeline.learners import Learner
from ..pipeline.model import Model
from ..pipeline.reservoir_map import ReservoirMap
from ..pipeline.search import select
from ..recipes import Recipe
from ..series.closed_loop import runaway_notes
from ..series.dataset import Dataset
from ..series.framing import Framing
from ..series.naive import NaiveRule
from ..series.problem import Problem
from ..series.scaling import Scaler
from ..settings import ExecutionSettings
from .shrinking import Share, by_step, shrunk

_TRIAL_CANDIDATES = 12
TRIAL_EXAMPLES = 3000
_FAR_OUTSIDE = 0.25  # of the range that was fitted


def trial_recipe(recipe: Recipe) -> Recipe:
    """The small search under each framing. It runs without noise, and with a fixed window."""
    shots, window = recipe.execution.shots, recipe.execution.window or 12
    return recipe.changed(
        warmup=None,
        reservoir={"search": min(recipe.reservoir.search, _TRIAL_CANDIDATES)},
        readout={"kind": "polynomial", "degree": recipe.readout.degree, "deploy_shots": None},
        execution=ExecutionSettings(backend="numpy", shots=shots, window=window),
    )


def choose_framing(
    dataset: Dataset, recipe: Recipe, framings: list[Framing | None]
) -> Framing | None:
    """The one of ``framings`` under which a small search does best on validation data."""

    def error(framing: Framing | None) -> float:
        part, trial = Problem.of(dataset, framing).stretch(TRIAL_EXAMPLES), trial_recipe(recipe)
        announce(f"Trying the transform {framing and framing.name}")
        return ReservoirMap(select(part, trial), trial).learner(part).validation_error

    return min(framings, key=error) if len(framings) > 1 else framings[0]


def fit_to_whole(
    whole: Dataset,
    scored: Model,
    inputs: np.ndarray,
    measured: Sequence[Measurement],
    transform: str,
    season: NaiveRule | None,
) -> tuple[Learner, bool]:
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
        The new fit, and whether it was fitted to ``measured``.
    """

    def trained(framing: Framing | None) -> tuple[Learner, bool]:
        problem, recipe = Problem.of(whole, framing), scored.recipe
        scaler = Scaler.fit(problem.inputs, recipe.reservoir.input_domain, problem.input_range)
        is_same = scaler == scored.design.scaler and np.array_equal(problem.inputs, inputs)
        rescaled = ReservoirMap(replace(scored.design, scaler=scaler), recipe)
        return rescaled.learner(problem, measured if is_same else None), is_same

    fits = map(trained, _framings_for_whole(whole, scored, transform, season))
    return min(fits, key=lambda fit: fit[0].validation_error)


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
        return fitted | {"shares": storage.plain(self.shares)}

    @classmethod
    def from_dict(cls, record: dict[str, Any], scored: Model) -> Forecaster:
        """Invert :meth:`to_dict`. The result runs where and how ``scored`` does."""
        model = replace(Model.from_dict(scored.to_dict() | record), recipe=scored.recipe)
        return cls(model, storage.restored(list[Share], record["shares"]))

"""A user's series or a task, split in time, and the ways in which it can be read."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...data import Task
from ...errors import InputError
from .framing import FRAMINGS, Framing
from .gaps import bridged, carried_forward
from .naive import NaiveRule
from .repairs import Repairs
from .uncertainty import Scorer, nmse

MIN_STEPS = 20
_MOST_OUT_OF_RANGE = 0.05  # of the validation inputs, before a level counts as trending


@dataclass(frozen=True, eq=False)
class Dataset:
    """``truth[t]`` is to be predicted after ``series[t]``: 60% train, 20% validate, 20% test.

    In a ``forecast``, the truth is the next row of the first columns. NaN marks what is missing.
    A dataset without ``has_test_part`` serves a last fit: 75% of it train, and 25% validate.
    Gaps are filled by the season of ``gap_period`` rows, if that is over 1.
    """

    series: np.ndarray
    truth: np.ndarray
    forecast: bool
    input_range: tuple[float, float] | None = None
    has_test_part: bool = True
    gap_period: int = 1

    def __post_init__(self) -> None:
        if len(self.series) < MIN_STEPS:
            raise InputError(f"a run needs at least {MIN_STEPS} steps; got {len(self.series)}")
        for values in (self.series, self.truth):
            if (size := np.nanmax(np.abs(values))) and not 1e-100 < size < 1e100:
                raise InputError(f"values of size {size:.3g} cannot be squared; change their unit")
        try:
            if self.has_test_part:
                nmse(self.truth[self.validation_end :], self.truth[self.validation_end :])
        except InputError as error:
            raise InputError(f"in the test part, the last 20% of the series, {error}") from None

    @classmethod
    def of_task(cls, task: Task) -> Dataset:
        """From a generated task."""
        return cls(task.inputs[:, None], task.targets[:, None], task.forecast, task.input_range)

    @classmethod
    def of_series(cls, values: np.ndarray, outputs: int) -> Dataset:
        """To forecast the first ``outputs`` columns. The last row has no known successor."""
        following = np.concatenate([values[1:, :outputs], np.full((1, outputs), np.nan)])
        return cls(values, following, forecast=True)

    def repaired(self, repairs: Repairs, gap_period: int) -> Dataset:
        """The same forecast, of the repaired series."""
        if repairs == Repairs():
            return replace(self, gap_period=gap_period)
        series = repairs(self.series)
        truth = np.concatenate([series[1:, : self.truth.shape[1]], self.truth[-1:]])
        return replace(self, series=series, truth=truth, gap_period=gap_period)

    def bridged(self) -> Dataset:
        """With its gaps :func:`bridged`. What follows a filled row is then no longer a target."""
        series = bridged(self.series, self.gap_period)
        has_peeked = (np.isnan(self.series) & ~np.isnan(series)).any(axis=1, keepdims=True)
        return replace(self, series=series, truth=np.where(has_peeked, np.nan, self.truth))

    @cached_property
    def filled(self) -> np.ndarray:
        """The series with each gap filled from its past."""
        return carried_forward(self.series, self.gap_period)

    @property
    def filled_outputs(self) -> np.ndarray:
        """The columns of :attr:`filled` that are forecast."""
        return self.filled[:, : self.truth.shape[1]]

    @property
    def train_end(self) -> int:
        """The first validation step."""
        return len(self.series) * 3 // (5 if self.has_test_part else 4)

    @property
    def validation_end(self) -> int:
        """The first test step."""
        return len(self.series) * 4 // (5 if self.has_test_part else 4)

    @cached_property
    def training_spread(self) -> np.ndarray:
        """Each target's standard deviation in training, which puts several on one scale."""
        spread = np.nanstd(self.truth[: self.train_end], axis=0)
        return np.where(spread > 0, spread, 1)

    @cached_property
    def test_variance(self) -> np.ndarray:
        """Each target's variance over the test steps that are scored."""
        test = self.truth[self.validation_end :]
        return test[~np.isnan(test).any(axis=1)].var(axis=0)

    @cached_property
    def test_scorer(self) -> Scorer:
        """Scores predictions for every step, on the test part alone."""
        in_test = np.arange(len(self.truth)) >= self.validation_end
        return Scorer(np.where(in_test[:, None], self.truth, np.nan), self.test_variance)

    def framings(self, transform: str, season: NaiveRule | None = None) -> list[Framing | None]:
        """The named framing, or for ``"auto"`` all that suit the series.

        Args:
            transform: ``"auto"``, or a key of ``FRAMINGS``.
            season: The base of seasonal differences, if the series has seasons.
        """
        if not self.forecast:
            if transform not in ("auto", "level"):
                raise InputError(f"transform {transform!r} applies only to forecasts")
            return [None]
        seen, outputs = self.filled[: self.validation_end], self.truth.shape[1]
        train, validation = seen[: self.train_end], seen[self.train_end :]
        outside = ((validation < train.min(axis=0)) | (validation > train.max(axis=0))).mean(axis=0)
        suits = {
            "level": outside.max() <= _MOST_OUT_OF_RANGE or transform != "auto",
            "difference": True,
            "growth": seen.min() > 0,
        }
        # The risk bounds of a task with known limits are about the readout as it is.
        lowest = None if self.input_range else tuple(seen.min(axis=0)[:outputs].tolist())
        bases = {"seasonal": season, "seasonal_growth": season and NaiveRule(season.period)}
        found: list[Framing | None] = [
            Framing(name, outputs, base=base, lowest=lowest, gap_period=self.gap_period)
            for name, form in FRAMINGS.items()
            if transform in ("auto", name) and suits[form.reads]
            if (base := bases.get(name, NaiveRule()))
        ]
        if not found:
            need = "a positive series"
            if suits[FRAMINGS[transform].reads]:
                need = "a season, and the training part shows none; give its length as period"
            raise InputError(f'transform "{transform}" needs {need}')
        return found

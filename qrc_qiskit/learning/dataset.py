"""A user's series or a task, split in time, and the problems that can be posed on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..data import Task
from ..errors import InputError
from .framing import FRAMINGS, Framing, carried_forward
from .problem import Problem, nmse

MIN_STEPS = 20
_MOST_OUT_OF_RANGE = 0.05  # of the validation inputs, before a level counts as trending


@dataclass(frozen=True, eq=False)
class Dataset:
    """``truth[t]`` is to be predicted after ``series[t]``: 60% train, 20% validate, 20% test.

    In a ``forecast``, the truth is the next row of the first columns. NaN marks what is missing.
    """

    series: np.ndarray
    truth: np.ndarray
    forecast: bool
    input_range: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if len(self.series) < MIN_STEPS:
            raise InputError(f"a run needs at least {MIN_STEPS} steps; got {len(self.series)}")
        for values in (self.series, self.truth):
            if (size := np.nanmax(np.abs(values))) and not 1e-100 < size < 1e100:
                raise InputError(f"values of size {size:.3g} cannot be squared; change their unit")
        try:
            self.test_nmse(self.truth)
        except InputError as error:
            raise InputError(f"in the test part, the last 20% of the series, {error}") from None

    @classmethod
    def of_task(cls, task: Task) -> "Dataset":
        """From a generated task."""
        return cls(task.inputs[:, None], task.targets[:, None], task.forecast, task.input_range)

    @classmethod
    def of_series(cls, values: np.ndarray, outputs: int) -> "Dataset":
        """To forecast the first ``outputs`` columns. The last row has no known successor."""
        following = np.concatenate([values[1:, :outputs], np.full((1, outputs), np.nan)])
        return cls(values, following, forecast=True)

    @cached_property
    def filled(self) -> np.ndarray:
        """The series with each gap filled from its past."""
        return carried_forward(self.series)

    @property
    def train_end(self) -> int:
        """The first validation step."""
        return len(self.series) * 3 // 5

    @property
    def validation_end(self) -> int:
        """The first test step."""
        return len(self.series) * 4 // 5

    def framings(self, transform: str) -> list[Framing | None]:
        """The named framing, or for ``"auto"`` all that suit the series."""
        outputs = self.truth.shape[1]
        if not self.forecast:
            if transform not in ("auto", "level"):
                raise InputError(f"transform {transform!r} applies only to forecasts")
            return [None]
        seen = self.filled[: self.validation_end]
        if transform != "auto":
            if transform == "growth" and seen.min() <= 0:
                raise InputError('transform "growth" needs a positive series')
            return [Framing(transform, outputs)]
        train, validation = seen[: self.train_end], seen[self.train_end :]
        outside = ((validation < train.min(axis=0)) | (validation > train.max(axis=0))).mean(axis=0)
        suits = {
            "level": outside.max() <= _MOST_OUT_OF_RANGE,
            "difference": True,
            "growth": seen.min() > 0,
        }
        return [Framing(name, outputs) for name, (reads, _) in FRAMINGS.items() if suits[reads]]

    def problem(self, framing: Framing | None) -> Problem:
        """The inputs and targets under a framing."""
        plain = Problem(
            self.filled, self.truth, self.train_end, self.validation_end, self.input_range
        )
        if framing is None or framing.name == "level":
            return plain
        inputs, targets = framing.inputs(self.filled), framing.targets(self.filled, self.truth)
        return replace(plain, inputs=inputs, targets=targets, input_range=None)

    def decoded(
        self, framing: Framing | None, readings: np.ndarray, rows: slice | np.ndarray = slice(None)
    ) -> np.ndarray:
        """A readout's outputs at ``rows``, in the series' units."""
        return readings if framing is None else framing.forecast(self.filled[rows], readings)

    def validation_error(
        self, framing: Framing | None, readings: np.ndarray, rows: np.ndarray
    ) -> float:
        """The mean squared error at ``rows`` in the series' units, which all framings share."""
        scale = np.nanvar(self.truth[: self.train_end], axis=0)
        errors = np.square(self.decoded(framing, readings, rows) - self.truth[rows])
        return float((errors / np.where(scale > 0, scale, 1)).mean())

    def nmse_unit(self, framing: Framing | None, readings: np.ndarray, rows: np.ndarray) -> float:
        """The factor from an NMSE on the framed targets at ``rows`` to the test part's scale."""
        framed = nmse(self.problem(framing).targets[rows], readings)
        errors = np.square(self.decoded(framing, readings, rows) - self.truth[rows]).mean(axis=0)
        scored = (errors / np.nanvar(self.truth[self.validation_end :], axis=0)).mean()
        return float(scored / framed) if framed else 1.0

    def test_nmse(self, predictions: np.ndarray) -> float:
        """The score of predictions for every step."""
        return nmse(self.truth[self.validation_end :], predictions[self.validation_end :])

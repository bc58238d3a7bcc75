"""A feature map with its readout, in the form that the reservoir and every baseline share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .closed_loop import closed_loop, limits_of_loop
from .dataset import Dataset
from .design import Scaler
from .framing import Framing
from .problem import Problem
from .readouts import Fitter, Readout

_FOLDS = 5

# From the latest inputs of several closed loops, (origins, rows, columns), and the number of steps
# that they have taken, to each loop's features.
NextFeatures = Callable[[np.ndarray, int], np.ndarray]


@dataclass(frozen=True, eq=False)
class Learner:
    """What is needed to fit a model again on other rows, and to run it in closed loop.

    Attributes:
        dataset: The series.
        framing: How it is read, without shrinking; None unless this is a forecast.
        scaler: The range of the inputs in training.
        fitter: Fits the readout.
        readout: The fit to the ``seen`` rows.
        seen: The training and validation rows that have a target.
        features: Those of every row, as they are fitted.
        deployed: The same as they are used, which differs only with ``deploy_shots``.
        window: How many of the latest inputs ``continuation`` needs.
        continuation: Starts closed loops at the given rows.
    """

    dataset: Dataset
    framing: Framing | None
    scaler: Scaler
    fitter: Fitter
    readout: Readout
    seen: np.ndarray
    features: np.ndarray
    deployed: np.ndarray
    window: int
    continuation: Callable[[np.ndarray], NextFeatures]

    @property
    def origins(self) -> np.ndarray:
        """The seen rows with enough rows before them to begin a closed loop."""
        return self.seen[self.seen >= (self.framing.base.lookback - 1 if self.framing else 0)]

    def predictions(self, framing: Framing | None = None) -> np.ndarray:
        """One step from every row, in the series' units. A ``framing`` may shrink them."""
        return self.dataset.decoded(framing or self.framing, self.readout(self.deployed))

    @cached_property
    def _problem(self) -> Problem:
        return self.dataset.problem(self.framing)

    @cached_property
    def _folds(self) -> list[tuple[int, Readout]]:
        """The last row of each stretch of the seen rows, with a fit to the other stretches."""
        targets, ridge = self._problem.targets, self.readout.ridge
        return [
            (
                fold[-1],
                self.fitter.refitted(
                    self.features, targets, np.setdiff1d(self.seen, fold, True), ridge
                ),
            )
            for fold in np.array_split(self.seen, min(_FOLDS, len(self.seen)))
        ]

    def _held_out_readings(self, origins: np.ndarray, features: np.ndarray) -> np.ndarray:
        ends, readouts = zip(*self._folds, strict=True)
        parts = np.split(features, np.searchsorted(origins, ends, side="right"))
        return np.concatenate(
            [read(part) for read, part in zip([*readouts, self.readout], parts, strict=True)]
        )

    def paths(self, origins: np.ndarray, steps: int) -> np.ndarray:
        """Closed loops from ascending rows, as ``(origins, steps, outputs)``.

        Each loop is read by a fit that has not seen the stretch in which it begins, so its errors
        are those of new data.
        """
        assert self.framing is not None
        framing, series = self.framing.without_floor, self.dataset.filled
        first = self._held_out_readings(origins, self.deployed[origins])
        first = framing.forecast(series, origins, first)
        limits = limits_of_loop(series, origins, steps, self.scaler, framing)
        if steps == 1:  # from every row of a long series, whose windows would fill the memory
            return first[:, None].clip(*limits)
        next_features, memory = self.continuation(origins), framing.base.lookback
        recent = _rows_up_to(origins, memory, series)
        inputs = _rows_up_to(origins, self.window, self._problem.inputs)
        expected = framing.base.following(recent)

        def predict(recent: np.ndarray, step: int) -> np.ndarray:
            nonlocal inputs, expected
            if step == 0:
                return first
            newest = framing.reading(expected, recent[:, -1])
            inputs = np.concatenate([inputs[:, 1:], newest[:, None]], axis=1)
            expected = framing.base.following(recent)
            readings = self._held_out_readings(origins, next_features(inputs, step))
            return expected + framing.change(expected, readings)

        return closed_loop(recent, predict, memory, limits)


def _rows_up_to(origins: np.ndarray, count: int, table: np.ndarray) -> np.ndarray:
    return table[(origins[:, None] + np.arange(1 - count, 1)).clip(0)]

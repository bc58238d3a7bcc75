"""A feature map with its readout: the one fit that the reservoir, baselines and controls share."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..readouts.least_squares import Fitter, Readout
from ..series.closed_loop import closed_loop, limits_of_loop
from ..series.dataset import Dataset
from ..series.framing import Framing
from ..series.problem import Problem
from ..series.uncertainty import nmse
from ..settings import ReadoutSettings
from .feature_maps import FeatureMap

_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Learner:
    """Fits a readout to a problem's features, predicts with it, and runs it in closed loop.

    Attributes:
        problem: The inputs and the targets, with their split in time.
        feature_map: What gives further features.
        features: Those of every example, as they are fitted.
        warmup: How many first examples are left out.
        fitter: The class of the readout; by default a free linear one.
    """

    problem: Problem
    feature_map: FeatureMap
    features: np.ndarray
    warmup: int
    fitter: Fitter = field(default_factory=lambda: Fitter(ReadoutSettings()))

    @cached_property
    def parts(self) -> tuple[np.ndarray, np.ndarray]:
        """The training and the validation examples."""
        return self.problem.split(self.warmup)

    @cached_property
    def seen(self) -> np.ndarray:
        """The examples of both parts."""
        return np.concatenate(self.parts)

    @cached_property
    def tuned(self) -> tuple[Readout, float]:
        """The fit to the training part whose ridge validates best, and its relative error there."""
        return self.fitter.tuned(self.features, self.problem.targets, *self.parts)

    @cached_property
    def readout(self) -> Readout:
        """The fit to both parts, with the ridge that validates best."""
        if (ridge := self.fitter.settings.ridge) is None:
            ridge = self.tuned[0].ridge
        return self.fitter.refitted(self.features, self.problem.targets, self.seen, ridge)

    @property
    def dataset(self) -> Dataset:
        """The series on which the problem was posed."""
        assert self.problem.dataset is not None
        return self.problem.dataset

    @property
    def framing(self) -> Framing:
        """How a forecast reads that series, without any shrinking."""
        assert self.problem.framing is not None
        return self.problem.framing

    @property
    def validation_error(self) -> float:
        """The error of :attr:`tuned` in the series' units, in which framings can be compared."""
        rows = self.parts[1]
        errors = self.problem.squared_errors(self.tuned[0](self.features[rows]), rows)
        return float((errors / self.dataset.training_spread**2).mean())

    @property
    def nmse_unit(self) -> float:
        """The factor from an NMSE on the framed targets to the scale of the test part's."""
        readings = self.readout(self.features[self.seen])
        scored = self.problem.squared_errors(readings, self.seen) / self.dataset.test_variance
        framed = nmse(self.problem.targets[self.seen], readings)
        return float(scored.mean() / framed) if framed else 1.0

    @cached_property
    def deployed(self) -> np.ndarray:
        """The features as they are used. Only ``deploy_shots`` makes them other than fitted."""
        if self.fitter.settings.deploy_shots is None:
            return self.features
        return self.feature_map(self.problem.inputs, self.problem.rows())

    def predictions(self, framing: Framing | None = None) -> np.ndarray:
        """One step from every row, in the series' units. A ``framing`` may shrink them."""
        problem = replace(self.problem, framing=framing or self.problem.framing)
        return problem.decoded(self.readout(self.deployed), problem.rows())

    @property
    def test_nmse(self) -> float:
        """The score of those predictions, without any shrinking."""
        return self.dataset.test_scorer.nmse(self.predictions())

    @property
    def origins(self) -> np.ndarray:
        """The seen rows with enough rows before them to begin a closed loop."""
        return self.seen[self.seen >= self.framing.base.lookback - 1]

    @cached_property
    def _folds(self) -> list[tuple[int, Readout]]:
        """The last row of each stretch of the seen rows, with a fit to the other stretches."""
        targets, ridge = self.problem.targets, self.readout.ridge
        return [
            (
                fold[-1],
                self.fitter.refitted(
                    self.features, targets, np.setdiff1d(self.seen, fold, True), ridge
                ),
            )
            for fold in np.array_split(self.seen, min(_FOLDS, len(self.seen)))
        ]

    def _held_out_reader(self, origins: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        ends, readouts = zip(*self._folds, strict=True)
        readers, cuts = [*readouts, self.readout], np.searchsorted(origins, ends, side="right")

        def read(features: np.ndarray) -> np.ndarray:
            parts = zip(readers, np.split(features, cuts), strict=True)
            return np.concatenate([reader(part) for reader, part in parts])

        return read

    def paths(self, origins: np.ndarray, steps: int) -> np.ndarray:
        """Closed loops from ascending rows, as ``(origins, steps, outputs)``.

        Each loop is read by a fit that has not seen the stretch in which it begins, so its errors
        are those of new data.
        """
        framing, series = self.framing.without_floor, self.dataset.filled
        read_held_out = self._held_out_reader(origins)  # fitted before the features are copied
        latest = self.deployed[origins]
        limits = limits_of_loop(series, origins, steps, self.feature_map.scaler, framing)
        if steps == 1:  # from every row of a long series, whose windows would fill the memory
            first = framing.forecast(series, origins, read_held_out(latest))
            return first[:, None].clip(*limits)

        def read(recent: np.ndarray, step: int) -> np.ndarray:
            nonlocal latest
            latest = self.feature_map.following(latest, recent, step) if step else latest
            return read_held_out(latest)

        window = self.feature_map.window
        return closed_loop(series, self.problem.inputs, origins, read, window, framing, limits)

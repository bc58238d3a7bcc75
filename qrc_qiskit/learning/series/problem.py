"""A supervised series with its split in time."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from .dataset import Dataset
from .framing import Framing


@dataclass(frozen=True, eq=False)
class Problem:
    """Examples before ``train_end`` train; those from there to ``validation_end`` validate.

    Attributes:
        inputs: ``(steps, columns)``, in the user's units.
        targets: ``(examples, outputs)``, NaN where unknown.
        input_range: The inputs' limits, if they are known beforehand.
        spans: The first and the end step of each example. None makes each step an example.
        steps: For several sequences laid end to end, the step of each example.
        longest_window: With ``steps``, the longest window that stays within a sequence's own rows.
        is_classification: Whether each row of the targets marks one class with a 1.
        dataset: The series on which the problem was posed, if it was.
        framing: How that series is read, if it is forecast.
        first_row: The row of that series at which the problem begins.
    """

    inputs: np.ndarray
    targets: np.ndarray
    train_end: int
    validation_end: int
    input_range: tuple[float, float] | None = None
    spans: np.ndarray | None = None
    steps: np.ndarray | None = None
    longest_window: int | None = None
    is_classification: bool = False
    dataset: Dataset | None = None
    framing: Framing | None = None
    first_row: int = 0

    @classmethod
    def of(cls, dataset: Dataset, framing: Framing | None) -> Problem:
        """A series' inputs and targets under a framing."""
        inputs, targets, limits = dataset.filled, dataset.truth, dataset.input_range
        if framing is not None and framing.name != "level":
            inputs, targets, limits = framing.inputs(inputs), framing.targets(inputs, targets), None
        ends = dataset.train_end, dataset.validation_end
        return cls(inputs, targets, *ends, limits, dataset=dataset, framing=framing)

    def decoded(self, readings: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A readout's outputs at ``rows``, in the series' units."""
        if self.framing is None or self.dataset is None:
            return readings
        return self.framing.forecast(self.dataset.filled, rows + self.first_row, readings)

    def squared_errors(self, readings: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Each target's mean squared error at ``rows`` in the series' units, under any framing."""
        truth = self.targets if self.dataset is None else self.dataset.truth[self.first_row :]
        return np.square(self.decoded(readings, rows) - truth[rows]).mean(axis=0)

    def seen_inputs(self) -> np.ndarray:
        """The inputs that fitting and selection may look at."""
        if self.steps is not None:
            return self.inputs[: self.steps[self.validation_end - 1] + 1]
        end = self.validation_end if self.spans is None else self.spans[self.validation_end - 1, 1]
        return self.inputs[:end]

    def split(self, warmup: int) -> tuple[np.ndarray, np.ndarray]:
        """The training and the validation examples whose targets are known."""
        known = np.flatnonzero(~np.isnan(self.targets[: self.validation_end]).any(axis=1))
        train = known[(known >= warmup) & (known < self.train_end)]
        validation = known[known >= self.train_end]
        if not len(train) or not len(validation):
            raise InputError(
                f"after a warmup of {warmup} and any missing targets, {len(train)} training and "
                f"{len(validation)} validation samples are left; each part needs some"
            )
        return train, validation

    def stretch(self, examples: int) -> Problem:
        """At most this many examples around the start of validation, and no test data."""
        share = min(1.0, examples / self.validation_end)
        first = self.train_end - round(share * self.train_end)
        end = self.train_end + max(1, round(share * (self.validation_end - self.train_end)))
        for part in (self.targets[first : self.train_end], self.targets[self.train_end : end]):
            if share < 1 and np.isnan(part).any(axis=1).mean() > 0.5:
                return self.stretch(2 * examples)
        limits = {"train_end": self.train_end - first, "validation_end": end - first}
        shorter = replace(self, targets=self.targets[first:end], **limits)  # type: ignore[arg-type]
        if self.steps is not None:
            start = self.steps[first] + 1 - (self.longest_window or 1)
            inputs = self.inputs[start : self.steps[end - 1] + 1]
            return replace(shorter, inputs=inputs, steps=self.steps[first:end] - start)
        if self.spans is not None:
            start = self.spans[first - 1, 1] if first else 0
            inputs = self.inputs[start : self.spans[end - 1, 1]]
            return replace(shorter, inputs=inputs, spans=self.spans[first:end] - start)
        return replace(shorter, inputs=self.inputs[first:end], first_row=self.first_row + first)

    def rows(self) -> np.ndarray:
        """The steps that must be measured."""
        if self.spans is None:
            return np.arange(len(self.inputs)) if self.steps is None else self.steps
        return np.concatenate([np.arange(first, end) for first, end in self.spans])

    def pooled(self, features: np.ndarray) -> np.ndarray:
        """From the features of :meth:`rows` to each example's: for a sequence, mean and last."""
        if self.spans is None:
            return features
        lengths = self.spans[:, 1] - self.spans[:, 0]
        means = np.add.reduceat(features, lengths.cumsum() - lengths) / lengths[:, None]
        return np.concatenate([means, features[lengths.cumsum() - 1]], axis=1)

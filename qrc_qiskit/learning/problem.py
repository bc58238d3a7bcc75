"""A supervised series with its split in time, and its scores."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError


def nmse(truth: np.ndarray, predictions: np.ndarray) -> float:
    """Mean squared error over the truth's variance, averaged over columns, without NaN rows."""
    truth, predictions = (np.asarray(a, float).reshape(len(a), -1) for a in (truth, predictions))
    known = ~np.isnan(truth).any(axis=1)
    variance = truth[known].var(axis=0) if known.any() else np.zeros(1)
    if not (variance > 1e-28 * np.square(truth[known]).max(initial=0)).all():
        raise InputError("the targets to score are constant or missing, so NMSE is undefined")
    return float((np.square(predictions - truth)[known].mean(axis=0) / variance).mean())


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

    def stretch(self, examples: int) -> "Problem":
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
        return replace(shorter, inputs=self.inputs[first:end])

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

"""Certificates: bounds on a predictor's risk from its own losses. They need no contraction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context
from typing import Any, NamedTuple

import numpy as np

from .._checks import as_columns, real, whole
from ..errors import InputError
from ..storage import Record
from .assumptions import Loss
from .betting import betting_bound
from .fading_tasks import TaskMemory, task_memory
from .statement import Hypothesis, checked

COVERS_FUTURE = "It covers this fixed predictor's mean loss on new data from the same task."
COVERS_TEST_PART = (
    "It covers the average expected loss over the test part, and says nothing about the future."
)
FADING_MEMORY = "the task has i.i.d. inputs and a proven memory, as NARMA2, delays and parities do"
FROZEN = "the predictor is frozen, and these steps and shots are fresh"
_CAP_FIRST = "the cap was fixed before these steps, and no prediction has seen its own target"
_STEPS_PER_CAP = 12  # a cap of steps / 12 usual losses adds about 0.3 usual losses to the bound
_CAP_IN_USUAL_LOSSES = 10, 100


class Certificate(Record):
    """With probability ``1 - delta``, the risk is at most ``risk_bound``.

    It prints as a few sentences, and is also a dictionary. If a hypothesis is violated, none is
    issued, and the figures are None.

    Attributes:
        risk: The mean loss that was measured on the ``steps``.
        cap: A larger loss counts as this much, in the bound and in ``risk``.
        capped: The number of steps at which that happened.
        uncapped_risk: The measured mean loss without the cap.
        constant_risk: The best constant prediction's ``risk``, on the same steps and with the cap.
        gap: The steps after which the losses were taken to have forgotten the past.
        covers: What the risk is, in one sentence.
    """

    hypotheses: Sequence[Hypothesis] = ()
    delta: float = 0.05
    risk_bound: float | None = None
    risk: float | None = None
    constant_risk: float | None = None
    loss: str = "absolute"
    cap: float | None = None
    capped: int = 0
    uncapped_risk: float | None = None
    steps: int | None = None
    gap: int | None = None
    covers: str = COVERS_FUTURE

    @classmethod
    def refused(cls, failing: str, delta: float) -> Certificate:
        """No certificate, because this hypothesis fails."""
        figures: dict[str, Any] = dict.fromkeys(("risk_bound", "risk", "constant_risk"))
        return cls(hypotheses=(checked(failing, holds=False),), delta=delta, **figures)

    @property
    def vacuous(self) -> bool:
        """Whether it fails to show that the predictor is better than a constant."""
        if self.risk_bound is None or self.constant_risk is None:
            return True
        return self.risk_bound >= self.constant_risk

    def __str__(self) -> str:
        if self.risk_bound is None:
            failing = [one.statement for one in self.hypotheses if one.status == "violated"]
            return f"No certificate is issued. One needs that {' and '.join(failing)}."
        measured = f"; {three_digits(self.risk)} was measured" if self.risk is not None else ""
        sentences = [
            f"With probability {100 * (1 - self.delta):g}%, the risk (mean {self.loss} loss) is at "
            f"most {rounded_up(self.risk_bound)}{measured}.",
            f"The bound is {'vacuous, as it is not ' * self.vacuous}below the best constant "
            f"prediction's risk of {three_digits(self.constant_risk)}.",
            self.covers,
        ]
        if self.cap:
            sentences.append(f"A step's loss counts up to {three_digits(self.cap)}.")
        if self.capped:
            sentences.append(
                f"{self.capped:,} step(s) lost more; in full, the mean loss was "
                f"{three_digits(self.uncapped_risk)}, and the bound does not cover that."
            )
        return " ".join(sentences)


def three_digits(value: Any) -> str:
    """A risk, without an exponent if it is in the thousands."""
    return f"{float(f'{value:.3g}'):,.0f}" if 999.5 <= abs(value) < 1e7 else f"{value:.3g}"


def rounded_up(bound: float) -> str:
    """Three digits of a bound, which is then still one."""
    return three_digits(float(Context(3, ROUND_CEILING).create_decimal(repr(float(bound)))))


class ShotBounds(NamedTuple):
    """A readout's risk at infinitely many shots, and what finitely many add to it."""

    ideal_bound: float
    shot_price: float

    @property
    def shot_bound(self) -> float:
        """The bound at those shots."""
        return self.ideal_bound + self.shot_price


@dataclass(frozen=True)
class Certifier:
    """All that must be fixed before the certified steps are seen.

    Predictions and targets are ``(steps, outputs)``, and a step's loss is the mean over outputs.

    Attributes:
        cap: The largest loss that counts.
        gap: As in :func:`betting_bound`, counted in the certified steps.
        leak: How far the past before that gap can still move a step's expected loss.
    """

    loss: Loss
    cap: float
    delta: float
    hypotheses: tuple[Hypothesis, ...]
    covers: str = COVERS_TEST_PART
    gap: int = 1
    leak: float = 0.0

    @classmethod
    def for_test_part(
        cls, predictions: np.ndarray, targets: np.ndarray, steps: int, delta: float, loss: Loss
    ) -> Certifier:
        """For the next ``steps`` of any series, with a cap from held-out predictions before them.

        The cap is as high as so many steps can afford, so that it is rarely reached. It is never
        below the largest earlier loss, nor below the usual loss of repeating the last target.
        """
        earlier = loss(predictions, targets)
        affordable = np.clip(steps / _STEPS_PER_CAP, *_CAP_IN_USUAL_LOSSES) * earlier.mean()
        repeating = loss(targets[:-1], targets[1:]).mean() if len(targets) > 1 else 0.0
        cap = float(max(affordable, earlier.max(), repeating, np.finfo(float).tiny))
        return cls(loss, cap, delta, (checked(_CAP_FIRST, holds=True),))

    @classmethod
    def for_task(
        cls, task: TaskMemory, memory: int, steps: int, spacing: int, delta: float, loss: Loss
    ) -> Certifier:
        """For fresh ``steps`` that lie ``spacing`` apart, each predicted from ``memory`` inputs.

        The cap is the loss across the targets' whole range. A long gap wastes steps, and a short
        one lets the past leak in; the gap that costs least follows from the sizes alone.
        """
        (low, high), delta = task.target_range, real("delta", delta, 0, 1, strict=True)
        cap = float(loss(low, high))
        slope, least = loss.slope_within(high - low), math.ceil(memory / spacing)
        hypotheses = checked(FADING_MEMORY, holds=True), checked(FROZEN, holds=True)
        options = (
            cls(loss, cap, delta, hypotheses, COVERS_FUTURE, gap, slope * task.reach(gap * spacing))
            for gap in range(least, least + len(task.reaches))
        )
        return min(options, key=lambda certifier: certifier.overhead(steps))

    def overhead(self, steps: int) -> float:
        """About how far the bound from so many steps lies above a mean that is small."""
        return self.cap * self.gap * math.log(1 / self.delta) / steps + self.leak

    def losses(self, predictions: np.ndarray, targets: np.ndarray | float) -> np.ndarray:
        """Each step's loss, as far as it counts."""
        return np.minimum(self.loss(predictions, targets), self.cap).mean(axis=1)

    def capped(self, predictions: np.ndarray, targets: np.ndarray) -> int:
        """The number of steps with a loss above the cap."""
        return int((self.loss(predictions, targets) > self.cap).any(axis=1).sum())

    def bound(self, losses: np.ndarray, share: float = 1.0) -> float:
        """The bound on the mean of such losses, which fails with this ``share`` of delta."""
        found = betting_bound(losses.clip(0, self.cap), self.cap, share * self.delta, self.gap)
        return min(found + self.leak, self.cap)

    def shot_bounds(
        self,
        predictions: np.ndarray,
        ideal: np.ndarray,
        targets: np.ndarray,
        shares: tuple[float, float] = (0.5, 0.5),
    ) -> ShotBounds:
        """Compare predictions from shots with the same readout's ``ideal`` ones, from exact values.

        The price is what the shots' error would add if it always pointed away from the target. For
        the absolute loss its mean is at most ``sqrt(w^T N w)``, where N is the shot covariance of
        unbiased features. It is bounded as it is, so it needs no unbiased features. Each of the two
        parts has its share of delta.
        """
        errors = np.abs(ideal - targets)
        without, worst = (self.losses(errors + by, 0.0) for by in (0, np.abs(predictions - ideal)))
        return ShotBounds(*map(self.bound, (without, worst - without), shares, strict=True))

    def certificate(self, predictions: np.ndarray, targets: np.ndarray) -> Certificate:
        """The bound on these predictions' risk, with all that a reader needs to judge it."""
        losses = self.losses(predictions, targets)
        return Certificate(
            risk=float(losses.mean()),
            risk_bound=self.bound(losses),
            constant_risk=constant_risk(targets, self.loss, self.cap),
            delta=self.delta,
            loss=self.loss.name,
            cap=self.cap,
            capped=self.capped(predictions, targets),
            uncapped_risk=float(self.loss(predictions, targets).mean()),
            steps=len(losses),
            gap=self.gap,
            covers=self.covers,
            hypotheses=self.hypotheses,
        )


def constant_risk(targets: np.ndarray, loss: Loss, cap: float = math.inf) -> float:
    """The mean loss of the best constant for each output, among its mean and its percentiles."""
    constants = [*np.quantile(targets, np.linspace(0, 1, 101), axis=0), targets.mean(axis=0)]
    risks = [np.minimum(loss(one, targets), cap).mean(axis=0) for one in constants]
    return float(np.min(risks, axis=0).mean())


def paired(predictions: Any, targets: Any) -> tuple[np.ndarray, np.ndarray]:
    """Both as ``(steps, outputs)``, if they have that shape in common."""
    made, truth = as_columns("predictions", predictions), as_columns("targets", targets)
    if made.shape != truth.shape:
        raise InputError(f"predictions have the shape {made.shape}, and targets {truth.shape}")
    return made, truth


def task_targets(task: TaskMemory, targets: Any) -> np.ndarray:
    """A task's targets as one column. Others are refused, since its constants would not hold."""
    truth, (low, high) = as_columns("targets", targets), task.target_range
    if truth.shape[1] > 1 or truth.min() < low - 1e-9 or truth.max() > high + 1e-9:
        raise InputError(f"targets must be the task's: one column, from {low:.4g} to {high:.4g}")
    return truth


def certify_series(
    predictions: Any, targets: Any, cap: float, delta: float = 0.05, loss: Loss | None = None
) -> Certificate:
    """Certify the average expected loss over a stretch of any series, from any backend.

    The series may drift, the noise may change, and steps may share shots. The certificate says
    nothing about later steps.

    Args:
        predictions: ``(steps,)`` or ``(steps, outputs)``, each made before its target was seen.
        targets: What happened, in the same shape.
        cap: The largest loss that counts. Fix it before you look at these steps.
        delta: The probability that the bound fails.
        loss: The absolute loss by default.

    Returns:
        The certificate.

    Raises:
        InputError: For bad data, or if the two shapes differ.
    """
    cap, assumed = real("cap", cap, 0, strict=True), (Hypothesis(_CAP_FIRST, "assumed"),)
    return Certifier(loss or Loss(), cap, delta, assumed).certificate(*paired(predictions, targets))


def certify_predictions(
    task: str,
    predictions: Any,
    targets: Any,
    memory: int,
    delta: float = 0.05,
    loss: Loss | None = None,
) -> Certificate:
    """Certify a fixed predictor's risk on new data, from consecutive fresh steps of a task.

    Args:
        task: NARMA2, a delay or a parity. No certificate is issued for another.
        predictions: One for each step. No fit or choice may have seen these steps.
        targets: The task's own.
        memory: How many of the latest inputs a prediction reads.
        delta: The probability that the bound fails.
        loss: The absolute loss by default.

    Returns:
        The certificate.

    Raises:
        InputError: For bad data, or targets that cannot be the task's.
    """
    if (known := task_memory(task)) is None:
        return Certificate.refused(FADING_MEMORY, delta)
    made, truth = paired(predictions, task_targets(known, targets))
    certifier = Certifier.for_task(
        known, whole("memory", memory), len(truth), 1, delta, loss or Loss()
    )
    hypotheses = certifier.hypotheses[0], Hypothesis(FROZEN, "assumed")
    return replace(certifier, hypotheses=hypotheses).certificate(made, truth)

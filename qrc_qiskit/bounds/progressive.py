"""A certificate from the training series alone: each readout is tested on the steps that follow."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._checks import as_columns, whole
from ..errors import InputError
from ..learning import Fitter, Readout, ReadoutSettings
from .assumptions import Loss
from .certificates import FADING_MEMORY, Certificate, Certifier, constant_risk, task_targets
from .fading_tasks import TaskMemory, task_memory
from .statement import Hypothesis, checked

COVERS_AVERAGE = (
    "It covers the mean loss on new data of the average of the readouts that were fitted as the "
    "training series went by, and uses no held-out step."
)
_CHOSEN_APART = Hypothesis("the features were chosen without this series", "assumed")
_FEWEST_FITTED = 20
_STEPS_PER_FEATURE = 4


@dataclass(frozen=True, eq=False)
class AveragedReadout:
    """The weighted mean of several readouts' predictions, each clipped to ``limits``.

    Clipping is not linear, so no single set of weights gives the same predictions.
    """

    readouts: list[Readout]
    shares: np.ndarray
    limits: tuple[float, float]

    def __call__(self, features: Any) -> np.ndarray:
        """Predict from ``(steps, features)``, as ``(steps, 1)``."""
        features = np.asarray(features, dtype=float)
        each = [readout(features).clip(*self.limits) for readout in self.readouts]
        return np.tensordot(self.shares, each, 1)


@dataclass(frozen=True, eq=False)
class Progression:
    """The readouts that a training series gave as it went by.

    Attributes:
        predictor: Their average.
        risk_bound: The bound on its risk, in which every loss counts in full.
        predictions: For the last steps of the series, each from a readout that had not seen it.
    """

    predictor: AveragedReadout
    risk_bound: float
    predictions: np.ndarray
    certifier: Certifier


def _under_a_ceiling(
    task: TaskMemory, memory: int, steps: int, delta: float, loss: Loss
) -> tuple[tuple[float, float], Certifier, float]:
    """The limits that promise the tightest bound, their certifier, and what they add to the bound.

    On a short series the cap costs most. Targets and predictions that are cut off at a ceiling have
    a lower one, and the targets' mean excess over that ceiling is known beforehand.
    """
    (low, high), options = task.target_range, []
    for ceiling, excess in ((high, 0.0), *task.ceilings):
        lower = replace(task, target_range=(low, ceiling))
        certifier = Certifier.for_task(lower, memory, steps, 1, delta, loss)
        options.append(((low, ceiling), certifier, loss.slope_within(high - low) * excess))
    return min(options, key=lambda option: option[1].overhead(steps) + option[2])


def progression(
    task: TaskMemory,
    features: np.ndarray,
    targets: np.ndarray,
    memory: int,
    fitter: Fitter,
    delta: float,
    loss: Loss,
) -> Progression | None:
    """Fit again whenever the series has doubled. None if it is too short to test any fit.

    A readout first predicts a whole gap after its last training step. Its ridge is chosen within
    its own steps, so nothing that it is tested on has influenced it.
    """
    steps = len(targets)
    limits, certifier, excess = _under_a_ceiling(task, memory, steps, delta, loss)
    fitted = max(_FEWEST_FITTED, min(_STEPS_PER_FEATURE * features.shape[1], steps // 4))
    readouts, stretches = [], []
    while (first := fitted + certifier.gap - 1) < steps:
        parts = np.split(np.arange(fitted), [fitted * 3 // 4])
        readouts.append(fitter.fit(features, targets, *parts))
        stretches.append(readouts[-1](features[first : first + fitted]).clip(*limits))
        fitted *= 2
    if not readouts:
        return None
    predictions, counts = np.concatenate(stretches), np.array(list(map(len, stretches)))
    losses = certifier.losses(predictions, targets[-len(predictions) :].clip(*limits))
    predictor = AveragedReadout(readouts, counts / counts.sum(), limits)
    return Progression(predictor, certifier.bound(losses) + excess, predictions, certifier)


def certify_training(
    task: str,
    features: Any,
    targets: Any,
    memory: int,
    delta: float = 0.05,
    loss: Loss | None = None,
) -> tuple[Certificate, AveragedReadout | None]:
    """Train a predictor and certify its risk on new data, from the training series alone.

    The reservoir, its window and its scaling must have been chosen without this series.

    Args:
        task: NARMA2, a delay or a parity. No certificate is issued for another.
        features: ``(steps, features)`` of consecutive steps, without the warm-up.
        targets: The task's own, for the same steps.
        memory: How many of the latest inputs a row of features reads.
        delta: The probability that the bound fails.
        loss: The absolute loss by default.

    Returns:
        The certificate, and the predictor that it covers, which is called with new features. The
        certificate's ``risk`` is the mean loss of the readouts on the steps that followed each.

    Raises:
        InputError: For bad data, or targets that cannot be the task's.
    """
    if (known := task_memory(task)) is None:
        return Certificate.refused(FADING_MEMORY, delta), None
    features, truth = as_columns("features", features), task_targets(known, targets)
    if len(features) != len(truth):
        raise InputError(f"there are {len(features)} steps of features and {len(truth)} targets")
    fitter, loss, memory = Fitter(ReadoutSettings()), loss or Loss(), whole("memory", memory)
    if (found := progression(known, features, truth, memory, fitter, delta, loss)) is None:
        return Certificate.refused("the series is long enough to test a readout", delta), None
    tested = truth[-len(found.predictions) :]
    certificate = Certificate(
        risk=float(loss(found.predictions, tested).mean()),
        risk_bound=found.risk_bound,
        constant_risk=constant_risk(tested, loss),
        delta=delta,
        loss=loss.name,
        steps=len(tested),
        gap=found.certifier.gap,
        covers=COVERS_AVERAGE,
        hypotheses=(checked(FADING_MEMORY, holds=True), _CHOSEN_APART),
    )
    return certificate, found.predictor

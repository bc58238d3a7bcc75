"""A bound on a frozen predictor's risk from fresh data. It needs no contraction."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._checks import finite_array, real, whole
from ..data import make_task, parse_task
from ..learning import Model
from ..sampling import resolve_backend
from .assumptions import Loss, task_model
from .statement import Hypothesis, checked

_NARMA2_GAP = 20  # its state is then known to 0.0005


def holdout_bound(
    mean: float,
    variance: float,
    count: int,
    largest: float,
    delta: float = 0.05,
    target_error: float = 0.0,
) -> float:
    """Maurer and Pontil's bound from ``count`` i.i.d. losses in ``[0, largest]``.

    ``target_error`` is how far each loss may lie from one that is independent of the others.
    """
    count, t = whole("count", count, 2), math.log(2 / real("delta", delta, 0, 1, strict=True))
    spread = math.sqrt(2 * real("variance", variance, 0) * t / count)
    swap = real("target_error", target_error, 0) * (2 + math.sqrt(2 * t / (count - 1)))
    return real("mean", mean, 0, largest) + spread + 7 * largest * t / (3 * (count - 1)) + swap


@dataclass(frozen=True)
class Certificate:
    """With probability ``1 - delta``, the risk is at most ``risk_bound``; None if none is issued.

    Predictions are clipped to the targets' range. ``risk`` and ``constant_risk``, that of the best
    constant, are estimates from all the fresh steps; the bound uses every ``gap``-th.
    """

    hypotheses: tuple[Hypothesis, ...]
    delta: float
    risk_bound: float | None = None
    risk: float | None = None
    constant_risk: float | None = None
    gap: int | None = None


def certify_predictions(
    task: str,
    predictions: Any,
    targets: Any,
    memory: int,
    delta: float = 0.05,
    loss: Loss | None = None,
) -> Certificate:
    """Certify predictions on a task's fresh steps, each from the last ``memory`` inputs."""
    (family, order), data, loss = parse_task(task), task_model(task), loss or Loss()
    covered = data is not None and family in ("narma", "delay", "parity")
    hypotheses = (
        checked("the inputs are i.i.d., and the target's memory is known to fade", covered),
        Hypothesis("the predictor is frozen, and these steps and shots are fresh", "assumed"),
    )
    if data is None or not covered:
        return Certificate(hypotheses, delta)
    gap = max(whole("memory", memory), _NARMA2_GAP if family == "narma" else order + 1)
    (low, high), truth = data.target_range, finite_array("targets", targets).ravel()
    losses = loss(finite_array("predictions", predictions).ravel().clip(low, high), truth)
    kept = losses[gap - 1 :: gap]
    if len(kept) < 2:
        return Certificate((*hypotheses, checked(f"there are {2 * gap} fresh steps", False)), delta)
    error = (high - low) / 2 * data.targets.decay**gap if family == "narma" else 0.0
    largest = float(loss(low, high))
    bound = holdout_bound(
        min(kept.mean(), largest),
        kept.var(ddof=1),
        len(kept),
        largest,
        delta,
        loss.lipschitz * error,
    )
    constants = np.quantile(truth, np.linspace(0, 1, 101))
    constant_risk = min(float(loss(constant, truth).mean()) for constant in constants)
    return Certificate(hypotheses, delta, bound, float(losses.mean()), constant_risk, gap)


def certify(
    model: Model,
    task: str,
    steps: int = 10_000,
    delta: float = 0.05,
    loss: Loss | None = None,
    seed: int = 0,
) -> Certificate:
    """Draw fresh steps of the task, run the model on them, and certify its risk."""
    fresh = make_task(task, steps + model.memory, np.random.SeedSequence(seed, spawn_key=[1]))
    reseeded = model.recipe.model_copy(update={"seed": model.recipe.seed + (seed + 1 << 64)})
    predictions = replace(model, recipe=reseeded).predict(fresh.inputs[:, None], model.memory)
    found = certify_predictions(
        task, predictions, fresh.targets[model.memory :], model.memory - 1, delta, loss
    )
    hypotheses = [
        found.hypotheses[0],
        replace(found.hypotheses[1], status="verified"),
        *found.hypotheses[2:],
    ]
    if resolve_backend(model.recipe.execution.backend).provider:
        hypotheses.append(Hypothesis("the device's noise is stationary and independent", "assumed"))
    return replace(found, hypotheses=tuple(hypotheses))

"""Fresh steps of a task, and the certificate of a fitted model on them."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._checks import whole
from .._long_work import long_work
from ..data import Task, make_task
from ..errors import InputError
from ..learning import Model
from ..sampling import resolve_backend
from .assumptions import Loss
from .certificates import FADING_MEMORY, Certificate, Certifier
from .fading_tasks import TaskMemory, task_memory
from .statement import Hypothesis

_LONGEST_SERIES = 3_000_000  # its steps are as good as 100,000 independent ones


def spacing_for(task: TaskMemory, memory: int, steps: int) -> int:
    """How far apart to take fresh steps.

    A row costs the same circuits and shots wherever it lies, and inputs cost nothing. So rows are
    taken far enough apart to be independent, where neighbours would tell much the same.
    """
    return max(1, min(task.independent_gap(memory), _LONGEST_SERIES // steps))


def fresh_steps(task: str, first: int, steps: int, spacing: int, seed: Any) -> tuple[Task, Any]:
    """A new series of the task, and the rows to measure: from ``first`` on, ``spacing`` apart."""
    series = make_task(task, first + spacing * (steps - 1) + 1, seed)
    return series, first + spacing * np.arange(steps)


def _noise_hypotheses(model: Model) -> list[Hypothesis]:
    """What a certificate for new data must take on trust about the backend."""
    execution, found = model.recipe.execution, []
    if resolve_backend(execution.backend).provider:
        found.append(Hypothesis("the device's noise is stationary and independent", "assumed"))
    if execution.mitigation:
        found.append(Hypothesis("mitigation keeps the calibration of these steps", "assumed"))
    return found


def _regression_model(fitted: Any) -> Model:
    model = getattr(fitted, "model_", fitted)
    if not isinstance(model, Model):
        raise InputError(f"certify needs a fitted QRCRegressor; got {fitted!r:.60}")
    if model.readout is None or hasattr(fitted, "classes_"):
        raise InputError(f"certify needs a regressor, and not a {type(fitted).__name__}")
    if (sizes := (len(model.design.scaler.low), len(model.readout.intercept))) != (1, 1):
        raise InputError(f"a task has one input and one target, but this model has {sizes}")
    return model


@long_work()
def certify(
    model: Any,
    task: str,
    steps: int = 10_000,
    delta: float = 0.05,
    loss: Loss | None = None,
    seed: int = 0,
    *,
    spacing: int | None = None,
) -> Certificate:
    """Run a fitted model on fresh steps of a task, and certify its risk on new data.

    The certificate covers the model as it runs: its shots, its window and its backend's noise.

    Args:
        model: A fitted ``QRCRegressor``, such as ``load_model`` gives, or its ``model_``.
        task: NARMA2, a delay or a parity. For another, nothing is run and none is issued; use
            :func:`certify_series`.
        steps: How many steps to measure. A device is paid for each.
        delta: The probability that the bound fails.
        loss: The absolute loss by default.
        seed: Fixes the steps and their shots.
        spacing: How far apart the measured steps lie. By default they are far enough apart to be
            independent, but on a device they are consecutive, so that stored shots serve again.
            For a first call there, 30 gives a tighter bound at the same price.

    Returns:
        The certificate.

    Raises:
        InputError: Unless the model is a fitted regressor with one input and one target.
    """
    model, steps, seed = _regression_model(model), whole("steps", steps), whole("seed", seed, 0)
    if (known := task_memory(task)) is None:
        return Certificate.refused(FADING_MEMORY, delta)
    memory, is_billed = model.memory - 1, resolve_backend(model.recipe.execution.backend).provider
    if spacing is None:
        spacing = 1 if is_billed else spacing_for(known, memory, steps)
    spacing = whole("spacing", spacing)
    certifier = Certifier.for_task(known, memory, steps, spacing, delta, loss or Loss())
    certifier = replace(certifier, hypotheses=(*certifier.hypotheses, *_noise_hypotheses(model)))
    stream = np.random.SeedSequence(seed, spawn_key=[1])
    fresh, rows = fresh_steps(task, model.memory, steps, spacing, stream)
    reseeded = model.recipe.model_copy(update={"seed": model.recipe.seed + (seed + 1 << 64)})
    model, inputs = replace(model, recipe=reseeded), fresh.inputs[:, None]
    predictions = model.outputs(model.features(inputs, rows), inputs, rows)
    return certifier.certificate(predictions, fresh.targets[rows, None])

"""The shots that guarantee a risk for a finished run's readout."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ... import bounds
from ..._checks import real
from ..._long_work import expect, long_work
from ..._progress import announce
from ...errors import InputError
from ...learning import features_cost, measuring_cost
from ...sampling import draws_cost, resolve_backend
from ..jobs.setups import Setup
from . import folders
from .certificates import DELTA, certifier_after

_FRESH_STEPS = 20_000
_DRAWS = 25  # of shots, in the three searches together
_SIMULATED = "The shots were simulated from the device's calibration, so the device may differ."


@long_work()
def shots_for_risk(folder: str | Path, risk: float) -> bounds.Guarantee:
    """Find how many shots per step guarantee a risk, for the readout that a run has fitted.

    The risk is the mean absolute error. For NARMA2, a delay or a parity it is that on new data,
    from 20,000 fresh steps; otherwise it is that over the run's test part. All shots are simulated.

    Args:
        folder: A finished run.
        risk: The goal, in the targets' units.

    Returns:
        The shots by the shot bound, by the certificate and by estimate. It prints as sentences.

    Raises:
        InputError: If the run is not finished, or no engine gives its outcomes' probabilities.
    """
    folder, risk = Path(folder), real("risk", risk, 0, strict=True)
    setup = Setup.load(folder)
    if (model := folders.stored_model(folder)) is None:
        raise InputError(f"{folder} has no model.json; a guarantee needs a finished run")
    job, backend = setup.job, folders.stored_backend(folder)
    reservoir = setup.reservoir.simulated(backend or resolve_backend(job.execution.backend))
    if not all(sampler.has_laws for sampler in reservoir.samplers):
        raise InputError(
            "a guarantee draws shots from the probabilities of all outcomes, and this reservoir "
            "is too wide for those"
        )
    if known := job.data.task and bounds.task_memory(job.data.task):
        assert job.data.task is not None
        spacing = bounds.spacing_for(known, model.window, _FRESH_STEPS)
        stream = np.random.SeedSequence(job.seed, spawn_key=[3])
        task, rows = bounds.fresh_steps(job.data.task, model.memory, _FRESH_STEPS, spacing, stream)
        series = inputs = task.inputs[:, None]
        truth, sizes = task.targets[rows, None], (model.window, len(rows), spacing)
        certifier = bounds.Certifier.for_task(known, *sizes, DELTA, bounds.Loss())
    else:
        series, inputs = setup.dataset.filled, setup.problem.inputs
        rows = np.flatnonzero(setup.dataset.test_scorer.known)
        fit = reservoir.learner(setup.problem, folders.stored_counts(setup, folder))
        truth, certifier = setup.dataset.truth[rows], certifier_after(fit, len(rows))
    each_draw = features_cost(reservoir, len(rows))
    each_draw += len(reservoir.samplers) * draws_cost(reservoir.samplers[0], len(rows))
    expect(measuring_cost(reservoir.changed(shots=None), len(rows)) + _DRAWS * each_draw)
    announce(f"Searching the shots on {len(rows):,} steps")
    laws = reservoir.outcomes(inputs, rows)

    def predict(shots: int | None) -> np.ndarray:
        rng = np.random.default_rng([job.seed, 5, shots or 0])
        measured = [one.measured(shots, rng, zz=job.readout.zz) for one in laws]
        return model.outputs(reservoir.features(measured, inputs, rows), series, rows)

    caveats = [_SIMULATED] * (backend is not None)
    caveats += ["It takes mitigation's calibration as fixed."] * job.execution.mitigation
    certifier = replace(certifier, covers=" ".join([certifier.covers, *caveats]))
    return bounds.guarantee(certifier, predict, truth, risk, job.readout.degree)

"""From a run's shots to its model and its figures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ... import storage
from ..._progress import announce
from ...learning import Model, nonlinear_share
from ...sampling import Backend, Measurement, Samples
from ..jobs.data_settings import READ_OPTIONS
from ..jobs.setups import Setup, is_repaired
from ..results.of_run import Run, RunResult
from . import certificates, diagnosis, events, forecasts, scores

_NEARLY_LINEAR = 0.05  # the greatest non-linear share of a reservoir that counts as linear


def analyse(setup: Setup, backend: Backend, measured: Sequence[Measurement]) -> Run:
    """Train and score. ``backend`` is a simulator: for a device, that of its calibration."""
    announce("Training the readout, the baselines and the controls")
    job, design, source, dataset = setup.job, setup.design, setup.source, setup.dataset
    # Shots beyond the measured ones, as a closed loop needs, are never taken from a device.
    reservoir, first = setup.reservoir.simulated(backend), measured[0]
    learner, baselines = reservoir.learner(setup.problem, measured), scores.baseline_learners(setup)
    framing, sampler = scores.final_framing(setup, learner), reservoir.samplers[0]
    controls = diagnosis.controls(setup, noisy=sampler.is_noisy)
    share, offline = nonlinear_share(reservoir), Model.of(learner)
    predictions = learner.predictions(framing)
    result = RunResult(
        **scores.one_step_scores(setup, learner, framing, baselines, controls),
        certificate=certificates.run_certificate(learner, predictions),
        error_budget=diagnosis.error_budget(setup, backend, measured, learner.test_nmse),
        backend=str(job.execution.backend),
        engine=first.engine if isinstance(first, Samples) else sampler.exact_engine,
        shots=reservoir.deployed.execution.shots,
        training_shots=first.shots,
        window=design.window,
        warmup=offline.warmup,
        trotter_steps=design.reservoirs[0].trotter_steps,
        qubits=design.reservoirs[0].qubits,
        degree=job.readout.degree,
        nonlinear_share=share,
        linear_in_inputs=None if share is None else share <= _NEARLY_LINEAR,
        features=learner.features.shape[1],
        ridge=learner.readout.ridge,
        steps={
            "train": dataset.train_end,
            "validation": dataset.validation_end - dataset.train_end,
            "test": len(dataset.series) - dataset.validation_end,
        },
        clipped_inputs=design.scaler.clipped(setup.problem.inputs),
        missing_values=int(np.isnan(source.dataset.series).sum()),
        notes=source.notes + events.event_notes(setup),
        versions=storage.versions(),
    )
    labels: dict[str, Any] = {"inputs": source.inputs, "targets": source.targets}
    labels["reading"] = job.data.model_dump(include=READ_OPTIONS, exclude_defaults=True)
    labels |= {"repair": is_repaired(job), "period": setup.period}
    ahead = None
    if job.data.horizon:
        result["closed_loop"] = forecasts.closed_loop_scores(setup, learner, baselines)
        ahead, labels["forecaster"], notes = forecasts.forecast_past_end(setup, offline, measured)
        result["notes"] += notes
    if isinstance(first, Samples) and backend.is_noisy:
        result["tiles"] = diagnosis.tile_agreement(setup, backend, first)
    model = replace(offline, recipe=job, framing=framing, labels=labels)
    return Run(setup, measured, model, predictions, ahead, result)

"""What a job would cost on a device, and what it would score there."""

from dataclasses import replace
from typing import Any

from .. import hardware
from ..learning import Dataset
from ..sampling import resolve_backend
from . import diagnosis
from .setups import Setup

DEFAULT_FAKE = "fake_boston"
_LEAST_ROWS = 300


def make_plan(setup: Setup) -> dict[str, Any]:
    """Compile and check every circuit, and add up IBM's formula. All figures are estimates."""
    job, design, backend = setup.job, setup.design, resolve_backend(setup.job.execution.backend)
    shots, v = job.execution.shots, design.scaler(setup.problem.inputs)
    if shots is None or design.window is None:
        raise ValueError("a device needs a number of shots")
    execution = diagnosis.simulated(setup, backend)
    samplers = enumerate(design.samplers(execution))
    workloads = [
        sampler.workload(v, shots, design.window, [job.seed, group]) for group, sampler in samplers
    ]
    chunks = [chunk for workload in workloads for chunk in workload.chunks()]
    seconds, placement = sum(chunk.seconds for chunk in chunks), workloads[0].record["qubits"]
    longest = max((p.circuit for w in workloads for p in w.programs), key=lambda one: len(one.data))
    return {
        "backend": backend.name,
        "qubits": len(placement[0]),
        "tiles": len(placement),
        "placement": placement,
        "circuit_sets": len(workloads),
        "steps": len(v),
        "shots": shots,
        "window": design.window,
        "trotter_steps": design.reservoirs[0].trotter_steps,
        **{
            name: max(w.record["step_cost"][name] for w in workloads)
            for name in ("cz_per_step", "cz_depth_per_step")
        },
        "depth": longest.depth(),
        "circuit_seconds": workloads[0].duration(longest),
        "executions": sum(w.shots * len(p.values) for w in workloads for p in w.programs),
        "jobs": len(chunks),
        "qpu_seconds": seconds,
        "seconds_per_shot": (seconds - hardware.JOB_OVERHEAD_SECONDS * len(chunks))
        / (shots * len(v)),
        "not_included": hardware.NOT_IN_ESTIMATE,
        "budget": job.execution.budget,
        "spent_seconds": hardware.spent_seconds() if backend.kind == "remote" else 0.0,
        **_prediction(setup, execution, len(placement)),
    }


def _prediction(setup: Setup, execution: Any, tiles: int) -> dict[str, Any]:
    """Simulate the job with noise; if that is slow, only its last steps on the best tile."""
    dataset, basis = setup.source.dataset, "all steps on all tiles"
    if diagnosis.noisy_rows(setup, tiles) < len(dataset.series):
        rows = min(diagnosis.noisy_rows(setup, 1) // 3, len(dataset.series))
        if rows < min(_LEAST_ROWS, len(dataset.series)):
            return {"predicted_nmse": None, "prediction_basis": "too wide to simulate with noise"}
        part = Dataset(
            dataset.filled[-rows:], dataset.truth[-rows:], dataset.forecast, dataset.input_range
        )
        setup = replace(setup, source=replace(setup.source, dataset=part))
        execution, basis = (
            execution.model_copy(update={"tiles": 1}),
            f"{rows:,} steps on the best tile",
        )
    measured = setup.design.measure(setup.problem.inputs, execution, setup.job.seed)
    return {"predicted_nmse": diagnosis.score(setup, measured), "prediction_basis": basis}

"""What a job would cost on a device, and what it would score there."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ... import hardware, synthesis
from ...errors import InputError
from ...learning import UNTILED_SECONDS_PER_SHOT, Dataset, Repairs, ReservoirMap
from ...sampling import Backend, calibrated_backend, resolve_backend
from ..jobs.setups import Setup
from ..results.of_plan import Plan
from ..runs import diagnosis
from ..runs.folders import stored_backend, stored_plan

DEFAULT_FAKE = "fake_boston"
_LEAST_ROWS = 300
_SHORTER_DELAYS = (100e-6, 20e-6)
_PRICES = ("seconds_per_shot", "seconds_per_step", "job_seconds")


def require_device(backend: Backend) -> None:
    """Refuse a backend that has no device to plan for."""
    if not backend.has_device:
        raise InputError(f"{backend.name} is no device: use qrc run, or pass --backend ibm_NAME")


def device_requests(setup: Setup, backend: Backend, **stored: Any) -> list[hardware.Request]:
    """The job's request for each copy and virtual node; ``stored`` as in ``DeviceExecutor``."""
    require_device(backend)
    return setup.reservoir.changed(backend=backend).requests(setup.problem.inputs, **stored)


def make_plan(setup: Setup) -> Plan:
    """Compile and check every circuit, and estimate the job's cost and score. Nothing is sent.

    On a device, earlier bills are settled first, so that the plan shows what is really left.
    """
    requests = device_requests(setup, resolve_backend(setup.job.execution.backend))
    missing = hardware.missing_chunks(requests)
    return plan_of(setup, requests, hardware.quote(requests, missing, setup.job.execution.budget))


def plan_of(setup: Setup, requests: list[hardware.Request], quote: hardware.Quote) -> Plan:
    """The plan of compiled requests, with the ``quote`` for what they still lack."""
    manifests = [request.manifest for request in requests]
    workloads = [manifest.record["workload"] for manifest in manifests]
    backend, placement = calibrated_backend(workloads[0]["calibration"]), workloads[0]["qubits"]
    circuits = [circuit for manifest in manifests for circuit in manifest.circuits()]
    longest = max(circuits, key=lambda circuit: len(circuit.data))
    demands = [demand for manifest in manifests for demand in manifest.demands]
    rates = hardware.learnt_rates(quote.backend)
    delay = backend.device.checked_rep_delay(setup.job.execution.rep_delay)
    figures: dict[str, Any] = {
        "backend": quote.backend,
        "qubits": len(placement[0]),
        "tiles": len(placement),
        "placement": placement,
        "bases": len(setup.design.bases),
        "circuit_sets": len(requests),
        "steps": len(setup.problem.inputs),
        "shots": setup.job.execution.shots,
        "window": setup.design.window,
        "trotter_steps": setup.design.reservoirs[0].trotter_steps,
        **{
            name: max(workload["step_cost"][name] for workload in workloads)
            for name in ("cz_per_step", "cz_depth_per_step")
        },
        "depth": longest.depth(),
        "circuit_seconds": hardware.shot_length(longest, backend.device.target),
        "executions": sum(demand.executions for demand in demands),
        "bindings": sum(demand.bindings for demand in demands),
        "jobs": len(demands),
        "qpu_seconds": sum(map(rates.estimate, demands)),
        "formula_seconds": sum(demand.formula_seconds for demand in demands),
        "calibrated_by_jobs": rates.evidence,
        **_prices(setup, demands, rates),
        "rep_delay": delay,
        "shorter_rep_delays": _shorter_delays(backend.device, delay, demands, rates),
        "not_included": hardware.NOT_IN_ESTIMATE,
        **quote.to_dict(),
        **_prediction(setup, setup.reservoir.simulated(backend), len(placement)),
    }
    return Plan(**figures)


def _prices(
    setup: Setup, demands: list[hardware.Demand], rates: hardware.Rates
) -> dict[str, float]:
    """The estimate, divided into what grows with the shots, with the steps, and with neither."""
    steps, shots = len(setup.problem.inputs), setup.job.execution.shots or 1
    jobs = rates.job * len(demands)
    loading = rates.binding * sum(demand.bindings for demand in demands)
    running = sum(map(rates.estimate, demands)) - jobs - loading
    return dict(zip(_PRICES, (running / (steps * shots), loading / steps, jobs), strict=True))


def _shorter_delays(
    device: synthesis.Device,
    delay: float,
    demands: list[hardware.Demand],
    rates: hardware.Rates,
) -> list[dict[str, float]]:
    """What the same jobs would cost with each shorter pause that the device allows."""
    if device.rep_delay_range is None:
        return []
    return [
        {
            "rep_delay": shorter,
            "qpu_seconds": sum(rates.estimate(one.faster_by(delay - shorter)) for one in demands),
        }
        for shorter in _SHORTER_DELAYS
        if device.rep_delay_range[0] <= shorter < delay
    ]


def prices_of(folder: str | Path) -> dict[str, float]:
    """What a run's shots cost, as the keyword arguments of ``ShotPlanner.allocate``.

    A run on a device or a fake is priced on its own tiles, at the rates that the device's bills
    now suggest. Any other is priced as one copy of the reservoir on a typical device.
    """
    setup, plan = Setup.load(Path(folder)), stored_plan(Path(folder))
    if plan is not None and "bindings" in plan:
        sizes = (
            plan[name] / plan["jobs"] for name in ("formula_seconds", "executions", "bindings")
        )
        demands, name = [hardware.Demand(*sizes)] * plan["jobs"], plan["backend"]
    elif (backend := stored_backend(Path(folder))) is not None:
        requests, name = device_requests(setup, backend), backend.name
        demands = [demand for request in requests for demand in request.manifest.demands]
    else:
        return {"seconds_per_shot": UNTILED_SECONDS_PER_SHOT * len(setup.design.groups)}
    return _prices(setup, demands, hardware.learnt_rates(name))


def _prediction(setup: Setup, reservoir: ReservoirMap, tiles: int) -> dict[str, Any]:
    """Simulate the job with noise; if that is slow, only its last steps on the best tile."""
    dataset, basis = setup.dataset, "all steps on all tiles"
    if diagnosis.noisy_rows(setup, tiles) < len(dataset.series):
        rows = min(diagnosis.noisy_rows(setup, 1) // 3, len(dataset.series))
        if rows < min(_LEAST_ROWS, len(dataset.series)):
            return {"predicted_nmse": None, "prediction_basis": "too wide to simulate with noise"}
        part = Dataset(
            dataset.filled[-rows:], dataset.truth[-rows:], dataset.forecast, dataset.input_range
        )
        setup = replace(setup, source=replace(setup.source, dataset=part), repairs=Repairs())
        reservoir, basis = reservoir.changed(tiles=1), f"{rows:,} steps on the best tile"
    error = diagnosis.score(reservoir, setup.problem, reservoir.measure(setup.problem.inputs))
    basis += ", before any shrinking toward a naive rule" * setup.shrinks
    return {"predicted_nmse": error, "prediction_basis": basis}

"""A job on a device: submit, leave, and come back from any process."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import hardware, storage, synthesis
from ..sampling import Backend, resolve_backend
from .jobs import Job
from .plans import make_plan
from .runs import Run, finish, run_setup
from .setups import Setup


def _stored_requests(setup: Setup, folder: Path) -> list["hardware.Request"]:
    if not (path := folder / "hardware" / "requests.json").exists():
        return []
    provider = resolve_backend(setup.job.execution.backend).provider
    assert provider is not None
    keys = storage.read_record(path)["keys"]
    return [hardware.Request(key, provider, mirror=folder / "hardware") for key in keys]


def submit(
    job: Job, folder: str | Path, approve: Callable[[dict[str, Any], float], bool]
) -> Run | None:
    """Send whatever of a job has neither a result nor a live job, if the budget allows.

    ``approve`` gets the plan and the QPU seconds that are about to be spent. A fake or a saved
    calibration is simulated at once, and gives the finished run; a device gives None.
    """
    folder, backend, budget = (
        Path(folder),
        resolve_backend(job.execution.backend),
        job.execution.budget,
    )
    if backend.kind in ("numpy", "aer"):
        raise ValueError(f"{backend.name} is no device: use qrc run, or pass --backend ibm_NAME")
    if job.readout.deploy_shots and backend.kind == "remote":
        raise ValueError(
            "deploy_shots would be scored in simulation; collect first, then qrc refit"
        )
    setup = Setup.for_folder(job, folder)
    requests, plan_path = _stored_requests(setup, folder), folder / "plan.json"
    plan = storage.read_record(plan_path) if requests else make_plan(setup)
    if backend.kind != "remote":
        hardware.check_budget(plan["qpu_seconds"], budget, 0)
        if not approve(plan, plan["qpu_seconds"]):
            raise ValueError("not approved; nothing was run")
        return run_setup(setup, folder)

    requests = requests or setup.design.requests(setup.problem.inputs, job.execution, job.seed)
    seconds = hardware.seconds_to_send(requests, budget)
    if seconds and not approve(plan, seconds):
        raise ValueError("not approved; nothing was sent")
    with setup.claim(folder):
        storage.write_record(plan_path, plan)
        storage.write_record(
            folder / "hardware" / "requests.json", {"keys": [r.key for r in requests]}
        )
        requests = _stored_requests(setup, folder)
        if seconds:
            hardware.send_all(requests, budget)
    return None


def _chunks(requests: list["hardware.Request"], action: str) -> list[dict[str, Any]]:
    return [
        {"set": index, **chunk}
        for index, request in enumerate(requests)
        for chunk in getattr(request, action)()
    ]


def status(folder: str | Path) -> list[dict[str, Any]]:
    """Each chunk's state, as the service now reports it. Finished results are stored on the way."""
    return _chunks(_stored_requests(Setup.load(Path(folder)), Path(folder)), "refresh")


def cancel(folder: str | Path) -> list[dict[str, Any]]:
    """Cancel the folder's live jobs, and keep the finished ones."""
    return _chunks(_stored_requests(Setup.load(Path(folder)), Path(folder)), "cancel")


def collect(folder: str | Path) -> Run:
    """Wait for the folder's jobs; then train, score and write the report. Nothing is submitted."""
    folder = Path(folder)
    setup = Setup.load(folder)
    if not (requests := _stored_requests(setup, folder)):
        if storage.read_record(folder / "setup.json")["kind"] != "run":
            raise ValueError(f"{folder} was not submitted to a device")
        if resolve_backend(setup.job.execution.backend).kind == "remote":
            raise ValueError(f"nothing was sent from {folder}; run qrc submit again")
        return run_setup(setup, folder)
    samplers, window = setup.design.samplers(setup.job.execution), setup.design.window
    assert window is not None
    measured = [
        one.collect(request, window) for one, request in zip(samplers, requests, strict=True)
    ]
    device = synthesis.Device.from_dict(requests[0].record["workload"]["calibration"])
    with setup.claim(folder):
        backend = Backend(device.name, "noisy", device)
        return finish(setup, backend, measured, folder, hardware_jobs=_chunks(requests, "chunks"))

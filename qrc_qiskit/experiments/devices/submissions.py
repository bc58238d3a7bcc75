"""A job on a device: submit, leave, and come back from any process.

A fake or a saved calibration takes the same path, as a rehearsal that spends nothing.
"""

import shlex
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ... import hardware, storage
from ..._long_work import allow_long_work, expect, long_work
from ..._progress import log
from ...errors import InputError
from ...sampling import Backend, Samples, calibrated_backend, resolve_backend
from ..jobs.job import Job
from ..jobs.setups import Setup, folder_kind
from ..results.of_plan import Plan, plan_lines
from ..results.of_run import Run
from ..runs import folders
from ..runs.costs import analysis_cost, run_cost, submission_cost
from ..runs.running import finish, finish_simulation
from .plans import device_requests, plan_of, require_device

Approve = Callable[[Plan, float], bool]


@long_work()
def submit(job: Job, folder: str | Path, approve: Approve) -> Run | None:
    """Send whatever of a job has neither a result nor a live job, if the budget allows.

    Args:
        job: Its backend is a device; or, for a rehearsal, a fake or a saved calibration.
        folder: The run folder. Submitting to it again sends only what is missing.
        approve: Gets the current plan and the QPU seconds that are about to be spent, and says
            whether to go on. It is not called if nothing needs to be sent.

    Returns:
        None for a device, whose jobs :func:`collect` waits for. A rehearsal is collected at once,
        and gives the finished run.

    Raises:
        ValueError: If the job does not fit the budget or the instance, or is not approved.
        HardwareError: If the service fails. What was sent is kept.
    """
    backend = resolve_backend(job.execution.backend)
    require_device(backend)
    if job.readout.deploy_shots:
        refusal = "deploy_shots would be scored in simulation; collect first, then qrc refit"
        if backend.provider:
            raise InputError(refusal)
        log.warning("A device would refuse this job: %s", refusal)
    backend.give_budget(job.execution.budget)
    setup = Setup.for_folder(job, Path(folder), following=submission_cost)
    return _send(setup, backend, Path(folder), approve, job.execution.budget)


@long_work()
def resume(folder: str | Path, approve: Approve, budget: float | None = None) -> Run | None:
    """Like :func:`submit`, but from the job and the data that a run folder holds.

    Without a ``budget``, the one that was given last applies.
    """
    setup = Setup.load(folder := Path(folder))
    if folder_kind(folder) != "run":
        raise InputError(f"{folder} was not submitted to a device")
    backend = _backend(setup, folder)
    if budget is None:
        budget = hardware.budget_in_force(setup.job.execution.budget)
    else:
        backend.give_budget(budget)
    return _send(setup, backend, folder, approve, budget)


def _send(
    setup: Setup, backend: Backend, folder: Path, approve: Approve, budget: float | None
) -> Run | None:
    is_rehearsal, is_new = backend.provider is None, not (folder / "setup.json").exists()
    if is_rehearsal:
        if not is_new and not (folder / "hardware").exists() and folders.stored_result(folder):
            log.warning("%s holds a finished simulation; a rehearsal needs another --out", folder)
            return collect(folder)
        backend = calibrated_backend(backend.device.to_dict())
    requests = device_requests(setup, backend) if is_new else _requests(setup, backend, folder)
    lacking = [r for group, r in enumerate(requests) if not _counts(setup, folder, group)]
    missing, plan = hardware.missing_chunks(lacking), None
    if missing:
        expect(submission_cost(setup, backend))
    read_plan = partial(folders.stored_plan, folder)
    if missing or is_new or not folders.or_set_aside(read_plan, folder / "plan.json"):
        plan = _approved_plan(setup, requests, hardware.quote(requests, missing, budget), approve)
    with setup.claim(folder) if is_new else storage.exclusive(folder, wait=False):
        # The folder says what it asks for before anything is sent.
        mirror, keys = folder / "hardware", [request.key for request in requests]
        storage.write_own(mirror / "requests.json", {"keys": keys}, folder)
        for name in ("setup.json", "data.npz"):  # nothing else could restore these
            if not (mirror / name).exists():
                storage.write_bytes(mirror / name, (folder / name).read_bytes())
        if plan is not None:
            storage.write_own(folder / "plan.json", plan)
        if not (folder / "result.json").exists():
            calibration = requests[0].manifest.record["workload"]["calibration"]
            storage.write_own(folder / "calibration.json", calibration)
        for request in requests:
            request.copy_to(mirror)
        if missing:
            hardware.send_all(lacking, budget, approved=len(missing))
        hardware.for_each(requests, hardware.Request.refresh)  # copies what the store had
    return _collected(setup, requests, folder) if is_rehearsal else None


def _counts(setup: Setup, folder: Path, group: int) -> Samples | None:
    """A group's stored counts, with which it needs nothing more from the device."""
    if not (folder / "setup.json").exists():
        return None
    read = partial(folders.read_counts, setup, folder, group)
    return folders.or_set_aside(read, folders.counts_path(folder, group))


def _approved_plan(
    setup: Setup, requests: list[hardware.Request], quote: hardware.Quote, approve: Approve
) -> Plan:
    plan = plan_of(setup, requests, quote)
    if quote.excess:
        log.warning("\n".join(plan_lines(plan)))
    quote.check()
    if quote.estimates and not approve(plan, quote.seconds):
        raise InputError("not approved; nothing was sent")
    return plan


def _backend(setup: Setup, folder: Path) -> Backend:
    """A rehearsal takes the folder's own calibration, since a file that it named may have moved."""
    if str(name := setup.job.execution.backend).endswith(".json"):
        with suppress(storage.DamagedFile):
            return folders.stored_backend(folder) or resolve_backend(name)
    return resolve_backend(name)


def _requests(setup: Setup, backend: Backend, folder: Path) -> list[hardware.Request]:
    """The folder's requests. If their list is lost, the job gives the same keys again."""
    mirror, calibration = folder / "hardware", None
    path = mirror / "requests.json"

    def read_list() -> dict[str, Any]:
        with storage.reading(path, "a list of requests"):
            record = storage.read_record(path)
            if sum(key.isalnum() for key in record["keys"]) != len(setup.design.groups):
                raise InputError("it does not have one key for each set of circuits")
            return record

    if listed := folders.or_set_aside(read_list, path):
        with storage.reading(
            path, "this run's list", f"if {path.name} is the foreign file, delete it"
        ):
            storage.check_mark(path, listed.get("run"), folder)
    with suppress(storage.DamagedFile):  # it only helps to restore a damaged request
        calibration = folders.stored_calibration(folder)
    keys = listed and listed["keys"]
    if keys and listed.get("run") is None and not all((mirror / key).is_dir() for key in keys):
        keys = None  # format 1 marks nothing, so only its copies show that the list is its own
    requests = device_requests(setup, backend, keys=keys, calibration=calibration)
    for request in requests:
        request.copy_to(mirror)
    return requests


def _opened(folder: Path) -> tuple[Setup, list[hardware.Request]]:
    """A folder's setup, with its requests if it is a device's or a rehearsal's."""
    setup = Setup.load(folder)
    if folder_kind(folder) != "run":
        return setup, []
    backend = _backend(setup, folder)
    if backend.provider is None and not (folder / "hardware").exists():
        return setup, []
    return setup, _requests(setup, backend, folder)


def _rows(chunks: list[list[hardware.Chunk]]) -> list[dict[str, Any]]:
    return [{"set": i, **chunk.to_dict()} for i, own in enumerate(chunks) for chunk in own]


def status(folder: str | Path) -> list[dict[str, Any]]:
    """Each chunk's state, as the service now reports it. Finished results are stored on the way.

    A chunk about which the service could not be asked has an ``error``.
    """
    return _rows(hardware.for_each(_opened(Path(folder))[1], hardware.Request.refresh))


def cancel(folder: str | Path) -> list[dict[str, Any]]:
    """Cancel the folder's live jobs, keep the finished ones, and return each chunk's state.

    Raises:
        HardwareError: If a job may still be queued. All the others have been cancelled.
        ValueError: If the folder is damaged. The jobs that it shows have been cancelled.
    """
    if not storage.run_files_in(folder := Path(folder)):
        raise InputError(f"{folder} is not a run folder: it has no setup.json")
    # A submission in progress would otherwise go on sending after this has returned.
    with storage.exclusive(folder, wait=True):
        try:
            requests = _opened(folder)[1]
        except storage.DamagedFile as fault:
            mirror, service = folder / "hardware", hardware.IBMProvider("IBM")
            keys = [path.name for path in mirror.glob("*") if path.is_dir()]
            _cancel([hardware.Request(key, service, mirror=mirror) for key in keys])
            found = f". The jobs that {mirror} shows are no longer queued" * bool(keys)
            raise storage.DamagedFile(f"{fault}{found}") from None
        return _cancel(requests)


def _cancel(requests: list[hardware.Request]) -> list[dict[str, Any]]:
    rows = _rows(hardware.for_each(requests, hardware.Request.cancel))
    if doubtful := [row for row in rows if row["may_be_queued"]]:
        raise hardware.HardwareError(
            f"a job may still be queued: {'; '.join(map(hardware.describe_chunk, doubtful))}. "
            "Cancel again in a few minutes, or on IBM's Workloads page"
        )
    return rows


def collect(folder: str | Path) -> Run:
    """Wait for the folder's jobs; then train, score and write the report. Nothing is submitted.

    A finished run keeps its results, and gets back only the files that are missing or damaged.

    Raises:
        HardwareError: Naming each chunk without results. The other chunks are stored.
    """
    setup, requests = _opened(folder := Path(folder))
    if requests:
        return _collected(setup, requests, folder)
    if folder_kind(folder) != "run":
        raise InputError(f"{folder} was not submitted to a device")
    backend = _backend(setup, folder)
    cost = run_cost(setup, folder, backend)
    with long_work(cost), storage.exclusive(folder, wait=False):
        return finish_simulation(setup, backend, folder)


def _collected(setup: Setup, requests: list[hardware.Request], folder: Path) -> Run:
    stored = [_counts(setup, folder, group) for group in range(len(requests))]
    lacking = [request for request, counts in zip(requests, stored, strict=True) if not counts]
    hardware.wait_for(lacking, resend=f"qrc submit {shlex.quote(str(folder))}")
    jobs = _rows(hardware.for_each(requests, hardware.Request.refresh))
    device = setup.reservoir.changed(backend=_backend(setup, folder)).on_device(
        setup.problem.inputs
    )
    measured = [
        counts or device.collect(circuits, request)
        for counts, circuits, request in zip(stored, device.sets, requests, strict=True)
    ]

    backend = calibrated_backend(requests[0].manifest.record["workload"]["calibration"])
    if at_run_time := requests[0].run_time_calibration():
        backend = calibrated_backend(backend.device.recalibrated(at_run_time).to_dict())
    # Shots that were paid for are analysed without asking, however long that takes.
    cost = analysis_cost(setup, backend)
    with allow_long_work(), long_work(cost), storage.exclusive(folder, wait=False):
        if lacking:
            _set_aside_outdated_result(folder, jobs)
        date = at_run_time and at_run_time["date"]
        return finish(setup, backend, measured, folder, hardware_jobs=jobs, calibration_date=date)


def _set_aside_outdated_result(folder: Path, jobs: list[dict[str, Any]]) -> None:
    """If lost shots were bought again, the old result no longer follows from the folder."""
    path = folder / "result.json"
    finished = folders.or_set_aside(partial(folders.stored_result, folder), path) or {}
    before, now = (
        {job["job_id"] for job in one} for one in (finished.get("hardware_jobs", []), jobs)
    )
    if before and now - before - {None}:
        storage.set_aside(path, storage.DamagedFile(f"{path} came from shots that are lost"))

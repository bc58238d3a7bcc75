"""A stored request for shots. However often it is asked for, each chunk is paid for once."""

import io
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from qiskit import qpy

from .. import storage
from .._progress import announce, log
from .ledger import HardwareError, check_budget, spent_seconds, store_folder, wait_for_turn
from .providers import Provider, RemoteJob, service_errors
from .workload import Program, Workload

GRACE_SECONDS = 30.0
_WATCH_SECONDS = 7 * 24 * 3600  # for late usage figures, and for copies that are listed late
_LIVE = ("queued", "running")
_PREFERENCE = ("done", "running", "queued", "failed", "cancelled")
_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.2, 60


class Request:
    """The chunks of one workload, in the user's store and, if given, in a run folder too.

    A chunk's attempt is recorded before it is sent, under a tag that can be derived again, so a
    process that dies at any point leaves enough to find its job.

    Args:
        key: A hash of what is asked, without what may change meanwhile, such as the calibration.
        provider: The service.
        build: Compiles the workload. It is called only while nothing has been sent.
        mirror: A folder that gets a copy of every file, and from which a lost store is restored.
    """

    def __init__(
        self,
        key: str,
        provider: Provider,
        build: Callable[[], Workload] | None = None,
        mirror: Path | None = None,
    ) -> None:
        self.key, self._provider = key, provider
        self._folders = [store_folder() / "requests" / key, *([mirror / key] if mirror else [])]
        self._folder = self._folders[0]
        with self._locked():
            # Until something is sent, compiling again costs nothing and uses today's calibration.
            if build is not None and not any(self._folder.glob("chunk-*.json")):
                self._create(build())
            self.record: dict[str, Any] = storage.read_record(self._folder / "request.json")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """One lock for the whole store, since the budget is shared."""
        with storage.exclusive(store_folder(), wait=True):
            self._synchronise()
            if (path := self._folder / "request.json").exists():
                self.record = storage.read_record(path)  # another process may have compiled anew
            yield

    def _synchronise(self) -> None:
        started = [folder for folder in self._folders if any(folder.glob("chunk-*.json"))]
        started = started or [f for f in self._folders if (f / "request.json").exists()][-1:]
        tags = {storage.read_record(folder / "request.json")["tag"] for folder in started}
        if len(tags) > 1:
            raise HardwareError(
                f"{started[0]} and {started[1]} hold separate submissions of one request; set "
                "QRC_HOME to an empty folder to continue with the run folder's"
            )
        names = {path.name for folder in started for path in folder.glob("[!.]*")}
        # Chunk records come last: they declare that the other files are there.
        for name in sorted(names, key=lambda name: (name.startswith("chunk"), name)):
            copies = [folder / name for folder in started if (folder / name).exists()]
            newest = max(copies, key=_revision)
            for path in (folder / name for folder in self._folders):
                if path not in copies or _revision(path) < _revision(newest):
                    storage.write_bytes(path, newest.read_bytes())

    def _create(self, workload: Workload) -> None:
        chunks = workload.chunks()
        buffer = io.BytesIO()
        qpy.dump([program.circuit for program in workload.programs], buffer)
        values = {f"values-{i}": program.values for i, program in enumerate(workload.programs)}
        # The tag covers the placement, so a job is never decoded with another one's layout.
        layout = storage.fingerprint(
            self.key, workload.shots, values, workload.arrays, workload.record.get("qubits"), chunks
        )
        record = {
            "backend": self._provider.name,
            "tag": f"qrc-{layout[:20]}",
            "shots": workload.shots,
            "chunks": chunks,
            "versions": storage.versions(),
            "workload": workload.record,
        }
        for folder in self._folders:
            storage.write_bytes(folder / "circuits.qpy", buffer.getvalue())
            storage.write_arrays(folder / "arrays.npz", {**values, **workload.arrays})
            storage.write_record(folder / "request.json", record)

    def arrays(self) -> dict[str, np.ndarray]:
        """The arrays that were stored with the workload."""
        return storage.read_arrays(self._folder / "arrays.npz")

    def _attempts(self, chunk: int) -> list[dict[str, Any]]:
        path = self._folder / f"chunk-{chunk:04}.json"
        return storage.read_record(path)["attempts"] if path.exists() else []

    def _write(self, chunk: int, attempts: list[dict[str, Any]]) -> None:
        name = f"chunk-{chunk:04}.json"
        record = {"revision": _revision(self._folder / name) + 1, "attempts": attempts}
        for folder in self._folders:
            storage.write_record(folder / name, record)

    def chunks(self) -> list[dict[str, Any]]:
        """Each chunk's last recorded state, job id, reason, and estimated and billed seconds."""
        unsent = {"state": "unsent", "job_id": None, "reason": None, "billed": None}
        return [
            {"chunk": index, **unsent, "estimate": chunk["seconds"], **(attempts or [{}])[-1]}
            for index, chunk in enumerate(self.record["chunks"])
            for attempts in [self._attempts(index)]
        ]

    def missing(self) -> list[dict[str, Any]]:
        """The chunks that :meth:`send` would pay for."""
        return [chunk for chunk in self.chunks() if chunk["state"] not in (*_LIVE, "done")]

    def refresh(self) -> list[dict[str, Any]]:
        """Ask the service about unfinished chunks, and store the results that are ready."""
        with self._locked():
            self._refresh()
        return self.chunks()

    def _refresh(self) -> None:
        for chunk in self.chunks():
            if chunk["state"] not in ("unsent", "done"):
                self._reconcile(chunk["chunk"])
            elif chunk.get("watch_until", 0) > time.time():
                with suppress(HardwareError):  # the results are here, and need no service
                    self._reconcile(chunk["chunk"])

    def _reconcile(self, chunk: int) -> RemoteJob | None:
        """Record the one job that serves a chunk, and cancel and count any copy of it."""
        attempts = self._attempts(chunk)
        attempt = attempts[-1]
        jobs = self._provider.find(attempt["tag"], attempt["job_id"])
        if not jobs:
            if attempt["state"] == "sending":
                attempt["state"] = "unconfirmed"
                self._write(chunk, attempts)
            return None
        job, *copies = sorted(
            jobs, key=lambda job: (_PREFERENCE.index(job.state), job.id != attempt["job_id"])
        )
        if attempt["state"] == "done" and job.state != "done":
            return None
        for copy in copies:
            if copy.state in _LIVE:
                self._provider.cancel(copy)
        if job.state == "done" and attempt["state"] != "done":
            self._store_bits(chunk, job)
        ran = {one.id for one in jobs if one.state in ("running", "done")} | set(attempt["ran"])
        if len(ran) > max(1, len(attempt["ran"])):
            log.warning("Chunk %d ran more than once, as jobs %s", chunk, ", ".join(sorted(ran)))
        # Until the service gives a figure, a job counts at its estimate, unless it never started.
        usage = [self._provider.billed(one) for one in jobs if one.state not in _LIVE]
        paid = len(ran | ({job.id} if job.state != "cancelled" else set()))
        known = [seconds for seconds in usage if seconds is not None]
        attempt.update(state=job.state, job_id=job.id, reason=job.reason, ran=sorted(ran))
        attempt["billed"] = sum(known) if known else attempt["billed"] or None
        counted = sum(known) + max(0, paid - len(known)) * attempt["estimate"]
        attempt["counted"] = max(counted, attempt["billed"] or 0)
        unsettled = self._provider.is_service and (attempt["resent"] or len(known) < paid)
        attempt["watch_until"] = attempt["time"] + _WATCH_SECONDS if unsettled else 0
        self._write(chunk, attempts)
        return job

    def _store_bits(self, chunk: int, job: RemoteJob) -> None:
        results, slices = self._provider.bits(job), self.record["chunks"][chunk]["slices"]
        asked = [(end - first, self.record["shots"]) for _, first, end in slices]
        if [bits.shape[:-1] for bits in results] != asked:
            raise HardwareError(f"job {job.id} returned other circuits or shots than were sent")
        for folder in self._folders:
            arrays = {f"z-{index}": bits for index, bits in enumerate(results)}
            storage.write_arrays(folder / f"bits-{chunk:04}.npz", arrays)

    def send(self, budget: float, leeway: float = math.inf) -> None:
        """Submit each chunk that has neither a result nor a live job.

        The service stops a job at its share of what the budget has left, and at ``leeway`` times
        its estimate.
        """
        with self._locked():
            self._refresh()
            self._await_unconfirmed()
            if not (missing := self.missing()):
                return
            seconds, left = _allowance(missing, budget)
            with (self._folder / "circuits.qpy").open("rb") as file:
                circuits, arrays = qpy.load(file), self.arrays()
            with self._provider.batch(len(missing), seconds):
                for chunk in missing:
                    programs = [
                        Program(circuits[index], arrays[f"values-{index}"][first:end])
                        for index, first, end in self.record["chunks"][chunk["chunk"]]["slices"]
                    ]
                    share = chunk["estimate"] * min(leeway, left / seconds)
                    self._send_chunk(chunk["chunk"], programs, share)

    def _await_unconfirmed(self) -> None:
        """A job whose reply was lost may be slow to appear in the service's list."""
        for chunk in self.chunks() if self._provider.is_service else []:
            if chunk["state"] == "unconfirmed":
                announce(
                    f"Checking whether chunk {chunk['chunk']} arrived, before sending it again"
                )
                while time.time() < chunk["time"] + GRACE_SECONDS and not self._reconcile(
                    chunk["chunk"]
                ):
                    time.sleep(GRACE_SECONDS / 10)

    def _send_chunk(self, chunk: int, programs: list[Program], max_seconds: float) -> None:
        if self._provider.is_service:
            wait_for_turn()
        # An attempt that left no job keeps its tag, so that the job is found if it turns up.
        earlier, estimate = self._attempts(chunk), self.record["chunks"][chunk]["seconds"]
        attempts = [attempt for attempt in earlier if attempt["job_id"]]
        attempt = {
            "tag": f"{self.record['tag']}-{chunk}-{len(attempts)}",
            "state": "sending",
            "job_id": None,
            "reason": None,
            "time": time.time(),
            "estimate": estimate,
            "billed": None,
            "counted": estimate,
            "ran": [],
            "resent": len(attempts) < len(earlier),
        }
        attempts.append(attempt)
        found = self._provider.find(attempt["tag"], None)  # from a store that is now lost
        self._write(chunk, attempts)
        try:
            if not found:
                with service_errors(f"submitting chunk {chunk}"):
                    shots, tag = self.record["shots"], attempt["tag"]
                    attempt["job_id"] = self._provider.submit(programs, shots, tag, max_seconds)
                attempt["state"] = "queued"
                self._write(chunk, attempts)
        except HardwareError as error:
            if error.refused:
                attempt.update(state="refused", reason=str(error), counted=0.0)
                self._write(chunk, attempts)
            if self._reconcile(chunk) is None:
                raise HardwareError(f"{error}. Repeat the call to send what is missing") from None
        else:
            self._reconcile(chunk)

    def cancel(self) -> list[dict[str, Any]]:
        """Cancel the live jobs. Finished chunks are kept."""
        with self._locked():
            for chunk in self.chunks():
                if chunk["state"] not in ("unsent", "done"):
                    job = self._reconcile(chunk["chunk"])
                    if job is not None and job.state in _LIVE:
                        self._provider.cancel(job)
                        self._reconcile(chunk["chunk"])
        return self.chunks()

    def results(self) -> list[np.ndarray]:
        """Wait for the live jobs; then each program's bits, as ``(bindings, shots, bits)``."""
        pause = _FIRST_POLL_SECONDS
        while any(chunk["state"] in _LIVE for chunk in self.refresh()):
            if pause == _FIRST_POLL_SECONDS:
                announce("Waiting for the device. It is safe to stop, and to ask again later")
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_POLL_SECONDS)
        if missing := self.missing():
            raise HardwareError(
                "; ".join(map(describe_chunk, missing))
                + ". Finished chunks are kept: submit again to send only what is missing"
            )
        pieces: dict[int, list[np.ndarray]] = {}
        for index, chunk in enumerate(self.record["chunks"]):
            stored = storage.read_arrays(self._folder / f"bits-{index:04}.npz")
            for position, (program, _, _) in enumerate(chunk["slices"]):
                pieces.setdefault(program, []).append(stored[f"z-{position}"])
        return [np.concatenate(parts) for parts in pieces.values()]


def describe_chunk(chunk: dict[str, Any]) -> str:
    """One chunk's state in words."""
    job = f" (job {chunk['job_id']})" if chunk["job_id"] else ""
    reason = f": {chunk['reason']}" if chunk["reason"] else ""
    return f"chunk {chunk['chunk']}{job} is {chunk['state']}{reason}"


def _revision(path: Path) -> int:
    changing = path.name.startswith("chunk") and path.exists()
    return storage.read_record(path)["revision"] if changing else 0


def _allowance(missing: list[dict[str, Any]], budget: float) -> tuple[float, float]:
    """The seconds that these chunks need, and those that the budget has left for them."""
    seconds = float(sum(chunk["estimate"] for chunk in missing))
    reserved = sum(chunk["counted"] for chunk in missing if chunk["state"] == "unconfirmed")
    check_budget(seconds, budget, spent := spent_seconds() - reserved)
    return seconds, budget - spent


def _all_missing(requests: list[Request]) -> list[dict[str, Any]]:
    for request in requests:
        request.refresh()
    return [chunk for request in requests for chunk in request.missing()]


def seconds_to_send(requests: list[Request], budget: float) -> float:
    """The estimated QPU time of all that is missing; an error if it would pass the budget."""
    return _allowance(_all_missing(requests), budget)[0]


def send_all(requests: list[Request], budget: float) -> None:
    """Send what is missing of several requests, or nothing if the whole would pass the budget."""
    seconds, left = _allowance(_all_missing(requests), budget)
    for request in requests if seconds else []:
        request.send(budget, left / seconds)

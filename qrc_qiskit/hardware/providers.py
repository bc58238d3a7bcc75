"""The services that run jobs: IBM's Runtime, and any other Qiskit backend."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .ledger import HardwareError
from .workload import MAX_JOB_SECONDS, Program

_BATCH_SECONDS = 8 * 3600


@dataclass(frozen=True)
class RemoteJob:
    """A job and its state: queued, running, done, failed or cancelled."""

    id: str
    state: str
    handle: Any
    reason: str | None = None


class Provider:
    """Any Qiskit backend. Its jobs run at once, and cannot be found by a later process."""

    is_service = False  # one that queues jobs, lists them, and limits their rate

    def __init__(self, backend: Any) -> None:
        self.name, self._backend = backend.name, backend
        self._finished: dict[str, RemoteJob] = {}

    @property
    def backend(self) -> Any:
        """The Qiskit backend."""
        return self._backend

    @contextmanager
    def batch(self, jobs: int, seconds: float) -> Iterator[None]:
        """Group the jobs that are submitted within, where that is safe."""
        yield

    def submit(self, programs: list[Program], shots: int, tag: str, max_seconds: float) -> str:
        """Send one job, and return its id."""
        from qiskit.primitives import BackendSamplerV2

        job = BackendSamplerV2(backend=self.backend).run(list(map(tuple, programs)), shots=shots)
        job.result()
        self._finished[tag] = RemoteJob(job.job_id(), "done", job)
        return str(job.job_id())

    def find(self, tag: str, known_id: str | None) -> list[RemoteJob]:
        """Every job with this tag or id."""
        if known_id and tag not in self._finished:
            return [RemoteJob(known_id, "failed", None, "its process ended before the results")]
        return [self._finished[tag]] if tag in self._finished else []

    def cancel(self, job: RemoteJob) -> None:
        """Stop a job that has not finished."""
        job.handle.cancel()

    def billed(self, job: RemoteJob) -> float | None:
        """The QPU seconds of a finished job, if the service knows them yet."""
        return None

    def bits(self, job: RemoteJob) -> list[np.ndarray]:
        """Register ``z`` of each program, as ``(bindings, shots, bits)`` with bit 0 first."""
        with service_errors(f"fetching job {job.id}"):
            return [pub.data["z"].to_bool_array(order="little") for pub in job.handle.result()]


class IBMProvider(Provider):
    """A device of IBM's, by name through Qiskit's saved account, or as a backend object."""

    is_service = True

    def __init__(self, backend: Any) -> None:
        self.name = backend if isinstance(backend, str) else backend.name
        self._backend = None if isinstance(backend, str) else backend
        self._batch: Any = None

    @cached_property
    def _service(self) -> Any:
        if self._backend is not None:
            return self._backend.service
        from qiskit_ibm_runtime import QiskitRuntimeService

        with service_errors("signing in to IBM"):
            service = QiskitRuntimeService()
            if not service.active_account().get("instance") and len(service.instances()) > 1:
                raise ValueError(
                    "the account names no instance, so a paid one might be chosen; save it with "
                    "one, or set QISKIT_IBM_INSTANCE"
                )
        return service

    @property
    def backend(self) -> Any:
        if self._backend is None:
            service = self._service
            with service_errors(f"looking up {self.name}"):
                self._backend = service.backend(self.name)
        return self._backend

    @contextmanager
    def batch(self, jobs: int, seconds: float) -> Iterator[None]:
        from qiskit_ibm_runtime import Batch

        # On the Open plan a batch ends after ten minutes, and fails the jobs still queued in it.
        if jobs < 2 or seconds > _BATCH_SECONDS / 4 or not self._is_paid():
            yield
            return
        with service_errors("opening a batch"):
            self._batch = Batch(self.backend)
        try:
            yield
        finally:
            batch, self._batch = self._batch, None
            with service_errors("closing the batch"):
                batch.close()

    def _is_paid(self) -> bool:
        with service_errors("reading the account's plan"):
            active, instances = self._service.active_instance(), self._service.instances()
        return any(
            instance["crn"] == active
            and instance.get("plan") != "open"
            and instance.get("pricing_type") not in (None, "free", "trial", "unknown")
            for instance in instances
        )

    def submit(self, programs: list[Program], shots: int, tag: str, max_seconds: float) -> str:
        from qiskit_ibm_runtime.executor_sampler import Sampler

        sampler = Sampler(mode=self._batch or self.backend)
        sampler.options.environment.job_tags = ["qrc-qiskit", tag]
        sampler.options.max_execution_time = min(MAX_JOB_SECONDS, math.ceil(max_seconds))
        with self._without_resends():
            return str(sampler.run(list(map(tuple, programs)), shots=shots).job_id())

    @contextmanager
    def _without_resends(self) -> Iterator[None]:
        """The client posts a job again after a 5xx reply, though the first may have been stored.

        It has no setting for this. Should its internals change, the search by tag after each
        submission still finds and cancels the copies.
        """
        clients = getattr(self._service, "_api_clients", {}).values()
        sessions = [client._session for client in clients if hasattr(client, "_session")]
        retries = {a.max_retries for session in sessions for a in session.adapters.values()}
        before = {retry: retry.status_forcelist for retry in retries}
        for retry in retries:
            retry.status_forcelist = ()
        try:
            yield
        finally:
            for retry, statuses in before.items():
                retry.status_forcelist = statuses

    def find(self, tag: str, known_id: str | None) -> list[RemoteJob]:
        states = {"RUNNING": "running", "DONE": "done", "ERROR": "failed", "CANCELLED": "cancelled"}
        service, found = self._service, []
        with service_errors("looking up jobs"):
            jobs = service.jobs(job_tags=[tag], limit=None, descending=False)
            jobs = [job for job in jobs if tag in (job.tags or [tag])]  # never cancel another's
            if known_id and known_id not in [job.job_id() for job in jobs]:
                jobs.append(service.job(known_id))
            for job in jobs:
                state = states.get(job.status(), "queued")
                reason = " ".join(str(job.error_message()).split()) if state == "failed" else None
                found.append(RemoteJob(job.job_id(), state, job, reason))
        return found

    def cancel(self, job: RemoteJob) -> None:
        from qiskit_ibm_runtime.exceptions import RuntimeInvalidStateError

        with service_errors(f"cancelling job {job.id}"):
            try:
                job.handle.cancel()
            except RuntimeInvalidStateError:
                return  # it has just finished

    def billed(self, job: RemoteJob) -> float | None:
        # The estimate stands in for a missing figure; that must not hold up the results.
        with suppress(HardwareError), service_errors("reading a job's usage"):
            return job.handle.usage() or None  # the service says 0 until the figure is final
        return None


@contextmanager
def service_errors(action: str) -> Iterator[None]:
    """The client's errors share no base class; give them one, and say what was being done."""
    try:
        yield
    except HardwareError:
        raise
    except Exception as error:
        cause, token = str(error), os.environ.get("QISKIT_IBM_TOKEN")
        cause = cause.replace(token, "<token>") if token else cause
        failure = HardwareError(f"{action} failed: {cause or type(error).__name__}")
        failure.refused = _is_refusal(error)
        raise failure from None


def _is_refusal(error: BaseException | None) -> bool:
    if error is None:
        return False
    status = getattr(error, "status_code", None)
    return status in (400, 401, 402, 403, 404, 413, 422, 429) or _is_refusal(error.__context__)

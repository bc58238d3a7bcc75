"""IBM's Runtime service."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from typing import Any

from qiskit.primitives import PrimitiveResult
lazy from qiskit_ibm_runtime import Batch, QiskitRuntimeService
lazy from qiskit_ibm_runtime.api.exceptions import RequestsApiError
lazy from qiskit_ibm_runtime.exceptions import RuntimeInvalidStateError, RuntimeJobNotFound
lazy from qiskit_ibm_runtime.executor_sampler import Sampler

from ..errors import InputError
from .providers import Bill, HardwareError, Instance, Outcome, Provider, RemoteJob, service_errors
from .workload import Program

_BATCH_SECONDS = 8 * 3600
_STATES = {"RUNNING": "running", "DONE": "done", "ERROR": "failed", "CANCELLED": "cancelled"}


class IBMProvider(Provider):
    """A device of IBM's, by name through Qiskit's saved account, or as a backend object."""

    billing = "reported"

    def __init__(self, backend: Any) -> None:
        self.name = backend if isinstance(backend, str) else backend.name
        self._given = None if isinstance(backend, str) else backend
        self._batch: Any = None

    @cached_property
    def _service(self) -> Any:
        if self._given is not None:
            return self._given.service
        with service_errors("signing in to IBM"):
            # The client reads this variable only if the token comes from the environment too.
            service = QiskitRuntimeService(instance=os.environ.get("QISKIT_IBM_INSTANCE") or None)
            if not service.active_account().get("instance") and len(service.instances()) > 1:
                raise InputError(
                    "the account names no instance, so a paid one might be chosen; save it with "
                    "one, or set QISKIT_IBM_INSTANCE"
                )
        return service

    @cached_property
    def backend(self) -> Any:
        """The Qiskit backend."""
        if self._given is not None:
            return self._given
        service = self._service
        with service_errors(f"looking up {self.name}"):
            return service.backend(self.name)

    def identity(self) -> Any:
        if self._given is None:
            return None
        chosen = {
            "calibration_id": self._given.calibration_id,
            "use_fractional_gates": self._given.options.use_fractional_gates,
        }
        return {name: value for name, value in chosen.items() if value} or None

    @contextmanager
    def _on_instance(self, instance: str) -> Iterator[None]:
        """The client asks its active instance, and a search of another is the way to change it."""

        def activate(wanted: str | None) -> None:
            if wanted and wanted != self._service.active_instance():
                self._service.jobs(instance=wanted, job_tags=["qrc-no-job"])

        before = self._service.active_instance()
        try:
            activate(instance)
            yield
        finally:
            activate(before)

    def instance(self) -> Instance:
        service, backend = self._service, self.backend
        with service_errors("reading the instance's allowance"):
            # The client sends a job to this instance, whichever is active. It has no public name.
            paying = backend._instance
            with self._on_instance(paying):
                usage = service.usage()
            known = next(one for one in service.instances() if one["crn"] == paying)
        remaining = 0 if usage.get("usage_limit_reached") else usage.get("usage_remaining_seconds")
        is_free = known["plan"] == "open" or known["pricing_type"] in ("", "free", "trial")
        is_paid = not is_free and known["pricing_type"] != "unknown"
        return Instance(paying, known["name"], known["plan"], is_paid, remaining)

    @contextmanager
    def batch(self, jobs: int, seconds: float) -> Iterator[None]:
        # On the Open plan a batch ends after ten minutes, and fails the jobs still queued in it.
        if jobs < 2 or seconds > _BATCH_SECONDS / 4 or not self.instance().is_paid:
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

    def submit(
        self, programs: list[Program], shots: int, tag: str, cap: int, rep_delay: float | None
    ) -> str:
        sampler = Sampler(mode=self._batch or self.backend)
        sampler.options.environment.job_tags = ["qrc-qiskit", tag]
        sampler.options.max_execution_time = cap
        sampler.options.execution.rep_delay = rep_delay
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

    def find(self, tag: str, known_id: str | None, instance: str | None) -> list[RemoteJob]:
        service = self._service
        with service_errors("looking up jobs"):
            active, known = service.active_instance(), [one["crn"] for one in service.instances()]
        if instance is not None:
            if instance not in known:
                raise HardwareError(
                    f"it was sent to the instance {instance}, which this account cannot reach"
                )
            return self._find_on(instance, tag, known_id)
        for other in sorted(known, key=lambda one: one != active):
            try:
                if found := self._find_on(other, tag, known_id):
                    return found
            except HardwareError as error:
                # An account can list instances that its key may not use, and so never did.
                if other == active or error.status not in (401, 403, 404):
                    raise
        return []

    def _find_on(self, instance: str, tag: str, known_id: str | None) -> list[RemoteJob]:
        with service_errors("looking up jobs"), self._on_instance(instance):
            listed = self._service.jobs(job_tags=[tag], limit=None, descending=False)
            listed = [job for job in listed if tag in (job.tags or [tag])]  # never cancel another's
            found = [_described(job, instance, listed=True) for job in listed]
            if known_id and known_id not in [job.id for job in found]:
                with suppress(RuntimeJobNotFound):
                    job = self._service.job(known_id)
                    found.append(_described(job, job.instance or instance, listed=False))
        return found

    def cancel(self, job: RemoteJob) -> None:
        # That error means that the job cannot be stopped; the next look-up shows its state.
        with service_errors(f"cancelling job {job.id}"), suppress(RuntimeInvalidStateError):
            job.handle.cancel()

    def cap(self, job: RemoteJob) -> int | None:
        with suppress(HardwareError), service_errors("reading a job's cap"):
            # The REST API calls it cost, and the client has no public way to it.
            return int(job.handle._api_client.job_get(job.id)["cost"])
        return None

    def bill(self, job: RemoteJob) -> Bill | None:
        # A bill that cannot be read is still open; that must not hold up the results.
        with suppress(HardwareError), service_errors("reading a job's usage"):
            # usage() says 0 both while the bill is pending and when it is finally nothing.
            metrics = job.handle.metrics()
            if metrics["usage"].get("status", "pending") != "pending":
                ended = (metrics.get("timestamps") or {}).get("finished")
                return Bill(
                    float(metrics["usage"]["qpu_charge_time_seconds"]),
                    datetime.fromisoformat(ended).timestamp() if ended else None,
                )
        return None

    def outcome(self, job: RemoteJob) -> Outcome | None:
        try:
            with service_errors(f"fetching job {job.id}"):
                if not isinstance(result := job.handle.result(), PrimitiveResult):
                    return None
                bits = [pub.data["z"].to_bool_array(order="little") for pub in result]
        except HardwareError as error:
            if error.status != 404:
                raise
            return None
        spans = getattr(result.metadata.get("executor"), "chunk_timing", [])
        seconds = sum((span.stop - span.start).total_seconds() for span in spans)
        return Outcome(bits, seconds or None)

    def calibration(self, job: RemoteJob) -> dict[str, Any] | None:
        with service_errors(f"reading the calibration under which job {job.id} ran"):
            if (properties := job.handle.properties()) is None:
                return None
            qubits = map(properties.qubit_property, range(len(properties.qubits)))
            return {
                "date": properties.last_update_date.isoformat(),
                "qubits": [{name: value for name, (value, _) in q.items()} for q in qubits],
                "gates": [
                    (gate.gate, gate.qubits, figure.value)
                    for gate in properties.gates
                    for figure in gate.parameters
                    if figure.name == "gate_error"
                ],
            }


def _described(job: Any, instance: str, *, listed: bool) -> RemoteJob:
    try:
        status = job.status()
    except RequestsApiError:
        # A failed job's status also fetches its error text, which may be gone. The status is kept.
        status = job.status()
    state, reason = _STATES.get(status, "queued"), None
    if state == "failed":
        reason = " ".join((job.error_message() or "IBM gives no reason").split())
    created = job.creation_date.timestamp() if job.creation_date else time.time()
    timed_out = "maximum execution time" in (reason or "")  # the client's words for error 1305
    return RemoteJob(job.job_id(), state, job, created, reason, instance, listed, timed_out)

"""What a place that runs jobs must offer, and the errors that it may raise."""

import os
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .workload import Program

LIVE = ("queued", "running")
Billing = Literal["reported", "estimated", "free"]
_REFUSALS = (400, 401, 402, 403, 404, 413, 422, 429)


class HardwareError(RuntimeError):
    """The service refused, lost or failed a job. What was finished is kept."""

    status: int | None = None  # of the HTTP reply, if there was one

    @property
    def refused(self) -> bool:
        """Whether the reply shows that the service stored nothing."""
        return self.status in _REFUSALS


@dataclass(frozen=True)
class RemoteJob:
    """A job as its provider now reports it.

    Attributes:
        id: The provider's name for it.
        state: Queued, running, done, failed or cancelled.
        handle: The provider's own object.
        created: When it was submitted, in seconds since 1970.
        reason: Why it failed.
        instance: The instance that pays for it.
        listed: Whether the search by tag showed it. That list can lag behind the jobs.
        timed_out: Whether it failed by reaching its cap.
    """

    id: str
    state: str
    handle: Any
    created: float
    reason: str | None = None
    instance: str | None = None
    listed: bool = True
    timed_out: bool = False


@dataclass(frozen=True)
class Bill:
    """A job's final QPU seconds and, if known, when it ended, in seconds since 1970."""

    seconds: float
    ended: float | None = None


@dataclass(frozen=True)
class Outcome:
    """What a finished job returned.

    Attributes:
        bits: Register ``z`` of each program, as ``(bindings, shots, bits)`` with bit 0 first.
        execution_seconds: How long the circuits ran by the provider's own clock, if it says.
    """

    bits: list[np.ndarray]
    execution_seconds: float | None = None


@dataclass(frozen=True)
class Instance:
    """The part of an account that pays, with the QPU seconds it has left if it has a limit."""

    id: str
    name: str
    plan: str
    is_paid: bool
    remaining_seconds: float | None


class Provider(ABC):
    """Runs jobs, and finds them again by their tags.

    Attributes:
        name: The backend's name.
        billing: ``"reported"`` for a service that queues jobs, caps them and reports their bills;
            ``"estimated"`` for one that charges but does not say what; or ``"free"``.
        is_rehearsal: Whether it only imitates a device. Its requests must fit the budget as the
            device's would, but they spend nothing and stay out of the user's store.
    """

    name: str
    billing: Billing
    is_rehearsal = False
    backend: Any = None

    @abstractmethod
    def submit(
        self, programs: list[Program], shots: int, tag: str, cap: int, rep_delay: float | None
    ) -> str:
        """Send one job that may use ``cap`` QPU seconds, and return its id."""

    @abstractmethod
    def find(self, tag: str, known_id: str | None, instance: str | None) -> list[RemoteJob]:
        """Every job with this tag or id on ``instance``; on any instance if that is None."""

    @abstractmethod
    def outcome(self, job: RemoteJob) -> Outcome | None:
        """The results of a job that is done, or None if it has none."""

    def identity(self) -> Any:
        """What decides the backend's answers besides its name, as plain values; None if nothing."""
        return None

    def may_have_run(self, calibration: dict[str, Any], current: dict[str, Any]) -> bool:
        """Whether a request of this name, stored with ``calibration``, may be this backend's."""
        return True

    def instance(self) -> Instance | None:
        """The instance that would pay for a job sent now, if the provider has instances."""
        return None

    @contextmanager
    def batch(self, jobs: int, seconds: float) -> Iterator[None]:
        """Group the jobs that are submitted within, where that is safe."""
        yield

    def cancel(self, job: RemoteJob) -> None:
        """Ask for a job that has not finished to be stopped."""
        job.handle.cancel()

    def cap(self, job: RemoteJob) -> int | None:
        """The most QPU seconds that a job was allowed, if the provider says."""
        return None

    def bill(self, job: RemoteJob) -> Bill | None:
        """What a finished job cost, or None until that is final."""
        return None

    def calibration(self, job: RemoteJob) -> dict[str, Any] | None:
        """The ``date``, ``qubits`` and ``gates`` of the calibration under which a job ran."""
        return None


class ImmediateProvider(Provider):
    """A provider whose jobs finish as they are submitted, and do not outlive the process."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._finished: dict[str, RemoteJob] = {}

    @abstractmethod
    def run(self, programs: list[Program], shots: int, tag: str) -> list[np.ndarray]:
        """The bits of each program, as in :class:`Outcome`."""

    def submit(
        self, programs: list[Program], shots: int, tag: str, cap: int, rep_delay: float | None
    ) -> str:
        bits = self.run(programs, shots, tag)
        self._finished[tag] = RemoteJob(f"local-{uuid.uuid4().hex[:8]}", "done", bits, time.time())
        return self._finished[tag].id

    def find(self, tag: str, known_id: str | None, instance: str | None) -> list[RemoteJob]:
        return [self._finished[tag]] if tag in self._finished else []

    def outcome(self, job: RemoteJob) -> Outcome:
        return Outcome(job.handle)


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
        failure.status = _status(error)
        raise failure from None


def _status(error: BaseException | None) -> int | None:
    if error is None:
        return None
    return getattr(error, "status_code", None) or _status(error.__context__)

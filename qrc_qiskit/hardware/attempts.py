"""One attempt to have a chunk run, and what it has cost or may still cost."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from .._progress import log
from .costs import Demand, full_cap
from .providers import LIVE, Billing, HardwareError, Provider, RemoteJob

PERIOD_SECONDS = 28 * 24 * 3600
GRACE_SECONDS = 30.0  # how long a job may take to appear in the service's list
LOST_SECONDS = 600.0  # after which a job that has never appeared is taken not to exist
PREFERENCE = ("done", "running", "queued", "failed", "cancelled")


class UnknownAccount(HardwareError):
    """A job cannot be found, and nothing shows that it was sent from this account."""


@dataclass
class Attempt:
    """What was sent under one tag.

    Attributes:
        tag: Marks the job at the service, so that it can be found without its id.
        state: A job's state; or ``sending``, ``refused``, ``unconfirmed`` if no reply came,
            ``deleted`` if the job is gone, or ``empty`` if it finished without usable results.
        time: When it was sent, in seconds since 1970.
        estimate: The QPU seconds that were expected.
        cap: The most QPU seconds that the job may be billed.
        is_cap_guessed: True for a job whose submission was not recorded, until the service says.
        billing: That of its provider.
        backend, demand, instance: The device, the job's size, and the instance that pays.
        earlier_instances: Other instances to which the tag was sent without a reply.
        accepted_id: The job that the service named in its reply.
        job_id, reason, timed_out: The job that serves the chunk, and what went wrong with it.
        confirmed: Whether the service has shown that job since it accepted it.
        bills: The final seconds of every job seen under the tag; None until they are final.
        live: The jobs that were queued or running at the last look, copies included.
        ran: The jobs that were seen to run. More than one means that a chunk was paid for twice.
        unanswered: The (time, cap) of each submission whose reply was lost. It may yet turn up.
        ended, execution_seconds: By the service's clock, the job's end and its circuits' time.
    """

    tag: str
    state: str
    time: float
    estimate: float
    cap: int
    billing: Billing
    backend: str | None = None
    demand: Demand | None = None
    instance: str | None = None
    earlier_instances: list[str] = field(default_factory=list)
    is_cap_guessed: bool = False
    accepted_id: str | None = None
    job_id: str | None = None
    reason: str | None = None
    timed_out: bool = False
    confirmed: bool = False
    bills: dict[str, float | None] = field(default_factory=dict)
    live: list[str] = field(default_factory=list)
    ran: list[str] = field(default_factory=list)
    unanswered: list[tuple[float, int]] = field(default_factory=list)
    ended: float | None = None
    execution_seconds: float | None = None

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Attempt:
        """Read an attempt of any format."""
        if "cap" not in record:
            return cls._from_format_1(record)
        attempt = cls(**record)
        attempt.demand = record["demand"] and Demand(**record["demand"])
        return attempt

    @classmethod
    def _from_format_1(cls, record: dict[str, Any]) -> Attempt:
        """Format 1 stored no cap, and could not tell a bill of 0 from one that was pending."""
        kept = ("tag", "state", "time", "estimate", "job_id", "reason", "ran")
        cap, job = full_cap(record["estimate"]), record["job_id"]
        watched = record.get("watch_until", 0)  # absent until a job was found
        unreported = record["state"] == "done" and record["billed"] is None and not watched
        attempt = cls(
            **{name: record[name] for name in kept},
            cap=cap,
            billing="estimated" if unreported else "reported",
            is_cap_guessed=True,
            confirmed=job is not None,
        )
        if job is not None:
            attempt.bills = {job: None if watched else record["billed"]}
        if record["resent"] or record["state"] in ("sending", "unconfirmed"):
            attempt.unanswered = [(record["time"], cap)]
        return attempt

    @property
    def billed(self) -> float | None:
        """The sum of the final bills, or None if there is none yet."""
        final = [seconds for seconds in self.bills.values() if seconds is not None]
        return sum(final) if final else None

    @property
    def _is_recent(self) -> bool:
        return self.state in LIVE or (self.ended or self.time) > time.time() - PERIOD_SECONDS

    @property
    def _may_turn_up(self) -> list[int]:
        return [cap for sent, cap in self.unanswered if sent > time.time() - LOST_SECONDS]

    @property
    def spent(self) -> float:
        """The seconds that it has certainly taken from the budget of the last 28 days."""
        if not self._is_recent or self.billing == "free":
            return 0.0
        if self.billing == "estimated":
            return 0.0 if self.state == "refused" else self.estimate
        return self.billed or 0.0

    @property
    def reserved(self) -> float:
        """The seconds that it may still be billed."""
        if not self._is_recent or self.billing != "reported":
            return 0.0
        return self.cap * list(self.bills.values()).count(None) + sum(self._may_turn_up)

    @property
    def may_be_queued(self) -> bool:
        """Whether one of its jobs may still run."""
        is_live = self.state in LIVE or bool(self.live or self._may_turn_up)
        return self.billing == "reported" and is_live

    @property
    def seconds_needed(self) -> float:
        """What the chunk is now known to need at least: all of a cap that stopped its job."""
        return float(self.cap) if self.timed_out else 0.0

    @property
    def may_bring_results(self) -> bool:
        """Whether it is worth asking for its results."""
        return self.state not in ("failed", "cancelled", "refused") or bool(self.unanswered)

    @property
    def is_open(self) -> bool:
        """Whether the service may have more to say about its cost."""
        unknown = None in self.bills.values() or bool(self.unanswered)
        return self.billing == "reported" and self._is_recent and unknown

    def accepted(self, job_id: str) -> None:
        """Record the service's reply to the submission."""
        self.state, self.job_id, self.bills[job_id] = "queued", job_id, None
        self.accepted_id = job_id
        self.unanswered.pop()

    def refused(self, reason: str) -> None:
        """Record a reply which shows that the service stored nothing."""
        self.state, self.reason = "refused", reason
        self.unanswered.pop()

    def look_up(self, provider: Provider) -> list[RemoteJob]:
        """Ask about the attempt, and record the answer. The job that serves it comes first.

        Copies of that job are cancelled, and are counted if they ran.
        """
        instances = [self.instance, *self.earlier_instances]
        found = {
            job.id: job for one in instances for job in provider.find(self.tag, self.job_id, one)
        }
        jobs = sorted(
            found.values(), key=lambda job: (PREFERENCE.index(job.state), job.id != self.job_id)
        )
        if not jobs:
            self._not_found(provider)
            return []
        self._match_unanswered(jobs)
        best = jobs[0]
        self.state, self.job_id, self.reason = best.state, best.id, best.reason
        self.instance, self.confirmed = self.instance or best.instance, True
        self.timed_out, self.live = best.timed_out, [job.id for job in jobs if job.state in LIVE]
        if self.is_cap_guessed and (cap := provider.cap(best)):
            self.cap, self.is_cap_guessed = cap, False
        for job in jobs:
            if job.state in LIVE and job is not best:
                with suppress(HardwareError):  # its cap stays reserved, so this is tried again
                    provider.cancel(job)
            if self.bills.setdefault(job.id) is None and job.state not in LIVE:
                self._settle(job, provider)
        ran = sorted({job.id for job in jobs if job.state in ("running", "done")} | set(self.ran))
        if len(ran) > max(1, len(self.ran)):
            log.warning("One chunk ran more than once, as jobs %s", ", ".join(ran))
        self.ran = ran
        return jobs

    def _settle(self, job: RemoteJob, provider: Provider) -> None:
        if bill := provider.bill(job):
            self.bills[job.id], self.ended = bill.seconds, bill.ended or self.ended

    def _match_unanswered(self, jobs: list[RemoteJob]) -> None:
        """Each new job accounts for one lost reply."""
        new = sum(job.id not in self.bills for job in jobs)
        if new:
            self.cap = max([self.cap, *(cap for _, cap in self.unanswered)])
        # A list that shows the job which was accepted later would show the earlier ones too.
        caught_up = any(job.listed and job.id == self.accepted_id for job in jobs)
        self.unanswered = [] if caught_up and not self.earlier_instances else self.unanswered[new:]

    def _not_found(self, provider: Provider) -> None:
        is_service = provider.billing == "reported"
        too_soon = is_service and time.time() < self.time + GRACE_SECONDS
        if self.state == "sending":
            # An upload can hang for minutes, so the job's time to appear starts only now.
            self.state, self.time = "unconfirmed", min(time.time(), self.time + LOST_SECONDS)
            self.unanswered[-1] = (self.time, self.cap)
        elif self.state in (*LIVE, "done") and (self.confirmed or not too_soon):
            if is_service and self.instance is None:  # format 1 did not record it
                raise UnknownAccount(f"job {self.job_id} is on no instance of this account")
            self.state, self.reason, self.live = "deleted", "the backend no longer has it", []

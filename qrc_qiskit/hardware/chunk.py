"""One job's worth of a request: sending it, following it, and keeping its results."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .. import storage
from .._progress import announce, log
from ..errors import InputError
from . import attempts
from .attempts import Attempt
from .copies import Copies
from .costs import Demand, Rates
from .history import History
from .ledger import wait_for_turn
from .manifest import Manifest
from .providers import LIVE, HardwareError, Provider, RemoteJob, service_errors

_CANCEL_PAUSES = (0.0, 0.5, 2.0)  # a job may show as queued for a moment after it is cancelled


class Chunk:
    """A part of a request that is sent as one job. Its methods need the store's lock.

    Args:
        number: Its place in the request.
        copies: The request's folders.
        provider: The service.
        manifest: What the request sends. Without it, the chunk can only be cancelled.

    Attributes:
        error: Why the service could not be asked just now. The chunk is then never sent again,
            since its job may well exist.
    """

    def __init__(
        self, number: int, copies: Copies, provider: Provider, manifest: Manifest | None = None
    ) -> None:
        self.number, self._copies, self._provider = number, copies, provider
        self._known_manifest = manifest
        self._bits_name = f"bits-{number:04}.npz"
        self._calibration_name = f"calibration-{number:04}.json"
        self._has_bits = False
        self._bits_damage: str | None = None
        self._history = self._read_history()
        self.error: str | None = None

    def _read_history(self) -> History:
        manifest = self._known_manifest
        return History(self._copies, self.number, manifest.tag if manifest else None)

    @property
    def _manifest(self) -> Manifest:
        assert self._known_manifest is not None
        return self._known_manifest

    @property
    def demand(self) -> Demand:
        """Its size."""
        return self._manifest.demands[self.number]

    @property
    def state(self) -> str:
        """``done`` once its bits are stored, ``unfetched`` if only the service has them yet.

        Otherwise it is ``unsent``, ``unknown`` after damage, or the state of its attempt.
        """
        if self._has_bits:
            return "done"
        if (attempt := self._history.current) is None:
            return "unknown" if self._history.damage else "unsent"
        return "unfetched" if attempt.state == "done" else attempt.state

    @property
    def is_missing(self) -> bool:
        """Whether it is known to have neither results nor a job that may bring them."""
        return self.state not in (*LIVE, "done", "unfetched") and not self.error

    @property
    def may_be_queued(self) -> bool:
        """Whether a job of this chunk may still run, for all that is known."""
        unknown = self._history.damage or (self.error and self.state != "unfetched")
        live = any(attempt.may_be_queued for attempt in self._history.attempts)
        return live or bool(unknown and not self._has_bits)

    def estimate(self, rates: Rates) -> float:
        """Its QPU seconds. After a job was stopped at its cap, the next one is allowed more."""
        needed = (attempt.seconds_needed for attempt in self._history.attempts)
        return max(rates.estimate(self.demand), max(needed, default=0.0))

    def to_dict(self) -> dict[str, Any]:
        """Its state, its job, and our estimate beside the service's figures, in QPU seconds."""
        attempt = self._history.current
        shown = ("job_id", "tag", "time", "instance", "estimate", "cap", "billed")
        damage = None if self._has_bits else self._history.damage or self._bits_damage
        reasons = [None if self._has_bits else attempt and attempt.reason, damage]
        return {
            "chunk": self.number,
            "state": self.state,
            **{name: getattr(attempt, name, None) for name in (*shown, "execution_seconds")},
            "formula_seconds": self._known_manifest and self.demand.formula_seconds,
            "reason": "; ".join(str(reason) for reason in reasons if reason) or None,
            "error": self.error,
            "is_missing": self.is_missing,
            "may_be_queued": self.may_be_queued,
        }

    @contextmanager
    def _noting_errors(self, attempt: Attempt | None = None) -> Iterator[None]:
        try:
            yield
        except HardwareError as error:
            if self._has_bits or (attempt and not attempt.may_bring_results):
                log.warning("The bill of chunk %d stays open: %s", self.number, error)
            else:
                self.error = str(error)

    def refresh(self) -> None:
        """Read its files again, ask about all that is not final, and fetch what is ready."""
        self._history, self.error = self._read_history(), None
        if not self._has_bits:
            self._has_bits = self._stored_bits() is not None
        for attempt in list(self._history.attempts):
            if attempt.is_open or (attempt.may_bring_results and not self._has_bits):
                with self._noting_errors(attempt):
                    self._follow(attempt)
        if self.is_missing or (self._has_bits and not self._history.attempts):
            with self._noting_errors():
                self._adopt_unrecorded_jobs()

    def _adopt_unrecorded_jobs(self) -> None:
        history = self._history
        while self._provider.billing == "reported" and history.adopt(
            self._provider, Rates().estimate(self.demand)
        ):
            self._manifest.store()
            history.save()
            self._follow(history.attempts[-1])
        history.forget_damage()

    def _follow(self, attempt: Attempt) -> None:
        jobs = self._history.look_up(attempt, self._provider)
        if attempt.state == "done" and not self._has_bits:
            self._fetch(attempt, jobs[0])
        elif jobs and attempt.state in LIVE and self._has_bits:
            self._provider.cancel(jobs[0])  # an earlier attempt brought the results after all

    def _fetch(self, attempt: Attempt, job: RemoteJob) -> None:
        outcome = self._provider.outcome(job)
        if outcome is None or not self._fits(outcome.bits):
            attempt.state = "empty"
            attempt.reason = "it returned other shots than were asked" if outcome else "no results"
            self._history.save()
            return
        arrays = {f"z-{index}": bits for index, bits in enumerate(outcome.bits)}
        arrays["chunk"] = np.array(f"{self._manifest.tag}-{self.number}")
        self._copies.set_aside(self._bits_name)
        self._copies.write(self._bits_name, lambda path: storage.write_arrays(path, arrays))
        self._has_bits, attempt.execution_seconds = True, outcome.execution_seconds
        self._history.save()
        try:
            if figures := self._provider.calibration(job):
                record = {"request": self._manifest.tag, **figures}
                self._copies.write(
                    self._calibration_name, lambda path: storage.write_record(path, record)
                )
        except HardwareError as error:
            log.warning("%s. The calibration at submission stands in for it", error)

    def _fits(self, results: list[np.ndarray]) -> bool:
        record = self._manifest.record
        slices = record["chunks"][self.number]["slices"]
        asked = [(end - first, record["shots"]) for _, first, end in slices]
        return [bits.shape[:-1] for bits in results] == asked

    def _parse_bits(self, path: Path) -> list[np.ndarray]:
        with storage.reading(path, "this chunk's bits"):
            arrays, own = storage.read_arrays(path), f"{self._manifest.tag}-{self.number}"
            # Format 1 did not mark its files.
            mark = arrays.pop("chunk", None if "key" in self._manifest.record else own)
            results = [arrays[f"z-{index}"] for index in range(len(arrays))]
            if str(mark) != own or not self._fits(results):
                raise InputError("it holds other shots")
            return results

    def _stored_bits(self) -> list[np.ndarray] | None:
        try:
            return self._copies.read(self._bits_name, self._parse_bits)
        except storage.DamagedFile as fault:
            self._bits_damage = str(fault)
            return None

    def bits(self) -> list[np.ndarray]:
        """The bits of each of its programs, as ``(bindings, shots, bits)``."""
        if (stored := self._copies.read(self._bits_name, self._parse_bits)) is None:
            raise HardwareError(describe_chunk(self.to_dict()))
        return stored

    def calibration(self) -> dict[str, Any] | None:
        """The service's calibration at the time when it ran, if that was stored."""

        def parse(path: Path) -> dict[str, Any]:
            with storage.reading(path, "this chunk's calibration"):
                record = storage.read_record(path)
                if record["request"] != self._manifest.tag:
                    raise InputError("it is that of another request")
                return {name: record[name] for name in ("date", "qubits", "gates")}

        try:
            return self._copies.read(self._calibration_name, parse)
        except storage.DamagedFile as fault:
            log.warning("%s. The calibration at submission stands in for it", fault)
            return None

    def await_unconfirmed(self) -> None:
        """Give a job whose reply was lost the time to appear in the service's list."""
        attempt = self._history.current
        if self.state != "unconfirmed" or not attempt or attempt.billing != "reported":
            return
        deadline = attempt.time + attempts.GRACE_SECONDS
        if time.time() < deadline:
            announce(f"Checking whether chunk {self.number} arrived, since its reply was lost")
        while self.state == "unconfirmed" and time.time() < deadline:
            time.sleep(attempts.GRACE_SECONDS / 10)
            self.refresh()

    def send(self, estimate: float, cap: int, instance: str | None) -> None:
        """Submit it as a job that may use ``cap`` QPU seconds of ``instance``."""
        provider, record = self._provider, self._manifest.record
        programs = self._manifest.programs(self.number)
        if provider.billing == "reported":
            wait_for_turn()
        self.refresh()  # its job may have turned up since the plan was made
        if not self.is_missing:
            return
        history = self._history
        if (earlier := history.current) and earlier.job_id:
            log.warning("Sending again: %s", describe_chunk(self.to_dict()))
        self._manifest.store()
        attempt = Attempt(history.next_tag, "sending", time.time(), estimate, cap, provider.billing)
        attempt.backend, attempt.demand, attempt.instance = provider.name, self.demand, instance
        history.begin(attempt)
        failure = None
        try:
            with service_errors(f"submitting chunk {self.number}"):
                shots, rep_delay = record["shots"], record.get("rep_delay")
                attempt.accepted(provider.submit(programs, shots, attempt.tag, cap, rep_delay))
        except HardwareError as error:
            failure = error
            if error.refused:
                attempt.refused(str(error))
        history.save()
        with self._noting_errors():
            self._follow(attempt)  # this finds the job even if its reply was lost
        if attempt.job_id is None:
            raise HardwareError(f"{failure}. Repeat the call to send what is missing")

    def cancel(self) -> None:
        """Cancel its live jobs, and check that they have stopped."""
        if self._known_manifest is not None:
            self.await_unconfirmed()
        for attempt in self._history.attempts:
            if attempt.may_be_queued or attempt.is_open:
                with self._noting_errors(attempt):
                    self._stop(attempt)

    def _stop(self, attempt: Attempt) -> None:
        jobs = self._history.look_up(attempt, self._provider)
        for pause in _CANCEL_PAUSES:
            if not (live := [job for job in jobs if job.state in LIVE]):
                return
            for job in live:
                self._provider.cancel(job)
            time.sleep(pause)
            jobs = self._history.look_up(attempt, self._provider)


def describe_chunk(chunk: dict[str, Any]) -> str:
    """One chunk's state in words, from :meth:`Chunk.to_dict`."""
    job = f" (job {chunk['job_id']})" if chunk["job_id"] else ""
    reason = f": {chunk['reason']}" if chunk["reason"] else ""
    if chunk["billed"] is not None:
        reason += f", billed {chunk['billed']:g} s for an estimated {chunk['estimate']:.1f} s"
    error = f", and could not be checked: {chunk['error']}" if chunk["error"] else ""
    return f"chunk {chunk['chunk']}{job} is {chunk['state']}{reason}{error}"

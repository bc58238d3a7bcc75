"""The user's one record of QPU spending, shared by every process and run folder."""

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from platformdirs import user_data_path

from .. import storage
from .._progress import announce, log
from .attempts import Attempt
from .copies import Copies
from .costs import Rates, full_cap
from .history import RECORDS, History, chunk_number, read_attempts
from .providers import HardwareError, Provider

_SUBMISSIONS_PER_MINUTE = 5
_CALIBRATING_JOBS = 20


def store_folder() -> Path:
    """Where requests and their results are kept: ``QRC_HOME``, or the user's data folder."""
    return Path(os.environ.get("QRC_HOME") or user_data_path("qrc-qiskit")).expanduser()


def locked() -> AbstractContextManager[None]:
    """One lock for the whole store, since the budget is shared."""
    return storage.exclusive(store_folder(), wait=True)


def _records() -> Iterator[tuple[Path, int]]:
    for path in sorted(store_folder().glob(f"requests/*/{RECORDS}")):
        if (chunk := chunk_number(path.name)) is not None:
            yield path, chunk


def _as_requested(path: Path, chunk: int) -> tuple[str | None, float]:
    """The tag and the formula's seconds of a chunk whose record is damaged, from its request."""
    with suppress(storage.DamagedFile), storage.reading(path, "a request"):
        request = storage.read_record(path.with_name("request.json"))
        return request["tag"], float(request["chunks"][chunk]["seconds"])
    return None, 0.0


def all_attempts() -> list[Attempt]:
    """Every attempt in the store. A damaged record stands for one job whose bill is unknown."""
    attempts = []
    for path, chunk in _records():
        try:
            attempts += read_attempts(path)
        except storage.DamagedFile:
            estimate, sent = _as_requested(path, chunk)[1], path.stat().st_mtime
            unknown = Attempt("", "damaged", sent, estimate, full_cap(estimate), "reported")
            unknown.bills = {"": None}
            attempts.append(unknown)
    return attempts


def settle(provider: Provider) -> None:
    """Ask the service about every attempt in the store whose cost is not final.

    A damaged record is restored from the service's list. What cannot be settled is reported, and
    keeps its cap reserved; it stops nothing else.
    """
    with locked():
        for path, chunk in _records():
            history = History(Copies([path.parent]), chunk, None)
            try:
                if history.damage:
                    _restore(path, chunk, provider)
                for attempt in history.attempts:
                    if attempt.is_open:
                        history.look_up(attempt, provider)
            except HardwareError as error:
                log.warning("The cost in %s is not settled, and stays reserved: %s", path, error)


def _restore(path: Path, chunk: int, provider: Provider) -> None:
    tag, estimate = _as_requested(path, chunk)
    history = History(Copies([path.parent]), chunk, tag)
    while history.adopt(provider, estimate):
        history.save()
    if history.damage:
        raise HardwareError(f"{history.damage}. qrc status on its run folder restores it")


def spent_seconds() -> float:
    """QPU seconds of the last 28 days: the final bills, and the cap of each job without one."""
    return float(sum(attempt.spent + attempt.reserved for attempt in all_attempts()))


def learnt_rates(backend: str) -> Rates:
    """The rates that the latest finished jobs on a backend suggest."""
    jobs = [
        (attempt.demand, attempt.billed, attempt.execution_seconds)
        for attempt in sorted(all_attempts(), key=lambda attempt: attempt.time)
        if attempt.backend == backend and attempt.state == "done" and len(attempt.bills) == 1
        if attempt.demand and attempt.billed
    ]
    return Rates.learnt(jobs[-_CALIBRATING_JOBS:])


def wait_for_turn() -> None:
    """Keep to the service's limit on submissions per minute."""
    times = sorted(attempt.time for attempt in all_attempts() if attempt.billing == "reported")
    if len(times) >= _SUBMISSIONS_PER_MINUTE:
        pause = min(61, times[-_SUBMISSIONS_PER_MINUTE] + 61 - time.time())
        if pause > 0:
            announce(f"Waiting {pause:.0f} s, since IBM takes five jobs a minute")
            time.sleep(pause)

"""Long work: an estimate of the whole at its start, and the user's consent past an hour.

Each layer has a module ``costs``, which turns the size of its work into a :class:`Cost`. A function
that may take long runs inside :func:`long_work`. The outermost such block is the job. Blocks inside
it can only raise its estimate, so the user is told, and asked, once.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache

lazy import numpy as np

from ._progress import Reporter, current_reporter, duration, log
from .errors import LimitError

ALLOWING_VARIABLE = "QRC_ALLOW_LONG_WORK"
CONSENT_SECONDS = 3600.0
ANNOUNCED_SECONDS = 30.0  # half a minute, since the estimate of a minute's work may be that low
NEGLIGIBLE_SECONDS = 3.0  # on the reference machine; such work is not worth timing this one for
_REFERENCE_PROBE_SECONDS = 0.68e-3
_WORTH_CORRECTING = 1.5  # the ratio to the announced estimate

Ask = Callable[[str], None]


@dataclass(frozen=True)
class Cost:
    """Seconds on the machine of ``docs/performance.md``, by the advice that would reduce them."""

    parts: dict[str, float] = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        """The total."""
        return sum(self.parts.values())

    def __add__(self, other: Cost) -> Cost:
        both = self.parts | other.parts
        return Cost({key: self.parts.get(key, 0) + other.parts.get(key, 0) for key in both})

    def __rmul__(self, times: float) -> Cost:
        return Cost({key: times * seconds for key, seconds in self.parts.items()})

    def advising(self, advice: str) -> Cost:
        """The same time, with other advice."""
        return Cost({advice: self.seconds})


@cache
def slowness() -> float:
    """How many times slower than the reference this machine is, from about 15 ms of arithmetic."""
    matrix = np.full((60, 60), 0.01)

    def probe() -> float:
        started = time.perf_counter()
        for _ in range(50):
            np.sqrt(matrix @ matrix)
        return time.perf_counter() - started

    return min(probe() for _ in range(20)) / _REFERENCE_PROBE_SECONDS


class _Job(Reporter):
    has_consent = False


def _refuse(estimate: str) -> None:
    raise LimitError(
        f"{estimate} Work of over an hour needs your consent: run it inside "
        f"`with qrc.allow_long_work():`, or set the environment variable {ALLOWING_VARIABLE}=1, "
        "which worker processes inherit too"
    )


# One list for the whole process, so that consent reaches the threads of a parallel search.
_askers: list[Ask] = [_refuse]
_is_counted: ContextVar[bool] = ContextVar("is_counted", default=False)


@contextmanager
def asking_with(ask: Ask) -> Iterator[None]:
    """Within this block, ``ask`` gets the estimate of a job past an hour, and raises to refuse."""
    _askers.append(ask)
    try:
        yield
    finally:
        _askers.remove(ask)


@contextmanager
def allow_long_work() -> Iterator[None]:
    """Consent to work that is estimated at over an hour, within a ``with`` block.

    The estimate and the progress are still shown. The consent covers this process, its threads and
    the workers of a study. For processes that you start yourself, as ``GridSearchCV(n_jobs=2)``
    does, set the environment variable ``QRC_ALLOW_LONG_WORK=1`` before they start.

    Returns:
        A context manager.
    """
    with asking_with(lambda estimate: None):
        yield


@contextmanager
def already_counted() -> Iterator[None]:
    """For a piece of a job whose estimate covers it, wherever the piece runs: it never asks."""
    token = _is_counted.set(True)
    try:
        yield
    finally:
        _is_counted.reset(token)


@contextmanager
def long_work(cost: Cost | None = None) -> Iterator[None]:
    """Make a block, or a decorated function, one job; inside a job, make it a part of that.

    Args:
        cost: What the block will take. If that is not known yet, call :func:`expect` once it is.

    Raises:
        LimitError: If the work would take over an hour, and the user has not consented.
    """
    running = current_reporter.get()
    job = running if isinstance(running, _Job) else _Job()
    token = current_reporter.set(job)
    try:
        if cost is not None and cost.seconds > NEGLIGIBLE_SECONDS and not _is_counted.get():
            _admit(job, cost)
        yield
    finally:
        current_reporter.reset(token)
        if job is not running:
            job.stop()


def expect(cost: Cost) -> None:
    """Tell the job that is under way that at least this much of it is still to come."""
    with long_work(cost):
        pass


def _admit(job: _Job, cost: Cost) -> None:
    left = cost.seconds * slowness()
    whole, more = job.elapsed + left, " more" * job.is_speaking
    estimate = f"This will take about {duration(left)}{more}, as a rough estimate."
    if left > CONSENT_SECONDS and not job.has_consent:
        if os.environ.get(ALLOWING_VARIABLE) != "1":
            _askers[-1](
                f"{estimate} The largest part is {max(cost.parts, key=cost.parts.__getitem__)}."
            )
        job.has_consent = True
    is_news = not job.is_speaking or whole > _WORTH_CORRECTING * job.expected
    if left > ANNOUNCED_SECONDS and is_news:
        log.warning(estimate)
        job.is_speaking, job.expected = True, whole
    elif not job.is_speaking:
        job.expected = max(job.expected, whole)
    job.start(silence=2 * ANNOUNCED_SECONDS)

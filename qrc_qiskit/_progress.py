"""Progress: a line for each stage, a bar for a slow loop, and regular reports on a long job."""

import logging
import sys
import threading
import time
from collections.abc import Collection, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

lazy from tqdm import tqdm

_PATIENCE_SECONDS = 1.5
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 10.0, 600.0
_UNITS = (("years", 365.25 * 86_400), ("days", 86_400), ("hours", 3600), ("minutes", 60))


# The commands show this log; in Python, set its level to INFO. Python shows warnings by default.
log = logging.getLogger("qrc_qiskit")
announce = log.info


def duration(seconds: float) -> str:
    """A time to two figures, in the largest unit of which it has one and a half."""
    unit, size = next((one for one in _UNITS if seconds >= 1.5 * one[1]), ("seconds", 1))
    return f"{float(f'{seconds / size:.2g}'):,.10g} {unit}"


@dataclass(eq=False)
class _Loop:
    description: str
    total: int | None
    done: int = 0

    def __str__(self) -> str:
        return f"{self.description}, {self.done:,}" + (f" of {self.total:,}" if self.total else "")


class Reporter:
    """Says at intervals how far a job has come. It has a thread, as one step may take an hour.

    Attributes:
        expected: The seconds that the whole job is expected to take.
        loops: The loops that are under way, the outermost first.
        is_speaking: Whether the user has been told of the job. The reports then replace the bars.
    """

    def __init__(self) -> None:
        self.expected, self.is_speaking = 0.0, False
        self.loops: list[_Loop] = []
        self._started = time.monotonic()
        self._stop: threading.Event | None = None

    @property
    def elapsed(self) -> float:
        """The seconds since the job began."""
        return time.monotonic() - self._started

    def start(self, silence: float) -> None:
        """Begin to report. A job that was not announced gets ``silence`` seconds to finish."""
        if self._stop is None:
            self._stop = threading.Event()
            threading.Thread(target=self._report, args=(self._stop, silence), daemon=True).start()

    def stop(self) -> None:
        """End the reports."""
        if self._stop is not None:
            self._stop.set()

    def _report(self, stop: threading.Event, silence: float) -> None:
        worked, pause = time.process_time(), _FIRST_PAUSE_SECONDS
        while not stop.wait(pause):
            before, worked, loops = worked, time.process_time(), list(self.loops)
            # A job that waits for the user's answer, or in a device's queue, has nothing to report.
            is_busy = bool(loops) or worked - before > pause / 20
            if is_busy and (self.is_speaking or self.elapsed > silence):
                self.is_speaking = True
                relation = "of about" if self.elapsed < self.expected else "where the estimate was"
                times = f"{duration(self.elapsed)} so far, {relation} {duration(self.expected)}."
                log.warning(" ".join([times, *(f"{loop}." for loop in loops)]))
            pause = min(max(_FIRST_PAUSE_SECONDS, self.elapsed / 10), _LONGEST_PAUSE_SECONDS)


current_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


def track[Item](
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterator[Item]:
    """Yield ``items``. A long job reports their count; otherwise slow ones get a bar."""
    loop = _Loop(description, len(items) if isinstance(items, Collection) else total)
    reporter, started, bar = current_reporter.get(), time.monotonic(), None
    loops = reporter.loops if reporter and loop.total != 1 else []
    loops.append(loop)
    try:
        for item in items:
            yield item
            loop.done += 1
            if bar is not None:
                bar.update()
            elif (
                time.monotonic() - started > _PATIENCE_SECONDS
                and loop.done != loop.total
                and not (reporter and reporter.is_speaking)
            ):
                bar = _bar(loop)
    finally:
        loops.remove(loop)
        if bar is not None:
            bar.close()


def _bar(loop: _Loop) -> Any:
    pause = 0.2 if sys.stderr.isatty() else 5
    return tqdm(
        None, loop.description, loop.total, leave=False, initial=loop.done, mininterval=pause
    )

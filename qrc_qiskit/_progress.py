"""Progress: a line for each stage, and a bar with a time estimate for slow loops."""

import logging
import sys
import time
from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
_PATIENCE_SECONDS = 1.5


# The commands show this log; in Python, set its level to INFO.
log = logging.getLogger("qrc_qiskit")
announce = log.info


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield ``items``; once that has taken a while, show a bar on standard error."""
    if isinstance(items, Collection):
        total = len(items)
    started = time.monotonic()
    remaining = iter(items)
    for done, item in enumerate(remaining, start=1):
        yield item
        if done != total and time.monotonic() - started > _PATIENCE_SECONDS:
            from tqdm import tqdm

            interval = 0.2 if sys.stderr.isatty() else 5
            yield from tqdm(
                remaining, description, total, initial=done, leave=False, mininterval=interval
            )

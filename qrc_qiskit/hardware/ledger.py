"""The user's one record of QPU spending, shared by every process and run folder."""

import os
import time
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from ..storage import read_record

DEFAULT_BUDGET = 600.0  # the Open plan's ten minutes
_PERIOD_SECONDS = 28 * 24 * 3600
_SUBMISSIONS_PER_MINUTE = 5


class HardwareError(RuntimeError):
    """The service refused, lost or failed a job. What was finished is kept."""

    refused = False  # true after a 4xx reply, which shows that the service stored nothing


def store_folder() -> Path:
    """Where requests and their results are kept: ``QRC_HOME``, or the user's data folder."""
    return Path(os.environ.get("QRC_HOME") or user_data_path("qrc-qiskit")).expanduser()


def _attempts() -> list[dict[str, Any]]:
    records = map(read_record, store_folder().glob("requests/*/chunk-*.json"))
    return [attempt for record in records for attempt in record["attempts"]]


def spent_seconds() -> float:
    """QPU seconds of the last 28 days: as billed where that is known, otherwise as estimated."""
    since = time.time() - _PERIOD_SECONDS
    return float(sum(attempt["counted"] for attempt in _attempts() if attempt["time"] > since))


def check_budget(seconds: float, budget: float, spent: float) -> None:
    """Refuse new work that would take the total past the budget."""
    if seconds and spent + seconds > budget:
        earlier = f", after {spent:,.1f} s in the last 28 days," if spent else ""
        raise ValueError(
            f"an estimated {seconds:,.1f} s of QPU time{earlier} is over the budget of "
            f"{budget:g} s; use fewer steps or shots, or raise budget"
        )


def wait_for_turn() -> None:
    """Keep to the service's limit on submissions per minute."""
    times = sorted(attempt["time"] for attempt in _attempts())
    if len(times) >= _SUBMISSIONS_PER_MINUTE:
        time.sleep(min(61, max(0, times[-_SUBMISSIONS_PER_MINUTE] + 61 - time.time())))

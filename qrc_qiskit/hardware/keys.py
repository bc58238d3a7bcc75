"""The key under which a request is stored. It covers all that changes the answer."""

from collections.abc import Callable
from typing import Any

from .. import storage
from .._progress import log
from .history import RECORDS
from .ledger import locked, store_folder
from .manifest import read_request
from .providers import Provider


def request_key(
    provider: Provider,
    question: tuple[Any, ...],
    calibration: Callable[[], dict[str, Any]],
    rep_delay: float | None = None,
) -> str:
    """Hash what is asked together with whom it is asked of.

    Args:
        provider: Its name and its identity are part of the key.
        question: Plain values and arrays that define the circuits, the shots and the seed.
        calibration: Gives the backend's calibration. It is called only if that is needed.
        rep_delay: The pause between shots, if the user chose one.
    """
    by_name = storage.fingerprint(provider.name, *question)
    key = by_name
    if (identity := provider.identity()) is not None:
        key = storage.fingerprint(by_name, identity)
    if rep_delay is not None:
        chosen = storage.fingerprint(key, round(rep_delay, 12))
        if _has_begun(chosen) or abs(rep_delay - calibration()["rep_delay"]) > 1e-12:
            return chosen
    if key != by_name and not _has_begun(key) and _inherits(key, by_name, provider, calibration):
        return by_name
    return key


def _has_begun(key: str) -> bool:
    return any((store_folder() / "requests" / key).glob(RECORDS))


def _inherits(
    key: str, by_name: str, provider: Provider, calibration: Callable[[], dict[str, Any]]
) -> bool:
    """Format 1 knew a backend by name alone. Its shots go to the first that fits and asks."""
    if provider.is_rehearsal or not _has_begun(by_name):
        return False
    folder = store_folder() / "requests" / by_name
    with locked():
        if (heir := folder / "heir.txt").exists():
            return heir.read_text() == key
        record = read_request(folder / "request.json", by_name)
        stored = record["workload"]["calibration"]
        if "key" in record or not provider.may_have_run(stored, calibration()):
            return False
        log.warning(
            "Using the shots that an earlier release stored for a backend named %r. If that was "
            "another backend, pass a new seed",
            provider.name,
        )
        storage.write_bytes(heir, key.encode())
        return True

"""The results in a run folder: reading them with checks, and adding to them without loss."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ... import storage
from ...errors import InputError
from ...learning import Model
from ...sampling import Backend, Measurement, Samples, calibrated_backend
from ..jobs.setups import Setup
from ..results.of_run import RunResult


def _read(
    path: Path, content: str, needed: Sequence[str], remedy: str = "qrc collect restores it"
) -> dict[str, Any] | None:
    if not path.exists():
        return None
    with storage.reading(path, content, remedy):
        record = storage.read_own(path)
        for name in needed:
            _ = record[name]
        return record


def stored_result(folder: Path) -> RunResult | None:
    """What ``result.json`` holds, or None if the run is not finished."""
    record = _read(folder / "result.json", "a run's result", ("test_nmse", "baselines"))
    figures = record and {name: value for name, value in record.items() if name != "format"}
    return storage.restored(RunResult, figures)


def stored_plan(folder: Path) -> dict[str, Any] | None:
    """What ``plan.json`` holds, or None if there is none."""
    return _read(folder / "plan.json", "a plan", ("backend", "seconds_per_shot"), "delete it")


def stored_calibration(folder: Path) -> dict[str, Any] | None:
    """The device's calibration, or None if the run had no device."""
    record = _read(folder / "calibration.json", "a calibration", ("instructions",))
    return record and {name: part for name, part in record.items() if name not in ("format", "run")}


def stored_model(folder: Path) -> Model | None:
    """The model as it was stored, or None if there is none. Its backend is not looked up."""
    with storage.reading(folder / "model.json", "a saved model"):
        record = _read(folder / "model.json", "a saved model", ())
        return Model.from_dict(record) if record else None


def stored_backend(folder: Path) -> Backend | None:
    """The simulator of the run's calibration, or None if it had no device."""
    with storage.reading(folder / "calibration.json", "a calibration"):
        calibration = stored_calibration(folder)
        return calibrated_backend(calibration) if calibration else None


def or_set_aside(read: Callable[[], Any], path: Path) -> Any:
    """Read a file that can be made again. A damaged one is reported, renamed, and gives None."""
    try:
        return read()
    except storage.DamagedFile as fault:
        storage.set_aside(path, fault)
        return None


def store_files(folder: Path, files: dict[str, bytes], outdated: Collection[str]) -> None:
    """Write the files that are ``outdated``, missing or damaged, and keep the others.

    A table or a page cannot carry the run's mark, so its hash is kept beside it.
    """
    path, hashes = folder / ".hashes.json", {}
    with suppress(storage.DamagedFile, KeyError):
        hashes = storage.read_own(path)["hashes"]
    written = {}
    for name, content in files.items():
        if name in outdated or not is_as_written(folder / name, hashes.get(name)):
            storage.write_bytes(folder / name, content)
            written[name] = _hash(content)
    if written:
        storage.write_own(path, {"hashes": hashes | written})


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def is_as_written(path: Path, expected_hash: str | None) -> bool:
    """Whether a file is there, not empty, and has its hash if one is known. If not, it is moved."""
    content = path.read_bytes() if path.exists() else b""
    if content and expected_hash in (None, _hash(content)):
        return True
    storage.set_aside(path, storage.DamagedFile(f"{path} is not what the run wrote"))
    return False


def counts_path(folder: Path, group: int) -> Path:
    """The file of one copy and virtual node."""
    return folder / f"counts-{group}.npz"


def read_counts(setup: Setup, folder: Path, group: int) -> Samples | None:
    """One group's counts, if the file exists. Counts that are not this run's are an error."""
    if not (path := counts_path(folder, group)).exists():
        return None
    expected = len(setup.problem.inputs), setup.job.execution.shots, setup.design.sizes[group]
    remedy = "qrc collect restores it"
    if not (has_jobs := (folder / "hardware").exists()):
        remedy = "delete it, and repeat the command that made the folder"
    with storage.reading(path, "this run's counts", remedy):
        samples = Samples.load(path)
        if (found := (len(samples), samples.shots, samples.qubits)) != expected:
            raise InputError(f"it has (steps, shots, qubits) of {found}, and the run {expected}")
        storage.check_mark(path, samples.details.get("run"), folder)
        if samples.details.get("group", group) != group:
            raise InputError(f"it holds group {samples.details['group']}")
        if has_jobs and not samples.was_submitted:
            raise InputError("its shots come from no job")
    return samples


def stored_counts(setup: Setup, folder: Path) -> list[Samples]:
    """Each group's raw counts, or nothing unless all are there."""
    found = [read_counts(setup, folder, group) for group in range(len(setup.design.groups))]
    present = [samples for samples in found if samples is not None]
    return present if len(present) == len(found) else []


def store_counts(setup: Setup, folder: Path, measured: Sequence[Measurement]) -> None:
    """Write the counts that the folder lacks. Those that it has are never replaced."""
    for group, samples in enumerate(measured):
        if not isinstance(samples, Samples):
            continue
        path = counts_path(folder, group)
        if (stored := read_counts(setup, folder, group)) is None:
            details = samples.details | {"run": storage.run_id(folder), "group": group}
            storage.write_arrays(path, replace(samples, details=details).to_arrays())
        elif not np.allclose(stored.z, samples.z, rtol=0, atol=1e-12):
            raise InputError(f"{path} holds other shots, which would be lost; move it away first")

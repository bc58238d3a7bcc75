"""Files that are either whole or absent, and the hashes that name them."""

import hashlib
import io
import json
import os
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from ..errors import InputError
from .damage import DamagedFile, NewerFormat, reading
from .typed import plain

FORMAT = 2


def to_json(value: Any, indent: int | None = 2) -> str:
    """Strict JSON: arrays become lists, and NaN and infinity become null."""
    return json.dumps(plain(value), indent=indent, allow_nan=False)


def fingerprint(*definition: Any) -> str:
    """A hash of plain values and arrays that is the same in every process."""

    def digest_array(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return plain(value)
        little_endian = np.ascontiguousarray(value, dtype="<f8")
        return [value.shape, hashlib.sha256(little_endian.tobytes()).hexdigest()]

    text = json.dumps(definition, sort_keys=True, default=digest_array)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def write_bytes(path: Path, content: bytes) -> None:
    """Replace ``path`` in one step, after the content has reached the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    """Write a JSON record, stamped with the format version."""
    write_bytes(path, (to_json({"format": FORMAT, **record}) + "\n").encode())


def read_record(path: Path) -> dict[str, Any]:
    """Read a record of this or an earlier format."""
    with reading(path, "a record of qrc-qiskit"):
        return parse_record(path.read_bytes(), path)


def parse_record(text: str | bytes, path: str | Path) -> dict[str, Any]:
    """Parse a record that was found in ``path``."""
    try:
        record = json.loads(text)
    except ValueError as error:
        raise DamagedFile(f"{path} is not valid JSON: {error}") from None
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        raise DamagedFile(f"{path} was not written by qrc-qiskit: it has no format number")
    if record["format"] > FORMAT:
        raise NewerFormat(
            f"{path} has format {record['format']}, and this release reads up to {FORMAT}; "
            "upgrade qrc-qiskit"
        )
    return record


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write named arrays as a compressed ``.npz`` file without pickles."""
    buffer = io.BytesIO()
    # np.savez_compressed has no level, and its default is ten times slower on counts.
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    write_bytes(path, buffer.getvalue())


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Read what :func:`write_arrays` wrote."""
    with reading(path, "NumPy arrays"), path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return {
                    name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
                    for name in archive.namelist()
                }
        # NumPy's own message would advise unpickling a foreign file.
        except zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError:
            raise DamagedFile(f"{path} is empty, damaged or not one of our array files") from None


@contextmanager
def exclusive(folder: Path, *, wait: bool) -> Iterator[None]:
    """Hold the folder's lock, which the system frees if the process dies. Holds may be nested."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder.resolve() / ".lock", is_singleton=True)
        held = lock.acquire(timeout=-1 if wait else 0)
    except Timeout:
        raise InputError(f"another process is working in {folder}; let it finish") from None
    with held:
        yield


def versions() -> dict[str, str]:
    """The versions of the packages that a result depends on."""
    names = ("qrc-qiskit", "qiskit", "qiskit-aer", "qiskit-ibm-runtime", "numpy", "scipy")
    return {name: version(name) for name in names}

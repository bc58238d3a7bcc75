"""What a request sends: its record, circuits and arrays, which never change once it has begun."""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from qiskit import QuantumCircuit, qpy

from .. import storage
from ..errors import InputError
from .copies import Copies
from .costs import Demand
from .history import RECORDS, read_attempts, request_tag
from .workload import Program, Workload

# Compiles a workload for a stored calibration, or with None for today's.
Build = Callable[[dict[str, Any] | None], Workload]
Arrays = dict[str, np.ndarray]


def sent_tags(folder: Path) -> set[str]:
    """The request tags that a folder's readable chunk records carry."""
    tags = set()
    for path in folder.glob(RECORDS):
        with suppress(storage.DamagedFile):
            tags.add(request_tag(read_attempts(path)[0]))
    return tags


def read_request(path: Path, key: str) -> dict[str, Any]:
    """One copy of ``request.json``, checked against the key that it is stored under."""
    with storage.reading(path, "the record of a request"):
        record = storage.read_record(path)
        tag, _ = record["tag"], (record["workload"]["calibration"], _demands(record))
        if "key" in record:
            is_ours = record["key"] == key
        else:  # format 1
            is_ours = tag in (sent_tags(path.parent) or {tag})
        if not is_ours:
            raise InputError("it does not belong to the files beside it")
        return record


def _demands(record: dict[str, Any]) -> list[Demand]:
    counts = [sum(end - first for _, first, end in chunk["slices"]) for chunk in record["chunks"]]
    return [
        Demand(float(chunk["seconds"]), bindings * record["shots"], bindings)
        for chunk, bindings in zip(record["chunks"], counts, strict=True)
    ]


def _tag(key: str, record: dict[str, Any], arrays: Arrays) -> str:
    """The tag covers the placement, so a job is never decoded with another one's layout."""
    values = {name: array for name, array in arrays.items() if name.startswith("values-")}
    others = {name: array for name, array in arrays.items() if name not in values}
    placement = record["workload"].get("qubits")
    layout = storage.fingerprint(key, record["shots"], values, others, placement, record["chunks"])
    return f"qrc-{layout[:20]}"


class Manifest:
    """A compiled request. A damaged file is restored from its copy, or else compiled again.

    Attributes:
        record: What ``request.json`` holds.
        demands: The size of each chunk.
        is_stored: False for a draft, which exists only in memory until something is sent.
    """

    def __init__(self, key: str, copies: Copies, record: dict[str, Any], build: Build | None):
        self._key, self._copies, self._build = key, copies, build
        self.record, self.demands, self.is_stored = record, _demands(record), True
        self._arrays: Arrays | None = None
        self._circuits: list[QuantumCircuit] | None = None

    @classmethod
    def draft(cls, key: str, copies: Copies, backend: str, workload: Workload) -> Manifest:
        """Check a workload and divide it into chunks. Nothing is written."""
        record = {
            "key": key,
            "backend": backend,
            "shots": workload.shots,
            "rep_delay": None if workload.is_default_delay else workload.rep_delay,
            "chunks": workload.chunks(),
            "versions": storage.versions(),
            "workload": workload.record,
        }
        record = json.loads(storage.to_json(record, indent=None))
        values = {f"values-{i}": program.values for i, program in enumerate(workload.programs)}
        draft = cls(key, copies, record, None)
        draft.is_stored, draft._arrays = False, {**values, **workload.arrays}
        draft._circuits = [program.circuit for program in workload.programs]
        record["tag"] = _tag(key, record, draft._arrays)
        for circuit in draft._circuits:
            circuit.metadata = {**circuit.metadata, "request": record["tag"]}
        return draft

    @property
    def tag(self) -> str:
        """What the tags of this request's jobs begin with."""
        return self.record["tag"]

    def store(self) -> None:
        """Write a draft to every folder, its record last."""
        if not self.is_stored:
            self._write_circuits()
            self._write_arrays()
            self._copies.write("request.json", lambda path: storage.write_record(path, self.record))
            self.is_stored = True

    def _write_circuits(self) -> None:
        qpy.dump(self._circuits, buffer := io.BytesIO())
        content = buffer.getvalue()
        self._copies.write("circuits.qpy", lambda path: storage.write_bytes(path, content))

    def _write_arrays(self) -> None:
        self._copies.write("arrays.npz", lambda path: storage.write_arrays(path, self.arrays()))

    def arrays(self) -> Arrays:
        """The parameter values, and the arrays that came with the workload."""
        if self._arrays is None:
            try:
                self._arrays = self._read("arrays.npz", self._parse_arrays)
            except storage.DamagedFile as fault:
                self._arrays = self._compiled_again("arrays.npz", fault).arrays()
                self._write_arrays()
        return self._arrays

    def circuits(self) -> list[QuantumCircuit]:
        """The circuits, in the device's gates."""
        if self._circuits is None:
            try:
                self._circuits = self._read("circuits.qpy", self._parse_circuits)
            except storage.DamagedFile as fault:
                self._circuits = self._compiled_again("circuits.qpy", fault).circuits()
                self._write_circuits()
        return self._circuits

    def programs(self, chunk: int) -> list[Program]:
        """What one chunk sends."""
        circuits, arrays = self.circuits(), self.arrays()
        return [
            Program(circuits[index], arrays[f"values-{index}"][first:end])
            for index, first, end in self.record["chunks"][chunk]["slices"]
        ]

    def _read(self, name: str, parse: Callable[[Path], Any]) -> Any:
        if (content := self._copies.read(name, parse)) is None:
            raise storage.DamagedFile(f"{self._copies.folders[-1] / name} is missing")
        return content

    def _parse_arrays(self, path: Path) -> Arrays:
        with storage.reading(path, "this request's arrays"):
            if _tag(self._key, self.record, arrays := storage.read_arrays(path)) != self.tag:
                raise InputError("they do not match request.json")
        return arrays

    def _parse_circuits(self, path: Path) -> list[QuantumCircuit]:
        try:
            circuits = qpy.load(io.BytesIO(path.read_bytes()))
        except Exception:  # QPY has no error of its own for damage
            raise storage.DamagedFile(f"{path} is empty or damaged") from None
        programs = self.record["chunks"][-1]["slices"][-1][0] + 1
        tags = {circuit.metadata.get("request") for circuit in circuits}
        known = {self.tag} if "key" in self.record else {self.tag, None}  # format 1 marked none
        if len(circuits) != programs or not tags <= known:
            raise storage.DamagedFile(f"{path} holds the circuits of another request")
        return circuits

    def _compiled_again(self, name: str, fault: storage.DamagedFile) -> Manifest:
        """Compiling is repeatable, and an equal tag proves that it gave the same request."""
        if self._build is not None:
            workload = self._build(self.record["workload"]["calibration"])
            again = Manifest.draft(self._key, self._copies, self.record["backend"], workload)
            if again.tag == self.tag:
                self._copies.set_aside(name)
                return again
        raise fault

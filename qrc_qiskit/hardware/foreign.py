"""Any other Qiskit backend: a simulator on this machine, or another company's service."""

import re
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from qiskit.providers import BackendV2
from qiskit.transpiler import Target
lazy from qiskit.primitives import BackendSamplerV2

from .. import storage
from .providers import ImmediateProvider
from .workload import Program

_NETWORK_PACKAGES = ("aiohttp", "botocore", "grpc", "httpx", "requests", "socket", "urllib3")
_UNTELLING_PACKAGES = ("_thread", "concurrent", "logging", "threading", "weakref")
_CACHES = ("_abc_impl", "_coupling_map", "_id")  # they differ between equal objects
_DEEPEST = 12

# Running a simulator may change it, as a counter does. Such a state stands for the one before.
_state_before_running: dict[str, str] = {}


class ForeignProvider(ImmediateProvider):
    """A ``BackendV2`` that is neither IBM's nor one of Qiskit's own simulators.

    It counts as a service, which charges, if it holds a web address or a network client, or has a
    ``provider`` and holds none of Qiskit's simulators. A service is identified by its class and
    options, which outlast a login and a calibration. Anything else is a free simulator, and is
    identified by all that it holds.
    """

    def __init__(self, backend: Any) -> None:
        super().__init__(backend.name)
        self.backend = backend
        contents = _Contents()
        contents.describe(backend)
        is_hosted = backend.provider is not None and not contents.simulates
        self.billing = "estimated" if is_hosted or contents.reaches_network else "free"

    def _state(self) -> str:
        return storage.fingerprint(_Contents().describe([self.backend, self.backend.target]))

    def identity(self) -> Any:
        if self.billing == "free":
            state = self._state()
            return _state_before_running.get(state, state)
        return [type(self.backend).__qualname__, _Contents().describe(dict(self.backend.options))]

    def may_have_run(self, calibration: dict[str, Any], current: dict[str, Any]) -> bool:
        stored, now = (storage.fingerprint(one["instructions"]) for one in (calibration, current))
        return self.billing != "free" or stored == now

    def run(self, programs: list[Program], shots: int, tag: str) -> list[np.ndarray]:
        before, sampler = self.identity(), BackendSamplerV2(backend=self.backend)
        result = sampler.run(list(map(tuple, programs)), shots=shots).result()
        if self.billing == "free":
            _state_before_running[self._state()] = before
        return [pub.data["z"].to_bool_array(order="little") for pub in result]


class _Contents:
    """Describes an object, with its attributes and its own code, as values that can be hashed."""

    def __init__(self) -> None:
        self.reaches_network = self.simulates = False
        self._seen: dict[int, Any] = {}  # holding each object keeps its id from being used again

    def describe(self, value: Any, depth: int = 0) -> Any:
        if isinstance(value, str):
            self.reaches_network |= bool(re.match(r"(https?|wss?|grpc)://", value))
            return value
        if value is None or isinstance(value, int | float | complex | bytes | np.generic):
            return repr(value)
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
            return storage.fingerprint(value.real, value.imag)
        kind = value if isinstance(value, type) else type(value)
        package = str(kind.__module__).partition(".")[0]
        self.reaches_network |= package in _NETWORK_PACKAGES
        self.simulates |= _is_qiskits_simulator(value) or package == "qiskit_aer"
        opaque = package in (*_NETWORK_PACKAGES, *_UNTELLING_PACKAGES)
        if opaque or depth > _DEEPEST or id(value) in self._seen:
            return kind.__qualname__
        self._seen[id(value)] = value
        return [kind.__qualname__, [self.describe(part, depth + 1) for part in _parts(value)]]


def _is_qiskits_simulator(value: Any) -> bool:
    pattern = r"qiskit(_aer|\.providers|_ibm_runtime\.fake_provider)\."
    return isinstance(value, BackendV2) and bool(re.match(pattern, type(value).__module__))


def _parts(value: Any) -> list[Any]:
    """What an object is made of."""
    if isinstance(value, dict):
        return [part for pair in value.items() for part in pair]
    if isinstance(value, list | tuple | np.ndarray):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, ModuleType):
        return [value.__name__]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, MethodType | classmethod | staticmethod):
        return [value.__func__, getattr(value, "__self__", None)]
    if isinstance(value, FunctionType):
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, *enclosed]
    if isinstance(value, CodeType):
        # Text in code is mostly documentation, in which a web address says nothing.
        constants = [one.encode() if isinstance(one, str) else one for one in value.co_consts]
        return [value.co_code, value.co_names, constants]
    if _is_qiskits_simulator(value):
        return [value.name, value.options, value.target]
    if isinstance(value, Target):
        entries = [
            (name, place, entry and entry.duration, entry and entry.error)
            for name in sorted(value.operation_names)
            for place, entry in value[name].items()
        ]
        return [repr(entries), repr(value.qubit_properties)]
    if isinstance(value, type):
        # Only a backend's own classes can say how it runs; a library's are known by their names.
        own = issubclass(value, BackendV2) and not re.match(r"qiskit(_aer)?\.", value.__module__)
        return [*value.__bases__, _attributes(value)] if own else []
    if type(value).__name__ in ("NoiseModel", "QuantumError", "ReadoutError"):
        return [repr(_without_ids(value.to_dict())), _attributes(value).get("_custom_noise_passes")]
    if type(value).__name__ == "Options":
        return [dict(value)]
    return [type(value), _attributes(value)]


def _attributes(value: Any) -> dict[str, Any]:
    held = getattr(value, "__dict__", {}).items()
    return {name: part for name, part in held if name not in _CACHES and not name.startswith("__")}


def _without_ids(record: Any) -> Any:
    """Aer gives each error a random id."""
    if isinstance(record, dict):
        return {name: _without_ids(part) for name, part in record.items() if name != "id"}
    if isinstance(record, np.ndarray):
        return record.tolist()
    return list(map(_without_ids, record)) if isinstance(record, list) else record

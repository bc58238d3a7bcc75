"""What a ``backend`` argument means."""

import json
import sys
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from .. import hardware, storage, synthesis
from .._checks import suggestion
from .._effects import refuse
from ..errors import InputError

if TYPE_CHECKING:
    from ..hardware import Provider
    from ..synthesis import Device


@dataclass(frozen=True, eq=False)
class Backend:
    """A resolved backend. A noisy one without a ``model`` takes the noise of its calibration."""

    name: str
    kind: Literal["numpy", "aer", "noisy", "remote"]
    known_device: "Device | None" = None
    model: Any = None
    provider: "Provider | None" = None

    @cached_property
    def device(self) -> "Device":
        """The target and its calibration. A remote one is fetched on first use."""
        if self.provider is None:
            if self.known_device is None:
                raise InputError(f'{self.name!r} is no device; try a fake such as "fake_boston"')
            return self.known_device
        with hardware.service_errors(f"reading the calibration of {self.name}"):
            return synthesis.Device.from_backend(self.provider.backend)

    def simulated(self) -> "Backend":
        """The same device, simulated from its calibration."""
        return Backend(self.name, "noisy", self.device) if self.kind == "remote" else self

    def give_budget(self, seconds: float | None) -> None:
        """If this backend is billed, make ``seconds`` the budget that was given last."""
        if self.provider is not None and self.provider.billing != "free":
            hardware.give_budget(seconds)


def calibrated_backend(calibration: dict[str, Any]) -> Backend:
    """The simulator of a stored calibration. Equal ones share it, and what it has compiled."""
    return _calibrated(storage.to_json(calibration, indent=None))


@lru_cache(maxsize=4)
def _calibrated(text: str) -> Backend:
    device = synthesis.Device.from_dict(json.loads(text))
    return Backend(device.name, "noisy", device)


_IDEAL = {"numpy": Backend("numpy", "numpy"), "aer": Backend("aer", "aer")}


def resolve_backend(backend: Any) -> Backend:
    """Interpret a name, a saved calibration, an Aer noise model or a Qiskit backend."""
    if isinstance(backend, Backend):
        return backend
    if not isinstance(backend, str | Path):
        return _from_object(backend)
    if str(backend).endswith(".json"):
        with storage.reading(backend, "a calibration"):
            device = synthesis.Device.from_dict(storage.read_record(Path(backend)))
        return Backend(str(backend), "noisy", device)
    name = str(backend).strip().lower()
    if name in _IDEAL:
        return _IDEAL[name]
    if name.startswith("fake_"):
        return _fake(name)
    if name.startswith("ibm_"):
        return Backend(name, "remote", provider=hardware.IBMProvider(name))
    raise InputError(
        f'unknown backend {name!r}; use "numpy", "aer", a fake such as "fake_boston", a device '
        'such as "ibm_boston", or a saved calibration (.json)'
    )


def outline_backend(backend: Any) -> Backend:
    """A backend's name and kind. Unlike :func:`resolve_backend`, this loads no calibration."""
    name = str(backend) if isinstance(backend, str | Path) else ""
    if name.endswith(".json") or name.strip().lower().startswith("fake_"):
        return Backend(name, "noisy")
    return resolve_backend(backend)


@cache
def _fake(name: str) -> Backend:
    from qiskit_ibm_runtime import fake_provider

    classes = vars(fake_provider).values()
    fakes = {fake.backend_name: fake for fake in classes if getattr(fake, "backend_name", None)}
    if name not in fakes:
        raise InputError(f"unknown fake backend {name!r}; {suggestion(name, fakes)}")
    return Backend(name, "noisy", synthesis.Device.from_backend(fakes[name]()))


def _from_object(backend: Any) -> Backend:
    from qiskit.providers import BackendV2
    from qiskit.providers.basic_provider import BasicSimulator
    from qiskit.providers.fake_provider import GenericBackendV2
    from qiskit_aer.backends.aerbackend import AerBackend
    from qiskit_aer.noise import NoiseModel

    from ..simulation.noise import noise_model_device

    if isinstance(backend, NoiseModel):
        return Backend("noise model", "noisy", noise_model_device(backend), backend)
    if not isinstance(backend, BackendV2):
        raise InputError(
            "backend must be a name, a noise model or a Qiskit backend; got "
            f"{type(backend).__name__}"
        )
    if isinstance(backend, AerBackend | BasicSimulator):
        _refuse_own_options(backend, but="noise_model")
        model = getattr(backend.options, "noise_model", None)
        if model is None or model.is_ideal():
            return Backend(backend.name, "aer")
        if backend.coupling_map is None:
            return Backend(backend.name, "noisy", noise_model_device(model), model)
        return Backend(backend.name, "noisy", synthesis.Device(backend.name, backend.target), model)
    local: Any = (GenericBackendV2,)
    if "qiskit_ibm_runtime" in sys.modules:  # it takes seconds to import
        from qiskit_ibm_runtime import IBMBackend
        from qiskit_ibm_runtime.fake_provider.fake_backend import FakeBackendV2

        if isinstance(backend, IBMBackend):
            return Backend(backend.name, "remote", provider=hardware.IBMProvider(backend))
        local += (FakeBackendV2,)
    if isinstance(backend, local):
        _refuse_own_options(backend)
        return Backend(backend.name, "noisy", synthesis.Device.from_backend(backend))
    return Backend(backend.name, "remote", provider=hardware.ForeignProvider(backend))


def _refuse_own_options(simulator: Any, but: str | None = None) -> None:
    """A local simulator only describes the noise. It never runs, so its options would be lost."""
    defaults = simulator._default_options()
    changed = [
        name
        for name, value in simulator.options.items()
        if name != but and not np.array_equal(value, defaults.get(name))
    ]
    why = (
        f"does not apply to the backend {simulator.name!r}, from which only the noise is read: "
        "the method is chosen to suit each circuit, and shots and seed are arguments of their own"
    )
    refuse({" and ".join(changed): why} if changed else {})


def save_calibration(backend: Any, path: str | Path) -> None:
    """Write a device's calibration as JSON. As a ``backend``, the file simulates that device."""
    storage.check_output(Path(path))
    storage.write_record(Path(path), resolve_backend(backend).device.to_dict())

"""Simulation with the noise of a fake, a saved calibration or an Aer noise model."""

import json
import sys
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
lazy from qiskit.providers.basic_provider import BasicSimulator
lazy from qiskit.providers.fake_provider import GenericBackendV2
lazy from qiskit_aer.backends import aerbackend
lazy from qiskit_aer.noise import NoiseModel
lazy from qiskit_ibm_runtime import fake_provider
lazy from qiskit_ibm_runtime.fake_provider.fake_backend import FakeBackendV2

from ... import simulation, storage, synthesis
from ..._checks import suggestion
from ..._effects import refuse
from ...errors import InputError
from .base import Backend
from .ideal import AerBackend


class NoisyBackend(Backend):
    """A model of a device, which ``read`` gives. Without it, the size of the device is unknown."""

    runs_on_aer = has_device = is_noisy = True

    def __init__(
        self, name: str, read: Callable[[], synthesis.Device] | None = None, model: Any = None
    ) -> None:
        self.name, self.model, self.read = name, model, read and cache(read)

    @classmethod
    def recognise(cls, argument: Any) -> Backend | None:
        if isinstance(argument, Path):
            return cls(str(argument), lambda: _saved_device(argument))
        if isinstance(argument, str):
            return _fake(argument) if argument.startswith("fake_") else None
        return _from_simulator(argument)

    def load(self) -> Backend:
        if self.read:
            self.read()
        return self

    @property
    def device(self) -> synthesis.Device:
        return self.read() if self.read else super().device


def calibrated_backend(calibration: dict[str, Any]) -> Backend:
    """The simulator of a stored calibration. Equal ones share it, and what it has compiled."""
    return _calibrated(storage.to_json(calibration, indent=None))


@lru_cache(maxsize=4)
def _calibrated(text: str) -> Backend:
    device = synthesis.Device.from_dict(json.loads(text))
    return NoisyBackend(device.name, lambda: device)


def _saved_device(path: Path) -> synthesis.Device:
    with storage.reading(path, "a calibration"):
        return synthesis.Device.from_dict(storage.read_record(path))


@cache
def _fake(name: str) -> Backend:
    return NoisyBackend(name, lambda: _fake_device(name))


def _fake_device(name: str) -> synthesis.Device:
    classes = vars(fake_provider).values()
    fakes = {fake.backend_name: fake for fake in classes if getattr(fake, "backend_name", None)}
    if name not in fakes:
        raise InputError(f"unknown fake backend {name!r}; {suggestion(name, fakes)}")
    return synthesis.Device.from_backend(fakes[name]())


def _from_simulator(simulator: Any) -> Backend | None:
    name, model = "noise model", simulator
    if isinstance(simulator, aerbackend.AerBackend | BasicSimulator):
        _refuse_own_options(simulator, but="noise_model")
        name, model = simulator.name, getattr(simulator.options, "noise_model", None)
        if model is None or model.is_ideal():
            return AerBackend(name)
        if simulator.coupling_map is not None:
            return NoisyBackend(name, lambda: synthesis.Device(name, simulator.target), model)
    if isinstance(model, NoiseModel):
        return NoisyBackend(name, lambda: simulation.noise_model_device(model), model)
    fakes: Any = (GenericBackendV2,)
    if "qiskit_ibm_runtime" in sys.modules:  # it takes seconds to import
        fakes += (FakeBackendV2,)
    if not isinstance(simulator, fakes):
        return None
    _refuse_own_options(simulator)
    return NoisyBackend(simulator.name, lambda: synthesis.Device.from_backend(simulator))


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

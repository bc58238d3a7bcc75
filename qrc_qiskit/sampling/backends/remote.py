"""Backends to which jobs are sent: IBM's devices, and those of other providers."""

import sys
from functools import cached_property
from typing import Any

lazy from qiskit.providers import BackendV2

from ... import hardware, synthesis
from .base import Backend
from .noisy import NoisyBackend


class RemoteBackend(Backend):
    """A provider's backend. Its calibration is fetched on first use."""

    rank = 1  # it takes any Qiskit backend that no other kind knows
    has_device = True
    provider: hardware.Provider

    def __init__(self, provider: hardware.Provider) -> None:
        self.name, self.provider = provider.name, provider

    @classmethod
    def recognise(cls, argument: Any) -> Backend | None:
        ibm = getattr(sys.modules.get("qiskit_ibm_runtime"), "IBMBackend", ())  # slow to import
        if isinstance(argument, ibm) or (isinstance(argument, str) and argument.startswith("ibm_")):
            return cls(hardware.IBMProvider(argument))
        return cls(hardware.ForeignProvider(argument)) if isinstance(argument, BackendV2) else None

    @cached_property
    def device(self) -> synthesis.Device:
        with hardware.service_errors(f"reading the calibration of {self.name}"):
            return synthesis.Device.from_backend(self.provider.backend)

    def simulated(self, *, ask: bool = True) -> Backend:
        return NoisyBackend(self.name, (lambda: self.device) if ask else None).load()

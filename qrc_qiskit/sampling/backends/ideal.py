"""Simulation without noise."""

from typing import Any

from .base import Backend


class NumPyBackend(Backend):
    """Our own engines, which run an exact exponential as it is."""

    runs_gates = False

    @classmethod
    def recognise(cls, argument: Any) -> Backend | None:
        return _NUMPY if argument == "numpy" else None


class AerBackend(Backend):
    """Circuits on Aer."""

    runs_on_aer = True

    @classmethod
    def recognise(cls, argument: Any) -> Backend | None:
        return _AER if argument == "aer" else None


_NUMPY, _AER = NumPyBackend("numpy"), AerBackend("aer")

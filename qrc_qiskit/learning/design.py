"""What is fixed before the shots are taken, and how it turns inputs into features."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from .. import hardware
from ..errors import InputError
from ..reservoirs import Reservoir, reservoir_from_dict
from ..sampling import Sampler, resolve_backend
from .features import Measurement, lagged, products, quantum_features
from .settings import ExecutionSettings, ReadoutSettings

_sampler = lru_cache(maxsize=8)(Sampler)  # compiling for a device takes seconds


@dataclass(frozen=True)
class Scaler:
    """Maps each column's ``[low, high]`` onto ``domain``, and clips what lies outside."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    domain: tuple[float, ...] = (0.0, 1.0)

    @classmethod
    def fit(cls, inputs: np.ndarray, domain: tuple[float, float], limits: Any = None) -> "Scaler":
        """Take the ``limits`` if they are known, and otherwise each column's extremes."""
        if limits is None:
            low, high = inputs.min(axis=0), inputs.max(axis=0)
        else:
            low, high = (np.full(inputs.shape[1], float(end)) for end in limits)
        flat = 0.5 * (low == high)
        return cls(tuple((low - flat).tolist()), tuple((high + flat).tolist()), domain)

    def relative(self, inputs: np.ndarray) -> np.ndarray:
        """Onto [0, 1], without clipping."""
        return (inputs - self.low) / np.subtract(self.high, self.low)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        first, last = self.domain
        return (first + (last - first) * self.relative(inputs)).clip(first, last)

    def clipped(self, inputs: np.ndarray) -> int:
        """How many inputs lie outside the range."""
        return int(((inputs < self.low) | (inputs > self.high)).sum())


@dataclass(frozen=True)
class Design:
    """The outcome of selection.

    Attributes:
        ideal: The independent reservoirs, as they were defined.
        reservoirs: The same as they run, with Trotter steps for an exact exponential.
        window: None, the whole history, occurs only in simulation.
        candidates: How many reservoirs the search compared.
    """

    ideal: tuple[Reservoir, ...]
    reservoirs: tuple[Reservoir, ...]
    scaler: Scaler
    window: int | None
    virtual_nodes: int = 1
    candidates: int = 1

    @property
    def groups(self) -> list[tuple[Reservoir, float]]:
        """Each (reservoir, fraction of the last evolution) that needs its own circuits."""
        nodes = range(self.virtual_nodes, 0, -1)
        return [(one, node / self.virtual_nodes) for one in self.reservoirs for node in nodes]

    @property
    def sizes(self) -> list[int]:
        """The qubits of each group."""
        return [reservoir.qubits for reservoir, _ in self.groups]

    def samplers(self, execution: ExecutionSettings) -> list[Sampler]:
        """One for each group."""
        backend = resolve_backend(execution.backend)
        return [_sampler(one, backend, execution.options, part) for one, part in self.groups]

    def measure(
        self,
        inputs: np.ndarray,
        execution: ExecutionSettings,
        seed: Any,
        rows: np.ndarray | None = None,
        *,
        zz: bool = False,
        calls: int = 1,
    ) -> list[Measurement]:
        """Run every group on inputs in the user's units.

        On a device, nothing is sent unless the budget has room for ``calls`` such calls.
        """
        v, samplers, shots = self.scaler(inputs), self.samplers(execution), execution.shots
        if shots is None:
            return [sampler.exact(v, self.window, rows, zz=zz) for sampler in samplers]
        assert self.window is not None
        if samplers[0].engine == "device":
            requests = self.requests(inputs, execution, seed, rows)
            hardware.send_all(requests, execution.budget, calls)
            hardware.wait_for(requests)
            return [s.collect(r, self.window) for s, r in zip(samplers, requests, strict=True)]
        return [s.sample(v, shots, self.window, [seed, g], rows) for g, s in enumerate(samplers)]

    def requests(
        self,
        inputs: np.ndarray,
        execution: ExecutionSettings,
        seed: Any,
        rows: np.ndarray | None = None,
        *,
        keys: Sequence[str] | None = None,
        calibration: dict[str, Any] | None = None,
    ) -> list["hardware.Request"]:
        """Each group's request to a device; a run folder gives its ``keys`` and ``calibration``."""
        shots, window, v = execution.shots, self.window, self.scaler(inputs)
        if shots is None or window is None:
            raise InputError("a device needs a number of shots")
        return [
            sampler.request(
                v,
                shots,
                window,
                [seed, group],
                rows,
                key=keys[group] if keys else None,
                calibration=calibration,
            )
            for group, sampler in enumerate(self.samplers(execution))
        ]

    def lag_features(
        self, inputs: np.ndarray, rows: np.ndarray, readout: ReadoutSettings
    ) -> np.ndarray:
        """A hybrid's monomials of the last inputs, which are not clipped."""
        recent = lagged(2 * self.scaler.relative(inputs) - 1, rows, readout.lags)
        return products(recent, readout.degree)[:, 1:]

    def features(
        self,
        measured: Sequence[Measurement],
        inputs: np.ndarray,
        rows: np.ndarray,
        readout: ReadoutSettings,
    ) -> np.ndarray:
        """The readout's features at ``rows``, from their measurements."""
        quantum = quantum_features(measured, readout)
        if not readout.lags:
            return quantum
        return np.concatenate([quantum, self.lag_features(inputs, rows, readout)], axis=1)

    def to_dict(self) -> dict[str, Any]:
        """Plain values that :meth:`from_dict` reads."""
        stored = {
            name: [one.to_dict() for one in getattr(self, name)] for name in ("ideal", "reservoirs")
        }
        return {**vars(self), **stored, "scaler": asdict(self.scaler)}

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> "Design":
        """Invert :meth:`to_dict`."""
        read: dict[str, Any] = {
            name: tuple(map(reservoir_from_dict, record[name])) for name in ("ideal", "reservoirs")
        }
        read["scaler"] = Scaler(**{name: tuple(ends) for name, ends in record["scaler"].items()})
        return cls(**(record | read))

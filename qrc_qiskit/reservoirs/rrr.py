"""The Random Reinitialisation Reservoir."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from .._checks import real
from ..errors import InputError
from .channels import CircuitChannels
from .ptr import PartialTraceReservoir
from .states import StartState


@dataclass(frozen=True, init=False, eq=False, repr=False)
class RandomReinitReservoir:
    """The map ``rho -> (1 - alpha) (v T0 + (1 - v) T1)(rho) + alpha sigma``, started in sigma.

    Args:
        base: A PTR, or a pair of circuits ``(T0, T1)`` that may hold resets and measurements.
        alpha: The probability of reinitialising at each step.
        sigma: ``"mixed"``, a bit string, amplitudes or a density matrix; ``|0...0>`` by default.
        qubits: How many of the circuits' first qubits are the reservoir. The rest are ancillas.
    """

    base: PartialTraceReservoir | CircuitChannels
    alpha: float
    sigma: StartState

    def __init__(
        self, base: Any, alpha: float = 0.2, sigma: Any = None, *, qubits: int | None = None
    ) -> None:
        if not isinstance(base, PartialTraceReservoir | CircuitChannels):
            base = CircuitChannels.from_circuits(base, qubits)
        elif qubits not in (None, base.qubits):
            raise InputError(f"qubits is {qubits}, but the base reservoir has {base.qubits}")
        self.__dict__.update(
            base=base, alpha=real("alpha", alpha, 0, 1), sigma=StartState.parse(sigma, base.qubits)
        )

    @property
    def qubits(self) -> int:
        """The number n of reservoir qubits, without ancillas."""
        return self.base.qubits

    @property
    def trotter_steps(self) -> int | None:
        """The base PTR's Trotter steps. The user's own circuits run once."""
        return self.base.trotter_steps if isinstance(self.base, PartialTraceReservoir) else 1

    def with_trotter_steps(self, steps: int | None) -> "RandomReinitReservoir":
        """The same reservoir with another formula for its PTR, if it has one."""
        if isinstance(self.base, CircuitChannels):
            return self
        return RandomReinitReservoir(self.base.with_trotter_steps(steps), self.alpha, self.sigma)

    def shortened(self, fraction: float) -> "RandomReinitReservoir":
        """The step that stops after ``fraction`` of the evolution time."""
        if isinstance(self.base, CircuitChannels):
            raise InputError("virtual nodes divide an evolution time, which circuits do not have")
        return RandomReinitReservoir(self.base.shortened(fraction), self.alpha, self.sigma)

    def length_weights(self, window: int) -> np.ndarray:
        """The law of the steps since the last reinitialisation, from 0 to ``window``."""
        weights = (1 - self.alpha) ** np.arange(window + 1)
        weights[:-1] *= self.alpha
        return weights

    def to_dict(self) -> dict[str, Any]:
        """Plain values that ``reservoir_from_dict`` reads."""
        base = asdict(self.base) if isinstance(self.base, CircuitChannels) else self.base.to_dict()
        return {"kind": "rrr", "base": base, "alpha": self.alpha, "sigma": self.sigma.to_dict()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RandomReinitReservoir) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.base, self.alpha))

    def __repr__(self) -> str:
        base = f"circuits on {self.qubits} qubits"
        described = base if isinstance(self.base, CircuitChannels) else self.base
        return f"RandomReinitReservoir({described}, alpha={self.alpha:g})"


Reservoir = PartialTraceReservoir | RandomReinitReservoir


def check_reservoir(reservoir: Any) -> None:
    """Refuse anything but a reservoir."""
    if not isinstance(reservoir, Reservoir):
        raise InputError(
            "reservoir must be a PartialTraceReservoir or a RandomReinitReservoir; "
            f"got {type(reservoir).__name__}"
        )


def reservoir_from_dict(record: dict[str, Any]) -> Reservoir:
    """Invert a reservoir's ``to_dict``."""
    if record["kind"] == "ptr":
        return PartialTraceReservoir(**{key: record[key] for key in record if key != "kind"})
    stored = record["base"]
    base = reservoir_from_dict(stored) if "kind" in stored else CircuitChannels.from_dict(stored)
    return RandomReinitReservoir(base, record["alpha"], StartState.from_dict(record["sigma"]))

"""The Random Reinitialisation Reservoir."""

from dataclasses import dataclass
from typing import Any, Self

from .. import storage
from .._checks import real
from ..errors import InputError
from .affine import AffineReservoir
from .channels import CircuitChannels
from .evolution import XYEvolution
from .ptr import PartialTraceReservoir
from .states import StartState
from .steps import Step


@dataclass(frozen=True, init=False, eq=False, repr=False)
class RandomReinitReservoir(AffineReservoir):
    """The map ``rho -> (1 - alpha) (v T0 + (1 - v) T1)(rho) + alpha sigma``, started in sigma.

    Args:
        base: A PTR, or a pair of circuits ``(T0, T1)`` that may hold resets and measurements.
        alpha: The probability of reinitialising at each step.
        sigma: ``"mixed"``, a bit string, amplitudes or a density matrix; ``|0...0>`` by default.
        qubits: How many of the circuits' first qubits are the reservoir. The rest are ancillas.
    """

    kind = "rrr"
    keys = (*PartialTraceReservoir.keys, "alpha", "sigma", "t0", "t1")

    base: PartialTraceReservoir | CircuitChannels
    alpha: float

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
        self.__dict__.update(qubits=base.qubits, width=base.width)
        if isinstance(base, CircuitChannels):
            pairs = sum(len(one.qubits) == 2 for branch in base.operations for one in branch)
            self.__dict__.update(branches=2, gate_count=1 + pairs)
        else:
            self.__dict__.update(
                xy=base, trotter_steps=base.trotter_steps, gate_count=base.gate_count
            )

    @classmethod
    def from_settings(cls, settings: Any, seed: Any, columns: int | None) -> Self:
        if settings.t0 is None and settings.t1 is None:
            base = PartialTraceReservoir.from_settings(settings, seed, columns)
            return cls(base, settings.alpha, settings.sigma)
        if settings.t0 is None or settings.t1 is None:
            raise InputError("an RRR's own circuits need both t0 and t1")
        qubits = settings.qubits if "qubits" in settings.model_fields_set else None
        circuits = settings.t0.to_circuit(), settings.t1.to_circuit()
        return cls(circuits, settings.alpha, settings.sigma, qubits=qubits)

    @classmethod
    def unread_keys(cls, settings: Any) -> dict[str, str]:
        of_ptr = {*PartialTraceReservoir.keys, "search", "scale", "copies"} - {"domain", "epsilon"}
        why = "does not apply beside t0 and t1, which take the place of the PTR"
        return super().unread_keys(settings) | dict.fromkeys(of_ptr if settings.t0 else (), why)

    def agrees_with(self, settings: Any) -> set[str]:
        same = super().agrees_with(settings) | (
            {"alpha"} if self.alpha == settings.alpha else set()
        )
        if isinstance(self.base, CircuitChannels):
            return same
        return same | (self.base.agrees_with(settings) - {"kind"})

    def step(self, *, on_path: bool = False) -> Step:
        if isinstance(self.base, CircuitChannels):
            return self.base.step()
        return self.base.step(on_path=on_path)

    def with_xy(self, xy: XYEvolution) -> Self:
        return type(self)(xy, self.alpha, self.sigma)

    def with_trotter_steps(self, steps: int | None) -> Self:
        return self.with_xy(self.xy.with_trotter_steps(steps)) if self.xy else self

    def shortened(self, fraction: float) -> Self:
        return self.with_xy(self.xy.shortened(fraction)) if self.xy else super().shortened(fraction)

    def definition(self) -> dict[str, Any]:
        return {"base": self.base, "alpha": self.alpha, "sigma": self.sigma}

    @classmethod
    def from_definition(cls, **definition: Any) -> Self:
        stored = definition["base"]
        base = storage.restored(
            PartialTraceReservoir if "kind" in stored else CircuitChannels, stored
        )
        return cls(base, definition["alpha"], StartState.from_dict(definition["sigma"]))

    def __repr__(self) -> str:
        described = self.xy or f"circuits on {self.qubits} qubits"
        return f"RandomReinitReservoir({described}, alpha={self.alpha:g})"

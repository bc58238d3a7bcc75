"""The Partial Trace Reservoir."""

from contextlib import suppress
from typing import Any, Self

import numpy as np
lazy from qiskit.circuit.library import SwapGate, XXPlusYYGate

from ..errors import InputError
from .affine import AffineReservoir
from .evolution import XYEvolution, random_couplings
from .formula import Exchange
from .states import StartState
from .steps import Angle, Operation, Step
from .topologies import Topology, topology_edges

USUAL_TROTTER_STEPS = 4  # what is assumed until the real number has been chosen
_FORMULA = ("field", "time", "trotter_steps", "trotter_order")
# Without the measurement, which dephases the ancilla, the step would be another map.
_INJECTION = (
    Operation("reset", (0,)),
    Operation("ry", (0,), (Angle((1.0,)),)),
    Operation("measure", (0,)),
)


def _turns(angles: Any) -> list[Operation]:
    return [Operation("rz", (qubit,), (angle,)) for qubit, angle in enumerate(angles) if angle]


class PartialTraceReservoir(XYEvolution, AffineReservoir):
    """The map ``rho -> tr_0[U (rho x (v|0><0| + (1-v)|1><1|)) U^dag]``, started maximally mixed.

    ``U = exp(-i time H)`` with ``H = sum_{i<j} J_ij (X_i X_j + Y_i Y_j) + sum_i h_i Z_i``.

    Args:
        couplings: J, ``(n+1, n+1)``, upper-triangular or symmetric. Index 0 is the ancilla.
        field: h, as n + 1 local fields with the ancilla's first; or as one number for all, which
            commutes with everything and changes no Z.
        time: The evolution time of one step.
        trotter_steps: None for the exact exponential; otherwise the product formula is the map.
        trotter_order: 1 or 2.
        gates: An explicit gate list in place of the formula, as ``fit_gates`` makes.
    """

    kind = "ptr"
    keys = (*_FORMULA, "topology", "couplings", "fitted_gates", "domain", "epsilon")

    @classmethod
    def random(
        cls,
        qubits: int,
        topology: Topology = "all_to_all",
        seed: Any = None,
        *,
        scale: float = 1.0,
        **settings: Any,
    ) -> Self:
        """Draw couplings uniformly from ``[-scale, scale]``; ``settings`` go to the constructor."""
        return cls(random_couplings(qubits, topology, seed, scale), **settings)

    @classmethod
    def from_settings(cls, settings: Any, seed: Any, columns: int | None) -> Self:
        formula = {name: getattr(settings, name) for name in _FORMULA}
        if settings.couplings is not None:
            ptr = cls(settings.couplings, **formula)
        else:
            ptr = cls.random(
                settings.qubits, settings.topology, seed, scale=settings.scale, **formula
            )
        if not ptr.couplings[0].any():
            raise InputError("nothing couples to the ancilla, qubit 0, so no input would get in")
        return ptr

    def agrees_with(self, settings: Any) -> set[str]:
        same = {key for key in _FORMULA if getattr(self, key) == getattr(settings, key)}
        if settings.fitted_gates:  # they imitate the exponential, whatever formula this one has
            same.add("trotter_steps")
        with suppress(InputError):  # the topology may not even fit so many qubits
            if topology_edges(settings.topology, self.qubits) == self.edges:
                same.add("topology")
        return same | super().agrees_with(settings)

    def __post_init__(self) -> None:
        super().__post_init__()
        layers = self.trotter_order * (self.trotter_steps or USUAL_TROTTER_STEPS)
        self.__dict__.update(
            width=self.qubits + 1,
            sigma=StartState.parse("mixed", self.qubits),
            gate_count=len(self.gates or ()) or layers * np.count_nonzero(self.couplings),
        )

    @property
    def xy(self) -> Self:  # type: ignore[override]
        """The evolution, which is all there is to a PTR."""
        return self

    def step(self, *, on_path: bool = False) -> Step:
        if self.trotter_steps is None:
            angles = 2 * self.time * self.couplings
            terms = [Operation(n, e, (angles[e],)) for e in self.edges for n in ("rxx", "ryy")]
            fields = _turns(sum(self.field_angles))
            gates = [Operation("evolve", tuple(range(self.width)), (*terms, *fields))]
        elif self.has_local_fields:
            before, after = map(_turns, self.field_angles)
            gates = [*before, *self._exchanges(self.layer, on_path), *after] * self.trotter_steps
        else:
            gates = self._exchanges(self.formula(), on_path)
        return Step(self.width, tuple(range(1, self.width)), _INJECTION, (tuple(gates),))

    def _exchanges(self, exchanges: list[Exchange], on_path: bool) -> list[Operation]:
        place, gates = list(range(self.width)), []
        for first, second, angle, swap in exchanges:
            pair = place[first], place[second]
            if on_path:
                # As one matrix, an exchange costs two CZs, and three with its swap.
                matrix = XXPlusYYGate(4 * angle).to_matrix()
                if swap:
                    matrix = SwapGate().to_matrix() @ matrix
                    place[second], place[first] = pair
                gates.append(Operation("unitary", pair, (matrix,)))
            elif angle:
                gates += [Operation(name, pair, (2 * angle,)) for name in ("rxx", "ryy")]
        if place != sorted(place):
            raise InputError("the swaps of these gates do not bring every qubit back to its place")
        return gates

    def definition(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("couplings", *_FORMULA, "gates")}

    def __repr__(self) -> str:
        return (
            f"PartialTraceReservoir(qubits={self.qubits}, edges={len(self.edges)}, "
            f"time={self.time:g}, trotter_steps={self.trotter_steps}, "
            f"trotter_order={self.trotter_order})"
        )

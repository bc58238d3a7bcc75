"""Evolution under exchange couplings, which conserves the total Z."""

import dataclasses
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._checks import finite_array, real, whole
from ..errors import InputError
from .formula import Exchange, merged, trotter_layer
from .topologies import MAX_QUBITS, Edge


@dataclass(frozen=True, eq=False, repr=False)
class XYEvolution:
    """The unitary on an ancilla and n qubits that ``PartialTraceReservoir`` describes."""

    qubits: int = dataclasses.field(init=False)
    couplings: np.ndarray
    field: float = 0.0
    time: float = 1.0
    trotter_steps: int | None = None
    trotter_order: int = 2
    gates: tuple[Exchange, ...] | None = None

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            "couplings": _upper_triangle(self.couplings),
            "field": real("field", self.field),
            "time": real("time", self.time, 0, strict=True),
            "trotter_order": whole("trotter_order", self.trotter_order, 1, 2),
        }
        if self.trotter_steps is not None:
            checked["trotter_steps"] = whole("trotter_steps", self.trotter_steps, 1, 10_000)
        if self.gates is not None:
            checked["gates"] = tuple(Exchange(*gate) for gate in self.gates)
            checked["trotter_steps"] = checked.get("trotter_steps", 1)
        self.__dict__.update(checked, qubits=len(checked["couplings"]) - 1)

    @cached_property
    def edges(self) -> list[Edge]:
        """The pairs of qubits that interact."""
        if self.gates is not None:
            return sorted({(min(gate[:2]), max(gate[:2])) for gate in self.gates})
        return [(first, second) for first, second in np.argwhere(self.couplings).tolist()]

    @cached_property
    def layer(self) -> list[Exchange]:
        """The gates of one Trotter step."""
        if self.trotter_steps is None:
            raise InputError("the exact exponential has no gates; set trotter_steps")
        if self.gates is not None:
            return list(self.gates)
        angles = (self.couplings + self.couplings.T) * (self.time / self.trotter_steps)
        return trotter_layer(angles, self.edges, self.trotter_order)

    def formula(self) -> list[Exchange]:
        """The gates of one time step."""
        return merged(self.layer * (self.trotter_steps or 1))

    def with_trotter_steps(self, steps: int | None) -> Self:
        """The same Hamiltonian with another formula; None gives the exact exponential."""
        return replace(self, trotter_steps=steps, gates=None)

    def shortened(self, fraction: float) -> Self:
        """The step that stops after ``fraction`` of the evolution time."""
        gates = self.gates and tuple(g._replace(angle=g.angle * fraction) for g in self.gates)
        return replace(self, time=self.time * fraction, gates=gates)


def _upper_triangle(couplings: Any) -> np.ndarray:
    matrix = finite_array("couplings", couplings)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or len(matrix) < 2:
        raise InputError(
            f"couplings must be square, of shape (n+1, n+1) with n >= 1; got {matrix.shape}"
        )
    whole("the number of qubits", len(matrix) - 1, 1, MAX_QUBITS)
    if matrix.diagonal().any():
        raise InputError("couplings must have a zero diagonal: no qubit couples to itself")
    upper, lower = np.triu(matrix), np.triu(matrix.T)
    if lower.any() and np.abs(upper - lower).max() > 1e-12:
        row, column = np.argwhere(np.abs(upper - lower) > 1e-12)[0]
        raise InputError(
            f"couplings must be upper-triangular or symmetric; [{row}, {column}] is "
            f"{upper[row, column]:g} and [{column}, {row}] is {lower[row, column]:g}"
        )
    upper += 0.0  # turns -0.0 into 0.0, so that equal reservoirs hash alike
    upper.flags.writeable = False
    return upper

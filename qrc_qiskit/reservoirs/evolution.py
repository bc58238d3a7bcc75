"""Evolution under exchange couplings, which conserves the total Z."""

import dataclasses
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._checks import finite_array, real, whole
from ..errors import InputError
from .formula import Exchange, merged, trotter_layer
from .topologies import MAX_QUBITS, Edge, Topology, topology_edges


@dataclass(frozen=True, eq=False, repr=False)
class XYEvolution:
    """The unitary on an ancilla and n qubits that ``PartialTraceReservoir`` describes."""

    qubits: int = dataclasses.field(init=False)
    couplings: np.ndarray
    field: Any = 0.0
    time: float = 1.0
    trotter_steps: int | None = None
    trotter_order: int = 2
    gates: tuple[Exchange, ...] | None = None

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            "couplings": (couplings := checked_couplings(self.couplings)),
            "field": checked_field(self.field, len(couplings)),
            "time": real("time", self.time, 0, strict=True),
            "trotter_order": whole("trotter_order", self.trotter_order, 1, 2),
        }
        if self.trotter_steps is not None:
            checked["trotter_steps"] = whole("trotter_steps", self.trotter_steps, 1, 10_000)
        if self.gates is not None:
            checked["gates"] = tuple(Exchange(*gate) for gate in self.gates)
            checked["trotter_steps"] = checked.get("trotter_steps", 1)
        self.__dict__.update(checked, qubits=len(checked["couplings"]) - 1)

    @property
    def has_local_fields(self) -> bool:
        """Whether each qubit has a field of its own. Only such fields change what a Z sees."""
        return isinstance(self.field, tuple)

    @property
    def field_angles(self) -> tuple[np.ndarray, np.ndarray]:
        """Each qubit's RZ angle before and after a Trotter step's gates; 0 for a uniform field."""
        fields = np.array(self.field) if self.has_local_fields else np.zeros(self.qubits + 1)
        angles = 2 * fields * self.time / (self.trotter_steps or 1)
        before = angles / 2 if self.trotter_order == 2 else 0 * angles
        return before, angles - before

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


def checked_field(field: Any, size: int) -> float | tuple[float, ...]:
    """One number for all of so many qubits, or one for each."""
    if not np.iterable(field) or isinstance(field, str):
        return real("field", field)
    if (fields := finite_array("field", field)).shape != (size,):
        raise InputError(
            f"field must be one number, or {size} of them: one for each qubit, beginning with the "
            f"one that takes the input; got shape {fields.shape}"
        )
    return tuple(fields.tolist())


def random_couplings(qubits: int, topology: Topology, seed: Any, scale: float) -> np.ndarray:
    """Uniform in ``[-scale, scale]``, on the graph of qubit 0 and so many others."""
    edges, scale = topology_edges(topology, qubits), real("scale", scale, 0, strict=True)
    couplings = np.zeros((qubits + 1, qubits + 1))
    draws = np.random.default_rng(seed).uniform(-scale, scale, len(edges))
    couplings[tuple(zip(*edges, strict=True))] = draws
    return couplings


def checked_couplings(couplings: Any) -> np.ndarray:
    """A symmetric or upper-triangular matrix, as an upper triangle that cannot be changed."""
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

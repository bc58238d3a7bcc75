"""One time step as a list of operations, from which circuits and engines are both made."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class Angle(NamedTuple):
    """An angle that the inputs set: ``offset + weights @ reservoir.angles(inputs)``."""

    weights: tuple[float, ...]
    offset: float = 0.0


class Operation(NamedTuple):
    """A gate under its name in Qiskit, a ``reset``, or a ``measure`` whose result is not kept."""

    name: str
    qubits: tuple[int, ...]
    values: tuple[Any, ...] = ()


Operations = tuple[Operation, ...]


@dataclass(frozen=True)
class Step:
    """What a reservoir does with one input.

    Attributes:
        width: The number of qubits, with any ancillas.
        qubits: Those that make up the reservoir's state, in order.
        opening: What writes the input into fresh qubits.
        branches: What follows. Of two branches, the first is taken with the input's probability.
    """

    width: int
    qubits: tuple[int, ...]
    opening: Operations
    branches: tuple[Operations, ...]

"""One time step as a list of operations, from which circuits and engines are both made."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

_TO_Z_BASIS = {"x": ("h",), "y": ("sdg", "h"), "z": ()}


class Angle(NamedTuple):
    """An angle that the inputs set: ``offset + weights @ reservoir.angles(inputs)``."""

    weights: tuple[float, ...]
    offset: float = 0.0


class Operation(NamedTuple):
    """A gate, a reset or a measurement.

    Attributes:
        name: A gate's name in Qiskit, ``unitary``, ``reset``, ``measure``, ``barrier`` or
            ``evolve``. A rotation is ``r`` and a Pauli letter for each qubit, such as ``rzx``.
        qubits: What it acts on.
        values: A rotation's number or :class:`Angle`; a unitary's matrix; the output that a
            measurement gives, if any; or the rotations that ``evolve`` applies all at one time, as
            the terms of a Hamiltonian act.
    """

    name: str
    qubits: tuple[int, ...]
    values: tuple[Any, ...] = ()

    @property
    def is_rotation(self) -> bool:
        """Whether it is ``exp(-i angle P / 2)`` for a product P of Pauli matrices."""
        return bool(re.fullmatch("r[xyz]+", self.name))

    def append_to(self, circuit: Any) -> None:
        """Add it to a Qiskit circuit. The values of a measurement are its classical bit."""
        name, qubits, values = self
        if name == "measure":
            circuit.measure(qubits, values)
        elif name == "unitary":
            circuit.unitary(*values, qubits)
        elif not self.is_rotation or name in ("rx", "ry", "rz", "rxx", "ryy", "rzz"):
            getattr(circuit, name)(*values, *qubits)
        else:  # the parity of the qubits is gathered on the last one, which is turned
            there = [*to_z_basis(name[1:], qubits), *(Operation("cx", p) for p in pairwise(qubits))]
            back = [one._replace(name="s") if one.name == "sdg" else one for one in there[::-1]]
            for one in (*there, Operation("rz", qubits[-1:], values), *back):
                one.append_to(circuit)


Operations = tuple[Operation, ...]


class Reading(NamedTuple):
    """How the last step before a measurement is read.

    Attributes:
        fraction: The part of the evolution time after which it is read, as by a virtual node.
        basis: A Pauli label in Qiskit's order, such as ``"XZY"``, in which every qubit is measured
            after the step. None reads the reservoir's own outputs.
    """

    fraction: float = 1.0
    basis: str | None = None


def to_z_basis(letters: str, qubits: Sequence[int]) -> Operations:
    """The gates after which each qubit's Z has the value that its Pauli letter had before."""
    pairs = zip(letters.lower(), qubits, strict=True)
    return tuple(
        Operation(name, (qubit,)) for letter, qubit in pairs for name in _TO_Z_BASIS[letter]
    )


def light_cone(operations: Operations, qubits: Collection[int]) -> Operations:
    """Those operations that can affect an output, or the final state of these qubits."""
    live, kept = set(qubits), []
    for one in reversed(operations):
        if live.intersection(one.qubits) or (one.name == "measure" and one.values):
            kept.append(one)
            if one.name == "reset":
                live.difference_update(one.qubits)
            elif one.name != "barrier":
                live.update(one.qubits)
    return tuple(reversed(kept))


def unrecorded(operations: Operations) -> Operations:
    """The same operations, with the result of each measurement thrown away."""
    return tuple(one._replace(values=()) if one.name == "measure" else one for one in operations)


@dataclass(frozen=True)
class Step:
    """What a reservoir does with one input. Unless a measurement gives one, its qubits are read.

    Attributes:
        width: The number of qubits, with any ancillas.
        qubits: Those that make up the reservoir's state, in order.
        opening: What resets qubits, and may write an input into them.
        branches: What follows. Of two branches, the first is taken with the input's probability.
        closing: The measurements and the resets at the end.
    """

    width: int
    qubits: tuple[int, ...]
    opening: Operations
    branches: tuple[Operations, ...]
    closing: Operations = ()

    @property
    def operations(self) -> Operations:
        """The whole step in order, with its first branch."""
        return self.opening + self.branches[0] + self.closing

    def turn(self, basis: str | None) -> Operations:
        """The gates that precede a measurement in this basis."""
        return to_z_basis(basis[::-1], self.qubits) if basis else ()

    def as_last(self, basis: str | None) -> tuple[Operations, tuple[int | None, ...]]:
        """What follows the opening in the step that is read, without all that no output can see.

        Returns:
            The operations, and the qubit that is measured after them for each output. None marks an
            output that one of the operations gives, because its qubit is then used again.
        """
        operations = self.branches[0] + self.closing
        if basis or not any(one.name == "measure" and one.values for one in operations):
            return light_cone(unrecorded(operations), self.qubits), self.qubits
        used: set[int] = set()
        kept = []
        final: dict[int, int | None] = {}
        for one in reversed(light_cone(operations, ())):
            is_output = one.name == "measure" and one.values
            if is_output:
                final[one.values[0]] = None if one.qubits[0] in used else one.qubits[0]
            if not is_output or one.qubits[0] in used:
                kept.append(one)
            used.update(() if one.name == "barrier" else one.qubits)
        return tuple(reversed(kept)), tuple(final[output] for output in sorted(final))

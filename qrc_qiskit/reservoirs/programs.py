"""A user's circuit as lines of text, which a job, a run folder and a model can hold."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, Self

import numpy as np
lazy from qiskit import QuantumCircuit, transpile
lazy from qiskit.circuit import AncillaQubit, Clbit, Qubit
lazy from qiskit.circuit.library import get_standard_gate_name_mapping
lazy from qiskit.exceptions import QiskitError

from ..errors import InputError
from .expressions import as_text
from .steps import Operation, Operations

# What every method of Aer runs. Only the rotations have parameters.
_ROTATIONS = ("rx", "ry", "rz", "rxx", "ryy", "rzz")
_FIXED = ("id", "x", "y", "z", "h", "s", "sdg", "t", "tdg", "sx", "sxdg", "cx", "cy", "cz", "swap")
GATES = (*_FIXED, *_ROTATIONS, "reset")
_LINE = re.compile(r"([a-z]+)(?:\((.*)\))?((?: \d+)+)")


@dataclass(frozen=True)
class Program:
    """A circuit in a few standard gates.

    Attributes:
        qubits: Its number of qubits.
        bits: Its number of classical bits.
        parameters: The names of ``p0``, ``p1`` and so on.
        lines: Such as ``"ry(2*p0) 1"``, ``"cx 0 1"`` or, for qubit 1 and bit 0, ``"measure(0) 1"``.
        ancillas: The qubits that are in ancilla registers.
    """

    qubits: int
    bits: int
    parameters: tuple[str, ...]
    lines: tuple[str, ...]
    ancillas: tuple[int, ...] = ()

    @classmethod
    def of(cls, circuit: Any) -> Self:
        """Copy a Qiskit circuit. A gate that is given by its matrix keeps it."""
        if not isinstance(circuit, QuantumCircuit):
            raise InputError(f"a step must be a QuantumCircuit; got {type(circuit).__name__}")
        names, lines = tuple(parameter.name for parameter in circuit.parameters), []
        for is_matrix, run in groupby(
            without_namesakes(circuit).data, lambda step: step.name == "unitary"
        ):
            part = circuit.copy_empty_like()
            for step in run:
                part.append(step)
            part = part if is_matrix else in_standard_gates(part)
            for step in part.data:
                if is_matrix:
                    values = [repr(entry) for entry in step.operation.to_matrix().ravel().tolist()]
                else:
                    values = [str(part.find_bit(bit).index) for bit in step.clbits]
                    values += [as_text(angle, names) for angle in step.params]
                qubits = "".join(f" {part.find_bit(qubit).index}" for qubit in step.qubits)
                lines.append(step.name + f"({', '.join(values)})" * bool(values) + qubits)
        ancillas = tuple(circuit.find_bit(qubit).index for qubit in circuit.ancillas)
        return cls(circuit.num_qubits, circuit.num_clbits, names, tuple(lines), ancillas)

    @cached_property
    def operations(self) -> Operations:
        """The lines as operations, whose angles are still text."""
        return tuple(map(self._operation, self.lines))

    def _operation(self, line: str) -> Operation:
        found = _LINE.fullmatch(line)
        if not found or found[1] not in (*GATES, "measure", "barrier", "unitary"):
            raise InputError(f"{line!r:.60} is not a line of a stored circuit")
        values: Any = found[2].split(", ") if found[2] else []
        qubits = tuple(map(int, found[3].split()))
        if found[1] == "unitary":
            values = [np.array(list(map(complex, values))).reshape(2 ** len(qubits), -1)]
        return Operation(
            found[1], qubits, tuple(map(int, values) if found[1] == "measure" else values)
        )

    def to_circuit(self) -> Any:
        """The Qiskit circuit, if it has no parameters."""
        if self.parameters:
            raise InputError(f"T0 and T1 take no parameters; got {', '.join(self.parameters)}")
        qubits = [AncillaQubit() if q in self.ancillas else Qubit() for q in range(self.qubits)]
        circuit = QuantumCircuit(qubits, [Clbit() for _ in range(self.bits)])
        for one in self.operations:
            one = one._replace(values=(float(one.values[0]),)) if one.is_rotation else one
            one.append_to(circuit)
        return circuit


def without_namesakes(circuit: Any) -> Any:
    """The circuit, with definitions in place of a user's gates that bear a standard gate's name.

    The transpiler goes by names alone, and would take a user's own ``rzz`` for Qiskit's.
    """
    taken = {*get_standard_gate_name_mapping(), "unitary"}

    def opened(whole: Any) -> Any:
        result, has_changed = whole.copy_empty_like(), False
        for step in whole.data:
            made_by = getattr(step.operation, "base_class", type(step.operation))
            is_own = not made_by.__module__.startswith("qiskit.circuit.library")
            body = getattr(step.operation, "definition", None) if is_own else None
            if body is not None and ((inner := opened(body)) is not body or step.name in taken):
                result.compose(inner, step.qubits, step.clbits, inplace=True)
                has_changed = True
            else:
                result.append(step)
        return result if has_changed else whole

    return circuit if circuit.has_control_flow_op() else opened(circuit)


def in_standard_gates(circuit: Any) -> Any:
    """The same circuit in ``GATES``, measurements and barriers."""
    advice = "write a step with gates, resets and measurements alone"
    try:
        # A step acts on the state that the last one left, so no qubit may be assumed to be 0.
        flat = transpile(
            circuit, basis_gates=GATES, optimization_level=0, qubits_initially_zero=False
        )
    except QiskitError as error:
        found = "control flow" if circuit.has_control_flow_op() else f"a gate that fails: {error}"
        raise InputError(f"the circuit has {found}; {advice}") from error
    if others := flat.count_ops().keys() - {*GATES, "measure", "barrier"}:
        found = "control flow" if flat.has_control_flow_op() else " and ".join(sorted(others))
        raise InputError(f"the circuit has {found}; {advice}")
    return flat

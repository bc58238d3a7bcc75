"""A reservoir whose step is the user's own circuit."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from .. import storage
from .._checks import one_of, whole
from ..errors import InputError
from .expressions import evaluated, linear_form, with_names
from .parameterised import ParameterisedReservoir
from .programs import Program
from .steps import Angle, Operation, Operations, Step
from .topologies import MAX_QUBITS


class CircuitReservoir(ParameterisedReservoir):
    """Applies one circuit for each time step, starting from all zeros.

    If the circuit has classical bits, they are the outputs, each with the value that was measured
    into it last. Otherwise every qubit is an output, and is read in Z. Only resets and measurements
    make a reservoir forget, so a useful step has some.

    Args:
        step: A ``QuantumCircuit`` of gates, resets and measurements, without control flow or
            delays. A composite gate acts as its definition does.
        inputs: The ``Parameter`` of each input column, or its name. They may occur in any
            expressions. The other parameters are free: an estimator searches them within
            ``[-pi, pi]``, and :meth:`bind` sets them.
        values: Values for free parameters, as :meth:`bind` takes them in a dictionary.

    Attributes:
        qubits: The number of qubits.
        outputs: The number of outputs.
        inputs: The names of the inputs.
        free_parameters: The names of the parameters that still need a value.

    Raises:
        InputError: For an instruction that cannot run, an input that the circuit does not have, or
            a classical bit into which nothing is measured.
    """

    kind = "circuit"
    keys = ("file", "inputs")
    parameter_unit = math.pi

    def __init__(self, step: Any, inputs: Any, values: Mapping[Any, float] | None = None) -> None:
        self.program = program = step if isinstance(step, Program) else Program.of(step)
        self.qubits = self.width = whole(
            "the step's number of qubits", program.qubits, 1, MAX_QUBITS
        )
        listed = inputs if np.iterable(inputs) and not isinstance(inputs, str) else [inputs]
        if not program.parameters:
            raise InputError("the step has no parameter, so no input would get in")
        names = [one_of("input", getattr(one, "name", one), program.parameters) for one in listed]
        if not 0 < len(names) == len(set(names)):
            raise InputError(f"inputs must name one parameter for each column; got {names}")
        self.inputs, self.columns = tuple(names), len(names)
        self._bind([name for name in program.parameters if name not in names], values)
        written = {one.values[0] for one in program.operations if one.name == "measure"}
        if unused := sorted(set(range(program.bits)) - written):
            raise InputError(
                f"the step's classical bits are its outputs, but nothing is measured into "
                f"{unused}; remove those bits, or all of them to read every qubit"
            )
        self.outputs, self.reads_qubits = program.bits or program.qubits, not program.bits
        self.gate_count = 1 + sum(len(one.qubits) > 1 for one in program.operations)

    @classmethod
    def described_by(cls, settings: Any, columns: int | None) -> Self:
        if settings.file is None:
            raise InputError('kind = "circuit" needs a file; an estimator takes it as reservoir=')
        names = settings.file.parameters
        if not settings.inputs and len(names) > 1:
            raise InputError(
                f"the circuit has the parameters {', '.join(names):.200}; list one parameter for "
                "each input column as inputs, under [reservoir]. The others are searched"
            )
        return cls(settings.file, settings.inputs or names)

    @cached_property
    def _encoding(self) -> tuple[list[str], Operations]:
        """The terms that vary with the inputs, and the operations with angles in those terms."""
        self.require_values()
        known, operations = (
            list(map(self.values.get, self.program.parameters)),
            self.program.operations,
        )
        forms = {
            one.values[0]: linear_form(one.values[0], known)
            for one in operations
            if one.is_rotation
        }
        terms = sorted({term for _, weights in forms.values() for term in weights})
        latest = {
            one.values: place for place, one in enumerate(operations) if one.name == "measure"
        }

        def bound(place: int, one: Operation) -> Operation:
            if one.name == "measure":
                return one if latest[one.values] == place else one._replace(values=())
            if not one.is_rotation:
                return one
            offset, weights = forms[one.values[0]]
            if not np.isfinite([offset, *weights.values()]).all():
                named = with_names(one.values[0], self.program.parameters)
                raise InputError(f"the angle {named} has no finite value at {self.values}")
            angle = Angle(tuple(weights.get(term, 0.0) for term in terms), offset)
            return one._replace(values=(angle if any(angle.weights) else offset,))

        return terms, tuple(map(bound, range(len(operations)), operations, strict=True))

    @property
    def angle_names(self) -> list[str]:
        names = [repr(self.values[n]) if n in self.values else n for n in self.program.parameters]
        return [with_names(term, names) for term in self._encoding[0]]

    def angles(self, inputs: np.ndarray) -> np.ndarray:
        terms, known = (
            self._encoding[0],
            self.values | dict(zip(self.inputs, inputs.T, strict=True)),
        )
        angles = np.empty((len(inputs), len(terms)))
        for column, term in enumerate(terms):
            angles[:, column] = evaluated(term, [known[name] for name in self.program.parameters])
        if not np.isfinite(angles).all():
            row, column = np.argwhere(~np.isfinite(angles))[0].tolist()
            raise InputError(
                f"{self.angle_names[column]} has no real value at the input "
                f"{inputs[row].tolist()}. The functions take inputs as they are, and models scale "
                "them onto [0, 1]"
            )
        return angles

    def step(self, *, on_path: bool = False) -> Step:
        # What only resets or measures at either end is scheduled apart from the gates.
        opening, rest = _peeled(self._encoding[1], ("reset",))
        closing, gates = _peeled(rest[::-1], ("reset", "measure"))
        return Step(self.width, tuple(range(self.width)), opening, (gates[::-1],), closing[::-1])

    def definition(self) -> dict[str, Any]:
        return {"step": self.program, "inputs": self.inputs, "values": self.values}

    @classmethod
    def from_definition(cls, **definition: Any) -> Self:
        return cls(storage.restored(Program, definition.pop("step")), **definition)

    def __repr__(self) -> str:
        return (
            f"CircuitReservoir(qubits={self.qubits}, outputs={self.outputs}, "
            f"inputs={list(self.inputs)}, free_parameters={list(self.free_parameters)})"
        )


def _peeled(operations: Operations, names: tuple[str, ...]) -> tuple[Operations, Operations]:
    """The operations of these names that nothing else precedes on their qubit, and the others."""
    busy: set[int] = set()
    first, others = [], []
    for one in operations:
        if one.name in names and not busy.intersection(one.qubits):
            first.append(one)
        else:
            others.append(one)
            busy.update(() if one.name == "barrier" else one.qubits)
    return tuple(first), tuple(others)

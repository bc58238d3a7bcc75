"""A reservoir that evolves under the user's own Hamiltonian."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any, ClassVar, Self

import numpy as np

from .. import storage
from .._checks import real, unit_inputs, whole
from ..errors import InputError
from .parameterised import ParameterisedReservoir
from .pauli_sums import PauliSum, support
from .ptr import USUAL_TROTTER_STEPS
from .steps import Angle, Operation, Operations, Step
from .topologies import MAX_QUBITS

FORMULA_KEYS = ("time", "trotter_steps", "trotter_order")


class HamiltonianReservoir(ParameterisedReservoir):
    """Injects inputs, evolves, and measures. It starts in all zeros.

    For the inputs ``x`` of one time step, it replaces qubit ``inject[c]`` by the pure state
    ``sqrt(1 - x[c])|0> + sqrt(x[c])|1>``, applies ``exp(-i time H)`` for
    ``H = hamiltonian + sum_c x[c] drives[c]``, and then measures and resets the qubits in
    ``measure``.

    Args:
        hamiltonian: A ``SparsePauliOp`` with real coefficients. A ``Parameter`` in them is free: an
            estimator searches it within ``[-1, 1]``, and :meth:`bind` sets it.
        time: The evolution time of one step.
        drives: For each input column, the ``SparsePauliOp`` that it multiplies.
        inject: For each input column, the qubit that it replaces. Such inputs lie in [0, 1].
        measure: Output k is qubit ``measure[k]``. With none, every qubit is an output and is read
            in Z, without disturbing the later steps.
        trotter_steps: None for the exact exponential; otherwise the product formula is the map. It
            takes the terms in the order in which they first occur.
        trotter_order: 1 or 2.
        values: Values for free parameters, as :meth:`bind` takes them in a dictionary.

    Attributes:
        qubits: The number of qubits.
        outputs: The number of outputs.
        free_parameters: The names of the parameters that still need a value.

    Raises:
        InputError: For operators that are not Hermitian or differ in size, for a qubit that does
            not exist or is named twice, or if no input would get in.
    """

    kind = "hamiltonian"
    keys: ClassVar[tuple[str, ...]] = (*FORMULA_KEYS, "hamiltonian", "drives", "inject", "measure")
    defaults: ClassVar[dict[str, Any]] = {"trotter_steps": None, "trotter_order": 2}

    def __init__(
        self,
        hamiltonian: Any,
        time: float = 1.0,
        drives: Any = (),
        inject: Any = (),
        measure: Any = (),
        *,
        trotter_steps: int | None = None,
        trotter_order: int = 2,
        values: Mapping[Any, float] | None = None,
    ) -> None:
        self.hamiltonian = PauliSum.of("hamiltonian", hamiltonian)
        self.qubits = self.width = whole(
            "the number of qubits", self.hamiltonian.qubits, 1, MAX_QUBITS
        )
        listed = drives if isinstance(drives, list | tuple) else [drives]
        self.drives = tuple(PauliSum.of("each drive", drive) for drive in listed)
        if sizes := {drive.qubits for drive in self.drives} - {self.qubits}:
            raise InputError(f"the hamiltonian has {self.qubits} qubits, and a drive {sizes.pop()}")
        self.inject, self.measure = self._qubits("inject", inject), self._qubits("measure", measure)
        self.columns = max(len(self.drives), len(self.inject))
        if not self.columns:
            raise InputError("no input would get in; give drives, or qubits to inject")
        self.time = real("time", time, 0, strict=True)
        self.trotter_order = whole("trotter_order", trotter_order, 1, 2)
        self.trotter_steps = (
            None if trotter_steps is None else whole("trotter_steps", trotter_steps, 1, 10_000)
        )
        operators = (self.hamiltonian, *self.drives)
        self._bind(sorted({name for one in operators for name in one.parameters}), values)
        self.outputs, self.reads_qubits = len(self.measure) or self.qubits, not self.measure
        pairs = sum(max(0, len(support(label)[1]) - 1) for one in operators for label in one.labels)
        self.gate_count = 1 + pairs * self.trotter_order * (trotter_steps or USUAL_TROTTER_STEPS)

    def _qubits(self, name: str, given: Any) -> tuple[int, ...]:
        listed = given if np.iterable(given) else [given]
        qubits = tuple(whole(f"each qubit of {name}", one, 0, self.qubits - 1) for one in listed)
        if len(set(qubits)) < len(qubits):
            raise InputError(f"{name} names a qubit twice: {list(qubits)}")
        return qubits

    @classmethod
    def described_by(cls, settings: Any, columns: int | None) -> Self:
        if settings.hamiltonian is None:
            raise InputError(
                'kind = "hamiltonian" needs a hamiltonian; an estimator takes it as reservoir='
            )
        given = {key: value for key in cls.keys if (value := getattr(settings, key)) is not None}
        return cls(**given)

    def agrees_with(self, settings: Any) -> set[str]:
        same = {key for key in FORMULA_KEYS if getattr(self, key) == getattr(settings, key)}
        return same | super().agrees_with(settings)

    @property
    def angle_names(self) -> list[str]:
        injected = [f"2*asin(sqrt(x[{column}]))" for column in range(len(self.inject))]
        return injected + [f"x[{column}]" for column in range(len(self.drives))]

    def angles(self, inputs: np.ndarray) -> np.ndarray:
        injected = unit_inputs(inputs[:, : len(self.inject)]) if self.inject else inputs[:, :0]
        return np.hstack([2 * np.arcsin(np.sqrt(injected)), inputs[:, : len(self.drives)]])

    def _rotations(self, time: float) -> Operations:
        """One for each term of the Hamiltonian, if it acted alone for so long."""
        self.require_values()
        fixed, *driven = (one.coefficients(self.values) for one in (self.hamiltonian, *self.drives))
        rotations = []
        for label in dict.fromkeys(label for terms in (fixed, *driven) for label in terms):
            offset, *weights = (2 * time * terms.get(label, 0.0) for terms in (fixed, *driven))
            if not np.isfinite([offset, *weights]).all():
                raise InputError(f"the coefficient of {label} has no finite value at {self.values}")
            letters, qubits = support(label)
            angle = Angle((0.0,) * len(self.inject) + tuple(weights), offset)
            if qubits and any((offset, *weights)):
                rotations.append(
                    Operation(f"r{letters}", qubits, (angle if any(weights) else offset,))
                )
        return tuple(rotations)

    def _evolution(self) -> Operations:
        if self.trotter_steps is None:
            return (Operation("evolve", tuple(range(self.qubits)), self._rotations(self.time)),)
        time = self.time / self.trotter_steps / self.trotter_order
        once, twice = self._rotations(time), self._rotations(2 * time)
        sweep = list(range(len(once)))
        order = (sweep + sweep[::-1] if self.trotter_order == 2 else sweep) * self.trotter_steps
        if len(once) == 1:
            return self._rotations(self.time)
        # Where a sweep turns back, a term follows itself, and the two are one gate.
        return tuple((once, twice)[len(list(run)) - 1][term] for term, run in groupby(order))

    def step(self, *, on_path: bool = False) -> Step:
        units = np.eye(len(self.inject) + len(self.drives)).tolist()
        opening, closing = [], []
        for qubit, unit in zip(self.inject, units, strict=False):
            opening += [Operation("reset", (qubit,)), Operation("ry", (qubit,), (Angle((*unit,)),))]
        for output, qubit in enumerate(self.measure):
            closing += [Operation("measure", (qubit,), (output,)), Operation("reset", (qubit,))]
        qubits = tuple(range(self.qubits))
        return Step(self.width, qubits, tuple(opening), (self._evolution(),), tuple(closing))

    def with_trotter_steps(self, steps: int | None) -> Self:
        return self.replaced(trotter_steps=steps)

    def shortened(self, fraction: float) -> Self:
        return self.replaced(time=self.time * fraction)

    def definition(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*HamiltonianReservoir.keys, "values")}

    @classmethod
    def from_definition(cls, **definition: Any) -> Self:
        stored = [definition.pop("hamiltonian"), *definition.pop("drives")]
        hamiltonian, *drives = storage.restored(list[PauliSum], stored)
        return cls(hamiltonian, drives=drives, **definition)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(qubits={self.qubits}, terms={len(self.hamiltonian.labels)}, "
            f"drives={len(self.drives)}, inject={list(self.inject)}, measure={list(self.measure)}, "
            f"time={self.time:g}, trotter_steps={self.trotter_steps})"
        )

"""Sums of Pauli strings, as a Hamiltonian's terms or as observables."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

lazy from qiskit.quantum_info import Pauli, SparsePauliOp

from ..errors import InputError
from .expressions import as_text, evaluated


@dataclass(frozen=True)
class PauliSum:
    """A Hermitian operator.

    Attributes:
        labels: The last letter of each is qubit 0's. Their order is that of a product formula.
        texts: The coefficient of each label.
        parameters: The names of ``p0``, ``p1`` and so on in those texts.
    """

    labels: tuple[str, ...]
    texts: tuple[str, ...]
    parameters: tuple[str, ...] = ()

    @classmethod
    def of(cls, what: str, operator: Any) -> Self:
        """From a label, a ``Pauli``, a ``SparsePauliOp``, or a job's table of coefficients."""
        if isinstance(operator, cls):
            return operator
        if isinstance(operator, str):
            operator = {operator: 1.0}
        if isinstance(operator, Mapping):  # text in place of a number names a free parameter
            names = tuple(sorted({one for one in operator.values() if isinstance(one, str)}))
            if odd := [name for name in names if not name.isidentifier()]:
                raise InputError(
                    f"{what} has the coefficient {odd[0]!r}; write a number without quotes, or a "
                    "parameter's bare name. Expressions need a SparsePauliOp, in Python"
                )
            terms = {
                label: f"p{names.index(one)}" if isinstance(one, str) else as_text(one, names)
                for label, one in operator.items()
            }
        else:
            terms, names = _terms_of(what, operator)
        if len(set(map(len, terms))) != 1 or not all(re.fullmatch("[IXYZ]+", t) for t in terms):
            raise InputError(
                f"{what} needs labels of I, X, Y and Z, all of one length; got {list(terms)!r:.80}"
            )
        return cls(tuple(terms), tuple(terms.values()), names)

    @property
    def qubits(self) -> int:
        """The length of the labels."""
        return len(self.labels[0])

    def coefficients(self, values: Mapping[str, float]) -> dict[str, float]:
        """Each label's coefficient, for these values of the parameters."""
        known = [values[name] for name in self.parameters]
        numbers = (float(evaluated(text, known)) for text in self.texts)
        return dict(zip(self.labels, numbers, strict=True))


def _terms_of(what: str, operator: Any) -> tuple[dict[str, str], tuple[str, ...]]:
    if not isinstance(operator, Pauli | SparsePauliOp):
        raise InputError(
            f"{what} must be a SparsePauliOp or a label; got {type(operator).__name__}"
        )
    operator = SparsePauliOp(operator) if isinstance(operator, Pauli) else operator
    # They come in an order that differs between processes, and a request's key must not.
    names = tuple(sorted(parameter.name for parameter in operator.parameters))
    sums: dict[str, Any] = {}
    for label, coefficient in operator.to_list():
        sums[label] = sums[label] + coefficient if label in sums else coefficient
    try:
        return {label: as_text(total, names) for label, total in sums.items()}, names
    except InputError as error:
        raise InputError(f"{what} must be Hermitian: {error}") from None


def support(label: str) -> tuple[str, tuple[int, ...]]:
    """A label's letters other than I, in lower case, and the qubit of each."""
    qubits = tuple(qubit for qubit, letter in enumerate(reversed(label)) if letter != "I")
    return label[::-1].replace("I", "").lower(), qubits

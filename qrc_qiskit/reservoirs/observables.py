"""Pauli observables, and the fewest bases in which they can all be measured."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
lazy from qiskit.quantum_info import PauliList

from ..errors import InputError
from .base import Reservoir
from .pauli_sums import PauliSum, support

_MOST_TRIALS = 20_000  # the search for fewer bases is exponential, and stops after so many steps
MAX_TERMS = 5000

Observable = dict[str, float]  # each Pauli label's coefficient


def checked_observables(observables: Any, qubits: int | None = None) -> list[Observable]:
    """A user's labels and ``SparsePauliOp`` objects, on so many qubits if that is known."""
    is_list = isinstance(observables, list | tuple | np.ndarray | PauliList)
    sums = [
        PauliSum.of("each observable", one) for one in (observables if is_list else [observables])
    ]
    if not sums:
        raise InputError("observables is empty; leave it out to read the outputs")
    for one in sums:
        if one.parameters:
            raise InputError(f"an observable has the unbound parameter {one.parameters[0]}")
        if one.qubits != (qubits or sums[0].qubits):
            raise InputError(
                f"the observable {one.labels[0]!r} needs one letter for each of the reservoir's "
                f"{qubits or sums[0].qubits} qubits, with qubit 0 last"
            )
    return [one.coefficients({}) for one in sums]


def fits(label: str, basis: str | None) -> bool:
    """Whether shots in a basis show a Pauli string. No basis stands for all Z."""
    return all(
        one in ("I", letter) for one, letter in zip(label, basis or "Z" * len(label), strict=True)
    )


def parities(signs: np.ndarray, labels: Sequence[str]) -> np.ndarray:
    """Each Pauli string's value, from the values ``(..., qubits)`` of a shot in a fitting basis."""
    return np.stack([signs[..., list(support(one)[1])].prod(axis=-1) for one in labels], axis=-1)


def measurement_bases(observables: Any) -> list[str]:
    """Group observables into as few measurement bases as possible.

    Pauli strings share a basis if, on every qubit, they have the same letter or an I. Finding the
    fewest bases is a graph colouring. It is solved exactly unless that takes over 20,000 steps, as
    it can from a few dozen strings on; the best grouping that was found is then returned.

    Args:
        observables: Pauli labels such as ``"IXZ"``, or ``SparsePauliOp`` objects.

    Returns:
        Labels of X, Y and Z in Qiskit's order. Each needs circuits and shots of its own.

    Raises:
        InputError: For anything but Hermitian sums of Pauli strings of one length.
    """
    labels = dict.fromkeys(label for one in checked_observables(observables) for label in one)
    if len(labels) > MAX_TERMS:
        raise InputError(f"the observables have {len(labels):,} terms; the limit is {MAX_TERMS:,}")
    return list(_fewest_bases(tuple(labels)))


def bases_for(reservoirs: Sequence[Reservoir], observables: Any) -> tuple[str | None, ...]:
    """The same for these reservoirs, with None for a basis in which they are read anyway."""
    for one in reservoirs:
        checked_observables(observables, one.qubits)
    reads_z = all(one.reads_qubits for one in reservoirs)
    bases = measurement_bases(observables)
    return tuple(None if reads_z and fits(basis, None) else basis for basis in bases)


class BasisShare(NamedTuple):
    """What one basis adds to some ``observables``: ``weights @`` the values of its ``labels``."""

    observables: list[int]
    labels: list[str]
    weights: np.ndarray


def shares_by_basis(
    observables: Sequence[Observable], bases: Sequence[str | None]
) -> list[BasisShare]:
    """Give each term to the first basis that shows it."""
    left, shares = dict.fromkeys(label for one in observables for label in one), []
    for basis in bases:
        labels = [label for label in left if fits(label, basis)]
        left = {label: None for label in left if not fits(label, basis)}
        served = [
            index for index, one in enumerate(observables) if not one.keys().isdisjoint(labels)
        ]
        weights = [[observables[index].get(label, 0.0) for label in labels] for index in served]
        shares.append(BasisShare(served, labels, np.reshape(weights, (len(served), len(labels)))))
    if left:
        raise InputError(
            f"the shots were taken in the bases {[basis or 'Z' for basis in bases]}, none of which "
            f"shows {next(iter(left))}"
        )
    return shares


@lru_cache(maxsize=16)
def _fewest_bases(labels: tuple[str, ...]) -> tuple[str, ...]:
    """Branch and bound, always placing the string that clashes with the most bases so far."""
    letters = np.array([["IXYZ".index(letter) for letter in label] for label in labels], np.int8)

    def clashing(basis: np.ndarray) -> np.ndarray:
        return ((letters * basis > 0) & (letters != basis)).any(axis=1)

    # Strings that all clash with one another need a basis each, so no grouping has fewer.
    degrees, least = np.array([clashing(one).sum() for one in letters]), 0
    rivals = np.ones(len(labels), dtype=bool)
    while rivals.any():
        rivals &= clashing(letters[np.where(rivals, degrees, -1).argmax()])
        least += 1

    best: list[np.ndarray] = []
    pending: list[tuple[list[Any], list[Any], Any]] = [([], [], np.ones(len(labels), dtype=bool))]
    trials = 0
    while pending and not (best and (len(best) == least or trials > _MOST_TRIALS)):
        bases, clashes, left = pending.pop()
        trials += 1 + len(labels) // 200
        if best and len(bases) >= len(best):
            continue
        if not left.any():
            best = bases
            continue
        chosen = np.where(left, len(labels) * sum(clashes) + degrees, -1).argmax()
        left = left & (np.arange(len(labels)) != chosen)
        places = [place for place, clash in enumerate(clashes) if not clash[chosen]]
        for place in (len(bases), *reversed(places)):
            joined = np.maximum.reduce([letters[chosen], *bases[place : place + 1]])
            widened = [*bases[:place], joined, *bases[place + 1 :]]
            pending.append(
                (widened, [*clashes[:place], clashing(joined), *clashes[place + 1 :]], left)
            )
    return tuple(
        sorted(("".join("ZXYZ"[letter] for letter in basis) for basis in best), reverse=True)
    )

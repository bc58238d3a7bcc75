"""A finite class of 0/1 functions on given pure states."""

import math
from functools import cached_property
from itertools import combinations, product
from typing import Any

import numpy as np

from .._bisection import fewest
from .._checks import finite_array, real, require_memory, whole
from .._long_work import Cost, long_work
from .._progress import track
from ..errors import InputError, LimitError
from .distances import rate
from .rates import Pair, Witness

MAX_STATES = 64
MAX_CONCEPTS = 4096
MAX_PAIRS = 2500  # that differ by more than a symmetry, for Lambda and B
_MAX_VC_WORK = 2e8
_DEPENDENT = 1e-12
_COMPARING = "comparing the concepts: use fewer concepts or states"


class ConceptClass:
    """Labellings of distinct pure states.

    Args:
        states: Rows of amplitudes, or Qiskit ``Statevector`` objects, of any one dimension.
        concepts: Rows of 0/1 labels, one for each state; None for all labellings.
    """

    def __init__(self, states: Any, concepts: Any = None) -> None:
        self.states = _checked_states(states)
        self.concepts = _checked_concepts(concepts, len(self.states))
        self.gram = self.states.conj() @ self.states.T
        same = np.argwhere(np.triu(np.abs(self.gram), 1) > 1 - 1e-12)
        if len(same):
            raise InputError(f"states {same[0, 0]} and {same[0, 1]} are the same, up to a phase")
        # An isometry onto the span changes no overlap, and makes the dimension irrelevant.
        self.coordinates = np.linalg.qr(self.states.T).R.T
        self._witnesses: dict[float, Witness] = {}

    def __repr__(self) -> str:
        return f"ConceptClass({len(self.concepts)} concepts on {len(self.states)} states)"

    @cached_property
    def vc_dimension(self) -> int:
        """The size of the largest set of states that gets every labelling."""
        count, size = self.concepts.shape
        if count == 2**size:
            return size
        shattered: list[tuple[int, ...]] = [()]
        for dimension in range(count.bit_length() - 1):
            larger = [
                (*old, new) for old in shattered for new in range(max(old, default=-1) + 1, size)
            ]
            if len(larger) * (count + 200) > _MAX_VC_WORK:
                raise LimitError(
                    f"the VC dimension is at least {dimension}, but the {len(larger):,} larger "
                    f"sets are too many to try; the limit is {int(_MAX_VC_WORK // (count + 200)):,}"
                )
            weights, labels = 1 << np.arange(dimension + 1), self.concepts.T
            shattered = [
                s
                for s in larger
                if np.bincount(weights @ labels[list(s)], None, 2 << dimension).all()
            ]
            if not shattered:
                return dimension
        return count.bit_length() - 1

    @cached_property
    def opposite_pairs(self) -> list[tuple[int, int]]:
        """The pairs of states that one concept labels (1, 0) and another (0, 1): Definition 1."""
        splits = self.concepts.T @ (1 - self.concepts) > 0
        return [(i, j) for i, j in np.argwhere(np.triu(splits & splits.T)).tolist()]

    @property
    def max_opposite_fidelity(self) -> float | None:
        """F, the largest squared overlap of an opposite pair; None if there is no such pair."""
        return max((float(abs(self.gram[pair]) ** 2) for pair in self.opposite_pairs), default=None)

    def least_eigenvalue(self, copies: int = 1) -> float:
        """That of the Gram matrix of ``copies`` copies of each state; 0 if they are dependent."""
        least = float(np.linalg.eigvalsh(self.gram ** whole("copies", copies))[0])
        return min(least, 1.0) if least > _DEPENDENT else 0.0

    @property
    def copies_by_formula(self) -> int:
        """Equation (33): enough copies for a least eigenvalue above 1/2."""
        overlap = np.abs(np.triu(self.gram, 1)).max()
        return max(1, math.ceil(math.log(2 * len(self.states)) / rate(overlap) - 1e-9))

    @cached_property
    def copies_needed(self) -> int:
        """The fewest copies for a least eigenvalue of 1/2, which never falls as they grow."""
        return fewest(lambda n: self.least_eigenvalue(n) >= 0.5 - 1e-9, 0, self.copies_by_formula)

    def examples_sufficient(self, epsilon: float, delta: float, copies: int = 1) -> int:
        """Each unambiguous measurement rules out a bad concept with chance ``epsilon lambda``."""
        if not (success := self.least_eigenvalue(copies)):
            raise InputError(f"the states are linearly dependent with copies = {copies}")
        rivals = max(len(self.concepts) - 1, delta)
        return max(1, math.ceil(math.log(rivals / delta) / -math.log1p(-epsilon * success)))

    def distribution(self, weights: Any = None) -> np.ndarray:
        """Check a distribution over the states; None is the uniform one."""
        size = len(self.states)
        found = (
            np.full(size, 1 / size) if weights is None else finite_array("distribution", weights)
        )
        if found.shape != (size,) or found.min() < 0 or abs(found.sum() - 1) > 1e-6:
            raise InputError(
                f"a distribution must be {size} probabilities that sum to 1; got {weights}"
            )
        return found / found.sum()

    def labels(self, concept: Any) -> np.ndarray:
        """A concept of the class, from its index or its labels."""
        if np.ndim(concept) == 0:
            return self.concepts[whole("concept", concept, 0, len(self.concepts) - 1)]
        if list(concept) not in self.concepts.tolist():
            raise InputError(f"the class has no concept {list(concept)}")
        return np.array(concept, dtype=int)

    def example_state(self, concept: Any, distribution: Any = None) -> np.ndarray:
        """Equation (11), as a matrix on (state) x (label)."""
        require_memory("this example state", 64 * self.states.shape[1] ** 2)
        tags = np.eye(2)[self.labels(concept)]
        examples = (self.states[:, :, None] * tags[:, None]).reshape(len(tags), -1)
        return (examples.T * self.distribution(distribution)) @ examples.conj()

    @cached_property
    def _pairs(self) -> list[Pair]:
        """One pair for each division of the states: swapping concepts or labels keeps rates."""
        words = [int("".join(map(str, concept)), 2) for concept in self.concepts]
        everything, found = 2 ** len(self.states) - 1, {}
        for (i, a), (j, b) in combinations(enumerate(words), 2):
            found[frozenset((a & ~b, b & ~a)), frozenset((a & b, everything ^ (a | b)))] = i, j
            if len(found) > MAX_PAIRS:
                raise LimitError(
                    "this needs an optimisation for each distinct pair of concepts, and the "
                    f"limit is {MAX_PAIRS:,} pairs (all labellings of 7 states)"
                )
        return [Pair(self.coordinates, *self.concepts[list(pair)]) for pair in found.values()]

    def comparison_cost(self, *, chernoff: bool = True, opposite: bool = False) -> Cost:
        """What Lambda and B take on the reference machine; nothing if they are past their limit."""
        try:
            pairs = self._pairs
        except LimitError:
            return Cost()
        # Most pairs in which one concept holds the other are passed over.
        optimised = sum(0.2 if pair.least_rate(0.5) else 1 for pair in pairs)
        each = chernoff * (0.01 + 0.003 * len(self.states)) + opposite * 0.006
        return Cost({_COMPARING: optimised * each})

    def indistinguishable(self, alpha: float) -> Witness | None:
        """Two concepts, ``alpha`` apart, whose examples are the same state, if there are any."""
        if self.least_eigenvalue() or np.linalg.eigvalsh(np.abs(self.gram) ** 2)[0] > _DEPENDENT:
            return None  # an example state then determines its weights
        return next(filter(None, (pair.identical(alpha) for pair in self._pairs)), None)

    def chernoff_witness(self, alpha: float) -> Witness:
        """The concepts and distributions that attain Lambda(alpha), equation (13)."""
        alpha = real("alpha", alpha, 0, 1, strict=True)
        if len(self.concepts) < 2:
            raise InputError("a single concept has no other to be told from")
        if alpha not in self._witnesses:
            with long_work(self.comparison_cost()):
                self._witnesses[alpha] = self._closest_pair(alpha)
        return self._witnesses[alpha]

    def _closest_pair(self, alpha: float) -> Witness:
        best = self.indistinguishable(alpha)
        pairs = sorted(self._pairs, key=lambda pair: pair.least_rate(alpha))
        for pair in track(pairs, "Comparing concepts"):
            if best is not None and best.rate <= pair.least_rate(alpha):
                break
            found = pair.chernoff_rate(alpha)
            best = found if best is None or found.rate < best.rate else best
        assert best is not None
        return best

    def chernoff_rate(self, alpha: float) -> float:
        """Lambda(alpha), equation (13)."""
        return self.chernoff_witness(alpha).rate if len(self.concepts) > 1 else math.inf

    @cached_property
    def opposite_rate(self) -> float | None:
        """B, equation (24); None if there is no opposite pair."""
        if not self.opposite_pairs:
            return None
        with long_work(self.comparison_cost(chernoff=False, opposite=True)):
            least = min(pair.opposite_rate() for pair in track(self._pairs, "Comparing concepts"))
        return least if least > 1e-10 else 0.0


def _checked_states(states: Any) -> np.ndarray:
    rows = finite_array("states", states, complex)
    if rows.ndim != 2 or not rows.size:
        raise InputError(f"states must be rows of amplitudes; got shape {rows.shape}")
    if len(rows) > MAX_STATES:
        raise LimitError(f"the number of states is {len(rows):,}; the limit is {MAX_STATES}")
    norms = np.linalg.norm(rows, axis=1)
    if (wrong := np.flatnonzero(np.abs(norms - 1) > 1e-6)).size:
        raise InputError(f"state {wrong[0]} is not normalised: its norm is {norms[wrong[0]]:.7g}")
    return rows / norms[:, None]


def _checked_concepts(concepts: Any, size: int) -> np.ndarray:
    if (count := 2**size if concepts is None else len(concepts)) > MAX_CONCEPTS:
        raise LimitError(
            f"{count:,} concepts are too many to enumerate; the limit is {MAX_CONCEPTS:,}"
        )
    rows = finite_array(
        "concepts", list(product((0, 1), repeat=size)) if concepts is None else concepts
    )
    if rows.ndim != 2 or rows.shape[1] != size or not len(rows):
        raise InputError(
            f"each concept needs {size} labels, one for each state; got shape {rows.shape}"
        )
    if not np.isin(rows, (0, 1)).all():
        raise InputError("labels must be 0 or 1")
    _, first = np.unique(rows, axis=0, return_index=True)
    return rows[np.sort(first)].astype(int)  # a class is a set

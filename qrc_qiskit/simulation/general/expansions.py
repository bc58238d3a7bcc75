"""A few functions of the inputs' angles, of which every entry of a step is a combination.

A rotation by ``w t`` is a combination of ``cos(w t / 2)`` and ``sin(w t / 2)``, so a step is a
trigonometric polynomial in each angle t. If its frequencies have no useful common unit, or t drives
a Hamiltonian, they are still bounded, and a Chebyshev series then reaches the rounding error within
a number of terms that is known beforehand. Either way, the step at a few nodes fixes it everywhere.
"""

import math
from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from ...reservoirs import Angle, Operations

_LOG_ERROR = math.log(2e-16)
_MOST_TERMS = 400  # for one angle


class Dependence(NamedTuple):
    """The sizes of one angle's weights in a list of operations, and whether all are rotations."""

    weights: np.ndarray
    is_periodic: bool


def dependence_of(operations: Operations, angles: int) -> list[Dependence]:
    """For each of so many angles."""

    def weights(found: Sequence[object]) -> np.ndarray:
        return np.abs([one.weights for one in found if isinstance(one, Angle)]).reshape(-1, angles)

    if not angles:
        return []
    rotated = weights([value for one in operations for value in one.values])
    terms = (term for one in operations if one.name == "evolve" for term in one.values)
    driven = weights([term.values[0] for term in terms])
    both = np.concatenate([rotated, driven])
    return [Dependence(w[w > 0], not d.any()) for w, d in zip(both.T, driven.T, strict=True)]


class _Harmonics:
    """The cosines and sines of ``k unit t``, for k = degree, degree - 2, ... down to 0 or 1."""

    def __init__(self, unit: float, degree: int) -> None:
        self.count, self._unit = degree + 1, unit

    def nodes(self) -> np.ndarray:
        return np.arange(self.count) * np.pi / (self._unit * self.count)

    def __call__(self, angles: np.ndarray) -> np.ndarray:
        table, first = np.ones((self.count, len(angles))), self.count % 2
        if self.count > 1:
            turn = power = np.exp((1 + first) * 1j * self._unit * angles)
            turn = turn if first else turn * turn
            for row in range(first, self.count, 2):
                table[row], table[row + 1], power = power.real, power.imag, power * turn
        return table


class _Chebyshev:
    """The first polynomials on an interval, as many as frequencies up to ``band`` need."""

    def __init__(self, band: float, low: float, high: float) -> None:
        self._middle, self._radius = (low + high) / 2, max((high - low) / 2, 1e-3)
        # A coefficient of exp(i c x) is at most 2 (c / 2)**n / n!.
        half, self.count = math.log(band * self._radius / 2), 2
        while (
            self.count * half - math.lgamma(self.count + 1) > _LOG_ERROR
            and self.count <= _MOST_TERMS
        ):
            self.count += 1

    def nodes(self) -> np.ndarray:
        return self._middle + self._radius * np.polynomial.chebyshev.chebpts1(self.count)

    def __call__(self, angles: np.ndarray) -> np.ndarray:
        table, known = np.ones((self.count, len(angles))), 1
        table[1] = (angles - self._middle) / self._radius
        while count := min(known, self.count - 1 - known):  # T(n + k) = 2 T(n) T(k) - T(n - k)
            new = table[known + 1 : known + 1 + count]
            np.multiply(table[1 : count + 1], 2 * table[known], out=new)
            new -= table[known - count : known][::-1]
            known += count
        return table


def _functions(
    uses: Sequence[Dependence], power: int, low: float, high: float
) -> _Harmonics | _Chebyshev:
    weights, total = (
        np.concatenate([one.weights for one in uses]),
        max(one.weights.sum() for one in uses),
    )
    if not total:
        return _Harmonics(1.0, 0)
    polynomials, multiples = _Chebyshev(power * total / 2, low, high), weights / weights.min()
    degree = power * round(total / weights.min())
    is_periodic = (
        all(one.is_periodic for one in uses) and np.abs(multiples - multiples.round()).max() < 1e-14
    )
    return (
        _Harmonics(weights.min() / 2, degree)
        if is_periodic and degree < polynomials.count
        else polynomials
    )


class Expansion:
    """The products of each angle's functions.

    Args:
        uses: The dependence of each list of operations that is to be expanded.
        limits: Each angle's least and greatest value, ``(2, angles)``.
        power: 1 for the amplitudes of a single list, and 2 for density matrices or probabilities.

    Attributes:
        count: The number of functions; infinite if an angle would need too many.
    """

    def __init__(self, uses: Sequence[list[Dependence]], limits: np.ndarray, power: int) -> None:
        by_angle = zip(zip(*uses, strict=True), *limits, strict=True)
        self._factors = [_functions(own, power, low, high) for own, low, high in by_angle]
        counts = [one.count if one.count <= _MOST_TERMS else math.inf for one in self._factors]
        self.count: float = math.prod(map(float, counts))

    @cached_property
    def nodes(self) -> np.ndarray:
        """The angles at which the step must be known, ``(count, angles)``."""
        return np.array(list(product(*(one.nodes() for one in self._factors))))

    def coefficients(self, values: np.ndarray) -> np.ndarray:
        """Each function's coefficient, from the values at the nodes; both along the first axis."""
        found, before = values, 1
        for one in self._factors:
            found = np.linalg.inv(one(one.nodes()).T) @ found.reshape(before, one.count, -1)
            before *= one.count
        return found.reshape(values.shape)

    def __call__(self, angles: np.ndarray) -> np.ndarray:
        """The functions at ``(lanes, angles)``, as ``(count, lanes)``."""
        tables = [one(own) for one, own in zip(self._factors, angles.T, strict=True)]
        if not tables:
            return np.ones((1, len(angles)))
        return reduce(
            lambda first, second: (first[:, None] * second).reshape(-1, len(angles)), tables
        )

"""Products of a readout's variables, estimated without bias."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations_with_replacement

import numpy as np

from ..._checks import require_memory
from ...errors import InputError
from ...sampling import Exact, Measurement
from ..settings import ReadoutSettings, require_shots
from .variables import (
    Layout,
    Variables,
    layout_of,
    variable_count,
    variable_names,
    variable_values,
    variables_of,
)

MAX_FEATURES = 5000
Monomial = tuple[int, ...]


@lru_cache
def monomials(variables: int, degree: int) -> dict[Monomial, int]:
    """Each sorted tuple of up to ``degree`` variables with its column; the empty one is first."""
    found = (
        m for d in range(degree + 1) for m in combinations_with_replacement(range(variables), d)
    )
    return {monomial: column for column, monomial in enumerate(found)}


def feature_count(layout: Layout, readout: ReadoutSettings, columns: int = 1) -> int:
    """The number of features of these sets of circuits; too many is an error."""
    count = math.comb(variable_count(layout, readout) + readout.degree, readout.degree) - 1
    count += math.comb(readout.lags * columns + readout.degree, readout.degree) - 1
    count += sum(math.comb(size, 2) for size, _ in layout) if readout.zz else 0
    if count > MAX_FEATURES:
        raise InputError(
            f"this readout has {count:,} features, and the limit is {MAX_FEATURES:,}; lower the "
            'degree, or use kind "linear"'
        )
    return count


def _partitions(items: Monomial) -> Iterator[list[Monomial]]:
    if not items:
        yield []
        return
    for blocks in _partitions(items[1:]):
        yield [items[:1], *blocks]
        for index, block in enumerate(blocks):
            yield [*blocks[:index], items[:1] + block, *blocks[index + 1 :]]


@lru_cache
def _terms(variables: int, degree: int) -> list[tuple[int, list[list[int]]]]:
    """For each partition of the factors: its Moebius weight, and each block's columns."""
    columns = monomials(variables, degree)
    chosen = [monomial for monomial in columns if len(monomial) == degree]
    return [
        (
            math.prod(
                (-1) ** (len(block) - 1) * math.factorial(len(block) - 1) for block in blocks
            ),
            [[columns[tuple(m[place] for place in block)] for m in chosen] for block in blocks],
        )
        for blocks in _partitions(tuple(range(degree)))
    ]


def products(values: np.ndarray, degree: int) -> np.ndarray:
    """The plain monomials of the last axis, in the order of :func:`monomials`."""
    variables = values.shape[-1]
    result = np.ones((math.comb(variables + degree, degree), *values.shape[:-1]))
    factors, columns = np.moveaxis(values, -1, 0).copy(), monomials(variables, degree)
    for monomial, column in columns.items():
        if monomial:
            np.multiply(result[columns[monomial[:-1]]], factors[monomial[-1]], out=result[column])
    return np.moveaxis(result, 0, -1)


def unbiased_products(
    measured: Measurement, degree: int, variables: Variables | None = None
) -> np.ndarray:
    """Each monomial of the variables, averaged over all ways to give each factor its own shot."""
    places, of_shot = variables or Variables(range(measured.z.shape[1]))
    if isinstance(measured, Exact) or degree == 1 or not places:
        return products(variable_values(measured, Variables(places, of_shot)), degree)
    shots, count = measured.shots, len(places)
    require_shots(shots, degree)
    width = len(monomials(count, degree))
    sums = shots * measured.mean(lambda x: products(of_shot(x) if of_shot else x, degree), width)
    parts = [np.ones((len(measured), 1))]
    for order in range(1, degree + 1):
        # Inclusion and exclusion removes the terms in which factors share a shot.
        distinct = sum(
            weight * math.prod(sums[:, columns] for columns in blocks)
            for weight, blocks in _terms(count, order)
        )
        parts.append(np.asarray(distinct) / float(math.perm(shots, order)))
    return np.concatenate(parts, axis=1)


@lru_cache
def _factors(places: tuple[tuple[int, ...], ...], degree: int) -> list[list[int]]:
    """For each set, the column of its share of every joint monomial."""
    joint, shares = monomials(sum(map(len, places)), degree), []
    for own in places:
        columns, local = monomials(len(own), degree), {place: i for i, place in enumerate(own)}
        shares.append([columns[tuple(local[i] for i in m if i in local)] for m in joint])
    return shares


def quantum_features(measured: Sequence[Measurement], readout: ReadoutSettings) -> np.ndarray:
    """The monomials of all the sets' variables, then any ZZ's. Sets have independent shots."""
    layout = layout_of(measured)
    require_memory("these features", 32 * len(measured[0]) * feature_count(layout, readout))
    variables = variables_of(layout, readout)
    tables = [
        unbiased_products(one, readout.degree, own)
        for one, own in zip(measured, variables, strict=True)
    ]
    joint = tables[0]
    if len(tables) > 1:
        places = tuple(tuple(own.places) for own in variables)
        shares = zip(tables, _factors(places, readout.degree), strict=True)
        joint = np.asarray(math.prod(table[:, columns] for table, columns in shares))
    if not readout.zz:
        return joint[:, 1:]
    pairs = [np.asarray(group.zz)[:, *np.triu_indices(group.z.shape[1], 1)] for group in measured]
    return np.concatenate([joint[:, 1:], *pairs], axis=1)


def lagged(inputs: np.ndarray, rows: np.ndarray, lags: int) -> np.ndarray:
    """The last ``lags`` inputs at each row, newest first; the first stands for earlier ones."""
    return inputs[(rows[:, None] - np.arange(lags)).clip(0)].reshape(len(rows), -1)


def feature_names(layout: Layout, readout: ReadoutSettings, columns: int) -> list[str]:
    """Such as ``z0*z1`` for a product, ``zz0_1`` for a correlator and ``x0[t-1]`` for a lag."""

    def named(variables: list[str]) -> list[str]:
        chosen = monomials(len(variables), readout.degree)
        return ["*".join(variables[index] for index in monomial) for monomial in chosen][1:]

    names, sizes = named(variable_names(layout, readout)), [bits for bits, _ in layout]
    for first, size in zip(np.cumsum([0, *sizes]), sizes if readout.zz else [], strict=False):
        names += [f"zz{first + i}_{first + j}" for i, j in np.transpose(np.triu_indices(size, 1))]
    return names + named([f"x{c}[t-{lag}]" for lag in range(readout.lags) for c in range(columns)])

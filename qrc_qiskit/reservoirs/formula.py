"""The order of the gates in a product formula.

The order is part of a Trotterised reservoir, so it depends on the couplings alone: simulators and
devices all run the same formula. Sparse graphs go in parallel layers; dense ones in the order in
which a swap network on a path makes the pairs meet.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from .topologies import Edge, breadth_first


class Exchange(NamedTuple):
    """The gate ``exp(-i angle (XX + YY))``. On a device, ``swap`` also trades the two places."""

    first: int
    second: int
    angle: float
    swap: bool = False


def trotter_layer(angles: np.ndarray, edges: Sequence[Edge], order: int) -> list[Exchange]:
    """One Trotter step for a symmetric matrix of angles. Every qubit ends where it began."""
    size = len(angles)
    complete = size > 2 and len(edges) == size * (size - 1) // 2
    if complete or len(edges) > 1.5 * size:
        sweep = network_gates(angles / order, range(size), size)
    else:
        sweep = [Exchange(*edge, float(angles[edge]) / order) for edge in _in_layers(edges)]
    back = sweep if order == 2 else [gate._replace(angle=0.0) for gate in sweep]
    return merged([*sweep, *reversed(back)])


def network_gates(angles: np.ndarray, path: Iterable[int], layers: int) -> list[Exchange]:
    """The first ``layers`` of an odd-even swap network; all pairs meet in ``len(path)`` layers."""
    places, gates = list(path), []
    for layer in range(layers):
        for left in range((layer + 1) % 2, len(places) - 1, 2):
            first, second = places[left : left + 2]
            # Swaps of the first layer only rename the places that the qubits start from.
            gates.append(Exchange(first, second, float(angles[first, second]), swap=layer > 0))
            places[left : left + 2] = second, first
    return gates


def merged(gates: Iterable[Exchange]) -> list[Exchange]:
    """Join successive gates on one pair, and drop those that do nothing."""
    kept: list[Exchange] = []
    latest: dict[int, int] = {}
    for gate in gates:
        if not (gate.angle or gate.swap):
            continue
        index = latest.get(gate.first)
        if index is not None and index == latest.get(gate.second):
            before = kept[index]
            kept[index] = Exchange(*before[:2], before.angle + gate.angle, before.swap ^ gate.swap)
        else:
            latest[gate.first] = latest[gate.second] = len(kept)
            kept.append(gate)
    return [gate for gate in kept if gate.angle or gate.swap]


def _in_layers(edges: Sequence[Edge]) -> list[Edge]:
    """Colour the edges outward from the ancilla, which is optimal on trees, and sort by colour."""
    distance = breadth_first(edges)
    taken: dict[int, set[int]] = defaultdict(set)
    colours = {}
    for edge in sorted(edges, key=lambda edge: min(distance.get(end, np.inf) for end in edge)):
        busy = taken[edge[0]] | taken[edge[1]]
        colours[edge] = next(colour for colour in count() if colour not in busy)
        for end in edge:
            taken[end].add(colours[edge])
    return sorted(colours, key=colours.__getitem__)

"""Coupling graphs on the ancilla (index 0) and the reservoir qubits (1 to n)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise

from .._checks import one_of, whole
from ..errors import InputError

Edge = tuple[int, int]
Topology = str | Sequence[Sequence[int]]
TOPOLOGIES = ("line", "chain", "all_to_all", "heavy_hex")
MAX_QUBITS = 1000


def topology_edges(topology: Topology, qubits: int) -> list[Edge]:
    """The sorted edges of a named topology, or of an explicit list of pairs."""
    qubits = whole("qubits", qubits, 1, MAX_QUBITS)
    edges: Iterable[Sequence[int]]
    if not isinstance(topology, str):
        edges = _checked_edges(topology, qubits)
    elif one_of("topology", topology, TOPOLOGIES) == "all_to_all":
        edges = combinations(range(qubits + 1), 2)
    elif topology == "chain":
        edges = pairwise(range(qubits + 1))
    elif topology == "line":
        middle = qubits // 2 + 1
        edges = pairwise([*range(1, middle), 0, *range(middle, qubits + 1)])
    else:
        edges = _heavy_hex_patch(qubits + 1)
    return sorted({(min(edge), max(edge)) for edge in edges})


def breadth_first(edges: Iterable[Edge]) -> dict[int, int]:
    """Each qubit that the ancilla can reach, nearest first, with its distance."""
    neighbours = defaultdict(list)
    for first, second in edges:
        neighbours[first].append(second)
        neighbours[second].append(first)
    distance, queue = {0: 0}, [0]
    for qubit in queue:
        for other in neighbours[qubit]:
            if other not in distance:
                distance[other] = distance[qubit] + 1
                queue.append(other)
    return distance


def _checked_edges(edges: Sequence[Sequence[int]], qubits: int) -> list[list[int]]:
    checked = []
    for edge in edges:
        if not hasattr(edge, "__len__") or len(edge) != 2 or edge[0] == edge[1]:
            raise InputError(f"each edge of a topology must join two qubits; got {edge!r}")
        checked.append([whole(f"each end of edge {edge}", end, 0, qubits) for end in edge])
    if not checked:
        raise InputError("the topology has no edges")
    return checked


def _heavy_hex_patch(size: int) -> list[Edge]:
    """The ``size`` sites nearest to a three-way junction of IBM's heavy-hexagon lattice."""

    def neighbours(row: int, column: int) -> list[Edge]:
        if row % 2:
            return [(row - 1, column), (row + 1, column)]
        along = [(row, column - 1), (row, column + 1)]
        if column % 2:
            return along
        return [*along, (row + (1 if (column - row) % 4 == 0 else -1), column)]

    index, sites, edges = {(0, 0): 0}, [(0, 0)], []
    for site in sites:
        for other in neighbours(*site):
            if other not in index and len(sites) < size:
                index[other] = len(sites)
                sites.append(other)
            if other in index:
                edges.append((index[site], index[other]))
    return edges

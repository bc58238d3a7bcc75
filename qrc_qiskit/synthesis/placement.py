"""Choosing disjoint tiles of good qubits from a device's calibration."""

from collections import Counter
from itertools import islice, pairwise

import numpy as np
import rustworkx as rx
from qiskit.transpiler import Target

from ..errors import InputError
from .device import is_dead
from .parts import Parts

_MAX_COUPLER_ERROR = 0.025
_MAX_READOUT_ERROR = 0.05
_MAX_COST_RATIO = 3.0  # to the best tenth of all placements
_STEPS_REMEMBERED = 3  # how many steps' errors reach a final bit, roughly
_MAX_CANDIDATES = 4000

Wiring = dict[tuple[int, int], int]


def place(parts: Parts, target: Target, count: int | None, name: str) -> list[tuple[int, ...]]:
    """``count`` tiles, or as many as fit well, best first, with a spare qubit between any two.

    A tile lists the device qubit of each of the parts' qubits.
    """
    couplers = _coupler_errors(target)
    if couplers is None:
        if count not in (None, 1):
            raise InputError(f"{name} has no coupling map to tile; use tiles = 1")
        return [tuple(range(parts.width))]

    readout = np.array([_error(target, "measure", qubit) for qubit in range(target.num_qubits)])
    wiring = _wiring(parts)
    path = dict.fromkeys(pairwise(range(parts.width)), max(wiring.values(), default=1))
    for coupler_limit, readout_limit in ((_MAX_COUPLER_ERROR, _MAX_READOUT_ERROR), (0.5, 0.5)):
        good = np.flatnonzero(readout < readout_limit).tolist()
        usable = [pair for pair, error in couplers.items() if error < coupler_limit]
        for shape in (wiring, path):  # what does not embed is routed along a path
            if candidates := _embeddings(shape, parts.width, good, usable):
                costs = _costs(np.array(candidates), shape, parts, target, couplers, readout)
                return _pack(candidates, costs, list(couplers), target.num_qubits, count, name)
    raise InputError(f"found no connected path of {parts.width} working qubits on {name}")


def _wiring(parts: Parts) -> Wiring:
    pairs = (
        sorted(branch.find_bit(qubit).index for qubit in step.qubits)
        for branch in parts.branches
        for step in branch.data
        if len(step.qubits) == 2 and step.name != "barrier"
    )
    return Counter((first, second) for first, second in pairs)


def _error(target: Target, name: str, qubit: int) -> float:
    entry = target[name].get((qubit,)) if name in target else None
    return (entry and entry.error) or 0.0


def _coupler_errors(target: Target) -> dict[tuple[int, int], float] | None:
    errors: dict[tuple[int, int], float] = {}
    if target.build_coupling_map() is None:
        return None
    for name in target.operation_names:
        for qubits, entry in target[name].items():
            if qubits is not None and len(qubits) == 2:
                error = 1.0 if is_dead(entry) else (entry and entry.error) or 0.0
                pair = (min(qubits), max(qubits))
                errors[pair] = min(error, errors.get(pair, 1.0))
    return errors


def _embeddings(
    shape: Wiring, width: int, qubits: list[int], couplers: list[tuple[int, int]]
) -> list[tuple[int, ...]]:
    pattern: rx.PyGraph = rx.PyGraph()
    pattern.add_nodes_from(range(width))
    pattern.add_edges_from_no_data(list(shape))
    if not rx.is_connected(pattern):
        return []
    device: rx.PyGraph = rx.PyGraph()
    node = dict(zip(qubits, device.add_nodes_from(qubits), strict=True))
    device.add_edges_from_no_data(
        [(node[a], node[b]) for a, b in sorted(couplers) if a in node and b in node]
    )
    found = rx.vf2_mapping(
        device, pattern, subgraph=True, induced=False, id_order=False, call_limit=3_000_000
    )
    return sorted(
        tuple(device[index] for index, _ in sorted(match.items(), key=lambda pair: pair[1]))
        for match in islice(found, _MAX_CANDIDATES)
    )


def _costs(
    tiles: np.ndarray,
    shape: Wiring,
    parts: Parts,
    target: Target,
    couplers: dict[tuple[int, int], float],
    readout: np.ndarray,
) -> np.ndarray:
    """A rough sum of the errors that reach a tile's final bits."""
    errors = np.zeros((target.num_qubits,) * 2)
    for (first, second), error in couplers.items():
        errors[first, second] = errors[second, first] = error
    gates = sum(2 * uses * errors[tiles[:, a], tiles[:, b]] for (a, b), uses in shape.items())
    waiting = sum(
        max((entry.duration or 0) for entry in target[name].values() if entry)
        for name in ("measure", "reset")
        if name in target and any(target[name].values())
    )
    decay = np.zeros(target.num_qubits)
    for qubit, known in enumerate(target.qubit_properties or []):
        decay[qubit] = sum(waiting / 2 / time for time in (known.t1, known.t2) if time)
    idle = decay[tiles[:, parts.measured]].sum(axis=1)
    return _STEPS_REMEMBERED * (gates + idle) + readout[tiles].sum(axis=1)


def _pack(
    tiles: list[tuple[int, ...]],
    costs: np.ndarray,
    couplers: list[tuple[int, int]],
    size: int,
    count: int | None,
    name: str,
) -> list[tuple[int, ...]]:
    order = np.argsort(costs, kind="stable")
    tiles, costs = [tiles[index] for index in order], costs[order]
    near = np.eye(size, dtype=np.float32)
    for first, second in couplers:
        near[first, second] = near[second, first] = 1
    covers = np.zeros((len(tiles), size), dtype=np.float32)
    np.put_along_axis(covers, np.array(tiles), 1, axis=1)
    clash = covers @ near @ covers.T > 0

    def greedy(allowed: np.ndarray, *, tight: bool) -> list[int]:
        chosen, free = [], np.flatnonzero(allowed)
        while len(free):
            # Taking the tile that blocks the fewest others packs more than taking the best.
            pick = free[clash[np.ix_(free, free)].sum(axis=1).argmin() if tight else 0]
            chosen.append(int(pick))
            free = free[~clash[pick, free]]
        return sorted(chosen)

    good = costs <= _MAX_COST_RATIO * np.quantile(costs, 0.1)
    if count is None:
        chosen = max(greedy(good, tight=False), greedy(good, tight=True), key=len)
        return [tiles[index] for index in chosen]
    for allowed, tight in ((good, False), (good, True), (np.ones_like(good), True)):
        if len(chosen := greedy(allowed, tight=tight)) >= count:
            return [tiles[index] for index in chosen[:count]]
    raise InputError(f"tiles is {count}, but only {len(chosen)} fit on {name}")

"""How fast a reservoir forgets: proven, and observed."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from .._checks import real, whole
from .._progress import track
from ..errors import InputError
from ..reservoirs import Reservoir, check_reservoir
from ..simulation import SectorEngine, Series, Simulator, dynamics, require_engine

NOT_AFFINE = (
    "the step is affine in its input, as the paper's constants and the proof of contraction need "
    "(a PTR's and an RRR's are, but a rotation, a pure injection or a drive is not)"
)
MAX_DIMENSION = 1024  # six qubits in their magnetisation blocks, or five of the user's circuits
_ROUNDING = 1e-11  # added at every step; it is far above the rounding errors
_LEAST_RATE = 0.01


def contraction(
    reservoir: Reservoir, input_range: tuple[float, float] = (0.0, 1.0)
) -> tuple[float, float]:
    """A proven (K, r): any j steps with inputs in the range have a norm of at most ``K r**j``.

    The norm is Hilbert-Schmidt's, on the traceless operators that can reach a Z: for XY reservoirs,
    those that are block-diagonal in the magnetisation. Raises ValueError if none is found.
    """
    check_reservoir(reservoir)
    if not reservoir.is_affine:
        raise InputError(f"no contraction is proven unless {NOT_AFFINE}")
    low = real("the start of input_range", input_range[0], 0, 1)
    found = _certify(reservoir, low, real("the end of input_range", input_range[1], low, 1))
    if isinstance(found, str):
        raise InputError(found)
    return found


@lru_cache(maxsize=64)
def _certify(reservoir: Reservoir, low: float, high: float) -> tuple[float, float] | str:
    n, circuits = reservoir.qubits, reservoir.xy is None
    # Any channels contract the trace norm, and reinitialisation does so strictly.
    fallback = (math.sqrt(2.0 ** (n - 1)), max(1 - reservoir.alpha, _LEAST_RATE))
    options = [fallback] if reservoir.alpha else []
    if (4**n if circuits else math.comb(2 * n, n)) > MAX_DIMENSION:
        return fallback if options else f"{n} qubits are too many to certify; the limit is 6"
    stepping: Any = (
        dynamics(reservoir)[0].engine if circuits else SectorEngine(reservoir, gauge=False)
    )
    engine = stepping.dense()
    traceless = np.linalg.qr(engine.trace_row[:, None], mode="complete")[0][:, 1:]
    ends = np.array([traceless.T @ engine.matrix(v) @ traceless for v in (low, high)])
    if np.abs(np.linalg.eigvals(ends)).max() > 1 - 1e-9 and not options:
        return "under a constant input, part of its state is never forgotten"

    size = len(traceless)
    budget = int(np.clip(2.5e8 / size**2, 500, 12_000))  # in eigendecompositions
    for depth in (4, 6, 8) if size < 100 else (2, 4, 6):
        norms = _norm_bounds(ends, depth, budget)
        budget -= len(norms) << depth
        options += _certificates(norms)
        if options:
            return min(options, key=_looseness)
    return f"it forgets too slowly on [{low:g}, {high:g}] to certify; try a narrower input range"


def _looseness(certificate: tuple[float, float]) -> float:
    return certificate[0] / (1 - certificate[1])


def _norm_bounds(ends: np.ndarray, depth: int, budget: int) -> list[float]:
    """Upper bounds on the norm of every product of 0, 1, 2, ... steps.

    The norm is convex in each input, so products A of the two end steps suffice. Each ``A^T A`` is
    kept below one of ``2**depth`` matrices: two that differ only in their most distant factor are
    replaced by ``Y + (X - Y)_+``, which is above both. The cost is then linear in the length.
    """
    identity = np.eye(ends.shape[1])
    bounds, norms = identity[None], [1.0]
    best = math.inf
    for _ in track(range(max(0, budget) >> depth), "Certifying contraction"):
        bounds = (ends.mT @ bounds[:, None] @ ends).reshape(-1, *identity.shape)
        if len(bounds) > 2**depth:
            first, second = np.split(bounds, 2)
            gaps, directions = np.linalg.eigh(first - second)
            bounds = second + (directions * gaps.clip(0)[:, None]) @ directions.mT
        bounds += _ROUNDING * norms[-1] ** 2 * identity
        norms.append(math.sqrt(np.linalg.eigvalsh(bounds)[:, -1].max()))
        before, best = (
            best,
            min(map(_looseness, _certificates(norms, len(norms) - 1)), default=best),
        )
        if best > (0.995 if len(identity) < 100 else 0.9) * before and best < math.inf:
            break
        if norms[-1] < 1e-3:
            break
        if len(norms) > depth + 16 and best == math.inf:
            rate, steps_left = math.log(norms[-5] / norms[-1]) / 4, (budget >> depth) - len(norms)
            if rate * steps_left < math.log(norms[-1]):
                break
    return norms


def _certificates(norms: list[float], shortest: int = 1) -> list[tuple[float, float]]:
    """If k steps have norm q < 1, then r = q**(1/k) holds, with K for the steps left over."""
    found = []
    for steps in range(shortest, len(norms)):
        rate = max(math.ceil(norms[steps] ** (1 / steps) * 1e9) / 1e9, _LEAST_RATE)
        if rate < 1:
            factor = float(np.max(np.array(norms[:steps]) / rate ** np.arange(steps)))
            found.append((math.ceil(factor * 1e9) / 1e9, rate))
    return found


def echo_state_curve(
    reservoir: Reservoir,
    steps: int = 40,
    input_range: tuple[float, float] = (0.0, 1.0),
    trials: int = 32,
    seed: Any = 0,
) -> np.ndarray:
    """The distance between two initial bit strings after 0 to ``steps`` shared random inputs.

    It is the largest Hilbert-Schmidt distance over the trials, relative to the initial one.
    """
    require_engine(reservoir)
    if reservoir.qubits > 10:
        raise InputError("the echo-state curve needs whole states; the limit is 10 qubits")
    rng, engine = np.random.default_rng(seed), dynamics(reservoir)[0].engine
    if (size := 2**engine.qubits) == 1:  # every qubit is reset
        return np.eye(1, whole("steps", steps) + 1)[0]
    first = rng.integers(size, size=whole("trials", trials))
    second = (first + rng.integers(1, size, size=trials)) % size
    states = engine.load((engine.basis_states(first) - engine.basis_states(second)) / math.sqrt(2))
    distances = [1.0]
    for inputs in rng.uniform(*input_range, (whole("steps", steps), trials)):
        states = engine.advance(
            states,
            engine.weights(Series.of(reservoir, reservoir.in_every_column(inputs)).inputs),
            0.0,
        )
        distances.append(np.linalg.norm(engine.store(states), axis=0).max())
    return np.array(distances)


def fading_memory_curve(
    reservoir: Reservoir,
    steps: int = 40,
    input_range: tuple[float, float] = (0.0, 1.0),
    trials: int = 32,
    seed: Any = 0,
) -> np.ndarray:
    """The largest change in any Z, 0 to ``steps`` steps after one input moves across its range."""
    rng, simulator = np.random.default_rng(seed), Simulator(reservoir)
    rows, changes = 20 + np.arange(whole("steps", steps) + 1), []
    for inputs in rng.uniform(*input_range, (whole("trials", trials), rows[-1] + 1)):
        both = (np.where(np.arange(len(inputs)) == rows[0], end, inputs) for end in input_range)
        low, high = (
            simulator.z(Series.of(reservoir, reservoir.in_every_column(series), rows=rows))[0]
            for series in both
        )
        changes.append(np.abs(high - low).max(axis=1))
    return np.max(changes, axis=0)

"""Memory capacity and non-linear processing capacity, against shots."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, count
from typing import Any

import numpy as np
from scipy.special import betaincinv, eval_legendre

from ..._checks import require_memory, whole
from ..._long_work import Cost, expect, long_work
from ..._progress import log, track
from ..._sections import MAX_SHOTS
from ...reservoirs import Reservoir, check_reservoir
from ...sampling import (
    Options,
    Sampler,
    choose_window,
    measure,
    resolve_backend,
    sampling_cost,
    trotter_cost,
    trotterised,
)
from ...simulation import USUAL_WINDOW, Extent
from .linear_memory import FALSE_ALARM, LinearMemory

_LEAST_DELAYS, _MOST_DELAYS = 12, 20_000
_STEPS_PER_DELAY = 5
_MOST_PARITY_BITS = 24
_USUAL_STEPS = (5000, 20_000, 80_000)
_UNASKED_SECONDS = 15  # on the reference machine, so that every machine gives the same answer
_MOST_PRODUCTS = 3000  # of each degree, unless the least delays give more
_BLOCK_NUMBERS = 2**21
_NOTICEABLE = 0.01  # a capacity whose loss to a limit is worth a warning
_PRODUCTS = "the non-linear capacities: use fewer delays or steps, or a lower degree"


@dataclass(frozen=True)
class Capacity:
    """What a linear readout of the Z's recovers of i.i.d. inputs; at most one for each Z in total.

    Attributes:
        shots: None for exact expectations.
        by_delay: For uniform inputs, the squared correlation with the input so many steps ago,
            from 0 until the memory is exhausted.
        by_degree: The summed capacities for products of Legendre polynomials, from degree 1.
        cut_short: A sentence for each limit that ended a sum early, which is then too low.
        bits_by_delay: For random bits, the squared correlation with the bit so many steps ago.
        parity_by_delay: That with the parity of the latest bit and so many before it, from 0.
    """

    shots: int | None
    by_delay: list[float]
    by_degree: list[float]
    cut_short: tuple[str, ...] = ()
    bits_by_delay: Sequence[float] = ()
    parity_by_delay: Sequence[float] = ()

    @property
    def short_term_memory(self) -> float:
        """The short-term-memory capacity on random bits, summed from delay 0."""
        return sum(self.bits_by_delay)

    @property
    def parity(self) -> float:
        """The parity capacity on random bits. Its sum begins with the latest bit alone."""
        return sum(self.parity_by_delay)

    @property
    def memory(self) -> float:
        """The linear memory capacity."""
        return self.by_degree[0]

    @property
    def nonlinear(self) -> float:
        """The capacity of all higher degrees."""
        return sum(self.by_degree[1:])


@long_work()
def capacities(
    reservoir: Reservoir,
    shots: Sequence[int | None] | int | None = (None, 1024),
    *,
    steps: int | None = None,
    delays: int | None = None,
    degree: int = 3,
    window: int | None = None,
    backend: Any = "numpy",
    seed: int = 0,
    virtual_nodes: int = 1,
    **options: Any,
) -> list[Capacity]:
    """Estimate the capacities at each shot count, in simulation and corrected for chance.

    Each squared correlation loses the share that a fit explains by luck, and counts only if luck
    is unlikely to explain it. If a limit ends a sum early, a warning and ``cut_short`` say so.

    Args:
        reservoir: Any reservoir whose parameters have values. Its inputs lie in [0, 1]; one with
            several gets the same value in each.
        shots: The shots per step of each result; None for exact expectations.
        steps: The length of the random series. Linear memory is followed for a fifth of it. By
            default it is 5000, and grows to 80,000 while memory is left and the work stays short.
        delays: Count only so many delays. By default the linear capacity goes on until the memory
            is exhausted, and products reach back 76 steps at degree 2 and 25 at degree 3.
        degree: The highest degree of the products.
        window: How many inputs a circuit reads. None keeps the whole history, except where Aer
            must run the circuits shot by shot: there it is chosen as in ``sample``.
        backend: As in ``sample``. A device is simulated from its calibration.
        seed: Fixes the inputs and the shots.
        virtual_nodes: Read the Z's at this many equal fractions of each evolution.
        **options: Those of ``sample``, such as ``tiles`` and ``reset_error``.

    Returns:
        One result for each entry of ``shots``.

    Raises:
        InputError: For a bad argument.
        LimitError: For a reservoir that no engine holds, or work of over an hour without consent.
    """
    check_reservoir(reservoir)
    nodes = whole("virtual_nodes", virtual_nodes, 1, 100)
    features = nodes * reservoir.outputs
    degree, lengths = whole("degree", degree, 1, 5), _USUAL_STEPS if steps is None else (steps,)
    steps = whole("steps", lengths[0], 10 * (features + 2))
    delays = (
        None if delays is None else whole(f"delays, in {steps:,} steps,", delays, 1, steps // 2)
    )
    window = None if window is None else whole("window", window)
    shots = [shots] if shots is None or isinstance(shots, int) else shots
    shots = [None if one is None else whole("shots", one, 1, MAX_SHOTS) for one in shots]
    reaches = {
        d: min(delays or _reach(d), window or steps, steps // 2) for d in range(2, degree + 1)
    }
    require_memory("these capacities", 8 * steps * (4 * len(shots) * features + 20))
    backend, chosen = resolve_backend(backend).simulated(), Options.parse(options)
    chosen.check(backend)
    samplers = [Sampler(reservoir, backend, chosen, node / nodes) for node in range(nodes, 0, -1)]
    expect(_cost(samplers, shots, _extent(steps, window, delays), reaches))

    for length in lengths:
        extent = _extent(length, window, delays)
        if length > steps and _cost(samplers, shots, extent, reaches).seconds > _UNASKED_SECONDS:
            break
        followed = _followed(length, window, delays)
        inputs = (rng := np.random.default_rng(seed)).random(length)
        measured = _measured(samplers, shots, inputs, extent, rng)
        memories = [LinearMemory(inputs, z, followed) for z in measured]
        is_open = [
            followed < (window or math.inf) and one.may_go_on(_NOTICEABLE) for one in memories
        ]
        if delays or not any(is_open):
            break
    products = {d: _product_capacities(inputs, memories, d, reaches) for d in reaches}
    bits = rng.integers(2, size=length).astype(float)
    of_bits = [
        LinearMemory(bits, z, followed) for z in _measured(samplers, shots, bits, extent, rng)
    ]
    longest = min(delays or _MOST_PARITY_BITS, window or length, length // 2)

    def summed(index: int, memory: LinearMemory) -> Capacity:
        kept = delays or max(_LEAST_DELAYS, memory.horizon)
        by_delay, by_degree, cuts = memory.by_delay[:kept], [], []
        if memory.by_delay[kept:].sum() > _NOTICEABLE:
            cuts.append(f"The linear memory goes on past {kept} delays; leave delays unset.")
        elif is_open[index]:
            cuts.append(f"The linear memory goes on past {followed:,} delays; use more steps.")
        for d, reach in reaches.items():
            by_age = products[d][index]
            by_degree.append(float(by_age.sum()))
            if reach < (window or math.inf) and by_age[reach * 3 // 4 :].sum() > _NOTICEABLE / 2:
                cuts.append(f"Products of degree {d} go on past {reach} delays; raise delays.")
        binary, parities = of_bits[index], _parity_capacities(bits, of_bits[index], longest)
        if longest < (window or math.inf) and parities[-1] > _NOTICEABLE:
            cuts.append(f"Parities go on past {longest} bits; raise delays.")
        recalled = binary.by_delay[: delays or max(_LEAST_DELAYS, binary.horizon)].tolist()
        degrees = [float(by_delay.sum()), *by_degree]
        return Capacity(shots[index], by_delay.tolist(), degrees, tuple(cuts), recalled, parities)

    found = [summed(*pair) for pair in enumerate(memories)]
    for cut in dict.fromkeys(cut for capacity in found for cut in capacity.cut_short):
        log.warning("A capacity is cut short, and so too low. %s", cut)
    return found


def _followed(steps: int, window: int | None, delays: int | None) -> int:
    """The delays of the linear fit."""
    return max(
        min(steps // _STEPS_PER_DELAY, _MOST_DELAYS, window or steps), _LEAST_DELAYS, delays or 0
    )


def _extent(steps: int, window: int | None, delays: int | None) -> Extent:
    """The series, after a lead in which the reservoir forgets its initial state."""
    return Extent(steps, steps + (window or max(200, 2 * _followed(steps, window, delays))), window)


def _measured(
    samplers: list[Sampler],
    shots: Sequence[int | None],
    inputs: np.ndarray,
    extent: Extent,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """The Z's after the inputs, at each shot count."""
    # The series goes round in a circle, which makes every delayed input a rotation of the same one.
    (first, *_), lead, window = samplers, extent.length - extent.rows, extent.window
    v, rows = inputs[np.arange(-lead, extent.rows) % extent.rows], np.arange(lead, extent.length)
    v = first.reservoir.in_every_column(v)
    if first.backend.runs_gates:
        reservoir = trotterised(first.reservoir, v, window)
        samplers = [
            Sampler(reservoir, first.backend, one.options, *one.reading) for one in samplers
        ]
    if window is None and not samplers[0].law_engine:
        window = choose_window(samplers[0].reservoir, v)
    runs = (
        measure(samplers, v, one, window, [rng] * len(samplers), rows)
        for one in track(shots, "Measuring")
    )
    return [np.hstack([node.z for node in run]) for run in runs]


def _parity_capacities(bits: np.ndarray, memory: LinearMemory, longest: int) -> list[float]:
    """For the parity of the latest 1 to ``longest`` bits."""
    signs = np.cumprod([np.roll(1 - 2 * bits, delay) for delay in range(longest)], axis=0)[1:]
    found = _beyond_luck(_unit_rows(signs), memory, FALSE_ALARM / longest)
    return [float(memory.by_delay[0]), *found.tolist()]


def _product_count(reach: int, degree: int) -> int:
    return math.comb(reach + degree - 1, degree)


def _reach(degree: int) -> int:
    """The most delays whose products of this degree are affordable."""
    return next(r for r in count(_LEAST_DELAYS) if _product_count(r + 1, degree) > _MOST_PRODUCTS)


def _cost(
    samplers: list[Sampler], shots: Sequence[int | None], extent: Extent, reaches: dict[int, int]
) -> Cost:
    sampler = samplers[0]
    if extent.window is None and not sampler.law_engine:
        extent = Extent(extent.rows, extent.length, USUAL_WINDOW)
    products = sum(_product_count(reach, degree) for degree, reach in reaches.items())
    each = 1e-5 + extent.rows * (4e-9 + 1e-10 * len(shots) * len(samplers) * sampler.bits)
    cost = sum(
        (2 * sampling_cost(samplers, extent, one) for one in shots),
        Cost({_PRODUCTS: products * each}),
    )
    if sampler.reservoir.trotter_steps is None and sampler.backend.runs_gates:
        cost += trotter_cost(sampler.reservoir, extent)
    return cost


def _product_capacities(
    inputs: np.ndarray, memories: list[LinearMemory], degree: int, reaches: dict[int, int]
) -> np.ndarray:
    """For each memory, the capacities of one degree's products, summed by their oldest delay."""
    steps, reach = len(inputs), reaches[degree]
    orders = np.arange(degree + 1)[:, None]
    # Scaled to a variance of 1, and laid twice end to end, so that a rotation is a slice.
    legendre = np.tile(np.sqrt(2 * orders + 1) * eval_legendre(orders, 2 * inputs - 1), 2)
    false_alarm = FALSE_ALARM / sum(_product_count(r, d) for d, r in reaches.items())
    words = combinations_with_replacement(range(reach), degree)
    size, by_age = max(1, _BLOCK_NUMBERS // steps), np.zeros((len(memories), reach))
    for _ in track(range(0, _product_count(reach, degree), size), "Correlating products"):
        block = [word for _, word in zip(range(size), words, strict=False)]
        targets = np.ones((len(block), steps))
        for target, word in zip(targets, block, strict=True):
            for delay, order in Counter(word).items():
                target *= legendre[order, steps - delay : 2 * steps - delay]
        targets = _unit_rows(targets)
        for sums, memory in zip(by_age, memories, strict=True):
            found = _beyond_luck(targets, memory, false_alarm)
            sums += np.bincount([word[-1] for word in block], found, reach)
    return by_age


def _unit_rows(targets: np.ndarray) -> np.ndarray:
    targets -= targets.mean(axis=1, keepdims=True)
    return targets / np.linalg.norm(targets, axis=1, keepdims=True)


def _beyond_luck(targets: np.ndarray, memory: LinearMemory, false_alarm: float) -> np.ndarray:
    """Each unit target's capacity, from what the linear memory leaves unexplained."""
    rank, free = len(memory.shares), memory.freedom
    if not rank:
        return np.zeros(len(targets))
    # The fit of the delayed inputs took this share of a target away by luck.
    explained = np.square(targets @ memory.remainder) * (targets.shape[1] - 1) / free
    total = explained.sum(axis=1)
    luck = betaincinv(rank / 2, (free - rank) / 2, 1 - false_alarm)
    by_luck = (1 - total[:, None]).clip(0) / (free - rank)
    return np.where(total > luck, ((explained - by_luck) @ memory.shares).clip(0), 0)

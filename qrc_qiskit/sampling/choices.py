"""Windows and Trotter steps, chosen from their measured effect on the Z's."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._bisection import fewest
from .._checks import real
from .._long_work import expect, long_work
from .._progress import track
from ..errors import InputError, LimitError
from ..reservoirs import Reservoir, check_reservoir
from ..simulation import Extent, Series, Simulator, engine_name, observed
from .costs import trotter_cost, window_cost

TOLERANCE = 0.01
MAX_WINDOW = 200
MAX_TROTTER_STEPS = 1000
_DOUBLING = (*range(1, 17), 32, 64, 128, 256, 512, MAX_TROTTER_STEPS)
_WITNESSES = 16
_REVISED_EVERY = 16


def _watched(
    reservoir: Reservoir, setting: str, observables: Any, frequencies: bool
) -> Callable[[Series], np.ndarray]:
    """A function from a series to the exact values that a choice must keep in place."""
    if engine_name(reservoir) is None:
        chain = ', or the topology "chain"' * reservoir.is_affine
        raise LimitError(
            f"{reservoir.qubits} qubits are too many to measure the effect of {setting}; use "
            f"fewer{chain}. With {setting} set, Aer can run them shot by shot, which is slow "
            "enough to suit only a few steps and shots"
        )
    if observables is not None:
        values = observed(reservoir, observables)
        return lambda series: values(series)[0]
    simulator = Simulator(reservoir)
    if frequencies:
        return lambda series: simulator.laws(series)[0]
    return lambda series: simulator.z(series)[0]


@long_work()
def choose_window(
    reservoir: Reservoir,
    v: Any,
    tolerance: float = TOLERANCE,
    *,
    observables: Any = None,
    frequencies: bool = False,
) -> int:
    """The shortest window that keeps every Z within ``tolerance`` of the whole history's.

    Args:
        reservoir: Any reservoir whose parameters have values.
        v: The inputs, as ``expectations`` takes them.
        tolerance: The largest error that a value may have.
        observables: Keep these, and not the Z's, within it.
        frequencies: Keep each outcome's probability within it.

    Returns:
        The number of rows that each circuit must read.

    Raises:
        InputError: For a bad argument, or a reservoir that forgets too slowly for any window.
    """
    values = _watched(reservoir, "window", observables, frequencies)
    tolerance = real("tolerance", tolerance, 0, strict=True)
    inputs, rows, columns = Series.of(reservoir, v, 1)
    assert columns is not None
    expect(window_cost(reservoir, len(rows), columns))
    whole = values(Series(inputs, rows, None))

    def errors(steps: np.ndarray, window: int) -> np.ndarray:
        found = values(Series(inputs, rows[steps], window * columns))
        return np.abs(found - whole[steps]).max(axis=1)

    # The error need not fall steadily, so every window is tried: first on the few steps that
    # defeated shorter ones, and on all steps only if it passes there.
    witnesses = np.unique(np.linspace(0, len(rows) - 1, _WITNESSES).astype(int))
    for window in track(range(1, MAX_WINDOW + 1), "Trying windows"):
        if window % _REVISED_EVERY == 0:  # this reservoir forgets more slowly than was assumed
            expect(window_cost(reservoir, len(rows), columns, min(2 * window, MAX_WINDOW)))
        late = witnesses[witnesses >= window]
        if len(late) and errors(late, window).max() > tolerance:
            continue
        everywhere = errors(np.arange(len(rows)), window)
        if everywhere.max() <= tolerance:
            return window
        witnesses = np.sort(np.argsort(everywhere)[-_WITNESSES:])
    raise InputError(
        f"this reservoir forgets too slowly: no window up to {MAX_WINDOW} keeps every Z within "
        f"{tolerance:g} of the whole history's. Pass window yourself"
    )


@long_work()
def choose_trotter_steps(
    reservoir: Reservoir,
    v: Any,
    window: int | None = None,
    tolerance: float = TOLERANCE,
    *,
    observables: Any = None,
    frequencies: bool = False,
) -> int:
    """The fewest Trotter steps that keep every Z within ``tolerance`` of the exponential's.

    For a ``HamiltonianReservoir``, the error is taken to fall steadily from 16 steps on.

    Args:
        reservoir: A reservoir with a Hamiltonian.
        v: The inputs. They, ``tolerance``, ``observables`` and ``frequencies`` are as for
            :func:`choose_window`.
        window: How many rows each circuit reads. None compares the whole histories.

    Returns:
        The number of steps, at the reservoir's own ``trotter_order``.

    Raises:
        InputError: For a bad argument, or if no affordable number of steps is enough.
    """
    check_reservoir(reservoir)

    def values(steps: int | None) -> Callable[[Series], np.ndarray]:
        return _watched(
            reservoir.with_trotter_steps(steps), "trotter_steps", observables, frequencies
        )

    exponential = values(None)
    tolerance = real("tolerance", tolerance, 0, strict=True)
    series = Series.of(reservoir, v, window)
    expect(trotter_cost(reservoir, Extent.of(series)))
    exact = exponential(series)
    trials = [series._replace(rows=series.rows[:30])] * (len(exact) > 30) + [series]

    def is_enough(steps: int) -> bool:
        found = map(values(steps), trials)
        return all(np.abs(z - exact[: len(z)]).max() <= tolerance for z in found)

    # An exchange's trials are all quick. Other trials grow with the steps, so most are skipped.
    counts, too_few = range(1, MAX_TROTTER_STEPS + 1) if reservoir.xy else _DOUBLING, 0
    for steps in track(counts, "Trying Trotter steps"):
        if is_enough(steps):
            return fewest(is_enough, too_few, steps)
        too_few = steps
    raise InputError(
        f"{MAX_TROTTER_STEPS} Trotter steps do not keep every Z within {tolerance:g} of the exact "
        "exponential's; shorten the time, or set trotter_steps yourself"
    )


def trotterised(
    reservoir: Reservoir, v: Any, window: int | None = None, **watched: Any
) -> Reservoir:
    """The reservoir that circuits run: the same one, unless it is an exact exponential."""
    check_reservoir(reservoir)
    if reservoir.trotter_steps is not None:
        return reservoir
    return reservoir.with_trotter_steps(choose_trotter_steps(reservoir, v, window, **watched))

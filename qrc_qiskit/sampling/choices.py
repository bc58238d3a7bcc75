"""Windows and Trotter steps, chosen from their measured effect on the Z's."""

from typing import Any

import numpy as np

from .._checks import real, unit_inputs
from .._long_work import expect, long_work
from .._progress import track
from ..errors import InputError, LimitError
from ..reservoirs import Reservoir, check_reservoir
from ..simulation import Extent, Series, Simulator, engine_name
from .costs import trotter_cost, window_cost

TOLERANCE = 0.01
MAX_WINDOW = 200
MAX_TROTTER_STEPS = 1000
_WITNESSES = 16
_REVISED_EVERY = 16


def _require_measurable(reservoir: Reservoir, setting: str) -> None:
    if engine_name(reservoir) is None:
        raise LimitError(
            f"{reservoir.qubits} qubits are too many to measure the effect of {setting}; use "
            f'fewer, or the topology "chain". With {setting} set, Aer can run them shot by shot, '
            "which is slow enough to suit only a few steps and shots"
        )


@long_work()
def choose_window(reservoir: Reservoir, v: Any, tolerance: float = TOLERANCE) -> int:
    """The shortest window that keeps every Z within ``tolerance`` of the whole history's."""
    _require_measurable(reservoir, "window")
    tolerance = real("tolerance", tolerance, 0, strict=True)
    inputs, rows, columns = Series.of(v, 1)
    assert columns is not None
    expect(window_cost(reservoir, len(rows), columns))
    simulator = Simulator(reservoir)
    whole = simulator.z(Series(inputs, rows, None))

    def errors(steps: np.ndarray, window: int) -> np.ndarray:
        found = simulator.z(Series(inputs, rows[steps], window * columns))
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
    reservoir: Reservoir, v: Any, window: int | None = None, tolerance: float = TOLERANCE
) -> int:
    """The fewest Trotter steps that keep every Z within ``tolerance`` of the exponential's."""
    _require_measurable(reservoir, "trotter_steps")
    tolerance = real("tolerance", tolerance, 0, strict=True)
    series = Series.of(v, window)
    expect(trotter_cost(reservoir, Extent.of(series)))
    exact = Simulator(reservoir.with_trotter_steps(None)).z(series)
    trials = [series._replace(rows=series.rows[:30])] * (len(exact) > 30) + [series]
    for steps in range(1, MAX_TROTTER_STEPS + 1):
        simulator = Simulator(reservoir.with_trotter_steps(steps))
        found = map(simulator.z, trials)
        if all(np.abs(z - exact[: len(z)]).max() <= tolerance for z in found):
            return steps
    raise InputError(
        f"{MAX_TROTTER_STEPS} Trotter steps do not keep every Z within {tolerance:g} of the exact "
        "exponential's; shorten the time, or set trotter_steps yourself"
    )


def trotterised(reservoir: Reservoir, v: Any, window: int | None = None) -> Reservoir:
    """The reservoir that circuits run: the same one, unless it is an exact exponential."""
    check_reservoir(reservoir)
    if reservoir.trotter_steps is not None:
        return reservoir
    return reservoir.with_trotter_steps(choose_trotter_steps(reservoir, unit_inputs(v), window))

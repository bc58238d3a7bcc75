"""Short circuits for dense couplings, with angles fitted to the exact map's Z's."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from .._checks import real, whole
from .._progress import track
from ..errors import InputError
from ..reservoirs import Reservoir, check_reservoir, merged, network_gates
from ..simulation import expectations

MAX_FITTED_QUBITS = 8
_FITTED_STEPS, _CHECKED_STEPS = 120, 1000
_EVALUATIONS = 7


def fit_gates(reservoir: Reservoir, tolerance: float | None = None, seed: Any = 0) -> Reservoir:
    """The shortest swap network whose fitted angles keep every Z within ``tolerance``.

    The Z's are those of the exact exponential, on random inputs that the fit has not seen. By
    default the tolerance is the error of one second-order Trotter step. The result is another map
    with nearly the same Z's; its unitary is not close to the exponential.
    """
    check_reservoir(reservoir)
    if (ptr := reservoir.xy) is None:
        raise InputError("only a PTR's evolution can be fitted, not your own circuits")
    if ptr.has_local_fields:
        raise InputError("fitted gates hold no local fields; use Trotter steps")
    width = 1 + whole("the qubits of a fitted circuit", ptr.qubits, 1, MAX_FITTED_QUBITS)
    exact, rng = reservoir.with_trotter_steps(None), np.random.default_rng(seed)
    fitted_on, checked_on = rng.random(_FITTED_STEPS), rng.random(_CHECKED_STEPS)
    goal, truth = expectations(exact, fitted_on), expectations(exact, checked_on)

    def rebuilt(gates: Any = None) -> Reservoir:
        return reservoir.with_xy(replace(ptr, trotter_steps=1, trotter_order=2, gates=gates))

    def error(candidate: Reservoir) -> float:
        return float(np.abs(expectations(candidate, checked_on) - truth).max())

    def fitted(layers: int) -> Reservoir:
        # Going out and back returns every qubit to its place.
        sweep = network_gates(
            (ptr.couplings + ptr.couplings.T) * ptr.time / 2, range(width), layers
        )
        gates = merged([*sweep, *reversed(sweep)])

        def with_angles(angles: np.ndarray) -> Reservoir:
            return rebuilt(
                gates=[g._replace(angle=a) for g, a in zip(gates, angles.tolist(), strict=True)]
            )

        def misses(angles: np.ndarray) -> np.ndarray:
            return (expectations(with_angles(angles), fitted_on) - goal).ravel()

        return with_angles(least_squares(misses, [g.angle for g in gates], max_nfev=_EVALUATIONS).x)

    limit = error(rebuilt()) if tolerance is None else real("tolerance", tolerance, 0, strict=True)
    least = np.inf
    for layers in track(range(min(3, width), width + 1), "Fitting gates"):
        candidate = fitted(layers)
        if (least := min(least, error(candidate))) <= limit + 1e-12:
            return candidate
    if tolerance is None:
        return rebuilt()
    raise InputError(
        f"the best fitted network leaves a Z error of {least:.3g}, above {limit:g}; use "
        "Trotter steps"
    )

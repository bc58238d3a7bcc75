"""What shots, a window and a product formula add to the ideal bound. None of it is in the paper.

Each function bounds one risk's change, for a loss whose Lipschitz constant is 1.
"""

import math

import numpy as np

from .._checks import real, whole
from ..reservoirs import XYEvolution
from ..simulation import sector_unitaries
from .readout_classes import ReadoutClass


def shot_term(z_lipschitz: float, qubits: int, shots: int, radius: float = 1.0) -> float:
    """The mean effect of estimating the Z's. Mitigation widens a shot's range to ``radius``."""
    return z_lipschitz * real("radius", radius, 1) * math.sqrt(qubits / whole("shots", shots))


def shot_deviation_term(
    z_lipschitz: float, qubits: int, shots: int, steps: int, delta: float, radius: float = 1.0
) -> float:
    """How far the empirical risk's change passes :func:`shot_term`, with probability ``delta``."""
    spread = math.sqrt(
        2 * math.log(1 / real("delta", delta, 0, 1, strict=True)) / whole("steps", steps)
    )
    return shot_term(z_lipschitz, qubits, shots, radius) * spread


def product_term(readouts: ReadoutClass, shots: int, radius: float = 1.0) -> float:
    """The largest difference between a readout of unbiased products and one of plain products."""
    weights = enumerate(readouts.weight_by_degree(), start=1)
    return sum(d * (d - 1) * weight * radius**d for d, weight in weights) / whole("shots", shots)


def window_term(z_lipschitz: float, qubits: int, K: float, r: float, window: int) -> float:
    """The effect of restarting ``window`` steps back."""
    return z_lipschitz * math.sqrt(2.0 ** (qubits + 1)) * K * r ** whole("window", window)


def trotter_term(
    z_lipschitz: float, qubits: int, K: float, r: float, error: float, window: int | None
) -> float:
    """The effect of a unitary that is off by ``error`` at each step of a window, or of all time."""
    if window is None:
        return z_lipschitz * math.sqrt(2.0 ** (qubits + 1)) * K * error / (1 - r)
    return z_lipschitz * 2 * math.sqrt(qubits) * window * error


def trotter_error(exact: XYEvolution, formula: XYEvolution) -> float:
    """The operator norm of the difference between two reservoirs' unitaries, without the field."""
    pairs = zip(sector_unitaries(exact), sector_unitaries(formula), strict=True)
    return max(float(np.linalg.norm(first - second, 2)) for first, second in pairs)

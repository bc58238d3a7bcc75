"""Upper confidence bounds on a mean of bounded losses."""

import math
from typing import Any

import numpy as np
from scipy.optimize import brentq

from .._checks import finite_array, real, whole
from ..errors import InputError

# A bet near 1 is best when losses lie far below their cap, as a useful predictor's do. The small
# ones take over when the losses vary widely, or often reach the cap.
BETS = np.array([0.995, 0.7, 0.4, 0.2, 0.1, 0.05, 0.02, 0.005])
WEIGHTS = np.array([0.72, 0.1, 0.06, 0.04, 0.03, 0.02, 0.02, 0.01])
_PRECISION = 1e-13


def betting_bound(losses: Any, cap: float = 1.0, delta: float = 0.05, gap: int = 1) -> float:
    """Bound the average expected loss of any series of losses between 0 and ``cap``.

    Let ``x[t]`` be a loss over the cap, and ``mu[t]`` its expectation given all that has happened
    up to step ``t - gap``. With probability ``1 - delta``, the average of the ``mu[t]`` is below
    the mu at which

        sum_k p_k prod_t ((1 - b_k x[t]) / (1 - b_k mu)) ** (1 / gap) = 1 / delta,

    for fixed bets b and weights p. The losses need be neither independent nor stationary.

    Args:
        losses: One for each step, in time order.
        cap: The largest possible loss. It must be fixed before the losses are seen.
        delta: The probability that the bound fails.
        gap: If losses so many steps apart are independent, the bound is one on their plain mean.

    Returns:
        The bound, in the units of the losses. It is at most ``cap``.

    Raises:
        InputError: If there are no losses, or one lies outside ``[0, cap]``.
    """
    cap, delta = real("cap", cap, 0, strict=True), real("delta", delta, 0, 1, strict=True)
    shares, gap = finite_array("losses", losses).ravel() / cap, whole("gap", gap)
    if not len(shares) or shares.min() < 0 or shares.max() > 1:
        raise InputError(f"give at least one loss, and only losses from 0 to the cap, {cap:g}")
    log_gains = np.array([np.log1p(-bet * shares).sum() for bet in BETS])

    def excess(mean: float) -> float:
        log_wealth = (log_gains - len(shares) * np.log1p(-BETS * mean)) / gap
        return float(np.logaddexp.reduce(log_wealth + np.log(WEIGHTS)) + math.log(delta))

    if excess(1.0) <= 0:
        return cap
    return cap * min(1.0, brentq(excess, 0.0, 1.0, xtol=_PRECISION) + _PRECISION)


def holdout_bound(
    mean: float,
    variance: float,
    count: int,
    largest: float,
    delta: float = 0.05,
    target_error: float = 0.0,
) -> float:
    """Maurer and Pontil's bound from ``count`` i.i.d. losses in ``[0, largest]``.

    It needs only their mean and variance, as a paper reports them; with the losses themselves,
    :func:`betting_bound` is usually tighter. ``target_error`` is how far each loss may lie from one
    that is independent of the others.
    """
    count, t = whole("count", count, 2), math.log(2 / real("delta", delta, 0, 1, strict=True))
    spread = math.sqrt(2 * real("variance", variance, 0) * t / count)
    swap = real("target_error", target_error, 0) * (2 + math.sqrt(2 * t / (count - 1)))
    return real("mean", mean, 0, largest) + spread + 7 * largest * t / (3 * (count - 1)) + swap

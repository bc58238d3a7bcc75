"""Feeding predictions back as inputs, within limits that keep the loop from running away."""

from collections.abc import Callable

import numpy as np

from .._progress import track
from .design import Scaler
from .framing import Framing

_MARGIN = 0.5  # of the history's range
_SPEED = 4  # times the pace at which that range has been widening
_SHORT_HISTORY = 19  # rows after the first; no series that is fitted is so short
_LARGEST_LOGARITHM = 230  # of a number that can still be squared

Limits = tuple[np.ndarray, np.ndarray]


def limits_of_loop(
    series: np.ndarray, origins: np.ndarray, steps: int, scaler: Scaler, framing: Framing | None
) -> Limits:
    """The least and the greatest value that a closed loop may take after each origin.

    A polynomial that is fed its own output can grow without end. The loop may therefore leave the
    range of the rows up to its origin by half that range, and go on from there at four times the
    pace at which the range widened over the later half of those rows. That leaves room for a trend,
    and none for an explosion. Growth is limited in the logarithm.

    Returns:
        Two arrays of shape ``(origins, steps, outputs)``.
    """
    reads = framing.form.reads if framing else "level"
    values = np.log(series.clip(1e-100)) if reads == "growth" else series
    lows, highs = np.minimum.accumulate(values), np.maximum.accumulate(values)
    ranges = highs - lows
    pace = _SPEED * (ranges[origins] - ranges[origins // 2]) / (origins // 2 + 1)[:, None]
    low, high = lows[origins], highs[origins]
    # A short history says little, so the inputs of training count too.
    if reads == "level":
        low, high = np.minimum(low, scaler.low), np.maximum(high, scaler.high)
    else:
        largest_change = np.abs([scaler.low, scaler.high]).max(axis=0)
        pace = np.maximum(pace, (origins < _SHORT_HISTORY)[:, None] * largest_change)
    room = _MARGIN * (high - low)[:, None] + np.arange(1, steps + 1)[:, None] * pace[:, None]
    outputs = framing.outputs if framing else None
    least, greatest = (low[:, None] - room)[..., :outputs], (high[:, None] + room)[..., :outputs]
    if reads == "growth":
        return np.exp(least), np.exp(greatest.clip(None, _LARGEST_LOGARITHM))
    return least, greatest


def runaway_notes(is_held: np.ndarray) -> list[str]:
    """A warning if any step of a closed loop was held at its limit."""
    return bool(is_held.any()) * [
        f"The closed loop ran away at step {is_held.argmax() + 1}, and was held near the range of "
        "its history. Do not rely on it from there on."
    ]


def closed_loop(
    recent: np.ndarray,
    predict: Callable[[np.ndarray, int], np.ndarray],
    memory: int,
    limits: Limits,
) -> np.ndarray:
    """Continue several histories side by side, for as many steps as the ``limits`` cover.

    Args:
        recent: The last rows of each history, ``(origins, rows, columns)``.
        predict: Gives the next values from such rows and the number of steps already taken.
        memory: How many rows ``predict`` needs.
        limits: From :func:`limits_of_loop`.

    Returns:
        ``(origins, steps, outputs)``. Only a single step may have fewer outputs than columns.
    """
    least, greatest = limits
    (origins, steps, outputs), known = least.shape, recent.shape[1]
    rows = np.concatenate([recent, np.empty((origins, steps, recent.shape[2]))], axis=1)
    for step in track(range(steps), "Generating"):
        end = known + step
        values = predict(rows[:, max(0, end - memory) : end], step)
        rows[:, end, :outputs] = values.clip(least[:, step], greatest[:, step])
    return rows[:, known:, :outputs]

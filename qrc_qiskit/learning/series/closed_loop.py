"""Feeding predictions back as inputs, within limits that keep the loop from running away."""

from collections.abc import Callable

import numpy as np

from ..._progress import track
from .framing import Framing
from .scaling import Scaler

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
    series: np.ndarray,
    inputs: np.ndarray,
    origins: np.ndarray,
    read: Callable[[np.ndarray, int], np.ndarray],
    window: int,
    framing: Framing | None,
    limits: Limits,
) -> np.ndarray:
    """Continue a series from several origins side by side, for as many steps as ``limits`` cover.

    Args:
        series: Its known rows, without gaps.
        inputs: What the model reads at each of them.
        origins: The last known row of each loop, ascending.
        read: Gives the readout's outputs from each loop's latest inputs, and the steps taken.
        window: How many of those inputs ``read`` needs.
        framing: How the series is read. None feeds the outputs back as they are.
        limits: From :func:`limits_of_loop`.

    Returns:
        ``(origins, steps, outputs)``. Only a single step may have fewer outputs than columns.
    """
    least, greatest = limits
    (_, steps, outputs), lookback = least.shape, framing.lookback if framing else 1

    def with_room(table: np.ndarray, count: int) -> np.ndarray:
        rows = origins[:, None] + np.arange(1 - min(count, origins[-1] + 1), steps + 1)
        return table[rows.clip(0, len(table) - 1)]

    def latest(table: np.ndarray, count: int, step: int) -> np.ndarray:
        return table[:, : step - steps][:, -count:]

    values, readable = with_room(series[:, :outputs], lookback), with_room(inputs, window)
    for step in track(range(steps), "Generating"):
        new = read(latest(readable, window, step), step)
        if framing is not None:
            recent = latest(values, lookback, step)
            expected = framing.base.following(recent)
            new = framing.combined(new, expected, framing.rule.following(recent), recent[:, -1])
        values[:, step - steps] = new = new.clip(least[:, step], greatest[:, step])
        readable[:, step - steps, :outputs] = framing.reading(expected, new) if framing else new
    return values[:, -steps:]

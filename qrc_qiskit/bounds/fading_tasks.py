"""How far apart two steps of a task must be for their losses to be nearly independent."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..data import parse_task
from ..errors import InputError
from .assumptions import NARMA2_RANGE

_GRID, _FOLLOWED_STEPS = 128, 40
_NEGLIGIBLE = 1e-5  # of the targets' range


@dataclass(frozen=True)
class TaskMemory:
    """What is known of a task whose inputs are i.i.d.

    Attributes:
        target_range: The lowest and the highest target.
        reaches: Entry g bounds the mean distance between the targets of two series that share
            their last g inputs, whatever came before. The last entry holds for any larger g too.
        ceilings: Levels that the target rarely passes, each with a bound on its mean excess.
    """

    target_range: tuple[float, float]
    reaches: tuple[float, ...]
    ceilings: tuple[tuple[float, float], ...] = ()

    def reach(self, gap: int) -> float:
        """How far the inputs before the last ``gap`` can move the target, on average."""
        return self.reaches[min(gap, len(self.reaches) - 1)]

    def independent_gap(self, memory: int) -> int:
        """The steps after which a predictor with this memory, and the target, have forgotten."""
        is_forgotten = np.array(self.reaches) <= _NEGLIGIBLE * np.ptp(self.target_range)
        return max(memory, int(is_forgotten.argmax()))


def task_memory(task: str) -> TaskMemory | None:
    """That of NARMA2, a delay or a parity. None is proven for any other task."""
    if not isinstance(task, str):
        raise InputError(f'task must be a name, such as "narma2"; got a {type(task).__name__}')
    family, order = parse_task(task)
    if (family, order) == ("narma", 2):
        return _narma2()
    if family in ("delay", "parity"):
        return TaskMemory((0.0, 1.0), (*[1.0] * (order + (family == "delay")), 0.0))
    return None


@cache
def _narma2() -> TaskMemory:
    """Follow means backwards over a grid of the last two targets, and read them at the top.

    A later target is a polynomial with positive coefficients in that state, so it grows with the
    state, and so do its slopes. Rounding each state up keeps every mean an upper bound.
    """
    low, high = NARMA2_RANGE
    grid = np.linspace(low, high, _GRID)
    last, before = grid[:, None], grid[None, :]
    # chances[a, b, c] is that of going on to the target c, rounded up, after the targets a and b.
    drives = grid - (0.4 * last * (1 + before))[..., None] - 0.1
    chances = np.diff((2 * np.cbrt(drives / 0.6)).clip(0, 1)[..., :-1], prepend=0, append=1)

    def one_step_earlier(values: np.ndarray) -> np.ndarray:
        return np.einsum("abc,ca...->ab...", chances, values, optimize=True)

    slope_in_last, slope_in_before, reaches = np.ones((_GRID, _GRID)), np.zeros((_GRID, _GRID)), []
    levels = grid[_GRID * 3 // 8 : _GRID * 3 // 4 : 4]
    excess = (last[..., None] - levels).clip(0).repeat(_GRID, axis=1)
    for _ in range(_FOLLOWED_STEPS):
        reaches.append(float((high - low) * (slope_in_last[-1, -1] + slope_in_before[-1, -1])))
        through_next, direct = one_step_earlier(slope_in_last), one_step_earlier(slope_in_before)
        slope_in_last = through_next * 0.4 * (1 + before) + direct
        slope_in_before, excess = through_next * 0.4 * last, one_step_earlier(excess)
    ceilings = zip(levels.tolist(), excess[-1, -1].tolist(), strict=True)
    return TaskMemory(NARMA2_RANGE, tuple(reaches), tuple(ceilings))

"""Benchmark tasks with generators."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy.integrate import odeint
lazy from scipy.signal import lfilter

from .._checks import require_memory, suggestion, whole
from ..errors import InputError

TASKS = (
    *("narma2", "narma10", "mackey_glass", "lorenz", "henon"),
    *("delay3", "parity2", "channel", "ar1", "ma2"),
)
AR_COEFFICIENT = 0.5
_SETTLING = 200  # steps dropped, so that a series is stationary from its first


@dataclass(frozen=True, eq=False)
class Task:
    """``targets[t]`` is to be predicted after ``inputs[t]``.

    Attributes:
        input_range: The limits of the inputs, where the generator fixes them.
        forecast: Whether each target is the next input.
    """

    name: str
    inputs: np.ndarray
    targets: np.ndarray
    input_range: tuple[float, float] | None = None
    forecast: bool = False


def parse_task(name: str) -> tuple[str, int]:
    """A task's family and its order, such as ``("narma", 10)``; 0 for a family without orders."""
    plain = re.sub(r"[-_ ]", "", str(name).lower()).replace("é", "e")
    if match := re.fullmatch(r"(narma|delay|parity|ma)(\d+)", plain):
        least = {"narma": 2, "delay": 0}.get(match[1], 1)
        return match[1], whole(f"the order of {match[1]}", int(match[2]), least, _SETTLING)
    if plain not in ("mackeyglass", "lorenz", "henon", "channel", "ar1"):
        raise InputError(f"unknown task {name!r:.60}; {suggestion(name, TASKS)}")
    return plain, 0


def make_task(name: str, steps: int = 3000, seed: Any = 0) -> Task:
    """Generate a task: see ``TASKS``. NARMA, delay, parity and moving averages take any order."""
    family, order = parse_task(name)
    require_memory("this task", 100 * whole("steps", steps))
    # A stream of its own, since a job's seed also draws the couplings.
    rng, total = np.random.default_rng(seed).spawn(1)[0], steps + _SETTLING
    if family in _SERIES:
        series = _SERIES[family](total + 1, order, rng)[_SETTLING:]
        limits = (0.0, 1.0) if family in ("ar1", "ma") else None
        return Task(name, series[:-1], series[1:], limits, forecast=True)
    inputs, targets, limits = _DRIVEN[family](total, order, rng)
    return Task(name, inputs[_SETTLING:], targets[_SETTLING:], limits)


Driven = tuple[np.ndarray, np.ndarray, tuple[float, float] | None]


def _narma(steps: int, order: int, rng: np.random.Generator) -> Driven:
    inputs = rng.uniform(0, 0.5, steps)
    y = [0.0] * order
    if order == 2:
        for drive in (0.6 * inputs**3 + 0.1).tolist():
            y.append(0.4 * y[-1] + 0.4 * y[-1] * y[-2] + drive)
    else:
        # The usual recursion diverges now and then at order 10, and always at high orders.
        feedback = min(0.05, 0.5 / order)
        for drive in (1.5 * np.roll(inputs, order - 1) * inputs + 0.1).tolist():
            y.append(min(1.0, y[-1] * (0.3 + feedback * sum(y[-order:])) + drive))
    return inputs, np.array(y[order:]), (0.0, 0.5)


def _delay(steps: int, order: int, rng: np.random.Generator) -> Driven:
    inputs = rng.random(steps)
    return inputs, np.roll(inputs, order), (0.0, 1.0)


def _parity(steps: int, order: int, rng: np.random.Generator) -> Driven:
    bits = (rng.random(steps) < 0.5).astype(float)
    return bits, np.convolve(bits, np.ones(order))[:steps] % 2, (0.0, 1.0)


def _channel(steps: int, order: int, rng: np.random.Generator) -> Driven:
    """Jaeger and Haas's wireless channel at 24 dB. The target is the symbol sent two steps ago."""
    symbols = rng.choice([-3.0, -1.0, 1.0, 3.0], steps + 2)
    echoes = [0.08, -0.12, 1, 0.18, -0.1, 0.091, -0.05, 0.04, 0.03, 0.01]
    mixed = np.convolve(symbols, echoes)[2 : steps + 2]
    noise = rng.normal(0, np.sqrt(5 * np.dot(echoes, echoes)) * 10 ** (-24 / 20), steps)
    return mixed + 0.036 * mixed**2 - 0.011 * mixed**3 + noise, np.roll(symbols, 2)[:steps], None


def _autoregressive(steps: int, order: int, rng: np.random.Generator) -> np.ndarray:
    return lfilter([1 - AR_COEFFICIENT], [1, -AR_COEFFICIENT], rng.random(steps))


def _moving_average(steps: int, order: int, rng: np.random.Generator) -> np.ndarray:
    return np.convolve(rng.random(steps), np.full(order + 1, 1 / (order + 1)))[:steps]


def _henon(steps: int, order: int, rng: np.random.Generator) -> np.ndarray:
    x = rng.uniform(0, 0.1, 2).tolist()
    while len(x) < steps:
        x.append(1 - 1.4 * x[-1] ** 2 + 0.3 * x[-2])
    return np.array(x)


def _lorenz(steps: int, order: int, rng: np.random.Generator) -> np.ndarray:
    """The x coordinate, every 0.1 time units."""

    def slope(point: np.ndarray, time: float) -> tuple[float, float, float]:
        x, y, z = point.tolist()
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    return odeint(slope, rng.normal(size=3) + np.array([1, 1, 25]), 0.1 * np.arange(steps))[:, 0]


def _mackey_glass(steps: int, order: int, rng: np.random.Generator) -> np.ndarray:
    """Delay 17, every 6 time units. Within one delay the equation is linear, and is a filter."""
    step, stride = 0.1, 60
    decay, block = np.exp(-0.1 * step), 1.2 + rng.normal(0, 0.05) + np.zeros(171)
    kept, done = [], 0
    while done < steps * stride:
        drive = 0.2 * block / (1 + block**10)
        pushes = np.concatenate([block[-1:], step / 2 * (decay * drive[:-1] + drive[1:])])
        block = lfilter([1], [1, -decay], pushes)
        kept.append(block[-done % stride : -1 : stride].copy())
        done += len(block) - 1
    return np.concatenate(kept)[:steps]


_DRIVEN: dict[str, Callable[..., Driven]] = {
    "narma": _narma,
    "delay": _delay,
    "parity": _parity,
    "channel": _channel,
}
_SERIES: dict[str, Callable[..., np.ndarray]] = {
    "ar1": _autoregressive,
    "ma": _moving_average,
    "henon": _henon,
    "lorenz": _lorenz,
    "mackeyglass": _mackey_glass,
}

"""Running any engine over a series: the whole history, or a window before each row."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._progress import track
from .engine import Engine

_SEAM_ERROR = 1e-11  # shared among all the seams of a series
_CHECK_EVERY = 16
_LONGEST_TABULATED = 14

Step = Callable[[Any, np.ndarray, float], tuple[Any, np.ndarray]]


@dataclass(frozen=True)
class Dynamics:
    """An engine, and optionally a ``probe`` that replaces the last step before each measurement."""

    engine: Engine
    probe: Engine | None = None

    @cached_property
    def _tuned(self) -> "Dynamics":
        return Dynamics(self.engine.tuned(), self.probe and self.probe.tuned())

    def dephased(self) -> "Dynamics":
        """The same steps, each followed by a Z measurement whose result is thrown away."""
        return Dynamics(self.engine.dephased(), self.probe and self.probe.dephased())

    def outputs(
        self, inputs: np.ndarray, rows: np.ndarray, window: int | None, table: np.ndarray | None
    ) -> np.ndarray:
        """``table @ law`` after each input in ``rows`` (ascending); the law itself without one."""
        complete = len(rows) if window is None else int(np.searchsorted(rows, window))
        early, late = rows[:complete], rows[complete:]
        history = early[-1] + 1 if complete else 0
        width = 2**self.engine.qubits if table is None else len(table)
        size = len(self.engine.start)
        tabulate = window is not None and worth_tabulating(size, len(late), window, width)
        work = history + (2 << (window or 0) if tabulate else len(late) * (window or 0))
        run = self._tuned if work >= self.engine.tuned_after else self
        parts = []
        if complete:
            whole = run._whole_history(self.engine.weights(inputs[:history]), table)
            parts.append(whole if complete == history else whole[early])
        if window is not None and len(late):
            first = late[0] + 1 - window
            weights = self.engine.weights(inputs[first : late[-1] + 1])
            method = run._tabulated if tabulate else run._windows
            parts.append(method(weights, late - first, window, table))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _tabulated(
        self, inputs: np.ndarray, rows: np.ndarray, window: int, table: np.ndarray | None
    ) -> np.ndarray:
        """The output is affine in each input, so the windows of 0s and 1s determine all others."""
        engine, last = self.engine, self.probe or self.engine
        read = last.reader(table)

        def corners(vectors: np.ndarray, steps: int) -> np.ndarray:
            if vectors.shape[1] > max(1, engine.lanes // 2):
                return np.hstack([corners(half, steps) for half in np.hsplit(vectors, 2)])
            both, ends = vectors.repeat(2, axis=1), np.tile([0.0, 1.0], vectors.shape[1])
            if steps == 1:
                return read(last.advance(last.load(both), ends))
            return corners(engine.store(engine.advance(engine.load(both), ends)), steps - 1)

        outputs, parts = corners(self._starts(1), window), []
        for block in np.array_split(rows, 1 + (len(rows) << window) // 2**17):
            weights = np.ones((2**window, len(block)))
            for age in range(window):
                low, high = weights[: 1 << age], weights[1 << age : 2 << age]
                np.multiply(low, inputs[block - age], out=high)
                low -= high
            parts.append((outputs @ weights).T)
        return np.concatenate(parts)

    def _handed_over(self, states: Any) -> Any:
        """The engine's states in the probe's layout."""
        return states if self.probe is None else self.probe.load(self.engine.store(states))

    def _starts(self, lanes: int) -> np.ndarray:
        return np.repeat(self.engine.start[:, None], lanes, axis=1)

    def _windows(
        self, inputs: np.ndarray, rows: np.ndarray, window: int, table: np.ndarray | None
    ) -> np.ndarray:
        engine, last = self.engine, self.probe or self.engine
        read, parts = last.reader(table), []
        for first in track(range(0, len(rows), engine.lanes), "Simulating windows"):
            ends = rows[first : first + engine.lanes]
            states = engine.load(self._starts(len(ends)))
            for age in range(window - 1, 0, -1):
                states = engine.advance(states, inputs[ends - age])
            parts.append(read(last.advance(self._handed_over(states), inputs[ends])).T)
        return np.concatenate(parts)

    def _whole_history(self, inputs: np.ndarray, table: np.ndarray | None) -> np.ndarray:
        engine, probe = self.engine, self.probe
        read = (probe or engine).reader(table)

        def step(states: Any, column: np.ndarray, trace: float) -> tuple[Any, np.ndarray]:
            following = engine.advance(states, column, trace)
            seen = probe.advance(self._handed_over(states), column, trace) if probe else following
            return following, read(seen)

        width = 2**engine.qubits if table is None else len(table)
        lanes = max(1, min(engine.lanes, len(inputs) // (engine.stretch * engine.qubits)))
        while (result := self._stretches(inputs, step, width, lanes)) is None:
            lanes = max(1, lanes // 32)
        return result

    def _stretches(
        self, inputs: np.ndarray, step: Step, width: int, lanes: int
    ) -> np.ndarray | None:
        """Advance ``lanes`` stretches of the series side by side, then repair their seams.

        Each stretch begins from a guess. The step is linear, so the guess's error can be carried
        through the stretch and added to its outputs. Channels never increase the trace norm, so an
        error below the tolerance stays there. None means that errors fade too slowly for this many
        lanes; one lane has no seams and always succeeds.
        """
        engine = self.engine
        tolerance = _SEAM_ERROR / max(lanes, 50)
        length = -(-len(inputs) // lanes)
        padded = np.zeros(lanes * length)
        padded[: len(inputs)] = inputs
        columns = np.ascontiguousarray(padded.reshape(lanes, length).T)
        outputs = np.empty((length, width, lanes))
        states = engine.load(self._starts(lanes))
        for time in track(range(length), "Simulating"):
            states, outputs[time] = step(states, columns[time], 1.0)

        errors = engine.store(states) - engine.start[:, None] if lanes > 1 else np.zeros((1, 1))
        while (size := _largest_norm(errors[:, :-1])) > tolerance:
            errors = np.roll(errors, 1, axis=1)
            errors[:, 0] = 0
            # Rounding leaves a little trace, which would never fade.
            errors -= np.outer(engine.start, engine.trace_row @ errors)
            states = engine.load(errors)
            for time in range(length):
                states, correction = step(states, columns[time], 0.0)
                outputs[time] += correction
                if time % _CHECK_EVERY == 0 and (_largest_norm(engine.store(states)) < tolerance):
                    break
            errors = engine.store(states)
            if _largest_norm(errors[:, :-1]) > max(size / 30, tolerance):
                return None
        return outputs.transpose(2, 0, 1).reshape(-1, width)[: len(inputs)]


def worth_tabulating(size: int, rows: int, window: int, width: int) -> bool:
    """Whether a window's corners are quicker than its rows, for states of ``size`` numbers."""
    if window > _LONGEST_TABULATED:
        return False
    step = size * min(4 * size, 1000)  # rough operation counts
    return 2**window * (4 * step + rows * (2 * width + 60)) + 3e6 < rows * window * step


def _largest_norm(vectors: np.ndarray) -> float:
    return float(np.sqrt(np.einsum("ij,ij->j", vectors, vectors).max(initial=0.0)))

"""Running any engine over a series: the whole history, or a window before each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._progress import track
from .engine import Engine, Stepper

_SEAM_ERROR = 1e-11  # shared among all the seams of a series
_CHECK_EVERY = 16
_LONGEST_TABULATED = 14


@dataclass(frozen=True)
class Dynamics:
    """An engine, and optionally a ``probe`` that replaces the last step before each measurement."""

    engine: Engine
    probe: Engine | None = None

    def dephased(self) -> Dynamics:
        """The same steps, each followed by a Z measurement whose result is thrown away."""
        return Dynamics(self.engine.dephased(), self.probe and self.probe.dephased())

    def outputs(
        self,
        inputs: np.ndarray,
        rows: np.ndarray,
        window: int | None,
        table: Any,
        *,
        are_angles: bool = False,
    ) -> np.ndarray:
        """``table @ law`` after each input in ``rows`` (ascending); the law itself without one."""
        complete = len(rows) if window is None else int(np.searchsorted(rows, window))
        early, late, engine = rows[:complete], rows[complete:], self.engine
        history = int(early[-1]) + 1 if complete else 0
        first = 0 if complete or window is None else late[0] + 1 - window
        weights = (engine.weights_of_angles if are_angles else engine.weights)(
            inputs[first : rows[-1] + 1]
        )
        tabulate = engine.is_affine and window is not None
        if tabulate:
            width = 2**engine.qubits if table is None else len(table)
            tabulate = worth_tabulating(len(engine.start), len(late), window or 0, width)
        steps = history + (2 << (window or 0) if tabulate else len(late) * (window or 0))
        work = weights, steps, history + len(late), table
        run = Dynamics(engine.suited(*work), self.probe and self.probe.suited(*work))
        parts = []
        if complete:
            whole = run._whole_history(weights[:history], table)
            parts.append(whole if complete == history else whole[early])
        if window is not None and len(late):
            method = run._tabulated if tabulate else run._windows
            parts.append(method(weights, late - first, window, table))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _tabulated(
        self, inputs: np.ndarray, rows: np.ndarray, window: int, table: np.ndarray | None
    ) -> np.ndarray:
        """The output is affine in each input, so the windows of 0s and 1s determine all others."""
        engine, last = self.engine, self.probe or self.engine
        read = last.stepper(table)

        def corners(vectors: np.ndarray, steps: int) -> np.ndarray:
            if vectors.shape[1] > max(1, engine.lanes // 2):
                return np.hstack([corners(half, steps) for half in np.hsplit(vectors, 2)])
            both, ends = vectors.repeat(2, axis=1), np.tile([0.0, 1.0], vectors.shape[1])
            if steps == 1:
                return read(last.load(both), ends, 1.0)[1]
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
        read, parts = last.stepper(table), []
        for first in track(range(0, len(rows), engine.lanes), "Simulating windows"):
            ends = rows[first : first + engine.lanes]
            states = engine.load(self._starts(len(ends)))
            for age in range(window - 1, 0, -1):
                states = engine.advance(states, inputs[ends - age])
            parts.append(read(self._handed_over(states), inputs[ends], 1.0)[1].T)
        return np.concatenate(parts)

    def _whole_history(self, inputs: np.ndarray, table: np.ndarray | None) -> np.ndarray:
        engine, probe = self.engine, self.probe
        read = (probe or engine).stepper(table)

        def probed(states: Any, column: np.ndarray, trace: float) -> tuple[Any, np.ndarray]:
            seen = read(self._handed_over(states), column, trace)[1]
            return engine.advance(states, column, trace), seen

        step = probed if probe else read
        lanes = max(1, min(engine.lanes, len(inputs) // (engine.stretch * max(1, engine.qubits))))
        while (result := self._stretches(inputs, step, lanes)) is None:
            lanes = max(1, lanes // 32)
        return result

    def _stretches(self, inputs: np.ndarray, step: Stepper, lanes: int) -> np.ndarray | None:
        """Advance ``lanes`` stretches of the series side by side, then repair their seams.

        Each stretch begins from a guess. The step is linear, so the guess's error can be carried
        through the stretch and added to its outputs. Channels never increase the trace norm, so an
        error below the tolerance stays there. None means that errors fade too slowly for this many
        lanes; one lane has no seams and always succeeds.
        """
        engine = self.engine
        tolerance = _SEAM_ERROR / max(lanes, 50)
        length = -(-len(inputs) // lanes)
        padded = np.resize(inputs, (lanes, length, *inputs.shape[1:]))
        columns = np.ascontiguousarray(padded.swapaxes(0, 1))
        del padded
        states, first = step(engine.load(self._starts(lanes)), columns[0], 1.0)
        outputs = np.empty((length, *first.shape))
        outputs[0] = first
        for time in track(range(1, length), "Simulating"):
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
        return outputs.transpose(2, 0, 1).reshape(-1, len(first))[: len(inputs)]


def worth_tabulating(size: int, rows: int, window: int, width: int) -> bool:
    """Whether a window's corners are quicker than its rows, for states of ``size`` numbers."""
    if window > _LONGEST_TABULATED:
        return False
    step = size * min(4 * size, 1000)  # rough operation counts
    return 2**window * (4 * step + rows * (2 * width + 60)) + 3e6 < rows * window * step


def _largest_norm(vectors: np.ndarray) -> float:
    return float(np.sqrt(np.einsum("ij,ij->j", vectors, vectors).max(initial=0.0)))

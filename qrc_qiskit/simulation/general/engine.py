"""Stepping with any maps, each in whichever form is quickest for the work at hand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ..engine import Engine, Stepper
from .maps import StateMap, Tabulated

Form = Callable[[np.ndarray, np.ndarray], np.ndarray]
Tables = Sequence[np.ndarray | None]
_NUMBERS_IN_CACHE = 2**18


@dataclass(frozen=True)
class Space:
    """The coordinates of the states.

    Attributes:
        start: The initial state.
        trace_row: Gives a state's trace.
        classical: Which coordinates survive a measurement of every qubit in Z.
        bit_strings: Gives the states of some outcomes of that measurement, as columns.
        qubits: The number of qubits that hold the state.
    """

    start: np.ndarray
    trace_row: np.ndarray
    classical: np.ndarray
    bit_strings: Callable[[np.ndarray], np.ndarray]
    qubits: int


@dataclass(frozen=True)
class _Forms:
    """How the step and its readings are computed. ``both`` gives the two from one product."""

    seconds: float
    scratch: float
    step: Form
    both: Form
    is_tabulated: bool = False


@dataclass(eq=False)
class GeneralEngine(Engine):
    """Any step, and any number of readings of it. The outputs are those of each reading in turn.

    Attributes:
        name: What reports call it.
        space: The coordinates of the states.
        step: From one state to the next.
        readings: Each gives the probabilities of its outcomes, from the state before the last step.
        encode: Gives the angles for some inputs.
        alpha: The probability of returning to the initial state.
        idle_laws: With ``alpha``, each reading's probabilities in that state.
        joint: Gives the step's result with the only reading's below it, if the two share work.
        is_dephased: Whether all the qubits are measured between one step and the next.
    """

    name: str
    space: Space
    step: StateMap
    readings: Sequence[StateMap]
    encode: Callable[[np.ndarray], np.ndarray]
    alpha: float = 0.0
    idle_laws: Sequence[np.ndarray] = ()
    joint: StateMap | None = None
    is_dephased: bool = False
    forms: _Forms | None = None
    _prepared: dict[bytes, tuple[np.ndarray, int, _Forms]] = field(default_factory=dict)

    is_affine = False

    def __post_init__(self) -> None:
        self.qubits, self.trace_row = self.space.qubits, self.space.trace_row
        self.start = (
            self.space.start * self.space.classical if self.is_dephased else self.space.start
        )
        scratch = self.forms.scratch if self.forms else self.step.scratch
        self.lanes = int(np.clip(_NUMBERS_IN_CACHE // scratch, 1, 1024))
        if self.forms and self.forms.is_tabulated:
            self.lanes = max(self.lanes, 256)  # so that the matrices are read once for many states

    def weights(self, inputs: np.ndarray) -> np.ndarray:
        return self.encode(inputs)

    def weights_of_angles(self, angles: np.ndarray) -> np.ndarray:
        return angles

    def basis_states(self, outcomes: np.ndarray) -> np.ndarray:
        return self.space.bit_strings(outcomes)

    def dephased(self) -> Engine:
        return replace(self, is_dephased=True)

    def _tables(self, table: Any) -> Tables:
        return table if isinstance(table, list) else [table] * len(self.readings)

    def suited(self, weights: np.ndarray, steps: int, rows: int, table: Any) -> Engine:
        """Forms are kept while the angles stay within their limits, as they do in a closed loop."""
        tables = self._tables(table)
        key = b"|".join(b"" if one is None else one.tobytes() for one in tables)
        limits = np.array([weights.min(axis=0), weights.max(axis=0)])
        known, done, forms = self._prepared.get(key, (limits, 0, None))
        is_within = (limits[0] >= known[0]).all() and (limits[1] <= known[1]).all()
        # Many small calls repay a table too, so the choice is made again as their work doubles.
        if forms is None or not is_within or (done + steps).bit_length() > done.bit_length():
            limits = np.array([np.minimum(limits[0], known[0]), np.maximum(limits[1], known[1])])
            if forms is None or not is_within or not forms.is_tabulated:
                factor = 1 + done // steps
                known = limits + (not is_within) * np.ptp(limits, axis=0) * [[-0.1], [0.1]]
                work = known, factor * steps, factor * rows
                forms = quickest_forms(self.step, self.readings, tables, *work, self.joint)
        self._prepared[key] = known, done + steps, forms
        return replace(self, forms=forms)

    def advance(self, states: np.ndarray, inputs: np.ndarray, trace: Any = 1.0) -> np.ndarray:
        return self._finished((self.forms.step if self.forms else self.step)(states, inputs), trace)

    def _finished(self, states: np.ndarray, trace: Any) -> np.ndarray:
        if self.is_dephased:
            states *= self.space.classical[:, None]
        if self.alpha:
            states = (1 - self.alpha) * states + self.alpha * trace * self.start[:, None]
        # Rounding would make the trace drift over a long series, and no step would forget that.
        states[0] += (trace - self.trace_row @ states) / self.trace_row[0]
        return states

    def stepper(self, table: Any) -> Stepper:
        assert self.forms is not None
        both, size = self.forms.both, len(self.start)
        pairs = zip(self._tables(table), self.idle_laws, strict=False)
        idle = [law if one is None else one @ law for one, law in pairs]

        def step(
            states: np.ndarray, angles: np.ndarray, trace: float
        ) -> tuple[np.ndarray, np.ndarray]:
            found = both(states, angles)
            outputs = found[size:]
            if self.alpha:
                outputs = (1 - self.alpha) * outputs + self.alpha * trace * np.concatenate(idle)[
                    :, None
                ]
            return self._finished(found[:size], trace), outputs

        return step


def quickest_forms(
    step: StateMap,
    readings: Sequence[StateMap],
    tables: Tables,
    limits: np.ndarray,
    steps: int,
    rows: int,
    joint: StateMap | None = None,
) -> _Forms:
    """The forms for so many steps, of which ``rows`` are read, with angles within ``limits``."""
    direct = [one.for_lanes(rows, limits) for one in readings]
    pulled_back = Tabulated(readings, tables, limits)
    stepping, advance = step.for_lanes(steps, limits)
    reading = min(pulled_back.seconds(rows), sum(seconds for seconds, _ in direct))

    is_pulled_back = reading == pulled_back.seconds(rows)

    def both(states: np.ndarray, angles: np.ndarray) -> np.ndarray:
        if is_pulled_back:
            return np.vstack([advance(states, angles), pulled_back(states, angles)])
        laws = (one(states, angles) for _, one in direct)
        read = (
            law if table is None else table @ law for law, table in zip(laws, tables, strict=True)
        )
        return np.vstack([advance(states, angles), *read])

    choices = [_Forms(stepping + reading, step.scratch, advance, both)]

    whole = Tabulated([step, *readings], [None, *tables], limits)
    preparing = sum(one.for_lanes(0, limits)[0] for one in (step, *readings))
    only_step = partial(whole, rows=step.rows)
    choices.append(_Forms(preparing + whole.seconds(steps), whole.scratch, only_step, whole, True))
    if joint is not None:
        choices.append(_joint_forms(step, joint, tables[0], limits, steps, rows))
    return min(choices, key=lambda forms: forms.seconds)


def _joint_forms(
    step: StateMap,
    joint: StateMap,
    table: np.ndarray | None,
    limits: np.ndarray,
    steps: int,
    rows: int,
) -> _Forms:
    stepping, advance = step.for_lanes(steps - rows, limits)
    reading, read = joint.for_lanes(rows, limits)

    def both(states: np.ndarray, angles: np.ndarray) -> np.ndarray:
        found = read(states, angles)
        if table is None:
            return found
        return np.hstack([found[: step.rows].T, found[step.rows :].T @ table.T]).T

    return _Forms(stepping + reading, joint.scratch, advance, both)

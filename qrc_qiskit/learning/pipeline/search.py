"""Choosing reservoirs and a window on validation data, always in noiseless simulation."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ... import sampling
from ..._long_work import expect
from ..._progress import announce, track
from ...errors import LimitError
from ...reservoirs import Reservoir
from ...sampling import (
    MAX_WINDOW,
    Exact,
    Outcomes,
    choose_window,
    trotterised,
)
from ...simulation import USUAL_WINDOW
from ..readouts.classification import discriminant_error
from ..recipes import Recipe
from ..series.problem import Problem
from ..series.scaling import Scaler
from .costs import measuring_cost
from .design import Design, draw_designs
from .reservoir_map import ReservoirMap
from .search_limits import FEWEST_EXAMPLES, MOST_EXAMPLES, most_examples, quick, rounds, widest

_WINDOWS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 32, 48, 64, 100, 140, MAX_WINDOW)
_AS_WELL = 1.02  # the ratio of validation errors that counts as a tie
_EVERY_WINDOW_UP_TO = 24  # a parity of n bits may be computed by a window of n and by no other
_LOOK_AHEAD_IF_LARGE = 12
_NO_ERROR = 1e-9
_POOR = 0.2
_WITNESSES = 50  # the steps on which forgetting is measured
_FORGOTTEN = 0.01  # the share of a Z's variance that may come from before the window
_DRAWN_EXAMPLES = 20_000  # close calls repeat the shots until they have seen this many
_SEARCH_WARMUP = 20
_WINDOWS_TO_COME = 5


def search_warmup(steps: int) -> int:
    """How many first steps a search leaves out. Every window is scored on the same ones."""
    return min(_SEARCH_WARMUP, steps // 5)


def validation_error(reservoir: ReservoirMap, problem: Problem, *, is_close: bool = False) -> float:
    """The relative validation error. If the call ``is_close``, several draws are averaged."""
    rows, readout, shots = problem.rows(), reservoir.readout, reservoir.execution.shots
    sources: Sequence[Outcomes[Exact, Any]]
    if shots and all(one.has_laws for one in reservoir.samplers):
        sources = reservoir.outcomes(problem.inputs, rows, problem.longest_window)
    else:
        exact = reservoir.redesigned(window=reservoir.design.window or problem.longest_window)
        sources = list(map(_Blurred, exact.changed(shots=None).measure(problem.inputs, rows)))
    is_one_series = problem.spans is None and problem.steps is None
    warmup = search_warmup(problem.train_end) if is_one_series else 0
    rng = np.random.default_rng([reservoir.recipe.seed, 1 << 33])

    def error() -> float:
        fit = reservoir.learner(problem, [one.measured(shots, rng) for one in sources], warmup)
        if problem.is_classification:
            return discriminant_error(fit.features, problem.targets, *fit.parts, readout.ridge)
        return fit.tuned[1]

    repeats = is_close and shots and readout.kind != "multiplexed"  # which is slow to fit
    draws = np.clip(_DRAWN_EXAMPLES // len(problem.inputs), 1, 8) if repeats else 1
    return float(np.mean([error() for _ in range(draws)]))


@dataclass(frozen=True)
class _Blurred(Outcomes[Exact, Exact]):
    """Gaussian noise of the right size, to rank wide chains: their bits are slow to draw."""

    limit: Any

    def exact(self, *, zz: bool = False) -> Exact:
        return self.limit

    def draw(self, shots: int, seed: np.random.Generator) -> Exact:
        def blur(values: np.ndarray) -> np.ndarray:
            return seed.normal(values, np.sqrt((1 - values**2).clip(0) / shots))

        return Exact(blur(self.limit.z), None if self.limit.zz is None else blur(self.limit.zz))


def _best(candidates: list[ReservoirMap], problem: Problem) -> ReservoirMap:
    """All candidates are compared on a short stretch, and the better ones on longer ones."""
    for _, examples, kept in rounds(candidates[0]):
        part, is_last = problem.stretch(examples), kept == 1
        errors = [
            # Each gets a copy, so that its engines are freed before the next one's are built.
            validation_error(
                one.changed() if is_last else quick(one.changed()), part, is_close=is_last
            )
            for one in track(candidates, f"Comparing {len(candidates)} reservoirs")
        ]
        candidates = [candidates[index] for index in np.argsort(errors)[:kept]]
    return candidates[0]


def _shortest_window(reservoir: ReservoirMap, problem: Problem) -> int:
    """The shortest window whose validation error ties with the best that was found."""
    part, longest = problem.stretch(most_examples(reservoir)), problem.longest_window
    windows, errors = [w for w in _WINDOWS if longest is None or w <= longest], {}

    def error(window: int | None) -> float:
        tried = reservoir.redesigned(window=window)
        if (window or 0) > USUAL_WINDOW:  # the job's estimate did not foresee this one, or the next
            expect(_WINDOWS_TO_COME * measuring_cost(tried.noiseless(None), len(part.targets)))
        return validation_error(tried, part, is_close=True)

    goal = _AS_WELL * error(None) + _NO_ERROR
    for window in track(windows, "Choosing the window"):
        errors[window] = error(window)
        # A reservoir that remembers too much can go on improving past a tie with its whole history.
        best = min(errors, key=errors.__getitem__)
        if errors[best] <= goal and (window >= best + 2 or errors[best] > goal / _AS_WELL**2):
            break
    # A large model looks further only after a poor score, and not far: that takes minutes.
    is_large = widest(reservoir.design) > 5 or reservoir.count > 100
    if errors[best] > (_POOR if is_large else _NO_ERROR):
        short = problem.stretch(max(FEWEST_EXAMPLES, 6 * reservoir.count))
        last = min(longest or MAX_WINDOW, _LOOK_AHEAD_IF_LARGE if is_large else MAX_WINDOW)
        rival = _best_untried_window(reservoir, short, errors, last)
        # The best of many windows gains a little by luck, and a long one costs more on a device.
        if rival and (found := error(rival)) < errors[best] * _clear_gain(part):
            near = [w for w in windows if w <= rival + 2 and w not in (rival, *errors)]
            errors |= {w: error(w) for w in track(near, "Choosing the window")} | {rival: found}
    tie = max(_AS_WELL * min(errors.values()), _NO_ERROR)
    return min(window for window in errors if errors[window] <= tie)


def _clear_gain(problem: Problem) -> float:
    """The ratio of two validation errors that chance would rarely give, at that many examples."""
    return math.exp(-3 * math.sqrt(2 / len(problem.split(0)[1])))


def _best_untried_window(
    reservoir: ReservoirMap, problem: Problem, tried: Collection[int], last: int
) -> int | None:
    """A rough look at the other windows, for as long as they can differ from the whole history.

    A tie with the whole history shows that longer windows are no better only if the reservoir has
    forgotten what lies beyond the window. Otherwise the two may just be equally useless.
    """
    rows = problem.rows()
    rows = rows[:: max(1, len(rows) // _WITNESSES)]

    def z(window: int | None) -> np.ndarray:
        return reservoir.redesigned(window=window).variables(problem.inputs, rows)

    whole, errors = z(problem.longest_window), {}
    candidates = sorted({*range(1, _EVERY_WINDOW_UP_TO), *_WINDOWS})
    for window in track([w for w in candidates if w <= last], "Looking at longer windows"):
        if window not in tried:
            errors[window] = validation_error(reservoir.redesigned(window=window), problem)
        if window >= max(tried):
            missed = np.square(z(window) - whole).mean(axis=0)
            if (missed <= _FORGOTTEN * whole.var(axis=0) + _NO_ERROR).all():
                break
    return min(errors, key=errors.__getitem__, default=None)


def select(
    problem: Problem,
    recipe: Recipe,
    given: Sequence[Reservoir] | None = None,
    *,
    supervised: bool = True,
) -> Design:
    """Fix the scaling, the reservoirs, the Trotter steps and the window, without the test data.

    Without supervision, the window is the shortest that keeps every Z within 0.01.
    """
    seen = problem.seen_inputs()
    scaler = Scaler.fit(seen, recipe.reservoir.input_domain, problem.input_range)
    designs = list(draw_designs(scaler, recipe, given))
    first = ReservoirMap(designs[0], recipe)
    first.check()
    if (len(designs) > 1 or first.design.window is None) and not first.design.is_simulable:
        chain = (
            ', or topology "chain", which is quick at any width' * first.design.ideal[0].is_affine
        )
        raise LimitError(
            f"{first.design.qubits} qubits are too many to simulate exactly, as choosing a "
            f"reservoir or a window needs; use fewer qubits{chain}"
        )
    if len(designs) > 1:
        announce(f"Comparing {len(designs)} reservoirs on validation data")
    shots = first.deployed.execution.shots
    best = _best([ReservoirMap(one, recipe).noiseless(shots) for one in designs], problem)
    if recipe.reservoir.fitted_gates:
        best = best.redesigned(reservoirs=tuple(map(sampling.fit_gates, best.design.ideal)))
    v, window, reservoirs = (
        scaler(seen[-MOST_EXAMPLES:]),
        best.design.window,
        best.design.reservoirs,
    )
    if window is None and supervised:
        window = _shortest_window(quick(best), problem)
    elif window is None:
        window = max(choose_window(one, v, **best.watched) for one in reservoirs)
    if first.samplers[0].backend.runs_gates:
        reservoirs = tuple(trotterised(one, v, window, **best.watched) for one in reservoirs)
    return replace(best.design, reservoirs=reservoirs, window=window)

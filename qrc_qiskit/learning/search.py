"""Choosing reservoirs and a window on validation data, always in noiseless simulation."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from .. import sampling
from .._long_work import expect
from .._progress import announce, track
from ..errors import LimitError
from ..reservoirs import Reservoir
from ..sampling import MAX_WINDOW, Exact, Sampler, choose_window, resolve_backend, trotterised
from ..simulation import USUAL_WINDOW, engine_name
from .classification import discriminant_error
from .costs import measuring_cost
from .design import Design, Scaler
from .features import Measurement, feature_count
from .problem import Problem
from .readouts import Fitter
from .recipes import Recipe
from .settings import ExecutionSettings

_WINDOWS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 32, 48, 64, 100, 140, MAX_WINDOW)
_AS_WELL = 1.02  # the ratio of validation errors that counts as a tie
_EVERY_WINDOW_UP_TO = 24  # a parity of n bits may be computed by a window of n and by no other
_LOOK_AHEAD_IF_LARGE = 12
_NO_ERROR = 1e-9
_POOR = 0.2
_WITNESSES = 50  # the steps on which forgetting is measured
_FORGOTTEN = 0.01  # the share of a Z's variance that may come from before the window
_FEWEST_EXAMPLES = 400
_MOST_EXAMPLES = 6000
_MOST_EXAMPLES_IF_DEAR = 1000
_DRAWN_EXAMPLES = 20_000  # close calls repeat the shots until they have seen this many
_SEARCH_WARMUP = 20
_WINDOWS_TO_COME = 5
_NOISELESS = ExecutionSettings(backend="numpy", shots=None)


def search_warmup(steps: int) -> int:
    """How many first steps a search leaves out. Every window is scored on the same ones."""
    return min(_SEARCH_WARMUP, steps // 5)


def validation_error(design: Design, problem: Problem, recipe: Recipe, draws: int = 1) -> float:
    """The relative validation error at the recipe's shots, averaged over ``draws`` of them."""
    shots, readout = recipe.readout.deploy_shots or recipe.execution.shots, recipe.readout
    shots = None if shots in (None, math.inf) else int(shots)
    v, rows, rng = (
        design.scaler(problem.inputs),
        problem.rows(),
        np.random.default_rng([recipe.seed, 1 << 33]),
    )
    window = design.window or problem.longest_window
    samplers = [Sampler(one, "numpy", fraction=fraction) for one, fraction in design.groups]
    sources = [
        sampler.laws(v, window, rows)
        if shots and sampler.engine != "fermions"
        else sampler.exact(v, window, rows, zz=readout.zz)
        for sampler in samplers
    ]
    is_one_series = problem.spans is None and problem.steps is None
    warmup = search_warmup(problem.train_end) if is_one_series else 0
    split, fitter, errors = problem.split(warmup), Fitter(readout, sum(design.sizes)), []
    for _ in range(draws if shots else 1):
        measured: list[Measurement] = [
            _blurred(source, shots, rng)
            if isinstance(source, Exact)
            else source.draw(shots or 0, rng)
            for source in sources
        ]
        features = problem.pooled(design.features(measured, problem.inputs, rows, readout))
        if problem.is_classification:
            errors.append(discriminant_error(features, problem.targets, *split, readout.ridge))
        else:
            errors.append(fitter.tuned(features, problem.targets, *split)[1])
    return float(np.mean(errors))


def _blurred(exact: Exact, shots: int | None, rng: np.random.Generator) -> Exact:
    """Gaussian noise of the right size, to rank wide chains: their bits are slow to draw."""

    def blur(values: np.ndarray) -> np.ndarray:
        return rng.normal(values, np.sqrt((1 - values**2).clip(0) / (shots or math.inf)))

    return Exact(blur(exact.z), None if exact.zz is None else blur(exact.zz)) if shots else exact


def _draws(problem: Problem, recipe: Recipe) -> int:
    slow = recipe.readout.kind == "multiplexed"
    return 1 if slow else int(np.clip(_DRAWN_EXAMPLES // len(problem.inputs), 1, 8))


def _widest(design: Design) -> int:
    """The most qubits whose density matrix is simulated. Each makes a step five times dearer."""
    return max(
        (one.qubits for one in design.reservoirs if engine_name(one) != "fermions"), default=0
    )


def _most_examples(design: Design, features: int) -> int:
    """Wide reservoirs see shorter series."""
    return max(_MOST_EXAMPLES_IF_DEAR if _widest(design) > 6 else _MOST_EXAMPLES, 6 * features)


def _quick(recipe: Recipe) -> Recipe:
    """A product readout is slow to fit, so the polynomials that hold it make the rough choices."""
    if recipe.readout.kind != "multiplexed":
        return recipe
    readout = recipe.readout.model_copy(update={"kind": "polynomial"})
    return recipe.model_copy(update={"readout": readout})


def _best(designs: list[Design], problem: Problem, recipe: Recipe, features: int) -> Design:
    """Successive halving: all candidates on a short stretch, the better ones on longer ones."""
    examples, most = max(_FEWEST_EXAMPLES, 6 * features), _most_examples(designs[0], features)
    while len(designs) > 1:
        last = len(designs) <= 6
        part = problem.stretch(most if last else examples)
        used, draws = (recipe, _draws(part, recipe)) if last else (_quick(recipe), 1)
        label = f"Comparing {len(designs)} reservoirs"
        errors = [validation_error(one, part, used, draws) for one in track(designs, label)]
        designs = [
            designs[i] for i in np.argsort(errors)[: 1 if last else max(4, len(designs) // 5)]
        ]
        examples = min(3 * examples, most)
    return designs[0]


def _shortest_window(design: Design, problem: Problem, recipe: Recipe, features: int) -> int:
    """The shortest window whose validation error ties with the best that was found."""
    part, longest = problem.stretch(_most_examples(design, features)), problem.longest_window
    windows = [w for w in _WINDOWS if longest is None or w <= longest]
    draws, errors = _draws(part, recipe), {}

    def error(window: int | None) -> float:
        tried = replace(design, window=window)
        if (window or 0) > USUAL_WINDOW:  # the job's estimate did not foresee this one, or the next
            expect(_WINDOWS_TO_COME * measuring_cost(tried, _NOISELESS, len(part.targets)))
        return validation_error(tried, part, recipe, draws)

    goal = _AS_WELL * error(None) + _NO_ERROR
    for window in track(windows, "Choosing the window"):
        errors[window] = error(window)
        # A reservoir that remembers too much can go on improving past a tie with its whole history.
        best = min(errors, key=errors.__getitem__)
        if errors[best] <= goal and (window >= best + 2 or errors[best] > goal / _AS_WELL**2):
            break
    # A large model looks further only after a poor score, and not far: that takes minutes.
    is_large = _widest(design) > 5 or features > 100
    if errors[best] > (_POOR if is_large else _NO_ERROR):
        short = problem.stretch(max(_FEWEST_EXAMPLES, 6 * features))
        last = min(longest or MAX_WINDOW, _LOOK_AHEAD_IF_LARGE if is_large else MAX_WINDOW)
        rival = _best_untried_window(design, short, recipe, errors, last)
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
    design: Design, problem: Problem, recipe: Recipe, tried: Collection[int], last: int
) -> int | None:
    """A rough look at the other windows, for as long as they can differ from the whole history.

    A tie with the whole history shows that longer windows are no better only if the reservoir has
    forgotten what lies beyond the window. Otherwise the two may just be equally useless.
    """
    v, rows = design.scaler(problem.inputs), problem.rows()
    rows = rows[:: max(1, len(rows) // _WITNESSES)]
    samplers = [Sampler(one, "numpy", fraction=fraction) for one, fraction in design.groups]

    def z(window: int | None) -> np.ndarray:
        return np.concatenate([sampler.exact(v, window, rows).z for sampler in samplers], axis=1)

    whole, errors = z(problem.longest_window), {}
    candidates = sorted({*range(1, _EVERY_WINDOW_UP_TO), *_WINDOWS})
    for window in track([w for w in candidates if w <= last], "Looking at longer windows"):
        if window not in tried:
            errors[window] = validation_error(replace(design, window=window), problem, recipe)
        if window >= max(tried):
            missed = np.square(z(window) - whole).mean(axis=0)
            if (missed <= _FORGOTTEN * whole.var(axis=0) + _NO_ERROR).all():
                break
    return min(errors, key=errors.__getitem__, default=None)


def draw_designs(
    scaler: Scaler, recipe: Recipe, given: Sequence[Reservoir] | None = None
) -> list[Design]:
    """The candidates. The first is the seed's own draw."""
    settings, rng = recipe.reservoir, np.random.default_rng(recipe.seed)
    count = 1 if given or settings.couplings is not None else max(1, settings.search)
    drawn = (
        tuple(given or (settings.draw(rng) for _ in range(settings.copies))) for _ in range(count)
    )
    return [
        Design(one, one, scaler, recipe.execution.window, settings.virtual_nodes, count)
        for one in drawn
    ]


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
    designs = draw_designs(scaler, recipe, given)
    first, backend = designs[0], resolve_backend(recipe.execution.backend)
    features = feature_count(first.sizes, recipe.readout, seen.shape[1])
    for one, fraction in first.groups:
        Sampler(one, backend, recipe.execution.options, fraction).check()
    if (len(designs) > 1 or first.window is None) and None in map(engine_name, first.ideal):
        raise LimitError(
            f"{max(first.sizes)} qubits are too many to simulate exactly, as choosing a reservoir "
            'or a window needs; use fewer qubits, or topology "chain", which is quick at any width'
        )
    if len(designs) > 1:
        announce(f"Comparing {len(designs)} reservoirs on validation data")
    design = _best(designs, problem, recipe, features)
    if recipe.reservoir.fitted_gates:
        design = replace(design, reservoirs=tuple(map(sampling.fit_gates, design.ideal)))
    v = scaler(seen[-_MOST_EXAMPLES:])
    if design.window is None and supervised:
        design = replace(design, window=_shortest_window(design, problem, _quick(recipe), features))
    elif design.window is None:
        design = replace(design, window=max(choose_window(one, v) for one in design.reservoirs))
    if backend.kind == "numpy":
        return design
    return replace(
        design, reservoirs=tuple(trotterised(one, v, design.window) for one in design.reservoirs)
    )

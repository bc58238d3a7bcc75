"""Choosing reservoirs and a window on validation data, always in noiseless simulation."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .. import sampling
from .._progress import announce, track
from ..errors import InputError
from ..reservoirs import Reservoir
from ..sampling import MAX_WINDOW, Exact, Sampler, choose_window, resolve_backend, trotterised
from ..simulation import engine_name
from .design import Design, Scaler
from .features import Measurement, feature_count
from .problem import Problem
from .readouts import Fitter
from .settings import Recipe

_WINDOWS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 32, 48, 64, 100, 140, MAX_WINDOW)
_AS_WELL = 1.02  # the ratio of validation errors that counts as a tie
_MOST_EXAMPLES = 6000
_MOST_EXAMPLES_IF_DEAR = 1000
_DRAWN_EXAMPLES = 20_000  # close calls repeat the shots until they have seen this many
_SEARCH_WARMUP = 20


def validation_error(design: Design, problem: Problem, recipe: Recipe, draws: int = 1) -> float:
    """The relative validation error at the recipe's shots, averaged over ``draws`` of them."""
    shots, readout = recipe.readout.deploy_shots or recipe.execution.shots, recipe.readout
    shots = None if shots in (None, math.inf) else int(shots)
    v, rows, rng = (
        design.scaler(problem.inputs),
        problem.rows(),
        np.random.default_rng([recipe.seed, 1 << 33]),
    )
    samplers = [Sampler(one, "numpy", fraction=fraction) for one, fraction in design.groups]
    sources = [
        sampler.laws(v, design.window, rows)
        if shots and sampler.engine != "fermions"
        else sampler.exact(v, design.window, rows, zz=readout.zz)
        for sampler in samplers
    ]
    warmup = 0 if problem.spans is not None else min(_SEARCH_WARMUP, problem.train_end // 5)
    split, fitter, errors = problem.split(warmup), Fitter(readout, sum(design.sizes)), []
    for _ in range(draws if shots else 1):
        measured: list[Measurement] = [
            _blurred(source, shots, rng)
            if isinstance(source, Exact)
            else source.draw(shots or 0, rng)
            for source in sources
        ]
        features = problem.pooled(design.features(measured, problem.inputs, rows, readout))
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


def _most_examples(design: Design, features: int) -> int:
    """Each qubit past six makes a step five times dearer, so wide reservoirs see shorter series."""
    dear = any(one.qubits > 6 and engine_name(one) != "fermions" for one in design.reservoirs)
    return max(_MOST_EXAMPLES_IF_DEAR if dear else _MOST_EXAMPLES, 6 * features)


def _quick(recipe: Recipe) -> Recipe:
    """A product readout is slow to fit, so the polynomials that hold it make the rough choices."""
    if recipe.readout.kind != "multiplexed":
        return recipe
    readout = recipe.readout.model_copy(update={"kind": "polynomial"})
    return recipe.model_copy(update={"readout": readout})


def _best(designs: list[Design], problem: Problem, recipe: Recipe, features: int) -> Design:
    """Successive halving: all candidates on a short stretch, the better ones on longer ones."""
    examples, most = max(400, 6 * features), _most_examples(designs[0], features)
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
    part = problem.stretch(_most_examples(design, features))
    draws, errors = _draws(part, recipe), {}
    goal = _AS_WELL * validation_error(design, part, recipe, draws) + 1e-9
    for window in track(_WINDOWS, "Choosing the window"):
        errors[window] = validation_error(replace(design, window=window), part, recipe, draws)
        # A reservoir that remembers too much can go on improving past a tie with its whole history.
        best = min(errors, key=errors.__getitem__)
        if errors[best] <= goal and (window >= best + 2 or errors[best] > goal / _AS_WELL**2):
            break
    return next(w for w, error in errors.items() if error <= max(_AS_WELL * errors[best], 1e-9))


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
        raise InputError(
            f"{max(first.sizes)} qubits are too many to simulate exactly, as a search needs; use "
            'topology "chain", or set search = 0 and a window'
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

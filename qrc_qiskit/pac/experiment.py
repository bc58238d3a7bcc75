"""A learner's failure rate against its number of examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv

from .._checks import require_memory, whole
from .._long_work import Cost, expect, long_work
from .._progress import track
from ..errors import InputError, LimitError
from ..sampling import resolve_backend, run_circuits
from .complexity import SampleComplexity, checked_goal, sample_complexity
from .learners import Learner

MAX_FOLDED = 1000


@dataclass(frozen=True)
class Experiment:
    """``rows`` has, for each number of ``examples``, the ``failure`` rate and its 95% interval.

    The rates are for one distribution, and for one concept or an average over the class, as
    ``setting`` says. The ``bounds`` and the ``guarantee`` are for the worst of both.
    """

    learner: str
    copies: int
    backend: str
    noisy: bool
    trials: int
    guarantee: int
    bounds: SampleComplexity
    rows: list[dict[str, float]]
    setting: str = "one concept and one distribution"

    def to_dict(self) -> dict[str, Any]:
        """What ``qrc pac learn --json`` prints."""
        return vars(self) | {"bounds": self.bounds.to_dict(), "is_worst_case": False}

    def __str__(self) -> str:
        lines = [f"The {self.learner} learner on {self.backend}, {self.trials} trials:"]
        lines += [
            "  {examples:>7,} examples: fails {failure:.3f} ({low:.3f} to {high:.3f})".format(**row)
            for row in self.rows
        ]
        lines.append(
            f"This is not the worst case: it is for {self.setting}. The bounds below cover every "
            "concept and distribution, so fewer examples than are necessary there may do here."
        )
        promise = (
            f"Without noise, {self.guarantee:,} examples fail at most "
            f"{self.bounds.delta:g} of the time."
        )
        return "\n".join(
            [*lines, promise + " Under this noise that guarantee no longer holds." * self.noisy]
        )


@long_work()
def run_experiment(
    learner: Learner,
    concept: Any = None,
    distribution: Any = None,
    examples: Sequence[int] | None = None,
    *,
    epsilon: float = 0.1,
    delta: float = 0.05,
    trials: int = 200,
    backend: Any = "aer",
    seed: int = 0,
    budget: float | None = None,
) -> Experiment:
    """Draw examples, measure them on a backend, and count hypotheses that err by over ``epsilon``.

    Without a ``concept``, each trial draws one from the class. The distribution is uniform by
    default, and the numbers of examples rise to the learner's guarantee, or to the 1000 that a
    collective learner can fold. The result is therefore not the worst case that the bounds cover.
    """
    concepts, backend = learner.concepts, resolve_backend(backend)
    rng, weights = (
        np.random.default_rng(whole("seed", seed, 0)),
        concepts.distribution(distribution),
    )
    epsilon, delta = checked_goal(epsilon, delta)
    guarantee, trials = learner.guarantee(epsilon, delta), whole("trials", trials)
    most = MAX_FOLDED if learner.collective else np.inf
    if examples is None:
        examples = [round(size) for size in np.geomspace(1, float(min(guarantee, most)), 8)]
    sizes = sorted({whole("each number of examples", size) for size in examples})
    if not sizes:
        raise InputError("examples must hold at least one number")
    if sizes[-1] > most:
        raise LimitError(
            f"the {learner.name} learner folds at most {most:,} examples; got {sizes[-1]:,}"
        )
    require_memory("these examples", 64 * trials * sum(sizes))
    noisy = backend.has_device
    expect(concepts.comparison_cost() + _cost(learner, sizes, trials, noisy=noisy))
    bounds = sample_complexity(concepts, epsilon, delta)

    runs = []
    for size in sizes:
        targets = (
            rng.choice(concepts.concepts, trials)
            if concept is None
            else np.tile(concepts.labels(concept), (trials, 1))
        )
        drawn = rng.choice(len(weights), (trials, size), p=weights)
        runs.append((targets, drawn, np.take_along_axis(targets, drawn, axis=1)))
    # An example is coded as 2 * state + label. Equal circuits run once, and share out the shots.
    codes = [2 * drawn + labels for _, drawn, labels in runs]
    measure = _measure_together if learner.collective else _measure_singly
    outcomes = measure(
        codes, lambda keys, counts: _outcomes(learner, keys, counts, backend, seed, budget)
    )

    rows = []
    for size, (targets, _, labels), seen in track(
        list(zip(sizes, runs, outcomes, strict=True)), "Deciding"
    ):
        hypotheses = np.array([learner.decide(*trial) for trial in zip(labels, seen, strict=True)])
        failures = int(((hypotheses != targets) @ weights > epsilon + 1e-12).sum())
        low = betaincinv(failures, trials - failures + 1, 0.025) if failures else 0.0
        high = betaincinv(failures + 1, trials - failures, 0.975) if failures < trials else 1.0
        rows.append(
            {"examples": size, "failure": failures / trials, "low": float(low), "high": float(high)}
        )
    target = "a concept drawn at random in each trial"
    if concept is not None:
        target = f"the concept {concepts.labels(concept).tolist()}"
    setting = f"{target}, under the {'uniform' if distribution is None else 'given'} distribution"
    return Experiment(
        learner.name, learner.copies, backend.name, noisy, trials, guarantee, bounds, rows, setting
    )


def _cost(learner: Learner, sizes: list[int], trials: int, *, noisy: bool) -> Cost:
    """Each trial's decision, and its circuits: one of its own if it folds its examples."""
    seconds = trials * (
        sum(sizes) * 1e-6 + len(sizes) * (1e-5 + 4e-9 * learner.concepts.concepts.size)
    )
    if learner.collective:
        folded = sum(size * min(trials, 3 * size) for size in sizes)
        seconds += folded * (2.5e-3 if noisy else 4e-4)
    return Cost({"the experiment: use fewer trials or examples": seconds})


def _outcomes(
    learner: Learner,
    keys: list[tuple[int, ...]],
    counts: list[int],
    backend: Any,
    seed: int,
    budget: float | None,
) -> list[np.ndarray]:
    sources = [learner.source(state) for state in range(len(learner.states))]
    circuits = [
        learner.circuit([sources[code // 2] for code in key], [code % 2 for code in key])
        for key in track(keys, "Building circuits")
    ]
    # The shots must not reuse the stream that drew the examples.
    results = run_circuits(circuits, counts, backend, seed + 2**32, budget)
    return [bits @ (1 << np.arange(bits.shape[1])) for bits in results]


def _measure_singly(codes: list[np.ndarray], run: Any) -> list[np.ndarray]:
    flat = np.concatenate([block.ravel() for block in codes])
    kinds, counts = np.unique(flat, return_counts=True)
    outcomes = np.empty_like(flat)
    outcomes[flat.argsort(kind="stable")] = np.concatenate(
        run([(kind,) for kind in kinds.tolist()], counts.tolist())
    )
    parts = np.split(outcomes, np.cumsum([block.size for block in codes])[:-1])
    return [part.reshape(block.shape) for part, block in zip(parts, codes, strict=True)]


def _measure_together(codes: list[np.ndarray], run: Any) -> list[np.ndarray]:
    # The learner may order its examples by label; with two labels seen, that fixes their order.
    keys = [
        [tuple(sorted(trial, key=lambda code: (code % 2, code))) for trial in block.tolist()]
        for block in codes
    ]
    counts = Counter(key for block in keys for key in block)
    shots = dict(zip(counts, map(iter, run(list(counts), list(counts.values()))), strict=True))
    return [np.array([[next(shots[key])] for key in block]) for block in keys]

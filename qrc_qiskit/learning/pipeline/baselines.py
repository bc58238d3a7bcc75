"""Classical models, tuned on the same validation data as the reservoir."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from ..._progress import track
from ..readouts.least_squares import Fitter
from ..series.dataset import Dataset
from ..series.framing import Framing
from ..series.problem import Problem
from ..series.scaling import Scaler
from ..settings import ReadoutSettings
from .feature_maps import FeatureMap, Lags
from .learners import Learner

_LAGS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32)
TUNING_EXAMPLES = 6000
_MOST_NUMBERS = 50_000_000  # in one table of features
_MOST_POLYNOMIAL_FEATURES = 500


# From the inputs' range and a stretch of them, to each candidate with its features there.
Candidates = Callable[[Scaler, np.ndarray], Iterator[tuple[FeatureMap, np.ndarray]]]


def fit_baselines(
    dataset: Dataset,
    framings: list[Framing | None],
    degree: int,
    states: int,
    candidates: int,
    seed: int,
) -> dict[str, Learner]:
    """Tune and fit the linear model, the polynomial and the echo state network.

    Args:
        dataset: The series.
        framings: Those from which each baseline chooses its own.
        degree: The polynomial's degree, which should be the readout's.
        states: The size of the network, which should be the readout's number of features.
        candidates: How many networks to compare; 20 are compared at least.
        seed: Draws the networks.
    """
    most = min(_MOST_POLYNOMIAL_FEATURES, _MOST_NUMBERS // len(dataset.series))
    families: dict[str, Candidates] = {
        "linear": partial(_lag_models, 1, most),
        "polynomial": partial(_lag_models, degree, most),
        "esn": partial(_echo_networks, states, max(20, candidates), seed),
    }
    return {
        name: _tuned(dataset, framings, families[name])
        for name in track(families, "Fitting baselines")
    }


def _tuned(dataset: Dataset, framings: list[Framing | None], candidates: Candidates) -> Learner:
    warmup = min(max(_LAGS), dataset.train_end // 8)

    def trials(framing: Framing | None) -> Iterator[Learner]:
        problem = Problem.of(dataset, framing)
        scaler, part = Scaler.fit(problem.seen_inputs(), (0, 1)), problem.stretch(TUNING_EXAMPLES)
        return (Learner(part, *one, warmup) for one in candidates(scaler, part.inputs))

    best = min(chain(*map(trials, framings)), key=lambda trial: trial.validation_error)
    problem = Problem.of(dataset, best.problem.framing)
    features = best.feature_map(problem.inputs, problem.rows())
    fitter = Fitter(ReadoutSettings(ridge=best.tuned[0].ridge))
    return Learner(problem, best.feature_map, features, warmup, fitter)


def _lag_models(
    degree: int, most: int, scaler: Scaler, inputs: np.ndarray
) -> Iterator[tuple[FeatureMap, np.ndarray]]:
    for lags in _LAGS:
        count = math.comb(lags * inputs.shape[1] + degree, degree) - 1
        if lags == 1 or count <= min(most, len(inputs) // 3):
            model = Lags(scaler, lags, degree)
            yield model, model(inputs, np.arange(len(inputs)))


@dataclass(frozen=True, eq=False)
class _EchoNetworks(FeatureMap):
    """Leaky networks of tanh units. The arrays may have a first axis that runs over networks."""

    scaler: Scaler
    recurrent: np.ndarray
    feed: np.ndarray
    bias: np.ndarray
    leak: np.ndarray
    window = 1  # the state holds the rest

    def __getitem__(self, index: int) -> _EchoNetworks:
        scaler, *arrays = vars(self).values()
        return _EchoNetworks(scaler, *(array[index] for array in arrays))

    def _advanced(self, states: np.ndarray, drives: np.ndarray) -> np.ndarray:
        echoes = (self.recurrent @ states[..., None])[..., 0]
        return states + self.leak * (np.tanh(echoes + drives) - states)

    def __call__(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        history = np.tensordot(2 * self.scaler.relative(inputs) - 1, self.feed, (1, -2)) + self.bias
        states = np.zeros_like(self.bias)
        for drives in history:
            drives[...] = states = self._advanced(states, drives)
        return history if len(rows) == len(history) else history[rows]

    def following(self, features: np.ndarray, recent: np.ndarray, step: int) -> np.ndarray:
        newest = 2 * self.scaler.relative(recent[:, -1]) - 1
        return self._advanced(features, newest @ self.feed + self.bias)


def _echo_networks(
    states: int, count: int, seed: Any, scaler: Scaler, inputs: np.ndarray
) -> Iterator[tuple[FeatureMap, np.ndarray]]:
    rng = np.random.default_rng(seed)
    count = max(1, min(count, 2_000_000 // states**2, _MOST_NUMBERS // (len(inputs) * states)))
    recurrent = rng.normal(size=(count, states, states))
    radius = (
        np.abs(np.linalg.eigvals(recurrent)).max(axis=1) if states <= 200 else math.sqrt(states)
    )
    networks = _EchoNetworks(
        scaler,
        recurrent * (rng.uniform(0.3, 1.0, count) / radius)[:, None, None],
        rng.uniform(-1, 1, (count, inputs.shape[1], states))
        * 10 ** rng.uniform(-1, 0.3, (count, 1, 1)),
        rng.uniform(-1, 1, (count, states)) * rng.random((count, 1)),
        rng.choice([0.4, 0.7, 1.0, 1.0], (count, 1)),
    )
    for index, features in enumerate(networks(inputs, np.arange(len(inputs))).swapaxes(0, 1)):
        yield networks[index], features

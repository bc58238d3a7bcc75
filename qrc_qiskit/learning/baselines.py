"""Classical models, tuned on the same validation data as the reservoir."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from .._progress import track
from .dataset import Dataset
from .design import Scaler
from .features import lagged, products
from .framing import Framing
from .learners import Learner, NextFeatures
from .readouts import Fitter
from .settings import ReadoutSettings

_LAGS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32)
_TUNING_EXAMPLES = 6000
_MOST_NUMBERS = 50_000_000  # in one table of features
_MOST_POLYNOMIAL_FEATURES = 500


class _FeatureMap(Protocol):
    """A classical stand-in for the reservoir. Its inputs are scaled to about [-1, 1]."""

    @property
    def window(self) -> int:
        """How many of the latest inputs :meth:`following` reads."""

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """The features after each row."""

    def following(self, features: np.ndarray, recent: np.ndarray) -> np.ndarray:
        """Several series' next features, from their last ones and their latest inputs."""


Candidates = Callable[[np.ndarray], Iterator[tuple[_FeatureMap, np.ndarray]]]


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
    fitter, trials = Fitter(ReadoutSettings()), []
    warmup = min(max(_LAGS), dataset.train_end // 8)
    for framing in framings:
        problem = dataset.problem(framing)
        scaler, part = Scaler.fit(problem.seen_inputs(), (0, 1)), problem.stretch(_TUNING_EXAMPLES)
        inputs, (train, validation) = 2 * scaler.relative(part.inputs) - 1, part.split(warmup)
        rows = validation + dataset.train_end - part.train_end
        for build, features in candidates(inputs):
            readout, _ = fitter.tuned(features, part.targets, train, validation)
            error = dataset.validation_error(framing, readout(features[validation]), rows)
            trials.append((error, framing, problem, scaler, build, readout.ridge))
    _, framing, problem, scaler, build, ridge = min(trials, key=lambda trial: trial[0])
    table, seen = build(2 * scaler.relative(problem.inputs) - 1), np.hstack(problem.split(warmup))
    readout = fitter.refitted(table, problem.targets, seen, ridge)

    def continuation(origins: np.ndarray) -> NextFeatures:
        latest = table[origins]

        def next_features(recent: np.ndarray, step: int) -> np.ndarray:
            nonlocal latest
            latest = build.following(latest, 2 * scaler.relative(recent) - 1)
            return latest

        return next_features

    return Learner(
        dataset, framing, scaler, fitter, readout, seen, table, table, build.window, continuation
    )


@dataclass(frozen=True)
class _Lags:
    """The monomials of the last ``window`` inputs."""

    window: int
    degree: int

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return products(lagged(inputs, np.arange(len(inputs)), self.window), self.degree)[:, 1:]

    def following(self, features: np.ndarray, recent: np.ndarray) -> np.ndarray:
        return products(recent[:, ::-1].reshape(len(recent), -1), self.degree)[:, 1:]


def _lag_models(
    degree: int, most: int, inputs: np.ndarray
) -> Iterator[tuple[_FeatureMap, np.ndarray]]:
    for lags in _LAGS:
        count = math.comb(lags * inputs.shape[1] + degree, degree) - 1
        if lags == 1 or count <= min(most, len(inputs) // 3):
            build = _Lags(lags, degree)
            yield build, build(inputs)


@dataclass(frozen=True, eq=False)
class _EchoNetworks:
    """Leaky networks of tanh units. The arrays may have a first axis that runs over networks."""

    recurrent: np.ndarray
    feed: np.ndarray
    bias: np.ndarray
    leak: np.ndarray
    window = 1  # the state holds the rest

    def __getitem__(self, index: int) -> "_EchoNetworks":
        return _EchoNetworks(*(part[index] for part in vars(self).values()))

    def _advanced(self, states: np.ndarray, drives: np.ndarray) -> np.ndarray:
        echoes = (self.recurrent @ states[..., None])[..., 0]
        return states + self.leak * (np.tanh(echoes + drives) - states)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        history = np.tensordot(inputs, self.feed, (1, -2)) + self.bias
        states = np.zeros_like(self.bias)
        for drives in history:
            drives[...] = states = self._advanced(states, drives)
        return history

    def following(self, features: np.ndarray, recent: np.ndarray) -> np.ndarray:
        return self._advanced(features, recent[:, -1] @ self.feed + self.bias)


def _echo_networks(
    states: int, count: int, seed: Any, inputs: np.ndarray
) -> Iterator[tuple[_FeatureMap, np.ndarray]]:
    rng = np.random.default_rng(seed)
    count = max(1, min(count, 2_000_000 // states**2, _MOST_NUMBERS // (len(inputs) * states)))
    recurrent = rng.normal(size=(count, states, states))
    radius = (
        np.abs(np.linalg.eigvals(recurrent)).max(axis=1) if states <= 200 else math.sqrt(states)
    )
    networks = _EchoNetworks(
        recurrent * (rng.uniform(0.3, 1.0, count) / radius)[:, None, None],
        rng.uniform(-1, 1, (count, inputs.shape[1], states))
        * 10 ** rng.uniform(-1, 0.3, (count, 1, 1)),
        rng.uniform(-1, 1, (count, states)) * rng.random((count, 1)),
        rng.choice([0.4, 0.7, 1.0, 1.0], (count, 1)),
    )
    for index, features in enumerate(networks(inputs).swapaxes(0, 1)):
        yield networks[index], features

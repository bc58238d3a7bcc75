"""Classical models, tuned on the same validation data as the reservoir."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .._progress import track
from .dataset import Dataset
from .design import Scaler
from .features import lagged, products
from .framing import Framing
from .readouts import Fitter
from .settings import ReadoutSettings

_LAGS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32)
_TUNING_EXAMPLES = 6000
_MOST_NUMBERS = 50_000_000  # in one table of features
_MOST_POLYNOMIAL_FEATURES = 500
Features = Callable[[np.ndarray], np.ndarray]
Candidates = Callable[[np.ndarray], Iterator[tuple[Features, np.ndarray]]]


def baseline_predictions(
    dataset: Dataset, transform: str, degree: int, states: int, candidates: int, seed: int
) -> dict[str, np.ndarray]:
    """Each baseline's prediction for every step.

    The polynomial has the readout's ``degree``. The echo state network has as many ``states`` as
    the readout has features, and is the best of as many ``candidates`` (20 at least).
    """
    most = min(_MOST_POLYNOMIAL_FEATURES, _MOST_NUMBERS // len(dataset.series))
    families: dict[str, Candidates] = {
        "linear": partial(_lag_models, 1, most),
        "polynomial": partial(_lag_models, degree, most),
        "esn": partial(_echo_networks, states, max(20, candidates), seed),
    }
    found = {"persistence": dataset.filled[:, : dataset.truth.shape[1]]} if dataset.forecast else {}
    for name in track(families, "Fitting baselines"):
        found[name] = _tuned(dataset, dataset.framings(transform), families[name])
    return found


def _tuned(dataset: Dataset, framings: list[Framing | None], candidates: Candidates) -> np.ndarray:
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
    features = build(2 * scaler.relative(problem.inputs) - 1)
    readout = fitter.refitted(
        features, problem.targets, np.concatenate(problem.split(warmup)), ridge
    )
    return dataset.decoded(framing, readout(features))


def _lag_features(lags: int, degree: int, inputs: np.ndarray) -> np.ndarray:
    return products(lagged(inputs, np.arange(len(inputs)), lags), degree)[:, 1:]


def _lag_models(
    degree: int, most: int, inputs: np.ndarray
) -> Iterator[tuple[Features, np.ndarray]]:
    for lags in _LAGS:
        count = math.comb(lags * inputs.shape[1] + degree, degree) - 1
        if lags == 1 or count <= min(most, len(inputs) // 3):
            build = partial(_lag_features, lags, degree)
            yield build, build(inputs)


def _echo_states(networks: tuple[np.ndarray, ...], inputs: np.ndarray) -> np.ndarray:
    """Run several networks side by side: ``(steps, networks, states)``."""
    recurrent, feed, bias, leak = networks
    history = np.tensordot(inputs, feed, (1, 1)) + bias
    state = np.zeros_like(bias)
    for drive in history:
        state += leak * (np.tanh((recurrent @ state[..., None])[..., 0] + drive) - state)
        drive[...] = state
    return history


def _echo_networks(
    states: int, count: int, seed: Any, inputs: np.ndarray
) -> Iterator[tuple[Features, np.ndarray]]:
    rng = np.random.default_rng(seed)
    count = max(1, min(count, 2_000_000 // states**2, _MOST_NUMBERS // (len(inputs) * states)))
    recurrent = rng.normal(size=(count, states, states))
    radius = (
        np.abs(np.linalg.eigvals(recurrent)).max(axis=1) if states <= 200 else math.sqrt(states)
    )
    networks = (
        recurrent * (rng.uniform(0.3, 1.0, count) / radius)[:, None, None],
        rng.uniform(-1, 1, (count, inputs.shape[1], states))
        * 10 ** rng.uniform(-1, 0.3, (count, 1, 1)),
        rng.uniform(-1, 1, (count, states)) * rng.random((count, 1)),
        rng.choice([0.4, 0.7, 1.0, 1.0], (count, 1)),
    )

    def alone(index: int, series: np.ndarray) -> np.ndarray:
        return _echo_states(tuple(part[index : index + 1] for part in networks), series)[:, 0]

    for index, features in enumerate(_echo_states(networks, inputs).swapaxes(0, 1)):
        yield partial(alone, index), features

"""Linear readouts that tell classes apart.

Least squares on the classes' indicators masks a class that lies between two others: its fitted
line is nearly flat, and seldom the highest. Neither method here does that.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import log_softmax, softmax
lazy from sklearn.linear_model import LogisticRegression

from ...errors import InputError
from .least_squares import Moments, Readout

# Strongest first, so that each logistic fit starts near its solution.
_RIDGES = np.logspace(0, -8, 9).tolist()
_RIDGE_WITHOUT_VALIDATION = 1e-3
_MOST_NEWTON_WEIGHTS = 1000  # a Newton step costs the cube of their number
_NEVER = -1e9  # the output of a class without examples; JSON has no infinity


def discriminant_error(
    features: np.ndarray,
    indicators: np.ndarray,
    train: np.ndarray,
    validation: np.ndarray,
    ridge: float | None = None,
) -> float:
    """How badly linear discriminant analysis classifies ``validation``, where chance gives 1.

    It draws boundaries of the same kind as logistic regression, but in closed form, so a search
    can afford it for every candidate. The error is the squared one of the class probabilities.
    """
    moments = Moments.of(features[train], indicators[train])
    shares, spread = moments.target_mean.clip(1e-300), moments.spectrum()[0]
    centres = moments.cross / shares / spread[:, None]  # each class's mean, standardised
    within = moments.gram / np.outer(spread, spread) - (centres * shares) @ centres.T
    variances, directions = np.linalg.eigh(within)
    centres = directions.T @ centres
    seen = (features[validation] - moments.feature_mean) / spread @ directions

    def error(ridge: float) -> float:
        weights = centres / (variances[:, None] + ridge).clip(1e-12)
        outputs = seen @ weights - (centres * weights).sum(axis=0) / 2 + np.log(shares)
        return np.square(softmax(outputs, axis=1) - indicators[validation]).sum(axis=1).mean()

    least = min(map(error, _RIDGES if ridge is None else [ridge]))
    # Once every example is right, surer probabilities are no reason for a longer window.
    return float(least + 0.5 / len(validation)) / (indicators[train].var(axis=0).sum() or 1.0)


def logistic_readout(
    features: np.ndarray,
    indicators: np.ndarray,
    train: np.ndarray,
    validation: np.ndarray,
    ridge: float | None = None,
) -> Readout:
    """Logistic regression: the softmax of the readout's outputs is each class's probability.

    It minimises the mean log loss plus ``ridge / 2`` times the squared weights of the standardised
    features. Unless given, the ridge is chosen on ``validation``. The weights come from both parts.
    """
    seen = np.concatenate([train, validation])
    if indicators[seen].any(axis=0).sum() < 2:
        raise InputError("after the warm-up, y holds one class; a classifier needs at least two")
    if ridge is None:
        ridge = _best_ridge(features, indicators, train, validation)
    path = [*(stronger for stronger in _RIDGES[::2] if stronger > ridge), ridge]
    *_, readout = _logistic_path(features[seen], indicators[seen], path)
    return readout


def _best_ridge(
    features: np.ndarray, indicators: np.ndarray, train: np.ndarray, validation: np.ndarray
) -> float:
    known = indicators[train].any(axis=0)
    scored = validation[indicators[validation][:, known].any(axis=1)]
    if known.sum() < 2 or not len(scored):
        return _RIDGE_WITHOUT_VALIDATION
    best, least = _RIDGES[0], math.inf
    for readout in _logistic_path(features[train], indicators[train], _RIDGES):
        logarithms = log_softmax(readout(features[scored]), axis=1)
        if (loss := -logarithms[indicators[scored] == 1].sum()) < least:
            best, least = readout.ridge, loss
        if least < 0.5:  # every example is right, and a weaker ridge only inflates the weights
            break
    return best


def _logistic_path(
    features: np.ndarray, indicators: np.ndarray, ridges: Sequence[float]
) -> Iterator[Readout]:
    moments, count = Moments.of(features, indicators), indicators.shape[1]
    spread = moments.spectrum()[0]
    standardised, labels = (features - moments.feature_mean) / spread, indicators.argmax(axis=1)
    solver = "newton-cholesky" if len(spread) * count <= _MOST_NEWTON_WEIGHTS else "newton-cg"
    model = LogisticRegression(solver=solver, tol=1e-6, max_iter=200, warm_start=True)
    for ridge in ridges:
        model.set_params(alpha=len(labels) * ridge)
        model.fit(standardised, labels)
        weights, intercept = np.zeros((len(spread), count)), np.full(count, _NEVER)
        intercept[model.classes_] = 0
        fitted = model.classes_[-len(model.coef_) :]  # of two classes, only the second has weights
        weights[:, fitted] = model.coef_.T / spread[:, None]
        intercept[fitted] = model.intercept_ - moments.feature_mean @ weights[:, fitted]
        yield Readout(weights, intercept, ridge)

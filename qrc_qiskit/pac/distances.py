"""The quantum Chernoff distance and the fidelity."""

import math
from typing import Any

import numpy as np
from scipy.optimize import brentq

from .._checks import finite_array
from ..errors import InputError

Spectrum = tuple[np.ndarray, np.ndarray]


def support(state: Any) -> Spectrum:
    """The positive eigenvalues of a state (amplitudes or a matrix), and their vectors."""
    matrix = finite_array("a state", state, complex)
    matrix = np.outer(matrix, matrix.conj()) if matrix.ndim == 1 else matrix
    if (
        matrix.ndim != 2
        or matrix.shape != matrix.T.shape
        or not np.allclose(matrix, matrix.conj().T)
    ):
        raise InputError(
            f"a state must be amplitudes or a Hermitian matrix; got shape {matrix.shape}"
        )
    values, vectors = np.linalg.eigh(matrix)
    if abs(values.sum() - 1) > 1e-6 or values[0] < -1e-8:
        raise InputError(
            f"a state must be positive with trace 1; got trace {values.sum():.6g} and least "
            f"eigenvalue {values[0]:.3g}"
        )
    # A rounding error of 1e-17 to the power 0.01 is 0.7, so it must not count as an eigenvalue.
    kept = values > 10 * len(values) * np.finfo(float).eps
    return values[kept] / values[kept].sum(), vectors[:, kept]


def least_overlap(
    first: np.ndarray, second: np.ndarray, weights: np.ndarray
) -> tuple[float, float]:
    """The minimum of ``sum(weights first**s second**(1-s))`` over s in [0, 1], and that s."""
    slopes, at_zero = np.log(first / second), weights * second
    tilted = at_zero * slopes

    def slope(s: float) -> float:
        return float(tilted @ np.exp(s * slopes))

    s = 0.0 if slope(0) >= 0 else 1.0 if slope(1) <= 0 else brentq(slope, 0, 1, xtol=1e-13)
    return float(at_zero @ np.exp(s * slopes)), s


def rate(overlap: float) -> float:
    """``-ln(overlap)``, from 0 to infinity."""
    return max(0.0, -math.log(overlap)) if overlap > 1e-25 else math.inf


def _spectra(rho: Any, sigma: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    (first, left), (second, right) = support(rho), support(sigma)
    if len(left) != len(right):
        raise InputError(f"the states have dimensions {len(left)} and {len(right)}")
    return first, second, left.conj().T @ right


def chernoff_distance(rho: Any, sigma: Any) -> float:
    """``-ln min_s tr(rho**s sigma**(1-s))``, equation (14); infinite for orthogonal states."""
    first, second, overlaps = _spectra(rho, sigma)
    pairs = np.meshgrid(first, second, indexing="ij")
    return rate(least_overlap(pairs[0].ravel(), pairs[1].ravel(), np.abs(overlaps).ravel() ** 2)[0])


def fidelity(rho: Any, sigma: Any) -> float:
    """The squared trace norm of ``sqrt(rho) sqrt(sigma)``."""
    first, second, overlaps = _spectra(rho, sigma)
    product = np.sqrt(first)[:, None] * overlaps * np.sqrt(second)
    return min(1.0, float(np.linalg.norm(product, "nuc")) ** 2)

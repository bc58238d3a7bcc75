"""How much of a reservoir's Z's is a linear filter of its inputs, delay by delay."""

from itertools import pairwise

import numpy as np
from scipy.linalg import eigh, solve_toeplitz
from scipy.special import gammaincinv

FALSE_ALARM = 0.005  # over all delays together, and again over all products
_NEGLIGIBLE = 1e-6


def _correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Row k sums ``first[t - k] * second[t]`` over a series that goes round in a circle."""
    spectra = np.fft.rfft(first, axis=0).conj() * np.fft.rfft(second, axis=0)
    return np.fft.irfft(spectra, len(first), axis=0)


class LinearMemory:
    """One regression of the Z's on all the delayed inputs together.

    A slow reservoir spreads its memory over hundreds of delays, each too faint to show in a
    correlation of its own. In a joint fit, only what no delay explains is left to act as noise.

    Args:
        inputs: One turn of a series of i.i.d. inputs that goes round in a circle.
        z: The Z's after each of them, ``(steps, n)``.
        delays: How many delays to fit.

    Attributes:
        by_delay: Each delay's capacity; 0 from ``horizon`` on, where luck explains what is found.
        remainder: Orthonormal columns that span what the fit leaves, ``(steps, rank)``.
        shares: The share of a unit of capacity that each of those columns holds.
        freedom: The degrees of freedom of the remainder.
    """

    def __init__(self, inputs: np.ndarray, z: np.ndarray, delays: int) -> None:
        steps = len(inputs)
        self.freedom, self.horizon, self.by_delay = steps - delays - 1, 0, np.zeros(delays)
        basis, sizes, _ = np.linalg.svd(z - z.mean(axis=0), full_matrices=False)
        features = basis[:, sizes > 1e-9 * np.sqrt(steps)] * np.sqrt(steps)
        self.remainder, self.shares, self._persistence = (
            features,
            np.zeros(0),
            np.zeros((delays, 0)),
        )
        if not features.size:
            return
        drive = ((inputs - inputs.mean()) / inputs.std())[:, None]
        gram, cross = (_correlations(drive, other)[:delays] for other in (drive, features))
        taps = solve_toeplitz(gram[:, 0], cross)
        fitted = np.fft.rfft(drive, axis=0) * np.fft.rfft(taps, steps, axis=0)
        left = features - np.fft.irfft(fitted, steps, axis=0)

        # Luck adds 1 / freedom of the remainder's covariance to that of each delay's taps. The
        # covariance of the Z's is put together from the parts, as it is for endless inputs.
        noise = left.T @ left / self.freedom
        total = taps.T @ taps + (1 - delays / self.freedom) * noise
        shares, directions = eigh(noise, total)
        kept = shares > 1e-12
        self.shares = shares[kept]
        self.remainder = left @ directions[:, kept] / np.sqrt(self.shares * self.freedom)
        self._persistence = _correlations(self.remainder, self.remainder)[:delays] ** 2
        found = np.square(taps @ directions).sum(axis=1) - self.shares.sum() / self.freedom

        # Delays are judged in blocks of doubling length, in which faint ones add up.
        ends = sorted({0, *(delays >> halvings for halvings in range(delays.bit_length()))})
        for first, end in pairwise(ends):
            if found[first:end].sum() > self._luck(end - first, FALSE_ALARM / len(ends)):
                self.horizon = end
        if (linear := found[: self.horizon].sum()) > 0:
            positive = found[: self.horizon].clip(0)
            self.by_delay[: self.horizon] = positive * linear / positive.sum()

    def _lifetimes(self, length: int) -> np.ndarray:
        """For how many steps, within ``length``, each column of the remainder stays alike."""
        return 2 * self._persistence[:length].sum(axis=0) - 1

    def _luck(self, length: int, false_alarm: float) -> float:
        """The capacity that luck gives a block of delays only so rarely, from a gamma law."""
        if not self.shares.size:
            return _NEGLIGIBLE
        mean = length * self.shares.sum() / self.freedom
        variance = 2 * length * (self.shares**2 @ self._lifetimes(length)) / self.freedom**2
        rare = gammaincinv(mean**2 / variance, 1 - false_alarm) * variance / mean
        return max(_NEGLIGIBLE, float(rare - mean))

    def may_go_on(self, amount: float) -> bool:
        """Whether the last delays still hold this capacity, or a remainder as slow as they are."""
        delays = len(self.by_delay)
        is_slow = self._lifetimes(delays) > max(10, delays / 10)
        return bool(
            max(self.by_delay[delays * 3 // 4 :].sum(), self.shares[is_slow].sum()) > amount
        )

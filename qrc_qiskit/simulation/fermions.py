"""Chains with the ancilla at the end, as free fermions: exact at any width.

The state is the kernel ``C = c I + sum_j w_j g_j g_j^dag``, which is real without local fields.
``c`` is the initial filling, the tap ``g_j`` is where a particle injected j steps ago now is, and
``w_j = 1 - v_j - c``. Bit strings are the determinantal point process with kernel C.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from .._progress import track
from ..reservoirs import Reservoir, breadth_first

_NEGLIGIBLE = 1e-14


def chain_order(reservoir: Reservoir) -> list[int] | None:
    """The qubits from the ancilla outward, if the reservoir is free fermions."""
    ptr, filling = reservoir.xy, reservoir.sigma.excitations
    if ptr is None or filling is None or len(set(filling)) > 1:
        return None
    if len(ptr.edges) > ptr.qubits:
        return None
    order = list(breadth_first(ptr.edges))
    order += sorted(set(range(ptr.qubits + 1)) - set(order))
    links = {(min(pair), max(pair)) for pair in pairwise(order)}
    return order if links.issuperset(ptr.edges) else None


def _propagator(reservoir: Reservoir, order: list[int]) -> np.ndarray:
    """The one-particle step, from ancilla and reservoir to the reservoir; real if it can be."""
    ptr = reservoir.xy
    assert ptr is not None
    place, (before, after) = np.argsort(order), ptr.field_angles
    if ptr.trotter_steps is None:
        energy, basis = np.linalg.eigh(
            2 * ptr.time * (ptr.couplings + ptr.couplings.T) - np.diag(before + after)
        )
        step = (basis * np.exp(-1j * energy)) @ basis.T
    else:
        step = np.diag(np.exp(1j * before))
        for first, second, angle, _ in ptr.layer:
            stay, hop = math.cos(2 * angle), -1j * math.sin(2 * angle)
            step[[first, second]] = np.array([[stay, hop], [hop, stay]]) @ step[[first, second]]
        step = np.linalg.matrix_power(np.exp(1j * after)[:, None] * step, ptr.trotter_steps)
    if ptr.has_local_fields:
        return step[1:]
    phase = np.where(place % 2, 1j, 1)
    return (phase.conj()[:, None] * step * phase).real[1:]


class FermionChain:
    """Z's, ZZ's and bit strings of a chain, over a window or the whole history."""

    name = "fermions"

    def __init__(self, reservoir: Reservoir, fraction: float = 1.0) -> None:
        order, filling = chain_order(reservoir), reservoir.sigma.excitations
        assert order is not None
        assert filling is not None
        self.qubits, self._alpha, self._filling = reservoir.qubits, reservoir.alpha, filling[0]
        self._step = _propagator(reservoir, order)
        self._last = (
            self._step if fraction == 1 else _propagator(reservoir.shortened(fraction), order)
        )

    def _taps(self, longest: int) -> np.ndarray:
        """``(ages, qubits)``, cut where a particle has left or a reinitialisation is certain."""
        if self._alpha:
            certain = math.log(_NEGLIGIBLE) / math.log(max(1 - self._alpha, _NEGLIGIBLE))
            longest = min(longest, math.ceil(certain))
        taps, power = self._step[:, :1].T, self._step[:, 1:].T
        while len(taps) < longest and np.linalg.norm(taps[-1]) > _NEGLIGIBLE:
            taps = np.concatenate([taps, taps[: longest - len(taps)] @ power])
            power = power @ power
        return np.concatenate([self._last[:, :1].T, taps[: longest - 1] @ self._last[:, 1:].T])

    def z(self, inputs: np.ndarray, rows: np.ndarray, window: int | None) -> np.ndarray:
        """The Z's, which are a linear filter of the inputs."""
        excess = 1 - self._filling - inputs[: rows[-1] + 1]
        taps = self._taps(min(window or len(excess), len(excess)))
        response = np.abs(taps) ** 2 * (1 - self._alpha) ** np.arange(1, len(taps) + 1)[:, None]
        if len(rows) * len(taps) <= 50 * len(excess):
            padded = np.concatenate([np.zeros(len(taps) - 1), excess])
            recent = np.lib.stride_tricks.sliding_window_view(padded, len(taps))[:, ::-1]
            blocks = np.array_split(rows, 1 + len(rows) * len(taps) // 2**22)
            occupation = np.concatenate([recent[block] @ response for block in blocks])
        else:
            size = 1 << (len(excess) + len(taps)).bit_length()
            spectrum = np.fft.rfft(excess, size)
            occupation = np.column_stack(
                [np.fft.irfft(spectrum * np.fft.rfft(tap, size), size)[rows] for tap in response.T]
            )
        return 1 - 2 * (self._filling + occupation)

    def _mixtures(
        self, inputs: np.ndarray, rows: np.ndarray, window: int | None
    ) -> Iterator[list[tuple[float, np.ndarray]]]:
        """For each row, the Gaussian states that it mixes, as (probability, ``C - c I``)."""
        excess = 1 - self._filling - inputs[: rows[-1] + 1]
        longest = min(window or len(excess), len(excess))
        taps = self._taps(longest)
        if not self._alpha and longest == len(excess) and len(taps) > 4 * self.qubits:
            yield from ([(1.0, kernel)] for kernel in self._running_kernels(excess, rows))
            return
        for row in rows:
            recent = excess[row::-1][: len(taps)]
            weighted = taps[: len(recent)] * recent[:, None]
            if not self._alpha:
                yield [(1.0, weighted.T @ taps[: len(recent)].conj())]
                continue
            # One averaged kernel would give the right Z's, but wrong ZZ's.
            kernel, mixture = np.zeros((self.qubits, self.qubits)), []
            for age, tap in enumerate(weighted):
                mixture.append((self._alpha * (1 - self._alpha) ** age, kernel))
                kernel = kernel + np.outer(tap, taps[age].conj())
            yield [*mixture, ((1 - self._alpha) ** len(recent), kernel)]

    def _running_kernels(self, excess: np.ndarray, rows: np.ndarray) -> Iterator[np.ndarray]:
        joint, wanted = np.zeros((self.qubits + 1,) * 2, self._step.dtype), set(rows.tolist())
        for time, weight in enumerate(excess):
            joint[0, 0] = weight
            kernel = self._step @ joint @ self._step.conj().T
            if time in wanted:
                yield (
                    kernel if self._last is self._step else self._last @ joint @ self._last.conj().T
                )
            joint[1:, 1:] = kernel

    def zz(self, inputs: np.ndarray, rows: np.ndarray, window: int | None) -> np.ndarray:
        """The ZZ's, by Wick's theorem."""
        result = np.zeros((len(rows), self.qubits, self.qubits))
        mixtures = track(self._mixtures(inputs, rows, window), "Simulating", len(rows))
        for matrix, mixture in zip(result, mixtures, strict=True):
            for probability, kernel in mixture:
                z = 1 - 2 * (self._filling + kernel.diagonal().real)
                matrix += np.outer(probability * z, z)
                matrix -= 4 * probability * (kernel * kernel.conj()).real
            np.fill_diagonal(matrix, 1)
        return result

    def bits(
        self,
        inputs: np.ndarray,
        rows: np.ndarray,
        window: int | None,
        shots: int,
        generators: Iterator[np.random.Generator],
    ) -> Iterator[np.ndarray]:
        """For each row, ``(shots, qubits)`` bits from that row's generator."""
        for rng, mixture in zip(generators, self._mixtures(inputs, rows, window), strict=True):
            probabilities = np.array([probability for probability, _ in mixture])
            counts = rng.multinomial(shots, probabilities / probabilities.sum())
            yield np.concatenate(
                [
                    _draw_points(kernel, self._filling, rng.random((count, self.qubits)))
                    for count, (_, kernel) in zip(counts, mixture, strict=True)
                    if count
                ]
            )


def _draw_points(excess: np.ndarray, filling: float, uniforms: np.ndarray) -> np.ndarray:
    """Measure the qubits one by one, conditioning the kernel on each bit (an LDL factorisation)."""
    bits = uniforms < filling  # right as it stands for the qubits that no input has reached
    reached = np.flatnonzero(np.abs(excess).max(axis=1) > _NEGLIGIBLE)
    kernel = excess[np.ix_(reached, reached)] + filling * np.eye(len(reached))
    batch = max(1, 2**19 // max(1, len(reached) ** 2))
    for first in range(0, len(bits), batch):
        chosen, draws = bits[first : first + batch], uniforms[first : first + batch]
        factor = np.empty((len(draws), len(reached), len(reached)), kernel.dtype)
        pivots = np.empty((len(draws), len(reached)))
        for done, qubit in enumerate(reached):
            scaled = factor[:, None, :done, done].conj() / pivots[:, None, :done]
            column = kernel[done, done:] - (scaled @ factor[:, :done, done:])[:, 0]
            chosen[:, qubit] = draws[:, qubit] < column[:, 0].real
            factor[:, done, done:] = column
            pivots[:, done] = column[:, 0].real - ~chosen[:, qubit]
    return bits.view(np.uint8)

"""The sector engine for long series, in bases where a step costs 12 real products a block, not 29.

The cosine-sine decomposition turns each sector's unitary into changes of basis around a mixing of
single entries. Kept in one of those bases, a block needs three changes of basis a step. Each is two
real rotations around a phase, and acts on ``Re(rho) + Im(rho)``, which holds all of a Hermitian
matrix. Blocks are ``(row, lane, column)``.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import cossin

from .engine import AffineEngine, Engine


class _Conjugation:
    """``rho -> U rho U^dag``, for ``U = left diag(exp(i angles)) right`` with real factors."""

    def __init__(self, unitary: np.ndarray) -> None:
        # The symmetric U U^T has real eigenvectors. Its Cayley transform has the same ones and,
        # with the pole in the widest gap of the spectrum, keeps distinct eigenvalues apart.
        square, identity = unitary @ unitary.T, np.eye(len(unitary))
        upper = np.arccos(np.linalg.eigvalsh(square.real).clip(-1, 1))
        phases = np.sort([*upper, *-upper, 2 * np.pi - upper.max()])
        gap = np.diff(phases).argmax()
        turned = -square * np.exp(-1j * phases[gap : gap + 2].mean())
        self._left = np.linalg.eigh(np.linalg.solve(identity + turned, identity - turned).imag)[1]
        rows = self._left.T @ unitary
        angles = np.angle(np.square(rows).sum(axis=1)) / 2
        right = (np.exp(-1j * angles)[:, None] * rows).real
        self._right = right @ (1.5 * identity - 0.5 * right.T @ right)  # orthogonal to rounding
        differences = angles[:, None, None] - angles
        self._cosines, self._sines = np.cos(differences), np.sin(differences)

    def __call__(self, block: np.ndarray) -> np.ndarray:
        block = _rotate(self._right, block)
        crossed = self._sines * block.T
        block *= self._cosines
        block += crossed
        return _rotate(self._left, block)


def _rotate(matrix: np.ndarray, block: np.ndarray) -> np.ndarray:
    size = len(matrix)
    return matrix.dot(block.reshape(size, -1)).reshape(-1, size).dot(matrix.T).reshape(block.shape)


class RotatedEngine(AffineEngine):
    """The channel of the sector engine ``plain``, from its unitaries and its blocks' members."""

    stretch = 700

    def __init__(
        self, plain: Engine, unitaries: list[np.ndarray], members: list[np.ndarray], alpha: float
    ) -> None:
        sizes, self._order = list(map(len, members)), np.argsort(np.concatenate(members))
        self.name, self.qubits, self.start = plain.name, plain.qubits, plain.start
        self.trace_row, self.lanes = plain.trace_row, max(1, 120_000 // len(plain.start))
        self._plain, self._sizes, self._alpha = plain, sizes, alpha
        # Sector k + 1 joins block k + 1 (ancilla 0) to block k (ancilla 1). The ends are 1 x 1.
        one = np.ones((1, 1))
        outs, ins, self._mixing = [[one], []], [[one], []], []
        for unitary, size in zip(unitaries[1:-1], sizes[1:], strict=True):
            lefts, angles, rights = cossin(unitary, size, size, separate=True)
            cosines = [
                np.concatenate([np.ones(len(m) - len(angles)), np.cos(angles)]) for m in lefts
            ]
            self._mixing.append(
                [(1 - alpha) * w[:, None, None] * w for w in (*cosines, np.sin(angles))]
            )
            for ancilla in (0, 1):
                outs[ancilla].append(lefts[ancilla])
                ins[ancilla].append(rights[ancilla])
        self._bases = ins[0]
        self._to_other = [
            _Conjugation(b @ a.conj().T) for a, b in zip(ins[0], [*ins[1], one], strict=True)
        ]
        self._back = [
            [_Conjugation(basis @ out) for basis, out in zip(self._bases, side, strict=True)]
            for side in (outs[0], [*outs[1], one])
        ]
        starts = enumerate(self.load(self.start[:, None]))
        self._reinit = [(ones, alpha * block) for ones, block in starts if alpha and block.any()]

    def load(self, vectors: np.ndarray) -> list[np.ndarray]:
        parts = np.split(vectors.T, np.cumsum(np.square(self._sizes))[:-1], axis=1)
        blocks = (
            _conjugated(u, part.reshape(-1, *u.shape))
            for u, part in zip(self._bases, parts, strict=True)
        )
        return [np.ascontiguousarray(block.swapaxes(0, 1)) for block in blocks]

    def store(self, states: list[np.ndarray]) -> np.ndarray:
        blocks = (
            _conjugated(u.conj().T, block.swapaxes(0, 1))
            for u, block in zip(self._bases, states, strict=True)
        )
        return np.concatenate([block.reshape(len(block), -1).T for block in blocks])

    def advance(
        self, states: list[np.ndarray], inputs: np.ndarray, trace: Any = 1.0
    ) -> list[np.ndarray]:
        zeros = [block * inputs[:, None] for block in states]
        ones = [
            change(block - zero)
            for change, block, zero in zip(self._to_other, states, zeros, strict=True)
        ]
        zeros[0] *= 1 - self._alpha
        ones[-1] *= 1 - self._alpha
        for zero, one, (stay_zero, stay_one, cross) in zip(
            zeros[1:], ones, self._mixing, strict=False
        ):
            paired = np.s_[-len(cross) :, :, -len(cross) :]
            from_zero, from_one = cross * zero[paired], cross * one[paired]
            zero *= stay_zero
            one *= stay_one
            zero[paired] += from_one
            one[paired] += from_zero
        following = [first(zero) for first, zero in zip(self._back[0], zeros, strict=True)]
        for block, second, one in zip(following, self._back[1], ones, strict=True):
            block += second(one)
        for index, block in self._reinit:
            following[index] += block * np.reshape(trace, (-1, 1))
        return following

    def laws(self, states: list[np.ndarray]) -> np.ndarray:
        diagonals = []
        for basis, block in zip(self._bases, states, strict=True):
            halves = np.stack([basis.real.T, basis.imag.T]) @ block.reshape(len(block), -1)
            weights = np.stack([(basis.real - basis.imag).T, (basis.real + basis.imag).T])
            diagonals.append(np.einsum("kilj,kij->il", halves.reshape(2, *block.shape), weights))
        return np.concatenate(diagonals)[self._order]

    def basis_states(self, outcomes: np.ndarray) -> np.ndarray:
        return self._plain.basis_states(outcomes)

    def reader(self, table: np.ndarray | None) -> Callable[[Any], np.ndarray]:
        if table is None or len(table) > self.qubits:
            return super().reader(table)
        operators = np.zeros((len(self.start), len(table)))
        operators[np.flatnonzero(self.trace_row)[self._order]] = table.T
        rows = [block.swapaxes(0, 1).reshape(len(table), -1) for block in self.load(operators)]

        def read(states: list[np.ndarray]) -> np.ndarray:
            flat = (block.swapaxes(1, 2).reshape(len(block) ** 2, -1) for block in states)
            return np.sum(list(map(np.dot, rows, flat, strict=False)), axis=0)

        return read


def _conjugated(unitary: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """``Re + Im`` of ``U rho U^dag``, from that of rho, for a stack of matrices."""
    both = unitary @ sums @ unitary.conj().T
    return both.real - both.imag.mT

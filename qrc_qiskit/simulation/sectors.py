"""XY reservoirs in the blocks of conserved magnetisation.

Coherences between blocks never reach a Z measurement, so dropping them is exact for any sigma.
"""

import math
from functools import lru_cache
from itertools import pairwise, starmap
from typing import Any

import numpy as np

from ..reservoirs import Reservoir, XYEvolution, breadth_first
from .engine import AffineEngine, Engine, MatrixEngine, bit_table
lazy from .rotated import RotatedEngine

MAX_SECTOR_QUBITS = 12


@lru_cache
def _members(qubits: int) -> list[np.ndarray]:
    """The basis states of the reservoir with 0, 1, ... ones."""
    ones = np.bitwise_count(np.arange(2**qubits))
    return [np.flatnonzero(ones == count) for count in range(qubits + 1)]


@lru_cache
def joint_members(qubits: int) -> list[np.ndarray]:
    """The same with the ancilla as bit 0. In each sector, the states with ancilla 0 come first."""
    none = np.empty(0, dtype=np.intp)
    members = _members(qubits)
    return [
        np.concatenate([2 * same, 2 * fewer + 1])
        for same, fewer in zip([*members, none], [none, *members], strict=True)
    ]


def sector_unitaries(ptr: XYEvolution) -> list[np.ndarray]:
    """The blocks of one step's unitary. A uniform field, a phase to each, is left out."""
    sectors = joint_members(ptr.qubits)
    # Row: a basis state. Column: a state of the same sector. One gate then serves all sectors.
    identity = np.zeros((2 ** (ptr.qubits + 1), max(map(len, sectors))))
    for states in sectors:
        identity[states, np.arange(len(states))] = 1

    def exchanged(matrix: np.ndarray, first: int, second: int) -> tuple[np.ndarray, np.ndarray]:
        low, high = sorted((first, second))
        view = matrix.reshape(-1, 2, 2 ** (high - low - 1), 2, 2**low * matrix.shape[1])
        return view[:, 0, :, 1], view[:, 1, :, 0]

    def energies(angles: Any) -> np.ndarray:
        """What RZ gates of these angles take from the phase of each basis state."""
        return (
            (0.5 - bit_table(ptr.qubits + 1)) @ angles[:, None]
            if angles.any()
            else np.zeros((1, 1))
        )

    if ptr.trotter_steps is None:
        hamiltonian = np.zeros_like(identity)
        for edge in ptr.edges:
            sources = exchanged(identity, *edge)[::-1]
            for target, source in zip(exchanged(hamiltonian, *edge), sources, strict=True):
                target += 2 * ptr.couplings[edge] * source
        hamiltonian += identity * energies(sum(ptr.field_angles)) / ptr.time
        spectra = (np.linalg.eigh(hamiltonian[states, : len(states)]) for states in sectors)
        return [(basis * np.exp(-1j * ptr.time * energy)) @ basis.T for energy, basis in spectra]

    before, after = (np.exp(-1j * energies(angles)) for angles in ptr.field_angles)
    layer = identity * before
    for gate in ptr.layer:
        if gate.angle:
            up, down = exchanged(layer, gate.first, gate.second)
            stay, hop = math.cos(2 * gate.angle), -1j * math.sin(2 * gate.angle)
            up[...], down[...] = stay * up + hop * down, hop * up + stay * down
    layer *= after
    blocks = (layer[states, : len(states)] for states in sectors)
    return [np.linalg.matrix_power(block, ptr.trotter_steps) for block in blocks]


def odd_side(ptr: XYEvolution) -> int | None:
    """One side of a bipartite graph, with a bit for each qubit; None unless a real gauge exists."""
    if ptr.has_local_fields:
        return None
    distance = breadth_first(ptr.edges)
    odd = sum(1 << qubit for qubit, steps in distance.items() if steps % 2)
    if any((odd >> first) & 1 == (odd >> second) & 1 for first, second in ptr.edges):
        return None
    return odd


def _real_gauge(ptr: XYEvolution) -> np.ndarray | None:
    """Phases of the joint basis that make the unitary real, which bipartite graphs have."""
    if (odd := odd_side(ptr)) is None:
        return None
    return np.array([1, 1j, -1, -1j])[np.bitwise_count(np.arange(2 << ptr.qubits) & odd) % 4]


class SectorEngine(AffineEngine):
    """Holds each block as ``(row, lane, column)``, so that either side is one matrix product."""

    name = "sectors"

    def __init__(
        self, reservoir: Reservoir, unitaries: list[np.ndarray] | None = None, *, gauge: bool = True
    ) -> None:
        ptr = reservoir.xy
        assert ptr is not None
        self.qubits, self._alpha = ptr.qubits, reservoir.alpha
        self._members = _members(self.qubits)
        self._sizes = [len(states) for states in self._members]
        self._order = np.argsort(np.concatenate(self._members))
        blocks = sector_unitaries(ptr) if unitaries is None else unitaries
        sigma = reservoir.sigma
        if sigma.matrix is None:
            law = sigma.probabilities()
            start = [np.diag(law[states]) for states in self._members]
        else:
            start = [sigma.matrix[np.ix_(states, states)] for states in self._members]

        phases = _real_gauge(ptr) if gauge else None
        self._real = phases is not None
        if phases is not None:
            blocks = _regauged(blocks, [phases[states] for states in joint_members(self.qubits)])
            start = _regauged(start, [phases[2 * states] for states in self._members])
        self._kraus = [self._kraus_for(ones, blocks) for ones in range(self.qubits + 1)]
        self._reinit = [
            (ones, self._alpha * block[:, None, :])
            for ones, block in enumerate(start)
            if self._alpha and block.any()
        ]
        self.start = self.store([block[:, None, :] for block in start])[:, 0]
        self.trace_row = np.concatenate([np.eye(size).ravel() for size in self._sizes])
        self.lanes = max(1, min(64, 16_000 // len(self.start)))
        self._unitaries = blocks
        if self.qubits <= 5:
            self.tuned_after = len(self.start) / 5
        elif self.qubits >= 7 and not self._real:
            self.tuned_after = 5000 if self.qubits == 7 else 300

    def tuned(self) -> Engine:
        if self.qubits <= 5:
            return self.dense()
        return RotatedEngine(self, self._unitaries, self._members, self._alpha)

    def dense(self) -> MatrixEngine:
        """Written out from the Kraus operators, which is far quicker than stepping a basis."""
        ends = np.cumsum([0, *np.square(self._sizes)])
        places, steps = (
            list(starmap(slice, pairwise(ends))),
            np.zeros((2, ends[-1], ends[-1])),
        )
        for target, (_, adjoints) in zip(places, self._kraus, strict=True):
            for ancilla, source, _, adjoint in adjoints:
                both = adjoint.T.conj()[:, None, :, None] * adjoint.T[:, None]
                block = both.real + both.imag.swapaxes(2, 3)
                steps[ancilla, target, places[source]] = block.reshape(-1, len(adjoint) ** 2)
        steps *= 1 - self._alpha
        diagonal = np.flatnonzero(self.trace_row)
        steps[:, :, diagonal] += self._alpha * self.start[:, None]
        laws = np.eye(ends[-1])[diagonal[self._order]]
        return MatrixEngine(self.name, steps[0], steps[1], self.start, self.trace_row, laws)

    def _kraus_for(self, ones: int, unitaries: list[np.ndarray]) -> tuple[np.ndarray, list[Any]]:
        """The operators that lead into one block: side by side, and as a list of adjoints."""
        size = self._sizes[ones]
        stays, gains = unitaries[ones][:size], unitaries[ones + 1][-size:]
        operators = [
            (0, ones, stays[:, :size]),
            (1, ones - 1, stays[:, size:]),
            (0, ones + 1, gains[:, :-size]),
            (1, ones, gains[:, -size:]),
        ]
        adjoints, row = [], 0
        for ancilla, source, operator in operators:
            if operator.size:
                rows = slice(row, row := row + operator.shape[1])
                adjoints.append((ancilla, source, rows, np.ascontiguousarray(operator.conj().T)))
        return np.concatenate([stays, gains], axis=1), adjoints

    def load(self, vectors: np.ndarray) -> list[np.ndarray]:
        blocks, row = [], 0
        for size in self._sizes:
            both = vectors[row : (row := row + size * size)].reshape(size, size, -1)
            block = both.transpose(0, 2, 1)
            if not self._real:
                block = (0.5 + 0.5j) * block + (0.5 - 0.5j) * both.transpose(1, 2, 0)
            blocks.append(np.ascontiguousarray(block))
        return blocks

    def store(self, states: list[np.ndarray]) -> np.ndarray:
        # The real part is symmetric and the imaginary part antisymmetric: their sum holds both.
        sums = (block.real + block.imag for block in states)
        return np.concatenate([both.transpose(0, 2, 1).reshape(-1, both.shape[1]) for both in sums])

    def advance(self, states: Any, inputs: np.ndarray, trace: Any = 1.0) -> list[np.ndarray]:
        lanes, survival = len(inputs), 1 - self._alpha
        dtype = states[0].dtype
        weighted = [
            [(block.view(float) * weight).view(dtype).reshape(-1, len(block)) for block in states]
            for weight in (survival * inputs[:, None], survival * (1 - inputs[:, None]))
        ]
        following = []
        for left, adjoints in self._kraus:
            size, depth = left.shape
            halves = np.empty((depth, lanes * size), dtype)
            for ancilla, source, rows, right in adjoints:
                np.dot(weighted[ancilla][source], right, out=halves[rows].reshape(-1, size))
            following.append(np.dot(left, halves).reshape(size, lanes, size))
        for ones, block in self._reinit:
            following[ones] += block * np.reshape(trace, (-1, 1))
        return following

    def laws(self, states: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([block.diagonal(0, 0, 2).T for block in states]).real[self._order]

    def basis_states(self, outcomes: np.ndarray) -> np.ndarray:
        vectors = np.zeros((len(self.start), len(outcomes)))
        vectors[np.flatnonzero(self.trace_row)[self._order[outcomes]], range(len(outcomes))] = 1
        return vectors


def _regauged(blocks: list[np.ndarray], phases: list[np.ndarray]) -> list[np.ndarray]:
    return [
        (phase.conj()[:, None] * block * phase).real
        for block, phase in zip(blocks, phases, strict=True)
    ]

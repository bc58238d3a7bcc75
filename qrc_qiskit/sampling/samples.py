"""Measured bit strings, and the estimates that follow from them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from .. import storage
from .._checks import require_memory, whole
from ..errors import InputError
from ..simulation import bit_table

CALIBRATION_SHOTS = 4096
_BLOCK_NUMBERS = 2**20


def variance_of_mean(mean: np.ndarray, mean_square: np.ndarray, shots: int) -> np.ndarray:
    """That of a mean over shots. One shot has no spread to measure, so its square bounds that."""
    return (mean_square - mean**2).clip(0) / (shots - 1) if shots > 1 else mean_square


def indicators(signs: np.ndarray) -> np.ndarray:
    """From a shot's Z values ``(..., n)`` to its estimate of each outcome's probability."""
    found = np.ones((*signs.shape[:-1], 1))
    for sign in np.moveaxis(signs[..., None], -2, 0):
        found = np.concatenate([found * (1 + sign) / 2, found * (1 - sign) / 2], axis=-1)
    return found


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """The shots of each time step. Outcome k of step t was seen ``counts[t, k]`` times.

    Attributes:
        counts: ``(steps, K)``.
        outcomes: Bits, ``(steps, K, n)``; or ``(1, K, n)`` if all steps share one table.
        tile: The tile that served each outcome, ``(steps, K)`` or ``(1, K)``.
        calibration: For mitigation, the mean measured Z of a prepared 0 and 1, ``(tiles, 2, n)``.
        details: The ``engine``, ``backend``, ``window`` and ``trotter_steps`` that ran, and any
            ``basis``.
        bits: From a device or a rehearsal, each step's raw bits in the order in which its shots
            were returned, ``(steps, shots, n)``. None where only counts were drawn.
        shot_tiles: The tile of each of those shots, ``(steps, shots)``.
        exact_z: For shots that were just drawn from a law, that law's Z's, ``(steps, n)``. They
            are not saved.
    """

    counts: np.ndarray
    outcomes: np.ndarray
    tile: np.ndarray
    calibration: np.ndarray | None = None
    details: dict[str, Any] = field(default_factory=dict)
    bits: np.ndarray | None = None
    shot_tiles: np.ndarray | None = None
    exact_z: np.ndarray | None = None

    @classmethod
    def from_table(cls, counts: np.ndarray) -> Samples:
        """From counts of shape ``(steps, tiles, 2**n)``; bit i of the index is column i."""
        steps, tiles, size = counts.shape
        outcomes = np.tile(bit_table(size.bit_length() - 1), (1, tiles, 1))
        return cls(counts.reshape(steps, -1), outcomes, np.arange(tiles).repeat(size)[None])

    @classmethod
    def from_bits(cls, bits: np.ndarray, tile: np.ndarray | None = None) -> Samples:
        """From bits of shape ``(steps, shots, n)``, and optionally each shot's tile."""
        steps, shots, qubits = bits.shape
        tile = np.zeros((1, shots), dtype=np.int16) if tile is None else tile
        tiles = int(tile.max()) + 1
        if (size := tiles << qubits) > max(4 * shots, 1024):
            return cls(np.broadcast_to(np.int32(1), (steps, shots)), bits, tile)
        index = bits @ (1 << np.arange(qubits)) + (tile.astype(int) << qubits)
        counts = np.bincount((index + size * np.arange(steps)[:, None]).ravel(), None, steps * size)
        return cls.from_table(counts.astype(np.int32).reshape(steps, tiles, -1))

    @cached_property
    def shots(self) -> int:
        """Shots per time step, summed over tiles."""
        return round(self.counts[0].sum())

    @property
    def qubits(self) -> int:
        """The number of measured qubits."""
        return self.outcomes.shape[2]

    @property
    def tiles(self) -> int:
        """The number of copies that ran side by side."""
        return int(self.tile.max()) + 1

    @property
    def engine(self) -> str:
        """What produced the shots."""
        return self.details["engine"]

    @property
    def basis(self) -> str | None:
        """The Pauli label in which the qubits were measured; None if the outputs were read."""
        return self.details.get("basis")

    @property
    def was_submitted(self) -> bool:
        """Whether the shots came back from jobs: a device's, or a rehearsal's."""
        return self.details.get("submitted", self.details.get("engine") == "device")

    @property
    def window(self) -> int:
        """How many inputs each circuit read."""
        return self.details["window"]

    @property
    def trotter_steps(self) -> int | None:
        """The Trotter steps that ran; None for the exact exponential."""
        return self.details["trotter_steps"]

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, steps: int | slice | np.ndarray) -> Samples:
        steps = steps if isinstance(steps, slice) else np.atleast_1d(steps)
        outcomes, tile = (a if len(a) == 1 else a[steps] for a in (self.outcomes, self.tile))
        extras = (a if a is None else a[steps] for a in (self.bits, self.shot_tiles, self.exact_z))
        return Samples(self.counts[steps], outcomes, tile, self.calibration, self.details, *extras)

    def __repr__(self) -> str:
        details = "".join(f", {name}={value!r}" for name, value in self.details.items())
        return f"Samples(steps={len(self)}, qubits={self.qubits}, shots={self.shots}{details})"

    def _blocks(self, width: int) -> Iterator[Samples]:
        size = max(1, _BLOCK_NUMBERS // (self.counts.shape[1] * width))
        return (self[first : first + size] for first in range(0, len(self), size))

    def _gain_and_offset(self) -> tuple[np.ndarray, np.ndarray]:
        assert self.calibration is not None
        zero, one = self.calibration.transpose(1, 0, 2)
        if (zero - one).min() < 0.2:
            raise InputError("a qubit's readout is close to random, and cannot be mitigated")
        return (zero - one) / 2, (zero + one) / 2

    @property
    def single_shot_range(self) -> float:
        """The largest magnitude of one shot's estimate of a Z: 1, or more with mitigation."""
        if self.calibration is None:
            return 1.0
        gain, offset = self._gain_and_offset()
        return float(((1 + np.abs(offset)) / gain).max())

    def _values(self) -> np.ndarray:
        """Each outcome's unbiased estimate of the Z's."""
        signs = 1.0 - 2.0 * self.outcomes
        if self.calibration is None:
            return signs
        gain, offset = self._gain_and_offset()
        return (signs - offset[self.tile]) / gain[self.tile]

    def mean(self, function: Callable[[np.ndarray], np.ndarray], width: int = 0) -> np.ndarray:
        """The mean over shots of a ``function`` from Z values ``(..., n)`` to ``(..., width)``."""
        if len(self.outcomes) == 1:
            table = function(self._values())[0] / self.shots
            return np.concatenate([block.counts @ table for block in self._blocks(1)])
        blocks = self._blocks(max(width, self.qubits))
        sums = [(block.counts[:, None] @ function(block._values()))[:, 0] for block in blocks]
        return np.concatenate(sums) / self.shots

    @cached_property
    def z(self) -> np.ndarray:
        """The estimates of ``<Z_i>``, ``(steps, n)``."""
        return self.mean(lambda values: values)

    @cached_property
    def frequencies(self) -> np.ndarray:
        """The share of the shots with each outcome, ``(steps, 2**n)``; bit i is column i of ``z``.

        With mitigation they are unbiased estimates of the probabilities, and may be negative.
        """
        require_memory("these frequencies", 16 * len(self) * 2.0**self.qubits)
        if self.calibration is None and self.qubits > 6:  # where a table of indicators is slow
            steps, size = len(self), 2**self.qubits
            index = self.outcomes @ (1 << np.arange(self.qubits)) + size * np.arange(steps)[:, None]
            sums = np.bincount(index.ravel(), self.counts.ravel(), steps * size)
            return sums.reshape(steps, size) / self.shots
        return self.mean(indicators, 2**self.qubits)

    @cached_property
    def z_stderr(self) -> np.ndarray:
        """Standard errors of ``z``. With mitigation they include the calibration's own error."""
        variance = variance_of_mean(self.z, self.mean(np.square), self.shots)
        return np.sqrt(variance + self.calibration_variance)

    @property
    def calibration_variance(self) -> np.ndarray:
        """The variance that mitigation's own calibration adds to ``z``. All steps share it."""
        if self.calibration is None:
            return np.zeros_like(self.z)
        gain, _ = self._gain_and_offset()
        errors = (1 - self.calibration**2) / (4 * CALIBRATION_SHOTS * gain[:, None] ** 2)
        zero, one = errors.mean(axis=0) / len(errors)
        return (1 + self.z) ** 2 * zero + (1 - self.z) ** 2 * one

    @cached_property
    def zz(self) -> np.ndarray:
        """The estimates of ``<Z_i Z_j>``, ``(steps, n, n)``."""
        qubits = self.qubits
        require_memory("these correlations", 16 * len(self) * qubits**2)
        if len(self.outcomes) == 1 and qubits <= 12:
            pairs = self.mean(lambda x: (x[..., None] * x[..., None, :]).reshape(1, -1, qubits**2))
            result = pairs.reshape(-1, qubits, qubits)
        else:
            blocks = ((block.counts[..., None], block._values()) for block in self._blocks(qubits))
            result = np.concatenate([(counts * x).mT @ x for counts, x in blocks]) / self.shots
        result[:, range(qubits), range(qubits)] = 1
        return result

    def tile_sums(self, tile: int) -> tuple[np.ndarray, np.ndarray]:
        """One tile's shots at each step, and its sums of Z values, ``(steps, n)``."""
        own = replace(self, counts=self.counts * (self.tile == tile))
        own.__dict__["shots"] = 1
        return own.counts.sum(axis=1), own.z

    def split(self, shots: int, seed: Any = None) -> tuple[Samples, Samples]:
        """Deal each step's shots at random into ``shots`` and the rest: two independent runs."""
        rng = np.random.default_rng(seed)
        wanted = np.full(len(self), whole("shots", shots, 1, self.shots - 1))
        others, first = np.full(len(self), self.shots), np.empty(self.counts.shape, np.int32)
        for column, counts in enumerate(self.counts.T):
            others -= counts
            first[:, column] = rng.hypergeometric(counts, others, wanted)
            wanted -= first[:, column]
        return self._part(first), self._part(self.counts - first)

    def _part(self, counts: np.ndarray) -> Samples:
        return replace(self, counts=counts, bits=None, shot_tiles=None)

    def thinned(self, shots: int, seed: Any = None) -> Samples:
        """Keep a random part of each step's shots, as if fewer had been paid for.

        Every tile keeps its share of each step, as it would in a smaller run. :meth:`split` ignores
        the tiles, and so adds their differences to the noise. Neither keeps the raw ``bits``.

        Args:
            shots: How many to keep, from 1 to all.
            seed: Fixes the choice.
        """
        if whole("shots", shots, 1, self.shots) == self.shots:
            return self
        rng, steps = np.random.default_rng(seed), np.arange(len(self))
        tiles = np.broadcast_to(self.tile, self.counts.shape)
        others = np.zeros((len(self), self.tiles), dtype=np.int64)
        np.add.at(others, (steps[:, None], tiles), self.counts)
        # Rounding the running total at a random offset gives each tile its share, to within one.
        offsets = rng.integers(self.shots, size=(len(self), 1))
        wanted = np.diff((others.cumsum(axis=1) * shots + offsets) // self.shots, prepend=0)
        kept = np.empty(self.counts.shape, np.int32)
        for column, (counts, tile) in enumerate(zip(self.counts.T, tiles.T, strict=True)):
            others[steps, tile] -= counts
            kept[:, column] = rng.hypergeometric(counts, others[steps, tile], wanted[steps, tile])
            wanted[steps, tile] -= kept[:, column]
        return self._part(kept)

    def get_counts(self, step: int) -> dict[str, int]:
        """One step's raw counts as Qiskit writes them, with column 0 as the last character."""
        one, counts = self[step], {}  # type: ignore[var-annotated]
        for bits, count in zip(one.outcomes[0], one.counts[0].tolist(), strict=True):
            if count:
                word = "".join(map(str, bits[::-1]))
                counts[word] = counts.get(word, 0) + count
        return counts

    def to_arrays(self) -> dict[str, np.ndarray]:
        """What :meth:`save` writes."""
        names = ("counts", "outcomes", "tile", "calibration", "bits", "shot_tiles")
        arrays = {name: array for name in names if (array := getattr(self, name)) is not None}
        details = storage.to_json({"format": storage.FORMAT, **self.details})
        return {**arrays, "details": np.array(details)}

    def save(self, path: str | Path) -> None:
        """Write an ``.npz`` file that :meth:`load` reads. A run's own files are refused."""
        storage.check_output(Path(path))
        storage.write_arrays(Path(path), self.to_arrays())

    @classmethod
    def load(cls, path: str | Path) -> Samples:
        """Read what :meth:`save` wrote, such as the counts in a run folder."""
        arrays = storage.read_arrays(Path(path))
        with storage.reading(path, "a file of counts"):
            details = storage.parse_record(str(arrays.pop("details")), path)
            del details["format"]
            samples = cls(details=details, **arrays)
            steps, size = samples.counts.shape
            shapes = {samples.outcomes.shape[:2], samples.tile.shape}
            if np.ptp(samples.counts.sum(axis=1)) or shapes - {(1, size), (steps, size)}:
                raise InputError("its arrays do not fit together")
            return samples


@dataclass(frozen=True, eq=False)
class Exact:
    """What infinitely many shots would give.

    Attributes:
        z: ``(steps, n)``.
        zz: ``(steps, n, n)``; None unless it was asked for.
        limit: Where it was computed, the outcomes' probabilities, as the counts of a single shot.
    """

    z: np.ndarray
    zz: np.ndarray | None = None
    limit: Samples | None = None
    shots = None

    @property
    def basis(self) -> str | None:
        """As for :class:`Samples`."""
        return None if self.limit is None else self.limit.basis

    def __len__(self) -> int:
        return len(self.z)

    def __getitem__(self, steps: slice | np.ndarray) -> Exact:
        parts: Any = (None if one is None else one[steps] for one in (self.z, self.zz, self.limit))
        return Exact(*parts)


Measurement = Samples | Exact

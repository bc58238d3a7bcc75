"""Outcome laws, from which any number of shots can be drawn."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..simulation import Series, z_table
from .samples import CALIBRATION_SHOTS, Exact, Samples

_ODD = np.uint64(0x9E3779B97F4A7C15)


class Outcomes[Limit, Drawn](ABC):
    """Anything that can be measured, with or without shot noise."""

    @abstractmethod
    def exact(self, *, zz: bool = False) -> Limit:
        """The limit of infinitely many shots; with the ZZ's if asked."""

    @abstractmethod
    def draw(self, shots: int, seed: Any) -> Drawn:
        """A fresh run of ``shots`` for each step."""

    def measured(self, shots: int | None, seed: Any, *, zz: bool = False) -> Limit | Drawn:
        """So many shots, or their limit if no number is given."""
        return self.exact(zz=zz) if shots is None else self.draw(shots, seed)


def row_generators(entropy: int, series: Series) -> Iterator[np.random.Generator]:
    """A stream for each row, fixed by the seed, the row's number and its latest inputs.

    A series then gets the same shots in pieces as whole, and later inputs cannot change them.
    """
    inputs, rows, _ = series
    bits = np.random.Philox(key=entropy)
    generator = np.random.Generator(bits)
    state: Any = bits.state  # setting it from lists is several times faster than a new generator
    state["state"]["key"], state["buffer"] = state["state"]["key"].tolist(), [0] * 4
    words = np.zeros(len(rows), dtype=np.uint64)
    for age in range(min(series.window or 16, 16)):
        for column in inputs[(rows - age).clip(0)].reshape(len(rows), -1).view(np.uint64).T:
            words = words * _ODD + column.byteswap()
    for row, word in zip(rows.tolist(), words.tolist(), strict=True):
        state["state"]["counter"] = (0, 0, word, row)
        bits.state = state
        yield generator


@dataclass(frozen=True, eq=False)
class Laws(Outcomes[Exact, Samples]):
    """Outcome probabilities ``(steps, tiles, 2**n)``.

    ``readout`` is the true mean measured Z of a prepared 0 and 1, ``(tiles, 2, n)``, if the shots
    are to be mitigated. ``basis`` is that of the measurement, unless it reads the outputs.
    """

    probabilities: np.ndarray
    readout: np.ndarray | None = None
    basis: str | None = None

    def exact(self, *, zz: bool = False) -> Exact:
        tiles = self.probabilities.shape[1]
        limit = self._samples(self.probabilities / tiles, self.readout)
        return Exact(limit.z, limit.zz if zz else None, limit)

    def _samples(self, counts: np.ndarray, calibration: np.ndarray | None) -> Samples:
        return replace(
            Samples.from_table(counts), calibration=calibration, details={"basis": self.basis}
        )

    def tile_z(self) -> np.ndarray:
        """Each tile's Z's before mitigation, ``(steps, tiles, n)``."""
        return self.probabilities @ z_table(self.probabilities.shape[2].bit_length() - 1).T

    def counts(
        self, shots: int, rng: np.random.Generator | Iterator[np.random.Generator]
    ) -> np.ndarray:
        """Draw from one generator, or from one for each step. Tiles share the shots equally."""
        steps, tiles, size = self.probabilities.shape
        # The sampler branches at probabilities such as 0 and 1/2, which symmetric reservoirs hit.
        # A fixed tilt, far below any shot noise, keeps rounding errors from changing its path.
        laws = (self.probabilities.clip(0) + 1e-13) * (1 + 1e-11 * np.sqrt(np.arange(size)))
        laws /= laws.sum(axis=2, keepdims=True)
        each, spare = divmod(shots, tiles)
        shares = each + (np.arange(tiles) < spare)
        if isinstance(rng, np.random.Generator):
            shares = rng.permuted(np.tile(shares, (steps, 1)), axis=1) if spare else shares
            return rng.multinomial(shares, laws).astype(np.int32)
        counts = np.empty(laws.shape, dtype=np.int32)
        if tiles == 1:
            for step, (law, generator) in enumerate(zip(laws[:, 0], rng, strict=True)):
                counts[step] = generator.multinomial(shots, law)
        else:
            for step, (law, generator) in enumerate(zip(laws, rng, strict=True)):
                counts[step] = generator.multinomial(generator.permutation(shares), law)
        return counts

    def draw(self, shots: int, seed: np.random.Generator) -> Samples:
        return self._samples(self.counts(shots, seed), measured_readout(self.readout, seed))


def measured_readout(readout: np.ndarray | None, rng: np.random.Generator) -> np.ndarray | None:
    """What calibration circuits would find."""
    if readout is None:
        return None
    return (
        2 * rng.binomial(CALIBRATION_SHOTS, (1 + readout.clip(-1, 1)) / 2) / CALIBRATION_SHOTS - 1
    )

"""The paper's protocol: each row has a circuit of its own, over the last inputs."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ... import hardware, simulation
from ..._checks import require_memory
from ..._progress import track
from ...simulation import Series
from ..compiled import Compiled, laws_of, noiseless_laws
from ..costs import BLOCK_NUMBERS
from ..laws import row_generators
from ..samples import Exact, Samples
from .base import Protocol
lazy from ..literal import literal_samples
lazy from ..packing import pack, unpack


def _of_chain(compiled: Compiled, entropy: int, series: Series, shots: int) -> Samples:
    rows = len(series.rows)
    require_memory("these shots", 2 * rows * shots * compiled.bits)
    shape = np.dtype((np.uint8, (shots, compiled.bits)))
    chain = simulation.FermionChain(compiled.reservoir, compiled.reading.fraction)
    bits = chain.bits(*series, shots, row_generators(entropy, series))
    return Samples.from_bits(np.fromiter(track(bits, "Sampling", rows), shape, rows))


class Window(Protocol):
    """Rows share no shots, and a measurement never disturbs a later row."""

    name = "window"

    def exact(self, sets: Sequence[Compiled], series: Series, *, zz: bool) -> list[Exact]:
        first = sets[0]
        if first.is_noisy:
            return [laws.exact(zz=zz) for laws in laws_of(sets, series)]
        simulator = first.simulator(sets)
        if first.needs_laws:
            return [laws.exact(zz=zz) for laws in noiseless_laws(simulator, series)]
        return list(
            map(
                Exact,
                simulator.z(series),
                simulator.zz(series) if zz else [None] * len(sets),
                strict=True,
            )
        )

    def simulated(
        self, sets: Sequence[Compiled], series: Series, shots: int, entropies: list[int]
    ) -> list[Samples]:
        if not sets[0].has_laws:
            return [_of_chain(*pair, series, shots) for pair in zip(sets, entropies, strict=True)]
        rows = series.rows
        sizes = [(len(one.dynamics) if one.is_noisy else 1, 2**one.bits) for one in sets]
        require_memory("these counts", 4.0 * len(rows) * (numbers := sum(map(math.prod, sizes))))
        counts = [np.empty((len(rows), *size), dtype=np.int32) for size in sizes]
        exact_z = [np.empty((len(rows), one.bits)) for one in sets]
        length = max(1, BLOCK_NUMBERS // numbers)
        for first in track(range(0, len(rows), length), "Sampling"):
            block = slice(first, first + length)
            part = series._replace(rows=rows[block])
            for index, laws in enumerate(laws_of(sets, part)):
                counts[index][block] = laws.counts(shots, row_generators(entropies[index], part))
                exact_z[index][block] = laws.exact().z
        return [
            replace(Samples.from_table(n), exact_z=z) for n, z in zip(counts, exact_z, strict=True)
        ]

    def literal(self, compiled: Compiled, series: Series, shots: int, entropy: int) -> Samples:
        return literal_samples(compiled, series, shots, entropy)

    def pack(
        self, compiled: Compiled, series: Series, shots: int, entropy: int
    ) -> hardware.Workload:
        return pack(compiled, series, shots, np.random.default_rng(entropy))

    def unpack(self, results: list[np.ndarray], manifest: hardware.Manifest) -> Samples:
        return unpack(results, manifest.arrays(), manifest.record["workload"]["steps"])

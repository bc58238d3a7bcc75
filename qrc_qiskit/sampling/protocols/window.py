"""The paper's protocol: each row has a circuit of its own, over the last inputs."""

from dataclasses import replace

import numpy as np

from ... import hardware, simulation
from ..._checks import require_memory
from ..._progress import track
from ...simulation import Series
from ..compiled import Compiled
from ..costs import BLOCK_NUMBERS
from ..laws import row_generators
from ..samples import Exact, Samples
from .base import Protocol


class Window(Protocol):
    """Rows share no shots, and a measurement never disturbs a later row."""

    name = "window"

    def exact(self, compiled: Compiled, series: Series, *, zz: bool) -> Exact:
        if compiled.is_noisy:
            return compiled.laws_of(series).exact(zz=zz)
        return Exact(compiled.simulator.z(series), compiled.simulator.zz(series) if zz else None)

    def simulated(self, compiled: Compiled, series: Series, shots: int, entropy: int) -> Samples:
        rows, qubits = series.rows, compiled.reservoir.qubits
        if not compiled.has_laws:
            require_memory("these shots", 2 * len(rows) * shots * qubits)
            chain = simulation.FermionChain(compiled.reservoir, compiled.fraction)
            bits = chain.bits(*series, shots, row_generators(entropy, series))
            shape = np.dtype((np.uint8, (shots, qubits)))
            return Samples.from_bits(
                np.fromiter(track(bits, "Sampling", len(rows)), shape, len(rows))
            )
        size = len(rows), len(compiled.dynamics), 2**qubits
        require_memory("these counts", 4 * float(np.prod(size)))
        counts, exact_z = np.empty(size, dtype=np.int32), np.empty((len(rows), qubits))
        length = max(1, BLOCK_NUMBERS // counts[0].size)
        for first in track(range(0, len(rows), length), "Sampling"):
            block = slice(first, first + length)
            laws = compiled.laws_of(part := series._replace(rows=rows[block]))
            counts[block] = laws.counts(shots, row_generators(entropy, part))
            exact_z[block] = laws.exact().z
        return replace(Samples.from_table(counts), exact_z=exact_z)

    def literal(self, compiled: Compiled, series: Series, shots: int, entropy: int) -> Samples:
        from ..literal import literal_samples

        return literal_samples(compiled, series, shots, entropy)

    def pack(
        self, compiled: Compiled, series: Series, shots: int, entropy: int
    ) -> "hardware.Workload":
        from ..packing import pack

        return pack(compiled, series, shots, np.random.default_rng(entropy))

    def unpack(self, results: list[np.ndarray], manifest: "hardware.Manifest") -> Samples:
        from ..packing import unpack

        return unpack(results, manifest.arrays(), manifest.record["workload"]["steps"])

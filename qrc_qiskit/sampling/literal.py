"""The device protocol on Aer, circuit by circuit and shot by shot."""

from functools import cache

import numpy as np
from qiskit import QuantumCircuit

from .._progress import track
from ..simulation import Series, run_shots, trajectory_method
from ..synthesis import coin_circuit, static_circuit
from .branches import Branches, mixture
from .compiled import Compiled
from .laws import row_generators
from .samples import Samples


def literal_samples(compiled: Compiled, series: Series, shots: int, entropy: int) -> Samples:
    """Run each row's circuits. With ``literal="coins"``, an RRR has one with feed-forward."""
    reservoir, tiles = compiled.reservoir, compiled.simulated_tiles
    inputs, rows, coins = (
        series.inputs,
        series.rows,
        compiled.options.literal == "coins" and reservoir.is_affine,
    )
    window = series.window or len(inputs)
    angles = reservoir.angles(inputs)

    @cache
    def circuit(tile: int, branches: Branches) -> tuple[QuantumCircuit, str]:
        parts = tiles[tile][0]
        if coins:
            built = coin_circuit(parts, reservoir.alpha, len(branches))
        else:
            built = static_circuit([(parts, range(parts.width))], branches)
        return built, trajectory_method(built)

    def run(tile: int, row: int, count: int, rng: np.random.Generator) -> list[np.ndarray]:
        plan = [((0,) * min(window, row + 1), np.array([count]))]
        if not coins:
            own = series._replace(rows=np.array([row]))
            plan = list(mixture(reservoir, own, plan[0][1], rng.binomial))
        results = []
        for branches, (number,) in plan:
            free, method = circuit(tile, branches)
            recent = angles[row + 1 - len(branches) : row + 1]
            used = np.s_[:, 0] if coins else tiles[tile][0].used_angles(len(branches))
            bound = free.assign_parameters(recent[used])
            results.append(run_shots(bound, method, tiles[tile][1], int(number), rng))
        return results

    circuit(0, (0,) * min(window, int(rows[-1]) + 1))  # refuses the longest before any work
    bits = np.empty((len(rows), shots, compiled.bits), dtype=np.uint8)
    served = np.empty((len(rows), shots), dtype=np.int16)
    generators = track(row_generators(entropy, series), "Running circuits", len(rows))
    for step, rng in enumerate(generators):
        served[step] = np.sort(rng.permutation(len(tiles))[np.arange(shots) % len(tiles)])
        shares = zip(*np.unique(served[step], return_counts=True), strict=True)
        found = [run(int(tile), int(rows[step]), int(count), rng) for tile, count in shares]
        bits[step] = np.concatenate([part for parts in found for part in parts])
    return Samples.from_bits(bits, served)

"""The circuits themselves on Aer, shot by shot."""

import math
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ... import simulation, synthesis
from ..._checks import require_memory
from ..._long_work import Cost, slowness
from ...reservoirs import USUAL_TROTTER_STEPS, Reservoir
from ...simulation import Extent
from ..compiled import Compiled
from ..costs import tile_count
from ..samples import Samples
from .base import Executor

_PROBE_SECONDS = 1.0
# Compiling for a device multiplies the gates, and each of them then draws an error.
_NOISE_FACTORS = {"statevector": 8, "matrix_product_state": 20}
_SHOT_BY_SHOT = (
    "running the circuits shot by shot: use at most 12 qubits (10 with noise) or the noiseless "
    'topology "chain", without literal; or fewer steps and shots'
)


class LiteralExecutor(Executor):
    """For ``literal``, and for circuits that no exact engine holds."""

    rank = 3

    @classmethod
    def engine(cls, compiled: Compiled) -> str | None:
        return "trajectories"

    @classmethod
    def cost(cls, sets: Sequence[Compiled], extent: Extent, shots: int) -> Cost:
        compiled = sets[0]
        reservoir, window = compiled.reservoir, extent.depth
        if reservoir.trotter_steps is None:
            reservoir = reservoir.with_trotter_steps(USUAL_TROTTER_STEPS)
        method, each_shot = _shot_seconds(reservoir, window)
        each_call, circuits = 3e-3, 1
        if compiled.options.literal != "coins":
            # An RRR's shots are shared among circuits that begin at its last reinitialisation.
            each_shot *= np.mean((1 - reservoir.alpha) ** np.arange(window))
            circuits += window if reservoir.alpha else 0
            circuits *= reservoir.branches ** min(window, 12)
        if compiled.backend.is_noisy:
            each_shot, each_call = _NOISE_FACTORS[method] * each_shot, 0.05
        each_row = shots * each_shot + min(shots, circuits * tile_count(compiled)) * each_call
        return Cost({_SHOT_BY_SHOT: len(sets) * extent.calls * extent.rows * float(each_row)})

    def run(self, shots: int, entropies: list[int]) -> list[Samples]:
        series, pairs = self.series, zip(self.sets, entropies, strict=True)
        require_memory("these shots", 2 * len(series.rows) * shots * self.sets[0].bits)
        return [self.protocol.literal(one, series, shots, entropy) for one, entropy in pairs]


@lru_cache(maxsize=8)
def _shot_seconds(reservoir: Reservoir, window: int) -> tuple[str, float]:
    """Aer's method for a noiseless circuit over a whole window, and the time of one shot."""
    parts = synthesis.reservoir_parts(reservoir)

    def circuit(steps: int) -> Any:
        free = synthesis.static_circuit([(parts, range(parts.width))], (0,) * steps)
        return free.assign_parameters(np.ones(free.num_parameters))

    method = simulation.trajectory_method(longest := circuit(window))
    if method == "statevector":
        return method, simulation.statevector_seconds(longest)
    # A matrix product state's time depends on its entanglement, which no count foretells. So ever
    # longer circuits are timed while that is quick, and their growth is carried on.
    noise, rng = simulation.Noise.none(parts.width), np.random.default_rng(0)
    steps, seconds, growth = 0, math.inf, 1.0
    while steps < min(window, 2) or (steps < window and seconds * growth < _PROBE_SECONDS):
        steps += 1
        probe, started = circuit(steps), time.process_time()
        simulation.run_shots(probe, method, noise, 1, rng)
        before, seconds = seconds, time.process_time() - started
        growth = max(seconds / max(before, 1e-3), 1 + 1 / steps)
    return method, seconds * growth ** (window - steps) / slowness()

"""What shots take to simulate, on the reference machine."""

import math
import time
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from .. import simulation, synthesis
from .._long_work import Cost, slowness
from ..reservoirs import CircuitChannels, Reservoir
from ..simulation import USUAL_TROTTER_STEPS, USUAL_WINDOW, Extent, circuit_width

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

    from .sampler import Sampler

BLOCK_NUMBERS = 2**22  # of outcome laws, held at one time
_USUAL_DEVICE_QUBITS = 156
_PROBE_SECONDS = 1.0
# Compiling for a device multiplies the gates, and each of them then draws an error.
_NOISE_FACTORS = {"statevector": 8, "matrix_product_state": 20}
_DRAWING = "drawing the shots: use fewer steps, tiles or qubits"
_SHOT_BY_SHOT = (
    "running the circuits shot by shot: use at most 12 qubits (10 with noise) or the noiseless "
    'topology "chain", without literal; or fewer steps and shots'
)


def tile_count(sampler: "Sampler") -> int:
    """About how many tiles are simulated. Placing them to find out would take seconds."""
    device = sampler.backend.known_device
    if sampler.backend.kind != "noisy":
        return 1
    if sampler.options.tiles:
        return sampler.options.tiles
    if device is not None and device.target.build_coupling_map() is None:
        return 1
    qubits = device.target.num_qubits if device else _USUAL_DEVICE_QUBITS
    return max(1, round(qubits / (1.4 * circuit_width(sampler.reservoir))))


def laws_cost(sampler: "Sampler", extent: Extent) -> Cost:
    """For ``Sampler.laws``."""
    if sampler.engine not in ("sectors", "general"):
        return Cost()  # it is refused
    reservoir = sampler.reservoir
    one = simulation.dynamics_cost(reservoir, extent, 2**reservoir.qubits, noisy=sampler.is_noisy)
    return tile_count(sampler) * one


def draws_cost(sampler: "Sampler", rows: int) -> Cost:
    """For drawing counts from so many rows of laws."""
    return Cost(
        {_DRAWING: rows * (4e-6 + 6e-8 * (tile_count(sampler) << sampler.reservoir.qubits))}
    )


def sampling_cost(
    sampler: "Sampler", extent: Extent, shots: int | None, *, zz: bool = False
) -> Cost:
    """For ``Sampler.sample``, or without ``shots`` for ``Sampler.exact``. A device takes none."""
    reservoir, engine = sampler.reservoir, sampler.engine
    if engine == "device":
        return Cost()
    if shots is None:
        if sampler.is_noisy:
            return laws_cost(sampler, extent)
        return simulation.exact_cost(reservoir, extent, zz=zz)
    if engine == "fermions":
        return simulation.chain_cost(reservoir.qubits, extent, shots=shots)
    if engine == "trajectories":
        return _trajectories_cost(sampler, extent, shots)
    blocks = math.ceil(extent.rows * (tile_count(sampler) << reservoir.qubits) / BLOCK_NUMBERS)
    block = replace(extent, rows=math.ceil(extent.rows / blocks), calls=blocks * extent.calls)
    return laws_cost(sampler, block) + extent.calls * draws_cost(sampler, extent.rows)


def _trajectories_cost(sampler: "Sampler", extent: Extent, shots: int) -> Cost:
    reservoir, window = sampler.reservoir, extent.depth
    if reservoir.trotter_steps is None:
        reservoir = reservoir.with_trotter_steps(USUAL_TROTTER_STEPS)
    method, each_shot = _shot_seconds(reservoir, window)
    each_call, circuits = 3e-3, 1
    if sampler.options.literal != "coins":
        # An RRR's shots are shared among circuits that begin at its last reinitialisation.
        each_shot *= np.mean((1 - reservoir.alpha) ** np.arange(window))
        circuits += window if reservoir.alpha else 0
        circuits *= 2 ** min(window, 12) if isinstance(reservoir.base, CircuitChannels) else 1
    if sampler.backend.kind == "noisy":
        each_shot, each_call = _NOISE_FACTORS[method] * each_shot, 0.05
    each_row = shots * each_shot + min(shots, circuits * tile_count(sampler)) * each_call
    return Cost({_SHOT_BY_SHOT: extent.calls * extent.rows * float(each_row)})


@lru_cache(maxsize=8)
def _shot_seconds(reservoir: Reservoir, window: int) -> tuple[str, float]:
    """Aer's method for a noiseless circuit over a whole window, and the time of one shot."""
    parts = synthesis.reservoir_parts(reservoir)

    def circuit(steps: int) -> "QuantumCircuit":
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


def window_cost(reservoir: Reservoir, steps: int, columns: int, found: int = USUAL_WINDOW) -> Cost:
    """For ``choose_window``: the whole history, the witnesses, and a few windows at every step."""
    whole, windowed, witnesses = (
        simulation.exact_cost(reservoir, Extent.of_steps(count, columns, window))
        for count, window in ((steps, None), (steps, found), (16 + found, found))
    )
    return whole + 2 * windowed + found / 2 * witnesses


def trotter_cost(reservoir: Reservoir, extent: Extent) -> Cost:
    """For ``choose_trotter_steps``: the exponential, short trials, and about two whole ones."""
    trial = simulation.exact_cost(reservoir, Extent(30, 30, extent.window))
    return 3 * simulation.exact_cost(reservoir, extent) + 2 * USUAL_TROTTER_STEPS * trial

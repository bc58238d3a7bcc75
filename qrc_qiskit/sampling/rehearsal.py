"""A simulated device that takes the very jobs which a real one would be sent."""

from functools import cached_property
from typing import Any

import numpy as np

from .. import hardware, storage
from .._progress import track
from ..simulation import Dynamics, bit_table, run_shots, trajectory_method
from ..synthesis import static_circuit
from .compiled import Compiled


class Rehearsal(hardware.ImmediateProvider):
    """Answers each binding from its submitted angles, so the packing is rehearsed too.

    The bits are drawn from outcome laws if an engine has them, and otherwise run on Aer.
    """

    billing = "free"
    is_rehearsal = True

    def __init__(self, compiled: Compiled) -> None:
        super().__init__(compiled.backend.device.name)
        self._compiled = compiled

    def identity(self) -> str:
        return "rehearsal"  # so that its shots can never be taken for the device's

    @cached_property
    def _dynamics(self) -> list[Dynamics] | None:
        compiled = self._compiled
        if not compiled.has_laws:
            return None
        # An RRR is sent as circuits of several lengths, none of which is reinitialised.
        return compiled.noisy_dynamics(0.0) if compiled.reservoir.alpha else compiled.dynamics

    def run(self, programs: list[hardware.Program], shots: int, tag: str) -> list[np.ndarray]:
        rng, results = np.random.default_rng(int(storage.fingerprint(tag), 16)), []
        for program in track(programs, "Rehearsing"):
            tiles = range(len(self._compiled.tiles))
            bits = [self._tile_bits(program, tile, shots, rng) for tile in tiles]
            results.append(np.concatenate(bits, axis=2).astype(bool))
        return results

    def _tile_bits(
        self, program: hardware.Program, tile: int, shots: int, rng: np.random.Generator
    ) -> np.ndarray:
        """One tile's ``(bindings, shots, qubits)`` bits. A circuit's metadata give its role."""
        (parts, noise), role = self._compiled.simulated_tiles[tile], program.circuit.metadata
        if "prepared" in role:
            as_one = noise.confusion[list(parts.measured), role["prepared"], 1]
            return rng.random((len(program.values), shots, len(as_one))) < as_one
        length = len(role["branches"])
        used = np.array([one.used_angles(length) for one, _ in self._compiled.simulated_tiles])
        angles = np.zeros((len(program.values), *used.shape))
        angles[:, used] = program.values[:, : used.sum()]
        if self._dynamics is None:
            circuit = static_circuit([(parts, range(parts.width))], role["branches"])
            method = trajectory_method(circuit)
            bound = map(circuit.assign_parameters, angles[:, tile, used[tile]])
            return np.array([run_shots(one, method, noise, shots, rng) for one in bound])
        if length and self._compiled.reservoir.branches > 1:
            # An input of 1 takes the first branch for certain, and one of 0 the second.
            inputs, last = 1.0 - np.array(role["branches"]), np.array([length - 1])
            laws = self._dynamics[tile].outputs(inputs, last, length, None).repeat(len(angles), 0)
        else:
            laws = _laws(self._dynamics[tile], angles[:, tile])
        return bit_table(len(parts.measured))[_draw(laws, shots, rng)]


def _laws(dynamics: Dynamics, angles: np.ndarray) -> np.ndarray:
    """The outcome law after each binding's angles, from the start state."""
    bindings, length, count = angles.shape
    if not length:  # an RRR that has just been reinitialised
        engine: Any = dynamics.probe or dynamics.engine
        return engine.laws(engine.start[:, None]).T.repeat(bindings, axis=0)
    distinct, which = np.unique(angles, axis=0, return_inverse=True)
    inputs, rows = (
        distinct.reshape(len(distinct) * length, count),
        np.arange(length - 1, len(distinct) * length, length),
    )
    return dynamics.outputs(inputs, rows, length, None, are_angles=True)[which.ravel()]


def _draw(laws: np.ndarray, shots: int, rng: np.random.Generator) -> np.ndarray:
    """``shots`` outcomes of each law. Law k's cumulative sums are moved to [k, k + 1]."""
    cumulative = laws.clip(0).cumsum(axis=1)
    offsets = np.arange(len(laws))[:, None]
    edges = (cumulative / cumulative[:, -1:] + offsets).ravel()
    found = np.searchsorted(edges, rng.random((len(laws), shots)) + offsets, side="right")
    return (found - offsets * laws.shape[1]).clip(0, laws.shape[1] - 1)

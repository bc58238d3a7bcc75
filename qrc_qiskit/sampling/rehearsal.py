"""A simulated device that takes the very jobs which a real one would be sent."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from .. import hardware, storage
from .._progress import track
from ..simulation import Dynamics, Noise, bit_table, run_shots, trajectory_method
from ..synthesis import Parts, static_circuit


class Rehearsal(hardware.ImmediateProvider):
    """Answers each binding from its submitted angles, so the packing is rehearsed too.

    Args:
        name: The device that it imitates.
        tiles: Gives each tile's compiled pieces with their noise.
        dynamics: Gives each tile's steps without reinitialisation, from whose outcome laws the
            bits are drawn. Without it, every circuit runs on Aer shot by shot.
    """

    billing = "free"
    is_rehearsal = True

    def __init__(
        self,
        name: str,
        tiles: Callable[[], Sequence[tuple[Parts, Noise]]],
        dynamics: Callable[[], Sequence[Dynamics]] | None,
    ) -> None:
        super().__init__(name)
        self._tiles, self._make_dynamics = tiles, dynamics

    def identity(self) -> str:
        return "rehearsal"  # so that its shots can never be taken for the device's

    @cached_property
    def _dynamics(self) -> Sequence[Dynamics] | None:
        return self._make_dynamics() if self._make_dynamics else None

    def run(self, programs: list[hardware.Program], shots: int, tag: str) -> list[np.ndarray]:
        rng, results = np.random.default_rng(int(storage.fingerprint(tag), 16)), []
        for program in track(programs, "Rehearsing"):
            tiles = range(len(self._tiles()))
            bits = [self._tile_bits(program, tile, shots, rng) for tile in tiles]
            results.append(np.concatenate(bits, axis=2).astype(bool))
        return results

    def _tile_bits(
        self, program: hardware.Program, tile: int, shots: int, rng: np.random.Generator
    ) -> np.ndarray:
        """One tile's ``(bindings, shots, qubits)`` bits. A circuit's metadata give its role."""
        (parts, noise), role = self._tiles()[tile], program.circuit.metadata
        if "prepared" in role:
            as_one = noise.confusion[list(parts.measured), role["prepared"], 1]
            return rng.random((len(program.values), shots, len(as_one))) < as_one
        length = len(role["branches"]) if parts.inject is not None else 0
        angles = program.values[:, tile * length : (tile + 1) * length]
        if self._dynamics is None:
            circuit = static_circuit([(parts, range(parts.width))], role["branches"])
            method = trajectory_method(circuit)
            bound = map(circuit.assign_parameters, angles)
            return np.array([run_shots(one, method, noise, shots, rng) for one in bound])
        laws = _laws(self._dynamics[tile], angles)
        return bit_table(len(parts.measured))[_draw(laws, shots, rng)]


def _laws(dynamics: Dynamics, angles: np.ndarray) -> np.ndarray:
    """The outcome law after each row of angles, from the start state."""
    bindings, length = angles.shape
    if not length:
        return dynamics.engine.laws(dynamics.engine.start[:, None]).T.repeat(bindings, axis=0)
    distinct, which = np.unique(angles, axis=0, return_inverse=True)
    inputs = np.cos(distinct.ravel() / 2) ** 2
    return dynamics.outputs(inputs, np.arange(length - 1, len(inputs), length), length, None)[which]


def _draw(laws: np.ndarray, shots: int, rng: np.random.Generator) -> np.ndarray:
    """``shots`` outcomes of each law. Law k's cumulative sums are moved to [k, k + 1]."""
    cumulative = laws.clip(0).cumsum(axis=1)
    offsets = np.arange(len(laws))[:, None]
    edges = (cumulative / cumulative[:, -1:] + offsets).ravel()
    found = np.searchsorted(edges, rng.random((len(laws), shots)) + offsets, side="right")
    return (found - offsets * laws.shape[1]).clip(0, laws.shape[1] - 1)

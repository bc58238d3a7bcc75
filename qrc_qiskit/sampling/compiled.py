"""A reservoir, compiled for a backend once and for any number of calls."""

from functools import cached_property
from typing import Any

import numpy as np

from .. import simulation, synthesis
from .._checks import real, require_memory
from .._progress import track
from ..errors import InputError
from ..reservoirs import Reservoir, check_reservoir
from ..simulation import Series
from .backends import resolve_backend
from .laws import Laws
from .options import Options


class Compiled:
    """The circuits and the engines of a reservoir, each made when it is first needed.

    On every backend but ``"numpy"`` the reservoir must have its Trotter steps set.
    """

    def __init__(
        self,
        reservoir: Reservoir,
        backend: Any = "aer",
        options: Options | None = None,
        fraction: float = 1.0,
    ) -> None:
        check_reservoir(reservoir)
        self.reservoir, self.backend = reservoir, resolve_backend(backend)
        self.options, self.fraction = options or Options(), real("fraction", fraction, 1e-9, 1)
        self.is_noisy = self.backend.is_noisy or bool(self.options.reset_error)

    @cached_property
    def law_engine(self) -> str | None:
        """The engine that simulates the outcomes exactly, if one holds the reservoir."""
        reservoir = self.reservoir
        if self.is_noisy:
            return "general" if reservoir.width <= simulation.MAX_GENERAL_WIDTH else None
        if not self.backend.runs_gates:
            simulation.require_engine(reservoir)
        name = simulation.engine_name(reservoir)
        is_small_chain = name == "fermions" and reservoir.qubits <= simulation.SMALL_CHAIN
        return "sectors" if is_small_chain else name

    @property
    def has_laws(self) -> bool:
        """Whether shots are drawn from the probabilities of all outcomes."""
        is_run = self.backend.provider or self.options.literal
        return not is_run and self.law_engine not in (None, "fermions")

    @cached_property
    def tiles(self) -> list["synthesis.CompiledTile"]:
        """The copies of the reservoir on the device, best first."""
        device, chosen = self.backend.device, self.options
        on_path = device.target.build_coupling_map() is not None
        parts = synthesis.reservoir_parts(self.reservoir, self.fraction, on_path=on_path)
        return synthesis.compile_tiles(parts, device, chosen.tiles, decoupling=chosen.decoupling)

    @cached_property
    def simulated_tiles(self) -> list[tuple["synthesis.Parts", "simulation.Noise"]]:
        """Each tile's pieces with their noise; one tile if there is no device."""
        from ..simulation import Noise, with_idle_dephasing

        chosen, model = self.options, self.backend.model
        if not self.backend.is_noisy:
            parts = synthesis.reservoir_parts(self.reservoir, self.fraction)
            return [(parts, Noise.none(parts.width, chosen.reset_error or 0.0))]
        return [
            (
                with_idle_dephasing(tile, chosen.t2_star) if chosen.t2_star else tile.parts,
                Noise.of_tile(
                    tile, model, chosen.reset_error, symmetric_readout=chosen.symmetric_readout
                ),
            )
            for tile in self.tiles
        ]

    @cached_property
    def dynamics(self) -> list["simulation.Dynamics"]:
        """Each tile's engine."""
        if not self.has_laws:
            raise InputError("outcome laws need a density-matrix engine, and none runs these shots")
        if self.is_noisy:
            return self.noisy_dynamics(self.reservoir.alpha)
        return [
            simulation.dynamics(self.reservoir, self.fraction, from_aer=self.backend.runs_on_aer)
        ]

    def noisy_dynamics(self, alpha: float) -> list["simulation.Dynamics"]:
        """Each tile's engine, if it is reinitialised with this probability."""
        tiles = track(self.simulated_tiles, "Measuring each tile's channel")
        return [simulation.circuit_dynamics(alpha, parts, noise) for parts, noise in tiles]

    @cached_property
    def readout(self) -> np.ndarray | None:
        """With simulated mitigation, the true mean Z of a prepared 0 and 1, ``(tiles, 2, n)``."""
        if not (self.options.mitigation and self.backend.is_noisy):
            return None
        confusions = [noise.confusion[list(one.measured)] for one, noise in self.simulated_tiles]
        return (np.array(confusions) @ np.array([1.0, -1.0])).transpose(0, 2, 1)

    @cached_property
    def simulator(self) -> "simulation.Simulator":
        """For Z's and ZZ's without noise."""
        return simulation.Simulator(self.reservoir, self.fraction)

    def laws_of(self, series: Series) -> Laws:
        """Each row's outcome law on each tile."""
        size = len(self.dynamics) << self.reservoir.qubits
        require_memory("these outcome laws", 24 * len(series.rows) * size)
        laws = [one.outputs(*series, None) for one in track(self.dynamics, "Simulating tiles")]
        return Laws(np.stack(laws, axis=1), self.readout)

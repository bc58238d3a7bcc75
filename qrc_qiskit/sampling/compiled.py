"""A reservoir, compiled for a backend once and for any number of calls."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from .. import simulation, synthesis
from .._checks import real, require_memory
from .._progress import track
from ..errors import InputError
from ..reservoirs import Reading, Reservoir, check_reservoir
from ..simulation import Series
from .backends import resolve_backend
from .laws import Laws
from .options import Options
lazy from ..simulation import Noise, with_idle_dephasing


class Compiled:
    """The circuits and the engines of a reservoir, each made when it is first needed.

    Args:
        reservoir: On every backend but ``"numpy"`` it must have its Trotter steps set.
        backend: Anything that ``sample`` takes.
        options: How the circuits are run.
        fraction: The part of the last evolution after which it is read.
        basis: The Pauli label in which all the qubits are measured; None reads the outputs.
        needs_laws: Whether exact values must come with the probability of every outcome.
    """

    def __init__(
        self,
        reservoir: Reservoir,
        backend: Any = "aer",
        options: Options | None = None,
        fraction: float = 1.0,
        basis: str | None = None,
        needs_laws: bool = False,
    ) -> None:
        check_reservoir(reservoir)
        self.reservoir, self.backend = reservoir, resolve_backend(backend)
        self.options, self.needs_laws = options or Options(), needs_laws
        self.reading = Reading(real("fraction", fraction, 1e-9, 1), basis)
        self.bits = reservoir.bits_in(basis)
        self._simulators: dict[tuple[Any, ...], simulation.Simulator] = {}
        reservoir.require_values()
        if fraction != 1:
            reservoir.shortened(fraction)  # refuses a reservoir without an evolution time
        self.is_noisy = self.backend.is_noisy or bool(self.options.reset_error)

    @cached_property
    def law_engine(self) -> str | None:
        """The engine that simulates the outcomes exactly, if one holds the reservoir."""
        reservoir = self.reservoir
        if self.is_noisy:
            return "general" if reservoir.width <= simulation.MAX_GENERAL_WIDTH else None
        if not self.backend.runs_gates:
            simulation.require_engine(reservoir, self.reading.basis)
        name = simulation.engine_name(reservoir, self.reading.basis)
        largest = simulation.MAX_SECTOR_QUBITS if self.needs_laws else simulation.SMALL_CHAIN
        return "sectors" if name == "fermions" and reservoir.qubits <= largest else name

    @property
    def has_laws(self) -> bool:
        """Whether shots are drawn from the probabilities of all outcomes."""
        is_run = self.backend.provider or self.options.literal
        return not is_run and self.law_engine not in (None, "fermions")

    @cached_property
    def tiles(self) -> list[synthesis.CompiledTile]:
        """The copies of the reservoir on the device, best first."""
        device, chosen = self.backend.device, self.options
        on_path = device.target.build_coupling_map() is not None
        parts = synthesis.reservoir_parts(self.reservoir, self.reading, on_path=on_path)
        return synthesis.compile_tiles(parts, device, chosen.tiles, decoupling=chosen.decoupling)

    @cached_property
    def simulated_tiles(self) -> list[tuple[synthesis.Parts, simulation.Noise]]:
        """Each tile's pieces with their noise; one tile if there is no device."""
        chosen, model = self.options, self.backend.model
        if not self.backend.is_noisy:
            parts = synthesis.reservoir_parts(self.reservoir, self.reading)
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
    def dynamics(self) -> list[simulation.Dynamics]:
        """Each tile's engine, under noise."""
        return self.noisy_dynamics(self.reservoir.alpha)

    def noisy_dynamics(self, alpha: float) -> list[simulation.Dynamics]:
        """Each tile's engine, if it is reinitialised with this probability."""
        tiles = track(self.simulated_tiles, "Measuring each tile's channel")
        return [simulation.noisy_dynamics(self.reservoir, *tile, alpha) for tile in tiles]

    @cached_property
    def readout(self) -> np.ndarray | None:
        """With simulated mitigation, the true mean Z of a prepared 0 and 1, ``(tiles, 2, n)``."""
        if not (self.options.mitigation and self.backend.is_noisy):
            return None
        confusions = [noise.confusion[list(one.measured)] for one, noise in self.simulated_tiles]
        return (np.array(confusions) @ np.array([1.0, -1.0])).transpose(0, 2, 1)

    def simulator(
        self, sets: Sequence[Compiled], *, from_aer: bool = False
    ) -> simulation.Simulator:
        """The noiseless engines that serve all these readings of the same reservoir."""
        key = from_aer, *(readings := [one.reading for one in sets])
        if key not in self._simulators:
            self._simulators[key] = simulation.Simulator(
                self.reservoir, readings, from_aer=from_aer
            )
        return self._simulators[key]


def by_reservoir(sets: Sequence[Compiled]) -> list[list[Compiled]]:
    """The runs of sets that read one reservoir, and can share its simulation."""
    return [list(run) for _, run in groupby(sets, lambda one: one.reservoir)]


def noiseless_laws(simulator: simulation.Simulator, series: Series) -> list[Laws]:
    """The laws of each of a simulator's readings, as those of a single tile."""
    pairs = zip(simulator.laws(series), simulator.readings, strict=True)
    return [Laws(law[:, None], None, reading.basis) for law, reading in pairs]


def laws_of(sets: Sequence[Compiled], series: Series) -> list[Laws]:
    """Each row's outcome law on each tile, for several readings of one reservoir."""
    if not all(one.has_laws for one in sets):
        raise InputError("outcome laws need a density-matrix engine, and none runs these shots")
    if not (first := sets[0]).is_noisy:
        return noiseless_laws(first.simulator(sets, from_aer=first.backend.runs_on_aer), series)
    require_memory(
        "these outcome laws",
        24 * len(series.rows) * sum(len(one.dynamics) << one.bits for one in sets),
    )
    laws = []
    for one in sets:
        tiles = [tile.outputs(*series, None) for tile in track(one.dynamics, "Simulating tiles")]
        laws.append(Laws(np.stack(tiles, axis=1), one.readout, one.reading.basis))
    return laws

"""What is fixed before the shots are taken."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...reservoirs import Reservoir
from ...simulation import engine_name
from ..recipes import Recipe
from ..series.scaling import Scaler


@dataclass(frozen=True)
class Design:
    """The outcome of selection.

    Attributes:
        ideal: The independent reservoirs, as they were defined.
        reservoirs: The same as they run, with Trotter steps for an exact exponential.
        window: None, the whole history, occurs only in simulation.
        candidates: How many reservoirs the search compared.
    """

    ideal: tuple[Reservoir, ...]
    reservoirs: tuple[Reservoir, ...]
    scaler: Scaler
    window: int | None
    virtual_nodes: int = 1
    candidates: int = 1

    @property
    def groups(self) -> list[tuple[Reservoir, float]]:
        """Each (reservoir, fraction of the last evolution) that needs its own circuits."""
        nodes = range(self.virtual_nodes, 0, -1)
        return [(one, node / self.virtual_nodes) for one in self.reservoirs for node in nodes]

    @property
    def sizes(self) -> list[int]:
        """The qubits of each group."""
        return [reservoir.qubits for reservoir, _ in self.groups]

    @property
    def is_simulable(self) -> bool:
        """Whether an exact engine holds each reservoir."""
        return all(map(engine_name, self.ideal))


def draw_designs(
    scaler: Scaler, recipe: Recipe, given: Sequence[Reservoir] | None = None
) -> Iterator[Design]:
    """The candidates of a search. The first is the seed's own draw."""
    settings, rng = recipe.reservoir, np.random.default_rng(recipe.seed)
    count = 1 if given or settings.couplings is not None else max(1, settings.search)
    for _ in range(count):
        drawn = tuple(given or (settings.draw(rng) for _ in range(settings.copies)))
        yield Design(drawn, drawn, scaler, recipe.execution.window, settings.virtual_nodes, count)

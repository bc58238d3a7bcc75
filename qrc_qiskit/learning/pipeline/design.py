"""What is fixed before the shots are taken."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...reservoirs import Reading, Reservoir, bases_for
from ...simulation import engine_name
from ..readouts.variables import Layout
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
        bases: Those in which each reservoir is measured. None reads its own outputs.
    """

    ideal: tuple[Reservoir, ...]
    reservoirs: tuple[Reservoir, ...]
    scaler: Scaler
    window: int | None
    virtual_nodes: int = 1
    candidates: int = 1
    bases: tuple[str | None, ...] = (None,)

    @property
    def groups(self) -> list[tuple[Reservoir, Reading]]:
        """Each reservoir, virtual node and basis, all of which need circuits of their own."""
        nodes = range(self.virtual_nodes, 0, -1)
        readings = [
            Reading(node / self.virtual_nodes, basis) for node in nodes for basis in self.bases
        ]
        return list(product(self.reservoirs, readings))

    @property
    def layout(self) -> Layout:
        """The bits and the basis of each group."""
        return [(reservoir.bits_in(basis), basis) for reservoir, (_, basis) in self.groups]

    @property
    def sizes(self) -> list[int]:
        """The bits of each group."""
        return [bits for bits, _ in self.layout]

    @property
    def qubits(self) -> int:
        """Those of the largest reservoir."""
        return max(one.qubits for one in self.reservoirs)

    @property
    def is_simulable(self) -> bool:
        """Whether an exact engine holds each reservoir."""
        return all(engine_name(one, basis) for one in self.ideal for basis in self.bases)


def draw_designs(
    scaler: Scaler, recipe: Recipe, given: Sequence[Reservoir] | None = None
) -> Iterator[Design]:
    """The candidates of a search. The first is the seed's own draw."""
    settings, rng = recipe.reservoir, np.random.default_rng(recipe.seed)
    free = [one for one in given or () if one.free_parameters]
    is_fixed = not (free if given else settings.is_drawn)
    count, bases = 1 if is_fixed else max(1, settings.search), None
    for _ in range(count):
        if given:  # each further copy draws the free parameters anew
            drawn = tuple(
                one.drawn(rng, settings.scale) for one in [*given, *free * (settings.copies - 1)]
            )
        else:
            drawn = tuple(settings.draw(rng, len(scaler.low)) for _ in range(settings.copies))
        if bases is None:
            observables = recipe.readout.observables
            bases = bases_for(drawn, observables) if observables else (None,)
        yield Design(
            drawn, drawn, scaler, recipe.execution.window, settings.virtual_nodes, count, bases
        )

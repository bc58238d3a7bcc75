"""Shots that are drawn from what an exact engine computes, with or without noise."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ..._long_work import Cost
from ...simulation import Extent, chain_cost
from ..compiled import Compiled
from ..costs import BLOCK_NUMBERS, draws_cost, laws_cost, tile_count
from ..samples import Samples
from .base import Executor


class EngineExecutor(Executor):
    """The default wherever an engine holds the reservoir."""

    rank = 2

    @classmethod
    def engine(cls, compiled: Compiled) -> str | None:
        return None if compiled.options.literal else compiled.law_engine

    @classmethod
    def cost(cls, sets: Sequence[Compiled], extent: Extent, shots: int) -> Cost:
        first = sets[0]
        if not first.has_laws:
            return len(sets) * chain_cost(first.bits, extent, shots=shots)
        blocks = math.ceil(
            extent.rows * len(sets) * (tile_count(first) << first.bits) / BLOCK_NUMBERS
        )
        block = replace(extent, rows=math.ceil(extent.rows / blocks), calls=blocks * extent.calls)
        return laws_cost(sets, block) + extent.calls * len(sets) * draws_cost(first, extent.rows)

    def run(self, shots: int, entropies: list[int]) -> list[Samples]:
        return self.protocol.simulated(self.sets, self.series, shots, entropies)

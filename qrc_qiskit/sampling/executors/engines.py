"""Shots that are drawn from what an exact engine computes, with or without noise."""

import math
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
    def cost(cls, compiled: Compiled, extent: Extent, shots: int) -> Cost:
        qubits = compiled.reservoir.qubits
        if not compiled.has_laws:
            return chain_cost(qubits, extent, shots=shots)
        blocks = math.ceil(extent.rows * (tile_count(compiled) << qubits) / BLOCK_NUMBERS)
        block = replace(extent, rows=math.ceil(extent.rows / blocks), calls=blocks * extent.calls)
        return laws_cost(compiled, block) + extent.calls * draws_cost(compiled, extent.rows)

    def run(self, shots: int, entropies: list[int]) -> list[Samples]:
        series, pairs = self.series(), zip(self.sets, entropies, strict=True)
        return [self.protocol.simulated(one, series, shots, entropy) for one, entropy in pairs]

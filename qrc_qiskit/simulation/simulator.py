"""Exact values of one reservoir, with its engines kept between calls."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cache, cached_property
from itertools import product
from typing import Any

import numpy as np

from .._checks import real, require_memory
from .._long_work import long_work
from ..errors import LimitError
from ..reservoirs import (
    Reading,
    Reservoir,
    bases_for,
    checked_observables,
    parities,
    shares_by_basis,
)
from .choice import SMALL_CHAIN, dynamics, require_engine
from .costs import Extent, chain_cost, dynamics_cost
from .engine import bit_table
from .fermions import FermionChain
from .sectors import MAX_SECTOR_QUBITS
from .series import Series
from .stepping import Dynamics


@cache
def z_table(qubits: int) -> np.ndarray:
    """The value of each Z in each outcome, ``(qubits, 2**qubits)``."""
    return 1.0 - 2.0 * bit_table(qubits).T


class Simulator:
    """Gives one array for each of the ``readings``. Where it can, it steps once for them all."""

    def __init__(
        self,
        reservoir: Reservoir,
        readings: Sequence[Reading] = (Reading(),),
        *,
        from_aer: bool = False,
    ) -> None:
        self._reservoir, self._from_aer = reservoir, from_aer
        self.readings = [
            Reading(real("fraction", part, 1e-9, 1), basis) for part, basis in readings
        ]
        names = [require_engine(reservoir, basis) for basis in {one.basis for one in readings}]
        self.name = max(names, key=["fermions", "sectors", "kraus", "general"].index)
        self._bits = [reservoir.bits_in(basis) for _, basis in readings]

    @cached_property
    def _chains(self) -> list[FermionChain]:
        fractions = [one.fraction for one in self.readings] * (self.name == "fermions")
        return [FermionChain(self._reservoir, fraction) for fraction in fractions]

    def require_laws(self) -> None:
        """Refuse a chain that only free fermions can hold."""
        if self.name == "fermions" and self._reservoir.qubits > MAX_SECTOR_QUBITS:
            raise LimitError(
                f"a chain of {self._reservoir.qubits} qubits has too many outcomes to list; the "
                f"limit is {MAX_SECTOR_QUBITS}. Its Z's and ZZ's have no such limit"
            )

    @cached_property
    def dynamics(self) -> list[Dynamics]:
        """The density-matrix engines."""
        self.require_laws()
        return dynamics(self._reservoir, self.readings, from_aer=self._from_aer)

    def dephased(self) -> Simulator:
        """The same, if all the qubits are measured in Z between one step and the next."""
        control = copy(self)
        control.dynamics, control._chains = [one.dephased() for one in self.dynamics], []
        return control

    def outputs(self, series: Series, tables: Sequence[np.ndarray | None]) -> list[np.ndarray]:
        """Each reading's ``table @ law`` at each row; without a table, the law itself."""
        self.require_laws()
        sizes = [
            2**bits if one is None else len(one)
            for one, bits in zip(tables, self._bits, strict=True)
        ]
        require_memory("these exact values", 24 * len(series.rows) * sum(sizes))
        with long_work(
            dynamics_cost(self._reservoir, Extent.of(series), max(sizes), self.readings)
        ):
            if len(self.dynamics) == len(tables):
                return [
                    one.outputs(*series, own)
                    for one, own in zip(self.dynamics, tables, strict=True)
                ]
            return np.hsplit(self.dynamics[0].outputs(*series, list(tables)), np.cumsum(sizes)[:-1])

    def laws(self, series: Series) -> list[np.ndarray]:
        """``(rows, 2**bits)``."""
        return self.outputs(series, [None] * len(self.readings))

    def z(self, series: Series) -> list[np.ndarray]:
        """``(rows, bits)``."""
        if not self._chains:
            return self.outputs(series, list(map(z_table, self._bits)))
        require_memory("these expectations", 24 * len(series.rows) * sum(self._bits))
        with long_work(len(self._chains) * chain_cost(self._bits[0], Extent.of(series))):
            return [chain.z(*series) for chain in self._chains]

    def zz(self, series: Series) -> list[np.ndarray]:
        """``(rows, bits, bits)``."""
        require_memory("these correlations", 8 * len(series.rows) * sum(n**2 for n in self._bits))
        if self._chains and self._bits[0] > SMALL_CHAIN:
            with long_work(
                len(self._chains) * chain_cost(self._bits[0], Extent.of(series), zz=True)
            ):
                return [chain.zz(*series) for chain in self._chains]
        tables = [(z[:, None] * z).reshape(len(z) ** 2, -1) for z in map(z_table, self._bits)]
        found = zip(self.outputs(series, tables), self._bits, strict=True)
        return [values.reshape(-1, bits, bits) for values, bits in found]


def observed(
    reservoir: Reservoir, observables: Any, fractions: Sequence[float] = (1.0,)
) -> Callable[[Series], list[np.ndarray]]:
    """A function that gives each node's exact values, ``(rows, observables)``."""
    sums, bases = (
        checked_observables(observables, reservoir.qubits),
        bases_for([reservoir], observables),
    )
    simulator = Simulator(
        reservoir, [Reading(part, basis) for part in fractions for basis in bases]
    )
    simulator.require_laws()
    shares, outcomes = shares_by_basis(sums, bases), z_table(reservoir.qubits).T
    tables = [share.weights @ parities(outcomes, share.labels).T for share in shares] * len(
        fractions
    )

    def values(series: Series) -> list[np.ndarray]:
        parts = iter(simulator.outputs(series, tables))
        totals = np.zeros((len(fractions), len(series.rows), len(sums)))
        for total, share in product(totals, shares):
            total[:, share.observables] += next(parts)
        return list(totals)

    return values

"""What an executor does. A new one is a subclass in a file beside this one."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from ..._checks import generator, whole
from ..._kinds import kinds_of
from ..._long_work import Cost, long_work
from ..._sections import MAX_SHOTS
from ...simulation import Extent, Series
from ..compiled import Compiled, by_reservoir
from ..costs import limit_cost
from ..laws import Outcomes, measured_readout
from ..protocols import Protocol, protocol_named
from ..samples import Exact, Samples


@dataclass(frozen=True, eq=False)
class Executor(Outcomes[list[Exact], list[Samples]]):
    """Obtains the bits of several sets of circuits, which share their backend and their options.

    Attributes:
        sets: Each needs shots of its own, as copies and virtual nodes do.
        v: The inputs. They, ``window`` and ``rows`` are as in ``sample``.
        calls: On a device, nothing is sent unless the budget has room for so many such calls.
    """

    sets: Sequence[Compiled]
    v: Any
    window: int | None
    rows: Any = None
    calls: int = 1

    @classmethod
    @abstractmethod
    def engine(cls, compiled: Compiled) -> str | None:
        """The name of what would give the shots, or None if this executor cannot."""

    @classmethod
    def cost(cls, sets: Sequence[Compiled], extent: Extent, shots: int) -> Cost:
        """The time for which the shots of one reservoir's sets keep this machine busy."""
        return Cost()

    @abstractmethod
    def run(self, shots: int, entropies: list[int]) -> list[Samples]:
        """The shots of each set, which its entropy fixes."""

    @property
    def protocol(self) -> Protocol:
        """Which circuits are run."""
        return protocol_named(self.sets[0].options.protocol)

    @classmethod
    def batches(cls, sets: Sequence[Compiled]) -> Sequence[Sequence[Compiled]]:
        """The sets that one executor takes together; by default, those of one reservoir."""
        return by_reservoir(sets)

    @cached_property
    def series(self) -> Series:
        """The checked inputs."""
        return Series.of(self.sets[0].reservoir, self.v, self.window, self.rows)

    def exact(self, *, zz: bool = False) -> list[Exact]:
        with long_work(limit_cost(self.sets, Extent.of(self.series), zz=zz)):
            return self.protocol.exact(self.sets, self.series, zz=zz)

    def draw(self, shots: int, seed: Sequence[Any]) -> list[Samples]:
        shots, entropies = whole("shots", shots, 1, MAX_SHOTS), list(map(self.entropy, seed))
        with long_work(self.cost(self.sets, Extent.of(self.series), shots)):
            return list(
                map(self.described, self.sets, self.run(shots, entropies), entropies, strict=True)
            )

    def entropy(self, seed: Any) -> int:
        """The number that a user's seed stands for."""
        return int(generator(seed).integers(2**63))

    def described(self, compiled: Compiled, samples: Samples, entropy: int = 0) -> Samples:
        """The shots with what ran, and with the calibration of a simulated mitigation."""
        if samples.calibration is None and compiled.readout is not None:
            rng = np.random.default_rng(entropy)
            samples = replace(samples, calibration=measured_readout(compiled.readout, rng))
        details = {
            "engine": executor_for(compiled).engine(compiled),
            "backend": compiled.backend.name,
            "window": self.window,
            "trotter_steps": compiled.reservoir.trotter_steps,
        }
        if compiled.reading.basis:
            details["basis"] = compiled.reading.basis
        return replace(samples, details=samples.details | details)


def executors_of(sets: Sequence[Compiled]) -> Iterator[tuple[type[Executor], Sequence[Compiled]]]:
    """Each batch of these sets in turn, with the kind of executor that takes it."""
    for kind, run in groupby(sets, executor_for):
        yield from ((kind, batch) for batch in kind.batches(list(run)))


def executor_for(compiled: Compiled) -> type[Executor]:
    """The first kind of executor that can run these circuits."""
    return next(kind for kind in kinds_of(Executor) if kind.engine(compiled))

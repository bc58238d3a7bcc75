"""What an executor does. A new one is a subclass in a file beside this one."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._checks import whole
from ..._kinds import kinds_of
from ..._long_work import Cost, long_work
from ..._sections import MAX_SHOTS
from ...errors import InputError
from ...simulation import Extent, Series
from ..compiled import Compiled
from ..costs import exact_cost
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
    def cost(cls, compiled: Compiled, extent: Extent, shots: int) -> Cost:
        """The time for which the shots of one set keep this machine busy."""
        return Cost()

    @abstractmethod
    def run(self, shots: int, entropies: list[int]) -> list[Samples]:
        """The shots of each set, which its entropy fixes."""

    @property
    def protocol(self) -> Protocol:
        """Which circuits are run."""
        return protocol_named(self.sets[0].options.protocol)

    def series(self) -> Series:
        """The checked inputs."""
        return Series.of(self.v, self.window, self.rows)

    def exact(self, *, zz: bool = False) -> list[Exact]:
        series = self.series()
        with long_work(
            sum((exact_cost(one, Extent.of(series), zz=zz) for one in self.sets), Cost())
        ):
            return [self.protocol.exact(one, series, zz=zz) for one in self.sets]

    def draw(self, shots: int, seed: Sequence[Any]) -> list[Samples]:
        shots, extent = whole("shots", shots, 1, MAX_SHOTS), Extent.of(self.series())
        entropies = list(map(self.entropy, seed))
        with long_work(sum((self.cost(one, extent, shots) for one in self.sets), Cost())):
            return list(map(self.described, self.sets, self.run(shots, entropies), entropies))

    def entropy(self, seed: Any) -> int:
        """The number that a user's seed stands for."""
        try:
            return int(np.random.default_rng(seed).integers(2**63))
        except (TypeError, ValueError):
            raise InputError(
                f"seed must be a whole number from 0, a NumPy generator or None; got {seed!r}"
            ) from None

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
        return replace(samples, details=samples.details | details)


def executor_for(compiled: Compiled) -> type[Executor]:
    """The first kind of executor that can run these circuits."""
    return next(kind for kind in kinds_of(Executor) if kind.engine(compiled))

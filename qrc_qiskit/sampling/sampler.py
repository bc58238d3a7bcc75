"""Measuring any reservoir, under any protocol, on any backend."""

from collections.abc import Sequence
from typing import Any

from .. import hardware, synthesis
from .._long_work import Cost, long_work
from ..simulation import Extent, Series
from .compiled import Compiled, by_reservoir, laws_of
from .costs import laws_cost, limit_cost
from .executors import DeviceExecutor, executor_for
from .executors.base import executors_of
from .laws import Laws
from .protocols import protocol_named
from .samples import Exact, Measurement, Samples


class Sampler(Compiled):
    """A reservoir under a protocol on a backend. The arguments are those of ``sample``."""

    @property
    def engine(self) -> str:
        """What computes the shots: an exact engine, ``"trajectories"`` or ``"device"``."""
        return str(executor_for(self).engine(self))

    @property
    def exact_engine(self) -> str:
        """What computes :meth:`exact`."""
        return self.engine if self.is_noisy else self.simulator([self]).name

    def check(self) -> None:
        """Refuse now what no engine can hold, or what the device cannot run."""
        protocol_named(self.options.protocol)
        if self.engine and self.backend.has_device:
            parts = synthesis.reservoir_parts(self.reservoir.with_trotter_steps(1), self.reading)
            synthesis.require_support(parts, self.backend.device)
            self.backend.device.checked_rep_delay(self.options.rep_delay)

    def laws(self, v: Any, window: int | None, rows: Any = None) -> Laws:
        """Each step's outcome law on each tile."""
        return outcome_laws([self], v, window, rows)[0]

    def exact(self, v: Any, window: int | None, rows: Any = None, *, zz: bool = False) -> Exact:
        """The limit of infinitely many shots, under the backend's noise."""
        return executor_for(self)([self], v, window, rows).exact(zz=zz)[0]

    def sample(
        self, v: Any, shots: int, window: int, seed: Any = None, rows: Any = None
    ) -> Samples:
        """Shots of each step, as ``sample`` describes."""
        return executor_for(self)([self], v, window, rows).draw(shots, [seed])[0]

    def request(self, v: Any, shots: int, window: int, seed: Any = None) -> hardware.Request:
        """The request for these shots from a device, or a rehearsal of one. Nothing is sent."""
        return DeviceExecutor([self], v, window).requests(shots, [seed])[0]


def measure(
    samplers: Sequence[Compiled],
    v: Any,
    shots: int | None,
    window: int | None,
    seeds: Sequence[Any],
    rows: Any = None,
    *,
    zz: bool = False,
    calls: int = 1,
) -> list[Measurement]:
    """Run several samplers, each with its own seed. Without ``shots``, the values are exact."""
    found: list[Measurement] = []
    for kind, sets in executors_of(samplers):
        own = seeds[len(found) : len(found) + len(sets)]
        found += kind(sets, v, window, rows, calls).measured(shots, own, zz=zz)
    return found


def sampling_cost(
    samplers: Sequence[Compiled], extent: Extent, shots: int | None, *, zz: bool = False
) -> Cost:
    """The time for which :func:`measure` keeps this machine busy."""
    each = (
        kind.cost(sets, extent, shots) if shots else limit_cost(sets, extent, zz=zz)
        for kind, sets in executors_of(samplers)
    )
    return sum(each, Cost())


def outcome_laws(
    samplers: Sequence[Compiled], v: Any, window: int | None, rows: Any = None
) -> list[Laws]:
    """Each sampler's laws, from which any number of runs can then be drawn."""
    found = []
    for sets in by_reservoir(samplers):
        series = Series.of(sets[0].reservoir, v, window, rows)
        with long_work(laws_cost(sets, Extent.of(series))):
            found += laws_of(sets, series)
    return found

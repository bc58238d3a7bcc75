"""One ``sample`` over every reservoir, protocol and backend."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from .. import hardware, simulation, synthesis
from .._checks import unit_inputs, whole
from .._descriptions import descriptions, with_arguments
from .._long_work import Cost, expect, long_work
from .._sections import MAX_SHOTS
from ..reservoirs import Reservoir
from ..simulation import USUAL_WINDOW, Extent, Series
from .choices import choose_window, trotterised
from .compiled import Compiled
from .costs import exact_cost, laws_cost, trotter_cost, window_cost
from .executors import DeviceExecutor, executor_for
from .laws import Laws
from .options import Options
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
        return self.engine if self.is_noisy else self.simulator.name

    def check(self) -> None:
        """Refuse now what no engine can hold, or what the device cannot run."""
        protocol_named(self.options.protocol)
        if self.engine and self.backend.has_device:
            parts = synthesis.reservoir_parts(self.reservoir.with_trotter_steps(1))
            synthesis.require_support(parts, self.backend.device)
            self.backend.device.checked_rep_delay(self.options.rep_delay)

    def cost(self, extent: Extent, shots: int | None, *, zz: bool = False) -> Cost:
        """The time for which :func:`measure` keeps this machine busy."""
        kind = executor_for(self)
        return kind.cost(self, extent, shots) if shots else exact_cost(self, extent, zz=zz)

    def laws(self, v: Any, window: int | None, rows: Any = None) -> Laws:
        """Each step's outcome law on each tile."""
        series = Series.of(v, window, rows)
        with long_work(laws_cost(self, Extent.of(series))):
            return self.laws_of(series)

    def exact(self, v: Any, window: int | None, rows: Any = None, *, zz: bool = False) -> Exact:
        """The limit of infinitely many shots, under the backend's noise."""
        return executor_for(self)([self], v, window, rows).exact(zz=zz)[0]

    def sample(
        self, v: Any, shots: int, window: int, seed: Any = None, rows: Any = None
    ) -> Samples:
        """Shots of each step, as :func:`sample` describes."""
        self.backend.give_budget(self.options.budget)
        return executor_for(self)([self], v, window, rows).draw(shots, [seed])[0]

    def request(self, v: Any, shots: int, window: int, seed: Any = None) -> "hardware.Request":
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
    for kind, sets in groupby(samplers, executor_for):
        executor = kind(list(sets), v, window, rows, calls)
        found += executor.measured(shots, seeds[len(found) :][: len(executor.sets)], zz=zz)
    return found


def _whole_cost(sampler: Sampler, v: Any, shots: int, window: int | None, rows: Any) -> Cost:
    """The choices that :func:`sample` is left to make, and the shots."""
    reservoir, (steps, columns) = sampler.reservoir, unit_inputs(v).shape
    needs_steps = reservoir.trotter_steps is None and sampler.backend.runs_gates
    if (needs_steps or window is None) and simulation.engine_name(reservoir) is None:
        return Cost()  # those choices are refused at once, with the reason
    series = Series.of(v, USUAL_WINDOW if window is None else window, rows)
    cost = sampler.cost(Extent.of(series), shots)
    if needs_steps:
        cost += trotter_cost(reservoir, Extent.of_steps(steps, columns, window))
    return cost + window_cost(reservoir, steps, columns) if window is None else cost


@long_work()
def sample(
    reservoir: Reservoir,
    v: Any,
    shots: int = 1024,
    backend: Any = "aer",
    window: int | None = None,
    seed: Any = None,
    *,
    rows: Any = None,
    fraction: float = 1.0,
    **options: Any,
) -> Samples:
    """Measure the reservoir after each input, with independent shots for every step.

    Args:
        reservoir: A PTR or an RRR.
        v: Inputs in [0, 1], ``(steps,)`` or ``(steps, columns)``.
        shots: Shots per step, summed over tiles.
        backend: ``"numpy"``, ``"aer"``, a fake's or a device's name, a saved calibration, an Aer
            noise model, or a Qiskit backend.
        window: How many inputs a circuit reads. None takes the shortest that keeps every Z within
            0.01 of the whole history's.
        seed: Fixes the shots. On a device, the same call returns the stored shots, with or without
            a seed; a new seed pays for new ones.
        rows: The time steps to measure; all by default.
        fraction: Measure after this part of the last evolution, as a virtual node does.
        {options}

    Returns:
        The counts of each step, and from a device also the bits in shot order.

    Raises:
        InputError: For a bad argument, an option without effect, or work beyond the budget.
        LimitError: For work of over an hour outside ``allow_long_work``.
        HardwareError: If the service fails. Repeating the call sends only what is missing.
    """
    sampler = Sampler(reservoir, backend, Options.parse(options), fraction)
    sampler.options.check(sampler.backend)
    expect(_whole_cost(sampler, v, whole("shots", shots, 1, MAX_SHOTS), window, rows))
    if sampler.backend.runs_gates:
        reservoir = trotterised(reservoir, v, window)
    sampler = Sampler(reservoir, sampler.backend, sampler.options, fraction)
    window = choose_window(reservoir, v) if window is None else whole("window", window)
    return sampler.sample(v, shots, window, seed, rows)


sample.__doc__ = with_arguments(sample.__doc__, descriptions(Options))

"""One ``sample`` over every backend."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import hardware, simulation, synthesis
from .._checks import real, require_memory, unit_inputs, whole
from .._long_work import Cost, expect, long_work
from .._progress import track
from ..errors import InputError
from ..reservoirs import PartialTraceReservoir, Reservoir, check_reservoir
from ..simulation import USUAL_WINDOW, Extent
from .backends import calibrated_backend, resolve_backend
from .choices import choose_window, trotterised
from .costs import BLOCK_NUMBERS, laws_cost, sampling_cost, trotter_cost, window_cost
from .laws import Laws, measured_readout, row_generators
from .options import Options
from .samples import Exact, Samples

if TYPE_CHECKING:
    from ..simulation.noise import Noise

MAX_SHOTS = 10**9
Series = tuple[np.ndarray, np.ndarray, int]


class Sampler:
    """A reservoir on a backend, compiled once for any number of calls.

    On every backend but ``"numpy"`` the reservoir must have its Trotter steps set.
    """

    def __init__(
        self,
        reservoir: Reservoir,
        backend: Any = "aer",
        options: Options | None = None,
        fraction: float = 1.0,
    ) -> None:
        check_reservoir(reservoir)
        self.reservoir, self.backend = reservoir, resolve_backend(backend)
        self.options, self.fraction = options or Options(), real("fraction", fraction, 1e-9, 1)
        self.options.check(self.backend)
        self.is_noisy = self.backend.kind == "noisy" or bool(self.options.reset_error)

    @cached_property
    def engine(self) -> str:
        """What computes the shots: sectors, fermions, general, trajectories or device."""
        reservoir, kind = self.reservoir, self.backend.kind
        if kind == "remote":
            return "device"
        if self.options.literal:
            return "trajectories"
        if self.is_noisy:
            width = simulation.circuit_width(reservoir)
            return "general" if width <= simulation.MAX_GENERAL_WIDTH else "trajectories"
        name = (simulation.require_engine if kind == "numpy" else simulation.engine_name)(reservoir)
        if name == "fermions" and reservoir.qubits <= simulation.SMALL_CHAIN:
            return "sectors"
        return name or "trajectories"

    @property
    def exact_engine(self) -> str:
        """What computes :meth:`exact`."""
        return self.engine if self.is_noisy else self._simulator.name

    def check(self) -> None:
        """Refuse now what no engine can hold, or what the device cannot run."""
        if self.engine and self.backend.kind in ("noisy", "remote"):
            parts = synthesis.reservoir_parts(self.reservoir.with_trotter_steps(1))
            synthesis.require_support(parts, self.backend.device)
            self.backend.device.checked_rep_delay(self.options.rep_delay)

    @cached_property
    def tiles(self) -> list["synthesis.CompiledTile"]:
        """The copies of the reservoir on the device, best first."""
        parts = synthesis.reservoir_parts(self.reservoir, self.fraction, swaps=self._on_path())
        return synthesis.compile_tiles(
            parts, self.backend.device, self.options.tiles, decoupling=self.options.decoupling
        )

    def _on_path(self) -> bool:
        return self.backend.device.target.build_coupling_map() is not None

    @cached_property
    def _simulated_tiles(self) -> list[tuple["synthesis.Parts", "Noise"]]:
        from ..simulation.noise import Noise, with_idle_dephasing

        chosen, model = self.options, self.backend.model
        if self.backend.kind != "noisy":
            parts = synthesis.reservoir_parts(self.reservoir, self.fraction)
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
    def _dynamics(self) -> list["simulation.Dynamics"]:
        if self.engine not in ("sectors", "general"):
            raise InputError(
                f"outcome laws need a density-matrix engine, and this runs on {self.engine}"
            )
        if not self.is_noisy:
            from_aer = self.backend.kind == "aer"
            return [simulation.dynamics(self.reservoir, self.fraction, from_aer=from_aer)]
        return self._noisy_dynamics(self.reservoir)

    def _noisy_dynamics(self, reservoir: Reservoir) -> list["simulation.Dynamics"]:
        from ..simulation.pauli import circuit_dynamics

        tiles = track(self._simulated_tiles, "Measuring each tile's channel")
        return [circuit_dynamics(reservoir, parts, noise) for parts, noise in tiles]

    @cached_property
    def _readout(self) -> np.ndarray | None:
        if not (self.options.mitigation and self.backend.kind == "noisy"):
            return None
        confusions = [
            noise.confusion[list(parts.measured)] for parts, noise in self._simulated_tiles
        ]
        return (np.array(confusions) @ np.array([1.0, -1.0])).transpose(0, 2, 1)

    @cached_property
    def _simulator(self) -> "simulation.Simulator":
        return simulation.Simulator(self.reservoir, self.fraction)

    def _laws(self, inputs: np.ndarray, rows: np.ndarray, window: int | None) -> Laws:
        size = len(self._dynamics) << self.reservoir.qubits
        require_memory("these outcome laws", 24 * len(rows) * size)
        tiles = track(self._dynamics, "Simulating tiles")
        laws = [dynamics.outputs(inputs, rows, window, None) for dynamics in tiles]
        return Laws(np.stack(laws, axis=1), self._readout)

    def laws(self, v: Any, window: int | None, rows: Any = None) -> Laws:
        """Each step's outcome law on each tile."""
        inputs, chosen, span = simulation.unrolled(v, window, rows)
        with long_work(laws_cost(self, Extent.of(chosen, span))):
            return self._laws(inputs, chosen, span)

    def exact(self, v: Any, window: int | None, rows: Any = None, *, zz: bool = False) -> Exact:
        """The limit of infinitely many shots, under the backend's noise."""
        if self.backend.kind == "remote":
            raise InputError(f"{self.backend.name} is a device: it needs a number of shots")
        if self.is_noisy:
            return self.laws(v, window, rows).exact(zz=zz)
        series = simulation.unrolled(v, window, rows)
        with long_work(sampling_cost(self, Extent.of(*series[1:]), None, zz=zz)):
            return Exact(self._simulator.z(*series), self._simulator.zz(*series) if zz else None)

    def _series(self, v: Any, window: int, rows: Any) -> Series:
        inputs, chosen, span = simulation.unrolled(v, window, rows)
        assert span is not None
        return inputs, chosen, span

    def workload(
        self, v: Any, shots: int, window: int, seed: Any = None, rows: Any = None
    ) -> "hardware.Workload":
        """The circuits and values that a device would be sent."""
        from .packing import pack

        rng = np.random.default_rng(0 if seed is None else seed)
        series, shots = self._series(v, window, rows), whole("shots", shots, 1, MAX_SHOTS)
        return pack(self.reservoir, self.tiles, series, shots, rng, self.options)

    def _provider(self) -> "hardware.Provider":
        """The device; or, for a fake or a calibration, a rehearsal of it."""
        from .rehearsal import Rehearsal

        if self.backend.provider is not None:
            return self.backend.provider
        base, dynamics = self.reservoir.base, None
        if self.engine == "general" and isinstance(base, PartialTraceReservoir):
            # An RRR is sent as circuits of several lengths, none of which is reinitialised.
            def dynamics() -> list["simulation.Dynamics"]:
                return self._noisy_dynamics(base) if self.reservoir.alpha else self._dynamics

        return Rehearsal(self.backend.device.name, lambda: self._simulated_tiles, dynamics)

    def request(
        self,
        v: Any,
        shots: int,
        window: int,
        seed: Any = None,
        rows: Any = None,
        *,
        key: str | None = None,
        calibration: dict[str, Any] | None = None,
    ) -> "hardware.Request":
        """The request for these shots from a device, or from a rehearsal of one. Nothing is sent.

        A run folder gives the ``key`` and the ``calibration`` with which it first made the request.
        """
        # An unseeded call is the same request each time: repeating it must not pay again.
        entropy = _entropy(0 if seed is None else seed)
        provider, chosen = self._provider(), self.options
        question = (
            (self.reservoir.to_dict(), self.fraction),
            (chosen.tiles, bool(chosen.mitigation), bool(chosen.decoupling)),
            self._series(v, window, rows),
            shots,
            entropy,
        )
        key = key or hardware.request_key(
            provider, question, lambda: self.backend.device.to_dict(), chosen.rep_delay
        )

        def build(stored: dict[str, Any] | None) -> "hardware.Workload":
            sampler = self
            if stored is not None:
                sampler = Sampler(self.reservoir, calibrated_backend(stored), chosen, self.fraction)
            return sampler.workload(v, shots, window, entropy, rows)

        return hardware.Request(key, provider, build, calibration=calibration)

    def collect(self, request: "hardware.Request", window: int) -> Samples:
        """Decode the results of a finished request."""
        from .packing import unpack

        manifest = request.manifest
        samples = unpack(request.results(), manifest.arrays(), manifest.record["workload"]["steps"])
        return self._described(samples, window, submitted=True)

    def _described(self, samples: Samples, window: int, **details: Any) -> Samples:
        details |= {"engine": self.engine, "backend": self.backend.name, "window": window}
        return replace(samples, details={**details, "trotter_steps": self.reservoir.trotter_steps})

    def sample(
        self, v: Any, shots: int, window: int, seed: Any = None, rows: Any = None
    ) -> Samples:
        """Shots of each step, as :func:`sample` describes."""
        shots = whole("shots", shots, 1, MAX_SHOTS)
        if self.engine == "device":
            request = self.request(v, shots, window, seed, rows)
            self.backend.give_budget(self.options.budget)
            hardware.send_all([request], self.options.budget)
            hardware.wait_for([request])
            return self.collect(request, window)
        series, entropy = self._series(v, window, rows), _entropy(seed)
        if not (has_laws := self.engine in ("sectors", "general")):
            require_memory("these shots", 2 * len(series[1]) * shots * self.reservoir.qubits)
        with long_work(sampling_cost(self, Extent.of(*series[1:]), shots)):
            samples = (self._from_laws if has_laws else self._shot_by_shot)(series, shots, entropy)
        if self._readout is not None:
            calibration = measured_readout(self._readout, np.random.default_rng(entropy))
            samples = replace(samples, calibration=calibration)
        return self._described(samples, window)

    def _from_laws(self, series: Series, shots: int, entropy: int) -> Samples:
        inputs, rows, window = series
        shape = (len(rows), len(self._dynamics), 2**self.reservoir.qubits)
        require_memory("these counts", 4 * float(np.prod(shape)))
        counts = np.empty(shape, dtype=np.int32)
        exact_z = np.empty((len(rows), self.reservoir.qubits))
        size = max(1, BLOCK_NUMBERS // counts[0].size)
        for first in track(range(0, len(rows), size), "Sampling"):
            block = rows[first : first + size]
            generators = row_generators(entropy, block, inputs, window)
            laws = self._laws(inputs, block, window)
            counts[first : first + size] = laws.counts(shots, generators)
            exact_z[first : first + size] = laws.exact().z
        return replace(Samples.from_table(counts), exact_z=exact_z)

    def _shot_by_shot(self, series: Series, shots: int, entropy: int) -> Samples:
        if self.engine == "fermions":
            chain = simulation.FermionChain(self.reservoir, self.fraction)
            generators = row_generators(entropy, series[1], series[0], series[2])
            steps = track(chain.bits(*series, shots, generators), "Sampling", len(series[1]))
            shape = np.dtype((np.uint8, (shots, self.reservoir.qubits)))
            return Samples.from_bits(np.fromiter(steps, shape, len(series[1])))
        from .literal import literal_samples

        coins = self.options.literal == "coins"
        return literal_samples(
            self.reservoir, self._simulated_tiles, series, shots, entropy, coins=coins
        )


def _entropy(seed: Any) -> int:
    try:
        return int(np.random.default_rng(seed).integers(2**63))
    except (TypeError, ValueError):
        raise InputError(
            f"seed must be a whole number from 0, a NumPy generator or None; got {seed!r}"
        ) from None


def _whole_cost(sampler: Sampler, v: Any, shots: int, window: int | None, rows: Any) -> Cost:
    """The choices that :func:`sample` is left to make, and the shots."""
    reservoir, (steps, columns) = sampler.reservoir, unit_inputs(v).shape
    needs_steps = reservoir.trotter_steps is None and sampler.backend.kind != "numpy"
    if (needs_steps or window is None) and simulation.engine_name(reservoir) is None:
        return Cost()  # those choices are refused at once, with the reason
    _, chosen, span = simulation.unrolled(v, USUAL_WINDOW if window is None else window, rows)
    cost = sampling_cost(sampler, Extent.of(chosen, span), shots)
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
    tiles: int | None = None,
    literal: bool | str = False,
    reset_error: float | None = None,
    mitigation: bool = False,
    decoupling: bool = False,
    budget: float | None = None,
    rep_delay: float | None = None,
    t2_star: float | None = None,
    symmetric_readout: bool = False,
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
        tiles: Copies side by side on a device or fake; as many as fit well by default.
        literal: Run the circuits on Aer shot by shot; ``"coins"`` runs an RRR with feed-forward.
        reset_error: The probability that a simulated reset leaves 1. By default it is each
            qubit's own on a fake or a saved calibration, and 0 elsewhere.
        mitigation: Correct readout errors from calibration circuits.
        decoupling: Echo the qubits while the ancilla is measured and reset.
        budget: The most QPU seconds to spend in 28 days, over all calls and runs; 600 by default.
        rep_delay: The device's pause between shots, in seconds; its own default unless set.
        t2_star: The unechoed T2 of a simulated waiting qubit, in seconds. By default it keeps the
            calibration's T2, which is measured with an echo and flatters a real device.
        symmetric_readout: Simulate the mean of a qubit's two readout errors, as Aer's models do.

    Returns:
        The counts of each step, and from a device also the bits in shot order.

    Raises:
        InputError: For a bad argument, an option without effect, or work beyond the budget.
        LimitError: For work of over an hour outside ``allow_long_work``.
        HardwareError: If the service fails. Repeating the call sends only what is missing.
    """
    running = tiles, literal, reset_error, mitigation, decoupling, budget
    options = Options(*running, rep_delay, t2_star, symmetric_readout)
    whole("shots", shots, 1, MAX_SHOTS)
    options.check(backend := resolve_backend(backend), is_simulated=False)
    expect(_whole_cost(Sampler(reservoir, backend, options, fraction), v, shots, window, rows))
    if backend.kind != "numpy":
        reservoir = trotterised(reservoir, v, window)
    sampler = Sampler(reservoir, backend, options, fraction)
    window = choose_window(reservoir, v) if window is None else whole("window", window)
    return sampler.sample(v, shots, window, seed, rows)

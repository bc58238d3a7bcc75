"""What shots take to simulate, on the reference machine."""

from collections.abc import Sequence
from contextlib import suppress

from .. import simulation
from .._long_work import Cost
from ..errors import InputError
from ..reservoirs import USUAL_TROTTER_STEPS, Reservoir
from ..simulation import USUAL_WINDOW, Extent
from .compiled import Compiled

BLOCK_NUMBERS = 2**22  # of outcome laws, held at one time
_USUAL_DEVICE_QUBITS = 156
_DRAWING = "drawing the shots: use fewer steps, tiles or qubits"


def tile_count(compiled: Compiled) -> int:
    """About how many tiles are simulated. Placing them to find out would take seconds."""
    backend, qubits = compiled.backend, _USUAL_DEVICE_QUBITS
    if not backend.is_noisy or compiled.options.tiles:
        return compiled.options.tiles or 1
    with suppress(InputError):  # a device that has not been asked is taken to be a usual one
        if backend.device.target.build_coupling_map() is None:
            return 1
        qubits = backend.device.target.num_qubits
    return max(1, round(qubits / (1.4 * compiled.reservoir.width)))


def laws_cost(sets: Sequence[Compiled], extent: Extent) -> Cost:
    """For the outcome laws of one reservoir's sets; nothing if they are refused."""
    if not (first := sets[0]).has_laws:
        return Cost()
    work = first.reservoir, extent, 2**first.bits, [one.reading for one in sets]
    return tile_count(first) * simulation.dynamics_cost(*work, noisy=first.is_noisy)


def draws_cost(compiled: Compiled, rows: int) -> Cost:
    """For drawing counts from so many rows of laws."""
    outcomes = tile_count(compiled) << compiled.bits
    return Cost({_DRAWING: rows * (4e-6 + 6e-8 * outcomes)})


def limit_cost(sets: Sequence[Compiled], extent: Extent, *, zz: bool = False) -> Cost:
    """For the limit of infinitely many shots, which a device refuses."""
    if (first := sets[0]).is_noisy or first.needs_laws or first.backend.provider:
        return laws_cost(sets, extent)
    return simulation.exact_cost(first.reservoir, extent, [one.reading for one in sets], zz=zz)


def window_cost(reservoir: Reservoir, steps: int, columns: int, found: int = USUAL_WINDOW) -> Cost:
    """For ``choose_window``: the whole history, the witnesses, and a few windows at every step."""
    whole, windowed, witnesses = (
        simulation.exact_cost(reservoir, Extent.of_steps(reservoir, (count, columns), window))
        for count, window in ((steps, None), (steps, found), (16 + found, found))
    )
    return whole + 2 * windowed + found / 2 * witnesses


def trotter_cost(reservoir: Reservoir, extent: Extent) -> Cost:
    """For ``choose_trotter_steps``: the exponential, short trials, and about two whole ones."""
    trial = simulation.exact_cost(reservoir, Extent(30, 30, extent.window))
    return 3 * simulation.exact_cost(reservoir, extent) + 2 * USUAL_TROTTER_STEPS * trial

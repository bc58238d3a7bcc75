"""What shots take to simulate, on the reference machine."""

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


def laws_cost(compiled: Compiled, extent: Extent) -> Cost:
    """For the outcome laws; nothing if they are refused."""
    if not compiled.has_laws:
        return Cost()
    reservoir = compiled.reservoir
    one = simulation.dynamics_cost(reservoir, extent, 2**reservoir.qubits, noisy=compiled.is_noisy)
    return tile_count(compiled) * one


def draws_cost(compiled: Compiled, rows: int) -> Cost:
    """For drawing counts from so many rows of laws."""
    outcomes = tile_count(compiled) << compiled.reservoir.qubits
    return Cost({_DRAWING: rows * (4e-6 + 6e-8 * outcomes)})


def exact_cost(compiled: Compiled, extent: Extent, *, zz: bool = False) -> Cost:
    """For the limit of infinitely many shots, which a device refuses."""
    if compiled.is_noisy or compiled.backend.provider:
        return laws_cost(compiled, extent)
    return simulation.exact_cost(compiled.reservoir, extent, zz=zz)


def window_cost(reservoir: Reservoir, steps: int, columns: int, found: int = USUAL_WINDOW) -> Cost:
    """For ``choose_window``: the whole history, the witnesses, and a few windows at every step."""
    whole, windowed, witnesses = (
        simulation.exact_cost(reservoir, Extent.of_steps(count, columns, window))
        for count, window in ((steps, None), (steps, found), (16 + found, found))
    )
    return whole + 2 * windowed + found / 2 * witnesses


def trotter_cost(reservoir: Reservoir, extent: Extent) -> Cost:
    """For ``choose_trotter_steps``: the exponential, short trials, and about two whole ones."""
    trial = simulation.exact_cost(reservoir, Extent(30, 30, extent.window))
    return 3 * simulation.exact_cost(reservoir, extent) + 2 * USUAL_TROTTER_STEPS * trial

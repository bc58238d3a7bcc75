"""What selection, training and prediction take, on the reference machine.

The counts follow the work only roughly. ``python -m benchmarks durations`` compares them with it.
"""

from collections.abc import Sequence
from dataclasses import replace

from ... import sampling, simulation
from ..._long_work import Cost
from ...reservoirs import Reservoir
from ...sampling import resolve_backend, sampling_cost
from ...simulation import USUAL_WINDOW, Extent
from ..recipes import Recipe
from ..series.scaling import Scaler
from .design import draw_designs
from .reservoir_map import ReservoirMap
from .search_limits import MOST_EXAMPLES, most_examples, quick, rounds, widest

_SEARCH = "the search: set a lower search, or use fewer qubits"
_WINDOW = "choosing the window: set a window, or use fewer qubits"
_READOUT = "fitting the readout: use a lower degree, or fewer qubits, virtual nodes or steps"
_GATES = "fitting the gates: use fewer qubits, or Trotter steps in place of fitted_gates"


def draft(recipe: Recipe, columns: int, given: Sequence[Reservoir] | None = None) -> ReservoirMap:
    """Reservoirs of the size that selection will give, to be costed before they exist."""
    design = next(draw_designs(Scaler((0.0,) * columns, (1.0,) * columns), recipe, given))
    return ReservoirMap(replace(design, window=design.window or USUAL_WINDOW), recipe)


def extent_of(reservoir: ReservoirMap, rows: int, calls: int = 1) -> Extent:
    """The steps behind so many rows."""
    return Extent.of_steps(
        reservoir.design.ideal[0], (rows, len(reservoir.scaler.low)), reservoir.design.window, calls
    )


def measuring_cost(reservoir: ReservoirMap, rows: int, calls: int = 1) -> Cost:
    """For ``calls`` measurements of so many rows."""
    extent, shots = extent_of(reservoir, rows, calls), reservoir.execution.shots
    return sampling_cost(reservoir.samplers, extent, shots, zz=reservoir.readout.zz)


def features_cost(reservoir: ReservoirMap, rows: int) -> Cost:
    """For turning measurements into features. Wide reservoirs keep every shot apart."""
    qubits, shots = max(reservoir.design.sizes), reservoir.execution.shots
    outcomes = 0 if shots is None else 1.3 * shots if qubits > 12 else 0.1 * 2**qubits
    return Cost({_READOUT: 1e-9 * rows * reservoir.count * (10 + outcomes)})


def fitting_cost(reservoir: ReservoirMap, rows: int) -> Cost:
    """For one fit along the path of ridges."""
    count, is_product = reservoir.count, reservoir.readout.kind == "multiplexed"
    seconds = 7e-4 + rows * count * (8e-9 + 2e-11 * count) + 1.5e-10 * count**3
    return Cost({_READOUT: seconds + 3e-3 * count * is_product})


def training_cost(reservoir: ReservoirMap, rows: int) -> Cost:
    """For the features of a run's measurements, and the choice and the fit of its readout."""
    return features_cost(reservoir, rows) + 2 * fitting_cost(reservoir, rows)


def trained_cost(reservoir: ReservoirMap, rows: int) -> Cost:
    """For the shots, and the readout that is fitted to them."""
    return measuring_cost(reservoir, rows) + training_cost(reservoir, rows)


def prediction_cost(reservoir: ReservoirMap, rows: int, calls: int = 1) -> Cost:
    """For the features of so many rows; in a closed loop, ``calls`` is the horizon."""
    # In a closed loop, each row has a whole window of its own behind it.
    extra = 0 if calls == 1 else reservoir.design.window or 0
    return measuring_cost(reservoir, rows + extra, calls) + calls * features_cost(reservoir, rows)


def is_selectable(reservoir: ReservoirMap) -> bool:
    """Whether an exact engine holds the reservoirs, if their selection needs one.

    Otherwise the selection refuses them at once and says why, so there is nothing to estimate.
    """
    design = reservoir.design
    is_given = design.candidates == 1 and reservoir.execution.window
    return bool(is_given and design.ideal[0].trotter_steps) or design.is_simulable


def selection_cost(reservoir: ReservoirMap, rows: int, *, supervised: bool = True) -> Cost:
    """For ``select``, on so many rows before the test part."""
    design, execution = reservoir.design, reservoir.execution
    first, most = design.ideal[0], min(rows, most_examples(reservoir))
    is_blurred = not widest(design) and first.qubits > simulation.SMALL_CHAIN
    plain = quick(reservoir).noiseless(None if is_blurred else execution.shots)

    def validation(examples: int, window: int | None, draws: int = 1) -> Cost:
        one = features_cost(plain, examples) + fitting_cost(plain, examples)
        return measuring_cost(plain.redesigned(window=window), examples) + draws * one

    cost = Cost()
    for entering, examples, kept in rounds(reservoir):
        each = validation(min(examples, most), execution.window, draws=6 if kept == 1 else 1)
        each += (kept == 1) * fitting_cost(reservoir, most)
        cost += entering * each.advising(_SEARCH)
    copies, checked = len(design.ideal), min(rows, MOST_EXAMPLES)
    if reservoir.recipe.reservoir.fitted_gates:
        passes = 8 * first.width**2  # one for each angle, evaluation and number of layers
        each = simulation.exact_cost(first, Extent(120, 120, None))
        cost += copies * passes * each.advising(_GATES)
    if execution.window is None and supervised:
        windows = [None, *range(1, USUAL_WINDOW + 3)]
        cost += sum((validation(most, one, draws=6) for one in windows), Cost()).advising(_WINDOW)
    elif execution.window is None:
        each = sampling.window_cost(first, checked, len(design.scaler.low))
        cost += copies * each.advising(_WINDOW)
    if first.trotter_steps is None and resolve_backend(execution.backend).runs_gates:
        cost += copies * sampling.trotter_cost(first, extent_of(reservoir, checked))
    return cost

"""What selection, training and prediction take, on the reference machine.

The counts follow the work only roughly. ``python -m benchmarks durations`` compares them with it.
"""

from collections.abc import Sequence
from dataclasses import replace

from .. import sampling, simulation
from .._long_work import Cost
from ..reservoirs import Reservoir
from ..sampling import Backend, resolve_backend
from ..simulation import USUAL_WINDOW, Extent, engine_name
from .design import Design, Scaler
from .features import feature_count
from .recipes import Recipe
from .settings import ExecutionSettings

_SEARCH = "the search: set a lower search, or use fewer qubits"
_WINDOW = "choosing the window: set a window, or use fewer qubits"
_READOUT = "fitting the readout: use a lower degree, or fewer qubits, virtual nodes or steps"
_GATES = "fitting the gates: use fewer qubits, or Trotter steps in place of fitted_gates"


def draft_design(recipe: Recipe, columns: int, given: Sequence[Reservoir] | None = None) -> Design:
    """A design of the size that selection will give, to be costed before it exists."""
    settings = recipe.reservoir
    reservoirs = tuple(given or [settings.draw(0)] * settings.copies)
    count = 1 if given or settings.couplings is not None else max(1, settings.search)
    scaler, window = Scaler((0.0,) * columns, (1.0,) * columns), recipe.execution.window
    return Design(
        reservoirs, reservoirs, scaler, window or USUAL_WINDOW, settings.virtual_nodes, count
    )


def offline(execution: ExecutionSettings) -> ExecutionSettings:
    """The execution on the fast path, with a usual device in place of one that must be asked."""
    backend = resolve_backend(execution.backend)
    simulated = Backend(backend.name, "noisy") if backend.kind == "remote" else backend
    return execution.model_copy(update={"backend": simulated, "literal": False})


def measuring_cost(
    design: Design, execution: ExecutionSettings, rows: int, *, zz: bool = False, calls: int = 1
) -> Cost:
    """For ``calls`` calls of ``Design.measure`` at so many rows."""
    columns, backend = len(design.scaler.low), resolve_backend(execution.backend)
    extent = Extent.of_steps(rows, columns, design.window, calls)
    samplers = (sampling.Sampler(one, backend, execution.options) for one in design.reservoirs)
    each = (sampling.sampling_cost(one, extent, execution.shots, zz=zz) for one in samplers)
    return design.virtual_nodes * sum(each, Cost())


def _feature_count(design: Design, recipe: Recipe) -> int:
    return feature_count(design.sizes, recipe.readout, len(design.scaler.low))


def features_cost(design: Design, recipe: Recipe, rows: int, shots: int | None) -> Cost:
    """For turning measurements into features. Wide reservoirs keep every shot apart."""
    qubits, count = max(design.sizes), _feature_count(design, recipe)
    outcomes = 0 if shots is None else 1.3 * shots if qubits > 12 else 0.1 * 2**qubits
    return Cost({_READOUT: 1e-9 * rows * count * (10 + outcomes)})


def fitting_cost(design: Design, recipe: Recipe, rows: int) -> Cost:
    """For one fit along the path of ridges."""
    count = _feature_count(design, recipe)
    seconds = 7e-4 + rows * count * (8e-9 + 2e-11 * count) + 1.5e-10 * count**3
    if recipe.readout.kind == "multiplexed":
        seconds += 3e-3 * count
    return Cost({_READOUT: seconds})


def training_cost(design: Design, recipe: Recipe, rows: int) -> Cost:
    """For the features of a run's measurements, and the choice and the fit of its readout."""
    features = features_cost(design, recipe, rows, recipe.execution.shots)
    return features + 2 * fitting_cost(design, recipe, rows)


def prediction_cost(
    design: Design, recipe: Recipe, execution: ExecutionSettings, rows: int, calls: int = 1
) -> Cost:
    """For the features of so many rows; in a closed loop, ``calls`` is the horizon."""
    # In a closed loop, each row has a whole window of its own behind it.
    extra = 0 if calls == 1 else design.window or 0
    measuring = measuring_cost(design, execution, rows + extra, zz=recipe.readout.zz, calls=calls)
    return measuring + calls * features_cost(design, recipe, rows, execution.shots)


def selection_cost(design: Design, recipe: Recipe, rows: int, *, supervised: bool = True) -> Cost:
    """For ``select``, on so many rows before the test part."""
    first, columns = design.ideal[0], len(design.scaler.low)
    execution, count = recipe.execution, _feature_count(design, recipe)
    is_chain = engine_name(first) == "fermions"
    most = min(rows, max(1000 if first.qubits > 6 and not is_chain else 6000, 6 * count))
    shots = None if is_chain and first.qubits > simulation.SMALL_CHAIN else execution.shots
    noiseless = ExecutionSettings(backend="numpy", shots=shots)
    plain = recipe.model_copy(
        update={"readout": recipe.readout.model_copy(update={"kind": "polynomial"})}
    )

    def validation(examples: int, window: int | None, draws: int = 1) -> Cost:
        one = features_cost(design, plain, examples, shots) + fitting_cost(design, plain, examples)
        return measuring_cost(replace(design, window=window), noiseless, examples) + draws * one

    cost, left, examples = Cost(), design.candidates, min(most, max(400, 6 * count))
    while left > 6:  # successive halving
        cost += left * validation(examples, execution.window).advising(_SEARCH)
        left, examples = max(4, left // 5), min(3 * examples, most)
    if left > 1:
        final = validation(most, execution.window, draws=6) + fitting_cost(design, recipe, most)
        cost += left * final.advising(_SEARCH)
    if recipe.reservoir.fitted_gates:
        passes = 8 * (first.qubits + 1) ** 2  # one for each angle, evaluation and number of layers
        cost += (
            len(design.ideal) * passes * simulation.exact_cost(first, Extent(120, 120, None))
        ).advising(_GATES)
    if execution.window is None and supervised:
        windows = [None, *range(1, USUAL_WINDOW + 3)]
        cost += sum((validation(most, one, draws=6) for one in windows), Cost()).advising(_WINDOW)
    elif execution.window is None:
        each = sampling.window_cost(first, min(rows, 6000), columns)
        cost += len(design.ideal) * each.advising(_WINDOW)
    if first.trotter_steps is None and resolve_backend(execution.backend).kind != "numpy":
        extent = Extent.of_steps(min(rows, 6000), columns, design.window)
        cost += len(design.ideal) * sampling.trotter_cost(first, extent)
    return cost


def is_selectable(design: Design, recipe: Recipe) -> bool:
    """Whether an exact engine holds the reservoirs, if their selection needs one."""
    first = design.ideal[0]
    is_given = design.candidates == 1 and recipe.execution.window and first.trotter_steps
    return bool(is_given) or None not in map(engine_name, design.ideal)


def estimator_cost(
    recipe: Recipe,
    shape: tuple[int, ...],
    given: Sequence[Reservoir] | None = None,
    *,
    supervised: bool = True,
    trains: bool = True,
) -> Cost:
    """For ``fit`` to inputs of this ``shape``: selection, and shots if the estimator ``trains``."""
    rows, design = shape[0], draft_design(recipe, shape[1], given)
    if not is_selectable(design, recipe):
        return Cost()  # selection refuses it at once, and says why
    cost = selection_cost(design, recipe, rows, supervised=supervised)
    return cost + trained_cost(design, recipe, rows) if trains else cost


def trained_cost(design: Design, recipe: Recipe, rows: int) -> Cost:
    """For a chosen design's shots, and the readout that is fitted to them."""
    shots = measuring_cost(design, recipe.execution, rows, zz=recipe.readout.zz)
    return shots + training_cost(design, recipe, rows)

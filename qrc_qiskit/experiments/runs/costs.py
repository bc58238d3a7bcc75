"""What a whole job takes, on the reference machine.

Before selection, these functions get a setup with a draft of its design; afterwards, the real one.
"""

from pathlib import Path

from ... import simulation
from ..._long_work import Cost
from ...learning import (
    MOST_ORIGINS,
    TUNING_EXAMPLES,
    ReservoirMap,
    extent_of,
    fitting_cost,
    measuring_cost,
    prediction_cost,
    trained_cost,
    training_cost,
)
from ...sampling import Backend
from ..jobs.setups import Setup
from .diagnosis import AGREEMENT_ROWS, NOISY_SECONDS, has_dephased_control
from .folders import counts_path

_BASELINES = "the classical baselines: use fewer steps or features"
_CLOSED_LOOPS = "the forecast's closed loops: use a shorter horizon, or fewer qubits or tiles"


def _noise_cost(reservoir: ReservoirMap, rows: int) -> Cost:
    """A diagnostic's simulation of the job under its noise, which is left out if it is slow."""
    cost = measuring_cost(reservoir.changed(shots=None), rows)
    return cost if cost.seconds < NOISY_SECONDS else Cost()


def baselines_cost(setup: Setup) -> Cost:
    """Tuning and fitting the classical models."""
    rows, states = len(setup.dataset.series), setup.reservoir.count
    tuning = min(1.0, 1.3e-2 * states) * min(rows, TUNING_EXAMPLES) / 3000 + 2e-9 * states**3
    return Cost({_BASELINES: len(setup.framings) * tuning + rows * (1e-5 + 2e-10 * states**2)})


def analysis_cost(setup: Setup, backend: Backend | None = None) -> Cost:
    """All that follows the shots: training, the ladder, the controls and the closed loops.

    A folder gives its own ``backend``, since a file that its job named may be gone.
    """
    design, rows, fast = setup.design, len(setup.dataset.series), setup.reservoir.simulated(backend)
    exact, is_noisy = fast.noiseless(None), fast.samplers[0].is_noisy
    cost = training_cost(fast, rows) + 12 * fitting_cost(fast, rows) + baselines_cost(setup)
    if design.is_simulable:
        histories = 1 if design.ideal[0].trotter_steps else 2
        cost += histories * measuring_cost(exact.redesigned(window=None), rows)
        # Under noise, the noiseless control and the tiles' reference read the windows again.
        cost += (1 + is_noisy * (1 + min(1, AGREEMENT_ROWS / rows))) * measuring_cost(exact, rows)
    for reservoir, _ in design.groups if has_dephased_control(design) else []:
        cost += simulation.dephasing_cost(reservoir, extent_of(exact, rows))
    if is_noisy:
        cost += _noise_cost(fast, rows) + _noise_cost(fast, min(rows, AGREEMENT_ROWS))
    if fast.readout.deploy_shots:
        cost += prediction_cost(fast, rows)
    if horizon := setup.job.data.horizon:
        # The loops start in the part before the test, in the test part, and in the whole series.
        origins = sum(min(MOST_ORIGINS, rows * fifths // 5) for fifths in (4, 1, 5))
        loops = prediction_cost(fast, origins, min(horizon, rows // 2))
        cost += (loops + prediction_cost(fast, 1, horizon)).advising(_CLOSED_LOOPS)
        cost += trained_cost(fast, rows)  # new shots, if the whole series has a wider range
    return cost


def run_cost(setup: Setup, folder: Path | None = None, backend: Backend | None = None) -> Cost:
    """A simulated run's shots, unless its ``folder`` holds them, and its analysis."""
    cost, groups = analysis_cost(setup, backend), range(len(setup.design.groups))
    if folder and all(counts_path(folder, group).exists() for group in groups):
        return cost
    running = setup.reservoir.changed(backend=backend or setup.job.execution.backend)
    return cost + measuring_cost(running, len(setup.dataset.series))


def plan_cost(setup: Setup, backend: Backend | None = None) -> Cost:
    """A plan's prediction."""
    fast, rows = setup.reservoir.simulated(backend), len(setup.dataset.series)
    return _noise_cost(fast, rows) + training_cost(fast, rows)


def submission_cost(setup: Setup, backend: Backend | None = None) -> Cost:
    """The plan, a rehearsal's shots, and the analysis, which must be known before paying."""
    return plan_cost(setup, backend) + run_cost(setup, None, backend)

"""A finished run as the pilot of a shot planner."""

from pathlib import Path
from typing import Any

import numpy as np

from ..._long_work import expect, long_work
from ...learning import Learner, ShotPlanner, fitting_cost, measuring_cost
from ...sampling import Measurement, Samples, resolve_backend
from ...simulation import law_source
from ..jobs.setups import Setup
from . import folders
from .running import opened

_SIMULATED_SECONDS = 30  # on the reference machine, so that every machine gives the same answer
_FITS = 400  # ten folds and the whole, at each of the shot counts that a plan tries


def _without_shot_noise(
    setup: Setup, folder: Path, counts: list[Samples], rows: np.ndarray
) -> list[Measurement] | None:
    """The limit of a simulated run's shots, if it is quick to compute. A device's is unknown."""
    if counts[0].was_submitted or not law_source(counts[0].engine):
        return None
    backend = folders.stored_backend(folder) or resolve_backend(setup.job.execution.backend)
    limit = setup.reservoir.simulated(backend, shots=None)
    is_quick = measuring_cost(limit, len(rows)).seconds <= _SIMULATED_SECONDS
    return limit.measure(setup.problem.inputs, rows) if is_quick else None


def planner_for(setup: Setup, learner: Learner, pilot: Any, exact: Any = None) -> ShotPlanner:
    """A planner from a fit's own shots, whose errors are on the scale of the test NMSE."""
    planner = ShotPlanner.for_learner(learner, pilot, exact)
    if setup.job.data.file is not None or setup.job.data.transform != "level":
        planner.unit = learner.nmse_unit
    return planner


@long_work()
def planner_of(folder: str | Path) -> ShotPlanner:
    """A planner whose pilot is a run's training and validation steps.

    Args:
        folder: A finished run. If it was simulated, its exact Z's sharpen the predictions.

    Returns:
        The planner, whose errors are on the scale of the run's test NMSE.

    Raises:
        InputError: If the folder has no counts, or too few, or a readout that is not covered.
    """
    setup, counts = opened(Path(folder))
    expect(_FITS * fitting_cost(setup.reservoir, setup.problem.validation_end))
    learner = setup.reservoir.learner(setup.problem, counts)
    exact = _without_shot_noise(setup, Path(folder), counts, learner.seen)
    return planner_for(setup, learner, counts, exact)


def measured_scores(folder: str | Path) -> dict[str, Any]:
    """What a run scored on its one test part, to stand beside the planner's expectations.

    Args:
        folder: A run folder.

    Returns:
        ``test_steps``; ``shots`` and the reservoir's own ``test_nmse`` there; and the ladder's last
        ``rung`` without shot noise, with its ``rung_test_nmse``. Empty for an unfinished run.
    """
    if (result := folders.stored_result(Path(folder))) is None:
        return {}
    exact = [row for row in result.error_budget if row.rung == "device noise"]
    return {
        "test_steps": result.steps["test"],
        "shots": result.shots,
        "test_nmse": result.own_nmse,
        "rung": exact[0].rung if exact else None,
        "rung_test_nmse": exact[0].test_nmse if exact else None,
    }

"""A finished run as the pilot of a shot planner."""

from pathlib import Path
from typing import Any

import numpy as np

from .._long_work import expect, long_work
from ..learning import Measurement, ShotPlanner, Training
from ..learning.costs import fitting_cost, measuring_cost
from ..sampling import Samples, resolve_backend
from . import diagnosis, folders
from .runs import opened
from .setups import Setup

_SIMULATED_SECONDS = 30  # on the reference machine, so that every machine gives the same answer
_FITS = 400  # ten folds and the whole, at each of the shot counts that a plan tries


def _without_shot_noise(
    setup: Setup, folder: Path, counts: list[Samples], rows: np.ndarray
) -> list[Measurement] | None:
    """The limit of a simulated run's shots, if it is quick to compute. A device's is unknown."""
    if counts[0].was_submitted or counts[0].engine == "trajectories":
        return None
    job = setup.job
    backend = folders.stored_backend(folder) or resolve_backend(job.execution.backend)
    execution, zz = diagnosis.simulated(setup, backend, shots=None), job.readout.zz
    if measuring_cost(setup.design, execution, len(rows), zz=zz).seconds > _SIMULATED_SECONDS:
        return None
    return setup.design.measure(setup.problem.inputs, execution, job.seed, rows, zz=zz)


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
    expect(_FITS * fitting_cost(setup.design, setup.job, setup.problem.validation_end))
    training = Training(setup.design, setup.problem, setup.job, counts)
    seen, readout = training.seen, setup.job.readout
    pilot, features = [group[seen] for group in counts], training.features[seen]
    exact = _without_shot_noise(setup, Path(folder), counts, seen)
    planner = ShotPlanner.for_readout(pilot, features, training.targets[seen], readout, exact)
    if setup.job.data.file is not None or setup.job.data.transform != "level":
        fitted = training.model().readout
        assert fitted is not None
        planner.unit = setup.dataset.nmse_unit(setup.framing, fitted(features), seen)
    return planner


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
    exact = [row for row in result["error_budget"] if row["rung"] == "device noise"]
    return {
        "test_steps": result["steps"]["test"],
        "shots": result["shots"],
        "test_nmse": result.get("unshrunk_test_nmse", result["test_nmse"]),
        "rung": exact[0]["rung"] if exact else None,
        "rung_test_nmse": exact[0]["test_nmse"] if exact else None,
    }

"""A finished run as the pilot of a shot planner."""

from pathlib import Path

from ..learning import ShotPlanner, Training
from .runs import opened


def planner_of(folder: str | Path) -> ShotPlanner:
    """A planner whose pilot is a run's training and validation steps."""
    setup, counts = opened(Path(folder))
    training = Training(setup.design, setup.problem, setup.job, counts)
    seen, readout = training.seen, setup.job.readout
    pilot = [group[seen] for group in counts]
    features = training.features[seen]
    planner = ShotPlanner.for_readout(pilot, features, training.targets[seen], readout)
    if setup.job.data.file is not None or setup.job.data.transform != "level":
        readings = training.model().outputs(features, features)
        planner.unit = setup.source.dataset.nmse_unit(setup.framing, readings, seen)
    return planner

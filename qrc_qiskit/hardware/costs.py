"""Estimates of QPU time, their calibration from past bills, and the caps that follow from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .workload import FORMULA_JOB_SECONDS, MAX_JOB_SECONDS

# What users of real devices report beyond IBM's formula: 2.8 to 3.1 s a job, and 6 to 14 us more
# a shot. Loading a binding has not been measured; IBM's CLOPS figures suggest at most 3 ms.
JOB_SECONDS, EXTRA_SHOT_SECONDS, BINDING_SECONDS = 3.0, 10e-6, 3e-3
NOT_IN_ESTIMATE = "further sub-jobs into which IBM may divide a job, at about 3 s each"
_DOUBT = np.array([1.0, 0.3, 2e-3])  # of a job's seconds, the shots' factor and a binding's seconds
_BILL_DOUBT, _TIMING_DOUBT, _RELATIVE_DOUBT = 0.5, 0.2, 0.05  # bills come in whole seconds


@dataclass(frozen=True)
class Demand:
    """The size of one job.

    Attributes:
        formula_seconds: IBM's formula: 2 s, plus executions x (repetition delay + circuit length).
        executions: Bindings times shots.
        bindings: The sets of parameter values.
    """

    formula_seconds: float
    executions: float
    bindings: float

    @property
    def shot_seconds(self) -> float:
        """The time that the shots alone are expected to take."""
        return self.formula_seconds - FORMULA_JOB_SECONDS + EXTRA_SHOT_SECONDS * self.executions

    def faster_by(self, seconds: float) -> Demand:
        """The same job with each shot that much shorter."""
        return replace(self, formula_seconds=self.formula_seconds - seconds * self.executions)


@dataclass(frozen=True)
class Rates:
    """A job costs ``job + shots * (its shots' time) + binding * (its bindings)`` seconds.

    ``evidence`` counts the billed jobs from which these were learnt.
    """

    job: float = JOB_SECONDS
    shots: float = 1.0
    binding: float = BINDING_SECONDS
    evidence: int = 0

    @classmethod
    def learnt(cls, jobs: Sequence[tuple[Demand, float, float | None]]) -> Rates:
        """Fit the rates to past jobs, each given as (demand, billed, timed) seconds.

        This is a weighted least-squares fit in which the defaults count as three more
        observations. A small pilot therefore moves only the rates that it can measure.
        """
        if not jobs:
            return cls()
        rows = list(np.eye(3) / _DOUBT[:, None])
        values = (np.array([JOB_SECONDS, 1.0, BINDING_SECONDS]) / _DOUBT).tolist()
        for demand, billed, timed in jobs:
            # IBM's timings cover the circuits, and the bill covers the job's set-up too.
            for set_up, seconds, doubt in ((1, billed, _BILL_DOUBT), (0, timed, _TIMING_DOUBT)):
                if seconds is not None:
                    weight = 1 / (doubt + _RELATIVE_DOUBT * seconds)
                    rows.append(weight * np.array([set_up, demand.shot_seconds, demand.bindings]))
                    values.append(weight * seconds)
        job, shots, binding = np.linalg.lstsq(rows, values)[0].clip(0).tolist()
        return cls(job, shots, binding, len(jobs))

    def estimate(self, demand: Demand) -> float:
        """A job's QPU seconds. No evidence takes them below IBM's formula."""
        seconds = self.job + self.shots * demand.shot_seconds + self.binding * demand.bindings
        return max(seconds, demand.formula_seconds)


def least_cap(estimate: float) -> int:
    """The whole seconds that a job must be allowed, or it may be stopped and billed for nothing."""
    return min(math.ceil(1.3 * estimate + 3), MAX_JOB_SECONDS)


def full_cap(estimate: float) -> int:
    """The whole seconds after which a job has gone wrong, and is better stopped."""
    return min(math.ceil(3 * estimate + 10), MAX_JOB_SECONDS)


def share_caps(estimates: Sequence[float], left: float) -> list[int]:
    """Caps for several jobs that add up to at most ``left``, which must hold their least caps."""
    least, full = (np.array(list(map(cap, estimates))) for cap in (least_cap, full_cap))
    room = full - least
    share = min(1.0, (left - int(least.sum())) / max(int(room.sum()), 1))
    return (least + np.floor(share * room + 1e-9)).astype(int).tolist()

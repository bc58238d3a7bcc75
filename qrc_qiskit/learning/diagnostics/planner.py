"""From one pilot run to the error at any number of shots and steps."""

import math
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

import numpy as np
from scipy.linalg import eigh

from ..._bisection import fewest
from ..._checks import as_columns, real, whole
from ..._progress import log
from ..._sections import MAX_SHOTS
from ...errors import InputError
from ...sampling import Exact, Samples
from ..pipeline.learners import Learner
from ..readouts.features import feature_count, quantum_features
from ..readouts.shot_noise import ShotNoise
from ..readouts.variables import layout_of
from ..settings import ReadoutSettings, require_shots
from .pilot_fit import FOLDS, PilotFit
from .planner_answers import Allocation, Prediction, ShotsNeeded

UNTILED_SECONDS_PER_SHOT = 300e-6
# For (low, estimate, high). The formula for the cost of few steps is exact for Gaussian features;
# products of Z's have heavier tails, and were measured to pay up to 2.5 times as much.
_HEAVY_TAILS = np.array([1, 1, 3])


class ShotPlanner:
    """Predicts a free linear or polynomial readout's expected NMSE on fresh data.

    All its answers are estimates. One run's test score scatters around this expectation.

    Args:
        samples: The pilot's shots, simulated or from a device; a list for several reservoirs.
        targets: What each step should predict. Leave out the warm-up and any test data.
        degree: The readout's degree.
        zz: Whether ZZ's are features.
        classical: Further features without shot noise, ``(steps, count)``.
        exact: The same steps' Z's without shot noise, which make high shot counts as well known as
            low ones. By default they are taken from simulated ``samples`` that have them, if the
            Z's are the variables and ``zz`` is not set. False uses the shots alone, as on a device.
            Otherwise give what ``expectations`` or ``Sampler.exact`` returns; a list for several
            reservoirs.
        observables: Pauli labels to read in place of the Z's, from the ``samples`` of
            ``sample_observables``.
        frequencies: Whether the outcomes' frequencies take the place of the Z's.

    Raises:
        InputError: If the pilot has too few steps or shots, or its parts do not fit together.
    """

    def __init__(
        self,
        samples: Samples | Sequence[Samples],
        targets: Any,
        degree: int = 2,
        *,
        zz: bool = False,
        classical: np.ndarray | None = None,
        exact: Any = None,
        observables: Any = None,
        frequencies: bool = False,
    ) -> None:
        measured = [samples] if isinstance(samples, Samples) else list(samples)
        readout = ReadoutSettings.parse(
            {"degree": degree, "zz": zz, "observables": observables, "frequencies": frequencies}
        )
        self._degree, self._targets = degree, as_columns("targets", targets)
        self._features = quantum_features(measured, readout)
        self._quantum = self._features.shape[1]
        if classical is not None:
            self._features = np.column_stack([self._features, classical])
        self.steps, self._count = self._features.shape
        if len(self._targets) != self.steps:
            raise InputError(
                f"there are {self.steps} steps of shots and {len(self._targets)} targets"
            )
        self._least_steps = least = 3 * self._count + FOLDS
        if self.steps < least:
            raise InputError(
                f"a pilot of {self._count} features needs {least} steps; got {self.steps}"
            )
        if not self._targets.std(axis=0).all():
            raise InputError("the targets are constant, so NMSE is undefined")
        self._noise = ShotNoise(measured, readout)
        self.unit = 1.0  # multiplies every NMSE, to express it on another scale
        fitted = self._features.copy()
        if exact is None:
            known = [group.exact_z for group in measured]
            exact = False if zz or readout.needs_laws or any(z is None for z in known) else known
        if exact is not False:
            fitted[:, : self._quantum] = quantum_features(_checked(exact, measured, zz), readout)
        self._fit = PilotFit(fitted, self._targets, self._noise, is_exact=exact is not False)

    @classmethod
    def for_learner(
        cls, learner: Learner, samples: Sequence[Samples], exact: Any = None
    ) -> ShotPlanner:
        """For a reservoir's own readout, with the rows that it has seen of ``samples`` as pilot."""
        readout, seen = learner.fitter.settings, learner.seen
        if readout.box or readout.kind == "multiplexed":
            raise InputError("the planner covers free linear and polynomial readouts")
        layout = layout_of(samples)
        lags = learner.features[
            seen, feature_count(layout, readout.model_copy(update={"lags": 0})) :
        ]
        pilot = [group[seen] for group in samples], learner.problem.targets[seen]
        read = readout.model_dump(include={"degree", "zz", "observables", "frequencies"})
        return cls(*pilot, classical=lags, exact=exact, **read)

    def predict_range(self, shots: float | None, train_steps: int | None = None) -> Prediction:
        """The expected NMSE on fresh data, with the range that the pilot leaves open.

        Args:
            shots: The shots per step; None for no limit.
            train_steps: The steps that the readout is fitted to; the pilot's own by default.

        Returns:
            The estimate and its range. Printed, it shows the estimate only if that means much.

        Raises:
            InputError: For fewer shots than the degree.
        """
        shots = math.inf if shots in (None, math.inf) else real("shots", shots, 1)
        require_shots(shots, self._degree)
        steps = self.steps if train_steps is None else whole("train_steps", train_steps)
        # The cost of estimating the weights, which a ridge caps at that of predicting the mean.
        count = self._count + 1
        trained = self._fit.at(shots) * (1 + _HEAVY_TAILS * count / max(steps - count - 1, 1e-9))
        if steps <= count + 1:  # too few to fix the weights, even if there were no noise
            trained[1:] = np.inf
        low, nmse, high = (self.unit * trained.clip(0, 1 + 1 / steps)).tolist()
        return Prediction(nmse, low, high)

    def predict(self, shots: float | None, train_steps: int | None = None) -> float:
        """The estimate of :meth:`predict_range`, with a warning if the pilot cannot resolve it."""
        found = self.predict_range(shots, train_steps)
        if not found.is_resolved:
            where = "without shot noise" if shots in (None, math.inf) else f"at {shots:,.0f} shots"
            log.warning("The pilot is too small to fix the NMSE %s: it is %s", where, found)
        return found.nmse

    def _fewest_shots(self, figure: str, nmse: float, train_steps: int | None) -> int | None:
        """Where one figure of the prediction falls to ``nmse``, if it does."""

        def reaches(shots: int) -> bool:
            return getattr(self.predict_range(shots, train_steps), figure) <= nmse

        return fewest(reaches, self._degree - 1, MAX_SHOTS) if reaches(MAX_SHOTS) else None

    def shots_range(self, nmse: float, train_steps: int | None = None) -> ShotsNeeded:
        """The shots that reach an expected NMSE, with the range that the pilot leaves open.

        Args:
            nmse: The goal.
            train_steps: The steps that the readout is fitted to; the pilot's own by default.

        Returns:
            The estimate and its range. Printed, it is a sentence that claims only what is known.

        Raises:
            InputError: Unless the goal is a positive number.
        """
        nmse = real("nmse", nmse, 0, strict=True)
        found = (self._fewest_shots(name, nmse, train_steps) for name in ("nmse", "low", "high"))
        return ShotsNeeded(nmse, self.predict_range(MAX_SHOTS, train_steps), *found)

    def shots_for(self, nmse: float, train_steps: int | None = None) -> int:
        """The estimate of :meth:`shots_range`, with a warning if the pilot cannot resolve it.

        Raises:
            InputError: If the goal is out of reach, or the pilot is too small to tell; the message
                says which.
        """
        found = self.shots_range(nmse, train_steps)
        if found.shots is None:
            raise InputError(str(found))
        if not found.is_resolved:
            log.warning("%s", found)
        return found.shots

    def allocate(
        self,
        qpu_seconds: float,
        seconds_per_shot: float = UNTILED_SECONDS_PER_SHOT,
        max_steps: int | None = None,
        *,
        seconds_per_step: float = 0.0,
        job_seconds: float = 0.0,
    ) -> Allocation:
        """Divide QPU time between training steps and shots.

        The choice has the lowest upper end of its range, so it never rests on what the pilot cannot
        tell. It has at least as many steps as a pilot needs.

        Args:
            qpu_seconds: The time to spend.
            seconds_per_shot: What one more shot of one step costs; a plan gives it.
            max_steps: The length of the series, if it is limited.
            seconds_per_step: What a step costs besides its shots; a plan gives it too.
            job_seconds: What the jobs cost besides their steps.

        Returns:
            The steps and the shots, with the NMSE that is predicted for them and its range.

        Raises:
            InputError: If the time is too short for the readout to be fitted.
        """
        seconds = real("qpu_seconds", qpu_seconds, 0, 1e12, strict=True)
        price = real("seconds_per_shot", seconds_per_shot, 1e-12)
        total = max(0, int((seconds - real("job_seconds", job_seconds, 0)) / price))
        loading = real("seconds_per_step", seconds_per_step, 0) / price  # in shots
        most = min(int(total // self._least_steps - loading), MAX_SHOTS)
        if most < self._degree:
            raise InputError(
                f"{seconds:g} s buys {total} shots, too few to fit {self._count} features"
            )
        cap = total if max_steps is None else whole("max_steps", max_steps, self._least_steps)
        options = np.geomspace(self._degree, most, 40).astype(int).tolist()
        plans = [
            (min(cap, int(total // (shots + loading))), shots)
            for shots in {*options, int(total // cap - loading)}
            if self._degree <= shots <= MAX_SHOTS
        ]
        found = (Allocation(*plan, *astuple(self.predict_range(*plan[::-1]))) for plan in plans)
        return min(found, key=lambda allocation: (allocation.high, -allocation.steps))

    def eigentasks(self, shots: float) -> np.ndarray:
        """The signal-to-noise ratios of the orthogonal combinations of features, largest first.

        Those above 1 rise above the noise at ``shots``. One too faint for the pilot to see is 0.
        """
        require_shots(real("shots", shots, 1), self._degree)
        count = self._quantum
        gram = np.atleast_2d(np.cov(self._features[:, :count], rowvar=False, bias=True))
        signal = self._noise.signal(gram, self.steps, cautious=False)
        # Far from the pilot's own shots, the estimate of a variance can come out negative.
        variances, directions = np.linalg.eigh(self._noise.covariance(shots, count))
        total = signal + (directions * variances.clip(0)) @ directions.T
        shares = eigh(signal, total + 1e-12 * total.trace() * np.eye(count), eigvals_only=True)
        return (shares / (1 - shares)).clip(0)[::-1]


def _checked(exact: Any, measured: list[Samples], zz: bool) -> list[Exact]:
    listed = exact if isinstance(exact, list | tuple) else [exact]
    found = [one if isinstance(one, Exact) else Exact(as_columns("exact", one)) for one in listed]
    if [one.z.shape for one in found] != (shapes := [one.z.shape for one in measured]):
        raise InputError(f"exact must hold the Z's of the pilot's steps, with the shapes {shapes}")
    if zz and any(one.zz is None for one in found):
        raise InputError("with zz, exact needs the ZZ's too; Sampler.exact(..., zz=True) has both")
    for ideal, seen in zip(found, measured, strict=True):
        if np.square(ideal.z - seen.z).mean() > 2 * np.square(seen.z_stderr).mean() + 1e-12:
            raise InputError(
                "exact lies further from the pilot's Z's than shot noise explains; use the pilot's "
                "own steps, window and backend"
            )
    return found

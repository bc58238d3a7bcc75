"""From one pilot run to the error at any number of shots and steps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import eigh

from .._checks import as_columns, real, whole
from ..errors import InputError
from ..sampling import MAX_SHOTS, Samples
from .features import feature_count, quantum_features
from .readouts import Moments
from .settings import ReadoutSettings, require_shots
from .shot_noise import ShotNoise

UNTILED_SECONDS_PER_SHOT = 300e-6
_FOLDS = 10
_BEYOND = np.array([1, 2, 4, 8, 16, 64, np.inf])
_RIDGE = np.array([1e-10])


@dataclass(frozen=True)
class Allocation:
    """How to spend QPU time, and the NMSE that is predicted for it."""

    steps: int
    shots: int
    nmse: float


class ShotPlanner:
    """Predicts a free linear or polynomial readout's test NMSE. All its answers are estimates.

    Args:
        samples: The pilot's shots, simulated or from a device; a list for several reservoirs.
        targets: What each step should predict. Leave out the warm-up and any test data.
        degree: The readout's degree.
        zz: Whether ZZ's are features.
        classical: Further features without shot noise, ``(steps, count)``.
    """

    def __init__(
        self,
        samples: Samples | Sequence[Samples],
        targets: Any,
        degree: int = 2,
        *,
        zz: bool = False,
        classical: np.ndarray | None = None,
    ) -> None:
        measured = [samples] if isinstance(samples, Samples) else list(samples)
        readout = ReadoutSettings.parse({"degree": degree, "zz": zz})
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
        if self.steps < (least := 3 * self._count + _FOLDS):
            raise InputError(
                f"a pilot of {self._count} features needs {least} steps; got {self.steps}"
            )
        if not self._targets.std(axis=0).all():
            raise InputError("the targets are constant, so NMSE is undefined")
        self._noise = ShotNoise(measured, readout)
        self.unit = 1.0  # multiplies every NMSE, to express it on another scale
        self._estimates: dict[float, float] = {}

    @classmethod
    def for_readout(
        cls,
        samples: Sequence[Samples],
        features: np.ndarray,
        targets: np.ndarray,
        readout: ReadoutSettings,
    ) -> "ShotPlanner":
        """For a model's own readout and features, of which any lagged inputs come last."""
        if readout.box or readout.kind == "multiplexed":
            raise InputError("the planner covers free linear and polynomial readouts")
        sizes = [group.qubits for group in samples]
        quantum = feature_count(sizes, readout.model_copy(update={"lags": 0}))
        return cls(samples, targets, readout.degree, zz=readout.zz, classical=features[:, quantum:])

    def _estimate(self, shots: float) -> float:
        """The NMSE after endless training. The fit flatters it as much as folds overstate it."""
        if shots not in self._estimates:
            features, targets, noise = self._features, self._targets, self._noise
            there, here = (noise.covariance(count, self._count) for count in (shots, noise.shots))

            def error(fitted: Any, scored: Any) -> np.ndarray:
                shift = noise.shift(features[fitted], shots)
                (fit,) = Moments.of(features[fitted], targets[fitted], shift).ridge_path(_RIDGE)
                added = np.einsum("ik,ij,jk->k", fit.weights, there - here, fit.weights)
                return np.square(fit(features[scored]) - targets[scored]).mean(axis=0) + added

            steps = np.arange(self.steps)
            folds = [error(np.delete(steps, fold), fold) for fold in np.array_split(steps, _FOLDS)]
            both = (error(steps, steps) + np.mean(folds, axis=0)) / 2
            self._estimates[shots] = float((both / targets.var(axis=0)).clip(0).mean())
        return self._estimates[shots]

    def _limit(self, shots: float) -> float:
        """More shots cannot hurt, though a short pilot's estimates beyond its own may say so."""
        if shots <= (pilot := self._noise.shots):
            return self._estimate(shots)
        estimates = [self._estimate(pilot * factor) for factor in _BEYOND]
        return float(np.interp(-pilot / shots, -1 / _BEYOND, np.minimum.accumulate(estimates)))

    def predict(self, shots: float | None, train_steps: int | None = None) -> float:
        """The NMSE at ``shots`` (None for no limit), by default after the pilot's steps."""
        shots = math.inf if shots in (None, math.inf) else real("shots", shots, 1)
        require_shots(shots, self._degree)
        steps = self.steps if train_steps is None else whole("train_steps", train_steps)
        limit, count = self._limit(shots), self._count + 1
        # The cost of estimating the weights, which a ridge caps at that of predicting the mean.
        trained = limit * (1 + count / max(steps - count - 1, 1e-9))
        return self.unit * min(trained, 1 + 1 / steps)

    def shots_for(self, nmse: float, train_steps: int | None = None) -> int:
        """The fewest shots that are predicted to reach ``nmse``."""
        nmse = real("nmse", nmse, 0, strict=True)
        if (best := self.predict(MAX_SHOTS, train_steps)) > nmse:
            raise InputError(
                f"no number of shots is predicted to reach an NMSE of {nmse:g}; the best "
                f"is {best:.3g}"
            )
        low, high = self._degree - 1, MAX_SHOTS
        while high > low + 1:
            middle = max(low + 1, round(math.sqrt(max(low, 1) * high)))
            middle = min(middle, high - 1)
            low, high = (
                (low, middle) if self.predict(middle, train_steps) <= nmse else (middle, high)
            )
        return high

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

        Args:
            qpu_seconds: The time to spend.
            seconds_per_shot: What one more shot of one step costs; a plan gives it.
            max_steps: The length of the series, if it is limited.
            seconds_per_step: What a step costs besides its shots; a plan gives it too.
            job_seconds: What the jobs cost besides their steps.
        """
        seconds = real("qpu_seconds", qpu_seconds, 0, strict=True)
        price = real("seconds_per_shot", seconds_per_shot, 0, strict=True)
        total = max(0, int((seconds - real("job_seconds", job_seconds, 0)) / price))
        loading = real("seconds_per_step", seconds_per_step, 0) / price  # in shots
        most = min(int(total // (self._count + 3) - loading), MAX_SHOTS)
        if most < self._degree:
            raise InputError(
                f"{seconds:g} s buys {total} shots, too few to fit {self._count} features"
            )
        cap = total if max_steps is None else whole("max_steps", max_steps)
        options = np.geomspace(self._degree, most, 40).astype(int).tolist()
        plans = [
            (min(cap, int(total // (shots + loading))), shots)
            for shots in {*options, int(total // cap - loading)}
            if self._degree <= shots <= MAX_SHOTS
        ]
        return min(
            (Allocation(*plan, self.predict(plan[1], plan[0])) for plan in plans),
            key=lambda a: a.nmse,
        )

    def eigentasks(self, shots: float) -> np.ndarray:
        """The signal-to-noise ratios of the orthogonal combinations of features, largest first.

        Those above 1 rise above the noise at ``shots``. One too faint for the pilot to see is 0.
        """
        require_shots(real("shots", shots, 1), self._degree)
        count = self._quantum
        gram = np.atleast_2d(np.cov(self._features[:, :count], rowvar=False, bias=True))
        signal = self._noise.signal(gram, self.steps, cautious=False)
        total = signal + self._noise.covariance(shots, count)
        shares = eigh(signal, total + 1e-12 * total.trace() * np.eye(count), eigvals_only=True)
        return (shares / (1 - shares)).clip(0)[::-1]

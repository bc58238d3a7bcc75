"""A design's reservoirs as a feature map: under a protocol, on a backend, at some shots."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from ... import hardware
from ...errors import InputError
from ...sampling import (
    Backend,
    DeviceExecutor,
    Laws,
    Measurement,
    Sampler,
    Samples,
    measure,
    outcome_laws,
    resolve_backend,
)
from ...simulation import Series
from ..readouts.features import feature_count, quantum_features
from ..readouts.least_squares import Fitter
from ..readouts.shot_noise import ShotNoise
from ..readouts.variables import variable_count
from ..recipes import Recipe
from ..series.problem import Problem
from .design import Design
from .feature_maps import FeatureMap, Lags
from .learners import Learner

_sampler = lru_cache(maxsize=32)(Sampler)  # compiling for a device takes seconds


class ReservoirMap(FeatureMap):
    """Measures each group of a ``design`` as the ``recipe`` says, and forms the readout's features.

    On a device, nothing is sent unless the budget has room for ``calls`` measurements like it.
    """

    def __init__(self, design: Design, recipe: Recipe) -> None:
        self.design, self.recipe, self.calls = design, recipe, 1
        self.readout, self.execution = recipe.readout, recipe.execution
        self.scaler, self.window = design.scaler, recipe.readout.reach(design.window)

    def changed(self, *, readout: dict[str, Any] | None = None, **execution: Any) -> Self:
        """With other settings of the execution or the readout, which are not checked."""
        sections = {
            "execution": self.execution.model_copy(update=execution),
            "readout": self.readout.model_copy(update=readout),
        }
        return type(self)(self.design, self.recipe.model_copy(update=sections))

    def redesigned(self, **changes: Any) -> Self:
        """With other fields of the design."""
        return type(self)(replace(self.design, **changes), self.recipe)

    def noiseless(self, shots: int | None) -> Self:
        """On our own engines, with no noise but that of so many shots."""
        return self.changed(backend="numpy", shots=shots, readout={"deploy_shots": None})

    def simulated(self, backend: Backend | None = None, **execution: Any) -> Self:
        """On the fast path. A device is simulated from its calibration, or else is only costed."""
        stand_in = resolve_backend(backend or self.execution.backend).simulated(ask=bool(backend))
        return self.changed(backend=stand_in, literal=False, **execution)

    @cached_property
    def deployed(self) -> Self:
        """How new data is run: as in training, but at ``deploy_shots`` if that is set."""
        if (shots := self.readout.deploy_shots) is None:
            return self
        shots = None if shots == math.inf else int(shots)
        return self.changed(shots=shots, readout={"deploy_shots": None})

    @cached_property
    def samplers(self) -> list[Sampler]:
        """One for each group."""
        backend = resolve_backend(self.execution.backend)
        options = self.execution.suited_to(backend).options
        make = _sampler if backend.runs_gates else Sampler
        needs_laws = self.readout.needs_laws
        return [
            make(one, backend, options, *reading, needs_laws) for one, reading in self.design.groups
        ]

    def check(self) -> None:
        """Refuse now what has too many features, or cannot run on the backend."""
        _ = self.count
        Series.of(self.design.reservoirs[0], np.zeros((1, len(self.scaler.low))))
        for sampler in self.samplers:
            sampler.check()

    @property
    def count(self) -> int:
        """The number of features. Too many is an error."""
        return feature_count(self.design.layout, self.readout, len(self.scaler.low))

    @property
    def lags(self) -> Lags:
        """The classical part of a hybrid."""
        return Lags(self.scaler, self.readout.lags, self.readout.degree)

    @property
    def watched(self) -> dict[str, Any]:
        """What the readout reads, as ``choose_window`` takes it."""
        return {"observables": self.readout.observables, "frequencies": self.readout.frequencies}

    def variables(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The exact values that the readout reads, before it forms any products or adds lags."""
        plain = self.noiseless(None).changed(readout={"degree": 1, "lags": 0})
        return plain(inputs, rows)

    def _seeds(self, seed: int | None = None) -> list[list[int]]:
        seed = self.recipe.seed if seed is None else seed
        # A basis's shots do not depend on the other bases, so adding one pays for that one alone.
        bases = [(basis or "").encode() for basis in self.design.bases]
        return [
            [seed, node, *basis]
            for node in range(len(self.samplers) // len(bases))
            for basis in bases
        ]

    def measure(
        self, inputs: np.ndarray, rows: np.ndarray | None = None, seed: int | None = None
    ) -> list[Measurement]:
        """Run every group, with the recipe's seed unless another is given."""
        arguments = self.scaler(inputs), self.execution.shots, self.design.window, self._seeds(seed)
        return measure(self.samplers, *arguments, rows, zz=self.readout.zz, calls=self.calls)

    def outcomes(
        self, inputs: np.ndarray, rows: np.ndarray | None = None, window: int | None = None
    ) -> list[Laws]:
        """Each group's laws, with the design's window or else this one. They serve many draws."""
        return outcome_laws(self.samplers, self.scaler(inputs), self.design.window or window, rows)

    def on_device(self, inputs: np.ndarray) -> DeviceExecutor:
        """What would send every row to a device, or to a rehearsal of one."""
        return DeviceExecutor(self.samplers, self.scaler(inputs), self.design.window)

    def requests(self, inputs: np.ndarray, **stored: Any) -> list[hardware.Request]:
        """Each group's request to a device. A run folder gives what it has ``stored`` of them."""
        if self.execution.shots is None:
            raise InputError("a device needs a number of shots")
        return self.on_device(inputs).requests(self.execution.shots, self._seeds(), **stored)

    def features(
        self, measured: Sequence[Measurement], inputs: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        """The readout's features at ``rows``, from their measurements."""
        quantum = quantum_features(measured, self.readout)
        return np.hstack([quantum, self.lags(inputs, rows)]) if self.readout.lags else quantum

    def __call__(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.features(self.deployed.measure(inputs, rows), inputs, rows)

    def warmup(self, problem: Problem) -> int:
        """The first steps, left out of the fit because their circuits read less than a window."""
        if problem.spans is not None:
            return 0
        given = self.recipe.warmup
        return min(self.window - 1, problem.train_end // 4) if given is None else given

    def learner(
        self,
        problem: Problem,
        measured: Sequence[Measurement] | None = None,
        warmup: int | None = None,
    ) -> Learner:
        """The readout's fit to a problem. Its rows are measured now, unless they have been."""
        measured = measured or self.measure(problem.inputs, problem.rows())
        features = problem.pooled(self.features(measured, problem.inputs, problem.rows()))
        warmup, shift = self.warmup(problem) if warmup is None else warmup, None
        if self.readout.deploy_shots and isinstance(measured[0], Samples):
            if problem.spans is not None:
                raise InputError("deploy_shots does not apply to whole sequences")
            parts = problem.split(warmup)
            seen: Any = [group[np.concatenate(parts)] for group in measured]
            noise = ShotNoise(seen, self.readout, self.recipe.seed)
            shift = noise.shift(features[parts[0]], self.readout.deploy_shots)
        fitter = Fitter(self.readout, variable_count(self.design.layout, self.readout), shift)
        return Learner(problem, self, features, warmup, fitter)

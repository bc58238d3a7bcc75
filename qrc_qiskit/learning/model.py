"""A trained model: prediction on true inputs, closed-loop generation, and its file."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import hardware, storage
from .._checks import whole
from .._effects import refuse, without_effect
from .._long_work import expect, long_work
from ..errors import InputError
from ..sampling import Samples, resolve_backend
from .closed_loop import closed_loop, limits_of_loop, runaway_notes
from .costs import prediction_cost
from .design import Design
from .features import Measurement
from .framing import Framing
from .gaps import carried_forward
from .problem import Problem
from .readouts import Fitter, Readout
from .recipes import Recipe
from .settings import ExecutionSettings, execution_of_format_1


def warmup_steps(design: Design, problem: Problem, recipe: Recipe) -> int:
    """The first steps, left out of the fit because their circuits read less than a window."""
    if problem.spans is not None:
        return 0
    if recipe.warmup is not None:
        return recipe.warmup
    return min(recipe.readout.reach(design.window) - 1, problem.train_end // 4)


class Training:
    """A problem's features, ready to be fitted."""

    def __init__(
        self, design: Design, problem: Problem, recipe: Recipe, measured: Sequence[Measurement]
    ) -> None:
        self.design, self.recipe, self.targets = design, recipe, problem.targets
        self.warmup = warmup_steps(design, problem, recipe)
        self.train, self.validation = problem.split(self.warmup)
        self.seen = np.concatenate([self.train, self.validation])
        readout, shift = recipe.readout, None
        self.features = problem.pooled(
            design.features(measured, problem.inputs, problem.rows(), readout)
        )
        if readout.deploy_shots and isinstance(measured[0], Samples):
            from .shot_noise import ShotNoise

            if problem.spans is not None:
                raise InputError("deploy_shots does not apply to whole sequences")
            noise = ShotNoise([group[self.seen] for group in measured], readout, recipe.seed)  # type: ignore[misc]
            shift = noise.shift(self.features[self.train], readout.deploy_shots)
        self.fitter = Fitter(readout, sum(design.sizes), shift)

    def held_out_readout(self) -> Readout:
        """The readout that has not been fitted to the validation part."""
        return self.fitter.tuned(self.features, self.targets, self.train, self.validation)[0]

    def model(self) -> "Model":
        """The ridge is chosen on the validation part; the weights come from both parts."""
        readout = self.fitter.fit(self.features, self.targets, self.train, self.validation)
        return Model(self.design, self.recipe, readout, self.warmup)


@dataclass(frozen=True, eq=False)
class Model:
    """Holds no state: each prediction depends on the last ``memory`` inputs that it is given.

    Attributes:
        readout: None for features alone.
        framing: How a forecaster reads its series. None maps inputs to targets as they are.
        labels: What the caller wants stored with it, such as column names and classes.
    """

    design: Design
    recipe: Recipe
    readout: Readout | None
    warmup: int
    framing: Framing | None = None
    labels: dict[str, Any] = field(default_factory=dict)

    @property
    def memory(self) -> int:
        """How many of the latest values can affect a prediction."""
        return self.window + (self.framing.lookback if self.framing else 1)

    @property
    def window(self) -> int:
        """How many of the latest inputs the features read."""
        return self.recipe.readout.reach(self.design.window)

    @property
    def deployment(self) -> ExecutionSettings:
        """How new data is run: as in training, but at ``deploy_shots`` if that is set."""
        shots = self.recipe.readout.deploy_shots
        if shots is None:
            return self.recipe.execution
        return self.recipe.execution.model_copy(
            update={"shots": None if shots == math.inf else int(shots)}
        )

    def filled(self, series: np.ndarray) -> np.ndarray:
        """A series with its gaps filled as they were in training."""
        return carried_forward(series, self.framing.gap_period if self.framing else 1)

    def _framed(self, series: np.ndarray) -> np.ndarray:
        return self.framing.inputs(series) if self.framing else series

    def clipped(self, series: np.ndarray, first: int = 0) -> int:
        """How many inputs lie outside the fitted range, from row ``first`` on."""
        return self.design.scaler.clipped(self._framed(self.filled(series))[first:])

    def features(self, series: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Measure the reservoir at ``rows`` of a series without gaps."""
        return self.measurer()(self._framed(series), rows, 1)

    def measurer(self) -> Callable[[np.ndarray, np.ndarray, int], np.ndarray]:
        """A function from framed inputs and some of their rows to the features there.

        A device runs under the budget that was given last. The function's third argument is the
        number of such calls for which that budget must have room.
        """
        readout, execution = self.recipe.readout, self.deployment
        backend = resolve_backend(execution.backend)
        budget = hardware.budget_in_force(execution.budget) if backend.provider else None
        execution = execution.model_copy(update={"backend": backend, "budget": budget})

        @long_work()
        def measure(inputs: np.ndarray, rows: np.ndarray, calls: int) -> np.ndarray:
            expect(prediction_cost(self.design, self.recipe, execution, len(rows), calls))
            measured = self.design.measure(
                inputs, execution, self.recipe.seed, rows, zz=readout.zz, calls=calls
            )
            return self.design.features(measured, inputs, rows, readout)

        return measure

    def outputs(
        self, features: np.ndarray, series: np.ndarray, rows: np.ndarray | None = None
    ) -> np.ndarray:
        """Predictions in the user's units, from the features at ``rows`` (by default all)."""
        if self.readout is None:
            raise InputError("this model has features but no readout")
        readings, rows = self.readout(features), np.arange(len(series)) if rows is None else rows
        return self.framing.forecast(series, rows, readings) if self.framing else readings

    def predict(self, series: np.ndarray, first: int = 0) -> np.ndarray:
        """One step from true inputs, for each row from ``first``; earlier rows are history."""
        series, rows = self.filled(series), np.arange(first, len(series))
        return self.outputs(self.features(series, rows), series, rows)

    def generate(self, series: np.ndarray, steps: int) -> np.ndarray:
        """Continue a series in closed loop, as ``(steps, outputs)``.

        This equals calling :meth:`predict` for the last row and appending its value, again and
        again, but for the noise of the shots. Only a loop that runs away differs: it is held at
        the limits of :func:`limits_of_loop`, with a warning.
        """
        generated, is_held = self.continued(series, steps)
        for note in runaway_notes(is_held):
            warnings.warn(note, stacklevel=3)
        return generated

    @long_work()
    def continued(self, series: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """The values of :meth:`generate`, and whether each step had to be held at a limit."""
        assert self.readout is not None
        if self.framing is None and "targets" in self.labels:
            raise InputError("this run's targets are not its next inputs, so it cannot generate")
        # A forecast's one step feeds nothing back, so its other inputs need no prediction.
        if len(self.readout.intercept) != series.shape[1] and not (self.framing and steps == 1):
            raise InputError(
                f"closed-loop generation feeds outputs back as inputs, but the model has "
                f"{series.shape[1]} input(s) and {len(self.readout.intercept)} output(s)"
            )
        series, steps, measure = self.filled(series), whole("steps", steps), self.measurer()

        def predict(recent: np.ndarray, step: int) -> np.ndarray:
            # A row's number keys its shots, so rows that are never read go before the recent ones,
            # to give each step fresh shots. A history that is still short has no room for them.
            known = recent[0]
            unread = step if len(known) == self.memory else 0
            inputs = np.pad(self._framed(known), ((unread, 0), (0, 0)), mode="edge")
            features = measure(inputs, np.array([len(inputs) - 1]), steps - step)
            return self.outputs(features, known, np.array([len(known) - 1]))

        last = np.array([len(series) - 1])
        limits = limits_of_loop(series, last, steps, self.design.scaler, self.framing)
        generated = closed_loop(series[None, -self.memory :], predict, self.memory, limits)
        return generated[0], np.equal(generated, limits).any(axis=(0, 1, 3))

    def to_dict(self) -> dict[str, Any]:
        """What :meth:`save` writes. A backend object is not stored, only a backend's name."""
        recipe = self.recipe.model_dump(
            include=set(Recipe.model_fields), exclude={"execution": {"backend"}}
        )
        backend = self.recipe.execution.backend
        recipe["execution"]["backend"] = backend if isinstance(backend, str | Path) else None
        record = {"recipe": recipe, "design": self.design.to_dict(), "warmup": self.warmup}
        parts = {"readout": self.readout, "framing": self.framing}
        fitted = {name: part and asdict(part) for name, part in parts.items()}
        return {**record, **fitted, "labels": self.labels}

    def save(self, path: str | Path) -> None:
        """Write versioned JSON. A run folder's own files are refused."""
        storage.check_output(Path(path))
        storage.write_record(Path(path), self.to_dict())

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> "Model":
        """Invert :meth:`to_dict`, for a stored record of any format."""
        values, stored, readout = dict(record["recipe"]), record["readout"], None
        if record.get("format") == 1:
            values["execution"] = execution_of_format_1(values["execution"])
        if stored:
            names = ("weights", "intercept", "factors")
            arrays = {name: np.array(stored[name]) for name in names if stored[name]}
            readout = Readout(ridge=stored["ridge"], **arrays)
        framing = record["framing"] and Framing.from_dict(record["framing"])
        design, recipe = Design.from_dict(record["design"]), Recipe.stored(values)
        return cls(design, recipe, readout, record["warmup"], framing, record["labels"])

    @classmethod
    def load(cls, path: str | Path, **execution: Any) -> "Model":
        """Read a model's file, or a run folder's model. ``execution`` overrides stored settings."""
        path = Path(path) / "model.json" if Path(path).is_dir() else Path(path)
        in_run = storage.is_in_run(path)
        with storage.reading(path, "a saved model", "qrc collect restores a run's" * in_run):
            model = cls.from_dict((storage.read_own if in_run else storage.read_record)(path))
        if in_run and str(model.recipe.execution.backend).endswith(".json"):
            # The file that the job named may have moved or changed; the run has kept its own.
            execution.setdefault("backend", str(path.with_name("calibration.json")))
        model = model.executed(**execution)
        if model.recipe.execution.backend is None:
            raise InputError(
                "this model ran on a backend object, which is not stored; give backend"
            )
        return model

    def executed(self, **changes: Any) -> "Model":
        """The same model with other execution settings.

        New ``shots`` replace ``deploy_shots`` too. A new ``backend`` drops the stored options that
        it has no use for. A ``budget`` becomes the one that was given last.
        """
        readout = {"deploy_shots": None} if "shots" in changes else {}
        recipe = self.recipe.changed(execution=changes, readout=readout)
        if "window" in changes and recipe.execution.window not in (None, self.design.window):
            raise InputError(
                f"the model was fitted for a window of {self.design.window}; for another, fit again"
            )
        named = recipe.chosen() & {f"execution.{key}" for key in changes}
        refuse(without_effect(recipe.use(), named))
        if changes.get("backend") is not None:
            execution = recipe.execution.suited_to_backend(keep=changes)
            recipe = recipe.model_copy(update={"execution": execution})
        if "budget" in changes and recipe.execution.backend is not None:
            resolve_backend(recipe.execution.backend).give_budget(recipe.execution.budget)
        return replace(self, recipe=recipe)

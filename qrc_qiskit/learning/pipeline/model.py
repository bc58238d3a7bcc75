"""A trained model: prediction on true inputs, closed-loop generation, and its file."""

import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ... import hardware, storage
from ..._checks import whole
from ..._effects import refuse, without_effect
from ..._long_work import expect, long_work
from ...errors import InputError
from ...sampling import outline_backend, resolve_backend
from ..readouts.least_squares import Readout
from ..recipes import Recipe
from ..series.closed_loop import closed_loop, limits_of_loop, runaway_notes
from ..series.framing import Framing, memory_of
from ..series.gaps import carried_forward
from ..settings import execution_of_format_1
from .costs import prediction_cost
from .design import Design
from .learners import Learner
from .reservoir_map import ReservoirMap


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

    @classmethod
    def of(cls, learner: Learner, readout: Readout | None = None) -> Model:
        """A reservoir's fit, with its least-squares readout unless another is given."""
        fitted = learner.feature_map
        assert isinstance(fitted, ReservoirMap)
        readout = readout or learner.readout
        return cls(fitted.design, fitted.recipe, readout, learner.warmup, learner.problem.framing)

    @property
    def memory(self) -> int:
        """How many of the latest values can affect a prediction."""
        return memory_of(self.window, self.framing)

    @property
    def window(self) -> int:
        """How many of the latest inputs the features read."""
        return self.recipe.readout.reach(self.design.window)

    def feature_map(self, rows: int, calls: int = 1) -> ReservoirMap:
        """What measures new data, so many rows in each of so many calls. Long work is announced.

        A device runs under the budget that was given last.
        """
        execution = self.recipe.execution
        backend = resolve_backend(execution.backend)
        budget = hardware.budget_in_force(execution.budget) if backend.provider else None
        found = ReservoirMap(self.design, self.recipe).changed(backend=backend, budget=budget)
        expect(prediction_cost(found.deployed, rows, calls))
        return found.deployed

    def filled(self, series: np.ndarray) -> np.ndarray:
        """A series with its gaps filled as they were in training."""
        return carried_forward(series, self.framing.gap_period if self.framing else 1)

    def _framed(self, series: np.ndarray) -> np.ndarray:
        return self.framing.inputs(series) if self.framing else series

    def clipped(self, series: np.ndarray, first: int = 0) -> int:
        """How many inputs lie outside the fitted range, from row ``first`` on."""
        return self.design.scaler.clipped(self._framed(self.filled(series))[first:])

    @long_work()
    def features(self, series: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Measure the reservoir at ``rows`` of a series without gaps."""
        return self.feature_map(len(rows))(self._framed(series), rows)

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
        readout = self.readout
        assert readout is not None
        if self.framing is None and "targets" in self.labels:
            raise InputError("this run's targets are not its next inputs, so it cannot generate")
        # A forecast's one step feeds nothing back, so its other inputs need no prediction.
        if len(readout.intercept) != series.shape[1] and not (self.framing and steps == 1):
            raise InputError(
                f"closed-loop generation feeds outputs back as inputs, but the model has "
                f"{series.shape[1]} input(s) and {len(readout.intercept)} output(s)"
            )
        series, steps = self.filled(series), whole("steps", steps)
        features, last = self.feature_map(1, steps), np.array([len(series) - 1])

        def read(recent: np.ndarray, step: int) -> np.ndarray:
            features.calls = steps - step
            return readout(features.following(None, recent, step + self.memory - self.window))

        limits = limits_of_loop(series, last, steps, self.design.scaler, self.framing)
        inputs = self._framed(series)
        generated = closed_loop(series, inputs, last, read, self.window, self.framing, limits)
        return generated[0], np.equal(generated, limits).any(axis=(0, 1, 3))

    def to_dict(self) -> dict[str, Any]:
        """What :meth:`save` writes. A backend object is not stored, only a backend's name."""
        recipe = self.recipe.model_dump(
            include=set(Recipe.model_fields), exclude={"execution": {"backend"}}
        )
        backend = self.recipe.execution.backend
        recipe["execution"]["backend"] = backend if isinstance(backend, str | Path) else None
        return storage.plain(vars(self) | {"recipe": recipe})

    def save(self, path: str | Path) -> None:
        """Write versioned JSON. A run folder's own files are refused."""
        storage.check_output(Path(path))
        storage.write_record(Path(path), self.to_dict())

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Model:
        """Invert :meth:`to_dict`, for a stored record of any format."""
        values = dict(record["recipe"])
        if record.get("format") == 1:
            values["execution"] = execution_of_format_1(values["execution"])
        design = storage.restored(Design, record["design"])
        readout = storage.restored(Readout, record["readout"])
        framing = storage.restored(Framing, record["framing"])
        return cls(
            design, Recipe.stored(values), readout, record["warmup"], framing, record["labels"]
        )

    @classmethod
    def load(cls, path: str | Path, **execution: Any) -> Model:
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

    def executed(self, **changes: Any) -> Model:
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
            execution = recipe.execution.suited_to(outline_backend(changes["backend"]), changes)
            recipe = recipe.model_copy(update={"execution": execution})
        if "budget" in changes and recipe.execution.backend is not None:
            resolve_backend(recipe.execution.backend).give_budget(recipe.execution.budget)
        return replace(self, recipe=recipe)

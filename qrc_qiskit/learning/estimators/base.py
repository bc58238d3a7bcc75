"""What all estimators do alike: check their inputs, choose a design, and keep the fitted model."""

import inspect
import warnings
from collections.abc import Sequence, Sized
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from ..._checks import finite_array, real
from ..._long_work import expect
from ...errors import InputError
from ...sampling import resolve_backend
from ..pipeline.costs import draft, is_selectable, selection_cost, trained_cost
from ..pipeline.model import Model
from ..pipeline.reservoir_map import ReservoirMap
from ..pipeline.search import select
from ..recipes import Recipe
from ..series.problem import Problem
from .parameters import Parameters
from .tables import Names, as_input_errors, as_sequences, as_table, holds_sequences, names_of

_ROWS_ARE_TIME = "rows are time steps: each output depends on the rows before it"
_NOT_IN_RECIPE = ("input_range", "per")
_SQUEEZED = 0.1
FITTED = ("feature_names_in_", "input_names_", "target_names_", "classes_", "flat_target_")


class ClippingWarning(UserWarning):
    """Some inputs lay outside the fitted range, so the reservoir read that range's end instead."""


def _callers_level() -> int:
    """The ``stacklevel`` of the user's line. Python shows a warning once for each such line."""
    frame, level = inspect.currentframe(), 0
    while frame and frame.f_globals.get("__name__", "").startswith(("qrc_qiskit.", "sklearn.")):
        frame, level = frame.f_back, level + 1
    return level


def _warn_of_outliers(inputs: np.ndarray) -> None:
    """The extremes set the scaling, so a wild value leaves the others almost no room."""
    bulk = np.ptp(np.quantile(inputs, [0.02, 0.98], axis=0, method="nearest"), axis=0)
    for column in np.flatnonzero((bulk > 0) & (bulk < _SQUEEZED * np.ptp(inputs, axis=0))):
        warnings.warn(
            f"a few outliers in input column {column} press all other values into under "
            f"{_SQUEEZED:.0%} of the reservoir's range. Remove them, or set input_range",
            stacklevel=_callers_level(),
        )


@dataclass(eq=False, repr=False)
class ReservoirEstimator(Parameters):
    """The base of the estimators."""

    # For scikit-learn's check_estimator.
    expected_failed_checks: ClassVar[dict[str, str]] = {
        "check_methods_sample_order_invariance": _ROWS_ARE_TIME,
        "check_methods_subset_invariance": _ROWS_ARE_TIME,
        "check_fit1d": "a series of shape (T,) is one input column",
        "check_fit2d_predict1d": "a series of shape (T,) is one input column",
    }

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters for the next ``fit``. A new ``budget`` binds a fitted model at once."""
        with as_input_errors():
            super().set_params(**parameters)
        if "budget" in parameters and hasattr(self, "model_"):
            self.model_: Model = self.model_.executed(budget=self.budget)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _new_inputs(self, sequences: Sequence[Any]) -> list[np.ndarray]:
        """Begin a fit: learn the columns from the first sequence with names, and check them all."""
        if hasattr(self, "model_"):
            del self.model_  # a fit that fails must not leave it with other columns
        first = next((one for one in sequences if names_of(one)), sequences[0])
        with as_input_errors():
            validate_data(self, as_table(first), dtype=float)
        self.input_names_: Names = names_of(first)
        return list(map(self._inputs, sequences))

    def _inputs(self, values: Any) -> np.ndarray:
        """A table of inputs, if its columns are those of the fit."""
        found, is_frame = names_of(values), hasattr(values, "columns")
        # scikit-learn sees only a frame's names, and only those that are text.
        if found and self.input_names_ and not (is_frame and hasattr(self, "feature_names_in_")):
            self._require_names(found)
            values = values.to_frame() if hasattr(self, "feature_names_in_") else np.asarray(values)
        with as_input_errors():
            table = validate_data(self, as_table(values), reset=False, dtype=float)
        self._require_names(found)
        return table

    def _require_names(self, found: Names) -> None:
        if found and self.input_names_ and found != self.input_names_:
            raise InputError(
                f"the inputs have the columns {found}, but the model reads {self.input_names_}, in "
                "that order; select or rename them, or pass an array in the model's order"
            )

    def _problem(self, inputs: np.ndarray, targets: np.ndarray, **layout: Any) -> Problem:
        """The last quarter validates, as the 20% after a job's first 60% does."""
        if self.input_range is not None:
            if finite_array("input_range", self.input_range).shape != (2,):
                raise InputError(f"input_range must be (lowest, highest); got {self.input_range}")
            real("the end of input_range", self.input_range[1], self.input_range[0], strict=True)
        else:
            _warn_of_outliers(inputs)
        count = len(targets)
        layout["is_classification"] = self._purpose == "classification"
        train_end = count - max(1, count // 4)
        return Problem(inputs, targets, train_end, count, self.input_range, **layout)

    def _begin_work(
        self, problem: Problem, recipe: Recipe, *, supervised: bool = True
    ) -> ReservoirMap:
        """Every fit's work starts here, once all is checked, with the choice of its design."""
        resolve_backend(recipe.execution.backend).give_budget(recipe.execution.budget)
        given, trains = self._supplied(), self._purpose != "features"
        rows, drafted = len(problem.rows()), draft(recipe, problem.inputs.shape[1], given)
        if is_selectable(drafted):
            choosing = selection_cost(drafted, rows, supervised=supervised)
            expect(choosing + trains * trained_cost(drafted, rows))
        chosen = ReservoirMap(select(problem, recipe, given, supervised=supervised), recipe)
        expect(trains * trained_cost(chosen, rows))
        return chosen

    def _finish_fit(self, model: Model) -> Self:
        parameters = {name: getattr(self, name) for name in _NOT_IN_RECIPE if hasattr(self, name)}
        own = {"given": bool(self._supplied()), "parameters": parameters}
        return self._adopt(replace(model, labels=model.labels | own))

    def _adopt(self, model: Model) -> Self:
        self.model_, self.window_, self.warmup_ = model, model.design.window, model.warmup
        self.reservoirs_ = list(model.design.reservoirs)
        return self

    def _is_several(self, X: Any) -> bool:
        """Whether a fitted model is given several sequences."""
        check_is_fitted(self)
        return holds_sequences(X, may_be_flat=self.n_features_in_ == 1)

    def _series(self, X: Any, history: Any) -> tuple[np.ndarray, int]:
        """The history and X as one series, and the row at which X begins."""
        check_is_fitted(self)
        parts = (
            [X]
            if history is None or (isinstance(history, Sized) and not len(history))
            else [history, X]
        )
        checked = list(map(self._inputs, parts))
        return np.concatenate(checked), sum(map(len, checked[:-1]))

    def _warn_of_clipping(self, parts: Sequence[tuple[np.ndarray, int]]) -> None:
        """Count the clipped inputs that each series' outputs, from its given row on, depend on."""
        lead = (self.window_ or 1) - 1
        count = sum(self.model_.clipped(series, max(0, first - lead)) for series, first in parts)
        if count:
            warnings.warn(
                f"{count:,} input(s) lay outside the fitted range and were clipped, so the outputs "
                "that read them may be far off. Fit to wider data, or set input_range",
                ClippingWarning,
                stacklevel=_callers_level(),
            )

    def clipped(self, X: Any) -> int:
        """Count the inputs that lie outside the fitted range, and so are clipped.

        Args:
            X: One series or several, as the estimator's other methods take them.

        Returns:
            The number of such values, over all rows and columns.
        """
        sequences = as_sequences(X) if self._is_several(X) else [X]
        return sum(self.model_.clipped(self._inputs(one)) for one in sequences)

    def save(self, path: str | Path) -> None:
        """Write the fitted model as versioned JSON, for ``load_model`` and ``qrc predict``.

        Args:
            path: The file to write.

        Raises:
            InputError: If that file belongs to a run folder.
        """
        check_is_fitted(self)
        stored = {name: getattr(self, name) for name in FITTED if hasattr(self, name)}
        own = {"estimator": type(self).__name__, "fitted": stored}
        replace(self.model_, labels=self.model_.labels | own).save(path)

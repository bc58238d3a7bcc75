"""Fitting and predicting a target at each step, of one series or of several sequences."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_consistent_length

from ...errors import InputError
from ..pipeline.learners import Learner
from ..pipeline.model import Model
from ..pipeline.search import search_warmup
from ..recipes import Recipe
from ..series.problem import Problem
from .base import ReservoirEstimator
from .tables import (
    as_input_errors,
    as_sequences,
    end_to_end,
    holds_arrays,
    holds_sequences,
    one_for_each,
)

_LONGEST_CHOSEN_WINDOW = 32  # among several sequences; it stands in for the whole history


@dataclass(eq=False, repr=False)
class StepwiseEstimator(ReservoirEstimator):
    """The base of the regressor and the classifier."""

    def _fitted_model(self, learner: Learner) -> Model:
        """The model with its readout. Least squares, unless a subclass has another way."""
        return Model.of(learner)

    def _paired(self, X: Any, y: Any) -> tuple[list[np.ndarray], list[Any]]:
        """Each sequence's checked inputs, and its unchecked targets. One series is one sequence."""
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        if not holds_sequences(X, may_be_flat=holds_arrays(y)):
            return self._new_inputs([X]), [y]
        return self._new_inputs(as_sequences(X)), one_for_each("y", y, X)

    def _fit_steps(
        self, inputs: Sequence[np.ndarray], targets: Sequence[np.ndarray], recipe: Recipe
    ) -> Self:
        with as_input_errors():
            for pair in zip(inputs, targets, strict=True):
                check_consistent_length(*pair)
        if len(inputs) > 1:
            return self._finish_fit(self._model_of_several(inputs, targets, recipe))
        if len(inputs[0]) < 2:
            raise InputError("X has 1 sample, and a fit needs some to train and some to validate")
        problem = self._problem(inputs[0], targets[0])
        problem.split(recipe.warmup or 0)  # refuses too few rows before the search
        return self._fit_problem(problem, recipe)

    def _fit_problem(self, problem: Problem, recipe: Recipe) -> Self:
        learner = self._begin_work(problem, recipe).learner(problem)
        return self._finish_fit(self._fitted_model(learner))

    def _shuffled(self, count: int, recipe: Recipe) -> np.ndarray:
        """Sequences often come sorted by class or condition, which would skew the validation."""
        return np.random.default_rng(recipe.seed).permutation(count)

    def _model_of_several(
        self, inputs: Sequence[np.ndarray], targets: Sequence[np.ndarray], recipe: Recipe
    ) -> Model:
        """Lay the sequences end to end, and measure only the steps after each one's warm-up."""
        order, lengths = self._shuffled(len(inputs), recipe), list(map(len, inputs))
        window = recipe.execution.window or min(max(lengths) // 2 + 1, _LONGEST_CHOSEN_WINDOW)
        reach = recipe.readout.reach(window)
        joined, spans = end_to_end([inputs[index] for index in order], reach - 1)

        def after(warmup: int) -> Problem:
            steps = np.concatenate([np.arange(first + warmup, end) for first, end in spans])
            if len(steps) < 2:
                raise InputError(
                    f"after a warmup of {warmup} in each sequence, {len(steps)} step(s) are left; "
                    f"the longest has {max(lengths)}. Shorten the window, the lags or the warmup"
                )
            kept = np.concatenate([targets[index][warmup:] for index in order])
            return self._problem(joined, kept, steps=steps, longest_window=reach)

        def warmup_for(window: int | None) -> int:
            unfilled = recipe.readout.reach(window) - 1
            return unfilled if recipe.warmup is None else recipe.warmup

        least = max(warmup_for(recipe.execution.window), search_warmup(int(np.median(lengths))))
        chosen = self._begin_work(after(least), recipe)
        warmup = warmup_for(chosen.design.window)
        return replace(self._fitted_model(chosen.learner(after(warmup), warmup=0)), warmup=warmup)

    def _outputs(self, X: Any, history: Any, finish: Callable[[np.ndarray], np.ndarray]) -> Any:
        """The readout's outputs through ``finish``: an array, or a list for several sequences."""
        if is_several := self._is_several(X):
            pasts = [None] * len(X) if history is None else one_for_each("history", history, X)
            parts = [self._series(*pair) for pair in zip(as_sequences(X), pasts, strict=True)]
        else:
            parts = [self._series(X, history)]
        self._warn_of_clipping(parts)
        outputs = [finish(self.model_.predict(*part)) for part in parts]
        return outputs if is_several else outputs[0]

    def _scored(
        self,
        metric: Callable[..., float],
        predictions: Any,
        y: Any,
        sample_weight: Any,
        arranged: Callable[[Any], Any] = lambda y: y,
    ) -> float:
        """One of scikit-learn's metrics, over all the steps of one series or of several."""
        with as_input_errors():
            if not isinstance(predictions, list):
                return float(metric(arranged(y), predictions, sample_weight=sample_weight))
            truths = list(map(arranged, one_for_each("y", y, predictions)))
            weights: list[Any] = [None] * len(truths)
            if sample_weight is not None:
                weights = one_for_each("sample_weight", sample_weight, predictions)
                sample_weight = np.concatenate(weights)
            for group in zip(truths, predictions, weights, strict=True):
                check_consistent_length(*group)
            joined = np.concatenate(truths), np.concatenate(predictions)
            return float(metric(*joined, sample_weight=sample_weight))

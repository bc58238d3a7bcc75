"""The classifier."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_array, check_is_fitted, column_or_1d

from ..._checks import one_of
from ..._effects import Purpose, Use
from ..._long_work import long_work
from ...errors import InputError
from ..pipeline.learners import Learner
from ..pipeline.model import Model
from ..readouts.classification import logistic_readout
from ..recipes import Recipe
from ..series.problem import Problem
from .stepwise import StepwiseEstimator
from .tables import as_input_errors, as_sequences, end_to_end, holds_arrays

_SEQUENCE_WINDOW = 10


@dataclass(eq=False, repr=False)
class QRCClassifier(ClassifierMixin, StepwiseEstimator):
    """Labels each step or each whole sequence, by logistic regression on a reservoir's features.

    A quarter of what ``fit`` gets serves to choose the reservoir, the window and the ridge.
    ``box``, ``bias_limit``, ``deploy_shots`` and a multiplexed readout belong to least squares and
    are refused, as is any other parameter that is set and would have no effect.

    Args:
        {options}
        per: ``"step"`` labels each step. ``"sequence"`` labels whole sequences, each described by
            its mean and its last features; the window is then 10 unless it is set.

    Attributes:
        classes_: The labels, sorted.
        reservoirs_: The reservoirs that run.
        window_: How many of the latest rows each circuit reads.
        warmup_: How many first rows of each sequence were left out of the fit.
        input_names_: The names of the columns of X, or None if it had none.
    """

    per: str = "step"

    _purpose: ClassVar[Purpose] = "classification"

    def _use(self, recipe: Recipe) -> Use:
        return replace(super()._use(recipe), whole_sequences=self.per == "sequence")

    @long_work()
    def fit(self, X: Any, y: Any) -> Self:
        """Search a reservoir, take the shots, and fit the logistic regression.

        Args:
            X: To label steps, one series or several sequences, as ``QRCRegressor.fit`` takes them.
                To label sequences, ``(sequences, steps)``, ``(sequences, steps, columns)``, or a
                list of arrays or frames of any lengths.
            y: A label for each step, in a list for several sequences; or one for each sequence.

        Returns:
            This estimator.

        Raises:
            InputError: For bad data, a bad parameter or one without effect, or if a device's
                budget is too small.
        """
        recipe = self._recipe()
        if one_of("per", self.per, ("step", "sequence")) == "step":
            inputs, labels = self._paired(X, y)
            return self._fit_steps(inputs, self._indicators(labels), recipe)
        sequences, (targets,) = self._new_inputs(_whole_sequences(X)), self._indicators([y])
        if len(sequences) != len(targets):
            raise InputError(f"there are {len(sequences)} sequences and {len(targets)} labels")
        recipe = recipe.changed(execution={"window": recipe.execution.window or _SEQUENCE_WINDOW})
        order = self._shuffled(len(targets), recipe)
        joined, spans = end_to_end([sequences[index] for index in order], _lead(recipe))
        return self._fit_problem(self._problem(joined, targets[order], spans=spans), recipe)

    def _indicators(self, labels: list[Any]) -> list[np.ndarray]:
        with as_input_errors():
            labels = [column_or_1d(one, warn=True) for one in labels]
            assert_all_finite(joined := np.concatenate(labels), input_name="y")
            check_classification_targets(joined)
        self.classes_, index = np.unique(joined, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y holds one class; a classifier needs at least two")
        return np.split(np.eye(len(self.classes_))[index], np.cumsum(list(map(len, labels)))[:-1])

    def _fitted_model(self, learner: Learner) -> Model:
        examples, ridge = (learner.features, learner.problem.targets), learner.fitter.settings.ridge
        readout = logistic_readout(*examples, *learner.parts, ridge)
        return replace(Model.of(learner, readout), labels={"logistic": True})

    def _labels_sequences(self) -> bool:
        check_is_fitted(self)
        return bool(self.model_.labels["parameters"]["per"] == "sequence")

    def _is_several(self, X: Any) -> bool:
        return self._labels_sequences() or super()._is_several(X)

    def _outputs(self, X: Any, history: Any, finish: Callable[[np.ndarray], np.ndarray]) -> Any:
        if not self._labels_sequences():
            return super()._outputs(X, history, finish)
        if history is not None:
            raise InputError("whole sequences take no history")
        model, sequences = self.model_, list(map(self._inputs, _whole_sequences(X)))
        self._warn_of_clipping([(one, 0) for one in sequences])
        inputs, spans = end_to_end(sequences, _lead(model.recipe))
        problem = Problem(inputs, spans, 0, 0, spans=spans)
        return finish(model.outputs(problem.pooled(model.features(inputs, problem.rows())), inputs))

    def decision_function(self, X: Any, history: Any = None) -> Any:
        """Give each class's output, the logarithm of its probability up to a constant.

        Args:
            X: As for :meth:`predict`.
            history: As for :meth:`predict`.

        Returns:
            ``(examples, classes)``; for two classes, ``(examples,)`` with the second's lead.
        """
        return self._outputs(X, history, _leads)

    def predict_proba(self, X: Any, history: Any = None) -> Any:
        """Estimate each class's probability.

        Args:
            X: As for :meth:`predict`.
            history: As for :meth:`predict`.

        Returns:
            ``(examples, classes)`` in the order of ``classes_``; a list of them for the steps of
            several sequences.

        Raises:
            InputError: As for :meth:`predict`, or if the model was stored by version 0.1.0.
        """
        check_is_fitted(self)
        if not self.model_.labels.get("logistic"):
            raise InputError(
                "this stored classifier was fitted by least squares, whose outputs are not "
                "probabilities; fit it again to get them"
            )
        return self._outputs(X, history, partial(softmax, axis=1))

    def predict(self, X: Any, history: Any = None) -> Any:
        """Give the most probable class. Clipped inputs give a ``ClippingWarning``.

        Args:
            X: Inputs as :meth:`fit` takes them, with the same columns.
            history: To label steps, the rows that came before X; a list for several sequences.

        Returns:
            A label for each step or whole sequence; a list of them for the steps of several.

        Raises:
            InputError: For bad data or other columns, or if a device's budget is too small.
        """
        return self._outputs(X, history, lambda votes: self.classes_[votes.argmax(axis=1)])

    def score(self, X: Any, y: Any, sample_weight: Any = None, history: Any = None) -> float:
        """Score :meth:`predict`.

        Args:
            X: As for :meth:`predict`.
            y: The true labels.
            sample_weight: Each label's weight.
            history: As for :meth:`predict`.

        Returns:
            The share of the labels that are predicted rightly.
        """
        return self._scored(accuracy_score, self.predict(X, history), y, sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on the checks' data, which has no order in time
        return tags


def _leads(votes: np.ndarray) -> np.ndarray:
    return votes[:, 1] - votes[:, 0] if votes.shape[1] == 2 else votes


def _lead(recipe: Recipe) -> int:
    """How many rows before a step its features read."""
    return recipe.readout.reach(recipe.execution.window) - 1


def _whole_sequences(X: Any) -> list[Any]:
    if holds_arrays(X):
        return as_sequences(X)
    with as_input_errors():
        return list(check_array(X, allow_nd=True))

"""A reservoir's features, for any model that follows in a pipeline."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted

from ..._checks import as_columns
from ..._effects import Purpose
from ..._long_work import long_work
from ...errors import InputError
from ..pipeline.model import Model
from ..readouts.features import feature_names
from .base import ReservoirEstimator
from .tables import as_input_errors


@dataclass(eq=False, repr=False)
class ReservoirFeatures(TransformerMixin, ReservoirEstimator):
    """A reservoir's measured Z's; with a polynomial ``readout``, their unbiased products too.

    By default ``search`` is 0 and ``readout`` is ``"linear"``: it takes the seed's reservoir, and
    the shortest window that keeps every Z within 0.01. With ``search``, it chooses both on the last
    quarter of ``y``, and only then do ``ridge`` and ``box`` apply. ``warmup`` never does. A
    parameter that would have no effect must keep its default.

    Args:
        {options}

    Attributes:
        reservoirs_: The reservoirs that run.
        window_: How many of the latest rows each circuit reads.
        warmup_: How many first rows read less than that.
    """

    search: int = 0
    readout: str = "linear"

    _purpose: ClassVar[Purpose] = "features"

    @long_work()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Fix the scaling, the reservoir and the window. No shots are taken.

        Args:
            X: The inputs, ``(steps,)`` or ``(steps, columns)``.
            y: A target for each step. Only a search reads it.

        Returns:
            This estimator.

        Raises:
            InputError: For bad data, a bad parameter, or one without effect.
        """
        recipe, (inputs,) = self._recipe(), self._new_inputs([X])
        supervised = self._searches(recipe)
        targets = as_columns("y", y) if supervised and y is not None else inputs
        if supervised and (y is None or len(targets) != len(inputs)):
            raise InputError("a search needs y, with one target for each row of X")
        problem = self._problem(inputs, targets)
        chosen = self._begin_work(problem, recipe, supervised=supervised)
        return self._finish_fit(Model(chosen.design, recipe, None, chosen.warmup(problem)))

    def transform(self, X: Any, history: Any = None) -> np.ndarray:
        """Measure the features after each row. Clipped inputs give a ``ClippingWarning``.

        Args:
            X: Inputs with the columns of the fit.
            history: The rows that came before X.

        Returns:
            ``(steps, features)``, as :meth:`get_feature_names_out` names them.

        Raises:
            InputError: For bad data or other columns, or if a device's budget is too small.
        """
        series, first = self._series(X, history)
        self._warn_of_clipping([(series, first)])
        return self.model_.features(series, np.arange(first, len(series)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns of :meth:`transform`.

        Args:
            input_features: The inputs' names, which are only checked against those of the fit.

        Returns:
            Names such as ``z0`` and ``z0*z1``, an observable's label, or ``p01`` for a frequency.
        """
        check_is_fitted(self)
        with as_input_errors():
            columns = len(_check_feature_names_in(self, input_features))
        names = feature_names(self.model_.design.layout, self.model_.recipe.readout, columns)
        return np.array(names, dtype=object)

"""The regressor."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_array

from ..._checks import as_columns
from ..._effects import Purpose
from ..._long_work import long_work
from ...errors import InputError
from ..readouts.least_squares import Readout
from ..series.uncertainty import nmse
from .stepwise import StepwiseEstimator
from .tables import Names, as_input_errors, in_order, names_of


@dataclass(eq=False, repr=False)
class QRCRegressor(RegressorMixin, StepwiseEstimator):
    """Predicts ``y[t]`` from ``X[:t+1]``. To forecast a series s, fit ``s[:-1]`` to ``s[1:]``.

    The last quarter of what ``fit`` gets serves to choose the reservoir, the window and the ridge.
    A parameter that would have no effect must keep its default.

    Args:
        {options}

    Attributes:
        reservoirs_: The reservoirs that run.
        window_: How many of the latest rows each circuit reads.
        warmup_: How many first rows of each sequence were left out of the fit.
        input_names_: The names of the columns of X, or None if it had none.
        target_names_: Those of y.
    """

    _purpose: ClassVar[Purpose] = "regression"
    expected_failed_checks: ClassVar[dict[str, str]] = StepwiseEstimator.expected_failed_checks | {
        "check_regressors_train": 'it sets alpha as if it were a ridge, which needs kind="rrr"'
    }

    @long_work()
    def fit(self, X: Any, y: Any) -> Self:
        """Search a reservoir, take the shots, and fit the readout.

        Args:
            X: One series, ``(steps,)`` or ``(steps, columns)``. Or several sequences, none of
                which sees another's rows: a list of arrays or frames of any lengths, or a
                ``(sequences, steps, columns)`` array.
            y: ``(steps,)`` or ``(steps, outputs)``; for several sequences, one such for each.

        Returns:
            This estimator.

        Raises:
            InputError: For bad data, a bad parameter or one without effect, or if a device's
                budget is too small.
        """
        recipe, (inputs, given) = self._recipe(), self._paired(X, y)
        self.target_names_: Names = next(filter(None, map(names_of, given)), None)
        with as_input_errors():
            targets = [
                check_array(self._arranged(one), ensure_2d=False, dtype=float, input_name="y")
                for one in given
            ]
        if len({one.shape[1:] for one in targets}) > 1:
            raise InputError("the targets of all sequences must have the same columns")
        self.flat_target_ = targets[0].ndim == 1
        return self._fit_steps(inputs, [as_columns("y", one) for one in targets], recipe)

    def _arranged(self, y: Any) -> Any:
        return in_order("y", y, self.target_names_)

    def _shaped(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[:, 0] if self.flat_target_ else outputs

    def predict(self, X: Any, history: Any = None) -> Any:
        """Predict one step from true inputs. Clipped inputs give a ``ClippingWarning``.

        Args:
            X: One series or several sequences, with the columns of the fit.
            history: The rows that came before X, or a list of them for several sequences. Without
                it, the first ``warmup_`` predictions know less than the rest.

        Returns:
            An array with a row for each step and the columns of y; for several sequences, a list.

        Raises:
            InputError: For bad data or other columns, or if a device's budget is too small.
        """
        return self._outputs(X, history, self._shaped)

    def score(self, X: Any, y: Any, sample_weight: Any = None, history: Any = None) -> float:
        """Score :meth:`predict`.

        Args:
            X: As for :meth:`predict`.
            y: The true targets. Named columns are matched by name.
            sample_weight: Each step's weight, or a list of them for several sequences.
            history: As for :meth:`predict`.

        Returns:
            The R^2 over all steps, which is 1 - NMSE.

        Raises:
            InputError: As for :meth:`predict`, or if y has other columns than in the fit.
        """
        return self._scored(r2_score, self.predict(X, history), y, sample_weight, self._arranged)

    def _feeding_order(self) -> list[int] | slice:
        """For each input column, the output that is fed back into it."""
        inputs, targets = self.input_names_, self.target_names_
        # A single column cannot be mixed up, and unequal numbers of them are the model's to refuse.
        if not (inputs and targets and len(inputs) == len(targets) > 1) or inputs == targets:
            return slice(None)
        if set(inputs) != set(targets) or len(set(inputs)) < len(inputs):
            raise InputError(
                f"closed-loop generation feeds each output to the input of its name, but y had the "
                f"columns {targets} and X had {inputs}; give them the same names, and fit again"
            )
        return [targets.index(name) for name in inputs]

    def generate(self, history: Any, steps: int) -> np.ndarray:
        """Continue a series in closed loop, feeding each prediction back as the next input.

        Where X and y both had names, each output goes to the input of its name. Clipped inputs,
        generated ones included, give a ``ClippingWarning``.

        Args:
            history: One series, with the columns of the fit.
            steps: How many values to generate.

        Returns:
            An array with a row for each step, and the columns of y.

        Raises:
            InputError: For bad data, or if the model's outputs are not its inputs.
        """
        (series, _), order = self._series(history, None), self._feeding_order()
        readout = self.model_.readout
        assert readout is not None
        feeding = Readout(readout.weights[:, order], readout.intercept[order])
        generated = replace(self.model_, readout=feeding).generate(series, steps)
        self._warn_of_clipping([(np.vstack([series, generated[:-1]]), len(series) - 1)])
        outputs = np.empty_like(generated)
        outputs[:, order] = generated
        return self._shaped(outputs)

    def generation_score(self, history: Any, future: Any) -> float:
        """Score :meth:`generate`.

        Args:
            history: As for :meth:`generate`.
            future: What really followed. Named columns are matched by name.

        Returns:
            The R^2 of the generated values.

        Raises:
            InputError: As for :meth:`generate`, or if ``future`` has other columns.
        """
        self._series(history, None)
        names = self.target_names_ or self.input_names_
        if self.n_features_in_ == 1 and names_of(future) == self.input_names_:
            names = None  # one column may go by its name as an input or as a target
        truth = as_columns("future", in_order("future", future, names))
        if truth.shape[1] != self.n_features_in_:
            raise InputError(f"future needs {self.n_features_in_} column(s); got {truth.shape[1]}")
        return 1 - nmse(truth, self.generate(history, len(truth)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.regressor_tags.poor_score = True  # on the checks' data, which has no order in time
        return tags

"""scikit-learn estimators. Time is the first axis, and none of them keeps state between calls."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_feature_names_in,
    check_array,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from .._checks import as_columns, one_of, real
from ..errors import InputError
from ..reservoirs import RandomReinitReservoir, Reservoir, check_reservoir
from ..sampling import resolve_backend
from .features import feature_names
from .model import Model, Training, warmup_steps
from .problem import Problem, nmse
from .search import select
from .settings import Recipe

_ROWS_ARE_TIME = "rows are time steps: each output depends on the rows before it"
_SEQUENCE_WINDOW = 10


def _as_table(values: Any) -> Any:
    """Let ``(T,)`` stand for ``(T, 1)``."""
    if getattr(values, "ndim", None) == 1 or (isinstance(values, list) and np.ndim(values) == 1):
        return np.asarray(values)[:, None]
    return values


@dataclass(eq=False, repr=False)
class _ReservoirEstimator(BaseEstimator):
    """The parameters are the keys of a job file; ``docs/jobs.md`` explains each.

    ``reservoir`` is a reservoir, or a list of independent ones, to use in place of a search.
    ``readout`` is the readout's kind. ``input_range`` gives the inputs' limits, if known.
    """

    reservoir: Any = None
    kind: str = "ptr"
    qubits: int = 4
    topology: Any = "line"
    trotter_steps: int | str | None = 1
    trotter_order: int = 1
    fitted_gates: bool = False
    scale: float = 1.0
    time: float = 1.0
    alpha: float = 0.2
    search: int = 100
    domain: str = "unit"
    epsilon: float = 0.05
    virtual_nodes: int = 1
    copies: int = 1
    readout: str = "polynomial"
    degree: int = 2
    ridge: float | None = None
    box: bool = False
    bias_limit: float = 1.0
    zz: bool = False
    lags: int = 0
    deploy_shots: float | None = None
    backend: Any = "aer"
    shots: int | None = 1024
    window: int | None = None
    tiles: int | None = None
    literal: bool = False
    reset_error: float | None = None
    mitigation: bool = False
    decoupling: bool = False
    budget: float | None = None
    rep_delay: float | None = None
    t2_star: float | None = None
    symmetric_readout: bool = False
    input_range: tuple[float, float] | None = None
    warmup: int | None = None
    seed: int = 0

    # For scikit-learn's check_estimator.
    expected_failed_checks: ClassVar[dict[str, str]] = {
        "check_methods_sample_order_invariance": _ROWS_ARE_TIME,
        "check_methods_subset_invariance": _ROWS_ARE_TIME,
        "check_fit1d": "a series of shape (T,) is one input column",
        "check_fit2d_predict1d": "a series of shape (T,) is one input column",
    }

    def _given(self) -> list[Reservoir]:
        given = self.reservoir
        listed = (
            [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
        )
        for reservoir in listed:
            check_reservoir(reservoir)
        return listed

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters for the next ``fit``. A new ``budget`` binds a fitted model at once."""
        super().set_params(**parameters)
        if "budget" in parameters and hasattr(self, "model_"):
            self.model_: Model = self.model_.executed(budget=self.budget)
        return self

    def _recipe(self) -> Recipe:
        """The checked settings of a fit, whose budget becomes the one that was given last."""
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        if self._given():
            own["kind"] = "rrr" if isinstance(self._given()[0], RandomReinitReservoir) else "ptr"
        if own["kind"] != "rrr":
            del own["alpha"]  # a grid may vary it together with the kind
        sections = {
            name: {key: own[key] for key in type(section).model_fields if key in own}
            for name, section in Recipe()
            if name not in ("seed", "warmup")
        }
        sections["readout"]["kind"] = self.readout
        recipe = Recipe.parse({"seed": self.seed, "warmup": self.warmup, **sections})
        recipe.execution.options.check(backend := resolve_backend(self.backend), is_simulated=False)
        backend.give_budget(recipe.execution.budget)
        return recipe

    def _problem(
        self, inputs: np.ndarray, targets: np.ndarray, spans: np.ndarray | None = None
    ) -> Problem:
        """The last quarter validates, as the 20% after a job's first 60% does."""
        if self.input_range is not None:
            low, high = self.input_range
            real("the end of input_range", high, real("input_range", low), strict=True)
        count = len(targets)
        return Problem(inputs, targets, count - max(1, count // 4), count, self.input_range, spans)

    def _train(self, problem: Problem, recipe: Recipe) -> Self:
        problem.split(recipe.warmup or 0)
        design = select(problem, recipe, self._given())
        measured = design.measure(
            problem.inputs, recipe.execution, recipe.seed, problem.rows(), zz=recipe.readout.zz
        )
        return self._adopt(Training(design, problem, recipe, measured).model())

    def _adopt(self, model: Model) -> Self:
        self.model_, self.window_, self.warmup_ = model, model.design.window, model.warmup
        self.reservoirs_ = list(model.design.reservoirs)
        return self

    def _series(self, X: Any, history: Any) -> tuple[np.ndarray, int]:
        """The history and X as one series, and the row at which X begins."""
        check_is_fitted(self)
        parts = [X] if history is None or not len(history) else [history, X]
        checked = [validate_data(self, _as_table(part), reset=False, dtype=float) for part in parts]
        return np.concatenate(checked), sum(map(len, checked[:-1]))

    def clipped(self, X: Any) -> int:
        """How many of these inputs lie outside the fitted range, and are clipped."""
        series, _ = self._series(X, None)
        return self.model_.clipped(series)

    def save(self, path: str | Path) -> None:
        """Write the fitted model as versioned JSON, for ``load_model`` and ``qrc predict``."""
        check_is_fitted(self)
        stored = {name: getattr(self, name) for name in _FITTED if hasattr(self, name)}
        own = {"estimator": type(self).__name__, "fitted": stored, "given": bool(self._given())}
        own["parameters"] = {
            name: getattr(self, name) for name in _NOT_IN_RECIPE if hasattr(self, name)
        }
        replace(self.model_, labels=self.model_.labels | own).save(path)


_FITTED = ("feature_names_in_", "classes_", "flat_target_")
_NOT_IN_RECIPE = ("input_range", "per", "alpha")  # a PTR's recipe leaves alpha out


@dataclass(eq=False, repr=False)
class ReservoirFeatures(TransformerMixin, _ReservoirEstimator):
    """A reservoir's measured Z's; with a polynomial ``readout``, their unbiased products too.

    By default it takes the seed's reservoir, and the shortest window that keeps every Z within
    0.01. With ``search``, it chooses both on the last quarter of ``y``.
    """

    search: int = 0
    readout: str = "linear"

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fix the scaling, the reservoir and the window. No shots are taken."""
        inputs, recipe = validate_data(self, _as_table(X), dtype=float), self._recipe()
        supervised = recipe.reservoir.search > 0 and not self._given()
        if supervised and (y is None or len(y) != len(inputs)):
            raise InputError("a search needs y, with one target for each row of X")
        problem = self._problem(inputs, as_columns("y", y) if supervised else inputs)
        design = select(problem, recipe, self._given(), supervised=supervised)
        return self._adopt(Model(design, recipe, None, warmup_steps(design, problem, recipe)))

    def transform(self, X: Any, history: Any = None) -> np.ndarray:
        """The features after each row of X. ``history`` holds the rows that came before."""
        series, first = self._series(X, history)
        return self.model_.features(series, np.arange(first, len(series)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Such as ``z0`` and ``z0*z1``."""
        check_is_fitted(self)
        columns = len(_check_feature_names_in(self, input_features))
        names = feature_names(self.model_.design.sizes, self.model_.recipe.readout, columns)
        return np.array(names, dtype=object)


@dataclass(eq=False, repr=False)
class QRCRegressor(RegressorMixin, _ReservoirEstimator):
    """Predicts ``y[t]`` from ``X[:t+1]``. To forecast a series s, fit ``s[:-1]`` to ``s[1:]``."""

    def fit(self, X: Any, y: Any) -> Self:
        """Search a reservoir, take the shots, and fit the readout."""
        inputs, targets = validate_data(
            self,
            _as_table(X),
            y,
            dtype=float,
            multi_output=True,
            y_numeric=True,
            ensure_min_samples=2,
        )
        self.flat_target_ = np.ndim(targets) == 1
        return self._train(self._problem(inputs, as_columns("y", targets)), self._recipe())

    def _shaped(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[:, 0] if self.flat_target_ else outputs

    def predict(self, X: Any, history: Any = None) -> np.ndarray:
        """One step from true inputs. Without ``history``, the first ``warmup_`` rows know less."""
        series, first = self._series(X, history)
        return self._shaped(self.model_.predict(series, first))

    def score(self, X: Any, y: Any, sample_weight: Any = None, history: Any = None) -> float:
        """The R^2 of :meth:`predict`, which is 1 - NMSE."""
        return float(r2_score(y, self.predict(X, history), sample_weight=sample_weight))

    def generate(self, history: Any, steps: int) -> np.ndarray:
        """Closed loop: continue ``history``, feeding each prediction back as the next input."""
        series, _ = self._series(history, None)
        return self._shaped(self.model_.generate(series, steps))

    def generation_score(self, history: Any, future: Any) -> float:
        """The R^2 of :meth:`generate` against what really followed."""
        return 1 - nmse(as_columns("future", future), self.generate(history, len(future)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.regressor_tags.poor_score = True  # on the checks' data, which has no order in time
        return tags


@dataclass(eq=False, repr=False)
class QRCClassifier(ClassifierMixin, _ReservoirEstimator):
    """Labels each step or, with ``per="sequence"``, each whole sequence.

    Sequences come as ``(sequences, steps)``, ``(sequences, steps, columns)`` or a list of arrays of
    any lengths. Each is described by its mean and last features. The default window is 10.
    """

    per: str = "step"

    def fit(self, X: Any, y: Any) -> Self:
        """Fit one output for each class to its indicator."""
        recipe = self._recipe()
        if one_of("per", self.per, ("step", "sequence")) == "step":
            inputs, labels = validate_data(self, _as_table(X), y, dtype=float, ensure_min_samples=2)
            return self._train(self._problem(inputs, self._indicators(labels)), recipe)
        sequences, targets = _sequences(X), self._indicators(column_or_1d(y))
        if len(sequences) != len(targets):
            raise InputError(f"there are {len(sequences)} sequences and {len(targets)} labels")
        self.n_features_in_ = sequences[0].shape[1]
        recipe = recipe.changed(execution={"window": recipe.execution.window or _SEQUENCE_WINDOW})
        # Sequences have no order, and often come sorted by class.
        order = np.random.default_rng(recipe.seed).permutation(len(targets))
        inputs, spans = _end_to_end([sequences[index] for index in order], recipe)
        return self._train(self._problem(inputs, targets[order], spans), recipe)

    def _indicators(self, labels: np.ndarray) -> np.ndarray:
        check_classification_targets(labels)
        self.classes_, index = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y holds one class; a classifier needs at least two")
        return np.eye(len(self.classes_))[index]

    def _votes(self, X: Any, history: Any) -> np.ndarray:
        check_is_fitted(self)
        if self.per == "step":
            return self.model_.predict(*self._series(X, history))
        inputs, spans = _end_to_end(_sequences(X), self.model_.recipe)
        if history is not None or inputs.shape[1] != self.n_features_in_:
            raise InputError(f"sequences need {self.n_features_in_} column(s), and take no history")
        problem = Problem(inputs, spans, 0, 0, spans=spans)
        return self.model_.outputs(
            problem.pooled(self.model_.features(inputs, problem.rows())), inputs
        )

    def decision_function(self, X: Any, history: Any = None) -> np.ndarray:
        """Each class's output; for two classes, the second's lead. These are not probabilities."""
        votes = self._votes(X, history)
        return votes[:, 1] - votes[:, 0] if votes.shape[1] == 2 else votes

    def predict(self, X: Any, history: Any = None) -> np.ndarray:
        """The class with the largest output."""
        winners = self._votes(X, history).argmax(axis=1)
        return self.classes_[winners]

    def score(self, X: Any, y: Any, sample_weight: Any = None, history: Any = None) -> float:
        """The accuracy of :meth:`predict`."""
        return float(accuracy_score(y, self.predict(X, history), sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on the checks' data, which has no order in time
        return tags


def _sequences(X: Any) -> list[np.ndarray]:
    listed = (
        X
        if isinstance(X, list | tuple) or getattr(X, "dtype", None) == np.dtype("O")
        else check_array(X, allow_nd=True)
    )
    sequences = [as_columns("each sequence", sequence) for sequence in listed]
    if len({sequence.shape[1] for sequence in sequences}) != 1:
        raise InputError("there must be sequences, and all must have the same columns")
    return sequences


def _end_to_end(sequences: list[np.ndarray], recipe: Recipe) -> tuple[np.ndarray, np.ndarray]:
    """Join sequences, each after enough copies of its first row to hide the one before."""
    lead = max(recipe.execution.window or 1, recipe.readout.lags) - 1
    lengths = np.array([len(sequence) for sequence in sequences])
    ends = (lengths + lead).cumsum()
    padded = [np.pad(sequence, ((lead, 0), (0, 0)), mode="edge") for sequence in sequences]
    return np.concatenate(padded), np.column_stack([ends - lengths, ends])


def load_model(path: str | Path, **execution: Any) -> Any:
    """The fitted estimator in a saved model or a run folder.

    ``execution`` overrides how it runs, as in ``load_model(path, backend="numpy", shots=4096)``.
    """
    model = Model.load(path, **execution)
    recipe, labels = model.recipe, model.labels
    kinds = {kind.__name__: kind for kind in (QRCRegressor, QRCClassifier, ReservoirFeatures)}
    kind = kinds[labels.get("estimator", "QRCRegressor")]
    values = dict(recipe.readout) | dict(recipe.reservoir) | dict(recipe.execution)
    values |= {"readout": recipe.readout.kind, "seed": recipe.seed, "warmup": recipe.warmup}
    values |= labels.get("parameters", {})
    if values.get("input_range") is not None:
        values["input_range"] = tuple(values["input_range"])
    if labels.get("given") or recipe.reservoir.couplings:
        values["reservoir"] = list(model.design.ideal)
    estimator = kind(
        **{field.name: values[field.name] for field in fields(kind) if field.name in values}
    )
    fitted = labels.get("fitted", {"flat_target_": len(labels.get("targets", [])) == 1})
    for name in set(_FITTED) & set(fitted):
        value = fitted[name]
        dtype = object if name == "feature_names_in_" else None
        setattr(estimator, name, np.array(value, dtype) if isinstance(value, list) else value)
    estimator.n_features_in_ = len(model.design.scaler.low)
    return estimator._adopt(model)

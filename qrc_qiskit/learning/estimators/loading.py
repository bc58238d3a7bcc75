"""From a stored model back to an estimator."""

from pathlib import Path
from typing import Any

import numpy as np

from ..pipeline.model import Model
from ..settings import BY_KIND
from .base import FITTED, ReservoirEstimator
from .classifier import QRCClassifier
from .parameters import KEYS
from .regressor import QRCRegressor
from .transformer import ReservoirFeatures

_KINDS: dict[str, type[ReservoirEstimator]] = {
    kind.__name__: kind for kind in (QRCRegressor, QRCClassifier, ReservoirFeatures)
}
_ARRAYS = {"feature_names_in_": object, "classes_": None}
_TASK_INPUTS = ["input"]  # a run of a task made this name up, so no user's column has to bear it


def load_model(path: str | Path, **execution: Any) -> Any:
    """Read the fitted estimator in a saved model or a run folder.

    Args:
        path: A file from an estimator's ``save``, a run folder, or that folder's ``model.json``.
        **execution: How it is to run from now on, as in ``load_model(path, shots=4096)``:
            the keys of a job's ``[execution]``, which ``QRCRegressor`` explains.
            New ``shots`` replace ``deploy_shots`` too, and a new
            ``backend`` drops the stored options that it has no use for.

    Returns:
        A ``QRCRegressor``, a ``QRCClassifier`` or ``ReservoirFeatures``. A run gives a regressor.
        Stored parameters that would have no effect on another fit are at their defaults.

    Raises:
        InputError: If the file is damaged, if a setting in ``execution`` would have no effect, or
            for another ``window`` than the one that the model was fitted for.
    """
    model = Model.load(path, **execution)
    estimator = _unfitted(model)
    for name, value in _fitted_attributes(model.labels).items():
        setattr(estimator, name, np.array(value, _ARRAYS[name]) if name in _ARRAYS else value)
    estimator.n_features_in_ = len(model.design.scaler.low)
    return estimator._adopt(model)


def _unfitted(model: Model) -> ReservoirEstimator:
    """An estimator whose parameters would fit such a model again."""
    recipe, labels = model.recipe, model.labels
    kind = _KINDS[labels.get("estimator", "QRCRegressor")]
    values = {
        name: getattr(getattr(recipe, part, recipe), key) for name, (part, key) in KEYS.items()
    }
    values |= labels.get("parameters", {})
    if recipe.readout.kind == "linear":
        del values["degree"]  # it came with the kind, and must not outlast it
    if values.get("input_range") is not None:
        values["input_range"] = tuple(values["input_range"])
    values |= {key: "auto" for key in BY_KIND if key not in recipe.reservoir.chosen()}
    if (beyond := recipe.reservoir.chosen() - KEYS.keys()) or labels.get("given"):
        values["reservoir"] = list(model.design.ideal)
    if beyond:  # only a job can describe it, so what would describe a drawn one was never checked
        del values["kind"], values["topology"], values["field"]
    estimator = kind(**values)
    # The regressor's default readout has the features of the multiplexed one that it replaces.
    defaults = kind().get_params() | {"readout": QRCRegressor.readout}
    return estimator.set_params(**{name: defaults[name] for name in estimator._without_effect()})


def _fitted_attributes(labels: dict[str, Any]) -> dict[str, Any]:
    """What a saved estimator stored, or else what a run's column names imply."""
    if "fitted" in labels:
        stored = {name: value for name, value in labels["fitted"].items() if name in FITTED}
        return {"input_names_": stored.get("feature_names_in_"), "target_names_": None} | stored
    inputs, targets = labels.get("inputs"), labels.get("targets", [])
    found: dict[str, Any] = {"flat_target_": len(targets) == 1}
    if not inputs or inputs == _TASK_INPUTS:
        return found | {"input_names_": None, "target_names_": None}
    found |= {"input_names_": list(map(str, inputs)), "target_names_": list(map(str, targets))}
    # With this, scikit-learn warns of an array, whose columns cannot be checked.
    return found | ({"feature_names_in_": found["input_names_"]} if len(inputs) > 1 else {})

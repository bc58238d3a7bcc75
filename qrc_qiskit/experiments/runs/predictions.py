"""A saved model applied to a file."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._progress import log
from ...data import suited_options
from ...errors import InputError, MissingColumnError
from ...learning import Forecaster, Model, Repairs, bridged, runaway_notes
from ..jobs.sources import gap_notes, read_complete, up_to_origin, with_absent_rows
from ..jobs.timelines import following_times, future_times, on_calendar
from ..results.tables import series_table
from .events import describe_repairs


def is_prediction_table(start: bytes) -> bool:
    """Whether a file begins as the CSV of a table from :func:`predict_file` does."""
    first, *others = next(csv.reader(start.decode(errors="replace").splitlines()[:1])) or [""]
    return first == "time" and {name.partition(" ")[0] for name in others} == {"prediction"}


def predict_file(
    model: Model, path: str | Path, columns: list[str], horizon: int = 0, **options: Any
) -> tuple[pd.DataFrame, list[str]]:
    """One-step predictions from each row or, with a ``horizon``, the closed loop after the last.

    Without ``columns``, those that the model was trained on are read. A forecast run's closed loop
    is that of its fit to the whole series. Also returns notes.
    """
    labels, width = model.labels, len(model.design.scaler.low)
    fitted = labels.get("fitted", {})
    if labels.get("parameters", {}).get("per") == "sequence":
        raise InputError("this model labels whole sequences; use load_model in Python")
    options = suited_options(path, labels.get("reading", {})) | options
    known = labels.get("inputs") or fitted.get("feature_names_in_") or []
    try:
        frame, notes = read_complete(path, columns or known or [None], **options)
    except MissingColumnError:
        if columns or width > 1:
            raise
        frame, notes = read_complete(path, [None], **options)
        notes.append(
            f"The file has no column {known[0]!r}; read its only series, {frame.columns[0]!r}."
        )
    if options:
        notes.append(f"Read with {options}; the options of the training file apply unless given.")
    if frame.shape[1] != width:
        raise InputError(f"the model reads {width} input columns; name each with --column")
    frame = frame[known] if set(known) == set(frame.columns) else frame
    if labels.get("period"):
        frame = with_absent_rows(frame, on_calendar(frame), notes)
    if horizon:
        frame = up_to_origin(frame, model.framing.outputs if model.framing else width, notes)
        outputs, times = (
            _continued(model, frame, horizon, notes),
            future_times(frame.index, horizon),
        )
    else:
        outputs = model.predict(frame.to_numpy())
        times = following_times(frame.index) if model.framing else frame.index
        if warmup := model.warmup + (model.framing.gap_period - 1 if model.framing else 0):
            notes.append(
                f"The first {warmup} prediction(s) are warm-up, with less history than the rest."
            )
        if clipped := model.clipped(frame.to_numpy()):
            notes.append(
                f"Warning: {clipped:,} input(s) lay outside the training range, and were clipped. "
                "The predictions that read them may be far off."
            )
    notes += gap_notes(frame)
    if "classes_" in fitted:
        outputs = np.array(fitted["classes_"])[outputs.argmax(axis=1), None]
    names = labels.get("targets") or [str(index) for index in range(outputs.shape[1])]
    return series_table(times, names, prediction=outputs), notes


def _continued(model: Model, frame: pd.DataFrame, horizon: int, notes: list[str]) -> np.ndarray:
    """The values after the last row."""
    series, fitted = frame.to_numpy(), model.labels.get("fitted", {})
    inputs, targets = fitted.get("input_names_"), fitted.get("target_names_")
    if inputs and targets and len(inputs) > 1 and inputs != targets:
        raise InputError(
            f"the model reads {inputs} and predicts {targets}, so its outputs cannot be fed back "
            "in that order; in Python, generate matches them by name"
        )
    if model.labels.get("repair"):
        repairs = Repairs.find(series, model.labels["period"])
        notes += [f"For this forecast, {done}." for done in describe_repairs(repairs, frame)]
        series = repairs(series)
    if "forecaster" in model.labels:
        series = bridged(series, model.labels["period"] or 1)
        forecaster = Forecaster.from_dict(model.labels["forecaster"], model)
        for caveat in model.labels["forecaster"]["caveats"]:
            log.warning(caveat)  # before a device is paid
        model, (values, limits) = forecaster.model, forecaster.forecast(series, horizon)
    else:
        values, is_held = model.continued(series, horizon)
        limits = runaway_notes(is_held)
    notes += limits
    if clipped := model.clipped(series, -model.window):
        notes.append(
            f"Warning: {clipped:,} of the last inputs lay outside the training range, and were "
            "clipped, so this forecast may be far off. qrc forecast fits a model to this file."
        )
    return values

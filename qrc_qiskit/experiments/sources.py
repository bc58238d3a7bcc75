"""A job's data, with its names and times."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import storage
from ..data import make_task, next_times, read_columns
from ..errors import InputError
from ..learning import Dataset
from .jobs import READ_OPTIONS, DataSettings


@dataclass(frozen=True, eq=False)
class Source:
    """``times`` are those of the inputs; ``notes`` say what reading the file skipped or filled."""

    dataset: Dataset
    times: pd.Index
    inputs: list[str]
    targets: list[str]
    notes: list[str]

    @property
    def target_times(self) -> pd.Index:
        """The time of each step's truth."""
        return following_times(self.times) if self.dataset.forecast else self.times

    def save(self, path: Path) -> None:
        """Keep the data with the run, since its file may change while a device works."""
        data, periods = self.dataset, isinstance(self.times, pd.PeriodIndex)
        record = {name: getattr(self, name) for name in ("inputs", "targets", "notes")}
        record |= {"forecast": data.forecast, "input_range": data.input_range}
        record |= {"format": storage.FORMAT, "period": self.times.freqstr if periods else None}
        times = self.times.asi8 if periods else self.times.to_numpy()
        arrays = {"series": data.series, "truth": data.truth, "times": times}
        storage.write_arrays(path, {**arrays, "record": np.array(storage.to_json(record))})

    @classmethod
    def load(cls, path: Path) -> "Source":
        """Invert :meth:`save`."""
        with storage.reading(path, "the data of a run"):
            arrays = storage.read_arrays(path)
            record = storage.parse_record(str(arrays["record"]), path)
            times, limits = pd.Index(arrays["times"]), record["input_range"]
            if record["period"]:
                times = pd.PeriodIndex.from_ordinals(arrays["times"], freq=record["period"])
            dataset = Dataset(
                arrays["series"], arrays["truth"], record["forecast"], limits and tuple(limits)
            )
            return cls(dataset, times, record["inputs"], record["targets"], record["notes"])


def following_times(times: pd.Index) -> pd.Index:
    """The time after each one."""
    return times[1:].append(next_times(times, 1))


def read_complete(
    path: str | Path, columns: list[Any], **options: Any
) -> tuple[pd.DataFrame, list[str]]:
    """Columns from their first complete row to their last value, and notes on the gaps."""
    frame = read_columns(path, columns, **options)
    notes, known = list(frame.attrs["notes"]), frame.notna()
    first, end = (
        known.all(axis=1).to_numpy().argmax(),
        len(frame) - known.any(axis=1).to_numpy()[::-1].argmax(),
    )
    if dropped := len(frame) - (end - first):
        notes.append(f"Dropped {dropped:,} row(s) with missing values at the start or the end.")
    frame = frame.iloc[first:end]
    if missing := int(frame.isna().sum().sum()):
        notes.append(
            f"{missing:,} missing value(s) take the last known value as inputs, and are neither "
            "fitted nor scored as targets."
        )
    if getattr(frame.index, "tz", None):
        frame.index = frame.index.tz_convert(None)
        notes.append("Times are in UTC.")
    return frame, notes


def load_source(data: DataSettings, seed: int) -> Source:
    """Generate the task, or read the file."""
    if data.file is None:
        assert data.task is not None
        assert data.steps is not None
        task = make_task(data.task, data.steps, seed)
        return Source(Dataset.of_task(task), pd.RangeIndex(data.steps), ["input"], [task.name], [])
    targets = data.column or [None]  # type: ignore[list-item]
    frame, notes = read_complete(
        data.file, [*targets, *data.inputs], **data.model_dump(include=READ_OPTIONS)
    )
    if data.steps is not None and data.steps < len(frame):
        notes.append(f"Used the last {data.steps:,} of {len(frame):,} rows, as steps asks.")
        start = len(frame) - data.steps
        frame = pd.concat([frame.ffill().iloc[[start]], frame.iloc[start + 1 :]])
    values, names, outputs = frame.to_numpy(), list(frame.columns), len(targets)
    if len(set(targets)) < outputs or len(names) < outputs + (
        0 if data.ahead else len(data.inputs)
    ):
        raise InputError("a column is named twice; with ahead = 0, a target cannot be an input")
    if data.ahead:
        return Source(
            Dataset.of_series(values, outputs), frame.index, names, names[:outputs], notes
        )
    dataset = Dataset(values[:, outputs:], values[:, :outputs], forecast=False)
    return Source(dataset, frame.index, names[outputs:], names[:outputs], notes)

"""A job's data, with its names and times."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ... import storage
from ...data import make_task, read_columns
from ...errors import InputError
from ...learning import Dataset, training_period
from .data_settings import READ_OPTIONS, DataSettings
from .timelines import calendar_periods, following_times, on_calendar, when, without_zone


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
        if zone := getattr(self.times, "tz", None):
            record["zone"] = str(zone)
        times = self.times.asi8 if periods else without_zone(self.times).to_numpy()
        arrays = {"series": data.series, "truth": data.truth, "times": times}
        storage.write_arrays(path, {**arrays, "record": np.array(storage.to_json(record))})

    @classmethod
    def load(cls, path: Path) -> Source:
        """Invert :meth:`save`."""
        with storage.reading(path, "the data of a run"):
            arrays = storage.read_arrays(path)
            record = storage.parse_record(str(arrays["record"]), path)
            times, limits = pd.Index(arrays["times"]), record["input_range"]
            if record["period"]:
                times = pd.PeriodIndex.from_ordinals(arrays["times"], freq=record["period"])
            if "zone" in record:
                times = times.tz_localize("UTC").tz_convert(record["zone"])
            dataset = Dataset(
                arrays["series"], arrays["truth"], record["forecast"], limits and tuple(limits)
            )
            return cls(dataset, times, record["inputs"], record["targets"], record["notes"])


def read_complete(
    path: str | Path, columns: list[Any], **options: Any
) -> tuple[pd.DataFrame, list[str]]:
    """Columns from their first complete row to their last value, and notes on their reading."""
    frame = read_columns(path, columns, **options)
    notes, known = list(frame.attrs["notes"]), frame.notna().to_numpy()
    if not known.all(axis=1).any():
        raise InputError(f"{Path(path).name}: no row has a value in each of {list(frame.columns)}")
    first, end = known.all(axis=1).argmax(), len(frame) - known.any(axis=1)[::-1].argmax()
    if dropped := len(frame) - (end - first):
        notes.append(f"Dropped {dropped:,} row(s) with missing values at the start or the end.")
    return frame.iloc[first:end], notes


def gap_notes(frame: pd.DataFrame) -> list[str]:
    """What happens to the missing values, if there are any."""
    missing = int(frame.isna().sum().sum())
    return bool(missing) * [
        f"{missing:,} missing value(s) are filled from their past as inputs, and are neither "
        "fitted nor scored as targets."
    ]


def up_to_origin(frame: pd.DataFrame, outputs: int, notes: list[str]) -> pd.DataFrame:
    """The rows up to the last value of the first ``outputs`` columns, where a forecast begins.

    Raises:
        InputError: If a column ends before that row. Its last value would pass for a current one.
    """
    ends = len(frame) - frame.notna().to_numpy()[::-1].argmax(axis=0)
    end = int(ends[:outputs].max())
    if later := len(frame) - end:
        notes.append(
            f"The forecast begins after the last known target, {when(frame.index, end)}. The "
            f"{later:,} row(s) from there on hold only inputs, and are not used."
        )
    frame = frame.iloc[:end]
    for name, early in zip(frame, frame.notna().to_numpy()[::-1].argmax(axis=0), strict=True):
        if early:
            raise InputError(
                f"column {name!r} ends {early:,} rows early, {when(frame.index, -1 - early)}, so "
                "a forecast would begin from a stale value. Fill it in, delete the later rows, or "
                "leave that column out"
            )
    return frame


def with_absent_rows(frame: pd.DataFrame, full: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Take the ``full`` calendar in place of the rows that a file has, and say so."""
    if len(full) > len(frame):
        first = int((~full.index.isin(frame.index)).argmax())
        notes.append(
            f"{len(full) - len(frame):,} row(s) are absent, the first {when(full.index, first)}. "
            "They are put back as missing values, so that the season keeps its place."
        )
    return full


def _in_season(frame: pd.DataFrame, data: DataSettings, notes: list[str]) -> pd.DataFrame:
    """Absent rows would shift a season. Without one, each row is simply a step."""
    if data.period == 1 or len(full := on_calendar(frame)) == len(frame):
        return frame
    dataset = Dataset.of_series(full.to_numpy(), len(data.column) or 1)
    has_season = data.period or training_period(dataset, calendar_periods(full.index))
    return with_absent_rows(frame, full, notes) if has_season else frame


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
    names, outputs = list(frame.columns), len(targets)
    if len(set(targets)) < outputs or len(names) < outputs + (
        0 if data.ahead else len(data.inputs)
    ):
        raise InputError("a column is named twice; with ahead = 0, a target cannot be an input")
    if data.horizon and data.ahead:
        frame = up_to_origin(frame, outputs, notes)
    if data.steps is not None and data.steps < len(frame):
        notes.append(f"Used the last {data.steps:,} of {len(frame):,} rows, as steps asks.")
        start = len(frame) - data.steps
        frame = pd.concat([frame.ffill().iloc[[start]], frame.iloc[start + 1 :]])
    frame = _in_season(frame, data, notes) if data.ahead else frame
    values, notes = frame.to_numpy(), notes + gap_notes(frame)
    if data.ahead:
        return Source(
            Dataset.of_series(values, outputs), frame.index, names, names[:outputs], notes
        )
    dataset = Dataset(values[:, outputs:], values[:, :outputs], forecast=False)
    return Source(dataset, frame.index, names[outputs:], names[:outputs], notes)

"""A job with its data and its selection, and the folder that keeps them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from shlex import quote
from typing import Any

import numpy as np

from ... import storage
from ..._checks import whole
from ..._effects import Purpose
from ..._long_work import Cost, expect, long_work
from ..._progress import log
from ...errors import InputError
from ...learning import (
    TRIAL_EXAMPLES,
    Dataset,
    Design,
    Framing,
    NaiveRule,
    Problem,
    Repairs,
    ReservoirMap,
    choose_framing,
    draft,
    is_selectable,
    require_support,
    seasonal_base,
    select,
    selection_cost,
    trained_cost,
    training_period,
    trial_recipe,
)
from ...sampling import resolve_backend
from .data_settings import READ_OPTIONS
from .job import Job
from .sources import Source, load_source
from .timelines import calendar_periods, without_zone


def _purpose(kind: str) -> Purpose:
    return "study" if kind == "study" else "run"


def _settings_hash(job: Job, kind: str) -> str:
    """A hash of the settings that decide the results. The file's place and the budget do not."""
    plain = job.pruned(_purpose(kind)).to_plain()
    plain["data"] = {k: v for k, v in plain["data"].items() if k not in {"file", *READ_OPTIONS}}
    plain["execution"].pop("budget", None)
    if kind != "study":
        del plain["study"]
    return storage.fingerprint(kind, plain, *job.term_orders)


def data_hash(source: Source) -> str:
    """A hash of the values that were read."""
    return storage.fingerprint(source.dataset.series, source.dataset.truth)


def calibrations_hash(job: Job, kind: str) -> str | None:
    """A hash of the calibration files that a job names, whose content may change."""
    if kind == "refit":  # it reads the run's own copy
        return None
    names = [str(name) for name in (job.execution.backend, *(job.study.backends or []))]
    return storage.fingerprint([storage.read_record(Path(n)) for n in names if n.endswith(".json")])


def folder_kind(folder: Path) -> str:
    """What made a run folder: ``"run"``, ``"refit"`` or ``"study"``."""
    return storage.read_record(folder / "setup.json")["kind"]


def awaits_device(folder: Path) -> bool:
    """Whether a folder has sent jobs, or rehearsed them, and has no result yet."""
    return (folder / "hardware").is_dir() and not (folder / "result.json").exists()


def is_repaired(job: Job) -> bool:
    """Whether a job repairs outliers and shifts of level: by default, if it forecasts a file.

    One with other ``inputs`` does not, since a rare input may be just what explains a rare value.
    """
    return bool(job.data.file and job.data.repair and not job.data.inputs)


def _period(job: Job, source: Source) -> int | None:
    """The job's own period or, for a file or a seasonal transform, that of the training part."""
    data, dataset = job.data, source.dataset
    if data.period == 1:
        return None
    if data.period is not None:
        name = "period, which the training part must hold twice,"
        return whole(name, data.period, 1, dataset.train_end // 2)
    if dataset.forecast and (data.file or data.transform != "level"):
        return training_period(dataset, calendar_periods(source.times))
    return None


@dataclass(frozen=True, eq=False)
class Setup:
    """All that is decided before any shot is taken.

    Attributes:
        job: The settings.
        source: The data as it was read.
        framing: How a forecast reads it.
        design: The scaling, the reservoirs and the window.
        period: The rows in one season, if the series has seasons.
        repairs: The outliers and shifts of level before the test part.
    """

    job: Job
    source: Source
    framing: Framing | None
    design: Design
    period: int | None
    repairs: Repairs = field(default_factory=Repairs)

    @cached_property
    def dataset(self) -> Dataset:
        """The data that is fitted and scored."""
        period = self.framing.gap_period if self.framing else 1
        return self.source.dataset.repaired(self.repairs, period)

    @cached_property
    def problem(self) -> Problem:
        """The inputs and targets."""
        return Problem.of(self.dataset, self.framing)

    @cached_property
    def reservoir(self) -> ReservoirMap:
        """The design as the job runs it."""
        return ReservoirMap(self.design, self.job)

    @cached_property
    def season(self) -> NaiveRule | None:
        """The base of seasonal differences, if the series has seasons."""
        return seasonal_base(self.dataset, self.period) if self.period else None

    @cached_property
    def framings(self) -> list[Framing | None]:
        """The ways to read the series, among which each model chooses."""
        return self.dataset.framings(self.job.data.transform, self.season)

    @property
    def choosing_cost(self) -> Cost:
        """What :meth:`choose` takes for a design of this size."""
        rows, columns = self.dataset.validation_end, len(self.design.scaler.low)
        cost = selection_cost(self.reservoir, rows)
        if len(self.framings) == 1:
            return cost
        small, rows = draft(trial_recipe(self.job), columns), min(rows, TRIAL_EXAMPLES)
        return cost + len(self.framings) * (selection_cost(small, rows) + trained_cost(small, rows))

    @cached_property
    def repairs_of_whole(self) -> Repairs:
        """The outliers and shifts of level that a forecast past the end must not learn from."""
        series = self.source.dataset.series
        return Repairs.find(series, self.period) if is_repaired(self.job) else Repairs()

    @property
    def shrinks(self) -> bool:
        """Whether forecasts lean on a naive rule as far as their gain over it is in doubt."""
        return self.framing is not None and self.job.data.transform == "auto"

    @classmethod
    @long_work()
    def choose(
        cls,
        job: Job,
        source: Source | None = None,
        purpose: Purpose = "run",
        following: Following | None = None,
    ) -> Setup:
        """Choose the framing, the reservoirs and the window on validation data.

        Args:
            job: The settings.
            source: Its data, if that has been read.
            purpose: The command that reads the job, which decides what has an effect.
            following: Gives the cost of what the caller does next, for an estimate of the whole.
        """
        job = job.effective(purpose)
        source = source or load_source(job.data, job.seed)
        for name in ("horizon", "period"):
            if getattr(job.data, name) and not source.dataset.forecast:
                raise InputError(
                    f"{name} applies to forecasts, and these targets are not the next inputs"
                )
        resolve_backend(job.execution.backend)
        period, repairs = _period(job, source), Repairs()
        if is_repaired(job):
            seen = source.dataset.series[: source.dataset.validation_end + 1]
            repairs = Repairs.find(seen, period, is_whole=False)
        # Until the choice is made, any framing will do that fills the gaps by the season.
        filling = Framing("level", 1, gap_period=period or 1)
        design = draft(job, source.dataset.series.shape[1]).design
        drafted = cls(job, source, filling, design, period, repairs)
        dataset = drafted.dataset
        if job.data.horizon:
            require_support(job.data.interval, int((~np.isnan(dataset.truth).any(axis=1)).sum()))
        if is_selectable(drafted.reservoir) and (len(drafted.framings) == 1 or design.is_simulable):
            expect(drafted.choosing_cost + (following(drafted) if following else Cost()))
        framing = choose_framing(dataset, job, drafted.framings)
        return replace(drafted, framing=framing, design=select(Problem.of(dataset, framing), job))

    @classmethod
    def for_folder(
        cls, job: Job, folder: Path | None, kind: str = "run", following: Following | None = None
    ) -> Setup:
        """The selection that the folder holds for this job, or else a new one.

        A run that awaits a device keeps its own data if its file has since grown or gone.
        """
        if folder is None or not _is_claimed(folder):
            return cls.choose(job, purpose=_purpose(kind), following=following)
        stored, job = cls.load(folder), job.effective(_purpose(kind))
        if storage.read_record(folder / "setup.json")["format"] == 1:
            job, given = Job.of_format_1(job.to_plain()), job
            if job.execution.symmetric_readout and not given.execution.symmetric_readout:
                log.warning(
                    "%s was begun with symmetric_readout = true and no calibrated reset error, and "
                    "keeps that noise. For today's, choose another --out",
                    folder,
                )
        resumes = awaits_device(folder) and stored._has_outlived_its_file(job)
        source = stored.source if resumes else load_source(job.data, job.seed)
        setup = replace(stored, job=job, source=source)
        setup.check_folder(folder, kind)
        if resumes:
            log.warning(
                "%s has changed or gone. The run goes on with the %d rows that it began with",
                job.data.file,
                len(source.times),
            )
        return setup

    def _has_outlived_its_file(self, job: Job) -> bool:
        """Whether the job's file is gone, or holds this run's rows and then more."""
        if job.data.file is None:
            return False
        if not Path(job.data.file).exists():
            return job.data.file == self.job.data.file
        with suppress(InputError):  # reading it again for the comparison reports the fault
            now = load_source(job.data.model_copy(update={"steps": None}), job.seed)
            rows = np.flatnonzero(without_zone(now.times).isin(without_zone(self.source.times)))
            if len(rows) and rows[-1] + 1 < len(now.times):
                return np.array_equal(now.dataset.filled[rows], self.source.dataset.filled)
        return False

    @classmethod
    def load(cls, folder: Path) -> Setup:
        """Read a run folder of any format."""
        path, data = folder / "setup.json", folder / "data.npz"
        if not path.is_file():
            raise storage.DamagedFile(f"{folder} is not a run folder: it has no setup.json")
        remedy = None
        if (folder / "hardware" / "setup.json").exists():
            remedy = f"{folder / 'hardware'} has copies of setup.json and data.npz to put back"
        with storage.reading(path, "the setup of a run", remedy):
            record, source = storage.read_record(path), Source.load(data)
            _ = record["kind"], record["calibrations"]
            job = (Job.of_format_1 if record["format"] == 1 else Job.stored)(record["job"])
            if record.get("data") not in (None, data_hash(source)):
                raise storage.DamagedFile(f"{data} and {path} do not belong to the same run")
            return cls.from_dict(job, source, record)

    @classmethod
    def from_dict(cls, job: Job, source: Source, record: dict[str, Any]) -> Setup:
        """Invert :meth:`to_dict`."""
        framing = storage.restored(Framing, record["framing"])
        design = storage.restored(Design, record["design"])
        repairs = storage.restored(Repairs, record.get("repairs", {}))
        return cls(job, source, framing, design, _period(job, source), repairs)

    def to_dict(self) -> dict[str, Any]:
        """The selection as plain values."""
        return storage.plain({name: vars(self)[name] for name in ("framing", "repairs", "design")})

    @contextmanager
    def claim(self, folder: Path, kind: str = "run") -> Iterator[None]:
        """Hold the folder for this job alone. A new one gets the job, data and selection."""
        _is_claimed(folder)  # refuses a user's own folder before the lock leaves a file there
        with storage.exclusive(folder, wait=False):
            if not self.check_folder(folder, kind):
                self._write(folder, kind)
            yield

    def _write(self, folder: Path, kind: str) -> None:
        job, data = self.job, data_hash(self.source)
        if not isinstance(job.execution.backend, str):
            raise InputError("a run folder stores its backend by name; give the job a name")
        record = {"kind": kind, "job": job.to_plain(), **self.to_dict(), "data": data}
        record["calibrations"] = calibrations = calibrations_hash(job, kind)
        # Every later file of the run carries this mark, by which a foreign one is recognised.
        record["run"] = storage.fingerprint(
            _settings_hash(job, kind), data, calibrations, self.to_dict()
        )
        (folder / ".unfinished").touch()  # if we die here, these files are nobody's results
        self.source.save(folder / "data.npz")
        storage.write_bytes(folder / "resolved-job.toml", job.to_toml().encode())
        storage.write_record(folder / "setup.json", record)
        (folder / ".unfinished").unlink()

    def check_folder(self, folder: Path, kind: str) -> bool:
        """Whether the folder holds this job. One with anything else in the way is an error."""
        if not _is_claimed(folder):
            return False
        stored, record = Setup.load(folder), storage.read_record(folder / "setup.json")
        if (
            _settings_hash(stored.job, record["kind"]) == _settings_hash(self.job, kind)
            and data_hash(stored.source) == data_hash(self.source)
            and calibrations_hash(self.job, kind) in (None, record["calibrations"])
        ):
            return True
        advice = "choose another --out"
        if (folder / "hardware").is_dir():
            advice += ", where a device is paid anew unless the shots are exactly the same"
        if awaits_device(folder):
            advice = (
                f"qrc submit {quote(str(folder))} finishes that run from its own data, and pays "
                "only for what is missing"
            )
        raise InputError(f"{folder} holds the results of another job, or of other data; {advice}")


Following = Callable[[Setup], Cost]


def _is_claimed(folder: Path) -> bool:
    """Whether a folder holds a run. One without, where a run would overwrite a file, is refused."""
    if (folder / "setup.json").exists():
        return True
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; --out needs a folder")
    storage.check_outside_runs(folder)
    ours = {"data.npz", "resolved-job.toml"} if (folder / ".unfinished").exists() else set()
    if taken := [name for name in storage.run_files_in(folder) if name not in ours]:
        raise InputError(
            f"{folder} has no setup.json, but holds {', '.join(taken)}: your own files or those of "
            "another job, which a run would overwrite; choose another --out"
        )
    return False

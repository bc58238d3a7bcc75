"""A job with its data and its selection, and the folder that keeps them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .. import storage
from ..learning import Design, Framing, Problem, choose_framing, select
from ..sampling import resolve_backend
from .jobs import READ_OPTIONS, Job
from .sources import Source, load_source

_OUTPUTS: tuple[str, ...] = (
    "result.json",
    "report.html",
    "model.json",
    "resolved-job.toml",
    "data.npz",
)
_OUTPUTS += ("predictions.csv", "forecast.csv", "study.csv", "counts-0.npz")


def identity(job: Job, source: Source, kind: str) -> str:
    """A hash of what decides the results. The file's place and the budget do not."""
    plain = job.to_plain()
    plain["data"] = {k: v for k, v in plain["data"].items() if k not in {"file", *READ_OPTIONS}}
    del plain["execution"]["budget"]
    if kind != "study":
        del plain["study"]
    return storage.fingerprint(kind, plain, source.dataset.series, source.dataset.truth)


def _calibrations(job: Job) -> str:
    """A hash of the calibration files that a job names, whose content may change."""
    names = [str(name) for name in (job.execution.backend, *(job.study.backends or []))]
    return storage.fingerprint([storage.read_record(Path(n)) for n in names if n.endswith(".json")])


@dataclass(frozen=True, eq=False)
class Setup:
    """All that is decided before any shot is taken."""

    job: Job
    source: Source
    framing: Framing | None
    design: Design

    @cached_property
    def problem(self) -> Problem:
        """The inputs and targets."""
        return self.source.dataset.problem(self.framing)

    @classmethod
    def choose(cls, job: Job, source: Source | None = None) -> "Setup":
        """Choose the framing, the reservoirs and the window on validation data."""
        source = source or load_source(job.data, job.seed)
        if job.data.horizon and not source.dataset.forecast:
            raise ValueError(
                "horizon applies to forecasts, and these targets are not the next inputs"
            )
        resolve_backend(job.execution.backend)
        framing = choose_framing(source.dataset, job, job.data.transform)
        return cls(job, source, framing, select(source.dataset.problem(framing), job))

    @classmethod
    def for_folder(cls, job: Job, folder: Path | None, kind: str = "run") -> "Setup":
        """The selection that the folder holds for this job, or else a new one."""
        source = load_source(job.data, job.seed)
        if folder is None or not check_folder(folder, job, source, kind):
            return cls.choose(job, source)
        stored = cls.load(folder)
        return cls(job, source, stored.framing, stored.design)

    @classmethod
    def load(cls, folder: Path) -> "Setup":
        """Read a run folder."""
        if not (folder / "setup.json").is_file():
            raise ValueError(f"{folder} is not a run folder: it has no setup.json")
        record = storage.read_record(folder / "setup.json")
        return cls.from_dict(Job.parse(record["job"]), Source.load(folder / "data.npz"), record)

    @classmethod
    def from_dict(cls, job: Job, source: Source, record: dict[str, Any]) -> "Setup":
        """Invert :meth:`to_dict`."""
        framing = record["framing"] and Framing(**record["framing"])
        return cls(job, source, framing, Design.from_dict(record["design"]))

    def to_dict(self) -> dict[str, Any]:
        """The selection as plain values."""
        return {"framing": self.framing and asdict(self.framing), "design": self.design.to_dict()}

    @contextmanager
    def claim(self, folder: Path, kind: str = "run") -> Iterator[None]:
        """Hold the folder for this job alone."""
        with storage.exclusive(folder, wait=False):
            if not check_folder(folder, self.job, self.source, kind):
                record = {"kind": kind, "job": self.job.to_plain(), **self.to_dict()}
                record["calibrations"] = _calibrations(self.job)
                (folder / ".unfinished").touch()  # if we die here, these files are nobody's results
                self.source.save(folder / "data.npz")
                storage.write_bytes(folder / "resolved-job.toml", self.job.to_toml().encode())
                storage.write_record(folder / "setup.json", record)
                (folder / ".unfinished").unlink()
            yield


def check_folder(folder: Path, job: Job, source: Source, kind: str) -> bool:
    """Whether the folder holds this job. One with another's results is an error."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; --out needs a folder")
    if (folder / "setup.json").exists():
        stored, record = Setup.load(folder), storage.read_record(folder / "setup.json")
        same = identity(stored.job, stored.source, record["kind"]) == identity(job, source, kind)
        if same and record["calibrations"] == _calibrations(job):
            return True
    elif (folder / ".unfinished").exists() or not any(
        (folder / name).exists() for name in _OUTPUTS
    ):
        return False
    raise ValueError(
        f"{folder} holds the results of another job, or of other data; choose another --out"
    )

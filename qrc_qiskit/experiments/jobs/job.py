"""Job files."""

import tomllib
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import Field, model_validator

from ..._checks import one_of
from ..._effects import Purpose, Use
from ..._sections import Automatic, Count, Listed, Positive, Section, Shots, Word, as_word
from ...data import ReadOptions, parse_task
from ...errors import InputError
from ...learning import CIRCUIT_KEYS, FRAMINGS, Recipe, execution_of_format_1
from ...sampling import outline_backend

Columns = Annotated[list[str | int], Listed]
Positives = Annotated[list[Positive], Listed, Field(min_length=1)]
Probability = Annotated[float, Field(gt=0, lt=1)]
READ_OPTIONS = {field.name for field in fields(ReadOptions)}
_RESOLVED_SECTIONS = ("reservoir", "readout", "execution", "data", "study")
_EXECUTION_OF_FORMAT_1 = {
    *("backend", "shots", "literal", "reset_error", "mitigation", "decoupling", "budget")
}


class DataSettings(Section, ReadOptions):  # type: ignore[misc]
    """A task, or the columns of a file with the options of ``ReadOptions``."""

    task: str | None = None
    steps: Positive | None = None
    file: str | None = None
    column: Columns = Field(default_factory=list)
    inputs: Columns = Field(default_factory=list)
    ahead: Annotated[Count, Field(ge=0, le=1)] = 1
    transform: Annotated[str, Word] = "auto"
    period: Automatic = None
    repair: bool = True
    horizon: Annotated[Count, Field(ge=0, le=10_000)] = 0
    interval: Probability = 0.9

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.task is None) == (self.file is None):
            raise InputError("give either task or file")
        one_of("transform", self.transform, ("auto", *FRAMINGS))
        if self.task is not None:
            parse_task(self.task)
            self.__dict__["steps"] = self.steps or 3000
            if self.transform == "auto":
                self.__dict__["transform"] = "level"  # a task is posed as it is defined
        elif not (self.ahead or self.inputs):
            raise InputError("with ahead = 0, inputs must name the columns to predict from")
        if self.horizon > 1 and self.inputs:
            raise InputError("the future of other inputs is unknown, so horizon can be at most 1")
        return self


class StudySettings(Section):
    """What a study sweeps, and the loss of its bounds. An empty sweep keeps the job's value."""

    shots: Annotated[list[Shots], Listed] = [4, 16, 64, 256, 1024, 4096, 16384, None]  # noqa: RUF012
    train_steps: Positives | None = None
    seeds: Annotated[Positive, Field(le=10_000)] = 20
    test_steps: Annotated[Count, Field(ge=100)] = 10_000
    qubits: Positives | None = None
    degrees: Positives | None = None
    backends: Annotated[list[str], Listed] | None = None
    loss: Annotated[Literal["absolute", "huber"], Word] = "absolute"
    threshold: Annotated[float, Field(gt=0)] = 1.0
    delta: Annotated[float, Field(gt=0, lt=0.5)] = 0.05


class Job(Recipe):
    """A model's recipe with its data."""

    data: DataSettings
    study: StudySettings = Field(default_factory=StudySettings)

    @classmethod
    def of_format_1(cls, values: dict[str, Any]) -> Self:
        """The job that :meth:`to_plain` meant in a run folder of format 1."""
        readout = values["readout"]
        if readout.get("deploy_shots", 0) is None:  # unset keys were left out; null was infinity
            readout = readout | {"deploy_shots": "inf"}
        execution = execution_of_format_1(values["execution"])
        return cls.stored(
            _without_later_defaults(values) | {"readout": readout, "execution": execution}
        )

    def use(self, purpose: Purpose | None = None) -> Use:
        """The job as a command reads it; by default as a study does, which reads the most."""
        purpose = purpose or "study"
        swept = self.study.backends if purpose == "study" else None
        names = [self.execution.backend, *(swept or [])]
        return replace(
            super().use(purpose),
            data=self.data,
            study=self.study,
            find_backends=lambda: list(map(outline_backend, names)),
        )

    def overridden(
        self,
        backend: str | None = None,
        shots: str | int | None = None,
        budget: float | None = None,
    ) -> Self:
        """With the command line's backend, shots and budget, where given.

        Settings that only the job's own backend or shots had a use for are left out of the run.
        """
        given = {"backend": backend, "shots": shots, "budget": budget}
        return self.overriding(
            execution={key: value for key, value in given.items() if value is not None}
        )

    def to_plain(self) -> dict[str, Any]:
        """Every setting, as values that TOML holds and :meth:`parse` reads."""
        values = self.model_dump(exclude_none=True)
        values["reservoir"].setdefault("trotter_steps", "exact")
        values["execution"].setdefault("shots", "exact")
        values["study"]["shots"] = [shots or "exact" for shots in self.study.shots]
        return values

    def to_toml(self) -> str:
        """The resolved job."""
        return tomli_w.dumps(self.to_plain())


def _without_later_defaults(values: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had no seasons and no repairs. Without them, a forecast asks for the same shots."""
    data = values["data"]
    if not (data.get("file") and data.get("ahead", 1)):
        return values
    return values | {"data": {"period": 1} | data | {"repair": False}}


def read_toml(path: Path) -> dict[str, Any]:
    """Parse a file, and quote the line of any fault."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise InputError(f"{path.name} is not UTF-8 text; save it as UTF-8") from None
    try:
        return tomllib.loads(text.replace("\xa0", " "))  # as pasted from a web page
    except tomllib.TOMLDecodeError as error:
        line = text.rstrip().split("\n")[: error.lineno][-1]
        hint = (
            'write key = value, with text in straight "quotes", numbers as 1024 or 0.5, '
            "and true or false"
        )
        if "\\" in line:
            hint = "put a path with backslashes in 'single quotes'"
        raise InputError(f"{path.name}: {error}, in {line.strip()!r:.80}; {hint}") from None


def _is_resolved_in_format_1(values: dict[str, Any]) -> bool:
    """Whether this is a ``resolved-job.toml`` from when settings without effect were accepted.

    Such a file has no version. It spells out every section, and exactly the options of its time.
    """
    if not all(isinstance(values.get(name), dict) for name in _RESOLVED_SECTIONS):
        return False
    return values["execution"].keys() - {"window", "tiles"} == _EXECUTION_OF_FORMAT_1


def load_job(path: str | Path) -> Job:
    """Read and check a job file. Paths in it are relative to it, or else to the current folder."""
    path = Path(path)

    def located(name: str) -> str:
        given = Path(name).expanduser()
        beside = path.parent / given
        return str((given if given.exists() and not beside.exists() else beside).resolve())

    values = read_toml(path)
    for section in (part for name, part in values.items() if as_word(name) == "reservoir"):
        for key in section if isinstance(section, dict) else ():
            if as_word(key) in CIRCUIT_KEYS and isinstance(section[key], str):
                section[key] = located(section[key])
    try:
        if _is_resolved_in_format_1(values):
            job = Job.stored(_without_later_defaults(values))
        else:
            job = Job.parse(values)
        if not isinstance(backend := job.execution.backend, str):
            raise InputError(f"execution.backend should be a name; got {backend!r}")
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    return job.changed(
        data={"file": job.data.file and located(job.data.file)},
        execution={"backend": located(backend) if backend.endswith(".json") else backend},
    )

"""Job files."""

import tomllib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import tomli_w
from pydantic import Field

from ..._effects import Purpose, Use
from ..._sections import as_word
from ...errors import InputError
from ...learning import BY_KIND, CIRCUIT_KEYS, Recipe, execution_of_format_1
from ...reservoirs import Reservoir, check_reservoir, reservoir_kind
from ...sampling import outline_backend
from .data_settings import DataSettings
from .study_settings import Point, StudySettings, checked_sweep, in_words, names_a_file, place_of

_SIZING_KEYS = {"couplings", "file", "hamiltonian"}  # each fixes the number of qubits
_RESOLVED_SECTIONS = ("reservoir", "readout", "execution", "data", "study")
_EXECUTION_OF_FORMAT_1 = {
    *("backend", "shots", "literal", "reset_error", "mitigation", "decoupling", "budget")
}


class Job(Recipe):
    """A model's recipe with its data."""

    data: DataSettings
    study: StudySettings = Field(default_factory=StudySettings)

    @classmethod
    def parse(cls, values: dict[str, Any]) -> Self:
        """Check plain values, which a user has written."""
        return cls.unchecked(values)._keeping(_section(values, "reservoir")).checked()

    def _keeping(self, written: dict[str, Any]) -> Self:
        """In a sweep over kinds each takes its own defaults, except for what the user wrote."""
        sweep = self.study.sweep
        kinds = [reservoir_kind(as_word(kind)) for kind in sweep.get("kind", [])]
        if all(kind.defaults == reservoir_kind(self.reservoir.kind).defaults for kind in kinds):
            return self
        kept = {
            as_word(key): [value]
            for key, value in written.items()
            if as_word(key) in BY_KIND and as_word(key) not in sweep and as_word(value) != "auto"
        }
        return self.changed(study={"sweep": sweep | kept})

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

    def without_effect(self, use: Use) -> dict[str, str]:
        """The chosen settings that do nothing in that use: in a sweep, at none of its points."""
        idle = super().without_effect(use)
        for point in self.study.points if use.purpose == "study" and self.study.sweep else ():
            if not idle:
                break
            there = self.at(point).changed(study={"sweep": {}})
            own = there.use("study")
            also = there.without_effect(own if use.backends else replace(own, find_backends=tuple))
            idle = {name: why for name, why in idle.items() if name in also}
        return idle

    def at(self, point: Point) -> Self:
        """With the values that one point of a sweep gives to its keys."""
        changes: dict[str, Any] = {"reservoir": {}}
        for name, value in point.items():
            section, key = place_of(name)
            (changes.setdefault(section, {}) if section else changes)[key] = value
        if as_word(changes.get("readout", {}).get("kind")) == "linear":
            changes["readout"].pop("degree", None)
        swept, chosen = changes["reservoir"].keys(), self.reservoir.chosen()
        automatic = {*BY_KIND, "qubits"} - chosen if "kind" in swept else set()
        automatic |= {"qubits"} if swept & _SIZING_KEYS else set()
        changes["reservoir"] = dict.fromkeys(automatic, "auto") | changes["reservoir"]
        try:
            return self.changed(**changes)
        except InputError as error:
            raise InputError(f"in the sweep, at {in_words(point):.200}: {error}") from None

    def with_reservoir(self, reservoir: Reservoir) -> Self:
        """With a reservoir object in place of one that is drawn. Free parameters are searched."""
        check_reservoir(reservoir)
        kept = self.reservoir.chosen() - reservoir.agrees_with(self.reservoir)
        section = self.reservoir.model_dump(include=kept) | {"given": reservoir}
        return self.changed(reservoir=type(self.reservoir).parse(section))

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
        if "kind" in self.study.sweep:  # so that each kind keeps its own defaults
            values["reservoir"] |= dict.fromkeys(set(BY_KIND) - self.reservoir.chosen(), "auto")
        values["execution"].setdefault("shots", "exact")
        values["study"]["shots"] = [shots or "exact" for shots in self.study.shots]
        return values

    @property
    def term_orders(self) -> list[list[str]]:
        """Each operator's terms, in the product formula's order, which a hash of tables ignores."""
        operators = [self.reservoir.hamiltonian, *(self.reservoir.drives or [])]
        return [list(terms) for terms in operators if terms]

    def to_toml(self) -> str:
        """The resolved job."""
        return tomli_w.dumps(self.to_plain())


def _section(values: dict[str, Any], name: str) -> dict[str, Any]:
    """A table of a job as it was written, in any spelling; empty if there is none."""
    found = (part for key, part in values.items() if as_word(key) == name)
    return next((part for part in found if isinstance(part, dict)), {})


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


def _locate_files(values: dict[str, Any], located: Callable[[str], str]) -> None:
    """Give their full paths to the files that may be read while a job is being checked."""
    reservoir, study = _section(values, "reservoir"), _section(values, "study")
    for key, value in reservoir.items():
        if as_word(key) in CIRCUIT_KEYS and isinstance(value, str):
            reservoir[key] = located(value)
    for key in (key for key in study if as_word(key) == "sweep"):
        study[key] = {
            name: [located(one) if names_a_file(name, one) else one for one in swept]
            for name, swept in checked_sweep(study[key]).items()
        }


def load_job(path: str | Path) -> Job:
    """Read and check a job file. Paths in it are relative to it, or else to the current folder."""
    path = Path(path)

    def located(name: str) -> str:
        given = Path(name).expanduser()
        beside = path.parent / given
        return str((given if given.exists() and not beside.exists() else beside).resolve())

    values = read_toml(path)
    try:
        _locate_files(values, located)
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

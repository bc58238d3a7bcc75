"""A study's figures, and a job's bounds. ``docs/formats.md`` explains each field."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...storage import Record
from ..jobs.setups import Setup


class StudyRow(Record):
    """The means over seeds at one point of a sweep. The key ``NAME_ci`` has each one's margin."""

    qubits: int
    degree: int
    backend: str
    shots: int | None
    train_steps: int
    test_nmse: float
    predicted_nmse: float
    train_risk: float
    gap: float
    certificate: float

    @property
    def variant(self) -> tuple[int, int, str]:
        """What the reservoir and the window were chosen for."""
        return self.qubits, self.degree, self.backend


class StudyResult(Record):
    """What a study's ``result.json`` holds."""

    test_nmse: float
    baselines: dict[str, float]
    rows: list[StudyRow]
    certificate: dict[str, Any]
    bounds: dict[str, Any]
    eigentasks: dict[str, Any]
    diagnostics: dict[str, Any]
    engine: str
    shots: int | None
    window: int | None
    seeds: int
    loss: str
    notes: list[str]
    versions: dict[str, str]

    @property
    def own_rows(self) -> list[StudyRow]:
        """The rows for the job's own qubits, degree and backend, which come first."""
        return [row for row in self.rows if row.variant == self.rows[0].variant]


class JobBounds(Record):
    """The bounds on a job's gap in risk; None where one does not hold."""

    ideal: float | None
    with_shots: float | None
    vacuous: bool
    as_printed: float | None
    form: str
    loss: str
    delta: float
    train_steps: int
    details: dict[str, dict[str, Any]]
    summary: dict[str, str]
    gap: float | None = None
    steps_needed: int | None = None


@dataclass(frozen=True, eq=False)
class Study:
    """A finished study. ``result`` is what ``result.json`` holds."""

    setup: Setup
    result: StudyResult

    @property
    def table(self) -> pd.DataFrame:
        """The rows, averaged over seeds; infinitely many shots are ``inf``."""
        table = pd.DataFrame(self.result.rows)
        return table.assign(shots=table["shots"].astype(float).fillna(math.inf))

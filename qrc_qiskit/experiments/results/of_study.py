"""A study's figures, and a job's bounds. ``docs/formats.md`` explains each field."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import pandas as pd

from ...bounds import Certificate
from ...storage import Record
from ..jobs.setups import Setup

PAPER_COLUMNS = ["paper_bound", "paper_gap", "paper_ideal_gap", "printed_gap"]


class StudyRow(Record):
    """The means over seeds at one point of a sweep. The key ``NAME_ci`` has each one's margin.

    The keys before ``shots`` name the variant. A bound that does not hold is NaN or None.
    """

    qubits: int
    degree: int
    backend: str
    shots: int | None
    train_steps: int
    test_nmse: float
    predicted_nmse: float
    train_risk: float
    test_risk: float
    gap: float
    risk_bound: float | None = None
    ideal_bound: float | None = None
    shot_bound: float | None = None
    training_bound: float | None = None
    paper_bound: float | None = None

    @property
    def variant(self) -> dict[str, Any]:
        """Its qubits, degree and backend, and the value of each swept key."""
        return {key: self[key] for key in variant_keys(self)}


def variant_keys(columns: Iterable[str]) -> list[str]:
    """Those of a study's columns that tell its variants apart."""
    return list(takewhile(lambda name: name != "shots", columns))


def varying_keys(table: pd.DataFrame) -> list[str]:
    """Those of them that have several values in a table."""
    return [key for key in variant_keys(table) if table[key].nunique(dropna=False) > 1]


def as_table(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """A study's rows, with ``inf`` for infinitely many shots and NaN for a missing figure."""
    table = pd.DataFrame(rows)
    table = table.astype(dict.fromkeys(table.columns[table.isna().all()], float))
    return table.assign(shots=table["shots"].astype(float).fillna(math.inf))


class StudyResult(Record):
    """What a study's ``result.json`` holds. An earlier one may lack a field with a default."""

    test_nmse: float
    baselines: dict[str, float]
    rows: list[StudyRow]
    variant: dict[str, Any] | None = None
    swept: Sequence[str] = ()
    certificate: Certificate
    bounds: dict[str, Any]
    eigentasks: dict[str, Any]
    diagnostics: dict[str, Any]
    engine: str
    shots: int | None
    window: int | None
    seeds: int
    reservoir_seeds: int = 1
    loss: str
    notes: list[str]
    versions: dict[str, str]

    @property
    def own_rows(self) -> list[StudyRow]:
        """The rows of the leading ``variant``, which the summary and the diagnostics describe."""
        leading = self.variant or self.rows[0].variant
        return [row for row in self.rows if row.variant == leading]

    @property
    def readouts(self) -> int:
        """How many a row is the mean of."""
        return self.seeds * self.reservoir_seeds

    @property
    def headline(self) -> StudyRow:
        """That variant's row at the job's shots and the longest training."""
        return [row for row in self.own_rows if row.shots == self.shots][-1]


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
    """A finished study.

    Attributes:
        setup: That of the leading variant.
        result: What ``result.json`` holds.
        seeds: A row for each seed, as in ``study-seeds.csv``. None for an earlier release's study.
    """

    setup: Setup
    result: StudyResult
    seeds: pd.DataFrame | None = None

    @property
    def table(self) -> pd.DataFrame:
        """The rows, averaged over seeds; infinitely many shots are ``inf``."""
        return as_table(self.result.rows)

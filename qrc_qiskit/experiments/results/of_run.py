"""A run's figures. ``docs/formats.md`` explains each field."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...bounds import Certificate
from ...learning import Comparison, Model, Outlook
from ...sampling import Measurement
from ...storage import Record
from ..jobs.setups import Setup
from ..jobs.timelines import future_times
from .tables import series_table

Interval = tuple[float, float]


class Rung(Record):
    """One level of the error budget, with the change in the Z's from the level before."""

    rung: str
    test_nmse: float
    z_rms_change: float | None
    z_rms_resolution: float | None = None


class ClosedLoop(Record):
    """The scores of a forecast. Each list runs over the steps ahead; None marks an untested one."""

    nmse: list[float]
    nmse_interval: list[Interval | None]
    rmse: list[list[float] | None]
    unshrunk_nmse: list[float]
    trust: list[float]
    rule: list[str]
    baselines: dict[str, list[float]]
    comparisons: dict[str, list[Comparison]] | None = None
    coverage: list[float]
    interval: float
    intervals_failed: bool = False


class RunResult(Record):
    """What ``result.json`` holds. A run of an earlier release may lack a field with a default."""

    test_nmse: float
    test_nmse_interval: Interval | None = None
    test_rmse: dict[str, float]
    test_mae: dict[str, float]
    certificate: Certificate | None = None
    baselines: dict[str, float]
    controls: dict[str, float]
    nmse_intervals: dict[str, Interval] | None = None
    comparisons: dict[str, Comparison] | None = None
    error_budget: list[Rung]
    backend: str
    engine: str
    shots: int | None
    training_shots: int | None
    window: int | None
    warmup: int
    trotter_steps: int | None
    qubits: int
    degree: int
    features: int
    ridge: float
    steps: dict[str, int]
    nonlinear_share: float | None = None
    linear_in_inputs: bool | None
    clipped_inputs: int
    missing_values: int
    notes: list[str]
    versions: dict[str, str]
    transform: str | None = None
    period: int | None = None
    trust: float = 1.0
    rule: str = "persistence"
    unshrunk_test_nmse: float | None = None
    closed_loop: ClosedLoop | None = None
    tiles: list[dict[str, Any]] | None = None
    hardware_jobs: Sequence[dict[str, Any]] = ()

    @property
    def own_nmse(self) -> float:
        """The reservoir's score before a forecast is shrunk toward a naive rule."""
        return self.test_nmse if self.unshrunk_test_nmse is None else self.unshrunk_test_nmse


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run. ``result`` is its ``result.json``; ``predictions`` cover every step."""

    setup: Setup
    measured: Sequence[Measurement]
    model: Model
    predictions: np.ndarray
    outlook: Outlook | None
    result: RunResult

    def forecast_table(self) -> pd.DataFrame:
        """The values after the series' end, with their times and intervals."""
        ahead, source = self.outlook, self.setup.source
        assert ahead is not None
        parts = {"forecast": ahead.values, "lower": ahead.lower, "upper": ahead.upper}
        return series_table(future_times(source.times, len(ahead.values)), source.targets, **parts)

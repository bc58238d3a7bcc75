"""Ways to pose "predict the next value" so that a trend does not saturate a bounded input."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from .naive import NaiveRule


class Form(NamedTuple):
    """What the reservoir reads and what the readout predicts: a level, a difference or a growth.

    A difference or a growth is taken from the row before or, if ``is_seasonal``, from a
    seasonal-naive forecast.
    """

    reads: str
    predicts: str
    is_seasonal: bool = False


FRAMINGS = {
    "level": Form("level", "level"),
    "change": Form("level", "difference"),
    "difference": Form("difference", "difference"),
    "growth": Form("growth", "growth"),
    "seasonal": Form("difference", "difference", is_seasonal=True),
    "seasonal_growth": Form("growth", "growth", is_seasonal=True),
}


def _step(kind: str, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    if kind == "level":
        return after
    if kind == "difference":
        return after - before
    # Growth is chosen for series that have been positive. One that stops being so sits still.
    defined = (before > 0) & ~(after <= 0)
    return np.log(np.where(defined, after, 1) / np.where(defined, before, 1))


@dataclass(frozen=True)
class Framing:
    """Forecasts the first ``outputs`` columns of a series from all of them.

    Attributes:
        name: A key of ``FRAMINGS``.
        outputs: How many columns are forecast.
        trust: The readout's share in the forecast. The naive ``rule`` has the rest.
        base: The forecast from which a difference or a growth is taken.
        rule: What the forecast leans on where the readout is not trusted.
        lowest: Each output's smallest value in training, which sets its :meth:`floor`.
        gap_period: The period by which gaps are filled; see :func:`carried_forward`.
    """

    name: str
    outputs: int
    trust: float = 1.0
    base: NaiveRule = field(default_factory=NaiveRule)
    rule: NaiveRule = field(default_factory=NaiveRule)
    lowest: tuple[float, ...] | None = None
    gap_period: int = 1

    @property
    def form(self) -> Form:
        """What is read and what is predicted."""
        return FRAMINGS[self.name]

    @property
    def lookback(self) -> int:
        """How many rows a forecast needs besides those that the reservoir reads."""
        return max(self.base.lookback, self.rule.lookback)

    @property
    def without_floor(self) -> Framing:
        """For use inside a closed loop, where a floor would feed back changes that never occur."""
        return replace(self, lowest=None)

    def _base_after(self, series: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.base.paths(series, rows, 1)[:, 0]

    def inputs(self, series: np.ndarray) -> np.ndarray:
        """What the reservoir reads at each step of a series without gaps."""
        period = self.base.period  # the first one has nothing to differ from
        expected = self._base_after(series, np.arange(period - 1, len(series) - 1))
        return self.reading(np.concatenate([series[:period], expected]), series)

    def reading(self, expected: np.ndarray, values: np.ndarray) -> np.ndarray:
        """What the reservoir reads when ``values`` come where the base has ``expected`` others."""
        return _step(self.form.reads, expected, values)

    def targets(self, series: np.ndarray, following: np.ndarray) -> np.ndarray:
        """What the readout should give when ``following`` comes next; NaN in a first season."""
        rows = np.arange(len(series))
        expected = self._base_after(series[:, : self.outputs], rows)
        unknown = (rows < self.base.period)[:, None] & self.form.is_seasonal
        return np.where(unknown, np.nan, _step(self.form.predicts, expected, following))

    def floor(self, now: np.ndarray, steps: int = 1) -> np.ndarray:
        """The least forecast after the values ``now``, as ``(origins, steps, outputs)``.

        A series that has never been negative, such as a count, is not forecast to become so. Below
        its lowest value it halves at most in a step, so a positive series stays positive.
        """
        lowest = np.minimum(now, -1.0 if self.lowest is None else self.lowest)[:, None]
        return np.where(lowest >= 0, lowest * 0.5 ** np.arange(1, steps + 1)[:, None], -np.inf)

    def forecast(self, series: np.ndarray, rows: np.ndarray, readings: np.ndarray) -> np.ndarray:
        """The values after ``rows`` of a series without gaps, from the readout's outputs there."""
        series = series[:, : self.outputs]
        expected, naive = self._base_after(series, rows), self.rule.paths(series, rows, 1)[:, 0]
        return self.combined(readings, expected, naive, series[rows])

    def combined(
        self, readings: np.ndarray, expected: np.ndarray, naive: np.ndarray, now: np.ndarray
    ) -> np.ndarray:
        """The values after ``now``, where the base has ``expected`` and the rule ``naive`` ones."""
        if self.form.predicts == "growth":
            change = expected * np.expm1(readings.clip(-50, 50))
        else:
            change = readings if self.form.predicts == "difference" else readings - expected
        leaning = expected if self.trust == 1 else naive + self.trust * (expected - naive)
        return np.maximum(leaning + self.trust * change, self.floor(now)[:, 0])


def memory_of(window: int, framing: Framing | None) -> int:
    """How many of the latest values can affect a prediction whose features read ``window`` rows."""
    return window + (framing.lookback if framing else 1)

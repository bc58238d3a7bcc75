"""Ways to pose "predict the next value" so that a trend does not saturate a bounded input."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError

# Name: (what the reservoir reads, what the readout predicts).
FRAMINGS = {
    "level": ("level", "level"),
    "change": ("level", "difference"),
    "difference": ("difference", "difference"),
    "growth": ("growth", "growth"),
}


def carried_forward(values: np.ndarray) -> np.ndarray:
    """Fill each gap with the last value before it."""
    known = ~np.isnan(values)
    if known.all():
        return values
    if not known[0].all():
        raise InputError(
            "the first row has a missing value, and nothing before it to carry forward"
        )
    latest = np.maximum.accumulate(np.where(known, np.arange(len(values))[:, None], 0))
    return np.take_along_axis(values, latest, axis=0)


@dataclass(frozen=True)
class Framing:
    """Forecasts the first ``outputs`` columns of a series from all of them.

    ``trust`` is the readout's share in the forecast; persistence has the rest.
    """

    name: str
    outputs: int
    trust: float = 1.0

    def _step(self, kind: str, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        if kind == "level":
            return after
        if kind == "difference":
            return after - before
        # Growth is chosen for series that have been positive. One that stops being so sits still.
        defined = (before > 0) & ~(after <= 0)
        return np.log(np.where(defined, after, 1) / np.where(defined, before, 1))

    def inputs(self, series: np.ndarray) -> np.ndarray:
        """What the reservoir reads at each step of a series without gaps."""
        before = np.concatenate([series[:1], series[:-1]])
        return self._step(FRAMINGS[self.name][0], before, series)

    def targets(self, series: np.ndarray, following: np.ndarray) -> np.ndarray:
        """What the readout should give, when ``following`` comes next."""
        return self._step(FRAMINGS[self.name][1], series[:, : self.outputs], following)

    def forecast(self, series: np.ndarray, readings: np.ndarray) -> np.ndarray:
        """The next values, from each step's current ones and the readout's."""
        now, kind = series[:, : self.outputs], FRAMINGS[self.name][1]
        if kind == "growth":
            return now + self.trust * now * np.expm1(readings.clip(-50, 50))
        return now + self.trust * (readings if kind == "difference" else readings - now)

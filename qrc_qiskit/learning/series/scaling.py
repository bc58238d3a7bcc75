"""Mapping inputs onto the range that a reservoir takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Scaler:
    """Maps each column's ``[low, high]`` onto ``domain``, and clips what lies outside."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    domain: tuple[float, ...] = (0.0, 1.0)

    @classmethod
    def fit(cls, inputs: np.ndarray, domain: tuple[float, float], limits: Any = None) -> Scaler:
        """Take the ``limits`` if they are known, and otherwise each column's extremes."""
        if limits is None:
            low, high = inputs.min(axis=0), inputs.max(axis=0)
        else:
            low, high = (np.full(inputs.shape[1], float(end)) for end in limits)
        flat = 0.5 * (low == high)
        return cls(tuple((low - flat).tolist()), tuple((high + flat).tolist()), domain)

    def relative(self, inputs: np.ndarray) -> np.ndarray:
        """Onto [0, 1], without clipping."""
        return (inputs - self.low) / np.subtract(self.high, self.low)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        first, last = self.domain
        return (first + (last - first) * self.relative(inputs)).clip(first, last)

    def clipped(self, inputs: np.ndarray) -> int:
        """How many inputs lie outside the range."""
        return int(((inputs < self.low) | (inputs > self.high)).sum())

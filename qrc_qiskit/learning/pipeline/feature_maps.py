"""What turns inputs into features. The reservoir, each baseline and each control is such a map."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..readouts.features import lagged, products
from ..series.scaling import Scaler


class FeatureMap(ABC):
    """A function from a series to the features after each of its rows. It takes the user's units.

    Attributes:
        scaler: The range of the inputs in training.
        window: How many of the latest inputs :meth:`following` reads.
    """

    scaler: Scaler
    window: int

    @abstractmethod
    def __call__(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The features after ``rows`` of the inputs."""

    def following(self, features: Any, recent: np.ndarray, step: int) -> np.ndarray:
        """The next features of several closed loops, from their last ones and their latest inputs.

        ``recent`` is ``(loops, rows, columns)``, and the loops have taken ``step`` steps.
        """
        # The loops lie end to end. The rows before them are never read: they move the row numbers,
        # which key the shots, so that each step gets fresh ones. A short history has no room.
        length = recent.shape[1]
        unread = step if length == self.window else 0
        inputs = np.pad(recent.reshape(-1, recent.shape[2]), ((unread, 0), (0, 0)), mode="edge")
        return self(inputs, np.arange(unread + length - 1, len(inputs), length))


@dataclass(frozen=True, eq=False)
class Lags(FeatureMap):
    """The monomials of the last ``window`` inputs, which are scaled but not clipped."""

    scaler: Scaler
    window: int
    degree: int

    def __call__(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        recent = lagged(2 * self.scaler.relative(inputs) - 1, rows, self.window)
        return products(recent, self.degree)[:, 1:]

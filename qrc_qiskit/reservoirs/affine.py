"""The risk-bound paper's family, whose step is affine in an input from [0, 1]."""

import numpy as np

from .base import Reservoir


def input_angles(inputs: np.ndarray) -> np.ndarray:
    """The RY angles that leave a qubit in 0 with probability ``inputs``."""
    return 2 * np.arccos(np.sqrt(inputs))


class AffineReservoir(Reservoir):
    """The step ``(1 - alpha) (v T0 + (1 - v) T1) + alpha sigma``, for one input v at a time."""

    is_affine = True
    columns = None

    @property
    def angle_names(self) -> list[str]:
        return ["2*acos(sqrt(v))"]

    def angles(self, inputs: np.ndarray) -> np.ndarray:
        return input_angles(inputs)[:, None]

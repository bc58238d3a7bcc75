"""The paper's assumptions on the data and the loss, with constants for known processes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._checks import one_of, real
from ..data import AR_COEFFICIENT, parse_task
from ..errors import InputError
from .statement import Hypothesis

# NARMA2 stays between its fixed points for u = 0 and u = 1/2. Its slopes are largest at the top.
NARMA2_RANGE = ((0.6 - math.sqrt(0.2)) / 0.8, (0.6 - math.sqrt(0.08)) / 0.8)
_NARMA2_DECAY = float(np.roots([1, -0.4 - 0.4 * NARMA2_RANGE[1], -0.4 * NARMA2_RANGE[1]]).max())
_GIVEN = Hypothesis("the data follow the given processes", "assumed")
_MEMORYLESS = 0.01  # the weights must be positive, though only the first is used


@dataclass(frozen=True)
class Loss:
    """``"absolute"``, ``"huber"`` with its ``threshold``, or ``"hinge"`` for labels of -1 and 1."""

    name: str = "absolute"
    threshold: float = 1.0

    def __post_init__(self) -> None:
        one_of("loss", self.name, ("absolute", "huber", "hinge"))
        real("threshold", self.threshold, 0, strict=True)

    @property
    def lipschitz(self) -> float:
        """L_l."""
        return self.threshold if self.name == "huber" else 1.0

    def slope_within(self, error: float) -> float:
        """The Lipschitz constant on errors of at most this size."""
        return min(self.threshold, error) if self.name == "huber" else 1.0

    def __call__(self, predictions: np.ndarray | float, targets: np.ndarray | float) -> np.ndarray:
        if self.name == "hinge":
            if not np.isin(targets, (-1, 1)).all():
                raise InputError("the hinge loss needs targets of -1 and 1")
            return np.maximum(0, 1 - np.multiply(predictions, targets))
        error = np.abs(np.subtract(predictions, targets))
        inner = np.minimum(error, self.threshold)
        return error if self.name == "absolute" else inner * (error - inner / 2)


@dataclass(frozen=True)
class Process:
    """A function of i.i.d. innovations whose slope in the j-th last is at most ``L decay**j``."""

    lipschitz: float
    decay: float

    def __post_init__(self) -> None:
        real("lipschitz", self.lipschitz, 0)
        real("decay", self.decay, 0, 1, strict=True)

    @classmethod
    def iid(cls, scale: float = 1.0) -> Process:
        """``scale`` times the innovation."""
        return cls(abs(scale), _MEMORYLESS)

    @classmethod
    def ar1(cls, coefficient: float, scale: float = 1.0) -> Process:
        """``x[t] = coefficient x[t-1] + scale xi[t]``."""
        return cls(
            abs(scale), max(abs(real("coefficient", coefficient, -1, 1, strict=True)), _MEMORYLESS)
        )

    @classmethod
    def moving_average(cls, coefficients: Sequence[float]) -> Process:
        """``x[t] = sum_j coefficients[j] xi[t-j]``, or any function with these largest slopes."""
        decay = math.exp(-1 / max(len(coefficients) - 1, 0.25))
        return cls(max(abs(slope) / decay**lag for lag, slope in enumerate(coefficients)), decay)

    @classmethod
    def narma2(cls) -> Process:
        """NARMA2's output, for innovations ``2 u`` in an interval of length 1."""
        return cls(1.8 * 0.5**2 / 2, _NARMA2_DECAY)

    @property
    def total_slope(self) -> float:
        """L times the sum of the weights."""
        return self.lipschitz / (1 - self.decay)


@dataclass(frozen=True)
class DataModel:
    """Assumptions A^IO.

    Attributes:
        inputs: The reservoir's input v.
        innovation_bound, innovation_mean: M_xi, and the mean of ``|xi|``.
        target_range: Limits of the targets; they give ``E|loss(0, Y)|`` unless ``zero_loss`` does.
        input_range, unscaled_range: Limits of v, and of the data that was mapped onto it.
    """

    inputs: Process
    targets: Process
    innovation_bound: float = 0.5
    innovation_mean: float = 0.25
    target_range: tuple[float, float] = (0.0, 1.0)
    zero_loss: float | None = None
    hypothesis: Hypothesis = _GIVEN
    input_range: tuple[float, float] | None = None
    unscaled_range: tuple[float, float] | None = None

    def loss_at_zero(self, loss: Loss) -> float:
        """An upper bound on ``E|loss(0, Y)|``."""
        if self.zero_loss is not None:
            return self.zero_loss
        return float(loss(0.0, np.array(self.target_range)).max())

    def trivial_risk(self, loss: Loss) -> float:
        """A risk that some constant predictor is sure to reach."""
        ends = np.array(self.target_range)
        return min(self.loss_at_zero(loss), float(loss(ends.mean(), ends).max()))


def task_model(task: str, input_range: tuple[float, float] = (0.0, 1.0)) -> DataModel | None:
    """The constants of a generated task whose inputs are mapped onto ``input_range``, if known."""
    (family, order), width = parse_task(task), input_range[1] - input_range[0]
    known = Hypothesis(f"{task} is a Lipschitz function of bounded i.i.d. innovations", "verified")
    inputs, limits, mean = Process.iid(width), (0.0, 1.0), 0.25
    if (family, order) == ("narma", 2):
        targets, limits = Process.narma2(), NARMA2_RANGE
    elif family == "delay":
        targets = Process.moving_average([0] * order + [1])
    elif family == "parity":
        targets, mean = Process.moving_average([1] * order), 0.5
    elif family in ("ar1", "ma"):
        targets = Process.ar1(AR_COEFFICIENT, 1 - AR_COEFFICIENT)
        if family == "ma":
            targets = Process.moving_average([1 / (order + 1)] * (order + 1))
        # The input is the target one step late, so its slopes are shifted by one lag.
        inputs = Process(width * targets.lipschitz / targets.decay, targets.decay)
    else:
        return None
    unscaled = (0.0, 0.5 if family == "narma" else 1.0)
    return DataModel(inputs, targets, 0.5, mean, limits, None, known, input_range, unscaled)

"""The shot planner's answers. Each carries its range, and prints only what the pilot can tell."""

from dataclasses import dataclass

_RESOLVED_ERROR = 1.5  # the widest ratio of a range's ends at which its estimate is shown
_RESOLVED_SHOTS = 4
_LARGER_PILOT = "A pilot with more shots or steps would tell more"


@dataclass(frozen=True)
class Prediction:
    """An expected NMSE on fresh data. ``low`` and ``high`` lie about two standard errors away."""

    nmse: float
    low: float
    high: float

    @property
    def is_resolved(self) -> bool:
        """Whether the range is narrow enough for the estimate to be quoted."""
        return self.high <= _RESOLVED_ERROR * self.low

    def __str__(self) -> str:
        if self.low == self.high:  # the whole range lies at the error of a constant readout
            return f"about {self.nmse:.3g}"
        if self.is_resolved:
            return f"about {self.nmse:.3g} ({self.low:.3g} to {self.high:.3g})"
        if self.low < self.high / 10:
            return f"at most {self.high:.2g}"
        return f"between {self.low:.2g} and {self.high:.2g}"


@dataclass(frozen=True)
class ShotsNeeded:
    """The shots per step for an expected NMSE of ``goal``.

    Attributes:
        best: The prediction for the most shots that can be taken.
        shots: The estimate; None if the estimated error stays above the goal.
        fewest: Fewer will not do; None if no number will.
        most: So many will do; None if the pilot cannot promise that any number will.
    """

    goal: float
    best: Prediction
    shots: int | None
    fewest: int | None
    most: int | None

    @property
    def is_resolved(self) -> bool:
        """Whether the range is narrow enough for the estimate to be quoted."""
        return bool(self.fewest and self.most and self.most <= _RESOLVED_SHOTS * self.fewest)

    def __str__(self) -> str:
        goal = f"expected NMSE of {self.goal:g}"
        best = f"without shot noise it is {self.best}"
        if self.fewest is None:
            return (
                f"With these training steps, no number of shots is predicted to reach an {goal}: "
                f"{best}."
            )
        if self.most is None:
            return (
                f"The pilot is too small to tell whether an {goal} can be reached: {best}. It "
                f"would need at least {self.fewest:,} shots. {_LARGER_PILOT}."
            )
        span = f"{self.fewest:,} to {self.most:,}"
        if self.is_resolved:
            return f"An {goal} needs about {self.shots:,} shots ({span})."
        return f"An {goal} needs {span} shots. {_LARGER_PILOT}."


@dataclass(frozen=True)
class Allocation:
    """How to spend QPU time, and the NMSE that is predicted for it, with its range."""

    steps: int
    shots: int
    nmse: float
    low: float
    high: float

    @property
    def prediction(self) -> Prediction:
        """The predicted error."""
        return Prediction(self.nmse, self.low, self.high)

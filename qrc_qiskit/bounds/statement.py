"""A bound, with what it rests on."""

from dataclasses import dataclass, field
from typing import Any, Literal

FORMS = ("sharp", "corrected", "printed")
Status = Literal["verified", "assumed", "violated"]


@dataclass(frozen=True)
class Hypothesis:
    """A condition of a theorem, and whether it holds here."""

    statement: str
    status: Status


def checked(statement: str, holds: bool) -> Hypothesis:
    """A hypothesis that was tested."""
    return Hypothesis(statement, "verified" if holds else "violated")


@dataclass(frozen=True)
class Bound:
    """An upper bound that is the sum of its ``terms``.

    Attributes:
        trivial: A risk that a constant predictor is sure to reach.
        as_printed: For the printed form, the paper's number, whether or not it is a bound.
    """

    terms: dict[str, float]
    hypotheses: tuple[Hypothesis, ...]
    trivial: float
    constants: dict[str, float] = field(default_factory=dict)
    as_printed: float | None = None

    def __post_init__(self) -> None:
        if self.violations and self.as_printed is None:
            self.__dict__.update(terms={}, constants={})

    @property
    def violations(self) -> list[str]:
        """The hypotheses that fail."""
        return [one.statement for one in self.hypotheses if one.status == "violated"]

    @property
    def value(self) -> float | None:
        """The bound, or None if a hypothesis is violated."""
        return None if self.violations else sum(self.terms.values())

    @property
    def vacuous(self) -> bool:
        """Whether it says nothing: there is no bound, or it is above the trivial risk."""
        return self.value is None or self.value >= self.trivial

    def to_dict(self) -> dict[str, Any]:
        """Plain values."""
        return {"value": self.value, "vacuous": self.vacuous, **vars(self)}

    def __str__(self) -> str:
        if self.value is None:
            return f"none, since this hypothesis fails: {'; '.join(self.violations)}"
        verdict = f" (vacuous: a constant's risk is at most {self.trivial:.3g})" * self.vacuous
        return f"{self.value:.4g}{verdict}"

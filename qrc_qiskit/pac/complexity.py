"""How many examples are necessary, and how many suffice."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from .._checks import real
from .._long_work import expect, long_work
from ..errors import InputError, LimitError
from .concepts import ConceptClass
from .distances import rate
from .learners import make_learner
from .rates import Witness

_CHERNOFF_BOUND = "Theorem 1, equation (55)"


def discrimination_floor(delta: float) -> float:
    """``ln(1 / (4 delta (1 - delta)))``: copies times ``-ln(fidelity)`` must reach it."""
    return -math.log(4 * delta * (1 - delta))


def checked_goal(epsilon: float, delta: float) -> tuple[float, float]:
    """An error and a chance of failure, both between 0 and 1/2."""
    return real("epsilon", epsilon, 1e-12, 0.5, strict=True), real(
        "delta", delta, 0, 0.5, strict=True
    )


@contextmanager
def unless_past_a_limit(name: str, left_out: dict[str, str]) -> Iterator[None]:
    """Compute a quantity in this block; if it is past a limit, note why under its ``name``."""
    try:
        yield
    except LimitError as limit:
        left_out[name] = str(limit)


@dataclass(frozen=True)
class SampleComplexity:
    """Lower and upper bounds by their source, for one copy of each example.

    Attributes:
        with_copies: (copies of each example, examples) that suffice by Proposition 8.
        obstacle: If the class is unlearnable, two concepts whose examples are the same state.
        left_out: Each bound that is past a limit of size, with the reason; also ``"obstacle"``,
            if none could be looked for. The other bounds hold all the same.
    """

    epsilon: float
    delta: float
    lower: dict[str, float]
    upper: dict[str, int]
    with_copies: tuple[int, int] | None
    obstacle: Witness | None = None
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def learnable(self) -> bool | None:
        """None if neither a learner nor an obstacle is known."""
        return False if self.obstacle else True if self.upper else None

    @property
    def necessary(self) -> float:
        """The largest lower bound, rounded up; infinite for an unlearnable class."""
        largest = max(self.lower.values(), default=0)
        return largest if math.isinf(largest) else math.ceil(largest - 1e-9)

    @property
    def sufficient(self) -> int | None:
        """The smallest upper bound."""
        return min(self.upper.values(), default=None)

    def to_dict(self) -> dict[str, Any]:
        """The fields. One that was left out is absent, since None would say that none exists."""
        return {name: value for name, value in vars(self).items() if name not in self.left_out}

    def __str__(self) -> str:
        lines = [f"For epsilon = {self.epsilon:g} and delta = {self.delta:g}:"]
        if self.obstacle:
            pairs = zip(self.obstacle.concepts, self.obstacle.distributions, strict=True)
            shown = " and ".join(f"{c.tolist()} under {d.round(4).tolist()}" for c, d in pairs)
            lines.append(f"  unlearnable from single copies: {shown} give the same example state")
        else:
            source = f", by {max(self.lower, key=self.lower.__getitem__)}" if self.lower else ""
            lines.append(f"  necessary: {self.necessary:,} examples{source}")
            best = min(self.upper, key=self.upper.__getitem__, default=None)
            known = (
                f"{self.upper[best]:,} examples, by {best}" if best else "unknown for single copies"
            )
            lines.append(f"  sufficient: {known}")
        if self.with_copies and self.with_copies[0] > 1:
            lines.append(
                "  with {:,} copies of each, {:,} examples suffice, by Proposition 8".format(
                    *self.with_copies
                )
            )
        if _CHERNOFF_BOUND in self.left_out:
            reason = self.left_out[_CHERNOFF_BOUND]
            lines.append(f"  left out: {_CHERNOFF_BOUND}, by which more may be necessary; {reason}")
        if reason := self.left_out.get("obstacle", ""):
            lines.append(f"  left out: whether it is unlearnable from single copies; {reason}")
        return "\n".join(lines)


@long_work()
def sample_complexity(
    concepts: ConceptClass, epsilon: float = 0.1, delta: float = 0.05
) -> SampleComplexity:
    """The examples for an error of at most ``epsilon`` with probability ``1 - delta``.

    Args:
        concepts: The class to be learnt.
        epsilon: The error to stay within, below 1/2.
        delta: The chance of failing to, below 1/2.

    Returns:
        Every bound that can be computed. Its ``left_out`` names those that are past a limit.

    Raises:
        InputError: If epsilon or delta is out of range.
    """
    epsilon, delta = checked_goal(epsilon, delta)
    labels, floor = concepts.concepts, discrimination_floor(delta)
    if len(labels) == 1:
        return SampleComplexity(epsilon, delta, {}, {"there being one concept": 0}, None)
    expect(concepts.comparison_cost(chernoff=epsilon < 1 / 3))
    lower, upper, obstacle = {}, {}, None
    left_out: dict[str, str] = {}
    # A hypothesis within epsilon of one of two identical-looking concepts is far from the other.
    with unless_past_a_limit("obstacle", left_out):
        obstacle = concepts.indistinguishable(min(1.0, 3 * epsilon * (1 + 1e-9)))
    if obstacle:
        lower["Theorem 1"] = math.inf
    elif epsilon < 1 / 3:
        with unless_past_a_limit(_CHERNOFF_BOUND, left_out):
            lower[_CHERNOFF_BOUND] = floor / (2 * max(concepts.chernoff_rate(3 * epsilon), 1e-10))
    if (fidelity := concepts.max_opposite_fidelity) is not None:
        lower["Proposition 1, equation (41)"] = floor / rate(fidelity)
    if len(labels) > 2 or (labels[0] == labels[1]).any():
        lower["the chance of never drawing a disagreement"] = math.log(2 * delta) / math.log1p(
            -epsilon
        )
    sources = {"unambiguous": "Theorem 2", "helstrom": "Proposition 2", "appendix_d": "Appendix D"}
    for name, source in sources.items():
        with suppress(InputError):  # each learner refuses the classes that it does not fit
            upper[source] = make_learner(name, concepts).guarantee(epsilon, delta)
    copies = concepts.copies_needed
    return SampleComplexity(
        epsilon,
        delta,
        lower,
        upper,
        (copies, concepts.examples_sufficient(epsilon, delta, copies)),
        obstacle,
        left_out,
    )

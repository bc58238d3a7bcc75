"""How many examples are necessary, and how many suffice."""

import math
from contextlib import suppress
from dataclasses import dataclass

from .._checks import real
from ..errors import InputError
from .concepts import ConceptClass
from .distances import rate
from .learners import make_learner
from .rates import Witness


def discrimination_floor(delta: float) -> float:
    """``ln(1 / (4 delta (1 - delta)))``: copies times ``-ln(fidelity)`` must reach it."""
    return -math.log(4 * delta * (1 - delta))


@dataclass(frozen=True)
class SampleComplexity:
    """Lower and upper bounds by their source, for one copy of each example.

    Attributes:
        with_copies: (copies of each example, examples) that suffice by Proposition 8.
        obstacle: If the class is unlearnable, two concepts whose examples are the same state.
    """

    epsilon: float
    delta: float
    lower: dict[str, float]
    upper: dict[str, int]
    with_copies: tuple[int, int] | None
    obstacle: Witness | None = None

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
        return "\n".join(lines)


def sample_complexity(
    concepts: ConceptClass, epsilon: float = 0.1, delta: float = 0.05
) -> SampleComplexity:
    """The examples for an error of at most ``epsilon`` with probability ``1 - delta``."""
    epsilon, delta = (
        real(*pair, 0, 0.5, strict=True) for pair in (("epsilon", epsilon), ("delta", delta))
    )
    labels, floor = concepts.concepts, discrimination_floor(delta)
    if len(labels) == 1:
        return SampleComplexity(epsilon, delta, {}, {"there being one concept": 0}, None)
    lower, upper = {}, {}
    # A hypothesis within epsilon of one of two identical-looking concepts is far from the other.
    obstacle = concepts.indistinguishable(min(1.0, 3 * epsilon * (1 + 1e-9)))
    if obstacle:
        lower["Theorem 1"] = math.inf
    elif epsilon < 1 / 3:
        lower["Theorem 1, equation (55)"] = floor / (
            2 * max(concepts.chernoff_rate(3 * epsilon), 1e-10)
        )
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
    )

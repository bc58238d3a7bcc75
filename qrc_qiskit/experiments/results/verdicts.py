"""Sentences that give a score with its uncertainty, or rank two models only if the data can."""

import math
from collections.abc import Iterable, Sequence

from ...learning import Comparison

BASELINE_NAMES = {
    "persistence": "persistence",
    "seasonal_naive": "seasonal naive with drift",
    "seasonal_mean": "seasonal mean",
    "linear": "linear model on lags",
    "polynomial": "polynomial on lags",
    "esn": "echo state network",
}
MOSTLY = 0.9  # the trust from which a forecast counts as the reservoir's own


def shots_in_words(shots: float | None) -> str:
    """Such as ``1,024 shots``."""
    return "infinitely many shots" if shots in (None, math.inf) else f"{shots:,.0f} shots"


def rounded(factor: float) -> str:
    """Two significant digits, such as ``1.7`` or ``210,000``."""
    return f"{float(f'{factor:.2g}'):,.10g}" if factor < 1e9 else f"{factor:.2g}"


def listed(words: Iterable[str]) -> str:
    """Such as ``a, b and c``."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def is_finite(value: float | None) -> bool:
    """Whether a figure exists. A stored result has None in place of NaN and infinity."""
    return value is not None and math.isfinite(value)


def with_interval(score: float, interval: Sequence[float | None] | None) -> str:
    """Such as ``0.0163 (95% interval 0.0141 to 0.0188)``."""
    if interval is None:
        return f"{score:.4g}"
    if not is_finite(interval[1]):
        return f"{score:.3g} (from too few steps for an interval)"
    return f"{score:.3g} (95% interval {interval[0]:.3g} to {interval[1]:.3g})"


def in_units(errors: dict[str, float]) -> str:
    """Such as ``0.43``, or ``0.43 for 'a' and 12 for 'b'`` if there are several targets."""
    return listed(
        (f"{error:,.0f}" if error >= 1000 else f"{error:.3g}")
        + f" for {name!r}" * (len(errors) > 1)
        for name, error in errors.items()
    )


def ranking(comparison: Comparison) -> int:
    """-1 if the first model is better, 1 if the second is, and 0 if they cannot be told apart."""
    difference, margin = comparison.difference, comparison.margin
    if not is_finite(margin) or abs(difference) <= margin:
        return 0
    return 1 if difference > 0 else -1


def gap(comparison: Comparison) -> str:
    """The size of a paired difference in NMSE with its 95% margin, such as ``0.012 +- 0.003``."""
    difference, margin = abs(comparison.difference), comparison.margin
    return f"{difference:.2g}" + (f" +- {margin:.2g}" if is_finite(margin) and difference else "")


def baseline_list(scores: dict[str, float]) -> str:
    """Each baseline's name and score."""
    return ", ".join(f"{BASELINE_NAMES[name]} {score:.3g}" for name, score in scores.items())


def against_baselines(
    scores: dict[str, float], comparisons: dict[str, Comparison], trust: float = 1.0
) -> str:
    """The baselines' scores, and which of them differ from the reservoir's beyond chance.

    A forecast in which the reservoir has only the share ``trust`` is not credited to it.
    """
    subject = "reservoir" if trust >= MOSTLY else f"forecast ({trust:.0%} reservoir)"
    ranks = {name: ranking(comparisons[name]) for name in sorted(scores, key=scores.__getitem__)}
    better, tied = ([name for name in ranks if ranks[name] == rank] for rank in (1, 0))
    closest = (better or tied or list(ranks))[0]
    size = gap(comparisons[closest])
    if not is_finite(comparisons[closest]["margin"]):
        verdict = f"With so few test steps, these and the {subject} cannot be told apart."
    elif better:
        verdict = f"A classical model is better: {BASELINE_NAMES[closest]}, by {size}."
    elif tied:
        names = listed(BASELINE_NAMES[name] for name in tied)
        verdict = f"The {subject} cannot be told apart from {names}"
        verdict += f" (the difference{' from the first' * (len(tied) > 1)} is {size})."
    else:
        verdict = f"The {subject} beats them all, and the best by {size}."
    return f"{baseline_list(scores)}. {verdict}"

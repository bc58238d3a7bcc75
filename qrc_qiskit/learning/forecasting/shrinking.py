"""Leaning on a naive rule as far as a model's gain over that rule is in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..pipeline.learners import Learner
from ..series.dataset import Dataset
from ..series.framing import Framing
from ..series.naive import NaiveRule, naive_rules, seasonal_rules
from ..series.uncertainty import margin_of_mean
from .backtests import Backtest

_LEAST_STRETCHES = 10  # a short series must still be able to show a plain gain, such as a trend


@dataclass(frozen=True)
class Share:
    """The forecast of one step is ``trust`` parts the model's, and the rest the ``rule``'s."""

    rule: NaiveRule
    trust: float


def by_step[Choice](choices: Sequence[Choice], steps: int) -> list[Choice]:
    """One choice for each step ahead. Past those that the data could decide, the last goes on."""
    return [*choices[:steps], *[choices[-1]] * (steps - len(choices))]


def best_rules(backtest: Backtest, rules: Sequence[NaiveRule]) -> list[NaiveRule]:
    """For each step ahead, the rule with the least squared error; the first wins a tie."""
    units = backtest.dataset.training_spread
    losses = [
        np.nansum(np.square((backtest.naive_paths(rule) - backtest.truth) / units), axis=(0, 2))
        for rule in rules
    ]
    return [rules[index] for index in np.argmin(losses, axis=0)]


def seasonal_base(dataset: Dataset, period: int) -> NaiveRule:
    """The seasonal-naive rule that forecasts the training part best, two seasons ahead.

    Differences from it have lost the trend as well as the season. A reservoir remembers too few
    rows to follow a slowly changing trend by itself.
    """
    rules = [rule for rule in seasonal_rules(period) if rule.drift_steps <= dataset.train_end / 3]
    rows = np.arange(period, dataset.train_end)
    return best_rules(Backtest.over(dataset, rows, min(2 * period, len(rows) // 2)), rules)[-1]


def rule_paths(
    rules: Sequence[NaiveRule], series: np.ndarray, origins: np.ndarray, steps: int
) -> np.ndarray:
    """Forecasts in which each step follows its own rule."""
    paths = {rule: rule.paths(series, origins, steps) for rule in set(rules)}
    return np.stack([paths[rule][:, step] for step, rule in enumerate(by_step(rules, steps))], 1)


def shrunk(
    paths: np.ndarray,
    shares: Sequence[Share],
    framing: Framing,
    series: np.ndarray,
    origins: np.ndarray,
) -> np.ndarray:
    """A model's ``paths`` from ``origins``, mixed with the rules'."""
    steps, series = paths.shape[1], series[:, : framing.outputs]
    naive = rule_paths([share.rule for share in shares], series, origins, steps)
    trust = np.array([share.trust for share in by_step(shares, steps)])
    mixed = naive + trust[:, None] * (paths - naive)
    return np.maximum(mixed, framing.floor(series[origins], steps))


def choose_shares(
    backtest: Backtest, paths: np.ndarray, framing: Framing, period: int | None
) -> list[Share]:
    """For each step ahead, the best naive rule and the model's share beside it.

    On a short, noisy series the best of many models wins the validation by luck. So the rule's
    errors are regressed on how far the model's cross-validated ``paths`` depart from the rule. The
    slope b is the share that would have been best. The model gets nothing until a step at
    which b exceeds the margin m of its 95% interval. There it gets ``b (1 - (m / b)**2)``. At later
    steps it gets b: it has shown its worth, and their errors overlap too much to show it again.
    """
    dataset = backtest.dataset
    rules = best_rules(backtest, naive_rules(period))
    shares = [Share(rule, 0.0) for rule in rules]
    naive = shrunk(paths, shares, framing, dataset.filled, backtest.origins)
    misses, departures = (
        (part - naive) / dataset.training_spread for part in (backtest.truth, paths)
    )
    has_shown_gain = False
    for step, rule in enumerate(rules):
        known = ~np.isnan(misses[:, step, 0])
        missed, departure = misses[known, step], departures[known, step]
        if not known.any():  # a gap follows every origin by so many rows
            shares[step] = shares[step - 1]
        if not departure.any():
            continue
        size = np.square(departure).mean()
        slope = (missed * departure).mean() / size
        if not has_shown_gain:
            residuals = ((missed - slope * departure) * departure).mean(axis=1)
            overlap = min(backtest.overlap(step), len(residuals) // _LEAST_STRETCHES)
            margin = margin_of_mean(residuals, overlap) / size
            has_shown_gain = slope > margin
            slope = slope - margin**2 / slope if has_shown_gain else 0
        shares[step] = Share(rule, float(np.clip(slope, 0, 1)))
    return shares


def with_trust(learner: Learner, period: int | None) -> Framing:
    """The learner's framing, with its share in a forecast of one step."""
    backtest = Backtest.over(learner.dataset, learner.origins, 1)
    (share,) = choose_shares(backtest, learner.paths(backtest.origins, 1), learner.framing, period)
    return replace(learner.framing, trust=share.trust, rule=share.rule)

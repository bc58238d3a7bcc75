"""Forecasts of several steps: scored on the test part, and made past the series' end."""

from dataclasses import dataclass

import numpy as np

from ..pipeline.learners import Learner
from ..pipeline.model import Model
from ..series.naive import NaiveRule
from ..series.repairs import Repairs
from .backtests import MOST_ORIGINS, Backtest
from .forecasters import Forecaster
from .intervals import error_units, errors_needed, first_surprise, half_widths, recent_growth
from .shrinking import Share, by_step, choose_shares, shrunk

_UNSETTLED_ROWS = 5  # a shift of level that has lasted longer is taken to stay


@dataclass(frozen=True, eq=False)
class Calibration:
    """What a learner's cross-validated forecasts, from the rows that it has seen, say about it.

    Attributes:
        learner: The model.
        backtest: Those forecasts' origins and truth.
        shares: How far each step ahead is shrunk toward a naive rule.
        errors: Those of the shrunk forecasts, in the units of :func:`error_units`.
    """

    learner: Learner
    backtest: Backtest
    shares: list[Share]
    errors: np.ndarray

    @classmethod
    def of(
        cls, learner: Learner, horizon: int, level: float, period: int | None, *, shrinks: bool
    ) -> Calibration:
        """Run the forecasts, from enough origins for intervals that hold the share ``level``."""
        framing, most = learner.framing, max(MOST_ORIGINS, 2 * errors_needed(level))
        steps = min(horizon, max(1, len(learner.origins) // 2))
        backtest = Backtest.over(learner.dataset, learner.origins, steps, most)
        paths, shares = learner.paths(backtest.origins, backtest.steps), [Share(NaiveRule(), 1.0)]
        if shrinks:
            shares = choose_shares(backtest, paths, framing, period)
        paths = shrunk(paths, shares, framing, learner.dataset.filled, backtest.origins)
        errors = (backtest.truth - paths) / error_units(framing, paths)
        return cls(learner, backtest, by_step(shares, horizon), errors)

    def shrunk(self, paths: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """The learner's ``paths`` from ``origins``, as they are reported."""
        series = self.learner.dataset.filled
        return shrunk(paths, self.shares, self.learner.framing, series, origins)

    def margins(self, forecasts: np.ndarray, level: float) -> np.ndarray:
        """Half the widths of the intervals around forecasts of shape ``(..., steps, outputs)``."""
        widths = half_widths(self.backtest, self.errors, level, forecasts.shape[-2])
        # Even a series that is forecast exactly gets an interval that holds its rounding errors.
        rounding = 1e-9 * (np.abs(forecasts) + self.learner.dataset.training_spread)
        return np.maximum(widths * error_units(self.learner.framing, forecasts), rounding)


@dataclass(frozen=True, eq=False)
class Outlook:
    """The values after a series' end.

    Attributes:
        forecaster: The model behind them, which is fitted to the whole series.
        values: ``(horizon, outputs)``.
        lower: Their intervals' lower limits.
        upper: The upper ones.
        jump: The row at which the series has just left its course, if it has.
        notes: Where the forecast was held at a limit, or its intervals were widened.
    """

    forecaster: Forecaster
    values: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    jump: int | None
    notes: list[str]


def outlook(calibration: Calibration, repairs: Repairs, horizon: int, level: float) -> Outlook:
    """Forecast past the end of a series.

    Args:
        calibration: That of its fit to the whole series.
        repairs: Those that the series has had.
        horizon: How many values to forecast.
        level: The share of future values that the intervals should hold.
    """
    dataset = calibration.learner.dataset
    forecaster = Forecaster(Model.of(calibration.learner), calibration.shares)
    outputs, (values, notes) = dataset.filled_outputs, forecaster.forecast(dataset.filled, horizon)
    # After a late jump, the series may stay where it has jumped to, or go on as if it had not.
    undone = [jump._replace(size=-jump.size) for jump in repairs.shifts]
    low, high, jumps = values.copy(), values.copy(), []
    for row, column, size, _ in (*undone, *repairs.last_values):
        if row >= len(outputs) - _UNSETTLED_ROWS:
            (high if size > 0 else low)[:, column] += size
            jumps.append(row)
    origins, errors = _one_step_errors(calibration)
    if (surprise := first_surprise(errors)) is not None:  # too small a jump for a repair
        jumps.append(int(origins[surprise]) + 1)
    if jumps:
        since = outputs[min(jumps) - 1 :].copy()
        for jump in repairs.last_values:
            since[-1, jump.column] += jump.size
        low, high = np.minimum(low, since.min(axis=0)), np.maximum(high, since.max(axis=0))
    growth = recent_growth(errors)
    margins = growth * calibration.margins(values, level)
    if growth.max() > 1:
        notes.append(
            f"The latest errors are {growth.max():.2g} times the usual ones, and the intervals are "
            "widened by that factor."
        )
    floor = np.where(outputs.min(axis=0) >= 0, values.clip(None, 0), -np.inf)
    lower, upper = np.maximum(low - margins, floor), high + margins
    return Outlook(forecaster, values, lower, upper, min(jumps, default=None), notes)


def _one_step_errors(calibration: Calibration) -> tuple[np.ndarray, np.ndarray]:
    """The latest origins, without thinning, and the cross-validated error after each."""
    learner = calibration.learner
    backtest = Backtest.over(learner.dataset, learner.origins[-MOST_ORIGINS:], 1)
    paths = calibration.shrunk(learner.paths(backtest.origins, 1), backtest.origins)
    return backtest.origins, ((backtest.truth - paths) / error_units(learner.framing, paths))[:, 0]

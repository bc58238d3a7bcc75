"""From a study's rows for each seed to their means, and what a reader should know about them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ...learning import standard_error
from ..results.of_study import PAPER_COLUMNS, StudyRow, variant_keys, varying_keys
from .diagnostics import CAPACITY_COLUMNS

Rows = list[dict[str, Any]]
_SCORES = (
    *("test_nmse", "predicted_nmse", "predicted_low", "predicted_high"),
    *("train_nmse", "train_risk", "test_risk", "gap"),
)
_BOUNDS = (
    *("risk_bound", "ideal_bound", "shot_bound", "training_bound", "averaged_risk"),
    *PAPER_COLUMNS,
    *("constant_risk", "cap", "capped_share"),
)
MEASURES = (*_SCORES, *_BOUNDS)


def _margin(independent: np.ndarray) -> float:
    """Half the width of the 95% interval of their mean."""
    if (count := len(independent)) < 2:
        return math.nan
    return float(stdtrit(count - 1, 0.975) * standard_error(independent, count))


def averaged(labels: dict[str, Any], by_reservoir: Sequence[Rows], seeds: int) -> list[StudyRow]:
    """One variant's rows, from those of each of its reservoirs, in which seed follows seed.

    The seeds of one reservoir are alike, so with several reservoirs an interval rests on the
    reservoirs' own means. Each has its own data and shots, so that takes in all three spreads.
    The paper's bounds are averaged over the reservoirs for which they hold.
    """
    first, draws = by_reservoir[0], len(by_reservoir)
    size, capacities = len(first) // seeds, [name for name in CAPACITY_COLUMNS if name in first[0]]
    figures = {
        name: np.array([[row[name] for row in rows] for rows in by_reservoir], dtype=float)
        for name in (*MEASURES, *capacities)
    }
    means = []
    for place in range(size):
        row = labels | {name: first[place][name] for name in ("shots", "train_steps")}
        for name, values in figures.items():
            own = values[:, place::size]
            held = own[~np.isnan(own)] if name in PAPER_COLUMNS else own
            row[name] = float(held.mean()) if held.size else math.nan
            if name not in _BOUNDS:
                is_by_seed = draws == 1 and name in _SCORES
                row[f"{name}_ci"] = _margin(own[0] if is_by_seed else own.mean(axis=1))
        if draws > 1:
            scores = figures["test_nmse"][:, place::size].mean(axis=1)
            row |= {"test_nmse_least": float(scores.min()), "test_nmse_most": float(scores.max())}
        means.append(StudyRow(**row))
    return means


def notes_on(table: pd.DataFrame, seeds: pd.DataFrame, swept: list[str]) -> list[str]:
    """Say if a mean leaves out reservoirs, if a loss passed its cap, or if a sweep is flat."""
    notes, keys = [], varying_keys(table)
    holds = seeds.assign(holds=seeds["paper_ideal_gap"].notna())
    rows = holds.groupby([*variant_keys(seeds), "shots", "train_steps"], dropna=False)["holds"]
    if (rows.any() & ~rows.all()).any():
        notes.append(
            "The paper's bounds do not hold for every reservoir, and a row has the mean of those "
            "for which they do. The rows of each seed show which."
        )
    if capped := int((table["capped_share"] > 0).sum()):
        notes.append(
            f"In {capped} row(s), up to {table['capped_share'].max():.2%} of the test steps lost "
            "more than the cap. The bounds count those losses as the cap, and test_risk in full."
        )
    for key in (key for key in swept if key in keys):
        others = [other for other in swept if other != key and other in keys]
        scores = table.groupby([*others, "shots", "train_steps"], dropna=False)["test_nmse"]
        if scores.size().max() > 1 and np.allclose(scores.min(), scores.max(), 1e-9, 0):
            notes.append(f"The sweep over {key} is flat: it changed no score.")
    return notes

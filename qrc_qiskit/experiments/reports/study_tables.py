"""A study's tables for its page: few columns, three digits, and one table for each variant."""

import math
from typing import Any, NamedTuple

import pandas as pd

from ...bounds import rounded_up
from ..plots.selections import at_longest
from ..results.findings import variant_in_words
from ..results.of_study import Study, variant_keys, varying_keys
from ..results.verdicts import rounded

_MOST_TABLES, _MOST_DECIMALS = 60, 8
_BOUNDS = {
    "risk_bound": "Certificate",
    "ideal_bound": "Ideal bound",
    "shot_bound": "With the price of shots",
    "training_bound": "Training series alone",
    "paper_bound": "The paper's",
}


class Table(NamedTuple):
    """Each cell is a figure, and a remark that is printed more faintly."""

    title: str
    is_leading: bool
    headings: list[str]
    rows: list[list[tuple[str, str]]]


def _measured(row: Any, name: str) -> tuple[str, str]:
    """Three digits, and the margin to as many decimals, rounded up."""
    value, margin = row[name], row[f"{name}_ci"]
    decimals = max(0, 2 - math.floor(math.log10(value))) if value > 0 else 0
    if math.isnan(margin) or decimals > _MOST_DECIMALS:
        return f"{value:#.3g}", ""
    margin = math.ceil(margin * 10**decimals) / 10**decimals
    return f"{value:,.{decimals}f}", f"\N{PLUS-MINUS SIGN}{margin:,.{decimals}f}"


def _bound(row: Any, name: str) -> tuple[str, str]:
    if math.isnan(value := row[name]):
        return "\N{EN DASH}", ""
    risk = row["averaged_risk" if name == "training_bound" else "test_risk"]
    shown = rounded_up(value)
    if name == "ideal_bound" or not risk:  # it bounds another risk than the measured one
        return shown, ""
    ratio = value / risk
    return shown, f"\N{MULTIPLICATION SIGN}{f'{ratio:.2f}' if ratio < 10 else rounded(ratio)}"


def _table(rows: pd.DataFrame, title: str, is_leading: bool) -> Table:
    bounds = [name for name in _BOUNDS if rows[name].notna().any()]
    cells = [
        [
            ("\N{INFINITY}" if math.isinf(row["shots"]) else f"{row['shots']:,.0f}", ""),
            *(_measured(row, name) for name in ("test_nmse", "test_risk")),
            *(_bound(row, name) for name in bounds),
        ]
        for _, row in rows.iterrows()
    ]
    return Table(
        title, is_leading, ["Shots", "Test NMSE", "Risk", *map(_BOUNDS.__getitem__, bounds)], cells
    )


def study_tables(study: Study) -> list[Table]:
    """Each variant's rows at its longest training, with the leading variant first."""
    table, leading = at_longest(study.table), study.result.headline
    keys, tables = varying_keys(table), []
    for _, rows in table.groupby(variant_keys(table), dropna=False, sort=False):
        name = variant_in_words(rows.iloc[0], keys)
        title = f"{name}, after" if name else "After"
        title += f" {rows['train_steps'].iloc[0]:,} training steps"
        tables.append(_table(rows, title, name == variant_in_words(leading, keys)))
    return sorted(tables, key=lambda one: not one.is_leading)[:_MOST_TABLES]

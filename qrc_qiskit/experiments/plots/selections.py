"""The rows of a study that a plot shows. A result and a table serve alike."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...errors import InputError
from ..results.of_study import StudyResult, as_table, variant_keys, varying_keys

OWN_SHOTS: Any = object()  # None is taken: it means infinitely many


def _result(result: Any) -> StudyResult:
    if not isinstance(result, Mapping):
        raise InputError(
            f"after the axes, give a study's result or its table; got a {type(result).__name__}"
        )
    return StudyResult.of(result)


def all_rows(result: Any) -> pd.DataFrame:
    """Those of every variant."""
    if not isinstance(result, pd.DataFrame):
        return as_table(_result(result).rows)
    if result.empty or result.duplicated([*variant_keys(result), "shots", "train_steps"]).any():
        raise InputError("a plot needs some rows of a study's table of means, each of them once")
    return result


def own_rows(result: Any) -> pd.DataFrame:
    """Those of a result's leading variant, or of the only variant in a table."""
    if not isinstance(result, pd.DataFrame):
        return as_table(_result(result).own_rows)
    if keys := varying_keys(all_rows(result)):
        raise InputError(
            f"this plot shows one variant; select the rows of one {' and '.join(keys)}"
        )
    return result


def at_longest(table: pd.DataFrame) -> pd.DataFrame:
    """Each variant's rows at its longest training, by shots."""
    lengths = table.groupby([*variant_keys(table), "shots"], dropna=False)["train_steps"]
    return table[table["train_steps"] == lengths.transform("max")].sort_values(
        "shots", kind="stable"
    )


def at_shots(table: pd.DataFrame, result: Any, shots: Any) -> pd.DataFrame:
    """The rows at so many shots. By default they are the job's own, or a table's most."""
    if shots is OWN_SHOTS and isinstance(result, pd.DataFrame):
        counts = table["shots"]
        shots = counts[counts < math.inf].max() if counts.min() < math.inf else None
    elif shots is OWN_SHOTS:
        shots = result["shots"]
    if (rows := table[table["shots"] == (math.inf if shots in (None, "exact") else shots)]).empty:
        raise InputError(f"the study has no row at {shots or 'infinitely many'} shots")
    return rows


def column(table: pd.DataFrame, name: str) -> pd.Series:
    """A figure of each row. It is NaN if the release that made the study did not measure it."""
    return table.reindex(columns=[name])[name]


def loss_in_words(result: Any) -> str:
    """Such as ``mean absolute loss``. A table does not know its loss."""
    return "mean loss" if isinstance(result, pd.DataFrame) else f"mean {result['loss']} loss"

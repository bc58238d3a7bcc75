"""How much of a reservoir's work a linear filter could do."""

from itertools import starmap

import numpy as np

from ...simulation import engine_name, is_free_chain
from ..pipeline.reservoir_map import ReservoirMap
from ..readouts.features import lagged

_ROWS = 2000
_ROWS_IF_DEAR = 300
_ROWS_PER_WEIGHT = 5


def nonlinear_share(reservoir: ReservoirMap) -> float | None:
    """The share of the measured values' variance that no linear filter of the inputs explains.

    The reservoirs run without noise or shots, over their window, on independent inputs that are
    uniform over their domain. The share is therefore theirs, whatever the series.

    Args:
        reservoir: The reservoirs, their window, and what the readout reads of them.

    Returns:
        From 0 to 1, corrected for what a fit explains by luck; None if no exact engine holds them.
    """
    design, readout, columns = reservoir.design, reservoir.readout, len(reservoir.scaler.low)
    read = [(one, basis) for one, (_, basis) in design.groups]
    if not all(starmap(engine_name, read)) or design.window is None:
        return None
    if all(starmap(is_free_chain, read)) and not (readout.zz or readout.needs_laws):
        return 0.0  # a chain's Z's are linear, at any width
    if readout.needs_laws and not reservoir.noiseless(None).samplers[0].has_laws:
        return None
    weights = design.window * columns + 1
    count = max(_ROWS if design.qubits <= 6 else _ROWS_IF_DEAR, _ROWS_PER_WEIGHT * weights)
    inputs = np.random.default_rng(0).uniform(
        design.scaler.low, design.scaler.high, (count + design.window, columns)
    )
    rows = design.window + np.arange(count)
    values, past = (
        table - table.mean(axis=0)
        for table in (reservoir.variables(inputs, rows), lagged(inputs, rows, design.window))
    )
    if np.abs(values).max() < 1e-9:
        return 0.0
    residuals = values - past @ np.linalg.lstsq(past, values)[0]
    share = np.square(residuals).sum() / np.square(values).sum() * (count - 1) / (count - weights)
    return float(min(1.0, share))

"""How much of a reservoir's work a linear filter could do."""

import numpy as np

from ...sampling import Sampler
from ...simulation import engine_name
from ..pipeline.design import Design
from ..readouts.features import lagged

_ROWS = 2000
_ROWS_IF_DEAR = 300
_ROWS_PER_WEIGHT = 5


def nonlinear_share(design: Design, *, zz: bool = False) -> float | None:
    """The share of the measured values' variance that no linear filter of the inputs explains.

    The reservoirs run without noise or shots, over their window, on independent inputs that are
    uniform over their domain. The share is therefore theirs, whatever the series.

    Args:
        design: The reservoirs and their window.
        zz: Whether ZZ's are measured beside the Z's.

    Returns:
        From 0 to 1, corrected for what a fit explains by luck; None if no exact engine holds them.
    """
    engines, columns = set(map(engine_name, design.reservoirs)), len(design.scaler.low)
    if None in engines or design.window is None:
        return None
    if engines == {"fermions"} and not zz:
        return 0.0  # a chain's Z's are linear, at any width
    weights = design.window * columns + 1
    count = max(_ROWS if max(design.sizes) <= 6 else _ROWS_IF_DEAR, _ROWS_PER_WEIGHT * weights)
    low, high = design.scaler.domain
    inputs = np.random.default_rng(0).uniform(low, high, (count + design.window, columns))
    rows = design.window + np.arange(count)
    parts: list[np.ndarray] = []
    for reservoir, fraction in design.groups:
        exact = Sampler(reservoir, "numpy", fraction=fraction).exact(
            inputs, design.window, rows, zz=zz
        )
        parts += [exact.z] if exact.zz is None else [exact.z, exact.zz.reshape(count, -1) / 2**0.5]
    values, past = (
        table - table.mean(axis=0)
        for table in (np.hstack(parts), lagged(inputs, rows, design.window))
    )
    if np.abs(values).max() < 1e-9:
        return 0.0
    residuals = values - past @ np.linalg.lstsq(past, values)[0]
    share = np.square(residuals).sum() / np.square(values).sum() * (count - 1) / (count - weights)
    return float(min(1.0, share))

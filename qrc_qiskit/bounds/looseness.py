"""Why the paper's bound lies so far above a fitted model's risk."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..learning import Model
from .assumptions import DataModel, Loss
from .fitted import device_bound, ideal_bound, readout_class
from .readout_classes import ReadoutClass
from .reservoir_classes import ReservoirClass
from .theorems import risk_bound


def excess_factors(
    model: Model,
    data: DataModel | None,
    steps: int,
    risk: float,
    delta: float = 0.05,
    loss: Loss | None = None,
) -> dict[str, float]:
    """Divide the ratio of the paper's bound to a measured risk among its causes.

    The causes are taken out of the formula one after another, and each gets the factor by which
    the formula then falls. Those smaller numbers are no bounds, and the split depends on the order.

    Args:
        model: A fitted model. It and the other arguments are those of ``device_bound``.
        risk: Its measured risk.

    Returns:
        Each cause, in words, with its factor. Their product is the bound over the risk: the bound
        with shots if that holds, and otherwise the ideal one. Empty if neither holds.
    """
    ideal = ideal_bound(model, data, steps, delta, loss)
    if data is None or ideal.value is None or risk <= 0:
        return {}
    (readouts, share), constants = readout_class(model), ideal.constants
    forgetful = ReservoirClass(0.0, input_lipschitz=constants["L_R"], size=1)
    single = ReadoutClass("linear", 1, 1, readouts.bias_limit, readouts.weight_limit)
    span = float(np.ptp(data.target_range))
    modest = replace(single, bias_limit=max(map(abs, data.target_range)), weight_limit=span / 2)
    own_delta = delta * share / constants["candidates"]
    stages = {
        "shots, window and Trotter error": device_bound(model, data, steps, delta, loss).value,
        f"slow forgetting (K = {constants['K']:.3g}, r = {constants['r']:.3g})": ideal.value,
    }
    for cause, simpler in (
        (f"the worst case over {readouts.monomials} features of {readouts.qubits} Z's", readouts),
        (f"weights up to {constants['weight_limit']:g}, for targets that span {span:.2g}", single),
        (f"the theorem's own constants at {steps:,} steps", modest),
    ):
        stages[cause] = risk_bound(forgetful, simpler, data, steps, own_delta, loss).value
    known = [(cause, value) for cause, value in stages.items() if value is not None]
    return {cause: value / after for (cause, value), (_, after) in pairwise([*known, ("", risk)])}

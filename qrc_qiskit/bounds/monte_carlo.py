"""The Rademacher complexity (11) by simulation, to show how loose its bounds are."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._checks import whole
from ..errors import InputError
from ..learning import unbiased_products
from ..reservoirs import Reservoir
from ..sampling import Sampler, measure
from .readout_classes import ReadoutClass

_SIGNS_PER_SAMPLE = 50


def rademacher_estimate(
    reservoirs: Sequence[Reservoir],
    readouts: ReadoutClass,
    samples: int = 1000,
    *,
    shots: int | None = None,
    window: int = 40,
    input_range: tuple[float, float] = (0.0, 1.0),
    trials: int = 20,
    seed: Any = 0,
) -> tuple[float, float]:
    """The estimate and its standard error, for ``samples`` ghost histories of uniform inputs.

    The supremum over a box of polynomial weights is exact. Without ``shots`` the features are too.
    """
    if readouts.kind == "multiplexed":
        raise InputError("the supremum is exact only for linear and polynomial classes")
    rng, samplers = np.random.default_rng(seed), [Sampler(one, "numpy") for one in reservoirs]
    rows = whole("window", window) * np.arange(1, whole("samples", samples) + 1) - 1
    estimates = []
    for _ in range(whole("trials", trials, 2)):
        v = rng.uniform(*input_range, rows[-1] + 1)
        signs, suprema = rng.choice([-1.0, 1.0], (_SIGNS_PER_SAMPLE, samples)), []
        for sampler in samplers:
            (run,) = measure(
                [sampler], sampler.reservoir.in_every_column(v), shots, window, [rng], rows
            )
            sums = signs @ unbiased_products(run, readouts.degree)
            up, down = sums[:, 1:].clip(0).sum(axis=1), -sums[:, 1:].clip(None, 0).sum(axis=1)
            limit = readouts.weight_limit
            weighted = np.maximum(up, down) if limit is None else limit * (up + down)
            suprema.append(weighted + readouts.bias_limit * np.abs(sums[:, 0]))
        estimates.append(np.max(suprema, axis=0).mean() / samples)
    return float(np.mean(estimates)), float(np.std(estimates, ddof=1) / np.sqrt(trials))

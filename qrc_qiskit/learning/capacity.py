"""Memory capacity and non-linear processing capacity, against shots."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv, eval_legendre

from .._checks import require_memory, whole
from ..reservoirs import Reservoir
from ..sampling import Sampler, choose_window, resolve_backend, trotterised
from .features import monomials

_FALSE_ALARM = 0.01  # over all targets together


@dataclass(frozen=True)
class Capacity:
    """What a linear readout of the Z's recovers of i.i.d. uniform inputs; at most n in total.

    Attributes:
        shots: None for exact expectations.
        by_delay: The squared correlation with the input so many steps ago, from 0.
        by_degree: The summed capacities for products of Legendre polynomials, from degree 1.
    """

    shots: int | None
    by_delay: list[float]
    by_degree: list[float]

    @property
    def memory(self) -> float:
        """The linear memory capacity."""
        return self.by_degree[0]

    @property
    def nonlinear(self) -> float:
        """The capacity of all higher degrees."""
        return sum(self.by_degree[1:])


def capacities(
    reservoir: Reservoir,
    shots: Sequence[int | None] = (None, 1024),
    *,
    steps: int = 5000,
    delays: int = 12,
    degree: int = 3,
    window: int | None = None,
    backend: Any = "numpy",
    seed: int = 0,
) -> list[Capacity]:
    """The capacities at each shot count, simulated on ``backend`` and corrected for chance.

    Each squared correlation loses the share that a fit explains by luck, and counts only if luck
    is unlikely to explain it. Without a ``window``, it is chosen as in ``sample``.
    """
    delays, degree = whole("delays", delays, 1, 200), whole("degree", degree, 1, 5)
    steps = whole("steps", steps, 10 * (reservoir.qubits + 2))
    require_memory("these capacities", 16 * steps * (delays + degree) ** degree / degree)
    rng, backend = np.random.default_rng(seed), resolve_backend(backend).simulated()
    v = rng.random(steps + (settling := delays + (window or 200)))
    reservoir = reservoir if backend.kind == "numpy" else trotterised(reservoir, v, window)
    window, rows = window or choose_window(reservoir, v), np.arange(settling, len(v))
    sampler = Sampler(reservoir, backend)

    polynomials = eval_legendre(np.arange(degree + 1)[:, None], 2 * v - 1)
    words = list(monomials(delays, degree))[1:]
    targets = np.array(
        [
            np.prod([polynomials[n, rows - lag] for lag, n in Counter(w).items()], axis=0)
            for w in words
        ]
    )
    targets -= targets.mean(axis=1, keepdims=True)
    targets /= np.linalg.norm(targets, axis=1, keepdims=True)

    def measure(count: int | None) -> Capacity:
        run = (
            sampler.exact(v, window, rows)
            if count is None
            else sampler.sample(v, count, window, rng, rows)
        )
        basis, sizes, _ = np.linalg.svd(run.z - run.z.mean(axis=0), full_matrices=False)
        basis = basis[:, sizes > 1e-9 * np.sqrt(steps)]
        rank, explained = max(1, basis.shape[1]), np.square(targets @ basis).sum(axis=1)
        luck = betaincinv(rank / 2, (steps - rank - 1) / 2, 1 - _FALSE_ALARM / len(words))
        found = np.where(
            explained > luck, 1 - (1 - explained) * (steps - 1) / (steps - rank - 1), 0
        )
        by_degree = np.bincount([len(word) - 1 for word in words], found)
        return Capacity(count, found[:delays].tolist(), by_degree.tolist())

    return [measure(count) for count in shots]

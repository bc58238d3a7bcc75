"""The functions that take shots for a user, and make the choices that are left to them."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import as_columns, generator, whole
from .._descriptions import descriptions, with_arguments
from .._long_work import expect, long_work
from .._sections import MAX_SHOTS
from ..reservoirs import (
    BasisShare,
    Reservoir,
    bases_for,
    check_reservoir,
    checked_observables,
    parities,
    shares_by_basis,
)
from ..simulation import USUAL_WINDOW, Extent, Series, engine_name
from .backends.base import resolve_backend
from .choices import choose_window, trotterised
from .costs import trotter_cost, window_cost
from .options import Options
from .sampler import Sampler, measure, sampling_cost
from .samples import Samples, variance_of_mean


def _seed_for_each(bases: Sequence[str | None], rng: np.random.Generator) -> list[Any]:
    """A basis's shots do not depend on the other bases, so adding one pays for that one alone."""
    plain, root = deepcopy(rng), int(rng.integers(2**63))
    return [[root, *basis.encode()] if basis else plain for basis in bases]


def _shots_in_each_basis(
    reservoir: Reservoir,
    v: Any,
    observables: Any,
    execution: tuple[int, Any, int | None, Any],
    rows: Any,
    fraction: float,
    options: dict[str, Any],
) -> list[Any]:
    check_reservoir(reservoir)
    shots, backend, window, seed = execution
    shots, backend, chosen = (
        whole("shots", shots, 1, MAX_SHOTS),
        resolve_backend(backend),
        Options.parse(options),
    )
    chosen.check(backend)
    bases = (None,) if observables is None else bases_for([reservoir], observables)

    def samplers(one: Reservoir) -> list[Sampler]:
        return [Sampler(one, backend, chosen, fraction, basis, len(bases) > 1) for basis in bases]

    series, drafts = (
        Series.of(reservoir, v, USUAL_WINDOW if window is None else window, rows),
        samplers(reservoir),
    )
    needs_steps, shape = (
        reservoir.trotter_steps is None and backend.runs_gates,
        as_columns("inputs", v).shape,
    )
    # Without an engine, choosing a window or a formula is refused at once, with the reason.
    if engine_name(reservoir) or not (needs_steps or window is None):
        cost = sampling_cost(drafts, Extent.of(series), shots)
        if needs_steps:
            cost += trotter_cost(reservoir, Extent.of_steps(reservoir, shape, window))
        expect(cost + window_cost(reservoir, *shape) if window is None else cost)
    if needs_steps:
        reservoir = trotterised(reservoir, v, window, observables=observables)
    if window is None:
        window = choose_window(reservoir, v, observables=observables)
    backend.give_budget(chosen.budget)
    seeds = [None] * len(bases) if seed is None else _seed_for_each(bases, generator(seed))
    return measure(samplers(reservoir), v, shots, whole("window", window), seeds, rows)


@long_work()
def sample(
    reservoir: Reservoir,
    v: Any,
    shots: int = 1024,
    backend: Any = "aer",
    window: int | None = None,
    seed: Any = None,
    *,
    rows: Any = None,
    fraction: float = 1.0,
    **options: Any,
) -> Samples:
    """Measure the reservoir after each input, with independent shots for every step.

    Args:
        reservoir: Any reservoir whose parameters have values.
        v: The inputs, as ``expectations`` takes them.
        shots: Shots per step, summed over tiles.
        backend: ``"numpy"``, ``"aer"``, a fake's or a device's name, a saved calibration, an Aer
            noise model, or a Qiskit backend.
        window: How many inputs a circuit reads. None takes the shortest that keeps every Z within
            0.01 of the whole history's.
        seed: Fixes the shots. On a device, the same call returns the stored shots, with or without
            a seed; a new seed pays for new ones.
        rows: The time steps to measure; all by default.
        fraction: Measure after this part of the last evolution, as a virtual node does.
        {options}

    Returns:
        The counts of each step, and from a device also the bits in shot order.

    Raises:
        InputError: For a bad argument, an option without effect, or work beyond the budget.
        LimitError: For work of over an hour outside ``allow_long_work``.
        HardwareError: If the service fails. Repeating the call sends only what is missing.
    """
    execution = shots, backend, window, seed
    return _shots_in_each_basis(reservoir, v, None, execution, rows, fraction, options)[0]


@dataclass(frozen=True, eq=False)
class Estimates:
    """Observables as shots estimate them.

    Attributes:
        values: ``(steps, observables)``.
        stderr: Their standard errors. With mitigation, that of its calibration is left out.
        samples: The shots in each basis, which their ``basis`` names.
    """

    values: np.ndarray
    stderr: np.ndarray
    samples: list[Samples]


@long_work()
def sample_observables(
    reservoir: Reservoir,
    v: Any,
    observables: Any,
    shots: int = 1024,
    backend: Any = "aer",
    window: int | None = None,
    seed: Any = None,
    *,
    rows: Any = None,
    fraction: float = 1.0,
    **options: Any,
) -> Estimates:
    """Estimate Pauli observables after each input, from the fewest measurement bases.

    Args:
        reservoir: Any reservoir whose parameters have values.
        v: The inputs.
        observables: Labels or ``SparsePauliOp`` objects, as ``expectations`` takes them.
        shots: Shots per step in each basis, so a device is paid once for each of
            ``measurement_bases(observables)``.
        backend: This and the other arguments are those of ``sample``. A window or a number of
            Trotter steps that is chosen keeps these observables within 0.01.

    Returns:
        The estimates, their standard errors, and the shots.

    Raises:
        InputError: For a bad argument, an option without effect, or work beyond the budget.
        LimitError: For work of over an hour outside ``allow_long_work``.
        HardwareError: If the service fails. Repeating the call sends only what is missing.
    """
    sums, execution = checked_observables(observables), (shots, backend, window, seed)
    runs = _shots_in_each_basis(reservoir, v, observables, execution, rows, fraction, options)
    values, variances = np.zeros((2, len(runs[0]), len(sums)))
    for run, share in zip(runs, shares_by_basis(sums, [run.basis for run in runs]), strict=True):

        def moments(signs: np.ndarray, share: BasisShare = share) -> np.ndarray:
            found = parities(signs, share.labels) @ share.weights.T
            return np.concatenate([found, found**2], axis=-1)

        mean, square = np.hsplit(run.mean(moments, 2 * len(share.labels)), 2)
        values[:, share.observables] += mean
        variances[:, share.observables] += variance_of_mean(mean, square, shots)
    return Estimates(values, np.sqrt(variances), runs)


sample.__doc__ = with_arguments(sample.__doc__, descriptions(Options))

"""Exact values, from whichever engine suits the reservoir."""

from typing import Any

import numpy as np

from ..errors import InputError
from ..reservoirs import Reading, Reservoir, check_reservoir
from .series import Series
from .simulator import Simulator, observed


def _fractions(fraction: Any) -> list[float]:
    if not (fractions := list(fraction) if np.ndim(fraction) == 1 else [fraction]):
        raise InputError("fraction is empty; give a number in (0, 1], or several")
    return fractions


def _simulator(reservoir: Reservoir, fraction: Any) -> Simulator:
    return Simulator(reservoir, list(map(Reading, _fractions(fraction))))


def _by_node(values: list[np.ndarray], fraction: Any) -> np.ndarray:
    return np.stack(values, axis=1) if np.ndim(fraction) else values[0]


def expectations(
    reservoir: Reservoir,
    v: Any,
    window: int | None = None,
    *,
    rows: Any = None,
    fraction: Any = 1.0,
    observables: Any = None,
) -> np.ndarray:
    """Compute the exact ``<Z>`` of each output, or of other observables, after each input.

    Args:
        reservoir: Any reservoir whose parameters have values.
        v: The inputs, ``(steps,)`` or ``(steps, columns)``. They are not scaled. A PTR or an RRR
            takes them from [0, 1], and its columns enter one after another.
        window: Restart from the initial state this many time steps back. None keeps all history.
        rows: The time steps to return; all of them by default.
        fraction: Measure after this part of the last evolution, as a virtual node does. A list
            gives each of its nodes, along a new second axis.
        observables: Pauli labels such as ``"IXZ"``, with qubit 0 last, or ``SparsePauliOp``
            objects. They act on the state after the whole step, with any resets at its end.

    Returns:
        ``(steps, outputs)``, or ``(steps, observables)``.

    Raises:
        InputError: For a bad argument.
        LimitError: For a reservoir that no engine holds, or work of over an hour without consent.
    """
    check_reservoir(reservoir)
    if observables is None:
        values = _simulator(reservoir, fraction).z
    else:
        values = observed(reservoir, observables, _fractions(fraction))  # type: ignore[assignment]
    return _by_node(values(Series.of(reservoir, v, window, rows)), fraction)


def correlations(
    reservoir: Reservoir,
    v: Any,
    window: int | None = None,
    *,
    rows: Any = None,
    fraction: Any = 1.0,
) -> np.ndarray:
    """The exact ``<Z_i Z_j>`` of the outputs, ``(steps, n, n)``; see :func:`expectations`."""
    values = _simulator(reservoir, fraction).zz(Series.of(reservoir, v, window, rows))
    return _by_node(values, fraction)


def probabilities(
    reservoir: Reservoir,
    v: Any,
    window: int | None = None,
    *,
    rows: Any = None,
    fraction: Any = 1.0,
) -> np.ndarray:
    """Compute the exact probability of each outcome after each input.

    Args:
        reservoir: Any reservoir whose parameters have values.
        v: The inputs. They, ``window``, ``rows`` and ``fraction`` are as in :func:`expectations`.

    Returns:
        ``(steps, 2**outputs)``, in Qiskit's order: output k is bit k of the column's number.

    Raises:
        InputError: For a bad argument.
        LimitError: For a reservoir that no engine holds, or work of over an hour without consent.
    """
    laws = _simulator(reservoir, fraction).laws(Series.of(reservoir, v, window, rows))
    return _by_node([law.clip(0, out=law) for law in laws], fraction)

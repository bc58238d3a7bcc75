"""The variables of a readout: each Z, the observables, or the outcomes' frequencies."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...reservoirs import checked_observables, parities, shares_by_basis
from ...sampling import Exact, Measurement, indicators
from ..settings import ReadoutSettings

Layout = Sequence[tuple[int, str | None]]  # each set of circuits' bits, and its basis


class Variables(NamedTuple):
    """What is read from one set's shots.

    Attributes:
        places: The number of each among the variables of all the sets.
        of_shot: From a shot's Z values to its own estimate of each; None if they are the Z's.
    """

    places: Sequence[int]
    of_shot: Callable[[np.ndarray], np.ndarray] | None = None


def layout_of(measured: Sequence[Measurement]) -> Layout:
    """That of some measurements."""
    return [(one.z.shape[1], one.basis) for one in measured]


def variable_count(layout: Layout, readout: ReadoutSettings) -> int:
    """The number of variables of all the sets."""
    if readout.observables:
        return len(readout.observables) * len(layout) // len({basis for _, basis in layout})
    return sum(2**bits if readout.frequencies else bits for bits, _ in layout)


def variables_of(layout: Layout, readout: ReadoutSettings) -> list[Variables]:
    """For each set. The bases of one reservoir and virtual node follow one another."""
    if not readout.observables:
        ends = np.cumsum([0, *(variable_count([one], readout) for one in layout)]).tolist()
        return [
            Variables(places, indicators if readout.frequencies else None)
            for places in starmap(range, pairwise(ends))
        ]
    labels = readout.observables
    bases = list(dict.fromkeys(basis for _, basis in layout))
    shares = shares_by_basis(checked_observables(labels, layout[0][0]), bases)
    return [
        Variables(
            [first + place for place in share.observables], partial(parities, labels=share.labels)
        )
        for first in range(0, variable_count(layout, readout), len(labels))
        for share in shares
    ]


def variable_values(measured: Measurement, variables: Variables) -> np.ndarray:
    """Their means over one set's shots, or their exact values, ``(steps, variables)``."""
    if variables.of_shot is None or not variables.places:
        return measured.z[:, : len(variables.places)]
    shots = measured.limit if isinstance(measured, Exact) else measured
    if shots is None:
        raise InputError("exact observables or frequencies need the probability of every outcome")
    if variables.of_shot is indicators:
        return shots.frequencies
    return shots.mean(variables.of_shot, len(variables.places))


def variable_names(layout: Layout, readout: ReadoutSettings) -> list[str]:
    """Such as ``z0``, ``IXZ`` or ``p01``. Further copies and nodes add their number."""
    if not readout.needs_laws:
        return [f"z{index}" for index in range(variable_count(layout, readout))]
    each = len({basis for _, basis in layout})
    return [
        name + f"_{index}" * bool(index)
        for index, (bits, _) in enumerate(layout[::each])
        for name in readout.observables or [f"p{outcome:0{bits}b}" for outcome in range(2**bits)]
    ]

"""An RRR as a mixture of static circuits, each named by the branches that its steps take."""

from collections.abc import Callable, Iterator

import numpy as np

from ..errors import InputError
from ..reservoirs import Reservoir
from ..simulation import Series

MAX_CIRCUITS = 4096
Branches = tuple[int, ...]


def mixture(
    reservoir: Reservoir,
    series: Series,
    amounts: np.ndarray,
    share: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Iterator[tuple[Branches, np.ndarray]]:
    """Divide each row's amount among the circuits, going back in time until a reinitialisation.

    ``share(amounts, probabilities)`` is a binomial draw for shots, or a product for weights.
    """
    inputs, rows, window = series
    available = np.minimum(rows + 1, window or len(inputs))
    pending: list[tuple[Branches, np.ndarray]] = [((), amounts)]
    found = 0
    while pending:
        branches, left = pending.pop()
        age = len(branches)
        ending = share(left, np.where(age >= available, 1.0, reservoir.alpha))
        if ending.any():
            if (found := found + 1) > MAX_CIRCUITS:
                raise InputError(
                    f"this RRR needs over {MAX_CIRCUITS} distinct circuits; use a shorter window "
                    "or a larger alpha"
                )
            yield branches, ending
        going = [left - ending]
        if reservoir.branches == 2:
            first = share(going[0], inputs[(rows - age).clip(0)])
            going = [first, going[0] - first]
        pending += [((branch, *branches), part) for branch, part in enumerate(going) if part.any()]

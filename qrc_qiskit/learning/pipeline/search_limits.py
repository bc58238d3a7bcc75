"""How much data each round of a search sees. The search and its estimate of time both ask here."""

from collections.abc import Iterator

from ...simulation import is_free_chain
from .design import Design
from .reservoir_map import ReservoirMap

FEWEST_EXAMPLES = 400
MOST_EXAMPLES = 6000
_MOST_EXAMPLES_IF_DEAR = 1000
_FINALISTS = 6


def widest(design: Design) -> int:
    """The most qubits whose density matrix is simulated. Each makes a step five times dearer."""
    dense = (one.qubits for one in design.reservoirs if not is_free_chain(one))
    return max(dense, default=0)


def most_examples(reservoir: ReservoirMap) -> int:
    """Wide reservoirs see shorter series."""
    usual = _MOST_EXAMPLES_IF_DEAR if widest(reservoir.design) > 6 else MOST_EXAMPLES
    return max(usual, 6 * reservoir.count)


def rounds(reservoir: ReservoirMap) -> Iterator[tuple[int, int, int]]:
    """Successive halving: how many candidates enter, the examples they see, and how many go on."""
    left, most = reservoir.design.candidates, most_examples(reservoir)
    examples = max(FEWEST_EXAMPLES, 6 * reservoir.count)
    while left > _FINALISTS:
        yield left, examples, (left := max(4, left // 5))
        examples = min(3 * examples, most)
    if left > 1:
        yield left, most, 1


def quick(reservoir: ReservoirMap) -> ReservoirMap:
    """A product readout is slow to fit, so the polynomials that hold it make the rough choices."""
    is_slow = reservoir.readout.kind == "multiplexed"
    return reservoir.changed(readout={"kind": "polynomial"}) if is_slow else reservoir

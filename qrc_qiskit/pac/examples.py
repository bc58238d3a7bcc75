"""The paper's classes, and its Figure 1."""

import math
import re
from functools import reduce
from typing import Any

import numpy as np

from .._checks import one_of, whole
from .._long_work import Cost, expect, long_work
from .._progress import track
from ..errors import LimitError
from .concepts import ConceptClass

_HALF = math.sqrt(0.5)
_KETS = {"0": (1, 0), "1": (0, 1), "+": (_HALF, _HALF), "-": (_HALF, -_HALF)}
_KETS |= {"+y": (_HALF, 1j * _HALF), "-y": (_HALF, -1j * _HALF)}  # type: ignore[dict-item]
_CLASSES = {
    "figure1_C1": ("0 +", None),
    "figure1_C2": ("0 + +y", None),
    "figure1_C3": ("0 1 + +y", None),
    "proposition_3": ("0 1 + -", None),
    "appendix_D": ("0 + +y 1", [[0, 1, 0, 1], [0, 0, 1, 1]]),
}


def ket(label: str) -> np.ndarray:
    """A product of ``0``, ``1``, ``+``, ``-``, ``+y`` and ``-y``, written as in ``"0+"``."""
    factors = re.findall(r"[+-][yi]|.", label.strip("|>\u27e9 ").replace(" ", "")) or [""]
    vectors = [_KETS[one_of("state", factor.replace("i", "y"), _KETS)] for factor in factors[:20]]
    if len(factors) > 20:
        raise LimitError(f"a named state has at most 20 qubits; got {len(factors)}")
    return reduce(np.kron, vectors, np.ones(1, dtype=complex))


def paper_class(name: str) -> ConceptClass:
    """``figure1_C1``, ``figure1_C2``, ``figure1_C3``, ``proposition_3`` or ``appendix_D``."""
    states, concepts = _CLASSES[one_of("class", name, _CLASSES)]
    return ConceptClass([ket(label) for label in states.split()], concepts)


@long_work()
def figure_one(points: int = 50) -> dict[str, Any]:
    """Lambda of the three classes at ``alpha``, with Proposition 5's upper bound."""
    expect(Cost({"the figure: use fewer points": 0.1 * whole("points", points)}))
    alphas = np.linspace(0, 1, points + 2)[1:-1]
    curves: dict[str, Any] = {"alpha": alphas}
    for name in ("C1", "C2", "C3"):
        concepts = paper_class(f"figure1_{name}")
        curves[name] = np.array([concepts.chernoff_rate(alpha) for alpha in track(alphas, name)])
    return curves | {"upper bound": np.minimum(math.log(2), 2 * alphas)}

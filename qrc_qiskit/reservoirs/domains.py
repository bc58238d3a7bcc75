"""The input domains of the risk-bound paper."""

import math

from .._checks import one_of, real

PTR_HALF_WIDTH = math.sqrt(math.sqrt(2) - 1) / 2


def input_domain(kind: str, epsilon: float = 0.05) -> tuple[float, float]:
    """The paper's input interval for ``"ptr"`` or ``"rrr"``, shrunk by ``epsilon`` at each end."""
    if one_of("reservoir kind", kind, ("ptr", "rrr")) == "ptr":
        # The paper allows twice this limit, where the interval is empty.
        half_width = PTR_HALF_WIDTH - real("epsilon", epsilon, 0, PTR_HALF_WIDTH, strict=True)
        return 0.5 - half_width, 0.5 + half_width
    return real("epsilon", epsilon, 0, 0.25, strict=True), 0.5 - epsilon

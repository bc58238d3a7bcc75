"""The constants of the three readout classes: Lemmas 6, 7, 12 and 13, and Corollary 11."""

import math
from dataclasses import dataclass

from .._checks import one_of, real, whole
from ..errors import InputError
from .statement import FORMS


@dataclass(frozen=True)
class ReadoutClass:
    """Readouts of ``qubits`` Z's with a bias of at most ``bias_limit`` (C_max).

    ``degree`` is R_max, or l_max for a multiplexed class. Weights lie in [0, 1] as in the paper,
    or in [-B, B] if ``weight_limit`` gives B.
    """

    kind: str
    qubits: int
    degree: int = 1
    bias_limit: float = 1.0
    weight_limit: float | None = None

    def __post_init__(self) -> None:
        one_of("readout kind", self.kind, ("linear", "polynomial", "multiplexed"))
        whole("qubits", self.qubits, 1, 1000)
        whole("degree", self.degree, 1, 1 if self.kind == "linear" else 50)
        real("bias_limit", self.bias_limit, 0)
        if self.weight_limit is not None:
            real("weight_limit", self.weight_limit, 0, strict=True)
            if self.kind == "multiplexed":
                raise InputError("free multiplexed weights belong to a polynomial class")

    @property
    def _weight(self) -> float:
        return self.weight_limit or 1.0

    @property
    def monomials(self) -> int:
        """N_poly."""
        return math.comb(self.qubits + self.degree, self.degree) - 1

    def weight_by_degree(self) -> list[float]:
        """The largest sum of absolute coefficients at each degree, from 1, in the expansion."""
        n, top = self.qubits, self.degree
        if self.kind == "multiplexed":
            return [float(math.comb(top, d) * n**d) for d in range(1, top + 1)]
        return [self._weight * math.comb(n + d - 1, d) for d in range(1, top + 1)]

    def z_lipschitz(self, radius: float = 1.0) -> float:
        """L_z: the Euclidean Lipschitz constant in the Z's on ``[-radius, radius]**n``."""
        slopes = (d * w * radius ** (d - 1) for d, w in enumerate(self.weight_by_degree(), start=1))
        return sum(slopes) / math.sqrt(self.qubits)

    def lipschitz(self, form: str = "sharp") -> float:
        """L_h, in the Hilbert-Schmidt norm of the state."""
        n, norm = self.qubits, math.sqrt(2.0**self.qubits)
        if one_of("form", form, FORMS) == "sharp":
            return self.z_lipschitz() * norm
        if self.kind != "polynomial":
            return self._weight * n * self.degree * (n + 1) ** (self.degree - 1) * norm
        return self._weight * n * self.degree * self.monomials * norm

    @property
    def at_zero(self) -> float:
        """L_h0, the largest value at the zero operator."""
        return self.bias_limit + (self.kind == "multiplexed")

    @property
    def dimension(self) -> int:
        """dim(Omega)."""
        return 1 + (
            self.degree * (self.qubits + 1) if self.kind == "multiplexed" else self.monomials
        )

    @property
    def parameter_lipschitz(self) -> float:
        """L_Omega."""
        if self.kind == "multiplexed":
            return math.sqrt(self.degree * (self.qubits + 1) ** (2 * self.degree - 1) + 1)
        return math.sqrt(self.monomials + 1)

    @property
    def diameter(self) -> float:
        """D_Omega."""
        side = 1.0 if self.weight_limit is None else 2 * self.weight_limit
        return math.sqrt((self.dimension - 1) * side**2 + 4 * self.bias_limit**2)

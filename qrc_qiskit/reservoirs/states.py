"""The state in which a reservoir starts, and to which an RRR returns."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from .._checks import finite_array
from ..errors import InputError

_TOLERANCE = 1e-8


@dataclass(frozen=True, eq=False)
class StartState:
    """Independent bits with ``P(1) = excitations[i]``, or else a full density ``matrix``."""

    excitations: tuple[float, ...] | None = None
    matrix: np.ndarray | None = None

    @classmethod
    def parse(cls, sigma: Any, qubits: int) -> StartState:
        """Read ``"mixed"``, a bit string, amplitudes or a density matrix, in Qiskit's bit order."""
        if sigma is None:
            sigma = "0" * qubits
        if isinstance(sigma, StartState):
            return sigma
        if isinstance(sigma, str):
            if sigma == "mixed":
                return cls((0.5,) * qubits)
            if len(sigma) != qubits or set(sigma) - {"0", "1"}:
                raise InputError(f'sigma must be "mixed" or {qubits} bits; got {sigma!r}')
            return cls(tuple(float(bit) for bit in reversed(sigma)))
        state = finite_array("sigma", sigma, complex)
        size = 2**qubits
        if state.shape not in ((size,), (size, size)):
            raise InputError(
                f"sigma must have shape ({size},) or ({size}, {size}) for {qubits} qubits; "
                f"got {state.shape}"
            )
        matrix = np.outer(state, state.conj()) if state.ndim == 1 else state.copy()
        trace = np.trace(matrix).real
        if abs(trace - 1) > _TOLERANCE:
            raise InputError(f"sigma must be normalised; its trace is {trace:.9g}")
        if not np.allclose(matrix, matrix.conj().T, rtol=0, atol=_TOLERANCE):
            raise InputError("sigma must be Hermitian")
        if np.linalg.eigvalsh(matrix)[0] < -_TOLERANCE:
            raise InputError("sigma must be positive semidefinite; it has a negative eigenvalue")
        matrix.flags.writeable = False
        return cls(matrix=matrix)

    def probabilities(self) -> np.ndarray:
        """The law of a Z-basis measurement; bit i of the index is column i of ``z``."""
        if self.excitations is None:
            return self.density_matrix().diagonal().real
        return reduce(
            lambda low, p: np.outer([1 - p, p], low).ravel(), self.excitations, np.ones(1)
        )

    def density_matrix(self) -> np.ndarray:
        """The state as a matrix."""
        return np.diag(self.probabilities()) if self.matrix is None else self.matrix

    def to_dict(self) -> dict[str, Any]:
        """Plain values that :meth:`from_dict` reads."""
        if self.matrix is None:
            return {"excitations": self.excitations}
        return {"real": self.matrix.real.tolist(), "imaginary": self.matrix.imag.tolist()}

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> StartState:
        """Invert :meth:`to_dict`."""
        if "excitations" in record:
            return cls(tuple(record["excitations"]))
        return cls(matrix=np.array(record["real"]) + 1j * np.array(record["imaginary"]))

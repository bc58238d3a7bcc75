"""The transverse-field Ising reservoir of Fujii and Nakajima, the field's usual baseline."""

from typing import Any, ClassVar, Self

import numpy as np

from .._checks import whole
from ..errors import InputError
from .evolution import checked_couplings, checked_field, random_couplings
from .hamiltonian import FORMULA_KEYS, HamiltonianReservoir
from .topologies import MAX_QUBITS, Topology


class IsingReservoir(HamiltonianReservoir):
    """A ``HamiltonianReservoir`` with ``H = sum_{i<j} J_ij X_i X_j + sum_i h_i Z_i``.

    Qubit 0 is replaced by each input's pure state, and all the qubits are read in Z. Build one with
    :meth:`random` or :meth:`from_couplings`.
    """

    kind = "ising"
    keys = (*FORMULA_KEYS, "topology", "couplings", "field", "inject", "measure")
    defaults: ClassVar = HamiltonianReservoir.defaults | {"topology": "all_to_all", "field": 1.0}

    @classmethod
    def from_couplings(cls, couplings: Any, field: Any = 1.0, **settings: Any) -> Self:
        """Build the model with your own couplings.

        Args:
            couplings: J, ``(n, n)``, upper-triangular or symmetric.
            field: h, as one number for all the qubits or as one for each.
            **settings: Those of ``HamiltonianReservoir``, such as ``time`` and ``inject``.

        Returns:
            The reservoir.

        Raises:
            InputError: If the couplings or the field have the wrong shape.
        """
        matrix = checked_couplings(couplings)
        size = len(matrix)

        def label(letter: str, *qubits: int) -> str:
            return "".join(letter if qubit in qubits else "I" for qubit in reversed(range(size)))

        terms = {label("X", *pair): matrix[*pair] for pair in np.argwhere(matrix)}
        fields = np.broadcast_to(checked_field(field, size), size)
        terms |= {label("Z", qubit): value for qubit, value in enumerate(fields)}
        return cls(terms, **{"inject": [0], **settings})

    @classmethod
    def random(
        cls,
        qubits: int,
        topology: Topology = "all_to_all",
        seed: Any = None,
        *,
        scale: float = 1.0,
        **settings: Any,
    ) -> Self:
        """Draw each coupling uniformly from ``[-scale, scale]``.

        Args:
            qubits: Their number, with the one that is injected.
            topology: The graph, as for a PTR whose ancilla is qubit 0.
            seed: Fixes the draw.
            scale: The largest size of a coupling.
            **settings: Those of :meth:`from_couplings`.

        Returns:
            The reservoir.

        Raises:
            InputError: For fewer than two qubits, or an unknown topology.
        """
        others = whole("qubits", qubits, 2, MAX_QUBITS) - 1
        return cls.from_couplings(random_couplings(others, topology, seed, scale), **settings)

    @classmethod
    def is_drawn_for(cls, settings: Any) -> bool:
        return True  # given couplings are dealt with as a PTR's are

    @classmethod
    def from_settings(cls, settings: Any, seed: Any, columns: int | None) -> Self:
        size = len(settings.couplings) if settings.couplings else settings.qubits
        if not settings.inject and (columns or 1) > size:
            raise InputError(f"each of the {columns} input columns replaces a qubit; raise qubits")
        given = {key: getattr(settings, key) for key in (*FORMULA_KEYS, "field")}
        given |= {
            "inject": settings.inject or range(columns or 1),
            "measure": settings.measure or (),
        }
        if settings.couplings is not None:
            return cls.from_couplings(settings.couplings, **given)
        return cls.random(settings.qubits, settings.topology, seed, scale=settings.scale, **given)

"""What every reservoir provides. A new kind is a subclass in a file beside this one."""

from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from .. import storage
from .._checks import one_of
from .._kinds import kinds_of
from ..errors import InputError
from .evolution import XYEvolution
from .states import StartState
from .steps import Step


class Reservoir(ABC):
    """What evolves. It is immutable, and knows neither how it is measured nor where it runs.

    Attributes:
        kind: Its name in job files and in stored models.
        keys: Those of a job's ``[reservoir]`` that describe it, apart from what all kinds share.
        defaults: Its own defaults for those keys, where they differ from a PTR's.
        qubits: The number n of qubits that hold its state, without any ancillas.
        width: The number with the ancillas.
        gate_count: About how many two-qubit gates one step has.
        columns: The inputs of one step. None lets any number enter one after another.
        reads_qubits: Whether its outputs are its qubits, read in Z, and not its own measurements.
        free_parameters: The names of the parameters that need a value before it can run.
        is_affine: Whether its step is affine in the input, as the paper's bounds assume. Only then
            may it start in another state than all zeros, be reinitialised, or have two branches.
        alpha: The probability that a step puts it back into its initial state.
        branches: 1, or 2 if the input is the probability of the first of two circuits.
        trotter_steps: None if a step is an exact exponential, which no circuit can run.
        xy: The evolution, if a step couples an ancilla by exchanges that conserve the total Z.
    """

    kind: ClassVar[str]
    keys: ClassVar[tuple[str, ...]] = ()
    defaults: ClassVar[dict[str, Any]] = {}
    qubits: int
    width: int
    gate_count: int
    columns: int | None = 1
    reads_qubits = True
    free_parameters: tuple[str, ...] = ()
    is_affine = False
    alpha: float = 0.0
    branches: int = 1
    trotter_steps: int | None = 1
    xy: XYEvolution | None = None

    @cached_property
    def outputs(self) -> int:
        """The number of bits that each shot gives."""
        return self.qubits

    @cached_property
    def sigma(self) -> StartState:
        """The state in which it starts."""
        return StartState.parse(None, self.qubits)

    @property
    def is_static(self) -> bool:
        """Whether every shot runs the same circuit, so that nothing has to be tossed."""
        return self.branches == 1 and not self.alpha

    @abstractmethod
    def step(self, *, on_path: bool = False) -> Step:
        """One step; ``on_path`` asks for a form that suits qubits with only two neighbours."""

    def angles(self, inputs: np.ndarray) -> np.ndarray:
        """What the step's gates depend on, ``(steps, angles)``. By default they are the inputs."""
        return inputs

    @property
    def angle_names(self) -> list[str]:
        """The formula of each of those angles."""
        return [f"x[{column}]" for column in range(self.columns or 1)]

    def in_every_column(self, inputs: Any) -> np.ndarray:
        """One series as all the inputs at once, for diagnostics that vary a single number."""
        return np.repeat(np.reshape(inputs, (-1, 1)), self.columns or 1, axis=1)

    def require_values(self) -> None:
        """Refuse to run while a parameter has no value."""
        if self.free_parameters:
            raise InputError(
                f"the parameters {', '.join(self.free_parameters):.200} have no values; give them "
                "with reservoir.bind, or let an estimator search them"
            )

    def drawn(self, seed: Any, scale: float = 1.0) -> Self:
        """With random values for the free parameters, as a search draws them."""
        return self

    def bits_in(self, basis: str | None) -> int:
        """The bits of a shot: the outputs or, in a basis, one for each qubit."""
        return self.qubits if basis else self.outputs

    def for_basis(self, basis: str | None) -> Self:
        """The same reservoir, with any gates that its step leaves out because no Z sees them."""
        if basis and self.xy and self.xy.field and not self.xy.has_local_fields:
            return self.with_xy(replace(self.xy, field=(self.xy.field,) * self.width))
        return self

    def with_trotter_steps(self, steps: int | None) -> Self:
        """The same Hamiltonian with another formula; None gives the exact exponential."""
        return self

    def with_xy(self, xy: Any) -> Self:
        """The same reservoir with another :attr:`xy` evolution."""
        return xy

    def shortened(self, fraction: float) -> Self:
        """The step that stops after ``fraction`` of the evolution time."""
        raise InputError("virtual nodes divide an evolution time, which circuits do not have")

    @classmethod
    @abstractmethod
    def from_settings(cls, settings: Any, seed: Any, columns: int | None) -> Self:
        """Draw a reservoir as a job's ``[reservoir]`` says, for so many input columns if known."""

    @classmethod
    def unread_keys(cls, settings: Any) -> dict[str, str]:
        """The keys of such a section that it does not read, each with the reason."""
        owners = defaultdict(list)
        for kind in kinds_of(Reservoir):
            for key in set(kind.keys) - set(cls.keys):
                owners[key].append(f'"{kind.kind}"')
        return {key: f"belongs to kind = {' or '.join(names)}" for key, names in owners.items()}

    def agrees_with(self, settings: Any) -> set[str]:
        """The keys of such a section that only repeat what this reservoir is."""
        return {key for key in ("kind", "qubits") if getattr(self, key) == getattr(settings, key)}

    @abstractmethod
    def definition(self) -> dict[str, Any]:
        """All that defines it, as the values that :meth:`from_definition` reads."""

    @classmethod
    def from_definition(cls, **definition: Any) -> Self:
        """Invert :meth:`definition`."""
        return cls(**definition)

    def to_dict(self) -> dict[str, Any]:
        """Plain values that :meth:`from_dict` reads."""
        return storage.plain({"kind": self.kind, **self.definition()})

    @staticmethod
    def from_dict(record: dict[str, Any]) -> Reservoir:
        """Invert :meth:`to_dict`, for any kind."""
        definition = dict(record)
        return reservoir_kind(definition.pop("kind")).from_definition(**definition)

    @cached_property
    def _fingerprint(self) -> str:
        return storage.fingerprint(self.kind, self.definition())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reservoir) and self._fingerprint == other._fingerprint

    def __hash__(self) -> int:
        return hash(self._fingerprint)


def reservoir_kind(name: str) -> type[Reservoir]:
    """The class that a job's ``kind`` names."""
    kinds = {kind.kind: kind for kind in kinds_of(Reservoir) if "kind" in vars(kind)}
    return kinds[one_of("kind", name, kinds)]


def check_reservoir(reservoir: Any) -> None:
    """Refuse anything but a reservoir."""
    if not isinstance(reservoir, Reservoir):
        names = " or ".join(kind.__name__ for kind in kinds_of(Reservoir))
        hint = "; wrap it as CircuitReservoir(step, inputs)" * hasattr(reservoir, "clbits")
        raise InputError(f"reservoir must be a {names}; got {type(reservoir).__name__}{hint}")

"""What every reservoir provides. A new kind is a subclass in a file beside this one."""

from abc import ABC, abstractmethod
from collections import defaultdict
from functools import cached_property
from typing import Any, ClassVar, Self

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
        qubits: The number n of qubits that hold its state, without any ancillas.
        width: The number with the ancillas.
        gate_count: About how many two-qubit gates one step has.
        sigma: The state in which it starts.
        alpha: The probability that a step puts it back into that state.
        branches: 1, or 2 if the input is the probability of the first of two circuits.
        trotter_steps: None if a step is an exact exponential, which no circuit can run.
        xy: The evolution, if a step couples an ancilla by exchanges that conserve the total Z.
    """

    kind: ClassVar[str]
    keys: ClassVar[tuple[str, ...]] = ()
    qubits: int
    width: int
    gate_count: int
    sigma: StartState
    alpha: float = 0.0
    branches: int = 1
    trotter_steps: int | None = 1
    xy: XYEvolution | None = None

    @property
    def is_static(self) -> bool:
        """Whether every shot runs the same circuit, so that nothing has to be tossed."""
        return self.branches == 1 and not self.alpha

    @abstractmethod
    def step(self, *, on_path: bool = False) -> Step:
        """One step; ``on_path`` asks for a form that suits qubits with only two neighbours."""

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
    def from_settings(cls, settings: Any, seed: Any) -> Self:
        """Draw one reservoir of the family that a job's ``[reservoir]`` section describes."""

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
    def from_dict(record: dict[str, Any]) -> "Reservoir":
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
        raise InputError(f"reservoir must be a {names}; got {type(reservoir).__name__}")

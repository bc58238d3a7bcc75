"""What a protocol decides. A new one is a subclass in a file beside this one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from ... import hardware
from ..._checks import one_of
from ..._kinds import kinds_of
from ...simulation import Series
from ..compiled import Compiled
from ..samples import Exact, Samples


class Protocol(ABC):
    """Which circuits are run for a series, and which of their bits belong to which row.

    An executor calls the methods that suit the place where it runs. ``sets`` are readings of one
    reservoir, and each one's entropy fixes its shots.
    """

    name: ClassVar[str]

    @abstractmethod
    def exact(self, sets: Sequence[Compiled], series: Series, *, zz: bool) -> list[Exact]:
        """The limit of infinitely many shots."""

    @abstractmethod
    def simulated(
        self, sets: Sequence[Compiled], series: Series, shots: int, entropies: list[int]
    ) -> list[Samples]:
        """Shots that an exact engine draws."""

    @abstractmethod
    def literal(self, compiled: Compiled, series: Series, shots: int, entropy: int) -> Samples:
        """Shots of the circuits on Aer, one by one."""

    @abstractmethod
    def pack(
        self, compiled: Compiled, series: Series, shots: int, entropy: int
    ) -> hardware.Workload:
        """The circuits and the values that a device is sent."""

    @abstractmethod
    def unpack(self, results: list[np.ndarray], manifest: hardware.Manifest) -> Samples:
        """The rows' shots, from the bits that came back."""


def protocol_named(name: str) -> Protocol:
    """The protocol that a job's ``protocol`` names."""
    kinds = {kind.name: kind for kind in kinds_of(Protocol)}
    return kinds[one_of("protocol", name, kinds)]()

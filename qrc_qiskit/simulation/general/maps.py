"""Linear maps of states that depend on the inputs' angles: a step, or the reading of one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..._progress import track
from .expansions import Dependence, Expansion

FLOPS = 3e10  # of a matrix product on the reference machine
MOST_NUMBERS = 2**25  # in any one table


class StateMap(ABC):
    """Takes real vectors ``(size, lanes)``, and angles ``(lanes, angles)`` or one row for all.

    Attributes:
        size: The numbers in a state.
        rows: The numbers in a result.
        dependence: How it depends on each angle.
        seconds: About what one lane takes.
        scratch: About how many numbers one lane needs while it is computed.
    """

    size: int
    rows: int
    dependence: list[Dependence]
    seconds: float
    scratch: int

    @abstractmethod
    def __call__(self, states: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """The results, ``(rows, lanes)``."""

    def matrix(self, angles: np.ndarray, table: np.ndarray | None) -> np.ndarray:
        """The map for one row of angles, followed by the ``table`` if there is one."""
        units = np.array_split(np.eye(self.size), 1 + self.size * self.scratch // 2**18, axis=1)
        whole = np.hstack([self(part, angles) for part in units if part.size])
        return whole if table is None else table @ whole

    def matrix_seconds(self, table: np.ndarray | None) -> float:
        """About what :meth:`matrix` takes."""
        return self.size * self.seconds + 3e-4

    def for_lanes(self, count: int, limits: np.ndarray) -> tuple[float, StateMap]:
        """The seconds for so many lanes in all, with the form that is quickest for them."""
        return count * self.seconds, self


class Tabulated:
    """Several maps, each followed by its table, as one short sum of fixed matrices."""

    def __init__(
        self, maps: Sequence[StateMap], tables: Sequence[np.ndarray | None], limits: np.ndarray
    ) -> None:
        self._pairs = list(zip(maps, tables, strict=True))
        self.expansion = Expansion([one.dependence for one in maps], limits, 2)
        self.rows = sum(one.rows if table is None else len(table) for one, table in self._pairs)
        self.scratch = self.expansion.count * maps[0].size

    def seconds(self, count: int) -> float:
        """For building it, and for so many lanes."""
        if self.scratch * self.rows > MOST_NUMBERS:
            return np.inf
        building = self.expansion.count * sum(one.matrix_seconds(t) for one, t in self._pairs)
        return building + count * self.scratch * (2 * self.rows / FLOPS + 1e-9)

    def _matrices(self) -> np.ndarray:
        nodes = track(self.expansion.nodes[:, None], "Tabulating the step")
        found = [
            np.vstack([one.matrix(node, table) for one, table in self._pairs]) for node in nodes
        ]
        return self.expansion.coefficients(np.array(found))

    @cached_property
    def _side_by_side(self) -> np.ndarray:
        return np.hstack(list(self._matrices()))

    @cached_property
    def _transposed(self) -> np.ndarray:
        return np.hstack(list(self._matrices().mT))

    def __call__(
        self, states: np.ndarray, angles: np.ndarray, rows: int | None = None
    ) -> np.ndarray:
        functions, lanes = self.expansion(angles), states.shape[1]
        # The sum is taken before or after the product, wherever it has fewer numbers to add.
        if self.rows > 1.5 * len(states):
            return self._side_by_side[:rows] @ (functions[:, None] * states).reshape(-1, lanes)
        terms = (states.T @ self._transposed).reshape(lanes, -1, self.rows)
        return (np.ascontiguousarray(functions.T)[:, None] @ terms)[:, 0, :rows].T

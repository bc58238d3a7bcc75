"""Reservoirs with named parameters, which a search or a user gives their values."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from .._checks import finite_array, one_of, real
from ..errors import InputError
from .base import Reservoir


class ParameterisedReservoir(Reservoir):
    """A reservoir that runs once each of its free parameters has a value.

    Attributes:
        values: Those of the parameters that are bound, by name.
        parameter_unit: A search draws each value uniformly within ``scale`` times this.
    """

    values: dict[str, float]
    parameter_unit = 1.0

    def _bind(self, names: list[str], values: Mapping[Any, float] | None) -> None:
        given = {getattr(key, "name", key): value for key, value in (values or {}).items()}
        self.values = {one_of("free parameter", n, names): real(n, v) for n, v in given.items()}
        self.free_parameters = tuple(name for name in names if name not in self.values)

    def replaced(self, **changes: Any) -> Self:
        """The same reservoir, with other values for some arguments of its constructor."""
        return type(self)(**self.definition() | changes)

    def bind(self, values: Any) -> Self:
        """Give free parameters their values.

        Args:
            values: A number for each of ``free_parameters``, in that order; or a dictionary from
                some of them, as ``Parameter`` objects or by name, to numbers.

        Returns:
            A new reservoir.

        Raises:
            InputError: For an unknown name, or the wrong number of values.
        """
        if not isinstance(values, Mapping):
            numbers = finite_array("values", values).ravel().tolist()
            if len(numbers) != len(self.free_parameters):
                raise InputError(f"got {len(numbers)} values for {list(self.free_parameters)}")
            values = dict(zip(self.free_parameters, numbers, strict=True))
        return self.replaced(values={**self.values, **values})

    @classmethod
    @abstractmethod
    def described_by(cls, settings: Any, columns: int | None) -> Self:
        """The reservoir of a job's ``[reservoir]`` section, with its parameters still free."""

    @classmethod
    def from_settings(cls, settings: Any, seed: Any, columns: int | None) -> Self:
        return cls.described_by(settings, columns).drawn(seed, settings.scale)

    @classmethod
    def unread_keys(cls, settings: Any) -> dict[str, str]:
        why = "does not apply to a reservoir without free parameters, which leaves nothing to draw"
        idle = () if cls.is_drawn_for(settings) else ("search", "scale", "copies")
        return super().unread_keys(settings) | dict.fromkeys(idle, why)

    @classmethod
    def is_drawn_for(cls, settings: Any) -> bool:
        """Whether such a section leaves anything to draw."""
        return bool(cls.described_by(settings, None).free_parameters)

    def drawn(self, seed: Any, scale: float = 1.0) -> Self:
        limit, count = (
            self.parameter_unit * real("scale", scale, 0, strict=True),
            len(self.free_parameters),
        )
        return (
            self.bind(np.random.default_rng(seed).uniform(-limit, limit, count)) if count else self
        )

"""A model's settings in use: changing them, and refusing or dropping those without effect."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Self

from pydantic import PrivateAttr

from .._effects import Purpose, Use, refuse, without_effect
from .._progress import announce
from .._sections import Section, as_word
from ..sampling import outline_backend
from .settings import Settings


@dataclasses.dataclass(frozen=True)
class _Inherited:
    """The names of settings that were chosen for another use. Equal recipes may differ in them."""

    names: frozenset[str] = dataclasses.field(default=frozenset(), compare=False)


class Recipe(Settings):
    """Everything that defines a model but its data.

    A setting without effect is refused by :meth:`parse` if no use could give it one, and otherwise
    by :meth:`effective`, once the use is known. One that is inherited, from a stored run or from
    before an override, is dropped there instead.
    """

    _inherited: _Inherited = PrivateAttr(default_factory=_Inherited)

    @classmethod
    def parse(cls, values: dict[str, Any]) -> Self:
        """Check plain values, which a user has written."""
        return cls.unchecked(values).checked()

    def checked(self) -> Self:
        """These settings, unless one of them can have no effect on any backend."""
        refuse(self.without_effect(dataclasses.replace(self.use(), find_backends=tuple)))
        return self

    @classmethod
    def unchecked(cls, values: dict[str, Any]) -> Self:
        """Check plain values, but not yet whether each has an effect."""
        return super().parse(values)

    @classmethod
    def stored(cls, values: dict[str, Any]) -> Self:
        """Read the settings of a stored model or run, which may hold some without effect.

        They are kept, because they may matter on another backend, and to the keys of paid shots.
        """
        recipe = cls.unchecked(values)
        return recipe._inheriting(recipe.chosen())

    def _inheriting(self, names: Iterable[str]) -> Self:
        copy = self.model_copy()
        copy._inherited = _Inherited(frozenset(names))
        return copy

    def changed(self, **sections: Any) -> Self:
        """A checked copy, such as ``changed(seed=1, execution={"shots": 64})``."""
        values = self.model_dump()
        values["execution"]["backend"] = self.execution.backend
        readout = sections.get("readout", {})
        if as_word(readout.get("kind")) == "linear":
            del values["readout"]["degree"]
        elif self.readout.kind == "linear" and (readout.get("degree", 1) > 1 or "kind" in readout):
            values["readout"] |= {"kind": "polynomial", "degree": 2}  # degree 1 came with the kind
        for name, change in sections.items():
            values[name] = values[name] | change if isinstance(change, dict) else change
        return self.unchecked(values)._inheriting(self._inherited.names - _names(sections))

    def overriding(self, **sections: Any) -> Self:
        """Like :meth:`changed`, but a setting that loses its effect by the change is no fault."""
        changed = self.changed(**sections)
        before, after = (one.without_effect(one.use("run")).keys() for one in (self, changed))
        return changed._inheriting(changed._inherited.names | (after - before - _names(sections)))

    def use(self, purpose: Purpose | None = None) -> Use:
        """These settings as they are read for a ``purpose``; by default, by a fitted model."""
        backend = self.execution.backend
        return Use(
            purpose or "regression",
            self.reservoir,
            self.readout,
            self.execution,
            find_backends=lambda: [] if backend is None else [outline_backend(backend)],
        )

    def chosen(self) -> set[str]:
        """The settings, such as ``"readout.box"``, that are neither a default nor implied."""
        names = {
            f"{section}.{key}"
            for section, part in self
            if isinstance(part, Section)
            for key in part.chosen()
        }
        names -= {"readout.degree"} if self.readout.kind == "linear" else set()
        if self.reservoir.couplings is not None:
            agreeing = self.reservoir.agreeing_with([self.reservoir.draw(0)])
            names -= agreeing & {"reservoir.topology", "reservoir.search"}
        return names

    def without_effect(self, use: Use) -> dict[str, str]:
        """The chosen settings that do nothing in that use, each with its reason."""
        return without_effect(use, self.chosen())

    def effective(self, purpose: Purpose | None = None) -> Self:
        """The same settings, without the inherited ones that do nothing for this ``purpose``.

        Raises:
            InputError: If a setting that was chosen for this use has no effect.
        """
        idle = self.without_effect(self.use(purpose))
        refuse({name: why for name, why in idle.items() if name not in self._inherited.names})
        for name, why in idle.items():
            announce(f"Left out, as {name} {why}")
        return self.pruned(purpose)

    def pruned(self, purpose: Purpose | None = None) -> Self:
        """With each setting that does nothing for this ``purpose`` at its default."""
        changes: dict[str, dict[str, Any]] = {}
        for name in self.without_effect(self.use(purpose)):
            section, key = name.split(".")
            changes.setdefault(section, {})[key] = getattr(self, section).usual(key)
        return self.changed(**changes) if changes else self


def _names(changes: dict[str, Any]) -> set[str]:
    """The settings that the arguments of :meth:`Recipe.changed` name."""
    sections = {name: keys for name, keys in changes.items() if isinstance(keys, dict)}
    return {*changes, *(f"{name}.{key}" for name, keys in sections.items() for key in keys)}

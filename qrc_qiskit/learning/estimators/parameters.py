"""The parameters that all estimators share, and their translation into a recipe."""

from dataclasses import dataclass, field, make_dataclass, replace
from typing import Any, ClassVar

from sklearn.base import BaseEstimator

from ..._descriptions import descriptions, with_arguments
from ..._effects import Purpose, Use, refuse, without_effect
from ..._sections import Section
from ...reservoirs import Reservoir, check_reservoir
from ..recipes import Recipe
from ..settings import BY_KIND, ExecutionSettings, ReadoutSettings, ReservoirSettings, Settings

_SECTIONS: dict[str, type[Section]] = {
    "reservoir": ReservoirSettings,
    "readout": ReadoutSettings,
    "execution": ExecutionSettings,
    "": Settings,
}
# Each described key of a job file is a parameter: its name, and its section and key there.
KEYS = {
    "readout" if (section, key) == ("readout", "kind") else key: (section, key)
    for section, declaration in _SECTIONS.items()
    for key in descriptions(declaration)
}


@dataclass(eq=False, repr=False)
class _OwnParameters(BaseEstimator):
    """The parameters that no job file has.

    Attributes:
        reservoir: Your own reservoir, or a list of independent ones, in place of a drawn one.
            Any free parameters that it has are searched. The parameters that describe a drawn one
            must agree with it, or keep their defaults.
        input_range: The inputs' (lowest, highest) value, if known. None takes their extremes.
    """

    reservoir: Any = None
    input_range: tuple[float, float] | None = field(default=None, kw_only=True)


_Declared: Any = make_dataclass(
    "_Declared",
    [
        (name, Any, "auto" if key in BY_KIND else _SECTIONS[section].default_of(key))
        for name, (section, key) in KEYS.items()
    ],
    bases=(_OwnParameters,),
    eq=False,
    repr=False,
)


class Parameters(_Declared):
    """What all estimators take. A subclass's docstring lists it in place of ``{options}``."""

    _purpose: ClassVar[Purpose]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        shared = {name: descriptions(_SECTIONS[part])[key] for name, (part, key) in KEYS.items()}
        cls.__doc__ = with_arguments(cls.__doc__, descriptions(_OwnParameters) | shared)

    def _supplied(self) -> list[Reservoir]:
        if self.reservoir is None:
            return []
        listed = self.reservoir if isinstance(self.reservoir, list | tuple) else [self.reservoir]
        for reservoir in listed:
            check_reservoir(reservoir)
        return list(listed)

    def _searches(self, recipe: Recipe) -> bool:
        """Whether reservoirs are drawn and compared."""
        use = self._use(recipe)
        return recipe.reservoir.search > 0 and (use.draws_parameters or not use.supplied)

    def _as_recipe(self) -> Recipe:
        sections: dict[str, dict[str, Any]] = {section: {} for section in _SECTIONS}
        for name, (section, key) in KEYS.items():
            sections[section][key] = getattr(self, name)
        if any(one.kind == self.kind and not one.is_affine for one in self._supplied()):
            del sections["reservoir"]["kind"]  # it only repeats what the reservoir is
        return Recipe.unchecked(sections.pop("") | sections)

    def _use(self, recipe: Recipe) -> Use:
        return replace(recipe.use(self._purpose), supplied=self._supplied())

    def _without_effect(self) -> dict[str, str]:
        """The parameters that are set and would do nothing in a fit, each with its reason."""
        recipe, supplied = self._as_recipe(), self._supplied()
        chosen = recipe.chosen() | ({"warmup"} if recipe.warmup else set())
        if recipe.reservoir.search != type(self).search:  # its default is not always a job's
            chosen.add("reservoir.search")
        if not all(one.is_affine for one in supplied):  # a PTR's defaults mean nothing to them
            chosen |= {f"reservoir.{key}" for key in BY_KIND if getattr(self, key) != "auto"}
        if supplied:
            chosen -= recipe.reservoir.agreeing_with(supplied)
        return {
            "readout" if name == "readout.kind" else name.rpartition(".")[2]: why
            for name, why in without_effect(self._use(recipe), chosen).items()
        }

    def _recipe(self) -> Recipe:
        """The checked settings of a fit."""
        refuse(self._without_effect())
        recipe = self._as_recipe()
        supplied = self._supplied()
        if supplied and supplied[0].is_affine:  # the kind decides the paper's input domain
            return recipe.changed(reservoir={"kind": supplied[0].kind})
        return recipe

"""The parameters that all estimators share, and their translation into a recipe."""

import inspect
import textwrap
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar

from sklearn.base import BaseEstimator

from ..._effects import Purpose, Use, refuse, without_effect
from ...reservoirs import RandomReinitReservoir, Reservoir, check_reservoir
from ..recipes import Recipe

_SHARED_ARGS = """\
reservoir: Your own reservoir, or a list of independent ones, in place of a search. The
    parameters that describe a drawn reservoir must then agree with it, or keep their defaults.
kind: ``"ptr"``, the Partial Trace Reservoir, or ``"rrr"``, the Random Reinitialisation one.
qubits: The reservoir's qubits, without the ancilla.
topology: ``"line"``, ``"chain"``, ``"all_to_all"``, ``"heavy_hex"`` or a list of pairs.
trotter_steps: The product formula's steps in each time step, or ``"exact"``.
trotter_order: The product formula's order, 1 or 2.
fitted_gates: Run an ``"exact"`` reservoir as a swap network with fitted angles.
scale: Couplings are drawn uniformly from ``[-scale, scale]``.
time: The evolution time of one step.
alpha: An RRR's probability of reinitialising at each step.
search: How many random reservoirs to compare on validation data; 0 takes the seed's own.
domain: Map the inputs onto ``"unit"``, which is [0, 1], or onto the ``"paper"``'s interval.
epsilon: How far the paper's interval is narrowed at each end.
virtual_nodes: Measure at this many equal fractions of the last evolution.
copies: How many independent reservoirs run side by side.
readout: The function of the Z's: ``"linear"``, ``"polynomial"`` or ``"multiplexed"``.
degree: The degree of a polynomial or multiplexed readout, at most 6.
ridge: The penalty for each example, on standardised features. None chooses it on validation data.
box: Confine the readout's weights to [0, 1], as the risk-bound paper does.
bias_limit: With ``box``, the largest size of the readout's bias.
zz: Add the ZZ correlators as features.
lags: Add a polynomial of this many of the latest inputs, which makes a classical hybrid.
deploy_shots: Fit for this many shots, and predict with them; ``math.inf`` is allowed.
backend: ``"numpy"``, ``"aer"``, a fake's or a device's name, a saved calibration, an Aer noise
    model, or a Qiskit backend.
shots: Shots for each time step, summed over tiles. None gives exact expectations.
window: How many of the latest rows each circuit reads. None chooses it.
tiles: Copies side by side on a device or a fake. None takes as many as fit well.
literal: Run the circuits on Aer shot by shot.
reset_error: The probability that a simulated reset leaves 1. None takes the calibration's.
mitigation: Correct readout errors from calibration circuits.
decoupling: Echo the waiting qubits while the ancilla is measured and reset.
budget: The most QPU seconds to spend in 28 days, over all calls and runs. None means 600.
rep_delay: An IBM device's pause between shots, in seconds. None takes the device's own.
t2_star: The unechoed T2 of a waiting qubit in a simulated calibration, in seconds.
symmetric_readout: Simulate the mean of a qubit's two readout errors.
input_range: The inputs' (lowest, highest) value, if known. None takes each column's extremes.
warmup: How many first rows to leave out of the fit. None takes those with less than a window.
seed: Fixes the candidates and the shots.
"""


@dataclass(eq=False, repr=False)
class Parameters(BaseEstimator):
    """The keys of a job file. A subclass's docstring gets them in place of ``{shared args}``."""

    reservoir: Any = None
    kind: str = "ptr"
    qubits: int = 4
    topology: Any = "line"
    trotter_steps: int | str | None = 1
    trotter_order: int = 1
    fitted_gates: bool = False
    scale: float = 1.0
    time: float = 1.0
    alpha: float = 0.2
    search: int = 100
    domain: str = "unit"
    epsilon: float = 0.05
    virtual_nodes: int = 1
    copies: int = 1
    readout: str = "polynomial"
    degree: int = 2
    ridge: float | None = None
    box: bool = False
    bias_limit: float = 1.0
    zz: bool = False
    lags: int = 0
    deploy_shots: float | None = None
    backend: Any = "aer"
    shots: int | None = 1024
    window: int | None = None
    tiles: int | None = None
    literal: bool = False
    reset_error: float | None = None
    mitigation: bool = False
    decoupling: bool = False
    budget: float | None = None
    rep_delay: float | None = None
    t2_star: float | None = None
    symmetric_readout: bool = False
    input_range: tuple[float, float] | None = None
    warmup: int | None = None
    seed: int = 0

    _purpose: ClassVar[Purpose]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        shared = textwrap.indent(_SHARED_ARGS, "    ").strip()
        cls.__doc__ = cls.__doc__ and inspect.cleandoc(cls.__doc__).replace("{shared args}", shared)

    def _supplied(self) -> list[Reservoir]:
        if self.reservoir is None:
            return []
        listed = self.reservoir if isinstance(self.reservoir, list | tuple) else [self.reservoir]
        for reservoir in listed:
            check_reservoir(reservoir)
        return list(listed)

    def _as_recipe(self) -> Recipe:
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        sections = {
            name: {key: own[key] for key in type(section).model_fields if key in own}
            for name, section in Recipe()
            if name not in ("seed", "warmup")
        }
        sections["readout"]["kind"] = self.readout
        return Recipe.unchecked({"seed": self.seed, "warmup": self.warmup, **sections})

    def _use(self, recipe: Recipe) -> Use:
        return replace(recipe.use(self._purpose), supplied=self._supplied())

    def _without_effect(self) -> dict[str, str]:
        """The parameters that are set and would do nothing in a fit, each with its reason."""
        recipe, supplied = self._as_recipe(), self._supplied()
        chosen = recipe.chosen() | ({"warmup"} if recipe.warmup else set())
        if recipe.reservoir.search != type(self).search:  # its default is not always a job's
            chosen.add("reservoir.search")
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
        if supplied := self._supplied():  # the kind decides the paper's input domain
            kind = "rrr" if isinstance(supplied[0], RandomReinitReservoir) else "ptr"
            return recipe.changed(reservoir={"kind": kind})
        return recipe

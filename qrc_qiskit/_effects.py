"""When a setting has no effect. Jobs, estimators and ``sample`` all consult this one table.

A setting that is ignored gives a flat sweep, which reads as a finding. So it is an error, unless
it has its default value. Three settings are never refused: ``budget`` is a safety cap, a PTR's
uniform ``field`` is documented to change no Z, and ``seed`` has nothing to fix only where a result
is exact.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from .errors import InputError

Purpose = Literal["run", "bound", "study", "sample", "regression", "classification", "features"]
_COMMANDS = ("run", "bound", "study")
AS_BUILT = "does not apply beside reservoir=, which is used as it was built"


@dataclass(frozen=True, eq=False)
class Use:
    """Settings, with all that decides whether they have an effect.

    Attributes:
        purpose: What reads the settings. ``"run"`` covers plans and exports too. A study reads
            the most, so it stands for a job whose command is not known yet.
        reservoir: A job's section of that name, as are ``readout``, ``execution`` and ``data``.
        study: Likewise. A section that the purpose does not have is None.
        find_backends: Gives the backends that may run the circuits, or none if they are not known
            yet. It is called only if a setting depends on them.
        supplied: The reservoirs that an estimator was given.
        whole_sequences: Whether a classifier labels whole sequences.
    """

    purpose: Purpose
    reservoir: Any = None
    readout: Any = None
    execution: Any = None
    data: Any = None
    study: Any = None
    find_backends: Callable[[], Sequence[Any]] = tuple
    supplied: Sequence[Any] = ()
    whole_sequences: bool = False

    @cached_property
    def backends(self) -> Sequence[Any]:
        """The backends that may run the circuits."""
        return self.find_backends()

    def no_backend(self, is_suited: Callable[[Any], Any]) -> bool:
        """Whether the backends are known, and none of them is suited."""
        return bool(self.backends) and not any(map(is_suited, self.backends))

    def is_calibrated(self, backend: Any) -> bool:
        """Whether a calibration is simulated. A job's plan and report do that for a device too."""
        if backend.provider is not None:
            return self.purpose in _COMMANDS
        return backend.is_noisy and backend.model is None

    def pays_for_pauses(self, backend: Any) -> bool:
        """Whether the pause between shots is sent to a device, or priced in a job's plan."""
        if backend.provider is not None:
            return bool(backend.provider.billing == "reported")
        return self.purpose in _COMMANDS and self.is_calibrated(backend)

    @property
    def is_exact(self) -> bool:
        """Whether no shot is taken. A sampler's options hold no shots: each call gives its own."""
        swept = self.study.shots if self.purpose == "study" else []
        return not any([getattr(self.execution, "shots", True), *swept])

    @property
    def prints_the_papers_bound(self) -> bool:
        """Whether the paper's printed number is computed, which reads the paper's own limits."""
        return self.purpose in ("bound", "study") and self.data.task is not None

    @property
    def draws_parameters(self) -> bool:
        """Whether a supplied reservoir has free parameters, which a search then draws."""
        return any(one.free_parameters for one in self.supplied)

    @property
    def fits_no_readout(self) -> bool:
        """Features fit a readout only to compare reservoirs or windows."""
        search = 0 if self.supplied and not self.draws_parameters else self.reservoir.search
        compares = search > 1 or (search == 1 and self.execution.window is None)
        return self.purpose == "features" and not compares


class Rule(NamedTuple):
    """Settings of one section, when they have no effect, and why."""

    section: str
    keys: str
    is_idle: Callable[[Use], Any]
    why: str


RULES = (
    Rule(
        "reservoir",
        "kind qubits topology time trotter_steps trotter_order alpha field",
        lambda use: use.supplied,
        AS_BUILT,
    ),
    Rule(
        "reservoir",
        "scale search copies",
        lambda use: use.supplied and not use.draws_parameters,
        AS_BUILT,
    ),
    Rule(
        "reservoir",
        "domain epsilon fitted_gates",
        lambda use: not all(one.is_affine for one in use.supplied),
        "belongs to the paper's two reservoirs",
    ),
    Rule(
        "reservoir",
        "topology search",
        lambda use: use.reservoir.couplings is not None,
        "does not apply beside couplings, which leave nothing to draw",
    ),
    Rule(
        "reservoir",
        "scale",
        lambda use: (
            use.reservoir.couplings is not None
            and not (use.prints_the_papers_bound and "alpha" in use.reservoir.unread_keys())
        ),
        "does not apply beside couplings, which are used as they are given",
    ),
    Rule(
        "reservoir",
        "trotter_order",
        lambda use: use.reservoir.fitted_gates,
        "does not apply beside fitted_gates, which take the place of the product formula",
    ),
    Rule(
        "reservoir",
        "trotter_order",
        lambda use: (
            use.reservoir.trotter_steps is None and use.no_backend(lambda one: one.runs_gates)
        ),
        "does not apply to exact steps on the backend {backend}, which uses no product formula",
    ),
    Rule(
        "reservoir",
        "epsilon",
        lambda use: use.reservoir.domain != "paper" and not use.prints_the_papers_bound,
        'belongs to domain = "paper", whose interval it narrows',
    ),
    Rule(
        "readout",
        "ridge box bias_limit",
        lambda use: use.fits_no_readout,
        "does not apply to ReservoirFeatures without a search, which fits no readout",
    ),
    Rule(
        "readout",
        "kind",
        lambda use: use.fits_no_readout and use.readout.kind == "multiplexed",
        '"multiplexed" does not apply to ReservoirFeatures without a search; its features are the '
        '"polynomial" ones',
    ),
    Rule(
        "readout",
        "box bias_limit deploy_shots",
        lambda use: use.purpose == "classification",
        "does not apply to a classifier: it belongs to least squares, not to logistic regression",
    ),
    Rule(
        "readout",
        "kind",
        lambda use: use.purpose == "classification" and use.readout.kind == "multiplexed",
        '"multiplexed" does not apply to a classifier, since logistic regression fits no product; '
        '"polynomial" holds every such product',
    ),
    Rule(
        "readout",
        "degree",
        lambda use: use.readout.kind == "linear",
        'does not apply to a linear readout; choose a "polynomial" one',
    ),
    Rule(
        "readout",
        "bias_limit",
        lambda use: not (use.readout.box or use.purpose == "study" or use.prints_the_papers_bound),
        "belongs to box = true; a free readout's bias has no limit",
    ),
    Rule(
        "readout",
        "zz",
        lambda use: all(one.outputs == 1 for one in use.supplied or [use.reservoir.draw(0)]),
        "does not apply to one qubit, which has no pair to correlate",
    ),
    Rule(
        "readout",
        "zz",
        lambda use: use.readout.needs_laws,
        "does not apply beside observables or frequencies, which can hold the correlators",
    ),
    Rule(
        "readout",
        "frequencies",
        lambda use: use.readout.observables,
        "does not apply beside observables, which take the place of the outputs",
    ),
    Rule(
        "execution",
        "shots",
        lambda use: use.purpose == "features" and use.readout.deploy_shots,
        "does not apply to ReservoirFeatures beside deploy_shots, since it takes no training shots",
    ),
    Rule(
        "execution",
        "tiles mitigation decoupling",
        lambda use: use.no_backend(lambda one: one.has_device),
        "does not apply to the backend {backend}, which is neither a device nor a model of one",
    ),
    Rule(
        "execution",
        "mitigation",
        lambda use: use.no_backend(
            lambda one: one.model is None or "measure" in one.model.noise_instructions
        ),
        "does not apply to the backend {backend}, which has no readout error to correct",
    ),
    Rule(
        "execution",
        "literal",
        lambda use: use.no_backend(lambda one: one.runs_on_aer),
        "does not apply to the backend {backend}, which does not run on Aer",
    ),
    Rule(
        "execution",
        "literal",
        lambda use: (
            use.execution.literal == "coins"
            and use.no_backend(lambda one: one.runs_on_aer and not one.is_noisy)
        ),
        '"coins" does not apply to the backend {backend}; only "aer" runs feed-forward',
    ),
    Rule(
        "execution",
        "literal",
        lambda use: use.is_exact,
        "does not apply to exact expectations, for which no shot is run",
    ),
    Rule(
        "execution",
        "reset_error",
        lambda use: (
            use.execution.reset_error
            and use.no_backend(lambda one: one.runs_on_aer or use.is_calibrated(one))
        ),
        "does not apply to the backend {backend}, whose resets are not simulated",
    ),
    Rule(
        "execution",
        "t2_star symmetric_readout",
        lambda use: use.no_backend(use.is_calibrated),
        "does not apply to the backend {backend}, which is not simulated from a calibration",
    ),
    Rule(
        "execution",
        "rep_delay",
        lambda use: use.no_backend(use.pays_for_pauses),
        "does not apply to the backend {backend}: the pause is not simulated, and only IBM's "
        "devices and a job's plan take it",
    ),
    Rule(
        "",
        "warmup",
        lambda use: use.purpose == "features",
        "does not apply to ReservoirFeatures, which leaves no row out",
    ),
    Rule(
        "",
        "warmup",
        lambda use: use.whole_sequences,
        "does not apply to whole sequences, each of which is one example",
    ),
    Rule(
        "data",
        "column inputs ahead repair missing decimal separator dayfirst time where wide sheet "
        "encoding",
        lambda use: use.data.task is not None,
        "belongs to a file, not to a task",
    ),
    Rule(
        "data",
        "interval",
        lambda use: not use.data.horizon,
        "belongs to the values after the end, and without horizon there are none",
    ),
    Rule(
        "data",
        "period repair",
        lambda use: not use.data.ahead,
        "belongs to a forecast, and with ahead = 0 there is none",
    ),
    Rule(
        "data",
        "repair",
        lambda use: use.data.inputs,
        "does not apply beside inputs, which may explain a rare value, so nothing is repaired",
    ),
    Rule(
        "study",
        "threshold",
        lambda use: use.study.loss != "huber",
        'belongs to loss = "huber"',
    ),
    Rule(
        "study",
        "test_steps",
        lambda use: use.data.task is None,
        "belongs to a task; a file keeps its own test part",
    ),
    Rule(
        "study",
        "reservoir_seeds",
        lambda use: not use.reservoir.is_drawn,
        "does not apply to a reservoir that is given in full, which leaves nothing to draw",
    ),
)
# Each step of a closed loop consults the table, so its names are spelled out only once.
_NAMES = [
    [f"{rule.section}.{key}".removeprefix(".") for key in rule.keys.split()] for rule in RULES
]


def without_effect(use: Use, chosen: Collection[str]) -> dict[str, str]:
    """The settings among ``chosen`` that do nothing, each with its reason.

    Args:
        use: The settings and what reads them.
        chosen: Names such as ``"readout.degree"``, of the settings that are not at their default.
    """
    found: dict[str, str] = {}
    if not chosen:
        return found
    if use.reservoir is not None and not use.supplied:
        unread = {f"reservoir.{key}": why for key, why in use.reservoir.unread_keys().items()}
        found = {name: why for name, why in unread.items() if name in chosen}
    for rule, names in zip(RULES, _NAMES, strict=True):
        if (covered := [name for name in names if name in chosen]) and rule.is_idle(use):
            backends = use.backends if "{backend}" in rule.why else []
            why = rule.why.format(backend=" or ".join(repr(one.name) for one in backends))
            found = dict.fromkeys(covered, why) | found
    return found


def refuse(idle: dict[str, str]) -> None:
    """Raise an ``InputError`` that names each setting without effect, if there is any."""
    if idle:
        reasons = ". ".join(f"{name} {why}" for name, why in idle.items())
        raise InputError(f"{reasons}. A setting without effect must be left at its default")

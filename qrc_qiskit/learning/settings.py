"""The settings of a model. Job files and estimators share them, with their defaults and checks."""

import json
import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    field_serializer,
    model_validator,
)

from .. import storage
from .._effects import AS_BUILT, Use, refuse, without_effect
from .._kinds import kinds_of
from .._sections import Automatic, Count, Listed, Positive, Section, Shots, Word, as_word, or_none
from ..errors import InputError
from ..reservoirs import (
    Program,
    Reservoir,
    check_reservoir,
    checked_observables,
    input_domain,
    read_program,
    reservoir_kind,
)
from ..sampling import Options

CIRCUIT_KEYS = ("file", "t0", "t1")
BY_KIND = ("topology", "trotter_steps", "trotter_order", "field")  # "auto" takes the kind's default
# A circuit's file is read at once, so that whatever stores the settings holds the circuit.
CircuitFile = Annotated[
    Program | None,
    BeforeValidator(lambda one: read_program(one) if isinstance(one, str | Path) else one),
]
Terms = dict[str, float | str]


@lru_cache(maxsize=8)
def _given_reservoir(text: str) -> Reservoir:
    """A reservoir object is stored as JSON text, because TOML cannot hold all its values."""
    with storage.reading("given", "the definition of a reservoir"):
        return Reservoir.from_dict(json.loads(text))


class ReservoirSettings(Section):
    """The family from which reservoirs are drawn.

    Attributes:
        kind: ``"ptr"``, the Partial Trace Reservoir; ``"rrr"``, the Random Reinitialisation one; or
            ``"ising"``, that of Fujii and Nakajima.
        qubits: The reservoir's qubits, without a PTR's ancilla.
        topology: ``"line"``, ``"chain"``, ``"all_to_all"``, ``"heavy_hex"`` or a list of pairs.
            ``"auto"`` is a line, or all to all for an Ising model.
        trotter_steps: The product formula's steps in each time step, or ``"exact"``. ``"auto"`` is
            1, or exact for an Ising model.
        trotter_order: The product formula's order, 1 or 2. ``"auto"`` is 1, or 2 for an Ising
            model.
        fitted_gates: Run an ``"exact"`` reservoir as a swap network with fitted angles.
        scale: Couplings are drawn uniformly from ``[-scale, scale]``, and a circuit's free
            parameters from pi times that.
        time: The evolution time of one step.
        alpha: An RRR's probability of reinitialising at each step.
        search: How many random reservoirs to compare on validation data; 0 takes the seed's own.
        domain: Map the inputs onto ``"unit"``, which is [0, 1], or onto the ``"paper"``'s interval.
        epsilon: How far the paper's interval is narrowed at each end.
        virtual_nodes: Measure at this many equal fractions of the last evolution.
        copies: How many independent reservoirs run side by side.
        field: The field along Z: one number, or one for each qubit, a PTR's ancilla first.
            ``"auto"`` is 0, or 1 for an Ising model.
    """

    home = "under [reservoir]"
    kind: Annotated[str, Word] = "ptr"
    qubits: Positive = 4
    topology: Annotated[str, Word] | list[list[Count]] = "line"
    couplings: list[list[float]] | None = None
    scale: float = 1.0
    field: float | list[float] = 0.0
    time: float = 1.0
    trotter_steps: Annotated[Positive | None, or_none("exact")] = 1
    trotter_order: Count = 1
    fitted_gates: bool = False
    alpha: Annotated[float, Field(ge=0, le=1)] = 0.2
    sigma: str | None = None
    search: Annotated[Count, Field(ge=0, le=100_000)] = 100
    domain: Annotated[Literal["unit", "paper"], Word] = "unit"
    epsilon: float = 0.05
    virtual_nodes: Annotated[Positive, Field(le=100)] = 1
    copies: Annotated[Positive, Field(le=100)] = 1
    file: CircuitFile = None
    inputs: Annotated[list[str], Listed] | None = None
    t0: CircuitFile = None
    t1: CircuitFile = None
    hamiltonian: Terms | None = None
    drives: Annotated[list[Terms], Listed] | None = None
    inject: Annotated[list[Count], Listed] | None = None
    measure: Annotated[list[Count], Listed] | None = None
    given: Any = None

    @classmethod
    def _completed(cls, values: dict[str, Any]) -> dict[str, Any]:
        automatic = (*BY_KIND, "qubits")
        keys = {k: v for k, v in values.items() if k not in automatic or as_word(v) != "auto"}
        if (given := keys.get("given")) is not None:
            keys["given"] = given = _given_reservoir(given) if isinstance(given, str) else given
            check_reservoir(given)
            if as_word(keys.setdefault("kind", given.kind)) != given.kind:
                raise InputError(f"kind is {keys['kind']!r}, but the reservoir is {given!r}")
        return reservoir_kind(as_word(keys.get("kind", "ptr"))).defaults | keys

    @field_serializer("given")
    def _as_text(self, given: Reservoir | None) -> str | None:
        return None if given is None else storage.to_json(given, indent=None)

    def usual(self, key: str) -> Any:
        return reservoir_kind(self.kind).defaults.get(key, self.default_of(key))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        drawn = self.draw(0)
        if "qubits" in self.model_fields_set and drawn.qubits != self.qubits:
            source = "couplings is for" if self.couplings else "the reservoir has"
            raise InputError(f"qubits is {self.qubits}, but {source} {drawn.qubits}")
        self.__dict__["qubits"] = drawn.qubits
        if self.couplings is not None and self.copies > 1:
            raise InputError("copies are drawn at random, so couplings cannot be given")
        if self.fitted_gates and self.trotter_steps is not None:
            raise InputError('fitted_gates imitates an exponential; set trotter_steps = "exact"')
        if "epsilon" in drawn.keys:
            input_domain(self.kind, self.epsilon)
        return self

    def draw(self, seed: Any, columns: int | None = None) -> Reservoir:
        """One reservoir of the family, for so many input columns if that is known."""
        if self.given is not None:
            return self.given.drawn(seed, self.scale)
        return reservoir_kind(self.kind).from_settings(self, seed, columns)

    def unread_keys(self) -> dict[str, str]:
        """The keys that this kind of reservoir does not read, each with the reason."""
        if self.given is None:
            return reservoir_kind(self.kind).unread_keys(self)
        keys = {key for kind in kinds_of(Reservoir) for key in kind.keys}
        keys -= {"domain", "epsilon"} if self.given.is_affine else set()
        keys |= set() if self.given.free_parameters else {"search", "scale", "copies"}
        return dict.fromkeys(sorted(keys), AS_BUILT)

    @property
    def is_drawn(self) -> bool:
        """Whether another seed gives another reservoir."""
        return self.couplings is None and "search" not in self.unread_keys()

    def agreeing_with(self, reservoirs: Sequence[Reservoir]) -> set[str]:
        """The settings that only repeat what these reservoirs are, and so mislead nobody."""
        agreeing = set.intersection(*(one.agrees_with(self) for one in reservoirs))
        counts = {"search": self.search <= 1, "copies": self.copies == len(reservoirs)}
        return {f"reservoir.{key}" for key in (*agreeing, *filter(counts.get, counts))}

    @property
    def input_domain(self) -> tuple[float, float]:
        """The interval onto which inputs are mapped."""
        return (0.0, 1.0) if self.domain == "unit" else input_domain(self.kind, self.epsilon)


def _pauli_labels(observables: Any) -> list[str]:
    terms = [list(one.items()) for one in checked_observables(observables)]
    labels = [own[0][0] for own in terms]
    if any(own != [(label, 1.0)] for own, label in zip(terms, labels, strict=True)):
        raise InputError(
            "each must be one Pauli string; list a sum's terms, which the readout weighs"
        )
    if len(set(labels)) < len(labels) or not all(label.strip("I") for label in labels):
        raise InputError("a string is given twice, or is the identity, which is always 1")
    return labels


class ReadoutSettings(Section):
    """The features, and the class of functions that is fitted to them.

    Attributes:
        kind: The function of the Z's: ``"linear"``, ``"polynomial"`` or ``"multiplexed"``.
        degree: The degree of a polynomial or multiplexed readout, at most 6.
        ridge: The penalty for each example, on standardised features. None chooses it on
            validation data.
        box: Confine the readout's weights to [0, 1], as the risk-bound paper does.
        bias_limit: With ``box``, the largest size of the readout's bias.
        zz: Add the ZZ correlators as features.
        observables: Pauli labels such as ``"IXZ"``, with qubit 0 last, that take the place of the
            Z's. Each of their ``measurement_bases`` takes its own circuits and its own shots.
        frequencies: Let the frequency of each outcome take the place of the Z's.
        lags: Add a polynomial of this many of the latest inputs, which makes a classical hybrid.
        deploy_shots: Fit for this many shots, and predict with them; ``math.inf`` is allowed.
    """

    home = "under [readout]"
    kind: Annotated[Literal["linear", "polynomial", "multiplexed"], Word] = "polynomial"
    degree: Annotated[Positive, Field(le=6)] = 2
    ridge: Annotated[Annotated[float, Field(ge=0)] | None, or_none("auto")] = None
    box: bool = False
    bias_limit: Annotated[float, Field(gt=0)] = 1.0
    zz: bool = False
    lags: Annotated[Count, Field(ge=0, le=1000)] = 0
    deploy_shots: Annotated[float, Field(ge=1, allow_inf_nan=True)] | None = None
    observables: Annotated[list[str], BeforeValidator(_pauli_labels)] | None = None
    frequencies: bool = False

    @property
    def needs_laws(self) -> bool:
        """Whether the features need more of a shot than each Z, or each pair of them."""
        return bool(self.observables or self.frequencies)

    def reach(self, window: int | None) -> int:
        """How many of the latest inputs the features read: the circuits' window, or the lags."""
        return max(window or 1, self.lags)

    @field_serializer("deploy_shots")
    def _infinity_as_a_word(self, shots: float | None) -> float | str | None:
        return "inf" if shots == math.inf else shots  # JSON has no infinity

    @model_validator(mode="after")
    def _linear_has_degree_one(self) -> Self:
        if self.kind == "linear":
            # The degree is about to be replaced, so this cannot wait for the recipe's check.
            if self.degree not in (1, self.default_of("degree")):
                refuse(without_effect(Use("run", readout=self), ["readout.degree"]))
            self.__dict__["degree"] = 1
        return self


class ExecutionSettings(Options):
    """Where and how the circuits run.

    Attributes:
        backend: ``"numpy"``, ``"aer"``, a fake's or a device's name, a saved calibration, an Aer
            noise model, or a Qiskit backend.
        shots: Shots for each time step, summed over tiles. None gives exact expectations.
        window: How many of the latest rows each circuit reads. None chooses it.
    """

    home = "under [execution]"
    backend: Any = "aer"
    shots: Shots = 1024
    window: Automatic = None


def execution_of_format_1(values: dict[str, Any]) -> dict[str, Any]:
    """Stored execution settings, as they must be given today to simulate the same noise.

    Format 1 simulated a calibration with a symmetric readout and, by default, a perfect reset. A
    readout that was trained on that noise would mispredict under today's default.
    """
    name = values["backend"] and str(values["backend"]).strip().lower()
    if name is None or name.startswith("fake_") or name.endswith(".json"):
        return values | {"reset_error": values.get("reset_error") or 0.0, "symmetric_readout": True}
    return values | {"reset_error": values.get("reset_error") or None}


class Settings(Section):
    """All the sections of a model, with the keys that stand above them.

    Attributes:
        warmup: How many first rows are not fitted. None takes those with less than a window.
        seed: Fixes the candidates and the shots.
    """

    home = "at the top of the file, above every [section]"
    seed: Annotated[Count, Field(ge=0)] = 0
    warmup: Annotated[Annotated[Count, Field(ge=0)] | None, or_none("auto")] = None
    reservoir: ReservoirSettings = Field(default_factory=ReservoirSettings)
    readout: ReadoutSettings = Field(default_factory=ReadoutSettings)
    execution: ExecutionSettings = Field(default_factory=ExecutionSettings)

    @model_validator(mode="after")
    def _enough_shots(self) -> Self:
        degree, shots, deployed = (
            self.readout.degree,
            self.execution.shots,
            self.readout.deploy_shots,
        )
        require_shots(min(shots or math.inf, deployed or math.inf), degree)
        if deployed is not None and (shots or 0) < 4 * degree:
            raise InputError(f"deploy_shots needs training shots, at least {4 * degree} of them")
        return self


def require_shots(shots: float, degree: int) -> None:
    """An unbiased product takes each factor from another shot."""
    if shots < degree:
        raise InputError(
            f"a readout of degree {degree} needs at least {degree} shots for unbiased products; "
            f"got {shots:g}"
        )

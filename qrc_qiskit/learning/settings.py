"""The settings of a model. Job files and estimators share them, with their defaults and checks."""

import math
import re
from collections.abc import Collection, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_serializer,
    model_validator,
)

from .._checks import suggestion
from .._effects import Use, refuse, without_effect
from ..errors import InputError
from ..reservoirs import (
    PartialTraceReservoir,
    RandomReinitReservoir,
    Reservoir,
    Topology,
    input_domain,
    topology_edges,
)
from ..sampling import MAX_SHOTS, Options, outline_backend


def as_word(value: Any) -> Any:
    """A key or a choice in its standard spelling, such as ``all_to_all`` for "All to all"."""
    return re.sub(r"[-\s]+", "_", value.strip().lower()) if isinstance(value, str) else value


def _count(value: Any) -> Any:
    if isinstance(value, bool):
        raise InputError("should be a number")
    return value


def _or_none(*words: Any) -> BeforeValidator:
    return BeforeValidator(lambda value: None if as_word(value) in words else value)


Word = BeforeValidator(as_word)
Count = Annotated[int, BeforeValidator(_count)]
Positive = Annotated[Count, Field(ge=1)]
Shots = Annotated[
    Annotated[Positive, Field(le=MAX_SHOTS)] | None, _or_none("exact", "inf", "infinity", math.inf)
]
Automatic = Annotated[Positive | None, _or_none("auto")]


class Section(BaseModel):
    """Settings that refuse unknown keys, and report a fault in one line."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        plain = {
            as_word(key): value.tolist() if isinstance(value, np.ndarray | np.generic) else value
            for key, value in values.items()
        }
        if len(plain) < len(values):
            raise InputError("a key is given twice, in different spellings")
        for key in plain.keys() - cls.model_fields.keys():
            homes = [
                f"under [{name}]" for name, part in _SECTIONS.items() if key in part.model_fields
            ]
            homes += ["at the top of the file, above every [section]"] * (
                key in Settings.model_fields
            )
            hint = f"it belongs {homes[0]}" if homes else suggestion(key, cls.model_fields)
            raise InputError(f"unknown key {key!r}; {hint}")
        return plain

    @classmethod
    def parse(cls, values: dict[str, Any]) -> Self:
        """Check plain values."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
        # Parts with brackets or type names say which alternative of a union failed.
        place = ".".join(
            p
            for p in map(str, fault["loc"])
            if re.fullmatch(r"[a-z_][a-z0-9_]*", p) and p not in ("str", "int", "float", "bool")
        )
        cause = fault.get("ctx", {}).get("error")
        if isinstance(cause, Exception) and not isinstance(cause, InputError):
            raise cause  # a fault of ours, which pydantic took for the user's
        message = str(cause) if cause else fault["msg"].removeprefix("Input ")
        got = "" if isinstance(fault["input"], dict) else f"; got {fault['input']!r:.60}"
        raise InputError(f"{place}: {message}{got}".removeprefix(": "))


class ReservoirSettings(Section):
    """The family from which reservoirs are drawn."""

    kind: Annotated[Literal["ptr", "rrr"], Word] = "ptr"
    qubits: Positive = 4
    topology: Annotated[str, Word] | list[list[Count]] = "line"
    couplings: list[list[float]] | None = None
    scale: float = 1.0
    field: float = 0.0
    time: float = 1.0
    trotter_steps: Annotated[Positive | None, _or_none("exact")] = 1
    trotter_order: Count = 1
    fitted_gates: bool = False
    alpha: Annotated[float, Field(ge=0, le=1)] = 0.2
    sigma: str | None = None
    search: Annotated[Count, Field(ge=0, le=100_000)] = 100
    domain: Annotated[Literal["unit", "paper"], Word] = "unit"
    epsilon: float = 0.05
    virtual_nodes: Annotated[Positive, Field(le=100)] = 1
    copies: Annotated[Positive, Field(le=100)] = 1

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        drawn = self.draw(0)
        if isinstance(drawn.base, PartialTraceReservoir) and not drawn.base.couplings[0].any():
            raise InputError("nothing couples to the ancilla, qubit 0, so no input would get in")
        if self.couplings is not None:
            if "qubits" in self.model_fields_set and drawn.qubits != self.qubits:
                raise InputError(f"qubits is {self.qubits}, but couplings is for {drawn.qubits}")
            if self.copies > 1:
                raise InputError("copies are drawn at random, so couplings cannot be given")
            self.__dict__["qubits"] = drawn.qubits
        if self.fitted_gates and self.trotter_steps is not None:
            raise InputError('fitted_gates imitates an exponential; set trotter_steps = "exact"')
        input_domain(self.kind, self.epsilon)
        return self

    def draw(self, seed: Any) -> Reservoir:
        """One reservoir of the family."""
        formula = self.model_dump(include={"field", "time", "trotter_steps", "trotter_order"})
        if self.couplings is None:
            ptr = PartialTraceReservoir.random(
                self.qubits, self.topology, seed, scale=self.scale, **formula
            )
        else:
            ptr = PartialTraceReservoir(self.couplings, **formula)  # type: ignore[arg-type]
        return ptr if self.kind == "ptr" else RandomReinitReservoir(ptr, self.alpha, self.sigma)

    def agreeing_with(self, reservoirs: Sequence[Reservoir]) -> set[str]:
        """The settings that only repeat what these reservoirs are, and so mislead nobody."""

        def describe(reservoir: Reservoir) -> dict[str, bool]:
            is_rrr, base = isinstance(reservoir, RandomReinitReservoir), reservoir.base
            found = {
                "kind": is_rrr == (self.kind == "rrr"),
                "qubits": self.qubits == reservoir.qubits,
                "alpha": is_rrr and self.alpha == reservoir.alpha,
                "search": self.search <= 1,
                "copies": self.copies == len(reservoirs),
            }
            if isinstance(base, PartialTraceReservoir):
                found |= {
                    "topology": _has_topology(base, self.topology),
                    "time": self.time == base.time,
                    "trotter_order": self.trotter_order == base.trotter_order,
                    # Fitted gates imitate the exponential, whatever formula the reservoir has.
                    "trotter_steps": self.fitted_gates or self.trotter_steps == base.trotter_steps,
                }
            return found

        first, *others = map(describe, reservoirs)
        return {
            f"reservoir.{key}" for key in first if all(one.get(key) for one in (first, *others))
        }

    @property
    def input_domain(self) -> tuple[float, float]:
        """The interval onto which inputs are mapped."""
        return (0.0, 1.0) if self.domain == "unit" else input_domain(self.kind, self.epsilon)


def _has_topology(reservoir: PartialTraceReservoir, topology: Topology) -> bool:
    try:
        return topology_edges(topology, reservoir.qubits) == reservoir.edges
    except InputError:  # it does not even fit that many qubits
        return False


class ReadoutSettings(Section):
    """The features, and the class of functions that is fitted to them."""

    kind: Annotated[Literal["linear", "polynomial", "multiplexed"], Word] = "polynomial"
    degree: Annotated[Positive, Field(le=6)] = 2
    ridge: Annotated[Annotated[float, Field(ge=0)] | None, _or_none("auto")] = None
    box: bool = False
    bias_limit: Annotated[float, Field(gt=0)] = 1.0
    zz: bool = False
    lags: Annotated[Count, Field(ge=0, le=1000)] = 0
    deploy_shots: Annotated[float, Field(ge=1, allow_inf_nan=True)] | None = None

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
            if self.degree not in (1, type(self).model_fields["degree"].default):
                refuse(without_effect(Use("run", readout=self), ["readout.degree"]))
            self.__dict__["degree"] = 1
        return self


class ExecutionSettings(Section):
    """Where and how the circuits run. No number of ``shots`` means exact expectations."""

    backend: Any = "aer"
    shots: Shots = 1024
    window: Automatic = None
    tiles: Automatic = None
    literal: bool = False
    reset_error: Annotated[float, Field(ge=0, le=1)] | None = None
    mitigation: bool = False
    decoupling: bool = False
    budget: Annotated[float, Field(ge=0)] | None = None
    rep_delay: float | None = None
    t2_star: float | None = None
    symmetric_readout: bool = False

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        self._all_options()
        return self

    def _all_options(self) -> Options:
        return Options(**self.model_dump(exclude={"backend", "shots", "window"}))

    @property
    def options(self) -> Options:
        """The part that this backend's sampler takes. The rest may serve another backend."""
        return self.suited_to_backend()._all_options()

    def suited_to_backend(self, keep: Collection[str] = ()) -> Self:
        """Without the options that its backend has no use for, but for those in ``keep``."""
        unused = set(self._all_options().without_effect(outline_backend(self.backend))) - set(keep)
        return self.model_copy(update={n: type(self).model_fields[n].default for n in unused})


def execution_of_format_1(values: dict[str, Any]) -> dict[str, Any]:
    """Stored execution settings, as they must be given today to simulate the same noise.

    Format 1 simulated a calibration with a symmetric readout and, by default, a perfect reset. A
    readout that was trained on that noise would mispredict under today's default.
    """
    name = values["backend"] and str(values["backend"]).strip().lower()
    if name is None or name.startswith("fake_") or name.endswith(".json"):
        return values | {"reset_error": values.get("reset_error") or 0.0, "symmetric_readout": True}
    return values | {"reset_error": values.get("reset_error") or None}


_SECTIONS: dict[str, type[Section]] = {
    "reservoir": ReservoirSettings,
    "readout": ReadoutSettings,
    "execution": ExecutionSettings,
}


class Settings(Section):
    """All the sections of a model, with the keys that stand above them."""

    seed: Annotated[Count, Field(ge=0)] = 0
    warmup: Annotated[Annotated[Count, Field(ge=0)] | None, _or_none("auto")] = None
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

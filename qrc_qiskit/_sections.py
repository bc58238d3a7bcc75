"""Sections of settings, which check their values and name a fault in one line."""

import math
import re
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from ._checks import suggestion
from .errors import InputError

MAX_SHOTS = 10**9
_HOMES: dict[str, type[Section]] = {}


def as_word(value: Any) -> Any:
    """A key or a choice in its standard spelling, such as ``all_to_all`` for "All to all"."""
    return re.sub(r"[-\s]+", "_", value.strip().lower()) if isinstance(value, str) else value


def _count(value: Any) -> Any:
    if isinstance(value, bool):
        raise InputError("should be a number")
    return value


def or_none(*words: Any) -> BeforeValidator:
    """Let these words stand for None, which TOML does not have."""
    return BeforeValidator(lambda value: None if as_word(value) in words else value)


Word = BeforeValidator(as_word)
Listed = BeforeValidator(lambda value: list(value) if isinstance(value, list | tuple) else [value])
Count = Annotated[int, BeforeValidator(_count)]
Positive = Annotated[Count, Field(ge=1)]
Shots = Annotated[
    Annotated[Positive, Field(le=MAX_SHOTS)] | None, or_none("exact", "inf", "infinity", math.inf)
]
Automatic = Annotated[Positive | None, or_none("auto")]


class Section(BaseModel):
    """Settings that refuse unknown keys, and report a fault in one line."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    home: ClassVar[str]  # where a job file has its keys, for the message about a misplaced one

    def __init_subclass__(cls) -> None:
        if "home" in vars(cls):
            _HOMES[cls.home] = cls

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
                home for home, part in sorted(_HOMES.items())[::-1] if key in part.model_fields
            ]
            hint = f"it belongs {homes[0]}" if homes else suggestion(key, cls.model_fields)
            raise InputError(f"unknown key {key!r}; {hint}")
        return cls._completed(plain)

    @classmethod
    def _completed(cls, values: dict[str, Any]) -> dict[str, Any]:
        """The given values, with any defaults that depend on them."""
        return values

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

    @classmethod
    def default_of(cls, key: str) -> Any:
        """What a setting is unless it is given."""
        return cls.model_fields[key].get_default(call_default_factory=True)

    def usual(self, key: str) -> Any:
        """The same, where that depends on this section's other settings."""
        return self.default_of(key)

    def chosen(self) -> set[str]:
        """The settings that are not at their default."""
        return {key for key, value in self if value != self.usual(key)}

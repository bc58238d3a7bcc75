"""Argument checks whose errors name the argument, what is allowed and what arrived."""

import difflib
import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
lazy import psutil

from .errors import InputError, LimitError


def whole(name: str, value: Any, minimum: int = 1, maximum: float = math.inf) -> int:
    """Return ``value`` as an int within the limits."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if minimum <= number <= maximum:
            return number
    limits = f"at least {minimum}" if maximum == math.inf else f"from {minimum} to {maximum:,}"
    raise InputError(f"{name} must be a whole number, {limits}; got {value!r}")


def real(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, strict: bool = False
) -> float:
    """Return ``value`` as a finite float in [low, high], or in (low, high) if ``strict``."""
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        number = float(value)
        if (low < number < high) if strict else (low <= number <= high):
            return number
    interval = f"({low:g}, {high:g})" if strict else f"[{low:g}, {high:g}]"
    raise InputError(f"{name} must be a finite number in {interval}; got {value!r}")


def suggestion(word: Any, allowed: Collection[str]) -> str:
    """The closest allowed word as a question, or else the list of them."""
    close = difflib.get_close_matches(str(word).lower(), allowed, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(allowed)}"


def one_of(name: str, value: Any, allowed: Collection[str]) -> str:
    """Return ``value`` if it is one of the allowed words."""
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"unknown {name} {value!r}; {suggestion(value, allowed)}")
    return value


def finite_array(name: str, values: Any, dtype: type = float) -> np.ndarray:
    """Return ``values`` as an array of finite numbers."""
    try:
        if dtype is float and np.iscomplexobj(values):
            raise TypeError("they are complex")
        array: np.ndarray = np.asarray(values, dtype=dtype)
    except (TypeError, ValueError) as error:
        kind = "real numbers" if dtype is float else "numbers"
        raise InputError(f"{name} must be {kind} in rows of equal length: {error}") from None
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0]
        raise InputError(f"{name} must be finite; found NaN or infinity at index {place.tolist()}")
    return array


def as_columns(name: str, values: Any) -> np.ndarray:
    """Return a series as ``(steps, columns)``."""
    array = finite_array(name, values)
    if array.ndim not in (1, 2) or array.size == 0:
        raise InputError(
            f"{name} must have shape (steps,) or (steps, columns) and not be empty; "
            f"got shape {array.shape}"
        )
    return array.reshape(len(array), -1)


def unit_inputs(values: Any) -> np.ndarray:
    """Return reservoir inputs as ``(steps, columns)``, all within [0, 1]."""
    inputs = as_columns("inputs", values)
    if inputs.min() < 0 or inputs.max() > 1:
        step, column = np.argwhere((inputs < 0) | (inputs > 1))[0]
        raise InputError(
            f"inputs must lie in [0, 1]; step {step} is {inputs[step, column]:g}. Scale them first"
        )
    return inputs


def generator(seed: Any) -> np.random.Generator:
    """Return the stream of random numbers that a user's seed stands for."""
    try:
        return np.random.default_rng(seed)
    except TypeError, ValueError:
        raise InputError(
            f"seed must be a whole number from 0, a NumPy generator or None; got {seed!r}"
        ) from None


def require_memory(what: str, size: float) -> None:
    """Refuse work whose arrays of ``size`` bytes would take over half of this machine's memory."""
    if size < 2**28:
        return
    limit = psutil.virtual_memory().total / 2
    if size > limit:
        raise LimitError(
            f"{what} would need about {size / 1e9:,.1f} GB of memory; the limit is half of this "
            f"machine's, {limit / 1e9:.1f} GB. Use fewer steps, shots, qubits or features"
        )

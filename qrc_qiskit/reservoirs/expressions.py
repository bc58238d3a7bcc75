"""Qiskit's parameter expressions as text, which can be stored and evaluated on whole series.

The text is Python's arithmetic, in which ``p0``, ``p1`` and so on stand for the parameters.
"""

import ast
import operator
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
lazy from qiskit.circuit import Parameter

from ..errors import InputError

_OPERATIONS: dict[Any, Callable[..., Any]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.USub: operator.neg},
    **{ast.Mult: operator.mul, ast.Div: np.divide, ast.Pow: np.float_power},
    **{
        name: getattr(np, name)
        for name in ["sin", "cos", "tan", "asin", "acos", "atan", "exp", "log", "abs", "sign"]
    },
    "conj": np.conj,
}
Linear = tuple[float, dict[str, float]]  # a constant, and the weight of each term that varies


def as_text(expression: Any, names: Sequence[str]) -> str:
    """A number or an expression, whose parameters are numbered by their place in ``names``."""
    parameters = getattr(expression, "parameters", ())
    if not parameters:
        if abs((number := complex(expression)).imag) > 1e-12 or not np.isfinite(number):
            raise InputError(f"angles and coefficients must be real and finite; got {expression}")
        return repr(number.real)
    numbered = expression.subs({p: Parameter(f"__p{names.index(p.name)}") for p in parameters})
    if re.search(r"\di\b", text := str(numbered).replace("__p", "p")):
        raise InputError(f"angles and coefficients must be real; got {expression}")
    if not _is_faithful(text, expression, names):
        raise InputError(
            f"Qiskit prints the expression {expression} with brackets missing, so it cannot be "
            "stored; write it in another way, for instance with a denominator's minus sign in front"
        )
    return text


def _is_faithful(text: str, expression: Any, names: Sequence[str]) -> bool:
    """Whether the text has Qiskit's value at a few points: ``a/(-b*c)`` prints as ``a/-b*c``."""
    for size in (0.1, 1, -1, 10):
        values = size * (0.3 + np.arange(len(names)) * 0.618 % 0.7)
        point = {one: float(values[names.index(one.name)]) for one in expression.parameters}
        ours = evaluated(text, list(values))
        if np.isfinite(ours) and not np.isclose(ours, expression.bind_all(point), 1e-9, 1e-9):
            return False
    return True


def with_names(text: str, names: Sequence[str]) -> str:
    """The text with the user's own names, for a message."""
    return re.sub(r"\bp(\d+)", lambda found: names[int(found[1])], text)


@lru_cache(maxsize=4096)
def _parsed(text: str) -> ast.expr:
    try:
        return ast.parse(text, mode="eval").body
    except SyntaxError:
        raise InputError(f"{text!r:.60} is not an expression") from None


def _parts(node: ast.expr) -> tuple[Any, list[ast.expr]]:
    """A node's key in ``_OPERATIONS``, and its operands."""
    match node:
        case ast.BinOp(left, symbol, right) if type(symbol) in _OPERATIONS:
            return type(symbol), [left, right]
        case ast.UnaryOp(ast.USub(), operand):
            return ast.USub, [operand]
        case ast.Call(ast.Name(name), [operand]) if name in _OPERATIONS:
            return name, [operand]
    raise InputError(f"{ast.unparse(node)!r:.60} is not an expression that an angle can have")


def _leaf(node: ast.expr, values: Sequence[Any]) -> Any:
    match node:
        case ast.Constant(int(number) | float(number)):
            return float(number)
        case ast.Name(name) if re.fullmatch(r"p\d+", name) and int(name[1:]) < len(values):
            return values[int(name[1:])]
    return NotImplemented


def evaluated(text: str, values: Sequence[Any]) -> Any:
    """The value for these parameters, each a number or an array; NaN where there is none."""

    def value(node: ast.expr) -> Any:
        if (leaf := _leaf(node, values)) is not NotImplemented:
            return leaf
        key, operands = _parts(node)
        return _OPERATIONS[key](*map(value, operands))

    with np.errstate(all="ignore"):
        return value(_parsed(text))


def linear_form(text: str, values: Sequence[float | None]) -> Linear:
    """An expression as a constant plus multiples of terms, such as ``p0`` or ``asin(p0)``.

    Gates whose angles share a term are far quicker to simulate, and share a value on a device.

    Args:
        text: The expression.
        values: Each parameter's value, or None for one that varies.
    """

    def scaled(form: Linear, factor: float) -> Linear:
        return factor * form[0], {term: factor * weight for term, weight in form[1].items()}

    def form(node: ast.expr) -> Linear:
        if (leaf := _leaf(node, values)) is not NotImplemented:
            return (0.0, {ast.unparse(node): 1.0}) if leaf is None else (leaf, {})
        key, operands = _parts(node)
        first, *others = forms = list(map(form, operands))
        if not any(terms for _, terms in forms):
            return float(_OPERATIONS[key](*(constant for constant, _ in forms))), {}
        if key in (ast.Add, ast.Sub):
            constant, terms = scaled(others[0], 1 if key is ast.Add else -1)
            shared = {term: first[1][term] + terms.get(term, 0) for term in first[1]}
            return first[0] + constant, terms | shared
        if key is ast.USub:
            return scaled(first, -1)
        if key is ast.Mult and not first[1]:
            return scaled(others[0], first[0])
        if key in (ast.Mult, ast.Div) and not others[0][1]:
            return scaled(first, float(_OPERATIONS[key](1, others[0][0])))
        return 0.0, {ast.unparse(node): 1.0}

    with np.errstate(all="ignore"):
        return form(_parsed(text))

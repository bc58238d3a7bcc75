"""How a command gets the user's consent to work of over an hour."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from .._long_work import ALLOWING_VARIABLE, allow_long_work, asking_with
from ..errors import LimitError
from .common import with_parameters

_Yes = Annotated[bool, typer.Option("--yes", "-y", help="Work for over an hour without asking.")]


def may_take_long(command: Callable[..., None]) -> Callable[..., None]:
    """Make a command ask before long work, unless given ``--yes``, which it gains if need be."""
    spends = "yes" in inspect.signature(command).parameters

    def ask(estimate: str) -> None:
        if not (sys.stdin and sys.stdin.isatty()):
            also = " (which also spends QPU time without asking)" * spends
            raise LimitError(
                f"{estimate} Work of over an hour needs your consent: pass --yes{also}, or set the "
                f"environment variable {ALLOWING_VARIABLE}=1"
            )
        if not typer.confirm(f"{estimate}\nGo on?", err=True):
            raise LimitError("not approved; the long work was not begun")

    @wraps(command)
    def asking(**values: Any) -> None:
        yes = values["yes"] if spends else values.pop("yes")
        with allow_long_work() if yes else asking_with(ask):
            command(**values)

    return asking if spends else with_parameters(asking, {"yes": _Yes}, False)

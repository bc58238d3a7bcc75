"""The ``qrc`` command. It parses and prints; the libraries load only when a command runs."""

import logging
import sys
from typing import Any

import typer

from .._progress import log
from ..errors import InputError
from . import devices, planning, running, theory
from .consent import may_take_long
lazy from ..hardware import HardwareError

_PLAIN: dict[str, Any] = {
    "rich_markup_mode": None,
    "no_args_is_help": True,
    "add_completion": False,
}
app = typer.Typer(
    help="Quantum reservoir computing with Qiskit.", pretty_exceptions_enable=False, **_PLAIN
)
pac = typer.Typer(help="PAC learning of functions of quantum states.", **_PLAIN)
for command in (*running.COMMANDS, planning.shots, theory.study, theory.bound, *devices.COMMANDS):
    is_quick = command in (running.init, devices.status, devices.cancel)
    app.command()(command if is_quick else may_take_long(command))
for command in (theory.analyse, theory.learn, theory.figure):
    pac.command()(may_take_long(command))
app.add_typer(pac, name="pac")


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A fault in the input or the service ends it with one line, and status 1."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments[:1] == ["pac"] and arguments[1:] and arguments[1].endswith(".toml"):
        arguments = ["pac", "analyse", *arguments[1:]]
    log.setLevel(logging.INFO)
    log.handlers = [logging.StreamHandler()]
    try:
        app(arguments, prog_name="qrc")
    except (InputError, OSError, RuntimeError) as error:
        if not isinstance(error, InputError | OSError | HardwareError):
            raise
        named = isinstance(error, OSError) and error.filename
        cause = f"{error.filename}: {error.strerror}" if named else str(error)  # type: ignore[union-attr]
        sys.exit(f"error: {' '.join(cause.split())}")

"""Options and output that several commands share."""

import inspect
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import Field, fields
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from .. import experiments
from .._descriptions import descriptions
from ..data import ReadOptions
from ..errors import InputError
lazy from .. import hardware, storage

JobFile = Annotated[Path, Argument(metavar="JOB", help="A job file; qrc init writes one.")]
Folder = Annotated[Path, Argument(metavar="DIR", help="A run folder.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The run folder; runs/NAME by default.")]
Backend = Annotated[
    str | None, Option(metavar="NAME", help="numpy, aer, fake_boston, ibm_boston, ...")
]
Shots = Annotated[str | None, Option(metavar="N", help='Shots per time step, or "exact".')]
Budget = Annotated[
    float | None, Option(metavar="SECONDS", min=0, help="The most QPU time to spend in 28 days.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Spend QPU time without asking.")]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="NAME", help="A name or a position; may be repeated."),
]


def _read_option(declared: Field[Any]) -> Any:
    """One of ``ReadOptions`` as a flag, as text, or as text that may be repeated."""
    text, kinds = descriptions(ReadOptions)[declared.name].replace("``", ""), str(declared.type)
    if "bool" in kinds:
        return Annotated[bool | None, Option(help=text)]
    if "Sequence" in kinds:
        return Annotated[list[str] | None, Option(help=f"{text} May be repeated.")]
    return Annotated[str | None, Option(help=text)]


_READ_OPTIONS = {declared.name: _read_option(declared) for declared in fields(ReadOptions)}


def reads_a_file(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options for ambiguous files; those that are set arrive as ``**reading``."""

    @wraps(command)
    def with_options(**values: Any) -> None:
        reading = {name: values.pop(name) for name in _READ_OPTIONS}
        command(**values, **given(**reading))

    return with_parameters(with_options, _READ_OPTIONS, None)


def with_parameters(command: Any, added: dict[str, Any], default: Any) -> Callable[..., None]:
    """Show Typer further annotated options, in place of a command's ``**keywords``, if any."""
    own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
    keyword = partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY, default=default)
    new = [keyword(name, annotation=annotation) for name, annotation in added.items()]
    command.__signature__ = inspect.Signature([*own, *new])
    command.__annotations__ = command.__annotations__ | added
    return command


def given(**values: Any) -> dict[str, Any]:
    """The values that the user set."""
    return {name: value for name, value in values.items() if value not in (None, [])}


def read_job(
    path: Path, backend: str | None, shots: str | None, budget: float | None = None
) -> experiments.Job:
    """A job file with the command line's overrides."""
    return experiments.load_job(path).overridden(backend, shots, budget)


def run_folder(out: Path | None, source: Path, suffix: str = "") -> Path:
    """Where results go."""
    return out or Path("runs") / f"{source.stem}{suffix}"


def show(result: Any, lines: Iterable[str], as_json: bool, folder: Path | None = None) -> None:
    """Print a result as JSON or in words."""
    if as_json:
        typer.echo(storage.to_json({"format": storage.FORMAT, **result}))
    else:
        typer.echo("\n".join([*lines, *([f"Report: {folder / 'report.html'}"] if folder else [])]))


def approval(yes: bool) -> AbstractContextManager[None]:
    """Within this block, show the cost and ask, once, before any QPU time is spent."""
    is_approved = False

    def ask(quote: hardware.Quote) -> None:
        nonlocal is_approved
        if not is_approved:  # the first quote of a closed loop covers all its steps
            lines = experiments.quote_lines(quote.to_dict())
            typer.echo("\n".join([f"On {quote.backend}, in estimates:", *lines]), err=True)
            quote.check()
            if not (is_approved := confirmed(quote.backend, quote.seconds, yes)):
                raise InputError("not approved; nothing was sent")

    return hardware.asking_first(ask)


def confirmed(backend: str, seconds: float, yes: bool) -> bool:
    """Ask whether to spend QPU time, unless ``--yes`` has answered."""
    return yes or typer.confirm(f"Spend about {seconds:,.1f} s on {backend}?", err=True)

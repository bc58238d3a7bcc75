"""Options and output that several commands share."""

import inspect
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from .. import experiments
from ..errors import InputError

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

_READ_OPTIONS: dict[str, Any] = {
    "missing": Annotated[list[str] | None, Option(help='A mark of missing values, or "none".')],
    "decimal": Annotated[str | None, Option(help='The decimal mark, "." or ",".')],
    "separator": Annotated[str | None, Option(help='A character, "tab" or "space".')],
    "dayfirst": Annotated[bool | None, Option(help="Whether 01/02/2024 is in February.")],
    "time": Annotated[str | None, Option(help='The column of times, or "none".')],
    "where": Annotated[
        list[str] | None,
        Option(metavar="COLUMN=VALUE", help="Pick one series from several; may be repeated."),
    ],
    "wide": Annotated[bool | None, Option("--wide", help="Read a year-by-month table row by row.")],
    "sheet": Annotated[str | None, Option(help="The sheet of a workbook.")],
    "encoding": Annotated[str | None, Option(help="The text encoding; UTF-8 by default.")],
}


def reads_a_file(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options for ambiguous files; those that are set arrive as ``**reading``."""

    @wraps(command)
    def with_options(**values: Any) -> None:
        reading = {name: values.pop(name) for name in _READ_OPTIONS}
        command(**values, **given(**reading))

    *own, _ = inspect.signature(command).parameters.values()
    keyword = inspect.Parameter.KEYWORD_ONLY
    added = [
        inspect.Parameter(n, keyword, default=None, annotation=a) for n, a in _READ_OPTIONS.items()
    ]
    with_options.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    with_options.__annotations__ = {**command.__annotations__, **_READ_OPTIONS}
    return with_options


def given(**values: Any) -> dict[str, Any]:
    """The values that the user set."""
    return {name: value for name, value in values.items() if value not in (None, [])}


def read_job(
    path: Path, backend: str | None, shots: str | None, budget: float | None = None
) -> "experiments.Job":
    """A job file with the command line's overrides."""
    return experiments.load_job(path).overridden(backend, shots, budget)


def run_folder(out: Path | None, source: Path, suffix: str = "") -> Path:
    """Where results go."""
    return out or Path("runs") / f"{source.stem}{suffix}"


def show(result: Any, lines: Iterable[str], as_json: bool, folder: Path | None = None) -> None:
    """Print a result as JSON or in words."""
    from .. import storage

    if as_json:
        typer.echo(storage.to_json({"format": storage.FORMAT, **result}))
    else:
        typer.echo("\n".join([*lines, *([f"Report: {folder / 'report.html'}"] if folder else [])]))


def approval(yes: bool) -> AbstractContextManager[None]:
    """Within this block, show the cost and ask, once, before any QPU time is spent."""
    from .. import hardware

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

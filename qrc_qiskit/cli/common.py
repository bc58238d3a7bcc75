"""Options and output that several commands share."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from .. import experiments

JobFile = Annotated[Path, Argument(metavar="JOB", help="A job file; qrc init writes one.")]
Folder = Annotated[Path, Argument(metavar="DIR", help="A run folder.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The run folder; runs/NAME by default.")]
Backend = Annotated[
    str | None, Option(metavar="NAME", help="numpy, aer, fake_boston, ibm_boston, ...")
]
Shots = Annotated[str | None, Option(metavar="N", help='Shots per time step, or "exact".')]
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


def read_job(path: Path, backend: str | None, shots: str | None) -> "experiments.Job":
    """A job file with the command line's overrides."""
    return experiments.load_job(path).overridden(backend, shots)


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


def require_approval(backend: Any, yes: bool) -> None:
    """Ask before a command that has no plan spends QPU time."""
    from ..sampling import resolve_backend

    if not yes and resolve_backend(backend).kind == "remote":
        typer.confirm(
            f"This spends QPU time on {backend}, within the budget. Go on?", abort=True, err=True
        )

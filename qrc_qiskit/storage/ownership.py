"""Which files belong to a run, so that nothing else is written over them, nor they over others."""

from collections.abc import Callable, Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from ..errors import InputError
from .damage import DamagedFile
from .records import read_record, write_record

_RUN_FILES = (
    "setup.json",
    "resolved-job.toml",
    "data.npz",
    "counts-*.npz",
    "calibration.json",
    "plan.json",
    "hardware",
    "model.json",
    "predictions.csv",
    "forecast.csv",
    "parts",
    "study.csv",
    "study-seeds.csv",
    "report-*.csv",
    "report-*.pdf",
    "report-*.svg",
    "report.html",
    "result.json",
)


def _is_run_file(name: str) -> bool:
    # Some file systems ignore case.
    return any(fnmatch(name.lower(), pattern) for pattern in _RUN_FILES)


def is_in_run(path: Path) -> bool:
    """Whether a path lies directly in a run folder, under one of the names that runs use."""
    in_folder = all((path.parent / name).exists() for name in ("setup.json", "data.npz"))
    return in_folder and _is_run_file(path.name)


def run_files_in(folder: Path) -> list[str]:
    """The names in ``folder`` that a run or a study would write to."""
    return sorted(path.name for path in folder.glob("*") if _is_run_file(path.name))


def run_id(folder: Path) -> str | None:
    """The mark that a run's ``setup.json`` gives to its files. Format 1 has none."""
    return read_record(folder / "setup.json").get("run")


def check_mark(path: Path, mark: Any, folder: Path) -> None:
    """Raise ``DamagedFile`` unless a file's mark is that of the run in ``folder``."""
    if mark != run_id(folder):
        raise DamagedFile(f"{path} and {folder / 'setup.json'} do not belong to the same run")


def read_own(path: Path, folder: Path | None = None) -> dict[str, Any]:
    """Read a record of the run in ``folder``, which by default is the one that the file lies in."""
    record = read_record(path)
    check_mark(path, record.get("run"), folder or path.parent)
    return record


def write_own(path: Path, record: Mapping[str, Any], folder: Path | None = None) -> None:
    """Write a record that :func:`read_own` accepts."""
    write_record(path, {**record, "run": run_id(folder or path.parent)})


def check_outside_runs(path: Path) -> None:
    """Refuse a path that a run folder uses, or that lies in a folder which it uses."""
    resolved = path.resolve()
    for entry in filter(is_in_run, (resolved, *resolved.parents)):
        raise InputError(f"{path} belongs to the run in {entry.parent}; choose another name")


def check_output(path: Path, is_earlier_output: Callable[[bytes], bool] | None = None) -> None:
    """Refuse to write where that would destroy something.

    Args:
        path: The file to write. A name that a run folder uses is refused, even before it exists.
        is_earlier_output: Tells from an existing file's first bytes whether the same command wrote
            it. If this is given, any other file is refused too.

    Raises:
        ValueError: If the path is taken.
    """
    check_outside_runs(path)
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file; name the file to write")
    if is_earlier_output is not None and path.exists():
        with path.open("rb") as file:
            start = file.read(2**16)
        if start and not is_earlier_output(start):
            raise InputError(
                f"writing would overwrite {path}, which holds something else; choose another --out"
            )

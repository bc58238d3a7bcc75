"""Stored files that cannot be used: the error that names them, and moving them out of the way."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .._progress import log
from ..errors import InputError


class DamagedFile(InputError):
    """A stored file is missing, empty or truncated, or it holds something else."""

    def __init__(self, fault: str, remedy: str | None = None) -> None:
        super().__init__(f"{fault}; {remedy}" if remedy else fault)
        self.fault = fault


class NewerFormat(InputError):
    """A file comes from a later release. It is sound, so it must never be repaired."""


@contextmanager
def reading(path: str | Path, content: str, remedy: str | None = None) -> Iterator[None]:
    """Turn any fault in interpreting a file into a :class:`DamagedFile` that names it.

    Args:
        path: The file that the enclosed code reads.
        content: What it should hold, such as ``"a saved model"``.
        remedy: What the user can do about it.
    """
    try:
        yield
    except NewerFormat:
        raise
    except DamagedFile as error:
        fault = str(error)
    except FileNotFoundError:
        fault = f"{path} does not exist"
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        fault = f"{path} is not {content}: {cause}"
    else:
        return
    raise DamagedFile(fault, remedy) from None


def set_aside(path: Path, fault: DamagedFile) -> None:
    """Report a damaged file and rename it, so that writing a sound one destroys nothing."""
    if path.exists():
        kept = path.with_name(f"{path.name}.{uuid.uuid4().hex[:6]}.damaged")
        path.replace(kept)
        log.warning("%s. It is kept as %s, and will be restored", fault.fault, kept.name)

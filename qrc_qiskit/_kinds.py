"""Finding the classes that implement an interface, so that a new one needs no list to be edited."""

import importlib
import inspect
import pkgutil
from functools import cache
from typing import Any


@cache
def _import_files_beside(module: str) -> None:
    package = importlib.import_module(module.rpartition(".")[0])
    for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        importlib.import_module(found.name)


def kinds_of(interface: type) -> list[Any]:
    """The interface's concrete subclasses: those in the files beside its own, and a user's.

    Where the first suitable one is taken, a class with a lower ``rank`` is asked earlier.
    """
    _import_files_beside(interface.__module__)
    found: list[type] = interface.__subclasses__()
    for kind in found:
        found += kind.__subclasses__()
    concrete = (kind for kind in found if not inspect.isabstract(kind))
    return sorted(concrete, key=lambda kind: getattr(kind, "rank", 0))

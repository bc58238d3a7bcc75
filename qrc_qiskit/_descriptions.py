"""An option is described once, in its class's docstring. Other help texts are made from that."""

import inspect
import re
import textwrap
from functools import cache


@cache
def descriptions(declaration: type) -> dict[str, str]:
    """What the ``Attributes`` of a class and of our bases of it say about each name."""
    ours = (base for base in declaration.__mro__ if base.__module__.startswith("qrc_qiskit"))
    texts = (inspect.cleandoc(base.__doc__ or "") for base in ours)
    listed = "".join(text.partition("Attributes:")[2] for text in texts)
    entries = re.findall(r"\n {4}(\w+): (.*(?:\n {8}.*)*)", listed)
    return {name: " ".join(text.split()) for name, text in entries}


def with_arguments(docstring: str | None, described: dict[str, str]) -> str:
    """A docstring with these arguments listed in place of ``{options}``."""
    entries = (
        textwrap.fill(f"{name}: {text}", 96, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, text in described.items()
    )
    return inspect.cleandoc(docstring or "").replace("{options}", "\n".join(entries).strip())

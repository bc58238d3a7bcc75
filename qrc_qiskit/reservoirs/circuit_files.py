"""Reading a circuit from a user's file."""

import contextlib
import io
from pathlib import Path
from typing import Any

lazy from qiskit import qasm3, qpy

from ..errors import InputError
from .programs import Program


def read_program(path: str | Path) -> Program:
    """The one circuit in a QPY file, whose name ends in ``.qpy``, or else in an OpenQASM 3 file."""
    path = Path(path)
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    try:
        return Program.of(
            _from_qpy(content) if path.suffix.lower() == ".qpy" else _from_qasm(content)
        )
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def _from_qpy(content: bytes) -> Any:
    try:
        circuits = qpy.load(io.BytesIO(content))
    except Exception as error:  # QPY has no error of its own for damage
        raise InputError(f"it is not a QPY file that this Qiskit reads: {error}") from None
    if len(circuits) != 1:
        raise InputError(f"it holds {len(circuits)} circuits; save the step alone")
    return circuits[0]


def _from_qasm(content: bytes) -> Any:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeError:
        raise InputError(
            "it is not UTF-8 text; save it as UTF-8, or name a QPY file .qpy"
        ) from None
    if not text.strip():
        raise InputError("it is empty")
    try:
        # The parser prints where it stopped, and leaves that out of its error.
        with contextlib.redirect_stderr(printed := io.StringIO()):
            return qasm3.loads(text)
    except Exception as error:  # the parser and the converter share no class of errors
        said = printed.getvalue() or str(getattr(error, "message", error))
        cause = said.strip() or "a syntax error"
        hint = ""
        if "already inserted" in cause:
            hint = ". A name such as x, t or u may be a gate's; rename it, for instance to x0"
        elif "unsupported version" in cause:
            hint = ". Convert the file with qasm3.dumps(qasm2.load(path)), from qiskit"
        elif "FunctionCall" in cause or "**" in cause:
            hint = ". Qiskit reads only +, -, * and / there; save other expressions as QPY"
        raise InputError(f"Qiskit cannot read it as OpenQASM 3: {cause:.200}{hint}") from None

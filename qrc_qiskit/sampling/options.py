"""How circuits are run."""

from dataclasses import dataclass, fields

from .._checks import real, whole
from .._effects import Use, refuse, without_effect
from ..errors import InputError
from .backends import Backend


@dataclass(frozen=True)
class Options:
    """How circuits are run; :func:`sample` explains each."""

    tiles: int | None = None
    literal: bool | str = False
    reset_error: float | None = None
    mitigation: bool = False
    decoupling: bool = False
    budget: float | None = None
    rep_delay: float | None = None
    t2_star: float | None = None
    symmetric_readout: bool = False

    def __post_init__(self) -> None:
        if self.tiles is not None:
            whole("tiles", self.tiles)
        if self.literal not in (False, True, "coins"):
            raise InputError(f'literal must be True, False or "coins"; got {self.literal!r}')
        if self.reset_error is not None:
            real("reset_error", self.reset_error, 0, 1)
        if self.budget is not None:
            real("budget", self.budget, 0)
        if self.rep_delay is not None:
            real("rep_delay, in seconds,", self.rep_delay, 0, 1)
        if self.t2_star is not None:
            real("t2_star, in seconds,", self.t2_star, 0, 0.1, strict=True)

    def without_effect(self, backend: Backend, *, is_simulated: bool = True) -> dict[str, str]:
        """The options that are set and would do nothing on a backend, each with its reason.

        Args:
            backend: Where the circuits run.
            is_simulated: Whether a device is simulated too, as a job's plan and report do.
        """
        use = Use(
            "run" if is_simulated else "sample", execution=self, find_backends=lambda: [backend]
        )
        chosen = [f"execution.{f.name}" for f in fields(self) if getattr(self, f.name) != f.default]
        idle = without_effect(use, chosen)
        return {name.removeprefix("execution."): why for name, why in idle.items()}

    def check(self, backend: Backend, *, is_simulated: bool = True) -> None:
        """Raise an ``InputError`` for the options that :meth:`without_effect` finds."""
        refuse(self.without_effect(backend, is_simulated=is_simulated))

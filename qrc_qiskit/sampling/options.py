"""How circuits are run, and on which backends each option has an effect."""

from dataclasses import dataclass

from .._checks import real, whole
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

    def without_effect(self, backend: Backend, *, is_simulated: bool = True) -> list[str]:
        """The options that are set, and would do nothing on a backend.

        Args:
            backend: Where the circuits run.
            is_simulated: Whether a device is simulated too, as a job's plan and report do.
        """
        kind = backend.kind
        from_calibration = kind == "noisy" and backend.model is None
        calibrated = from_calibration or (kind == "remote" and is_simulated)
        sets_delay = backend.provider is not None and backend.provider.billing == "reported"
        checks = {
            "literal": (self.literal, kind == "aer" or (kind == "noisy" and self.literal is True)),
            "reset_error": (self.reset_error, calibrated or kind in ("aer", "noisy")),
            "decoupling": (self.decoupling, kind in ("noisy", "remote")),
            "rep_delay": (self.rep_delay is not None, from_calibration or sets_delay),
            "t2_star": (self.t2_star, calibrated),
            "symmetric_readout": (self.symmetric_readout, calibrated),
        }
        return [name for name, (is_set, applies) in checks.items() if is_set and not applies]

    def check(self, backend: Backend, *, is_simulated: bool = True) -> None:
        """Raise an ``InputError`` for the first option that :meth:`without_effect` finds."""
        for name in self.without_effect(backend, is_simulated=is_simulated):
            shown = 'literal="coins"' if getattr(self, name) == "coins" else name
            raise InputError(f"{shown} does not apply to the backend {backend.name!r}")

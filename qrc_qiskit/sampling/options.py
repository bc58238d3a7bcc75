"""How circuits are run. Jobs, estimators and ``sample`` all take these options from here."""

from collections.abc import Collection
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field

from .._checks import real
from .._effects import Use, refuse, without_effect
from .._sections import Automatic, Section
from .backends import Backend

Pause = Annotated[float, AfterValidator(lambda time: real("rep_delay, in seconds,", time, 0, 1))]
Coherence = Annotated[
    float, AfterValidator(lambda time: real("t2_star, in seconds,", time, 0, 0.1, strict=True))
]


class Options(Section):
    """How circuits are run.

    Attributes:
        tiles: Copies side by side on a device or a fake. None takes as many as fit well.
        literal: Run the circuits on Aer shot by shot; ``"coins"`` runs an RRR with feed-forward.
        reset_error: The probability that a simulated reset leaves 1. None takes each qubit's own
            on a fake or a saved calibration, and 0 elsewhere.
        mitigation: Correct readout errors from calibration circuits.
        decoupling: Echo the waiting qubits while others are measured and reset.
        budget: The most QPU seconds to spend in 28 days, over all calls and runs. None means 600.
        rep_delay: An IBM device's pause between shots, in seconds. None takes the device's own.
        t2_star: The unechoed T2 of a simulated waiting qubit, in seconds. None keeps the
            calibration's T2, which is measured with an echo and flatters a real device.
        symmetric_readout: Simulate the mean of a qubit's two readout errors, as Aer's models do.
        protocol: How the reservoir is measured. ``"window"`` gives each row its own circuit.
    """

    tiles: Automatic = None
    literal: bool | Literal["coins"] = False
    reset_error: Annotated[float, Field(ge=0, le=1)] | None = None
    mitigation: bool = False
    decoupling: bool = False
    budget: Annotated[float, Field(ge=0)] | None = None
    rep_delay: Pause | None = None
    t2_star: Coherence | None = None
    symmetric_readout: bool = False
    protocol: str = "window"

    def _without_effect(
        self, backend: Backend, purpose: Literal["run", "sample"]
    ) -> dict[str, str]:
        use = Use(purpose, execution=self.options, find_backends=lambda: [backend])
        idle = without_effect(use, [f"execution.{key}" for key in self.options.chosen()])
        return {name.removeprefix("execution."): why for name, why in idle.items()}

    @property
    def options(self) -> Options:
        """These options alone, without the further settings of a subclass."""
        return Options.model_construct(**{key: getattr(self, key) for key in Options.model_fields})

    def check(self, backend: Backend) -> None:
        """Raise an ``InputError`` for the options that would do nothing to a backend's shots."""
        refuse(self._without_effect(backend, "sample"))

    def suited_to(self, backend: Backend, keep: Collection[str] = ()) -> Self:
        """Without the options that a backend has no use for, but for those in ``keep``."""
        unused = self._without_effect(backend, "run").keys() - keep
        return self.model_copy(update={key: self.default_of(key) for key in unused})

"""What a backend says about itself. A new kind is a subclass in a file beside this one."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from ... import hardware, storage, synthesis
from ..._kinds import kinds_of
from ...errors import InputError


class Backend(ABC):
    """Where circuits run.

    Attributes:
        name: What reports call it.
        runs_gates: Whether it needs circuits, and so cannot run an exact exponential.
        runs_on_aer: Whether its circuits can be run on Aer, shot by shot.
        has_device: Whether circuits are compiled for the gates and the layout of a :attr:`device`.
        is_noisy: Whether noise is simulated: that of ``model``, or else of the calibration.
        model: The user's Aer noise model, if there is one.
        provider: Who runs the circuits, if this process does not.
    """

    runs_gates = True
    runs_on_aer = has_device = is_noisy = False
    model: Any = None
    provider: hardware.Provider | None = None

    def __init__(self, name: str) -> None:
        self.name = name

    @classmethod
    @abstractmethod
    def recognise(cls, argument: Any) -> Backend | None:
        """The backend of this kind that a name in lower case, a path or an object means, if any."""

    def load(self) -> Backend:
        """Read whatever files describe it, so that a fault shows before any work; then itself."""
        return self

    @property
    def device(self) -> synthesis.Device:
        """The target and its calibration."""
        raise InputError(f'{self.name!r} is no device; try a fake such as "fake_boston"')

    def simulated(self, *, ask: bool = True) -> Backend:
        """Its stand-in in simulation. If it may not ``ask`` a service, that is only for costs."""
        return self

    def give_budget(self, seconds: float | None) -> None:
        """If this backend is billed, make ``seconds`` the budget that was given last."""
        if self.provider is not None and self.provider.billing != "free":
            hardware.give_budget(seconds)


def outline_backend(backend: Any) -> Backend:
    """What an argument means. Unlike :func:`resolve_backend`, this loads no calibration."""
    if isinstance(backend, Backend):
        return backend
    if is_name := isinstance(backend, str | Path):
        backend = Path(backend) if str(backend).endswith(".json") else str(backend).strip().lower()
    for kind in kinds_of(Backend):
        if found := kind.recognise(backend):
            return found
    if is_name:
        raise InputError(
            f'unknown backend {backend!r}; use "numpy", "aer", a fake such as "fake_boston", a '
            'device such as "ibm_boston", or a saved calibration (.json)'
        )
    raise InputError(
        f"backend must be a name, a noise model or a Qiskit backend; got {type(backend).__name__}"
    )


def resolve_backend(backend: Any) -> Backend:
    """Interpret a name, a saved calibration, an Aer noise model or a Qiskit backend."""
    return outline_backend(backend).load()


def save_calibration(backend: Any, path: str | Path) -> None:
    """Write a device's calibration as JSON. As a ``backend``, the file simulates that device."""
    storage.check_output(Path(path))
    storage.write_record(Path(path), resolve_backend(backend).device.to_dict())

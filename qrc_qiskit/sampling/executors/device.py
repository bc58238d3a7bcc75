"""Shots from a device, or from a rehearsal of one, through the budget and the store."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ... import hardware
from ...errors import InputError
from ...simulation import Series
from ..backends import calibrated_backend
from ..compiled import Compiled
from ..samples import Exact, Samples
from .base import Executor
lazy from ..rehearsal import Rehearsal


class DeviceExecutor(Executor):
    """Sends each set as one request. What has been paid for is never sent again."""

    rank = 1

    @classmethod
    def engine(cls, compiled: Compiled) -> str | None:
        return "device" if compiled.backend.provider else None

    @classmethod
    def batches(cls, sets: Sequence[Compiled]) -> Sequence[Sequence[Compiled]]:
        return [sets]  # nothing is sent unless the budget has room for them all

    def entropy(self, seed: Any) -> int:
        # An unseeded call is the same request each time: repeating it must not pay again.
        return super().entropy(0 if seed is None else seed)

    def exact(self, *, zz: bool = False) -> list[Exact]:
        raise InputError(f"{self.sets[0].backend.name} is a device: it needs a number of shots")

    def run(self, shots: int, entropies: list[int]) -> list[Samples]:
        requests = self._requests(shots, entropies)
        hardware.send_all(requests, self.sets[0].options.budget, self.calls)
        hardware.wait_for(requests)
        return list(map(self.collect, self.sets, requests, strict=True))

    def requests(self, shots: int, seeds: Sequence[Any], **stored: Any) -> list[hardware.Request]:
        """The request for each set's shots. Nothing is sent.

        A run folder gives the ``keys`` and the ``calibration`` with which it first made them.
        """
        return self._requests(shots, list(map(self.entropy, seeds)), **stored)

    def _requests(
        self,
        shots: int,
        entropies: list[int],
        keys: Sequence[str | None] | None = None,
        calibration: dict[str, Any] | None = None,
    ) -> list[hardware.Request]:
        protocol = self.protocol

        def request(compiled: Compiled, entropy: int, key: str | None) -> hardware.Request:
            provider, chosen, reservoir = _provider(compiled), compiled.options, compiled.reservoir
            series, (fraction, basis) = (
                Series.of(reservoir, self.v, self.window, self.rows),
                compiled.reading,
            )
            question = (
                (reservoir.to_dict(), fraction, *filter(None, [basis])),
                (chosen.tiles, chosen.mitigation, chosen.decoupling),
                series,
                shots,
                entropy,
                # The first release knew no basis and one protocol, and its keys must not change.
                *[protocol.name] * ("protocol" in chosen.chosen()),
            )
            key = key or hardware.request_key(
                provider, question, lambda: compiled.backend.device.to_dict(), chosen.rep_delay
            )

            def build(stored: dict[str, Any] | None) -> hardware.Workload:
                own = compiled
                if stored is not None:
                    own = Compiled(reservoir, calibrated_backend(stored), chosen, fraction, basis)
                return protocol.pack(own, series, shots, entropy)

            return hardware.Request(key, provider, build, calibration=calibration)

        return list(
            map(request, self.sets, entropies, keys or [None] * len(self.sets), strict=True)
        )

    def collect(self, compiled: Compiled, request: hardware.Request) -> Samples:
        """Decode the results of a finished request."""
        samples = self.protocol.unpack(request.results(), request.manifest)
        return self.described(compiled, replace(samples, details={"submitted": True}))


def _provider(compiled: Compiled) -> hardware.Provider:
    """The device; or, for a fake or a calibration, a rehearsal of it."""
    return compiled.backend.provider or Rehearsal(compiled)

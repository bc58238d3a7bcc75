"""A device's calibration, as far as compiling and simulating need it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qiskit.circuit import Delay, Instruction, Parameter
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.providers import QubitProperties
from qiskit.transpiler import InstructionProperties, Target

from ..errors import InputError

DEFAULT_REP_DELAY = 250e-6  # that of IBM's Heron devices
FASTER = {"measure": "measure_2", "reset": "reset_2"}
_DEAD_ERROR, _WORST_LIVE_ERROR = 0.5, 0.49
_TIMING = ("dt", "granularity", "min_length", "pulse_alignment", "acquire_alignment")
_STANDARD = get_standard_gate_name_mapping()


@dataclass(frozen=True, eq=False)
class Device:
    """A target with its name, and what the calibration says beyond a target.

    Attributes:
        name: The backend's name.
        target: Its instructions, with their durations and errors.
        rep_delay: The default pause between shots, in seconds.
        rep_delay_range: The shortest and the longest pause, if it is known that it can be set.
        misreads: For each qubit, the probabilities of reading a 0 as 1 and a 1 as 0. None stands
            where the calibration has only their mean.
        compiled_for: An earlier calibration from which circuits were already placed and scheduled.
            This one then gives only their noise.
    """

    name: str
    target: Target
    rep_delay: float = DEFAULT_REP_DELAY
    rep_delay_range: tuple[float, float] | None = None
    misreads: Sequence[Sequence[float] | None] | None = None
    compiled_for: Device | None = None

    @classmethod
    def from_backend(cls, backend: Any) -> Device:
        """Take a backend's current calibration."""
        configuration = backend.configuration() if hasattr(backend, "configuration") else None
        delay = getattr(configuration, "default_rep_delay", None)
        limits = getattr(configuration, "rep_delay_range", None)
        adjustable = limits and getattr(configuration, "dynamic_reprate_enabled", False)
        properties = backend.properties() if hasattr(backend, "properties") else None
        return cls(
            backend.name,
            backend.target,
            DEFAULT_REP_DELAY if delay is None else delay,
            tuple(limits) if limits and adjustable else None,
            properties and [_misreads({x.name: x.value for x in q}) for q in properties.qubits],
        )

    def checked_rep_delay(self, seconds: float | None) -> float:
        """The pause between shots: ``seconds`` if the device allows that, or else its default."""
        if seconds is None or abs(seconds - self.rep_delay) < 1e-12:
            return self.rep_delay
        if self.rep_delay_range is None:
            raise InputError(f"{self.name} does not say that its rep_delay can be set")
        low, high = self.rep_delay_range
        if not low <= round(seconds, 12) <= round(high, 12):
            raise InputError(
                f"rep_delay is in seconds, such as 100e-6, and {self.name} allows {low:g} to "
                f"{high:g}; got {seconds:g}"
            )
        return seconds

    def recalibrated(self, figures: dict[str, Any]) -> Device:
        """The device under a later calibration, running the circuits compiled for this one.

        Args:
            figures: ``qubits`` lists each qubit's figures under IBM's names, in seconds and
                probabilities. ``gates`` lists ``(name, qubits, error)``. What is absent stays.
        """
        record, qubits = self.to_dict(), figures["qubits"]
        errors = {(name, tuple(place)): error for name, place, error in figures["gates"]}
        errors |= {("measure", (i,)): qubit.get("readout_error") for i, qubit in enumerate(qubits)}
        for name, entries in record["instructions"].items():
            for entry in entries:
                if (error := errors.get((name, entry[0]))) is not None:
                    # A gate that has died meanwhile was run all the same, so it must stay.
                    entry[2] = min(error, _WORST_LIVE_ERROR)
        record["t1_t2"] = [
            [qubit.get("T1", t1), qubit.get("T2", t2)]
            for qubit, (t1, t2) in zip(qubits, record["t1_t2"], strict=False)
        ]
        record["misreads"] = list(map(_misreads, qubits))
        return Device.from_dict(record | {"compiled_for": self.to_dict()})

    def mid_circuit_name(self, name: str, qubit: int) -> str:
        """The instruction that serves for ``name`` inside a circuit: the faster one, if any."""
        faster = FASTER.get(name)
        return faster if faster and self.target.instruction_supported(faster, (qubit,)) else name

    def restricted(self, qubits: Sequence[int], *, mid_circuit: bool) -> Target:
        """The target of ``qubits`` alone, renumbered from 0, without dead couplers.

        With ``mid_circuit``, measure and reset take the durations of their faster variants.
        """
        source, local = self.target, {qubit: index for index, qubit in enumerate(qubits)}
        known = source.qubit_properties
        target = Target(
            num_qubits=len(qubits),
            qubit_properties=[known[qubit] for qubit in qubits] if known else None,
            **{name: getattr(source, name) for name in _TIMING},
        )
        # IBM's fractional rzz takes a limited range of angles, which a copy would not know.
        skipped = {"delay", "rzz"} if "cz" in source else {"delay"}
        for name in sorted(set(source.operation_names) & set(_STANDARD) - skipped):
            properties: dict[Any, Any] = {}
            for place, entry in source[name].items():
                if place is None:
                    properties[None] = None
                elif all(qubit in local for qubit in place) and not is_dead(entry):
                    if mid_circuit and name in FASTER:
                        entry = source[self.mid_circuit_name(name, place[0])][place]
                    properties[tuple(local[qubit] for qubit in place)] = entry
            if properties:
                target.add_instruction(source.operation_from_name(name), properties)
        target.add_instruction(Delay(Parameter("t")), {(index,): None for index in local.values()})
        return target

    def to_dict(self) -> dict[str, Any]:
        """Plain values that :meth:`from_dict` reads. Times are in seconds."""
        target = self.target
        names = set(target.operation_names) & {*_STANDARD, *FASTER.values()}
        return {
            "name": self.name,
            "rep_delay": self.rep_delay,
            "rep_delay_range": self.rep_delay_range,
            "misreads": self.misreads,
            "compiled_for": self.compiled_for and self.compiled_for.to_dict(),
            "qubits": target.num_qubits,
            "timing": {name: getattr(target, name) for name in _TIMING},
            "t1_t2": [[qubit.t1, qubit.t2] for qubit in target.qubit_properties or []],
            "instructions": {
                name: [
                    [place, entry and entry.duration, entry and entry.error]
                    for place, entry in target[name].items()
                ]
                for name in sorted(names)
            },
        }

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Device:
        """Invert :meth:`to_dict`."""
        if "instructions" not in record:
            raise InputError("it lists no instructions; write one with save_calibration")
        properties = [QubitProperties(t1=t1, t2=t2) for t1, t2 in record["t1_t2"]]
        target = Target(
            num_qubits=record["qubits"], qubit_properties=properties or None, **record["timing"]
        )
        for name, entries in record["instructions"].items():
            operation = _STANDARD.get(name) or Instruction(name, 1, int("measure" in name), [])
            places = {
                place and tuple(place): InstructionProperties(duration, error)
                for place, duration, error in entries
            }
            target.add_instruction(operation, places)
        limits, earlier = record.get("rep_delay_range"), record.get("compiled_for")
        return cls(
            record["name"],
            target,
            record["rep_delay"],
            limits and tuple(limits),
            record.get("misreads"),
            earlier and cls.from_dict(earlier),
        )


def _misreads(figures: dict[str, float]) -> tuple[float, float] | None:
    if {"prob_meas1_prep0", "prob_meas0_prep1"} <= figures.keys():
        return figures["prob_meas1_prep0"], figures["prob_meas0_prep1"]
    return None


def is_dead(entry: InstructionProperties | None) -> bool:
    """Whether a calibration marks this instruction as out of order."""
    return entry is not None and (entry.error or 0) >= _DEAD_ERROR

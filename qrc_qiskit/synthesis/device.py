"""A device's calibration, as far as compiling and simulating need it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qiskit.circuit import Delay, Instruction, Parameter
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.providers import QubitProperties
from qiskit.transpiler import InstructionProperties, Target

DEFAULT_REP_DELAY = 250e-6  # that of IBM's Heron devices
FASTER = {"measure": "measure_2", "reset": "reset_2"}
_TIMING = ("dt", "granularity", "min_length", "pulse_alignment", "acquire_alignment")
_STANDARD = get_standard_gate_name_mapping()


@dataclass(frozen=True, eq=False)
class Device:
    """A target with its name, and the pause between shots in seconds."""

    name: str
    target: Target
    rep_delay: float = DEFAULT_REP_DELAY

    @classmethod
    def from_backend(cls, backend: Any) -> "Device":
        """Take a backend's current calibration."""
        configuration = backend.configuration() if hasattr(backend, "configuration") else None
        delay = getattr(configuration, "default_rep_delay", None)
        return cls(backend.name, backend.target, delay or DEFAULT_REP_DELAY)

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
    def from_dict(cls, record: dict[str, Any]) -> "Device":
        """Invert :meth:`to_dict`."""
        if "instructions" not in record:
            raise ValueError("this file is not a calibration; write one with save_calibration")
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
        return cls(record["name"], target, record["rep_delay"])


def is_dead(entry: InstructionProperties | None) -> bool:
    """Whether a calibration marks this instruction as out of order."""
    return entry is not None and (entry.error or 0) >= 0.5

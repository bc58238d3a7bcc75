"""Aer noise models for one tile."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Gate
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.transpiler import CouplingMap, Target
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, pauli_error

from ..synthesis import Device

if TYPE_CHECKING:
    from ..synthesis import CompiledTile


@dataclass(frozen=True, eq=False)
class Noise:
    """A noise model, with its index for each of a tile's qubits.

    Attributes:
        confusion: ``(width, 2, 2)``, the probability of reading column given row at the very end.
        reset_error: The probability that a reset leaves 1, which backend models take as 0.
    """

    model: NoiseModel | None
    qubits: tuple[int, ...]
    confusion: np.ndarray
    reset_error: float = 0.0

    @classmethod
    def none(cls, width: int, reset_error: float = 0.0) -> "Noise":
        """No noise, but for resets if asked."""
        return cls(None, tuple(range(width)), np.tile(np.eye(2), (width, 1, 1)), reset_error)

    @classmethod
    def of_tile(cls, tile: "CompiledTile", model: NoiseModel | None, reset_error: float) -> "Noise":
        """The user's ``model`` on a tile or, without one, the noise of the tile's calibration."""
        used = {name for piece in tile.parts.circuits() for name in piece.count_ops()}
        qubits = tile.qubits
        if model is None:
            model, qubits = _calibrated_model(tile), tuple(range(len(qubits)))
        elif not model.is_ideal() and not {*used, "measure"} & set(model.noise_instructions):
            raise ValueError(
                f"the noise model has errors only on {', '.join(model.noise_instructions)}, which "
                "the compiled reservoir does not use; add errors to gates such as cz and sx"
            )
        readout = {
            tuple(error.get("gate_qubits", [()])[0]): error["probabilities"]
            for error in _errors(model)
            if error["type"] == "roerror"
        }
        confusion = [readout.get((qubit,), readout.get((), np.eye(2))) for qubit in qubits]
        return cls(model, qubits, np.array(confusion), reset_error)

    def with_reset_error(self, circuit: QuantumCircuit) -> QuantumCircuit:
        """The circuit with a bit flip after each reset."""
        if not self.reset_error:
            return circuit
        flip = pauli_error([("X", self.reset_error), ("I", 1 - self.reset_error)])
        noisy = circuit.copy_empty_like()
        for step in circuit.data:
            if step.name == "if_else":
                bodies = [self.with_reset_error(body) for body in step.operation.blocks]
                step = step.replace(operation=step.operation.replace_blocks(bodies))
            noisy.append(step)
            if step.name == "reset":
                noisy.append(flip.to_quantumchannel().to_instruction(), step.qubits)
        return noisy


def _errors(model: NoiseModel) -> list[dict[str, Any]]:
    return model.to_dict()["errors"]


def _calibrated_model(tile: "CompiledTile") -> NoiseModel:
    """Aer's model of the gates that the tile uses; a whole device's takes seconds."""
    whole = tile.device.restricted(tile.qubits, mid_circuit=False)
    target = Target(
        num_qubits=whole.num_qubits, dt=whole.dt, qubit_properties=whole.qubit_properties
    )
    used = {
        (step.name, tuple(piece.find_bit(qubit).index for qubit in step.qubits))
        for piece in tile.parts.circuits()
        for step in piece.data
    }
    for name in sorted({"measure", *(name for name, _ in used)} & set(whole.operation_names)):
        # Only the final measurement's bit is read, and it is the ordinary one.
        source = whole if name == "measure" else tile.target
        entries = {
            place: entry
            for place, entry in source[name].items()
            if name == "measure" or place is None or (name, place) in used
        }
        target.add_instruction(source.operation_from_name(name), entries)
    return NoiseModel.from_backend(AerSimulator(target=target))


def noise_model_device(model: NoiseModel) -> Device:
    """A device whose gates are those that the model makes noisy, since others would run ideally."""
    standard = get_standard_gate_name_mapping()
    noisy = [name for name in model.noise_instructions if isinstance(standard.get(name), Gate)]
    entangling = [name for name in noisy if standard[name].num_qubits == 2] or ["cz"]
    single = {name for name in noisy if standard[name].num_qubits == 1}
    if not single & {"u", "u3"} and len(single & {"rx", "ry", "rz"}) < 2:
        single |= {"rz"} if single & {"rx", "ry"} else {"rz", "sx"}
    pairs = [
        qubits
        for error in _errors(model)
        if set(error["operations"]) & set(entangling)
        for qubits in error.get("gate_qubits", [])
    ]
    everywhere = any(
        "gate_qubits" not in error and set(error["operations"]) & set(entangling)
        for error in _errors(model)
    )
    coupling = CouplingMap(pairs) if pairs and not everywhere else None
    target = Target.from_configuration(
        [*entangling, *sorted(single), "measure", "reset"],
        num_qubits=coupling.size() if coupling else 1024,
        coupling_map=coupling,
    )
    return Device("the noise model", target)

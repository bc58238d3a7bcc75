"""Aer noise models for one tile."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Gate, Instruction
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.transpiler import CouplingMap, Target
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError, pauli_error

from ..errors import InputError
from ..synthesis import Device, Parts, is_echoed
lazy from ..synthesis import CompiledTile


@dataclass(frozen=True, eq=False)
class Noise:
    """A noise model, with its index for each of a tile's qubits.

    Attributes:
        confusion: ``(width, 2, 2)``, the probability of reading column given row at the very end.
        reset_errors: For each qubit, the probability that a reset leaves 1. Aer takes it as 0.
    """

    model: NoiseModel | None
    qubits: tuple[int, ...]
    confusion: np.ndarray
    reset_errors: tuple[float, ...]

    @classmethod
    def none(cls, width: int, reset_error: float = 0.0) -> Noise:
        """No noise, but for resets if asked."""
        confusion = np.tile(np.eye(2), (width, 1, 1))
        return cls(None, tuple(range(width)), confusion, (reset_error,) * width)

    @classmethod
    def of_tile(
        cls,
        tile: CompiledTile,
        model: NoiseModel | None,
        reset_error: float | None = None,
        *,
        symmetric_readout: bool = False,
    ) -> Noise:
        """The noise on one tile.

        Args:
            tile: The compiled circuits and their device.
            model: The user's noise model. None takes the noise of the device's calibration.
            reset_error: The probability that any reset leaves 1. None takes each qubit's own from
                the calibration, and adds nothing to a user's model.
            symmetric_readout: Misread 0 and 1 equally often, as Aer's backend models do.
        """
        resets = (reset_error or 0.0,) * len(tile.qubits)
        if model is None and reset_error is None:
            resets = tuple(_reset_error(tile.target, qubit) for qubit in range(len(resets)))
        used = {name for piece in tile.parts.circuits() for name in piece.count_ops()}
        qubits = tile.qubits
        if model is None:
            model, qubits = _calibrated_model(tile, symmetric_readout), tuple(range(len(qubits)))
        elif not model.is_ideal() and not {*used, "measure"} & set(model.noise_instructions):
            raise InputError(
                f"the noise model has errors only on {', '.join(model.noise_instructions)}, which "
                "the compiled reservoir does not use; add errors to gates such as cz and sx"
            )
        readout = {
            tuple(error.get("gate_qubits", [()])[0]): error["probabilities"]
            for error in _errors(model)
            if error["type"] == "roerror"
        }
        confusion = [readout.get((qubit,), readout.get((), np.eye(2))) for qubit in qubits]
        return cls(model, qubits, np.array(confusion), resets)

    def with_reset_error(
        self, circuit: QuantumCircuit, errors: Sequence[float] | None = None
    ) -> QuantumCircuit:
        """The circuit with a bit flip after each reset. ``errors`` are those of its own qubits."""
        if errors is None:
            # An RRR's coin lies past the tile, and occurs only where all resets are alike.
            errors = self.reset_errors + self.reset_errors[-1:] * circuit.num_qubits
        if not any(errors):
            return circuit
        noisy = circuit.copy_empty_like()
        for step in circuit.data:
            own = [errors[circuit.find_bit(qubit).index] for qubit in step.qubits]
            if step.name == "if_else":
                bodies = [self.with_reset_error(body, own) for body in step.operation.blocks]
                step = step.replace(operation=step.operation.replace_blocks(bodies))
            noisy.append(step)
            if step.name == "reset" and own[0]:
                noisy.append(_flip("X", own[0]), step.qubits)
        return noisy


@lru_cache(maxsize=1024)
def _flip(pauli: str, probability: float) -> Instruction:
    error = pauli_error([(pauli, probability), ("I", 1 - probability)])
    return error.to_quantumchannel().to_instruction()


def _reset_error(target: Target, qubit: int) -> float:
    """A reset is a measurement and a conditional flip, so it errs as often as that measurement."""
    for name in ("reset", "measure"):
        entry = target[name].get((qubit,)) if name in target else None
        if entry is not None and entry.error:
            return entry.error
    return 0.0


def with_idle_dephasing(tile: CompiledTile, t2_star: float) -> Parts:
    """The tile's pieces, with the dephasing that an echo would have removed from each wait.

    A calibration's T2 is measured with an echo. Without one, coherence falls as
    ``exp(-t / t2_star)``, so each wait gets the difference of the two rates as phase flips.
    Waits that the tile decouples keep the calibration's T2, and so do gates.
    """
    target = tile.target
    if target.dt is None or not target.qubit_properties:
        raise InputError(f"t2_star needs durations and T2's, which {tile.device.name} lacks")
    # Aer limits T2 to twice T1.
    echoed = [min(q.t2 or math.inf, 2 * (q.t1 or math.inf)) for q in target.qubit_properties]

    def dephased(piece: QuantumCircuit) -> QuantumCircuit:
        if tile.decoupled and is_echoed(piece):
            return piece
        result = piece.copy_empty_like()
        for step in piece.data:
            result.append(step)
            if step.name == "delay":
                rate = 1 / t2_star - 1 / echoed[piece.find_bit(step.qubits[0]).index]
                decay = rate * step.operation.duration * target.dt
                if decay > 0:
                    result.append(_flip("Z", -math.expm1(-decay) / 2), step.qubits)
        return result

    return tile.parts.map(dephased)


def _errors(model: NoiseModel) -> list[dict[str, Any]]:
    return model.to_dict()["errors"]


def _calibrated_model(tile: CompiledTile, symmetric_readout: bool) -> NoiseModel:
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
    model = NoiseModel.from_backend(AerSimulator(target=target), readout_error=False)
    misreads = None if symmetric_readout else tile.device.misreads
    for index, qubit in enumerate(tile.qubits):
        entry = target["measure"].get((index,))
        mean = (entry and entry.error) or 0.0
        zero_as_one, one_as_zero = (misreads and misreads[qubit]) or (mean, mean)
        confusion = [[1 - zero_as_one, zero_as_one], [one_as_zero, 1 - one_as_zero]]
        model.add_readout_error(ReadoutError(confusion), [index])
    return model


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

"""The channel of a circuit, obtained from Aer as small Pauli transfer matrices."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Instruction
from qiskit.circuit.library import IGate, UnitaryGate
from qiskit.quantum_info import Kraus, Operator, Pauli
from qiskit_aer import AerSimulator

from .noise import Noise

# (qubits, matrix). The matrix's Pauli index is sum_k 4**k P(qubits[k]), in the order I, X, Y, Z.
Block = tuple[tuple[int, ...], np.ndarray]

_DEPHASE = Kraus([np.diag([1.0, 0.0]), np.diag([0.0, 1.0])]).to_instruction()
_BELL = np.array([[1, 1, 0, 0], [0, 0, 1, -1], [0, 0, 1, 1], [1, -1, 0, 0]]) / np.sqrt(2)


class Ideal(Instruction):
    """Stands in a circuit for something that is passed through as it is, in place of a matrix."""

    def __init__(self, qubits: int, action: Any) -> None:
        super().__init__("ideal", qubits, 0, [])
        self.action = action


@dataclass
class _Group:
    qubits: tuple[int, ...]
    steps: list[tuple[Instruction, tuple[int, ...]]]
    is_ideal: bool = False


def _groups(circuit: QuantumCircuit) -> list[_Group]:
    """Cut a circuit into runs on one or two qubits, keeping each qubit's order."""
    groups: list[_Group] = []
    latest: dict[int, _Group] = {}
    for step in circuit.data:
        if step.name == "barrier":
            continue
        qubits = tuple(circuit.find_bit(qubit).index for qubit in step.qubits)
        group = latest.get(qubits[0])
        is_ideal = isinstance(step.operation, Ideal)
        is_open = group is not None and not (is_ideal or group.is_ideal)
        if group is None or not is_open or any(latest.get(q) is not group for q in qubits):
            group = _Group(qubits, [], is_ideal)
            for qubit in qubits:
                before = latest.get(qubit)
                if (
                    before is not None
                    and len(before.qubits) == 1
                    and not (is_ideal or before.is_ideal)
                ):
                    group.steps += before.steps
                    before.steps = []
                latest[qubit] = group
            groups.append(group)
        group.steps.append((step.operation, qubits))
    return [group for group in groups if group.steps]


def _choi_circuit(group: _Group, noise: Noise) -> QuantumCircuit:
    """Feed half of a Bell pair to each qubit, so that the final state is the channel."""
    inputs = [noise.qubits[qubit] for qubit in group.qubits]
    partners = [max(noise.qubits) + 1 + index for index in range(len(inputs))]
    circuit = QuantumCircuit(partners[-1] + 1)
    for pair in zip(inputs, partners, strict=True):
        circuit.append(UnitaryGate(_BELL, label="bell_pair", check_input=False), pair)
    for operation, qubits in group.steps:
        places = [noise.qubits[qubit] for qubit in qubits]
        if operation.name == "measure":
            # A measurement would make Aer sample. The label draws the model's errors on measure.
            circuit.append(IGate(label="measure"), places)
            circuit.append(_DEPHASE, places)
        else:
            circuit.append(operation, places)
    circuit.save_density_matrix([*inputs, *partners])
    return circuit


@cache
def _paulis(qubits: int) -> np.ndarray:
    return np.array([Pauli("".join(word)).to_matrix() for word in product("IXYZ", repeat=qubits)])


def channel_blocks(circuits: Sequence[QuantumCircuit], noise: Noise) -> list[list[Block]]:
    """Each circuit as a sequence of blocks, with its noise, from one exact run of Aer."""
    grouped = [_groups(noise.with_reset_error(circuit)) for circuit in circuits]
    experiments = [
        _choi_circuit(group, noise) for groups in grouped for group in groups if not group.is_ideal
    ]
    simulator = AerSimulator(method="density_matrix", noise_model=noise.model, fusion_enable=False)
    result: Any = experiments and simulator.run(experiments, shots=1).result()
    states = (np.asarray(result.data(index)["density_matrix"]) for index in range(len(experiments)))

    def block(group: _Group) -> Block:
        if group.is_ideal:
            return group.qubits, group.steps[0][0].action
        paulis, size = _paulis(len(group.qubits)), 2 ** len(group.qubits)
        choi = next(states).reshape((size,) * 4)
        return group.qubits, np.einsum("iajb,pba,qij->pq", choi, paulis, paulis).real

    return [[block(group) for group in groups] for groups in grouped]


def aer_unitary(circuit: QuantumCircuit) -> np.ndarray:
    """The unitary of a circuit of gates, from Aer."""
    gates = QuantumCircuit(circuit.num_qubits)
    for step in circuit.data:
        gates.append(step.operation, [circuit.find_bit(qubit).index for qubit in step.qubits])
    gates.save_unitary()
    return Operator(AerSimulator(method="unitary").run(gates).result().get_unitary()).data

"""General simulators on the same channel. Each builder returns a function from inputs to Z's.

Building is not timed, which favours the peers: our own timings include all set-up.
"""

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit.library import XXPlusYYGate
from qiskit.quantum_info import Kraus, Operator, SuperOp
from qiskit_aer import AerSimulator

_UNITS = np.eye(4).reshape(4, 2, 2)  # |0><0|, |0><1|, |1><0|, |1><1|


def signs(qubits):
    return 1.0 - 2 * (np.arange(2**qubits)[:, None] >> np.arange(qubits) & 1)


def _gates(reservoir):
    return [
        ([first, second], XXPlusYYGate(4 * angle).to_matrix())
        for first, second, angle, _ in reservoir.xy.formula()
        if angle
    ]


def _evolution(reservoir):
    circuit = QuantumCircuit(reservoir.qubits + 1)
    for pair, matrix in _gates(reservoir):
        circuit.unitary(matrix, pair)
    return circuit


def _overwrite(v):
    """Kraus operators that replace a qubit with v|0><0| + (1-v)|1><1|."""
    return _UNITS * np.sqrt([v, v, 1 - v, 1 - v])[:, None, None]


def dense_loop(reservoir, window=None):
    """The four Kraus operators, applied with two stacked matrix products a step."""
    size, alpha = 2**reservoir.qubits, reservoir.alpha
    unitary = Operator(_evolution(reservoir)).data.reshape(size, 2, size, 2)
    kraus = unitary.transpose(3, 1, 0, 2).reshape(4, size, size)
    left = np.concatenate(kraus, axis=1)
    right = np.ascontiguousarray(kraus.conj().transpose(0, 2, 1))
    sigma, z_values = reservoir.sigma.density_matrix().astype(complex), signs(reservoir.qubits)

    def step(rho, v):
        halves = rho @ right
        halves[:2] *= (1 - alpha) * v
        halves[2:] *= (1 - alpha) * (1 - v)
        rho = left @ halves.reshape(-1, size)
        return rho + alpha * sigma if alpha else rho

    def run(inputs):
        laws, rho = np.empty((len(inputs), size)), sigma
        for time, v in enumerate(inputs):
            if window:
                rho = sigma
                for earlier in inputs[max(0, time + 1 - window) : time]:
                    rho = step(rho, earlier)
            rho = step(rho, v)
            laws[time] = rho.diagonal().real
        return laws @ z_values

    return run


def aer(reservoir, threads, fuse):
    """One density-matrix pass with saved probabilities; ``fuse`` makes the step one matrix."""
    qubits, alpha = reservoir.qubits, reservoir.alpha
    step = _evolution(reservoir)
    if fuse:
        unitary, step = Operator(step), QuantumCircuit(qubits + 1)
        step.unitary(unitary, range(qubits + 1))
    if alpha:
        # The spent ancilla serves as the coin: where it is 0, each qubit is reset.
        step.append(SuperOp(Kraus(list(_overwrite(alpha)))).to_instruction(), [0])
        resets = [np.kron(unit, _UNITS[0]) for unit in _UNITS[:2]] + [np.kron(np.eye(2), _UNITS[3])]
        for qubit in range(1, qubits + 1):
            step.append(Kraus(resets).to_instruction(), [0, qubit])
    simulator = AerSimulator(method="density_matrix", max_parallel_threads=threads)
    reservoir_qubits = list(range(1, qubits + 1))

    def prepare(inputs):
        circuit = QuantumCircuit(qubits + 1)
        for qubit in reservoir_qubits if not alpha else []:
            circuit.append(Kraus(list(_overwrite(0.5))).to_instruction(), [qubit])
        for time, v in enumerate(inputs):
            circuit.append(Kraus(list(_overwrite(v))).to_instruction(), [0])
            circuit.compose(step, inplace=True, copy=False)
            circuit.save_probabilities(reservoir_qubits, label=str(time))
        return circuit

    built = {}

    def run(inputs):
        if len(inputs) not in built:
            built[len(inputs)] = prepare(inputs)
        result = simulator.run(built[len(inputs)], shots=1).result()
        saved = result.data(0)
        return np.array([saved[str(time)] for time in range(len(inputs))]) @ signs(qubits)

    return run


def qulacs(reservoir, block):
    """Qulacs's density matrix, with gates fused into blocks of up to ``block`` qubits."""
    from qulacs import DensityMatrix
    from qulacs import QuantumCircuit as Circuit
    from qulacs.circuit import QuantumCircuitOptimizer
    from qulacs.state import partial_trace, tensor_product

    qubits, alpha = reservoir.qubits, reservoir.alpha
    circuit = Circuit(qubits + 1)
    for pair, matrix in _gates(reservoir):
        circuit.add_dense_matrix_gate(pair, matrix)
    if block > 2:
        QuantumCircuitOptimizer().optimize(circuit, block)
    sigma, ancilla = DensityMatrix(qubits), DensityMatrix(1)
    sigma.load(reservoir.sigma.density_matrix().astype(complex))
    reinit = sigma.copy()
    reinit.multiply_coef(alpha)

    def run(inputs):
        mixtures = np.zeros((len(inputs), 2, 2), dtype=complex)
        mixtures[:, 0, 0], mixtures[:, 1, 1] = (1 - alpha) * inputs, (1 - alpha) * (1 - inputs)
        rho, zeros = sigma, []
        for mixture in mixtures:
            ancilla.load(mixture)
            joint = tensor_product(rho, ancilla)
            circuit.update_quantum_state(joint)
            rho = partial_trace(joint, [0])
            if alpha:
                rho.add_state(reinit)
            zeros.append([rho.get_zero_probability(qubit) for qubit in range(qubits)])
        return 2 * np.array(zeros) - 1

    return run

"""General simulators on a user's circuit and on the Ising model, from inputs to Z's.

Building is not timed, which favours the peers. A measurement that is followed by a reset is left
out and its probabilities are saved, which gives the same numbers from one pass.
"""

import numpy as np
from qiskit import QuantumCircuit
from qiskit_aer import AerSimulator

from .peers import signs


def _on_aer(build, outputs, threads, fuse):
    simulator = AerSimulator(
        method="density_matrix",
        max_parallel_threads=threads,
        fusion_enable=fuse,
        fusion_threshold=1,
    )
    built = {}

    def run(inputs):
        if len(inputs) not in built:
            built[len(inputs)] = build(inputs)
        saved = simulator.run(built[len(inputs)], shots=1).result().data(0)
        laws = np.array([saved[str(index)] for index in range(len(saved))])
        return (laws @ signs(outputs)).reshape(len(inputs), -1)

    return run


def aer_circuit(weights, layers, threads, fuse):
    """``RY(weight x)`` on each qubit, fixed ``layers``, and the upper half read and reset."""
    qubits = layers.num_qubits
    upper = list(range(qubits - qubits // 2, qubits))

    def build(inputs):
        circuit = QuantumCircuit(qubits)
        for time, x in enumerate(inputs):
            for qubit, weight in enumerate(weights):
                circuit.ry(weight * x, qubit)
            circuit.compose(layers, inplace=True, copy=False)
            circuit.save_probabilities(upper, label=str(time))
            circuit.reset(upper)
        return circuit

    return _on_aer(build, len(upper), threads, fuse)


def qulacs_circuit(weights, layers, block):
    """The same, with the fixed gates fused into blocks of up to ``block`` qubits."""
    from qulacs import DensityMatrix, ParametricQuantumCircuit
    from qulacs import QuantumCircuit as Circuit
    from qulacs.circuit import QuantumCircuitOptimizer
    from qulacs.state import partial_trace, tensor_product

    qubits = layers.num_qubits
    upper = list(range(qubits - qubits // 2, qubits))
    encoding, fixed = ParametricQuantumCircuit(qubits), Circuit(qubits)
    for qubit in range(qubits):
        encoding.add_parametric_RY_gate(qubit, 0)
    for step in layers.data:
        places = [layers.find_bit(qubit).index for qubit in step.qubits]
        fixed.add_dense_matrix_gate(places, step.operation.to_matrix())
    QuantumCircuitOptimizer().optimize(fixed, block)
    zeros = DensityMatrix(len(upper))

    def run(inputs):
        rho, found = DensityMatrix(upper[0]), []
        for x in inputs.tolist():
            joint = tensor_product(zeros, rho)
            for qubit, weight in enumerate(weights):
                encoding.set_parameter(qubit, -weight * x)  # Qulacs turns the other way
            encoding.update_quantum_state(joint)
            fixed.update_quantum_state(joint)
            found.append([joint.get_zero_probability(qubit) for qubit in upper])
            rho = partial_trace(joint, upper)
        return 2 * np.array(found) - 1

    return run


def _injected(x):
    amplitudes = np.sqrt([1 - x, x])
    return np.outer(amplitudes, amplitudes)


def aer_ising(unitary, nodes, threads):
    """Qubit 0 is injected, and every Z is read after each of ``nodes`` uses of the unitary."""
    qubits = len(unitary).bit_length() - 1

    def build(inputs):
        circuit, part = QuantumCircuit(qubits), QuantumCircuit(qubits)
        part.unitary(unitary, range(qubits))
        for time, x in enumerate(inputs):
            circuit.reset(0)
            circuit.ry(2 * np.arcsin(np.sqrt(x)), 0)
            for node in range(nodes):
                circuit.compose(part, inplace=True, copy=False)
                circuit.save_probabilities(label=str(time * nodes + node))
        return circuit

    return _on_aer(build, qubits, threads, fuse=False)


def qulacs_ising(unitary, nodes):
    from qulacs import DensityMatrix
    from qulacs.gate import DenseMatrix
    from qulacs.state import partial_trace, tensor_product

    qubits = len(unitary).bit_length() - 1
    gate, fresh = DenseMatrix(list(range(qubits)), unitary), DensityMatrix(1)

    def run(inputs):
        rho, found = DensityMatrix(qubits), []
        for x in inputs:
            fresh.load(_injected(x).astype(complex))
            rho = tensor_product(partial_trace(rho, [0]), fresh)
            for _ in range(nodes):
                gate.update_quantum_state(rho)
                found += [rho.get_zero_probability(qubit) for qubit in range(qubits)]
        return 2 * np.reshape(found, (len(inputs), -1)) - 1

    return run


def numpy_ising(unitary, nodes):
    """The loop that one would write first: two matrix products for each node."""
    size, adjoint = len(unitary), unitary.conj().T.copy()

    def run(inputs):
        rho, laws = np.diag(np.eye(1, size, dtype=complex)[0]), np.empty((len(inputs), nodes, size))
        for time, x in enumerate(inputs):
            rho = np.kron(rho[::2, ::2] + rho[1::2, 1::2], _injected(x))
            for node in range(nodes):
                rho = unitary @ rho @ adjoint
                laws[time, node] = rho.diagonal().real
        return (laws @ signs(size.bit_length() - 1)).reshape(len(inputs), -1)

    return run

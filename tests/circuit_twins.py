"""A full density matrix for any circuit or Hamiltonian, sharing no code with the package."""

from collections import defaultdict

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterVector
from qiskit.quantum_info import DensityMatrix, Kraus, Operator, SparsePauliOp
from scipy.linalg import expm

PROJECTORS = np.diag([1.0, 0.0]), np.diag([0.0, 1.0])
RESET = Kraus([PROJECTORS[0], np.array([[0, 1.0], [0, 0]])])
U = Parameter("u")


def through(circuit, rho):
    """The state after a bound circuit, and the law of its classical bits or else of its qubits."""
    branches = {0: rho}
    for step in circuit.data:
        qubits = [circuit.find_bit(qubit).index for qubit in step.qubits]
        if step.name == "measure":
            bit, split = 1 << circuit.find_bit(step.clbits[0]).index, defaultdict(list)
            for word, state in branches.items():
                for value, projector in enumerate(PROJECTORS):
                    split[word & ~bit | value * bit].append(state.evolve(projector, qubits).data)
            branches = {word: DensityMatrix(sum(states)) for word, states in split.items()}
        elif step.name != "barrier":
            action = RESET if step.name == "reset" else Operator(step.operation)
            branches = {word: state.evolve(action, qubits) for word, state in branches.items()}
    state = DensityMatrix(sum(one.data for one in branches.values()))
    if not circuit.num_clbits:
        return state, state.data.diagonal().real
    law = np.zeros(2**circuit.num_clbits)
    law[list(branches)] = [one.trace().real for one in branches.values()]
    return state, law


def run(step_for, x, window=None, last_for=None, between=None):
    """States and laws after each input. ``step_for`` gives the circuit for one row of inputs."""
    x = np.reshape(x, (len(x), -1))
    start = DensityMatrix.from_label("0" * step_for(x[0]).num_qubits)
    between = between or (lambda state: state)
    states, laws, before = [], [], start
    for time, row in enumerate(x):
        if window is not None:
            before = start
            for earlier in x[max(0, time + 1 - window) : time]:
                before = between(through(step_for(earlier), before)[0])
        state, law = through((last_for or step_for)(row), before)
        states.append(state.data)
        laws.append(law)
        before = between(through(step_for(row), before)[0] if last_for else state)
    return np.array(states), np.array(laws)


def of_circuit(step, inputs):
    return lambda row: step.assign_parameters(dict(zip(inputs, row, strict=True)))


def of_hamiltonian(hamiltonian, time=1.0, drives=(), inject=(), measure=()):
    def step(row):
        circuit = QuantumCircuit(hamiltonian.num_qubits, len(measure))
        for qubit, value in zip(inject, row, strict=False):
            low, high = np.sqrt([1 - value, value])
            circuit.reset(qubit)
            circuit.unitary([[low, -high], [high, low]], qubit)
        driven = (value * drive.to_matrix() for value, drive in zip(row, drives, strict=False))
        circuit.unitary(expm(-1j * time * sum(driven, hamiltonian.to_matrix())), circuit.qubits)
        for bit, qubit in enumerate(measure):
            circuit.measure(qubit, bit)
            circuit.reset(qubit)
        return circuit

    return step


def values(states, observables):
    matrices = [SparsePauliOp(one).to_matrix() for one in observables]
    return np.einsum("tij,kji->tk", states, matrices).real


def random_step(seed, qubits=3, bits=2, columns=1, length=14):
    """Gates of many kinds, with resets and measurements anywhere, and its inputs."""
    rng, inputs = np.random.default_rng(seed), list(ParameterVector("x", columns))
    circuit = QuantumCircuit(qubits, bits)

    def angle():
        x, other, size = rng.choice(inputs), rng.choice(inputs), rng.normal()
        forms = (size * x + 1, np.pi * x, x * other, (x - size).sin(), (x**0.5).arcsin(), size)
        return forms[rng.integers(len(forms))]

    def place(count):
        return rng.permutation(qubits)[:count].tolist()

    gates = {
        **dict.fromkeys(("rx", "ry", "p"), (1, 1)),
        **dict.fromkeys(("h", "sx", "t", "reset"), (0, 1)),
        **dict.fromkeys(("cx", "ecr", "iswap"), (0, 2)),
        **{"u": (3, 1), "rzx": (1, 2), "cry": (1, 2), "rzz": (1, 2), "ccx": (0, 3)},
    }
    kinds = [*inputs, *range(bits), *rng.choice([*gates, *["measure"] * bits], length).tolist()]
    for kind in (kinds[index] for index in rng.permutation(len(kinds))):
        if isinstance(kind, Parameter):
            circuit.ry(2 * kind, place(1))
        elif kind not in gates:
            circuit.measure(place(1), int(rng.integers(bits)) if kind == "measure" else kind)
        elif gates[kind][1] <= qubits:
            angles, size = gates[kind]
            getattr(circuit, kind)(*(angle() for _ in range(angles)), *place(size))
    return circuit, inputs


def half_reset(qubits, seed=0):
    """Angle encoding and two entangling layers; the upper half is measured and reset."""
    rng, kept = np.random.default_rng(seed), qubits - qubits // 2
    circuit = QuantumCircuit(qubits, qubits // 2)
    circuit.ry(np.pi * U, circuit.qubits)
    for layer in range(2):
        for qubit in range(qubits):
            circuit.rx(rng.uniform(0, 3), qubit)
        for qubit in range(layer, qubits - 1, 2):
            circuit.cx(qubit, qubit + 1)
    circuit.measure(range(kept, qubits), circuit.clbits)
    circuit.reset(range(kept, qubits))
    return circuit

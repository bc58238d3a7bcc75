"""A user's circuit and the Ising model, against Aer, Qulacs and a NumPy loop."""

from functools import partial

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.quantum_info import SparsePauliOp
from scipy.linalg import expm

import qrc_qiskit as qrc
from qrc_qiskit.sampling.backends import noisy

from . import general_peers as peers
from .exact import fastest
from .measure import check_agreement, heading, row, timed, timed_with_memory, uniform
from .shots import sampler_seconds

# Qubits: (our steps, the peers' steps). Their cost per step does not depend on the length.
CIRCUIT_LENGTHS = {
    **{4: (200_000, 500), 5: (100_000, 200), 6: (100_000, 60), 7: (30_000, 20), 8: (30_000, 8)},
    **{9: (5000, 4), 10: (3000, 3), 11: (1000, 2), 12: (500, 2)},
}
ISING_LENGTHS = {4: (200_000, 60), 5: (100_000, 60), 6: (50_000, 20), 7: (10_000, 4), 8: (3000, 2)}
NODES, STEPS, SHOTS, WINDOW, BASELINE_STEPS = 10, 2000, 1024, 8, 20


def half_reset(qubits, *, own_weights):
    """The reservoir, each qubit's weight for the input, and the fixed gates that follow."""
    rng, layers = np.random.default_rng(qubits), QuantumCircuit(qubits)
    for _ in range(2):
        for qubit in range(qubits):
            layers.rx(rng.uniform(0, np.pi), qubit)
            layers.rz(rng.uniform(0, np.pi), qubit)
        for qubit in (*range(0, qubits - 1, 2), *range(1, qubits - 1, 2)):
            layers.cx(qubit, qubit + 1)
    weights = (rng.uniform(0, np.pi, qubits) if own_weights else np.full(qubits, np.pi)).tolist()
    x, step, upper = Parameter("x"), QuantumCircuit(qubits, qubits // 2), range(-(qubits // 2), 0)
    for qubit, weight in enumerate(weights):
        step.ry(weight * x, qubit)
    step.compose(layers, inplace=True)
    step.measure(upper, step.clbits)
    step.reset(upper)
    return qrc.CircuitReservoir(step, [x]), weights, layers


def circuits(threads):
    heading(
        "Exact Z's of a circuit with half its qubits measured and reset, microseconds per step",
        *("Input's weights", "n", "Steps", "Ours", "Aer", "Qulacs", "x best", "Our peak MB"),
    )
    for own_weights in (False, True):
        for qubits, (length, short) in CIRCUIT_LENGTHS.items():
            (reservoir, *gates), v = half_reset(qubits, own_weights=own_weights), uniform(length)
            seconds, memory, z = timed_with_memory(partial(qrc.expectations, reservoir, v))
            ours, blocks = seconds / length * 1e6, {2, 3, 4, qubits} if qubits <= 6 else {2, 3, 4}
            aer = [peers.aer_circuit(*gates, threads, fuse) for fuse in (False, True)]
            qulacs = [peers.qulacs_circuit(*gates, block) for block in blocks]
            theirs = [fastest(variants, v[:short], z) for variants in (aer, qulacs)]
            name = "One each" if own_weights else "All pi"
            row(name, qubits, length, ours, *theirs, min(theirs) / ours, memory)


def ising(threads):
    heading(
        f"Exact Z's of the Ising model at {NODES} virtual nodes, microseconds per step",
        *("n", "Steps", "Ours", "Aer", "Qulacs", "NumPy loop", "x best of Aer, Qulacs", "x loop"),
        "Our peak MB",
    )
    for qubits, (length, short) in ISING_LENGTHS.items():
        reservoir, v = qrc.IsingReservoir.random(qubits, seed=0), uniform(length)
        call = partial(qrc.expectations, reservoir, v, fraction=np.arange(1, NODES + 1) / NODES)
        seconds, memory, z = timed_with_memory(call)
        terms = SparsePauliOp.from_list(reservoir.hamiltonian.coefficients({}).items())
        node, ours = expm(-1j * reservoir.time / NODES * terms.to_matrix()), seconds / length * 1e6
        runs = peers.aer_ising(node, NODES, threads), peers.qulacs_ising(node, NODES)
        runs[0](v[:short])  # builds Aer's circuit, which is not timed
        aer, qulacs, loop = (
            fastest([run], v[:short], z.reshape(length, -1))
            for run in (*runs, peers.numpy_ising(node, NODES))
        )
        row(qubits, length, ours, aer, qulacs, loop, min(aer, qulacs) / ours, loop / ours, memory)


def _baseline(reservoir, v, is_noisy, method, threads):
    circuit = qrc.to_circuit(reservoir, v[:WINDOW], bind=False)
    # A reset alone does to the state what a measurement and a reset do, and lets Aer's density
    # matrix serve all the shots from one pass.
    circuit.data = [
        one for one in circuit.data if one.name != "measure" or one.clbits[0] in circuit.cregs[-1]
    ]
    angles = np.lib.stride_tricks.sliding_window_view(v, WINDOW)
    count = BASELINE_STEPS * (10 if method == "density_matrix" else 1)
    timing = {"method": method, "count": count, "budget": 1}
    return sampler_seconds(reservoir, circuit, angles, is_noisy, threads, **timing)


def circuit_shots(threads):
    heading(
        f"Shots of a 5-qubit circuit: window {WINDOW}, {SHOTS} shots, {STEPS} steps, in seconds",
        *("Backend", "Tiles", "Ours", "Aer's sampler, statevector", "Ratio"),
        *("Aer's sampler, density matrix", "Ratio"),
    )
    reservoir, v = half_reset(5, own_weights=True)[0], uniform(STEPS)
    for backend, tilings in (("aer", [None]), ("fake_boston", [1, None])):
        baselines = [
            _baseline(reservoir, v, backend != "aer", method, threads)
            for method in ("statevector", "density_matrix")
        ]
        for tiles in tilings:

            def call(backend=backend, tiles=tiles):
                noisy._fake.cache_clear()  # loading the device counts too
                return qrc.sample(reservoir, v, SHOTS, backend, WINDOW, seed=0, tiles=tiles)

            (seconds, samples), cells = timed(call), []
            for per_step, z in baselines:
                if samples.tiles == 1:
                    check_agreement(samples.z[WINDOW - 1 :][: len(z)], z, 5 * (2 / SHOTS) ** 0.5)
                cells += [per_step * STEPS, per_step * STEPS / seconds]
            row(backend, samples.tiles, seconds, *cells)

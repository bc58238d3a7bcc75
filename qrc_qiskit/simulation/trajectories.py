"""Literal circuits on Aer, shot by shot."""

import math

import numpy as np
from qiskit import QuantumCircuit
from qiskit_aer import AerSimulator

from ..errors import InputError
from .noise import Noise

MAX_STATEVECTOR_WIDTH = 28
_MAX_MPS_BYTES = 4e9


def trajectory_method(circuit: QuantumCircuit) -> str:
    """Aer's cheaper method for this circuit, or an error if neither can be sure to hold it."""
    width = circuit.num_qubits
    # Each gate across a cut can double its bond dimension; an exchange is two such gates.
    crossings = np.zeros(width + 1, dtype=int)
    steps = [(circuit, step) for step in circuit.data]
    for owner, step in steps:
        if step.name == "if_else":
            steps += [(body, inner) for body in step.operation.blocks for inner in body.data]
        elif len(step.qubits) == 2 and step.name != "barrier":
            known = owner if not set(step.qubits) <= set(circuit.qubits) else circuit
            low, high = sorted(known.find_bit(qubit).index for qubit in step.qubits)
            crossings[low + 1 : high + 1] += 1
    cuts = np.arange(width + 1)
    bonds = 2.0 ** np.minimum(crossings, np.minimum(cuts, width - cuts))
    mps_bytes = 32 * float(bonds[:-1] @ bonds[1:])
    if width <= MAX_STATEVECTOR_WIDTH and 2.0**width <= 50 * bonds.max() ** 3 + 2**14:
        return "statevector"
    if mps_bytes <= _MAX_MPS_BYTES:
        return "matrix_product_state"
    raise InputError(
        f"no simulator holds this circuit of {width} qubits: the limit is {MAX_STATEVECTOR_WIDTH} "
        f"for a statevector, and a matrix product state could need 10^{math.log10(mps_bytes):.0f} "
        'bytes. Use fewer qubits, a shorter window, or the noiseless topology "chain"'
    )


def run_shots(
    circuit: QuantumCircuit, method: str, noise: Noise, shots: int, rng: np.random.Generator
) -> np.ndarray:
    """The bits of register ``z`` of a bound circuit, ``(shots, bits)``.

    Aer seeds shot i with ``seed + i`` and puts the bindings of one call 2113 apart, so that shots
    repeat across bindings and across nearby seeds. Each call here has one binding and a seed drawn
    from 62 bits.
    """
    placed = noise.with_reset_error(circuit)
    if noise.qubits != tuple(range(len(noise.qubits))):
        spare = range(max(noise.qubits) + 1, max(noise.qubits) + 1 + circuit.num_qubits)
        places = [*noise.qubits, *spare][: circuit.num_qubits]
        wide = QuantumCircuit(max(places) + 1)
        for register in circuit.cregs:
            wide.add_register(register)
        placed = wide.compose(placed, places)
    simulator = AerSimulator(method=method, noise_model=noise.model)
    result = simulator.run(placed, shots=shots, seed_simulator=int(rng.integers(2**62))).result()
    if not result.success:
        raise InputError(f"Aer could not run the circuit: {result.status}")
    register = next(register for register in circuit.cregs if register.name == "z")
    places = [circuit.find_bit(bit).index for bit in register]
    counts = result.data(0)["counts"]
    words = [int(word, 16) for word in sorted(counts)]
    bits = np.array([[word >> place & 1 for place in places] for word in words], dtype=np.uint8)
    return rng.permutation(np.repeat(bits, [counts[word] for word in sorted(counts)], axis=0))

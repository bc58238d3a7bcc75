"""Literal circuits on Aer, shot by shot."""

import math
from collections import Counter

import numpy as np
from qiskit import QuantumCircuit
from qiskit_aer import AerSimulator

from .._progress import track
from ..errors import InputError, LimitError
from .noise import Noise

MAX_STATEVECTOR_WIDTH = 28
_MAX_MPS_BYTES = 4e9
_BATCH_SECONDS = 5.0
_USUAL_MPS_GATE_SECONDS = 1e-3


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
    raise LimitError(
        f"no simulator holds this circuit of {width} qubits: the limit is {MAX_STATEVECTOR_WIDTH} "
        f"for a statevector, and a matrix product state could need 10^{math.log10(mps_bytes):.0f} "
        'bytes. Use fewer qubits, a shorter window, or the noiseless topology "chain"'
    )


def statevector_seconds(circuit: QuantumCircuit) -> float:
    """What one shot takes on the reference machine."""
    return len(circuit.data) * (6e-7 + 5e-9 * 2.0**circuit.num_qubits)


def _batch_size(circuit: QuantumCircuit, method: str, shots: int) -> int:
    """Aer stops every other thread while it runs, so no progress shows until a call returns."""
    if method == "density_matrix":
        return shots  # one state serves them all
    seconds = len(circuit.data) * _USUAL_MPS_GATE_SECONDS
    if method == "statevector":
        seconds = statevector_seconds(circuit)
    return math.ceil(_BATCH_SECONDS / seconds)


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
    seed, batch = int(rng.integers(2**62)), _batch_size(circuit, method, shots)
    counts: Counter[str] = Counter()
    for first in track(range(0, shots, batch), "Running batches of shots"):
        size = min(batch, shots - first)
        result = simulator.run(placed, shots=size, seed_simulator=seed + first).result()
        if not result.success:
            raise InputError(f"Aer could not run the circuit: {result.status}")
        counts.update(result.data(0)["counts"])
    register = next(register for register in circuit.cregs if register.name == "z")
    places = [circuit.find_bit(bit).index for bit in register]
    words = [int(word, 16) for word in sorted(counts)]
    bits = np.array([[word >> place & 1 for place in places] for word in words], dtype=np.uint8)
    return rng.permutation(np.repeat(bits, [counts[word] for word in sorted(counts)], axis=0))

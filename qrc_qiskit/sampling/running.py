"""Shots of any small circuits, through the same backends, budget and store as a reservoir's."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from qiskit import QuantumCircuit, qasm3, transpile
from qiskit.quantum_info import DensityMatrix

from .. import hardware, synthesis
from ..simulation import Noise, bit_table, run_shots
from .backends import Backend, resolve_backend

_BINDINGS = 20  # per circuit, on average: the last of each is only part used


def run_circuits(
    circuits: Sequence[QuantumCircuit],
    shots: Sequence[int],
    backend: Any = "aer",
    seed: int = 0,
    budget: float | None = None,
) -> list[np.ndarray]:
    """Measure every qubit after each circuit of gates and resets: ``(shots, qubits)`` bits."""
    backend, rng, width = (
        resolve_backend(backend),
        np.random.default_rng(seed),
        circuits[0].num_qubits,
    )
    if not backend.runs_gates:
        laws = [DensityMatrix(circuit).probabilities().clip(0) for circuit in circuits]
        draws = zip(laws, shots, strict=True)
        return [
            bit_table(width)[rng.choice(len(law), count, p=law / law.sum())] for law, count in draws
        ]

    plain = transpile(
        list(circuits),
        basis_gates=["u", "cx"],
        optimization_level=1,
        seed_transpiler=0,
        num_processes=1,
    )
    empty = QuantumCircuit(width, width)
    parts = synthesis.Parts(
        empty, None, tuple(map(empty.compose, plain)), None, tuple(range(width))
    )
    if backend.provider is not None:
        question = list(map(qasm3.dumps, plain)), list(shots), seed
        key = hardware.request_key(backend.provider, question, lambda: backend.device.to_dict())
        request = hardware.Request(key, backend.provider, partial(_workload, parts, shots, backend))
        backend.give_budget(budget)
        hardware.send_all([request], budget)
        hardware.wait_for([request])
        results = zip(request.results(), shots, strict=True)
        return [
            rng.permutation(bits.reshape(-1, width))[:count].view(np.uint8)
            for bits, count in results
        ]

    noise = Noise.none(width)
    if backend.is_noisy:
        (tile,) = synthesis.compile_tiles(parts, backend.device, 1)
        parts, noise = tile.parts, Noise.of_tile(tile, backend.model)
    whole = (
        synthesis.static_circuit([(parts, range(width))], (index,)) for index in range(len(shots))
    )
    return [
        run_shots(one, "density_matrix", noise, count, rng)
        for one, count in zip(whole, shots, strict=True)
    ]


def _workload(
    parts: synthesis.Parts, shots: Sequence[int], backend: Backend, stored: dict[str, Any] | None
) -> hardware.Workload:
    device = backend.device if stored is None else synthesis.Device.from_dict(stored)
    (tile,) = synthesis.compile_tiles(parts, device, 1)
    placed, size = (
        [tile.for_hardware()],
        int(np.clip(sum(shots) // (_BINDINGS * len(shots)), 1, 100_000)),
    )
    programs = [
        hardware.repeated(
            synthesis.static_circuit(placed, (index,), device.target.num_qubits), -(-count // size)
        )
        for index, count in enumerate(shots)
    ]
    record = {"qubits": [tile.qubits], "calibration": device.to_dict()}
    return hardware.Workload(programs, size, device.target, device.rep_delay, record)

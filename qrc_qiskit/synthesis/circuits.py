"""Whole circuits: static ones for devices, and the RRR's form with coins and feed-forward."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import ParameterVector

from ..reservoirs import input_angles
from .parts import Parts

Tile = tuple[Parts, Sequence[int]]


def static_circuit(
    tiles: Sequence[Tile], branches: Sequence[int], width: int | None = None
) -> QuantumCircuit:
    """Copies of a reservoir side by side, each taking one step per entry of ``branches``.

    The parameters are the ``used_angles`` of each step, tile after tile. Register ``z`` holds the
    outputs in that order too.
    """
    first, size = tiles[0][0], len(tiles[0][0].final)
    mid = ClassicalRegister(len(tiles) * first.width, "mid")
    z = ClassicalRegister(len(tiles) * size, "z")
    circuit = QuantumCircuit(QuantumRegister(width or first.width, "q"), mid, z)
    used = [parts.used_angles(len(branches)) for parts, _ in tiles]
    thetas = iter(ParameterVector("theta", int(np.sum(used))))
    for index, (parts, qubits) in enumerate(tiles):
        outputs = z[index * size : (index + 1) * size]
        bits = mid[index * parts.width : (index + 1) * parts.width] + outputs
        pieces = [parts.prepare]
        for step, branch in enumerate(branches):
            own = {angle: next(thetas) for angle in compress(parts.angles, used[index][step])}
            for piece in parts.step(branch, is_last=step == len(branches) - 1):
                pieces.append(
                    piece.assign_parameters(own, strict=False) if piece.parameters else piece
                )
        for piece in pieces if parts.turn is None else [*pieces, parts.turn]:
            circuit.compose(piece, qubits, bits[: piece.num_clbits], inplace=True, copy=False)
        for qubit, bit in zip(parts.final, outputs, strict=True):
            if qubit is not None:
                circuit.measure(qubits[qubit], bit)
    return circuit


def coin_circuit(parts: Parts, alpha: float, length: int) -> QuantumCircuit:
    """An RRR of ``length`` steps in one circuit. An extra qubit is tossed and steers each step."""
    qubits, coin = QuantumRegister(parts.width, "q"), QuantumRegister(1, "coin")
    mid, toss = ClassicalRegister(parts.width, "mid"), ClassicalRegister(1, "toss")
    z = ClassicalRegister(len(parts.measured), "z")
    circuit = QuantumCircuit(qubits, coin, mid, toss, z)

    def add(piece: QuantumCircuit) -> None:
        # Inside a branch, compose fails on a piece that leaves one of its bits unused.
        for step in piece.data:
            places = (
                [piece.find_bit(bit).index for bit in bits] for bits in (step.qubits, step.clbits)
            )
            circuit.append(step.operation, *places)

    def if_heads(angle: Any) -> Any:
        circuit.reset(coin)
        circuit.ry(angle, coin)
        circuit.measure(coin, toss)
        return circuit.if_test((toss[0], 0))

    add(parts.prepare)
    for step, angle in enumerate(ParameterVector("theta", length), start=1):
        if parts.inject is None:
            with if_heads(angle) as otherwise:
                add(parts.branches[0])
            with otherwise:
                add(parts.branches[1])
        else:
            add(parts.inject.assign_parameters([angle]))
            add(parts.last if parts.last is not None and step == length else parts.branches[0])
        with if_heads(float(input_angles(np.array(alpha)))):
            circuit.reset(parts.measured)
            add(parts.prepare)
    if parts.turn is not None:
        add(parts.turn)
    circuit.measure(parts.measured, z)
    return circuit


def calibration_circuit(tiles: Sequence[Tile], bit: int, width: int) -> QuantumCircuit:
    """Prepare ``bit`` on every qubit that gives an output, and read it into register ``z``."""
    qubits = [tile[qubit] for parts, tile in tiles for qubit in parts.measured]
    z = ClassicalRegister(len(qubits), "z")
    circuit = QuantumCircuit(QuantumRegister(width, "q"), z)
    if bit:
        circuit.x(list(dict.fromkeys(qubits)))  # one qubit may give several outputs
    circuit.measure(qubits, z)
    return circuit

"""Whole circuits: static ones for devices, and the RRR's form with coins and feed-forward."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import ParameterVector

from .parts import Parts, input_angles

Tile = tuple[Parts, Sequence[int]]


def static_circuit(
    tiles: Sequence[Tile], branches: Sequence[int], width: int | None = None
) -> QuantumCircuit:
    """Copies of a reservoir side by side, each taking one step per entry of ``branches``.

    Parameter ``tile * len(branches) + step`` is the angle of that input. Register ``z`` holds the
    final bits, tile after tile.
    """
    first = tiles[0][0]
    mid = ClassicalRegister(len(tiles) * first.width, "mid")
    z = ClassicalRegister(len(tiles) * len(first.measured), "z")
    circuit = QuantumCircuit(QuantumRegister(width or first.width, "q"), mid, z)
    angles = iter(ParameterVector("theta", len(tiles) * len(branches)))
    bits = iter(z)
    for index, (parts, qubits) in enumerate(tiles):
        scratch = mid[index * parts.width : (index + 1) * parts.width]
        pieces = [parts.prepare]
        for step, branch in enumerate(branches, start=1):
            if parts.inject is not None:
                pieces.append(parts.inject.assign_parameters([next(angles)]))
            shortened = parts.last is not None and step == len(branches)
            pieces.append(parts.last if shortened else parts.branches[branch])
        for piece in pieces:
            circuit.compose(piece, qubits, scratch, inplace=True, copy=False)
        for qubit in parts.measured:
            circuit.measure(qubits[qubit], next(bits))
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
    circuit.measure(parts.measured, z)
    return circuit


def calibration_circuit(tiles: Sequence[Tile], bit: int, width: int) -> QuantumCircuit:
    """Prepare ``bit`` on every reservoir qubit and read it into register ``z``."""
    qubits = [tile[qubit] for parts, tile in tiles for qubit in parts.measured]
    z = ClassicalRegister(len(qubits), "z")
    circuit = QuantumCircuit(QuantumRegister(width, "q"), z)
    if bit:
        circuit.x(qubits)
    circuit.measure(qubits, z)
    return circuit

"""A reservoir without noise, on Kraus operators."""

import math
from collections.abc import Sequence

import numpy as np

from ...reservoirs import Reading, Reservoir, Step, light_cone, unrecorded
from .engine import GeneralEngine, Space
from .kraus import KrausMap, KrausReading, KrausStepAndReading

MAX_WIDTH = 24
MAX_AMPLITUDES = 2**MAX_WIDTH  # in the Kraus operators of a step together
MAX_EXACT_QUBITS = 12  # whose Hamiltonian is diagonalised


def memory_qubits(step: Step) -> tuple[int, ...]:
    """Those whose state one step hands to the next: the step neither begins nor ends by a reset."""
    operations = [one for one in step.operations if one.name != "barrier"]
    last = {qubit: one.name for one in operations for qubit in one.qubits}
    first = {qubit: one.name for one in reversed(operations) for qubit in one.qubits}
    return tuple(q for q in step.qubits if "reset" not in (first.get(q), last.get(q)))


def state_map(reservoir: Reservoir, *, whole: bool = False) -> KrausMap:
    """One step, as far as the state that it hands on or, if ``whole``, that of all the qubits."""
    step = reservoir.step()
    memory = memory_qubits(step)
    kept = step.qubits if whole else memory
    operations = light_cone(unrecorded(step.operations), kept)
    return KrausMap(operations, memory, kept, len(reservoir.angle_names))


def reading_map(reservoir: Reservoir, reading: Reading) -> KrausReading:
    """The step that is read, as far as the probabilities of its outcomes."""
    memory, (fraction, basis) = memory_qubits(step := reservoir.step()), reading
    step = step if fraction == 1 else reservoir.shortened(fraction).step()
    operations, final = step.as_last(basis)
    operations = step.opening + operations + step.turn(basis)
    needed = light_cone(operations, [qubit for qubit in final if qubit is not None])
    return KrausReading(needed, memory, final, len(reservoir.angle_names))


def joint_map(reservoir: Reservoir, readings: Sequence[Reading]) -> KrausMap | None:
    """The step with its reading, if all that is read is what the step measures anyway."""
    step = reservoir.step()
    memory, operations = memory_qubits(step), step.operations
    outputs = {one.values for one in operations if one.name == "measure" and one.values}
    if not outputs or list(readings) != [Reading()]:
        return None
    needed = light_cone(operations, memory)
    joint = KrausStepAndReading(needed, memory, len(outputs), len(reservoir.angle_names))
    return joint if math.prod(joint.isometry.shape) <= MAX_AMPLITUDES else None


def kraus_engine(reservoir: Reservoir, readings: Sequence[Reading]) -> GeneralEngine:
    """The engine for a reservoir with one branch."""
    reservoir = reservoir.for_basis("Z")
    step, maps = state_map(reservoir), [reading_map(reservoir, one) for one in readings]
    side = step.isometry.shape[2]
    qubits, diagonal = side.bit_length() - 1, np.eye(side).ravel()
    start = np.eye(1, side**2)[0]
    if reservoir.is_affine:
        sigma = reservoir.sigma.density_matrix()
        start = (sigma.real + sigma.imag).ravel()

    def bit_strings(outcomes: np.ndarray) -> np.ndarray:
        return (np.arange(side**2)[:, None] == outcomes * (side + 1)).astype(float)

    idle_laws = []
    for _, basis in readings if reservoir.alpha else []:
        own = reservoir.step()
        turned = KrausReading(own.turn(basis), own.qubits, own.qubits, 0)
        idle_laws.append(turned(start[:, None], np.empty((1, 0)))[:, 0])
    space = Space(start, diagonal, diagonal, bit_strings, qubits)
    joint = joint_map(reservoir, readings)
    return GeneralEngine(
        "kraus", space, step, maps, reservoir.angles, reservoir.alpha, idle_laws, joint
    )

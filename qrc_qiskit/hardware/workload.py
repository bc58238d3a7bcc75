"""Circuits to run on a device: their checks, their cost, and their division into jobs."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.transpiler import Target

from ..errors import InputError

FORMULA_JOB_SECONDS = 2.0
# Executions and instructions are IBM's limits. The payload stays under its 64 MB; results have a
# limit that IBM does not publish.
LIMITS = {"executions": 10_000_000, "instructions": 26_800_000, "payload": 50e6, "result": 50e6}
MAX_JOB_SECONDS = 10_800
_GATE_LIMITS = {"cz": 5_000_000, "ecr": 5_000_000, "sx": 20_000_000, "rz": 30_000_000}
_INSTRUCTIONS = {"rz": 1, "delay": 1, "sx": 2, "x": 2, "measure": 10, "reset": 17, "barrier": 0}
_BYTES_PER_ANGLE, _BYTES_PER_GATE = 11, 30


class Program(NamedTuple):
    """A circuit in the device's gates with a register ``z``, and one row of values per binding."""

    circuit: QuantumCircuit
    values: np.ndarray


def repeated(circuit: QuantumCircuit, bindings: int) -> Program:
    """Run a circuit that has no parameters many times: a job has a single shot count."""
    measured = next(step.qubits[0] for step in reversed(circuit.data) if step.name == "measure")
    # A Z rotation of a measured qubit takes no time and changes nothing.
    varied = circuit.copy()
    varied.rz(Parameter("repeat"), measured)
    return Program(varied, np.zeros((bindings, 1)))


def shot_length(circuit: QuantumCircuit, target: Target) -> float:
    """One shot's length in seconds; 0 on a target without timings."""
    timed = any(entry and entry.duration for entry in target["measure"].values())
    return circuit.estimate_duration(target) if timed else 0.0


@dataclass(frozen=True)
class Portion:
    """One job: ``(program, first binding, end binding)`` slices, and its time by IBM's formula."""

    slices: list[tuple[int, int, int]]
    seconds: float


@dataclass(frozen=True)
class Workload:
    """Programs at one shot count. ``record`` and ``arrays`` are stored for whoever decodes them.

    ``rep_delay`` is the pause between shots in seconds, and ``is_default_delay`` says whether the
    device takes it without being told.
    """

    programs: list[Program]
    shots: int
    target: Target
    rep_delay: float
    record: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    is_default_delay: bool = True

    def chunks(self) -> list[Portion]:
        """Check every program, and fill jobs in order, up to the service's limits."""
        limits = np.array([*LIMITS.values(), MAX_JOB_SECONDS / 2])
        chunks: list[Portion] = []
        slices: list[tuple[int, int, int]] = []
        used = np.zeros(len(limits))
        for index, program in enumerate(self.programs):
            fixed, each = self._demands(program)
            done = 0
            while done < len(program.values):
                room = (limits - used - fixed)[each > 0] / each[each > 0]
                count = min(len(program.values) - done, math.floor(room.min()))
                if count > 0 and (used + fixed <= limits).all():
                    slices.append((index, done, done := done + count))
                    used += fixed + count * each
                elif slices:
                    chunks.append(Portion(slices, FORMULA_JOB_SECONDS + used[-1]))
                    slices, used = [], np.zeros(len(limits))
                else:
                    name = [*LIMITS, "running time"][int(((fixed + each) / limits).argmax())]
                    raise InputError(
                        f"one circuit at {self.shots:,} shots is over a job's limit on {name}; "
                        "use fewer shots or a shorter window"
                    )
        return [*chunks, Portion(slices, FORMULA_JOB_SECONDS + used[-1])]

    def _demands(self, program: Program) -> tuple[np.ndarray, np.ndarray]:
        """What a program takes of each limit: once per job, and for each binding."""
        circuit = program.circuit
        instructions = _check(program, self.target)
        fixed = [0, instructions, _BYTES_PER_GATE * len(circuit.data), 0, 0]
        each = [
            self.shots,
            0,
            _BYTES_PER_ANGLE * circuit.num_parameters,
            self.shots * circuit.num_clbits / 8,
            self.shots * (self.rep_delay + shot_length(circuit, self.target)),
        ]
        return np.array(fixed, dtype=float), np.array(each, dtype=float)


def _check(program: Program, target: Target) -> int:
    """Refuse what the device would refuse after queueing. Returns the busiest qubit's load."""
    circuit, values = program
    if values.ndim != 2 or values.shape[1] != circuit.num_parameters or not values.size:
        raise InputError(
            f"a circuit has {circuit.num_parameters} parameters, and values of shape {values.shape}"
        )
    if not np.isfinite(values).all():
        raise InputError("parameter values must be finite")
    if not any(register.name == "z" for register in circuit.cregs):
        raise InputError('a circuit needs a classical register named "z" for its results')
    index = {qubit: place for place, qubit in enumerate(circuit.qubits)}
    load: Counter[int] = Counter()
    for (name, qubits), count in Counter((step.name, step.qubits) for step in circuit.data).items():
        places = tuple(index[qubit] for qubit in qubits)
        if name != "barrier" and not target.instruction_supported(name, places):
            raise InputError(f"the device has no {name} on qubits {places}; transpile for it first")
        for place in places:
            load[place] += count * _INSTRUCTIONS.get(name.removesuffix("_2"), 5)
    for name, count in circuit.count_ops().items():
        if count > _GATE_LIMITS.get(name, math.inf):
            raise InputError(f"a circuit has {count:,} {name} gates, over {_GATE_LIMITS[name]:,}")
    return 50 + max(load.values())

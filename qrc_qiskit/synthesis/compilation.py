"""One step, transpiled and scheduled for a tile. Longer circuits repeat it."""

from dataclasses import dataclass, replace
from functools import cached_property

from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction
from qiskit.circuit.library import XGate
from qiskit.transpiler import PassManager, Target, TranspilerError, generate_preset_pass_manager
from qiskit.transpiler.passes import ALAPScheduleAnalysis, PadDelay, PadDynamicalDecoupling
from qiskit.transpiler.passes.routing.algorithms import ApproximateTokenSwapper

from ..errors import InputError
from .circuits import Tile
from .device import FASTER, Device
from .parts import Parts, output_of
from .placement import place


@dataclass(frozen=True, eq=False)
class CompiledTile:
    """Parts in the device's gates, on qubits renumbered from 0, with every wait as a delay."""

    parts: Parts
    qubits: tuple[int, ...]
    device: Device
    target: Target
    decoupled: bool

    def for_hardware(self) -> Tile:
        """The form to submit, with the faster mid-circuit instructions that Aer cannot run."""
        return self.parts.map(self._submittable), self.qubits

    def _submittable(self, piece: QuantumCircuit) -> QuantumCircuit:
        result = piece.copy_empty_like()
        for step in piece.data:
            if step.name in FASTER and output_of(piece, step) is None:
                qubit = self.qubits[piece.find_bit(step.qubits[0]).index]
                name = self.device.mid_circuit_name(step.name, qubit)
                step = step.replace(operation=self.device.target.operation_from_name(name))
            if step.name != "delay" or self.decoupled:  # the device pads plain waits itself
                result.append(step)
        return result

    @cached_property
    def step_cost(self) -> dict[str, int]:
        """The count and the depth of two-qubit gates in one step (the costlier of T0 and T1)."""

        def entangling(step: CircuitInstruction) -> bool:
            return len(step.qubits) == 2 and step.name != "barrier"

        return {
            "cz_per_step": max(branch.size(entangling) for branch in self.parts.branches),
            "cz_depth_per_step": max(branch.depth(entangling) for branch in self.parts.branches),
        }


def compile_tiles(
    parts: Parts, device: Device, count: int | None, *, decoupling: bool = False
) -> list[CompiledTile]:
    """Place ``count`` copies of the parts, or as many as fit well, and compile each."""
    require_support(parts, device)
    basis = device.compiled_for or device
    places = place(parts, basis.target, count, device.name)
    tiles = [_compile(parts, basis, qubits, decoupling) for qubits in places]
    if basis is device:
        return tiles
    return [
        replace(tile, device=device, target=device.restricted(tile.qubits, mid_circuit=True))
        for tile in tiles
    ]


def require_support(parts: Parts, device: Device) -> None:
    """Refuse a device that is too small, or cannot reset."""
    if parts.width > (size := device.target.num_qubits):
        raise InputError(f"the reservoir needs {parts.width} qubits; {device.name} has {size}")
    needs_reset = any("reset" in piece.count_ops() for piece in parts.circuits())
    if needs_reset and "reset" not in device.target:
        raise InputError(
            f"{device.name} has no reset instruction, which the reservoir needs at every step; "
            "choose a device that has one, such as a Heron"
        )


def _compile(
    parts: Parts, device: Device, qubits: tuple[int, ...], decoupling: bool
) -> CompiledTile:
    target = device.restricted(qubits, mid_circuit=True)
    # Higher levels drop small rotations, and the parameter of an rz before a measurement.
    translate = generate_preset_pass_manager(
        1,
        target=target,
        initial_layout=list(range(len(qubits))),
        seed_transpiler=0,
        qubits_initially_zero=False,
    )
    measure = next(iter(target["measure"].values()))
    timed = target.dt is not None and measure is not None and measure.duration is not None
    if decoupling and not timed:
        raise InputError(f"dynamical decoupling needs gate durations, which {device.name} lacks")

    def finish(piece: QuantumCircuit, *, echo: bool = False) -> QuantumCircuit:
        if piece.data and timed:
            pad = (
                PadDynamicalDecoupling(
                    target=target, dd_sequence=[XGate(), XGate()], skip_reset_qubits=False
                )
                if echo
                else PadDelay(target=target)
            )
            piece = _bare(PassManager([ALAPScheduleAnalysis(target=target), pad]).run(piece))
        piece.barrier()
        return piece

    try:
        native = parts.map(lambda piece: _in_place(piece, translate, target))
    except TranspilerError as error:
        raise InputError(f"the reservoir cannot be compiled for {device.name}: {error}") from error
    scheduled = native.map(lambda piece: finish(piece, echo=decoupling and is_echoed(piece)))
    return CompiledTile(scheduled, qubits, device, target, decoupling)


def is_echoed(piece: QuantumCircuit) -> bool:
    """Whether decoupling applies: only the wait for a reset repays the echo pulses' own error."""
    return "reset" in piece.count_ops()


def _in_place(piece: QuantumCircuit, translate: PassManager, target: Target) -> QuantumCircuit:
    """Transpile, then undo any routing, so that pieces can follow one another."""
    routed = translate.run(piece)
    ended = routed.layout.routing_permutation() if routed.layout else []
    result = _bare(routed)
    if ended != sorted(ended):
        graph = target.build_coupling_map().graph.to_undirected(multigraph=False)
        homes = {place: home for home, place in enumerate(ended)}
        for first, second in ApproximateTokenSwapper(graph, seed=0).map(homes):
            result.swap(first, second)
        result = _bare(translate.run(result))
    return result


def _bare(circuit: QuantumCircuit) -> QuantumCircuit:
    """A copy without the layout and the schedule that the transpiler attaches."""
    return QuantumCircuit(circuit.num_qubits, circuit.num_clbits).compose(circuit)

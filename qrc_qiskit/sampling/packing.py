"""Packing the shots of a series into tiled circuits, and unpacking the results.

A job has one shot count. A slot is that many shots of one tile in one binding. Slots are dealt to
the tiles in turn, so that each step gets its share of each, and every tile works through its slots
in an order of its own, so that drift falls on all steps alike.
"""

from dataclasses import replace

import numpy as np

from .._checks import require_memory
from ..hardware import BINDING_SECONDS, Program, Workload, repeated
from ..simulation import Series
from ..synthesis import calibration_circuit, static_circuit
from .branches import Branches, mixture
from .compiled import Compiled
from .samples import CALIBRATION_SHOTS, Samples

_MAX_SLOT_SHOTS = 100_000
_TYPICAL_CIRCUIT_SECONDS = 40e-6


def _slot_shots(counts: dict[Branches, np.ndarray], shots: int, tiles: int, delay: float) -> int:
    """The shot count that wastes the least on part-filled slots and on loading bindings."""
    rounds = -(-shots // (tiles * _MAX_SLOT_SHOTS))
    largest = -(-shots // (tiles * rounds))
    if all(np.isin(row_counts, (0, shots)).all() for row_counts in counts.values()):
        return largest
    sizes, numbers = np.unique(np.concatenate(list(counts.values())), return_counts=True)
    options = np.unique(np.geomspace(1, largest, 40).round().astype(int))
    slots = -(-sizes // options[:, None]) @ numbers
    seconds = options * (delay + _TYPICAL_CIRCUIT_SECONDS) + BINDING_SECONDS
    return int(options[(slots * seconds).argmin()])


def _deal(slots: np.ndarray, tiles: int, rng: np.random.Generator) -> np.ndarray:
    """Arrange ``(slots, shots)`` owners as ``(bindings, tiles, shots)``; -1 marks a spare shot."""
    dealt = np.pad(slots, ((0, -len(slots) % tiles), (0, 0)), constant_values=-1)
    dealt = dealt.reshape(-1, tiles, slots.shape[1])[:, rng.permutation(tiles)]
    order = rng.permuted(np.tile(np.arange(len(dealt))[:, None], tiles), axis=0)
    return dealt[order, np.arange(tiles)]


def _own_slots(counts: np.ndarray, size: int, spread: int, rng: np.random.Generator) -> np.ndarray:
    """Slots that each serve one step, whose inputs they are bound to; ``spread`` at least."""
    steps = rng.permutation(np.flatnonzero(counts)).astype(np.int32)
    needed = np.maximum(-(-counts[steps] // size), spread)
    position = np.arange(needed.sum()) - (needed.cumsum() - needed).repeat(needed)
    each, spare = (part.repeat(needed) for part in np.divmod(counts[steps], needed))
    turn = (position + rng.integers(needed).repeat(needed)) % needed.repeat(needed)
    used = np.arange(size) < (each + (turn < spare))[:, None]
    return np.where(used, steps.repeat(needed)[:, None], np.int32(-1))


def _shared_slots(counts: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Slots of a circuit without inputs, whose shots can serve any step."""
    owners = rng.permutation(np.arange(len(counts), dtype=np.int32).repeat(counts))
    return np.pad(owners, (0, -len(owners) % size), constant_values=-1).reshape(-1, size)


def pack(compiled: Compiled, series: Series, shots: int, rng: np.random.Generator) -> Workload:
    """The workload that gives each row of a series so many shots."""
    reservoir, tiles, options = compiled.reservoir, compiled.tiles, compiled.options
    inputs, rows, _ = series
    require_memory("these shots", (24 + 4 * compiled.bits) * len(rows) * shots)
    device, placed = tiles[0].device, [tile.for_hardware() for tile in tiles]
    width, angles = device.target.num_qubits, reservoir.angles(inputs)
    counts = dict(mixture(reservoir, series, np.full(len(rows), shots), rng.binomial))
    used = {key: np.array([tile.parts.used_angles(len(key)) for tile in tiles]) for key in counts}
    bound = {key: n for key, n in counts.items() if used[key].any()}
    delay = device.checked_rep_delay(options.rep_delay)
    size = _slot_shots(bound or {(): np.array([shots])}, shots, len(tiles), delay)

    spread = 1 if reservoir.alpha else min(shots, len(tiles))
    programs, owners = [], {}
    keys = list(counts)
    for index, branches in enumerate(keys[place] for place in rng.permutation(len(keys))):
        if branches in bound:
            slots = _own_slots(counts[branches], size, spread, rng)
        else:
            slots = _shared_slots(counts[branches], size, rng)
        owners[f"owners-{index}"] = dealt = _deal(slots, len(tiles), rng)
        circuit = static_circuit(placed, branches, width)
        circuit.metadata = {"branches": list(branches)}
        if branches in bound:
            ends = rows[dealt[:, :, 0]]  # a spare slot repeats the last step
            values = angles[ends[..., None] + np.arange(1 - len(branches), 1)]
            programs.append(Program(circuit, values[:, used[branches]]))
        else:
            programs.append(repeated(circuit, len(dealt)))
    for bit in (0, 1) if options.mitigation else ():
        circuit = calibration_circuit(placed, bit, width)
        circuit.metadata = {"prepared": bit}
        programs.append(repeated(circuit, -(-CALIBRATION_SHOTS // size)))
    record = {
        "steps": len(rows),
        "qubits": [tile.qubits for tile in tiles],
        "step_cost": tiles[0].step_cost,
        "calibration": device.to_dict(),
    }
    return Workload(programs, size, device.target, delay, record, owners, delay == device.rep_delay)


def unpack(results: list[np.ndarray], arrays: dict[str, np.ndarray], steps: int) -> Samples:
    """Hand each shot back to the step that it was taken for, in the order of the results."""
    tiles = arrays["owners-0"].shape[1]
    by_shot = [bits.reshape(*bits.shape[:2], tiles, -1) for bits in results]
    names = [f"owners-{index}" for index in range(len(results))]
    owners = [arrays[name].swapaxes(1, 2) for name in names if name in arrays]
    kept = [owner >= 0 for owner in owners]
    order = np.concatenate([o[k] for o, k in zip(owners, kept, strict=True)]).argsort(kind="stable")
    bits = np.concatenate([found[k] for found, k in zip(by_shot, kept, strict=False)])[order]
    bits = bits.view(np.uint8).reshape(steps, -1, bits.shape[1])
    numbers = np.arange(tiles, dtype=np.int16)
    tile = np.concatenate([np.broadcast_to(numbers, k.shape)[k] for k in kept])[order]
    tile = tile.reshape(steps, -1)
    samples = replace(Samples.from_bits(bits, tile), bits=bits, shot_tiles=tile)
    if checks := by_shot[len(owners) :]:
        ones = np.stack([check.mean(axis=(0, 1)) for check in checks], axis=1)
        return replace(samples, calibration=1 - 2 * ones)
    return samples

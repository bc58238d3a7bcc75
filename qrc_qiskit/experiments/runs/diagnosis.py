"""Where a run's error comes from: the ladder, the controls, and each tile's agreement."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ... import simulation
from ...learning import Design, Learner, Problem, ReservoirMap, measuring_cost
from ...sampling import Backend, Measurement, Samples, by_reservoir, noiseless_laws
from ..jobs.setups import Setup
from ..results.of_run import Rung

NOISY_SECONDS = 60.0  # a report or a plan simulates noise only as far as it takes about this long
_PRICED_ROWS = 10_000
AGREEMENT_ROWS = 1000
_DEPHASED_BITS = 10


def score(reservoir: ReservoirMap, problem: Problem, measured: Sequence[Measurement]) -> float:
    """The test NMSE at the measured shots. Shrinking would hide what a diagnosis looks for."""
    return reservoir.changed(readout={"deploy_shots": None}).learner(problem, measured).test_nmse


def noisy_rows(setup: Setup, tiles: int) -> int:
    """How many steps can be simulated under device noise in about a minute."""
    if max(one.width for one in setup.design.reservoirs) > simulation.MAX_GENERAL_WIDTH:
        return 0
    # A reset error is the simplest way to ask for one noisy tile without loading a device.
    noisy = setup.reservoir.changed(backend="aer", reset_error=0.5, literal=False, shots=None)
    return int(NOISY_SECONDS * _PRICED_ROWS / tiles / measuring_cost(noisy, _PRICED_ROWS).seconds)


def error_budget(
    setup: Setup, backend: Backend, measured: Sequence[Measurement], final: float
) -> list[Rung]:
    """Each rung's test NMSE, with the readout refitted, and its Z's distance from the last's.

    A rung that no engine can simulate is left out. For a device or a rehearsal, "finite shots" is
    simulated too, and the next rung holds what was measured. Its distance is the device's own
    departure from the simulation, with the share of shot noise taken out.
    """
    design, problem, own = setup.design, setup.problem, setup.reservoir
    exact, noisy, rungs = own.noiseless(None), own.simulated(backend, shots=None), {}
    if design.is_simulable:
        whole = exact.redesigned(window=None)
        is_ideal = design.ideal == design.reservoirs
        rungs["ideal map"] = whole if is_ideal else whole.redesigned(reservoirs=design.ideal)
        rungs |= {"Trotter circuit": whole, "finite window": exact, "device noise": exact}
    if noisy.samplers[0].is_noisy:
        rungs.pop("device noise", None)
        if len(problem.inputs) <= noisy_rows(setup, getattr(measured[0], "tiles", 1)):
            rungs["device noise"] = noisy

    rows: list[Rung] = []
    last, z_before = None, None

    def add(name: str, error: float, found: Sequence[Measurement]) -> None:
        nonlocal z_before
        z = _joined_z(found)
        change = None if z_before is None else float(np.sqrt(np.square(z - z_before).mean()))
        rows.append(Rung(rung=name, test_nmse=error, z_rms_change=change))
        z_before = z

    for name, reservoir in rungs.items():
        if reservoir is not last:
            found = reservoir.measure(problem.inputs)
            error, last = score(own, problem, found), reservoir
        add(name, error, found)
    if not (isinstance(measured[0], Samples) and measured[0].was_submitted):
        add("finite shots", final, measured)
        return rows
    departure: dict[str, Any] = {"z_rms_change": None, "z_rms_resolution": None}
    if last is not None:
        expected, drawn = z_before, last.changed(shots=own.execution.shots).measure(problem.inputs)
        add("finite shots", score(own, problem, drawn), drawn)
        errors = (_joined_z(found) - expected for found in (measured, drawn))
        shared = [one.calibration_variance.mean() for one in measured if isinstance(one, Samples)]
        departure = _departure(*errors, shared=float(np.mean(shared)))
    rows.append(Rung(rung="device", test_nmse=score(own, problem, measured), **departure))
    deployed = Rung(rung="deploy shots, simulated", test_nmse=final, z_rms_change=None)
    return [*rows, deployed] if own.readout.deploy_shots else rows


def _joined_z(measured: Sequence[Measurement]) -> np.ndarray:
    return np.concatenate([group.z for group in measured], axis=1)


def _departure(seen: np.ndarray, simulated: np.ndarray, *, shared: float) -> dict[str, Any]:
    """The RMS error that shots do not explain, and the least one that these shots could show.

    Independent errors add in squares. The resolution is three standard errors of that difference,
    widened for the ``shared`` variance of mitigation, which does not average out over the steps.
    """
    excess = (np.square(seen) - np.square(simulated)).mean(axis=1)
    resolution = 3 * excess.std(ddof=1) / np.sqrt(len(excess)) + 9 * shared
    return {
        "z_rms_change": float(np.sqrt(max(excess.mean(), 0))),
        "z_rms_resolution": float(np.sqrt(resolution)),
    }


def has_dephased_control(design: Design) -> bool:
    """Whether a design is small enough for that control."""
    return design.is_simulable and max(design.sizes) <= _DEPHASED_BITS


def controls(setup: Setup, *, noisy: bool) -> dict[str, Learner]:
    """The reservoir when it is dephased after each step and, for a hybrid, its lags alone."""
    design, job, problem, found = setup.design, setup.job, setup.problem, {}
    plain = setup.reservoir.noiseless(job.execution.shots)
    if has_dephased_control(design):
        v, rng = design.scaler(problem.inputs), np.random.default_rng([job.seed, 2**32])
        measured = []
        for sets in by_reservoir(plain.samplers):
            series = simulation.Series.of(sets[0].reservoir, v, design.window)
            for laws in noiseless_laws(sets[0].simulator(sets).dephased(), series):
                measured.append(laws.measured(job.execution.shots, rng, zz=job.readout.zz))
        found["dephased"] = plain.learner(problem, measured)
        if noisy or job.readout.deploy_shots:  # the run's own score is then no fair comparison
            found["coherent"] = plain.learner(problem)
    if job.readout.lags:
        lags = plain.lags(problem.inputs, problem.rows())
        found["lags_only"] = Learner(problem, plain.lags, lags, plain.warmup(problem))
    return found


def tile_agreement(setup: Setup, backend: Backend, samples: Samples) -> list[dict[str, Any]]:
    """Each tile's RMS distance from the simulated Z's of the first set, before mitigation.

    A tile that agrees with the noisy simulation lies at the distance that shots alone give.
    """
    design, count = setup.design, min(AGREEMENT_ROWS, len(samples))
    affordable = noisy_rows(setup, samples.tiles) >= count
    rows = np.unique(np.linspace(0, len(samples) - 1, count).astype(int))
    v, sampler = design.scaler(setup.problem.inputs), setup.reservoir.simulated(backend).samplers[0]
    references = {}
    if simulation.engine_name(design.reservoirs[0], design.bases[0]):
        ideal = setup.reservoir.noiseless(None).samplers[0].exact(v, design.window, rows).z
        references["from_ideal"] = np.broadcast_to(
            ideal[:, None], (len(rows), samples.tiles, samples.qubits)
        )
    if affordable:
        references["from_noisy"] = sampler.laws(v, design.window, rows).tile_z()
    table, raw = [], replace(samples[rows], calibration=None)
    for tile in range(samples.tiles):
        shots, sums = raw.tile_sums(tile)
        used = shots > 0
        if not used.any():
            continue
        z, entry = (
            sums[used] / shots[used, None],
            {"tile": tile, "qubits": sampler.tiles[tile].qubits},
        )
        for name, expected in references.items():
            entry[name] = np.sqrt(np.square(z - expected[used, tile]).mean())
            entry["from_shots_alone"] = np.sqrt(
                ((1 - expected[used, tile] ** 2) / shots[used, None]).mean()
            )
        table.append(entry)
    return table

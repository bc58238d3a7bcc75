"""Where a run's error comes from: the ladder, the controls, and each tile's agreement."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import simulation
from ..learning import (
    ExecutionSettings,
    Fitter,
    Measurement,
    ReadoutSettings,
    Training,
    warmup_steps,
)
from ..sampling import Backend, Laws, Samples
from .setups import Setup

_NOISY_WORK = 2e9  # rows x window x tiles x 4**width; about a minute
_AGREEMENT_ROWS = 1000
_DEPHASED_QUBITS = 10


def _predictions(setup: Setup, measured: Sequence[Measurement]) -> np.ndarray:
    """Those of a readout that is fitted to these measurements.

    They are never shrunk toward a naive rule, which would hide what a diagnosis looks for.
    """
    job = setup.job.changed(readout={"deploy_shots": None})
    training = Training(setup.design, setup.problem, job, measured)
    return replace(training.model(), framing=setup.framing).outputs(
        training.features, setup.dataset.filled
    )


def score(setup: Setup, measured: Sequence[Measurement]) -> float:
    """The test NMSE of a readout that is fitted to these measurements, and is not shrunk."""
    return setup.dataset.test_nmse(_predictions(setup, measured))


def noisy_rows(setup: Setup, tiles: int) -> int:
    """How many steps can be simulated under device noise in about a minute."""
    design = setup.design
    if max(design.sizes) >= simulation.MAX_GENERAL_WIDTH:
        return 0
    # Up to four qubits a step is one small matrix, whatever its gates.
    each = sum(4 ** (size + 1) if size > 4 else 30 for size in design.sizes)
    return int(_NOISY_WORK / (each * tiles * (design.window or 1) * len(design.scaler.low)))


def simulated(setup: Setup, backend: Backend, **changes: Any) -> ExecutionSettings:
    """The job's execution on the fast path, with a device simulated from its calibration."""
    return setup.job.execution.model_copy(
        update={"backend": backend.simulated(), "literal": False, **changes}
    )


def error_budget(
    setup: Setup, backend: Backend, measured: Sequence[Measurement], final: float
) -> list[dict[str, Any]]:
    """Each rung's test NMSE, with the readout refitted, and its Z's distance from the last's.

    A rung that no engine can simulate is left out. For a device or a rehearsal, "finite shots" is
    simulated too, and the next rung holds what was measured. Its distance is the device's own
    departure from the simulation, with the share of shot noise taken out.
    """
    design, job, inputs = setup.design, setup.job, setup.problem.inputs
    exact, rungs = ExecutionSettings(backend="numpy", shots=None), {}
    if None not in map(simulation.engine_name, design.ideal):
        rungs["ideal map"] = replace(design, reservoirs=design.ideal, window=None), exact
        rungs["Trotter circuit"] = replace(design, window=None), exact
        rungs["finite window"] = rungs["device noise"] = design, exact
    if backend.kind in ("noisy", "remote") or job.execution.reset_error:
        rungs.pop("device noise", None)
        if len(inputs) <= noisy_rows(setup, getattr(measured[0], "tiles", 1)):
            rungs["device noise"] = design, simulated(setup, backend, shots=None)

    rows: list[dict[str, Any]] = []
    last, z_before = None, None

    def add(name: str, error: float, found: Sequence[Measurement]) -> None:
        nonlocal z_before
        z = _joined_z(found)
        change = None if z_before is None else float(np.sqrt(np.square(z - z_before).mean()))
        rows.append({"rung": name, "test_nmse": error, "z_rms_change": change})
        z_before = z

    for name, rung in rungs.items():
        if rung != last:
            found = rung[0].measure(inputs, rung[1], job.seed, zz=job.readout.zz)
            error, last = score(setup, found), rung
        add(name, error, found)
    if not (isinstance(measured[0], Samples) and measured[0].was_submitted):
        add("finite shots", final, measured)
        return rows
    departure: dict[str, Any] = {"z_rms_change": None, "z_rms_resolution": None}
    if last is not None:
        expected, shots = z_before, last[1].model_copy(update={"shots": job.execution.shots})
        drawn = design.measure(inputs, shots, job.seed, zz=job.readout.zz)
        add("finite shots", score(setup, drawn), drawn)
        errors = (_joined_z(found) - expected for found in (measured, drawn))
        shared = [one.calibration_variance.mean() for one in measured if isinstance(one, Samples)]
        departure = _departure(*errors, shared=float(np.mean(shared)))
    if not job.readout.deploy_shots:
        return [*rows, {"rung": "device", "test_nmse": final, **departure}]
    rows.append({"rung": "device", "test_nmse": score(setup, measured), **departure})
    return [*rows, {"rung": "deploy shots, simulated", "test_nmse": final, "z_rms_change": None}]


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


def controls(setup: Setup, *, noisy: bool) -> dict[str, np.ndarray]:
    """The predictions when dephased after each step and, for a hybrid, from its lags alone."""
    design, job, problem, found = setup.design, setup.job, setup.problem, {}
    if max(design.sizes) <= _DEPHASED_QUBITS:
        series = simulation.unrolled(design.scaler(problem.inputs), design.window, None)
        rng, shots, measured = np.random.default_rng([job.seed, 2**32]), job.execution.shots, []
        for reservoir, fraction in design.groups:
            laws = Laws(
                simulation.dynamics(reservoir, fraction).dephased().outputs(*series, None)[:, None]
            )
            measured.append(laws.draw(shots, rng) if shots else laws.exact(zz=job.readout.zz))
        found["dephased"] = _predictions(setup, measured)
        if noisy or job.readout.deploy_shots:  # the run's own score is then no fair comparison
            plain = ExecutionSettings(backend="numpy", shots=shots)
            found["coherent"] = _predictions(
                setup, design.measure(problem.inputs, plain, job.seed, zz=job.readout.zz)
            )
    if job.readout.lags:
        lags = design.lag_features(problem.inputs, problem.rows(), job.readout)
        readout = Fitter(ReadoutSettings()).fit(
            lags, problem.targets, *problem.split(warmup_steps(design, problem, job))
        )
        found["lags_only"] = setup.dataset.decoded(setup.framing, readout(lags))
    return found


def tile_agreement(setup: Setup, backend: Backend, samples: Samples) -> list[dict[str, Any]]:
    """For the first reservoir, each tile's RMS distance from the simulated Z's, before mitigation.

    A tile that agrees with the noisy simulation lies at the distance that shots alone give.
    """
    design, execution = setup.design, simulated(setup, backend)
    count = min(_AGREEMENT_ROWS, len(samples))
    affordable = noisy_rows(setup, samples.tiles) >= count
    rows = np.unique(np.linspace(0, len(samples) - 1, count).astype(int))
    v, sampler = design.scaler(setup.problem.inputs), design.samplers(execution)[0]
    references = {}
    if simulation.engine_name(design.reservoirs[0]):
        ideal = simulation.expectations(design.reservoirs[0], v, design.window, rows=rows)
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

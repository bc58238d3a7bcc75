"""How tight the certificates are, and how often they fail."""

from itertools import product
from pathlib import Path

import numpy as np

import qrc_qiskit as qrc
from qrc_qiskit import bounds, experiments

from .measure import heading, row
from .scores import SEEDS, SERIES


def _span(ratios):
    return f"{ratios.min():.2f} to {ratios.max():.2f}"


def tightness(seeds=20):
    heading(
        f"Bounds over the measured risk on NARMA2, from 4 shots to infinity, over {seeds} seeds",
        *("Reservoir", "Backend", "risk_bound", "shot_bound", "Training alone, 10,000 steps"),
        *("Training alone, 2400 steps, over the best constant's risk", "Seeds above that constant"),
    )
    for kind, backend in product(("ptr", "rrr"), ("aer", "fake_boston")):
        settings = {"reservoir": {"kind": kind}, "execution": {"backend": backend}}
        settings["study"] = {"train_steps": [2400, 10_000], "seeds": seeds}
        job = experiments.Job.parse({"data": {"task": "narma2"}, **settings})
        rows = experiments.run_study(job).seeds
        short, long = (rows[rows.train_steps == steps] for steps in (2400, 10_000))
        row(
            kind.upper(),
            backend,
            *(_span(rows[name] / rows.test_risk) for name in ("risk_bound", "shot_bound")),
            _span(long.training_bound / long.test_risk),
            _span(short.training_bound / short.constant_risk),
            int((short.training_bound >= short.constant_risk).sum()),
        )


def repetition(repeats=300):
    heading(
        f"{repeats} certificates at delta = 0.05, from 10,000 fresh NARMA2 steps at 1024 shots",
        *("Steps", "True risk", "Mean certificate", "Least certificate", "Violations"),
    )
    task = qrc.make_task("narma2", 2400)
    model = qrc.QRCRegressor(input_range=task.input_range).fit(task.inputs, task.targets)
    truth = bounds.certify(model, "narma2", 1_000_000, seed=repeats).risk
    for name, spacing in (("Spaced apart", None), ("Consecutive", 1)):
        issued = np.array(
            [
                bounds.certify(model, "narma2", seed=seed, spacing=spacing).risk_bound
                for seed in range(repeats)
            ]
        )
        row(name, truth, issued.mean(), issued.min(), int((issued < truth).sum()))


def real_series(folder):
    if folder is None:
        return
    heading(
        "A run's certificate over its mean absolute test error, five seeds",
        *("File", "Test steps", "On aer", "On fake_boston, one seed", "Capped steps", "Vacuous"),
    )
    for name, options in SERIES.items():
        job = experiments.Job.parse({"data": {"file": str(Path(folder, name)), **options}})
        jobs = [*(job.changed(seed=seed) for seed in SEEDS), job.overridden("fake_boston")]
        results = [experiments.run_job(one).result for one in jobs]
        issued = [result.certificate for result in results]
        errors = [next(iter(result.test_mae.values())) for result in results]
        ratios = np.array([one.risk_bound for one in issued]) / errors
        row(
            name,
            issued[0].steps,
            _span(ratios[:-1]),
            f"{ratios[-1]:.2f}",
            sum(one.capped for one in issued),
            sum(one.vacuous for one in issued),
        )

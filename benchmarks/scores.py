"""Scores on tasks and on real series, and a check of the planner."""

from itertools import product
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from qrc_qiskit import experiments
from qrc_qiskit.data import TASKS
from qrc_qiskit.experiments.runs import diagnosis, scores

from .devices import DEMO
from .measure import heading, row

SEEDS = range(5)
BASELINES = ("persistence", "linear", "polynomial", "esn")
SERIES = {
    "sunspots_yearly.csv": {},
    "co2_mm_mlo.csv": {"column": "average"},
    "co2_mm_mlo.txt": {"column": 4, "missing": -99.99},
    "smard_stromverbrauch_tag_de.csv": {"column": 3},
    "elnino.csv": {"wide": True},
    "macrodata.csv": {"column": "realgdp"},
    "DGS10.csv": {},
    "daily-treasury-rates.csv": {"column": "10 Yr"},
}


def task_scores(task, qubits, seed):
    """The reservoir is searched for 1024 shots. One simulation gives those and the exact Z's."""
    reservoir = {"qubits": qubits, "search": 100 if qubits < 8 else 20}
    job = experiments.Job.parse({"seed": seed, "data": {"task": task}, "reservoir": reservoir})
    setup = experiments.Setup.choose(job.overridden("numpy"))
    design, rng = setup.design, np.random.default_rng([seed, 1])
    v, (sampler,) = design.scaler(setup.problem.inputs), setup.reservoir.samplers
    laws, baselines = sampler.laws(v, design.window), scores.baseline_scores(setup)
    runs = laws.exact(), laws.draw(1024, rng)
    found = [setup.reservoir.learner(setup.problem, [run]).test_nmse for run in runs]
    found.append(diagnosis.controls(setup, noisy=False)["dephased"].test_nmse)
    return found + [baselines.get(name, np.nan) for name in BASELINES]


def tasks():
    heading(
        "Test NMSE, median of five seeds",
        "Task",
        "n",
        "Exact",
        "1024 shots",
        "Dephased",
        *BASELINES,
        "Lowest median at 1024 shots",
    )
    cases = list(product(TASKS, (4, 6, 8)))
    work = (delayed(task_scores)(*case, seed) for case in cases for seed in SEEDS)
    results = Parallel(-1, return_as="generator", batch_size=1)(work)
    for task, qubits in cases:
        medians = np.median([next(results) for _ in SEEDS], axis=0)
        best = ("reservoir", "dephased", *BASELINES)[np.nanargmin(medians[1:])]
        row(
            task,
            qubits,
            *("" if np.isnan(m) else "< 1e-10" if m < 1e-10 else m for m in medians),
            best,
        )


def real_series(folder):
    if folder is None:
        return
    heading(
        "One-step test error over persistence's, five seeds",
        "File",
        "Median",
        "Worst",
        "Reservoir alone",
        *BASELINES[1:],
    )
    for name, options in SERIES.items():
        jobs = (
            experiments.Job.parse(
                {"seed": seed, "data": {"file": str(Path(folder, name)), **options}}
            )
            for seed in SEEDS
        )
        results = [experiments.run_job(job).result for job in jobs]
        errors = [
            [r["test_nmse"], r["unshrunk_test_nmse"], *map(r["baselines"].get, BASELINES[1:])]
            for r in results
        ]
        ratios = np.array(errors) / results[0]["baselines"]["persistence"]
        ours, *others = np.median(ratios, axis=0)
        row(name, ours, ratios[:, 0].max(), *others)


def demo():
    heading("The demo job for seeds 0 to 4", "Figure", *SEEDS, "Median")
    for backend in ("aer", "fake_boston"):
        job = experiments.load_job(DEMO).overridden(backend)
        results = [experiments.run_job(job.changed(seed=seed)).result for seed in SEEDS]
        found = [result["test_nmse"] for result in results]
        row(f"Test NMSE on {backend}", *found, np.median(found))
    shares = [result["nonlinear_share"] for result in results]
    row(f"Non-linear share on {backend}", *shares, np.median(shares))


def planner():
    heading(
        "The planner's largest relative miss from 16 to 16,384 shots, on NARMA2",
        *(
            "Reservoir",
            "Degree",
            "Pilot shots",
            "Mean of 20 pilots",
            "Median single pilot",
            "Worst single pilot",
        ),
    )
    counts = [16, 64, 256, 1024, 4096, 16384]
    for kind in ("ptr", "rrr"):
        for degree in (1, 2):
            for pilot in (128, 1024):
                settings = {
                    "reservoir": {"kind": kind},
                    "readout": {"degree": degree},
                    "execution": {"shots": pilot},
                }
                setup = experiments.Setup.choose(
                    experiments.Job.parse({"data": {"task": "narma2"}, **settings})
                )
                trials = [
                    experiments.trial(setup, seed, sorted({*counts, pilot}), [2400])
                    for seed in range(20)
                ]
                predicted, measured = (
                    np.array([[r[k] for r in t["rows"]] for t in trials])
                    for k in ("predicted_nmse", "test_nmse")
                )
                single = np.abs(predicted / measured - 1).max(axis=1)
                misses = (
                    np.abs(predicted.mean(axis=0) / measured.mean(axis=0) - 1).max(),
                    np.median(single),
                    single.max(),
                )
                row(kind.upper(), degree, pilot, *(f"{miss:.1%}" for miss in misses))

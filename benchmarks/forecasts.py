"""Forecasts of several steps: their errors on real series, and how often their intervals hold."""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from scipy.signal import lfilter

from qrc_qiskit import experiments

from .measure import heading, row
from .scores import SEEDS, SERIES

FAMILIES = ("random walk", "AR", "seasonal", "trending")
LENGTHS = (60, 120, 300, 1000)
HORIZONS = {"co2_mm_mlo.csv": 24, "smard_stromverbrauch_tag_de.csv": 14, "elnino.csv": 12}
RIVALS = ("persistence", "seasonal_naive", "seasonal_mean", "linear", "polynomial", "esn")
HORIZON = 12
FUTURES = 200


def draw_series(family, rows, seed, futures=FUTURES):
    """A series of one family, and many continuations of it, ``(futures, HORIZON)``."""
    rng = np.random.default_rng([seed, rows, *family.encode()])
    time = np.arange(rows + HORIZON)
    noise = np.hstack(
        [np.tile(rng.normal(size=rows), (futures, 1)), rng.normal(size=(futures, HORIZON))]
    )
    if family == "random walk":
        paths = 100 + noise.cumsum(axis=1)
    elif family == "AR":
        paths = 20 + lfilter([1], [1, -rng.uniform(0.3, 0.9)], noise)
    elif family == "seasonal":
        turn = time / rng.choice([4, 7, 12]) + rng.random()
        paths = 50 + rng.uniform(2, 10) * np.sin(2 * np.pi * turn) + noise
    else:
        paths = 50 + rng.uniform(0.05, 0.5) * time + noise
    return paths[0, :rows], paths[:, rows:]


def forecast(file, seed, **data):
    job = {"seed": seed, "data": {"file": str(file), "horizon": HORIZON} | data}
    return experiments.run_job(experiments.Job.parse(job))


def share_held(family, rows, seed):
    """At each step, the share of the series' possible futures that its interval holds."""
    series, futures = draw_series(family, rows, seed)
    with tempfile.TemporaryDirectory() as folder:
        np.save(file := Path(folder, "series.npy"), series)
        ahead = forecast(file, seed).outlook
    return ((futures >= ahead.lower.T) & (futures <= ahead.upper.T)).mean(axis=0)


def intervals(series=30):
    heading(
        f"The share of future values within the 90% intervals, over {series} series",
        *("Family", "Rows", "Step 1", f"Step {HORIZON}", "Lowest step", "Highest step"),
    )
    for family, rows in product(FAMILIES, LENGTHS):
        work = (delayed(share_held)(family, rows, seed) for seed in range(series))
        held = np.mean(Parallel(-1)(work), axis=0)
        row(family, rows, *(f"{one:.1%}" for one in (held[0], held[-1], held.min(), held.max())))


def horizons(folder):
    if folder is None:
        return
    heading(
        "Closed-loop test NMSE at the last step, median of five seeds",
        *("File", "Steps", "Forecast", "Worst seed", "Reservoir alone", *RIVALS),
    )
    for name, steps in HORIZONS.items():
        runs = (forecast(Path(folder, name), seed, horizon=steps, **SERIES[name]) for seed in SEEDS)
        loops = [run.result["closed_loop"] for run in runs]
        scores = np.array(
            [
                [loop["nmse"], loop["unshrunk_nmse"], *map(loop["baselines"].get, RIVALS)]
                for loop in loops
            ]
        )[..., -1]
        ours, *others = np.median(scores, axis=0)
        row(name, steps, ours, scores[:, 0].max(), *others)

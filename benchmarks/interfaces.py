"""Wall time and peak memory of whole processes, as a user meets them."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from .measure import heading, row

JOBS = Path(__file__).parents[1] / "jobs"
FIT = (
    "t = qrc.make_task('narma2', {}); qrc.QRCRegressor({}).fit(t.inputs, "
    "t.targets).predict(t.inputs)"
)
COMMANDS = [
    "--help",
    "run {jobs}/narma2.toml --out a",
    "run {jobs}/narma2.toml --out b --backend fake_boston",
    "plan {jobs}/narma2.toml",
    "bound {jobs}/narma2.toml",
    "study {jobs}/study-ptr.toml --out c",
    "study {jobs}/study-rrr.toml --out d",
    "forecast 1000.csv --out e",
    "forecast 100000.csv --out f",
    "forecast 1000000.csv --out g",
    "predict g 1000000.csv --out h.csv",
    "pac figure",
]
PROGRAMS = [
    "pass",
    "qrc.read_series('1000000.csv')",
    FIT.format(300, ""),
    FIT.format(300_000, ""),
    FIT.format(3000, "qubits=8"),
    FIT.format(3000, "readout='multiplexed'"),
    FIT.format(1000, "qubits=40, topology='chain', readout='linear'"),
    "qrc.bounds.contraction(qrc.PartialTraceReservoir.random(6, seed=0), (0.25, 0.75))",
]


def measured(arguments, folder):
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1000


def timings():
    heading("Whole processes", "Work", "Seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        for rows in (1000, 100_000, 1_000_000):
            values = np.sin(np.arange(rows) / 5) + np.random.default_rng(0).normal(0, 0.05, rows)
            times = pd.date_range("2020-01-01", periods=rows, freq="min")
            pd.DataFrame({"time": times, "x": values}).to_csv(
                Path(folder, f"{rows}.csv"), index=False
            )
        for command in COMMANDS:
            arguments = [word.format(jobs=JOBS) for word in command.split()]
            shown = command.format(jobs="jobs").partition(" --out")[
                0
            ] + " --backend fake_boston" * ("fake" in command)
            row(f"`qrc {shown}`", *measured(["-m", "qrc_qiskit.cli", *arguments], folder))
        for program in PROGRAMS:
            shown = "import qrc_qiskit" if program == "pass" else program
            row(f"`{shown}`", *measured(["-c", f"import qrc_qiskit as qrc; {program}"], folder))

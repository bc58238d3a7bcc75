"""Wall time and peak memory of whole processes, as a user meets them."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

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
    "shots a --risk 0.003",
    "shots b --risk 0.003",
    "run {jobs}/circuit.toml --out i",
    "run {jobs}/circuit.toml --out j --backend fake_boston",
    "plan {jobs}/narma2.toml",
    "submit {jobs}/narma2.toml --out r --backend fake_boston --yes",
    "status r",
    "collect r",
    "refit r --shots 128 --out s",
    "bound {jobs}/narma2.toml",
    "study {jobs}/study-ptr.toml --out c",
    "study {jobs}/study-rrr.toml --out d",
    "forecast 1000.csv --out e",
    "forecast 100000.csv --out f",
    "forecast 1000000.csv --out g",
    "predict g 1000000.csv --out h.csv",
    "pac figure",
]
PROGRAMS = {
    "`import qrc_qiskit`": "pass",
    "`read_series`, a million rows": "qrc.read_series('1000000.csv')",
    "`QRCRegressor` fit and predict, 300 steps": FIT.format(300, ""),
    "The same, 300,000 steps": FIT.format(300_000, ""),
    "The same, 3000 steps, 8 qubits": FIT.format(3000, "qubits=8"),
    "The same, 3000 steps, multiplexed": FIT.format(3000, "readout='multiplexed'"),
    "The same, 1000 steps, a chain of 40": FIT.format(
        1000, "qubits=40, topology='chain', readout='linear'"
    ),
    "The same, 3000 steps, Ising, 5 qubits, 10 nodes": FIT.format(
        3000, "kind='ising', qubits=5, virtual_nodes=10, readout='linear'"
    ),
    "`bounds.contraction`, 6 qubits": (
        "qrc.bounds.contraction(qrc.PartialTraceReservoir.random(6, seed=0), (0.25, 0.75))"
    ),
}


def measured(arguments, folder):
    """The memory is sampled, and summed over the process and its workers."""
    started, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([sys.executable, *arguments], cwd=folder, **quiet)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(one.memory_info().rss for one in family))
        time.sleep(0.02)
    if process.returncode:
        raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - started, peak / 1e6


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
        for shown, program in PROGRAMS.items():
            row(shown, *measured(["-c", f"import qrc_qiskit as qrc; {program}"], folder))

"""The estimate with which long work begins, against the time that the work then takes."""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

import qrc_qiskit as qrc
from qrc_qiskit import _long_work, experiments, pac

from . import published
from .general import half_reset
from .measure import heading, row, uniform


def job(steps=3000, task="narma2", horizon=0, **sections):
    data = {"task": task, "steps": steps} | ({"horizon": horizon} if horizon else {})
    return experiments.Job.parse({"data": data, **sections})


def run(**settings):
    return lambda: experiments.run_job(job(**settings))


def ptr(qubits, topology="line", **settings):
    settings = {"trotter_steps": 1, "trotter_order": 1} | settings
    return qrc.PartialTraceReservoir.random(qubits, topology, seed=1, **settings)


def rehearsal():
    with tempfile.TemporaryDirectory() as folder:
        settings = job(600, reservoir={"qubits": 5}, execution={"backend": "fake_boston"})
        experiments.submit(settings, Path(folder, "run"), lambda plan, seconds: True)


def fit(steps, **parameters):
    task = qrc.make_task("narma2", steps)
    return lambda: qrc.QRCRegressor(**parameters).fit(task.inputs, task.targets)


def study(**settings):
    return lambda: experiments.run_study(job(**settings), workers=1)


def learn(name, **options):
    return lambda: pac.run_experiment(
        pac.make_learner(name, pac.paper_class("figure1_C1")), **options
    )


CASES = {
    "Run, 8 qubits, search 100": run(reservoir={"qubits": 8}),
    "Run, 7 qubits, all-to-all": run(reservoir={"qubits": 7, "topology": "all_to_all"}),
    "Run, 10 qubits, 150 steps, search 4": run(steps=150, reservoir={"qubits": 10, "search": 4}),
    "Run, search 5000": run(reservoir={"search": 5000}),
    "Run, 500,000 steps": run(steps=500_000),
    "Run, 6 qubits on fake_boston": run(
        reservoir={"qubits": 6}, execution={"backend": "fake_boston"}
    ),
    "Run, a chain of 30": run(reservoir={"qubits": 30, "topology": "chain", "search": 10}),
    "Run, 13 qubits, 40 steps, 16 shots": run(
        steps=40, reservoir={"qubits": 13, "search": 0}, execution={"window": 6, "shots": 16}
    ),
    "Forecast, 7 qubits, horizon 100": run(
        task="mackey_glass", steps=1000, horizon=100, reservoir={"qubits": 7}
    ),
    "Rehearsal, 5 qubits, 600 steps": rehearsal,
    "Study, 6 qubits, 12 seeds": study(reservoir={"qubits": 6}, study={"seeds": 12}),
    "Fit, 7 qubits, 2 virtual nodes": fit(3000, qubits=7, virtual_nodes=2),
    "Sample, 8 qubits, window chosen": lambda: qrc.sample(ptr(8, "all_to_all"), uniform(500)),
    "Sample, literal": lambda: qrc.sample(ptr(4), uniform(100), window=8, literal=True),
    "Sample, literal on fake_boston": lambda: qrc.sample(
        ptr(4), uniform(20), 256, "fake_boston", 6, literal=True, tiles=4
    ),
    "Sample, a matrix product state of 30": lambda: qrc.sample(ptr(30), uniform(10), 20, window=2),
    "Expectations, 11 qubits": lambda: qrc.expectations(ptr(11), uniform(100)),
    "Capacities, 7 qubits": lambda: qrc.learning.capacities(ptr(7), window=30),
    "Run, Ising, 6 qubits, 10 nodes": run(
        reservoir={"kind": "ising", "qubits": 6, "virtual_nodes": 10}, readout={"kind": "linear"}
    ),
    "Fit, Hu et al.'s model, 10,000 steps": fit(
        10_000, reservoir=published.reservoir(), frequencies=True, readout="linear"
    ),
    "Expectations, a circuit of 12": lambda: qrc.expectations(
        half_reset(12, own_weights=True)[0], uniform(2000)
    ),
    "Sample, a circuit of 7 on fake_boston": lambda: qrc.sample(
        half_reset(7, own_weights=True)[0], uniform(500), 1024, "fake_boston", 6
    ),
    "PAC, Helstrom": learn("helstrom", examples=[100], trials=200),
    "PAC, Lambda of 5 states": lambda: pac.ConceptClass(five_states()).chernoff_rate(0.3),
}


def five_states():
    states = np.random.default_rng(0).normal(size=(5, 4))
    return states / np.linalg.norm(states, axis=1, keepdims=True)


def first_estimate_and_time(work):
    """The first estimate, the seconds until it came, and the process time of the work."""
    estimates, started = [], time.process_time()

    def note(job, cost):
        estimates.append((cost.seconds * _long_work.slowness(), time.process_time() - started))

    with (
        patch.object(_long_work, "_admit", note),
        patch.object(_long_work, "NEGLIGIBLE_SECONDS", 0),
    ):
        work()
    return *estimates[0], time.process_time() - started


def durations():
    heading(
        "The first estimate of a job against its process time, in seconds",
        *("Work", "Estimate", "Given after", "Taken", "Taken / estimate"),
    )
    for name, work in CASES.items():
        estimate, delay, taken = first_estimate_and_time(work)
        row(name, estimate, round(delay, 2), taken, round(taken / estimate, 2))

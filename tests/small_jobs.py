"""A small reservoir and a small job, which the tests of the hardware path send to the stand-in."""

from pathlib import Path

import twins

import qrc_qiskit as qrc
from qrc_qiskit import hardware, storage

PTR = qrc.PartialTraceReservoir.random(2, "line", seed=3, trotter_steps=1, trotter_order=1)
V = twins.uniform(6)
JOB = """
[data]
task = "delay1"
steps = 40
[reservoir]
qubits = 2
search = 0
virtual_nodes = 2
[readout]
kind = "linear"
[execution]
backend = "ibm_manila"
shots = 100
window = 2
"""
SUBMIT = ("submit", "job.toml", "--out", "run", "--yes")


def take(**options):
    return qrc.sample(PTR, V, **{"shots": 200, "backend": "ibm_manila", "window": 3} | options)


def send(budget=None, seed=0, shots=200):
    """Submit without waiting."""
    request = qrc.sampling.Sampler(PTR, "ibm_manila").request(V, shots, 3, seed)
    hardware.send_all([request], budget)
    return request


def copies_of(name, group=0):
    """One file of a request of the folder ``run``: its copy there, and that in the store."""
    key = storage.read_record(Path("run/hardware/requests.json"))["keys"][group]
    return Path("run/hardware", key, name), hardware.store_folder() / "requests" / key / name

"""A new reservoir, protocol or backend is one class, and nothing else has to know of it."""

import subprocess
import sys

PROGRAM = """
import numpy as np

import qrc_qiskit as qrc
from qrc_qiskit import experiments
from qrc_qiskit.reservoirs import Angle, Operation, Reservoir, Step
from qrc_qiskit.sampling import Backend
from qrc_qiskit.sampling.protocols.window import Window


class Shift(Reservoir):
    kind, qubits, width, gate_count = "shift", 2, 2, 1

    def step(self, *, on_path=False):
        gates = [("swap", (0, 1)), ("reset", (0,)), ("ry", (0,), (Angle((3.0,)),))]
        return Step(2, (0, 1), (), (tuple(Operation(*gate) for gate in gates),))

    @classmethod
    def from_settings(cls, settings, seed, columns):
        return cls()

    def definition(self):
        return {}


class Counted(Window):
    name, calls = "counted", []

    def simulated(self, sets, series, shots, entropies):
        self.calls.append(sets[0].backend.name)
        return super().simulated(sets, series, shots, entropies)


class Mine(Backend):
    @classmethod
    def recognise(cls, argument):
        return cls("mine") if argument == "mine" else None


job = {"data": {"task": "delay1", "steps": 300}, "reservoir": {"kind": "shift"}}
job["execution"] = {"backend": "mine", "protocol": "counted"}
assert experiments.run_job(experiments.Job.parse(job), "run").result.test_nmse < 0.1
assert "mine" in Counted.calls
assert qrc.load_model("run").reservoirs_ == [Shift()]
noisy = qrc.sample(Shift(), [0.2, 0.9], 4000, "fake_manila", seed=0)
assert np.abs(noisy.z[1] - np.cos([2.7, 0.6])).max() < 0.2
"""


def test_three_new_kinds_run_a_job(tmp_path):
    """It has its own process, because a kind that is defined stays known."""
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr

import numpy as np
import pytest
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import Parameter

from qrc_qiskit.hardware import Program, Workload
from qrc_qiskit.sampling import resolve_backend


def workload(values, shots=1000, gate="sx"):
    circuit = QuantumCircuit(QuantumRegister(5), ClassicalRegister(1, "z"))
    getattr(circuit, gate)(0)
    circuit.rz(Parameter("angle"), 0)
    circuit.measure(0, 0)
    return Workload(
        [Program(circuit, values)], shots, resolve_backend("fake_manila").device.target, 250e-6
    )


def test_jobs_cover_every_binding_within_the_limit_and_follow_the_formula():
    work = workload(np.zeros((25_000, 1)))
    chunks = work.chunks()
    assert [chunk.slices for chunk in chunks] == [
        [(0, 0, 10_000)],
        [(0, 10_000, 20_000)],
        [(0, 20_000, 25_000)],
    ]
    length = sum(work.target[name][(0,)].duration for name in ("sx", "measure"))
    assert sum(chunk.seconds for chunk in chunks) == pytest.approx(6 + 25e6 * (250e-6 + length))


def test_a_large_payload_is_split():
    assert len(workload(np.zeros((5_000_000, 1)), shots=1).chunks()) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.full((1, 1), np.nan),), "finite"),
        ((np.zeros((1, 2)),), "1 parameters"),
        ((np.zeros((1, 1)), 20_000_000), "limit on executions"),
        ((np.zeros((1, 1)), 1, "h"), "no h on qubits"),
    ],
)
def test_what_the_client_would_post_unchecked_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        workload(*arguments).chunks()

"""Shots of circuits, Hamiltonians and observables, on every kind of backend."""

import circuit_twins
import numpy as np
import pytest
import twins
from circuit_twins import U, half_reset, random_step
from qiskit import QuantumCircuit
from qiskit.quantum_info import DensityMatrix, SparsePauliOp
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError, amplitude_damping_error, depolarizing_error

import qrc_qiskit as qrc
from qrc_qiskit import hardware
from qrc_qiskit.sampling import DeviceExecutor, Options, Sampler

X = twins.uniform(5)
LABELS = ["IXZ", "YYI", "ZII", "IIZ"]
H = SparsePauliOp(["XXI", "IZY", "YXZ", "IIX"], [0.7, -0.4, 0.3, 1.1])
PTR = qrc.PartialTraceReservoir.random(3, "line", 1, field=[0.3, -1, 0.8, 0.2], trotter_steps=1)


def reused():
    """One qubit gives both outputs, and the last rotation is one that no output sees."""
    step = QuantumCircuit(3, 2)
    for bit in (1, 0):
        step.ry(2 * U + bit, 2)
        step.cx(2, bit)
        step.rxx(0.9, 0, 2)
        step.measure(2, bit)
        step.reset(2)
    step.rx((3 * U).sin(), 0)
    return qrc.CircuitReservoir(step, U)


def two_branches():
    first, second = (random_step(seed, 3, 0)[0] for seed in (1, 2))
    pair = [one.assign_parameters([0.3]) for one in (first, second)]
    return qrc.RandomReinitReservoir(pair, 0.3)


RESERVOIRS = {
    "half reset": qrc.CircuitReservoir(half_reset(3), U),
    "reused": reused(),
    "random": qrc.CircuitReservoir(*random_step(4, bits=0)),
    "driven": qrc.HamiltonianReservoir(
        H, drives=SparsePauliOp("ZII"), measure=[2, 0], trotter_steps=2
    ),
    "ising": qrc.IsingReservoir.random(3, seed=0, trotter_steps=1),
}
each_reservoir = pytest.mark.parametrize("reservoir", RESERVOIRS.values(), ids=RESERVOIRS)


def noise_model(gates):
    model = NoiseModel()
    model.add_all_qubit_quantum_error(depolarizing_error(0.03, 2), "cx")
    model.add_all_qubit_quantum_error(amplitude_damping_error(0.04), [*gates, "measure"])
    model.add_all_qubit_quantum_error(depolarizing_error(0.2, 1), "reset")
    model.add_all_qubit_readout_error(ReadoutError([[0.97, 0.03], [0.1, 0.9]]))
    return model


@each_reservoir
@pytest.mark.parametrize("literal", [False, True])
def test_shots_have_the_exact_law(reservoir, literal):
    samples = qrc.sample(reservoir, X, 3000, "aer", 3, seed=0, literal=literal)
    twins.assert_same_law(
        samples, qrc.expectations(reservoir, X, 3), qrc.correlations(reservoir, X, 3)
    )
    assert np.abs(samples.frequencies - qrc.probabilities(reservoir, X, 3)).max() < 0.04


@each_reservoir
def test_the_exported_circuit_is_the_reservoir(reservoir):
    circuit = qrc.to_circuit(reservoir, X, 3)
    law = circuit_twins.through(circuit, DensityMatrix.from_label("000"))[1]
    by_output = law.reshape(2**reservoir.outputs, -1).sum(axis=1)
    twins.assert_exact(by_output, qrc.probabilities(reservoir, X, 3)[-1])


@each_reservoir
@pytest.mark.parametrize(
    ("backend", "options"),
    [
        (lambda: "fake_manila", {"decoupling": True, "reset_error": 0.15, "t2_star": 2e-5}),
        (lambda: noise_model(["u"]), {}),
    ],
)
def test_the_noisy_law_agrees_with_the_literal_noisy_circuits(reservoir, backend, options):
    exact = Sampler(reservoir, backend := backend(), Options(**options)).exact(
        X, 2, [0, 3], zz=True
    )
    literal = qrc.sample(reservoir, X, 4000, backend, 2, 0, rows=[0, 3], literal=True, **options)
    twins.assert_same_law(literal, exact.z, exact.zz)
    assert np.abs(exact.z - qrc.expectations(reservoir, X, 2, rows=[0, 3])).max() > 0.015


@pytest.mark.parametrize("steps", [1, 4, 700])
def test_a_noise_model_gives_what_aers_density_matrix_gives_for_the_users_own_circuit(steps):
    """The first step finds exact zeros, and every later one what a noisy reset has left."""
    step = QuantumCircuit(3, 1)
    step.ry(2 * U, 2)
    step.cx(2, 1)
    step.ry(0.7 - U, 0)
    step.cx(0, 2)
    step.cx(1, 0)
    model, x, whole = noise_model(["ry"]), twins.uniform(steps), QuantumCircuit(3, 1)
    for value in x:
        whole.compose(step.assign_parameters([value]), inplace=True)
        whole.save_probabilities([2], label=str(len(whole)))
        whole.reset(2)
    saved = AerSimulator(method="density_matrix", noise_model=model).run(whole).result().data(0)
    ones = 0.96 * np.array([saved[label][1] for label in sorted(saved, key=int)])
    step.measure(2, 0)
    step.reset(2)
    sampler = Sampler(qrc.CircuitReservoir(step, U), model)
    twins.assert_exact(sampler.exact(x, None).z[:, 0], 1 - 2 * (0.9 * ones + 0.03 * (1 - ones)))
    assert sampler.dynamics[0].engine.qubits == 2


@pytest.mark.parametrize(
    "reservoir",
    [
        RESERVOIRS["half reset"],
        RESERVOIRS["ising"],
        PTR,
        qrc.RandomReinitReservoir(PTR, 0.4, "011"),
        two_branches(),
    ],
)
@pytest.mark.parametrize("options", [{}, {"literal": True}, {"reset_error": 1e-9}])
def test_observables_are_estimated_within_their_standard_errors(reservoir, options):
    observables = [*LABELS, SparsePauliOp(["XXX", "IXZ", "III"], [0.5, -2, 1])]
    found = qrc.sample_observables(
        reservoir, X, observables, 1500, "aer", 2, 0, rows=[0, 4], **options
    )
    exact = qrc.expectations(reservoir, X, 2, rows=[0, 4], observables=observables)
    assert (np.abs(found.values - exact) <= 4.5 * found.stderr + 0.005).all()
    assert (len(found.samples), found.stderr.max() < 0.06) == (3, True)


def test_the_standard_error_of_a_sum_counts_the_covariance_within_a_basis():
    step = QuantumCircuit(2)
    step.reset([0, 1])
    step.ry(U, 0)
    step.cx(0, 1)
    sums = [SparsePauliOp(["IZ", "ZI"], signs) for signs in ([1, 1], [1, -1])]
    found = qrc.sample_observables(qrc.CircuitReservoir(step, U), [np.pi / 2], sums, 10_000, seed=0)
    np.testing.assert_allclose(found.stderr, [[0.02, 0]], atol=1e-4)


def test_a_chosen_window_keeps_the_observables_and_not_only_the_zs():
    step = QuantumCircuit(2)
    step.reset(0)
    step.h(0)
    step.rz(3 * U, 0)
    step.swap(0, 1)
    reservoir = qrc.CircuitReservoir(step, U)
    step.h(0)  # the reservoir has its own copy
    found = qrc.sample_observables(reservoir, X, ["IX"], 5000, seed=0)
    assert found.samples[0].window == 2
    assert np.abs(found.values[1:, 0] - np.cos(3 * X[:-1])).max() < 0.06


def test_an_exponential_runs_with_the_fewest_trotter_steps_that_keep_it():
    reservoir = qrc.HamiltonianReservoir(H, inject=1)
    steps = qrc.sample(reservoir, X, 10, window=3).trotter_steps
    exact = qrc.expectations(reservoir, X, 3)
    errors = [
        np.abs(qrc.expectations(reservoir.with_trotter_steps(n), X, 3) - exact).max()
        for n in (steps - 1, steps)
    ]
    assert errors[0] > 0.01 >= errors[1]
    assert qrc.sample(reservoir, X, 10, "numpy", 3).trotter_steps is None


def test_shots_in_pieces_equal_the_whole_and_differ_between_rows():
    reservoir, x = qrc.CircuitReservoir(*random_step(5, columns=2)), np.full((40, 2), 0.3)
    whole = qrc.sample(reservoir, x, 500, window=2, seed=1)
    part = qrc.sample(reservoir, x[:30], 500, window=2, seed=1, rows=range(20, 30))
    np.testing.assert_array_equal(part.counts, whole.counts[20:30])
    assert len(np.unique(whole.counts, axis=0)) > 30


@pytest.mark.parametrize(
    ("reservoir", "basis"),
    [
        *((one, None) for one in RESERVOIRS.values()),
        (reused(), "XYZ"),
        (qrc.RandomReinitReservoir(PTR, 0.4, "011"), "XYZ"),
    ],
)
def test_a_rehearsal_on_tiles_has_the_simulated_law(tmp_path, reservoir, basis):
    sampler = Sampler(reservoir, "fake_boston", Options(tiles=2, mitigation=True), basis=basis)
    device = DeviceExecutor([sampler], X, 3)
    (request := device.requests(3000, [0])[0]).copy_to(tmp_path)
    hardware.send_all([request], None)
    samples = device.collect(sampler, request)
    assert (samples.tiles, samples.basis) == (2, basis)
    assert np.abs((samples.z - sampler.exact(X, 3).z) / samples.z_stderr).max() < 4.5


@pytest.mark.parametrize("name", ["reused", "driven"])
def test_a_device_gives_the_law_and_is_paid_once_for_each_basis(ibm, name):
    reservoir = RESERVOIRS[name]
    for _ in range(2):
        samples = qrc.sample(reservoir, X, 600, "ibm_manila", 2)
        found = qrc.sample_observables(reservoir, X, LABELS, 600, "ibm_manila", 2)
    assert len(ibm.jobs) == 1 + len(qrc.measurement_bases(LABELS)) == 3
    twins.assert_same_law(samples, qrc.expectations(reservoir, X, 2))
    assert np.abs(found.values - qrc.expectations(reservoir, X, 2, observables=LABELS)).max() < 0.18


def test_nothing_is_sent_unless_the_budget_has_room_for_every_basis(ibm):
    with pytest.raises(qrc.InputError, match="budget"):
        qrc.sample_observables(RESERVOIRS["ising"], X, LABELS, 100, "ibm_manila", 2, budget=10)
    assert not ibm.jobs

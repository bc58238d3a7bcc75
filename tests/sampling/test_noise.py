import numpy as np
import pytest
import twins
from qiskit import transpile
from qiskit.quantum_info import DensityMatrix, Kraus, Pauli
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError, amplitude_damping_error, depolarizing_error
from qiskit_ibm_runtime.fake_provider import FakeManilaV2

import qrc_qiskit as qrc
from qrc_qiskit.sampling import Options, Sampler, calibrated_backend, resolve_backend
from qrc_qiskit.simulation import with_idle_dephasing

PTR = qrc.PartialTraceReservoir.random(2, seed=4, trotter_steps=1)
V = np.array([0.05, 0.1, 0.9, 0.0])


def noise_model():
    model = NoiseModel()
    model.add_all_qubit_quantum_error(depolarizing_error(0.03, 2), "cx")
    model.add_all_qubit_quantum_error(amplitude_damping_error(0.02), ["sx", "measure"])
    model.add_all_qubit_readout_error(ReadoutError([[0.97, 0.03], [0.1, 0.9]]))
    return model


@pytest.mark.parametrize(
    ("backend", "alpha", "options"),
    [
        (lambda: "fake_manila", 0, {}),
        (lambda: "fake_manila", 0.3, {"decoupling": True, "reset_error": 0.1}),
        (lambda: "fake_boston", 0, {"tiles": 2, "t2_star": 3e-6}),
        (lambda: "aer", 0, {"reset_error": 0.2}),
        (noise_model, 0.3, {}),
        (lambda: AerSimulator.from_backend(FakeManilaV2()), 0, {}),
    ],
)
def test_the_fast_path_agrees_with_the_literal_noisy_circuits(backend, alpha, options):
    reservoir, backend = qrc.RandomReinitReservoir(PTR, alpha, "01") if alpha else PTR, backend()
    exact = Sampler(reservoir, backend, Options(**options)).exact(V, 3, [1, 3], zz=True)
    literal = qrc.sample(
        reservoir, V, 8000, backend, 3, seed=0, rows=[1, 3], literal=True, **options
    )
    twins.assert_same_law(literal, exact.z, exact.zz)
    assert np.abs(exact.z - qrc.expectations(reservoir, V, 3, rows=[1, 3])).max() > 0.015


def test_a_fake_agrees_with_qiskits_own_scheduling_and_noise_model():
    """Without scheduled delays, the qubits would not decay while the ancilla is reset."""
    ptr = qrc.PartialTraceReservoir([[0, 0.3], [0, 0]], trotter_steps=1)
    fake, v = FakeManilaV2(), np.zeros(8)
    sampler = Sampler(ptr, fake, Options(reset_error=0, symmetric_readout=True))
    circuit = qrc.to_circuit(ptr, v)
    layout = list(sampler.tiles[0].qubits)

    def z(**options):
        placed = transpile(circuit, fake, initial_layout=layout, optimization_level=1, **options)
        counts = (
            AerSimulator.from_backend(fake)
            .run(placed, shots=20_000, seed_simulator=1)
            .result()
            .get_counts()
        )
        return sum(count * (-1) ** int(word[0]) for word, count in counts.items()) / 20_000

    ours = sampler.exact(v, 8).z[-1, 0]
    assert ours == pytest.approx(z(scheduling_method="alap"), abs=0.025)
    assert ours > z() + 0.05


def test_reset_error_has_its_known_effect():
    flipped = Sampler(PTR, "aer", Options(reset_error=0.2)).exact(V, 4).z
    twins.assert_exact(flipped, twins.z(PTR, 0.8 * V + 0.2 * (1 - V), 4))


def test_mitigation_removes_readout_error_and_its_errors_are_honest():
    model = NoiseModel()
    model.add_all_qubit_readout_error(ReadoutError([[0.95, 0.05], [0.2, 0.8]]))
    exact, sampler = qrc.expectations(PTR, V, 3), Sampler(PTR, model, Options(mitigation=True))
    twins.assert_exact(Sampler(PTR, model).exact(V, 3).z, 0.75 * exact + 0.15)
    twins.assert_exact(sampler.exact(V, 3, zz=True).zz, qrc.correlations(PTR, V, 3))
    runs = [sampler.sample(V, 20_000, 3, seed) for seed in range(300)]
    assert np.std([(run.z - exact) / run.z_stderr for run in runs]) == pytest.approx(1, abs=0.1)
    assert runs[0].single_shot_range == pytest.approx(1.15 / 0.75, rel=0.05)


def test_a_saved_calibration_simulates_its_device(tmp_path):
    qrc.save_calibration("fake_boston", path := tmp_path / "boston.json")
    saved, fake = (
        Sampler(PTR, backend, Options(tiles=2)).exact(V, 3).z for backend in (path, "fake_boston")
    )
    twins.assert_exact(saved, fake)


def test_noise_on_gates_that_are_never_used_is_refused():
    model = NoiseModel()
    model.add_all_qubit_quantum_error(depolarizing_error(0.1, 3), "ccx")
    with pytest.raises(ValueError, match="does not use"):
        qrc.sample(PTR, V, backend=model, window=2)


def manila_with(**changes):
    """FakeManila without any noise but what is given."""
    record = resolve_backend("fake_manila").device.to_dict()
    for name, entries in record["instructions"].items():
        for entry in entries:
            entry[2] = changes.get(name, 0.0)
    record |= {"t1_t2": [[1e9, 1e9]] * 5, "misreads": changes.get("misreads")}
    return calibrated_backend(record)


def test_a_fakes_two_readout_errors_are_its_calibrations():
    sampler, properties = Sampler(PTR, "fake_manila"), FakeManilaV2().properties()
    qubits = sampler.tiles[0].qubits[1:]
    as_one, as_zero, mean = (
        np.array([properties.qubit_property(qubit, name)[0] for qubit in qubits])
        for name in ("prob_meas1_prep0", "prob_meas0_prep1", "readout_error")
    )
    symmetric = Sampler(PTR, "fake_manila", Options(symmetric_readout=True)).exact(V, 3).z
    expected = symmetric / (1 - 2 * mean) * (1 - as_one - as_zero) + as_zero - as_one
    np.testing.assert_allclose(sampler.exact(V, 3).z, expected, atol=1e-8)
    assert (as_zero - as_one).min() > 0.005


def test_a_reset_errs_as_often_as_its_measurement_unless_told_otherwise():
    backend = manila_with(measure=0.1, misreads=[[0, 0]] * 5)
    for options, inputs in ((Options(), 0.9 * V + 0.1 * (1 - V)), (Options(reset_error=0), V)):
        found = Sampler(PTR, backend, options).exact(V, 4).z
        np.testing.assert_allclose(found, twins.z(PTR, inputs, 4), atol=1e-8)


def test_an_unechoed_t2_dephases_waiting_qubits_and_decoupling_undoes_it():
    ptr = qrc.PartialTraceReservoir.random(2, "chain", seed=3, trotter_steps=1, trotter_order=1)

    def z(**options):
        return Sampler(ptr, "fake_boston", Options(tiles=1, **options)).exact(V, 4).z

    effect = np.abs(z(t2_star=5e-6) - z()).max()
    echoed = np.abs(z(t2_star=5e-6, decoupling=True) - z(decoupling=True)).max()
    assert effect > max(0.01, 3 * echoed)
    twins.assert_exact(z(t2_star=0.01), z())  # it cannot be longer than the echo's


def test_idle_dephasing_has_its_rate():
    (tile,) = Sampler(PTR, manila_with()).tiles
    state = DensityMatrix.from_label("+++")
    waited = 0.0
    for step in with_idle_dephasing(tile, 8e-6).inject.data:
        if step.qubits == (tile.parts.inject.qubits[1],):
            if step.name == "delay":
                waited += step.operation.duration * tile.target.dt
            else:
                state = state.evolve(Kraus(step.operation.params), [1])
    assert waited > 5e-6
    assert state.expectation_value(Pauli("IXI")).real == pytest.approx(np.exp(-waited / 8e-6))

import itertools

import numpy as np
import pytest
import twins
from hypothesis import given
from hypothesis import strategies as st
from qiskit import AncillaRegister, QuantumCircuit, QuantumRegister
from qiskit.quantum_info import DensityMatrix, partial_trace, random_density_matrix
from twins import assert_exact, uniform

import qrc_qiskit as qrc
from qrc_qiskit import PartialTraceReservoir as PTR
from qrc_qiskit import RandomReinitReservoir as RRR
from qrc_qiskit.reservoirs import Reading
from qrc_qiskit.simulation import dynamics, z_table
from qrc_qiskit.simulation.stepping import worth_tabulating


def equal_couplings(qubits, strength=0.4):
    return PTR(np.triu(np.full((qubits + 1,) * 2, strength), 1))


@pytest.mark.parametrize("qubits", range(1, 7))
@pytest.mark.parametrize("window", [None, 3])
@pytest.mark.parametrize("topology", ["all_to_all", "line", "chain"])
def test_both_reservoirs_match_the_dense_equations(qubits, window, topology):
    ptr = PTR.random(qubits, topology, seed=qubits, field=0.7, time=0.8)
    sigma = random_density_matrix(2**qubits, seed=1)
    v = uniform(12)
    for reservoir in (ptr, RRR(ptr, 0.2), RRR(ptr, 0.3, sigma), RRR(equal_couplings(qubits), 0.0)):
        rhos = twins.reservoir_states(reservoir, v, window)
        assert_exact(qrc.expectations(reservoir, v, window), twins.z_of(rhos))
        assert_exact(qrc.correlations(reservoir, v, window), twins.zz_of(rhos))


@given(
    qubits=st.integers(1, 4),
    topology=st.sampled_from(["all_to_all", "line", "chain", "heavy_hex"]),
    steps=st.sampled_from([None, 1, 3]),
    order=st.integers(1, 2),
    alpha=st.sampled_from([0.0, 0.1, 1.0]),
    sigma=st.sampled_from([None, "mixed"]),
    window=st.sampled_from([None, 1, 4, 100]),
    fraction=st.sampled_from([1.0, 0.4]),
    length=st.integers(1, 40),
)
def test_any_settings_match(qubits, topology, steps, order, alpha, sigma, window, fraction, length):
    ptr = PTR.random(qubits, topology, length, trotter_steps=steps, trotter_order=order)
    reservoir, v = RRR(ptr, alpha, sigma), uniform(length)
    expected = twins.z(reservoir, v, window, fraction)
    assert_exact(qrc.expectations(reservoir, v, window, fraction=fraction), expected)
    rows = np.arange(length)[length // 2 :: 3]
    assert_exact(
        qrc.expectations(reservoir, v, window, rows=rows, fraction=fraction), expected[rows]
    )


@pytest.mark.parametrize(
    "reservoir",
    [
        PTR.random(3, seed=0),
        PTR.random(3, seed=0, scale=0.08),
        PTR.random(3, seed=0, scale=1e-3),
        PTR.random(3, "chain", seed=0, scale=0.02),
        RRR(equal_couplings(3), 0.0, "010"),
        RRR(PTR.random(3, seed=1), 0.01),
    ],
    ids=["quick", "slow", "hardly", "chain", "never", "rrr"],
)
def test_long_series_are_right_however_slowly_they_forget(reservoir):
    v = np.concatenate([uniform(2500), np.ones(1000), uniform(1501) / 3])
    assert_exact(qrc.expectations(reservoir, v), twins.z(reservoir, v))


def test_stretches_of_blocks_match_one_sequence():
    reservoir, v = RRR(PTR.random(6, seed=2), 0.05), uniform(2500)
    engine = dynamics(reservoir)[0].engine
    states, expected = engine.load(engine.start[:, None]), []
    for value in v:
        states = engine.advance(states, np.array([value]))
        expected.append(z_table(6) @ engine.laws(states)[:, 0])
    assert_exact(qrc.expectations(reservoir, v), expected)


def test_one_qubit_follows_its_closed_form():
    coupling, v, z = 0.3, uniform(20), 0.0
    swapped, expected = np.sin(2 * coupling) ** 2, []
    for value in v:
        z = (1 - swapped) * z + swapped * (2 * value - 1)
        expected.append([z])
    assert_exact(qrc.expectations(PTR([[0, coupling], [0, 0]]), v), expected)


@pytest.mark.parametrize("topology", ["all_to_all", "line"])
@pytest.mark.parametrize(("order", "ratio"), [(1, 2), (2, 4)])
def test_product_formulas_converge_at_their_order(topology, order, ratio):
    exact, v = PTR.random(4, topology, seed=3, trotter_order=order), uniform(30)
    coarse, fine = (
        np.abs(qrc.expectations(exact.with_trotter_steps(steps), v) - twins.z(exact, v)).max()
        for steps in (32, 64)
    )
    assert coarse / fine == pytest.approx(ratio, rel=0.15)


def test_columns_enter_one_after_another():
    ptr, v = PTR.random(3, seed=0), uniform(20)
    assert_exact(qrc.expectations(ptr, v.reshape(10, 2), 2), twins.z(ptr, v, 4)[1::2])
    assert_exact(qrc.expectations(ptr, v[:, None]), qrc.expectations(ptr, v))


@pytest.mark.parametrize("window", [None, 2])
@pytest.mark.parametrize("length", [5, 80])
def test_the_users_circuits_with_resets_and_ancillas(window, length):
    t0 = QuantumCircuit(AncillaRegister(1), QuantumRegister(2))
    t0.h(0)
    t0.cry(0.9, 0, 1)
    t0.cx(1, 2)
    t1 = QuantumCircuit(2)
    t1.ry(0.4, 1)
    t1.crx(1.1, 1, 0)
    t1.reset(1)
    t1.h(1)

    def channel(rho, v):
        with_ancilla = DensityMatrix(np.kron(rho, np.diag([1, 0])))
        first = partial_trace(with_ancilla.evolve(t0), [0]).data
        return v * first + (1 - v) * DensityMatrix(rho).evolve(t1).data

    sigma, v = random_density_matrix(4, seed=0).data, uniform(length)
    expected = twins.z_of(twins.states(channel, sigma, 0.1, v, window))
    assert_exact(qrc.expectations(RRR((t0, t1), 0.1, sigma), v, window), expected)


@pytest.mark.parametrize("window", [None, 5])
@pytest.mark.parametrize("fraction", [1.0, 0.5])
@pytest.mark.parametrize("alpha", [0.0, 0.25])
def test_fermions_match_the_blocks(window, fraction, alpha):
    order = [0, 3, 1, 8, 2, 5, 4, 7, 6]
    ptr = PTR.random(8, list(itertools.pairwise(order)), seed=0, trotter_steps=2)
    reservoir, v = RRR(ptr, alpha) if alpha else ptr, uniform(60)
    assert qrc.engine_name(reservoir) == "fermions"
    laws = dynamics(reservoir, [Reading(fraction)])[0].outputs(v, np.arange(60), window, None)
    signs = twins.signs(256)
    assert_exact(qrc.expectations(reservoir, v, window, fraction=fraction), laws @ signs.T)
    assert_exact(
        qrc.correlations(reservoir, v, window, fraction=fraction),
        np.einsum("to,io,jo->tij", laws, signs, signs),
    )


def test_a_perfect_swap_chain_is_a_delay_line_at_any_width():
    gates = [(qubit, qubit + 1, np.pi / 4) for qubit in reversed(range(155))]
    v = uniform(400)
    z = qrc.expectations(PTR(np.eye(156, k=1), gates=gates), v)
    assert_exact(z[-1], 2 * v[::-1][:155] - 1)


@pytest.mark.parametrize(
    ("v", "window", "message"),
    [
        ([0.1, 1.2], None, r"\[0, 1\]; step 1"),
        ([0.1, np.nan], None, "finite"),
        ([], None, "empty"),
        (["a"], None, "numbers"),
        ([0.5j], None, "complex"),
        ([0.1], 0, "window"),
        ([0.1], 2.5, "window"),
    ],
)
def test_bad_arguments_are_named(v, window, message):
    with pytest.raises(ValueError, match=message):
        qrc.expectations(PTR.random(2, seed=0), v, window)


def test_what_no_engine_holds_is_refused_with_the_alternatives():
    with pytest.raises(ValueError, match=r"limit is 12.*chain"):
        qrc.expectations(PTR.random(20, seed=0), [0.5])


@pytest.mark.parametrize("equal", [False, True])
@pytest.mark.parametrize(("qubits", "alpha"), [(1, 0), (2, 0.2), (4, 0), (5, 0.2)])
def test_rotated_bases_give_the_same_channel(qubits, alpha, equal):
    from qrc_qiskit.simulation.rotated import RotatedEngine

    ptr = qrc.PartialTraceReservoir.random(qubits, seed=0, trotter_steps=1, trotter_order=1)
    ptr = qrc.PartialTraceReservoir(np.triu(np.full((qubits + 1,) * 2, 0.4), 1)) if equal else ptr
    reservoir, v = qrc.RandomReinitReservoir(ptr, alpha, "1".zfill(qubits)), twins.uniform(2500)

    def rotated(step):
        plain = qrc.simulation.SectorEngine(step, gauge=False)
        return RotatedEngine(plain, plain._unitaries, plain._members, alpha)

    whole = qrc.simulation.Dynamics(rotated(reservoir))
    twins.assert_exact(
        whole.outputs(v, np.arange(2500), None, qrc.simulation.z_table(qubits)),
        twins.z(reservoir, v),
    )
    probed = qrc.simulation.Dynamics(rotated(reservoir), rotated(reservoir.shortened(0.5)))
    expected = twins.laws(twins.reservoir_states(reservoir, v[:9], 3, 0.5))
    twins.assert_exact(probed.outputs(v, np.arange(9), 3, None), expected)


def test_a_long_series_at_eight_qubits_starts_as_a_short_one():
    ptr, v = qrc.PartialTraceReservoir.random(8, seed=0), twins.uniform(400)
    twins.assert_exact(qrc.expectations(ptr, v)[:15], twins.z(ptr, v[:15]))


@pytest.mark.parametrize(("alpha", "fraction"), [(0, 1.0), (0.2, 0.5)])
def test_tabulated_windows(alpha, fraction):
    reservoir = qrc.RandomReinitReservoir(qrc.PartialTraceReservoir.random(4, seed=0), alpha)
    v = twins.uniform(600)
    assert worth_tabulating(len(qrc.simulation.dynamics(reservoir)[0].engine.start), 600, 7, 4)
    twins.assert_exact(
        qrc.expectations(reservoir, v, 7, fraction=fraction), twins.z(reservoir, v, 7, fraction)
    )

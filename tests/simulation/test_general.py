"""Circuits, Hamiltonians and observables against a full density matrix."""

import circuit_twins
import numpy as np
import pytest
import twins
from circuit_twins import U, half_reset, of_circuit, of_hamiltonian, random_step
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.quantum_info import DensityMatrix, SparsePauliOp, random_unitary
from twins import assert_exact

import qrc_qiskit as qrc
from qrc_qiskit.reservoirs import Reading
from qrc_qiskit.simulation import Dynamics, Noise, Series, Simulator, final_state, noisy_dynamics
from qrc_qiskit.synthesis import reservoir_parts

H = SparsePauliOp(["XXI", "IZY", "ZIZ", "IIX", "YXZ", "III"], [0.7, -0.4, 0.9, 1.1, 0.3, 2])
DRIVES = [SparsePauliOp(["ZII", "IIX"], [0.8, -0.5]), SparsePauliOp("IYY")]
MODELS = {
    "injected": {"inject": [1]},
    "two injected": {"inject": [2, 0], "time": 0.6},
    "driven": {"drives": DRIVES[:1], "measure": [2, 1]},
    "both": {"drives": DRIVES, "inject": [0], "measure": [0]},
}
OBSERVABLES = ["IXZ", "YYI", "ZII", SparsePauliOp(["XXX", "IZY", "III"], [0.5, -2, 1])]


def inputs(steps, columns=1, seed=0):
    return np.random.default_rng(seed).random((steps, columns))


@pytest.mark.parametrize("seed", range(24))
def test_any_circuit_has_the_law_and_the_state_of_a_full_density_matrix(seed):
    step, names = random_step(seed, bits=seed % 4, columns=1 + seed % 3 // 2)
    reservoir, x = qrc.CircuitReservoir(step, names), inputs(5, len(names))
    window = 2 if seed % 2 else None
    states, laws = circuit_twins.run(of_circuit(step, names), x, window)
    assert_exact(qrc.probabilities(reservoir, x, window), laws)
    assert_exact(qrc.expectations(reservoir, x, window), laws @ twins.signs(laws.shape[1]).T)
    found = qrc.expectations(reservoir, x, window, observables=OBSERVABLES)
    assert_exact(found, circuit_twins.values(states, OBSERVABLES))
    assert_exact(final_state(reservoir, x[-(window or 5) :]), states[-1])
    # The engine for noise, without any, is a second way to the same numbers.
    blocks = noisy_dynamics(reservoir, reservoir_parts(reservoir), Noise.none(3), 0)
    assert_exact(blocks.outputs(*Series.of(reservoir, x, window), None), laws)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("window", [None, 3])
def test_a_hamiltonian_at_each_virtual_node(model, window):
    reservoir = qrc.HamiltonianReservoir(H, **model)
    x, fractions = inputs(6, reservoir.columns), [0.25, 1]
    laws = qrc.probabilities(reservoir, x, window, fraction=fractions)
    found = qrc.expectations(reservoir, x, window, fraction=fractions, observables=OBSERVABLES)
    for node, fraction in enumerate(fractions):
        last = of_hamiltonian(H, **model | {"time": fraction * reservoir.time})
        states, expected = circuit_twins.run(of_hamiltonian(H, **model), x, window, last)
        assert_exact(laws[:, node], expected)
        assert_exact(found[:, node], circuit_twins.values(states, OBSERVABLES))


def weighted(qubits):
    """Each qubit has its own weight for the input, so the frequencies have no common unit."""
    step = QuantumCircuit(qubits, qubits // 2)
    for qubit in range(qubits):
        step.rx(0.37 * (qubit + 1) ** 0.5 * U, qubit)
    return qrc.CircuitReservoir(step.compose(half_reset(qubits)), U)


LONG = {
    "harmonics": (qrc.CircuitReservoir(half_reset(4), U), 20_000),
    "polynomials": (weighted(4), 20_000),
    "two columns": (qrc.CircuitReservoir(*random_step(5, columns=2)), 8000),
    "operators as a sum": (weighted(9), 150),
    "driven": (qrc.HamiltonianReservoir(H, **MODELS["both"]), 5000),
    "ising": (qrc.IsingReservoir.random(6, seed=0), 1500),
}


@pytest.mark.parametrize(("reservoir", "steps"), LONG.values(), ids=LONG)
@pytest.mark.parametrize("window", [None, 4])
def test_the_forms_for_long_work_equal_one_step_after_another(reservoir, steps, window):
    x, simulator = inputs(steps, reservoir.columns), Simulator(reservoir)
    engine, angles = simulator.dynamics[0].engine, reservoir.angles(x)
    state, expected = engine.start[:, None], []
    first = steps - (window or min(steps, 3000))
    for row in angles[first:, None]:
        expected.append(engine.readings[0](state, row)[:, 0])
        state = engine.step(state, row)
    rows = slice(-1 if window else -min(steps, 100), None)  # any earlier start is forgotten by then
    assert_exact(qrc.probabilities(reservoir, x, window)[rows], expected[rows])
    z = np.array(expected[rows]) @ twins.signs(len(expected[0])).T
    assert_exact(qrc.expectations(reservoir, x, window)[rows], z)


def test_a_reservoir_that_never_forgets_adds_up_its_rotations():
    step = QuantumCircuit(1)
    step.rx(0.3 * U + 0.01, 0)
    x = 40 * inputs(6000) - 20
    z = qrc.expectations(qrc.CircuitReservoir(step, U), x, observables=["Z", "Y"])
    total = np.cumsum(0.3 * x + 0.01)
    assert_exact(z, np.column_stack([np.cos(total), -np.sin(total)]))


def test_an_injected_qubit_is_pure_and_a_swap_delays_it():
    swap = SparsePauliOp(["XX", "YY", "ZZ"]) * (np.pi / 4)
    x = inputs(9)[:, 0]
    found = qrc.expectations(
        qrc.HamiltonianReservoir(swap, inject=0), x, observables=["ZI", "XI", "IZ"]
    )
    expected = [1 - 2 * x, 2 * np.sqrt(x * (1 - x)), 1 - 2 * np.append(0, x[:-1])]
    assert_exact(found, np.transpose(expected))


def test_the_trace_does_not_drift_over_a_long_series():
    laws = qrc.probabilities(weighted(4), inputs(400_000))
    assert np.abs(laws.sum(axis=1) - 1).max() < 1e-13


def test_a_kept_engine_follows_inputs_out_of_the_range_that_it_has_seen():
    reservoir = qrc.HamiltonianReservoir(H, **MODELS["driven"])
    simulator = Simulator(reservoir)
    for scale in (0.01, 0.005, 1, 6, -3):
        x = scale * inputs(900)
        expected = circuit_twins.run(of_hamiltonian(H, **MODELS["driven"]), x[:4])[1]
        assert_exact(simulator.laws(Series.of(reservoir, x))[0][:4], expected)


def test_state_is_kept_only_on_the_qubits_that_are_not_reset():
    def kept(reservoir):
        return Simulator(reservoir).dynamics[0].engine.qubits

    assert kept(qrc.CircuitReservoir(half_reset(12), U)) == 6
    assert kept(qrc.HamiltonianReservoir(H, inject=0, measure=[1])) == 1
    wide = QuantumCircuit(18)
    wide.reset(range(2, 18))
    wide.ry(U, 2)
    for qubit in range(2, 17):
        wide.cx(qubit, qubit + 1)
    wide.swap(17, 0)
    z = qrc.expectations(qrc.CircuitReservoir(wide, U), [0.4, 1.3])
    assert_exact(z[1, [0, 9, 17]], np.cos([1.3, 1.3, 0.4]))


def test_many_measurements_go_to_the_engine_that_does_not_double_for_each():
    step = QuantumCircuit(3, 1)
    for round_ in range(14):
        step.ry(U + round_, 0)
        step.cx(0, 2)
        step.rxx(0.4, 1, 2)
        step.measure(2, 0)
    reservoir, x = qrc.CircuitReservoir(step, U), inputs(3)
    assert qrc.engine_name(reservoir) == "general"
    assert_exact(qrc.probabilities(reservoir, x), circuit_twins.run(of_circuit(step, [U]), x)[1])


def test_a_matrix_and_a_composite_gate_act_exactly():
    inner = QuantumCircuit(2)
    inner.cp(U.exp(), 0, 1)
    inner.h(1)
    step = QuantumCircuit(4)
    step.initialize([0.6, 0.8j], 3)
    step.append(inner.to_gate().control(1, ctrl_state=0, annotated=False), [3, 0, 2])
    step.unitary(random_unitary(8, seed=1), [3, 1, 0])
    x = inputs(3)

    def flat(row):
        return step.assign_parameters(row).decompose("initialize")

    assert_exact(
        qrc.probabilities(qrc.CircuitReservoir(step, "u"), x), circuit_twins.run(flat, x)[1]
    )


@pytest.mark.parametrize("order", [1, 2])
def test_a_product_formula_converges_at_its_order_and_is_the_circuit(order):
    def formula(steps):
        return qrc.HamiltonianReservoir(
            H, **MODELS["both"], trotter_steps=steps, trotter_order=order
        )

    x = inputs(4, 2)
    exact, coarse, fine = (qrc.probabilities(formula(steps), x) for steps in (None, 40, 80))
    assert np.abs(coarse - exact).max() / np.abs(fine - exact).max() == pytest.approx(
        2**order, rel=0.1
    )
    circuit = qrc.to_circuit(formula(2), x)
    law = circuit_twins.through(circuit, DensityMatrix.from_label("000"))[1]
    assert_exact(law.reshape(2, -1).sum(axis=1), qrc.probabilities(formula(2), x)[-1])


@pytest.mark.parametrize("topology", ["line", "chain", "all_to_all"])
@pytest.mark.parametrize(("steps", "order"), [(None, 2), (2, 1), (3, 2)])
@pytest.mark.parametrize("field", [0.7, [0.3, -1.1, 0.8, 0.2]])
@pytest.mark.parametrize("sigma", [None, "000", "coherent"])
def test_fields_and_observables_of_the_papers_reservoirs(topology, steps, order, field, sigma):
    formula = {"trotter_steps": steps, "trotter_order": order}
    reservoir = qrc.PartialTraceReservoir.random(3, topology, 1, field=field, **formula)
    if sigma is not None:
        state = random_unitary(8, seed=2).data[0] if sigma == "coherent" else sigma
        reservoir = qrc.RandomReinitReservoir(reservoir, 0.3, state)
    v = twins.uniform(6)
    states = twins.reservoir_states(reservoir, v, 4, 0.5)
    assert_exact(qrc.expectations(reservoir, v, 4, fraction=0.5), twins.z_of(states))
    assert_exact(qrc.probabilities(reservoir, v, 4, fraction=0.5), twins.laws(states))
    found = qrc.expectations(reservoir, v, 4, fraction=0.5, observables=OBSERVABLES)
    assert_exact(found, circuit_twins.values(states, OBSERVABLES))


@pytest.mark.parametrize("alpha", [0, 0.3])
def test_a_wide_chain_with_local_fields_has_the_right_correlations_and_shots(alpha):
    fields = np.random.default_rng(0).normal(size=9)
    chain = qrc.PartialTraceReservoir.random(8, "chain", 2, field=fields, time=2.0)
    reservoir, v = qrc.RandomReinitReservoir(chain, alpha, "mixed"), twins.uniform(45).round()
    laws, signs = qrc.probabilities(reservoir, v), twins.signs(256)
    zz = np.einsum("to,io,jo->tij", laws, signs, signs)
    assert qrc.engine_name(reservoir) == "fermions"
    assert_exact(qrc.correlations(reservoir, v), zz)
    shots = qrc.sample(reservoir, v, 40_000, "numpy", 45, seed=0, rows=[44])
    twins.assert_same_law(shots, laws[44:] @ signs.T, zz[44:])


def test_local_fields_survive_the_form_for_long_series():
    ptr = qrc.PartialTraceReservoir.random(7, "line", 0, field=np.linspace(-1, 1, 8))
    v = twins.uniform(5200)
    assert_exact(qrc.expectations(ptr, v)[:50], qrc.expectations(ptr, v[:50]))


@pytest.mark.parametrize("basis", [None, "XYZ"])
@pytest.mark.parametrize("by_blocks", [False, True])
def test_the_dephased_control_measures_every_qubit_between_steps(basis, by_blocks):
    step, names = random_step(3, bits=0)
    reservoir, x = qrc.CircuitReservoir(step, names), inputs(5)
    dynamics: Dynamics = Simulator(reservoir, [Reading(1, basis)]).dynamics[0]
    if by_blocks:
        parts = reservoir_parts(reservoir, Reading(1, basis))
        dynamics = noisy_dynamics(reservoir, parts, Noise.none(3), 0)
    laws = dynamics.dephased().outputs(*Series.of(reservoir, x), None)
    states, _ = circuit_twins.run(
        of_circuit(step, names), x, between=lambda rho: DensityMatrix(np.diag(rho.data.diagonal()))
    )
    labels = ["IIZ", "IYI", "XII"] if basis else ["IIZ", "IZI", "ZII"]
    assert_exact(laws @ twins.signs(8).T, circuit_twins.values(states, labels))


def test_free_parameters_take_their_values_by_name_or_in_order():
    a, b = Parameter("a"), Parameter("b")
    step = QuantumCircuit(2)
    step.reset(0)
    step.ry(a * U + (b * U).cos(), 0)
    step.rxx(b / a, 0, 1)
    free, x = qrc.CircuitReservoir(step, [U]), inputs(4)
    assert free.free_parameters == ("a", "b")
    with pytest.raises(qrc.InputError, match="a, b have no values"):
        qrc.expectations(free, x)
    assert free.bind([2, -1]) == free.bind({"b": -1}).bind({a: 2})
    expected = circuit_twins.run(of_circuit(step.assign_parameters({a: 2, b: -1}), [U]), x)[1]
    assert_exact(qrc.probabilities(free.bind([2, -1]), x), expected)
    terms = SparsePauliOp(["XX", "ZI"], np.array([2 * a, 0.5], dtype=object))
    bound = qrc.HamiltonianReservoir(terms, inject=0).bind([0.4])
    fixed = qrc.HamiltonianReservoir(SparsePauliOp(["XX", "ZI"], [0.8, 0.5]), inject=0)
    assert_exact(qrc.expectations(bound, x), qrc.expectations(fixed, x))

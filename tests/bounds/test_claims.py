"""Each bound against what it bounds."""

from dataclasses import replace

import numpy as np
import pytest
import twins
from hypothesis import given
from hypothesis import strategies as st
from qiskit import QuantumCircuit

import qrc_qiskit as qrc
from qrc_qiskit import bounds
from qrc_qiskit.learning import unbiased_products
from qrc_qiskit.sampling import Exact

PTR = qrc.PartialTraceReservoir.random(3, seed=1)


def block_steps(reservoir):
    """The steps at v = 0 and 1 on traceless block-diagonal matrices, from the dense twin."""
    size, step = 2**reservoir.qubits, twins.ptr_channel(reservoir.xy)
    ones = np.bitwise_count(np.arange(size))
    kept = np.flatnonzero(ones[:, None] == ones)
    units, trace = np.eye(size**2)[kept].reshape(-1, size, size), np.eye(size).ravel()[kept]
    projector = np.eye(len(kept)) - np.outer(trace, trace) / size
    matrices = (np.array([step(unit, v).ravel()[kept] for unit in units]).T for v in (0, 1))
    return [(1 - reservoir.alpha) * matrix @ projector for matrix in matrices]


@pytest.mark.parametrize("limits", [(0.25, 0.75), (0.0, 1.0)])
@pytest.mark.parametrize(
    "reservoir",
    [
        PTR,
        qrc.RandomReinitReservoir(PTR, 0.1),
        qrc.PartialTraceReservoir.random(4, "line", 2, trotter_steps=1),
    ],
    ids=repr,
)
def test_a_certificate_survives_a_search_for_the_worst_inputs(reservoir, limits):
    (factor, rate), (zero, one) = bounds.contraction(reservoir, limits), block_steps(reservoir)
    products, ratios = [np.eye(len(zero))], []
    for length in range(1, 40):
        longer = [(v * one + (1 - v) * zero) @ product for product in products for v in limits]
        products = sorted(longer, key=lambda product: -np.linalg.norm(product, 2))[:6]
        ratios.append(np.linalg.norm(products[0], 2) / (factor * rate**length))
    assert rate < 1
    assert 0.5 < max(ratios) <= 1
    assert (bounds.echo_state_curve(reservoir, 30, limits) <= factor * rate ** np.arange(31)).all()


@pytest.mark.parametrize("couplings", [np.zeros((3, 3)), np.triu(np.ones((4, 4)), 1)])
def test_reservoirs_that_never_forget_are_refused(couplings):
    stuck = qrc.PartialTraceReservoir(couplings)
    with pytest.raises(ValueError, match="never forgotten"):
        bounds.contraction(stuck, (0.4, 0.6))
    assert bounds.echo_state_curve(stuck, 200)[-1] > 0.1
    assert bounds.contraction(qrc.RandomReinitReservoir(stuck, 0.2))[1] >= 0.8


def test_one_qubit_six_qubits_and_own_circuits():
    one = qrc.PartialTraceReservoir([[0, 0.3], [0, 0]])
    assert bounds.contraction(one) == pytest.approx((1, np.cos(0.6) ** 2))
    twins.assert_exact(
        bounds.fading_memory_curve(one, 3), 2 * np.sin(0.6) ** 2 * np.cos(0.6) ** (2 * np.arange(4))
    )
    assert bounds.contraction(qrc.PartialTraceReservoir.random(6, seed=0), (0.4, 0.6))[1] < 1
    idle = qrc.RandomReinitReservoir((QuantumCircuit(2), QuantumCircuit(2)), 0.3)
    assert bounds.contraction(idle) == pytest.approx((1, 0.7))
    with pytest.raises(ValueError, match="limit is 6"):
        bounds.contraction(qrc.PartialTraceReservoir.random(9, seed=0))


@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(4, 30))
def test_the_product_term_covers_unbiased_products(seed, degree, shots):
    bits = np.random.default_rng(seed).integers(2, size=(20, shots, 2), dtype=np.uint8)
    samples = replace(
        qrc.Samples.from_bits(bits), calibration=np.array([[[0.9, 0.8], [-0.7, -0.9]]])
    )
    gaps = np.abs(unbiased_products(samples, degree) - unbiased_products(Exact(samples.z), degree))
    readouts = bounds.ReadoutClass("polynomial", 2, degree, weight_limit=1)
    assert (
        0
        < gaps.sum(axis=1).max()
        <= bounds.product_term(readouts, shots, samples.single_shot_range)
    )


def test_shot_window_and_trotter_terms_cover_what_is_measured():
    v, formula = 0.25 + twins.uniform(2000) / 2, PTR.with_trotter_steps(20)
    contraction, exact = bounds.contraction(PTR, (0.25, 0.75)), qrc.expectations(PTR, v)

    def distances(z):
        return np.linalg.norm(z - exact, axis=1)

    assert distances(qrc.expectations(PTR, v, 10)).max() <= bounds.window_term(
        1, 3, *contraction, 10
    )
    error = bounds.trotter_error(PTR, formula)
    assert error == pytest.approx(np.linalg.norm(twins.unitary(PTR) - twins.unitary(formula), 2))
    assert distances(qrc.expectations(formula, v)).max() <= bounds.trotter_term(
        1, 3, *contraction, error, None
    )
    moved = distances(qrc.sample(PTR, v, 100, "numpy", 100, seed=0).z).mean()
    assert 0.8 * bounds.shot_term(1, 3, 100) < moved <= bounds.shot_term(1, 3, 100)


def test_monte_carlo_complexity():
    swap, readouts = (
        qrc.PartialTraceReservoir([[0, np.pi / 4], [0, 0]]),
        bounds.ReadoutClass("linear", 1, 1, 1, 1),
    )
    for shots, second_moment in ((None, 1 / 3), (1, 1)):
        estimate, error = bounds.rademacher_estimate([swap], readouts, 400, shots=shots, window=1)
        assert estimate == pytest.approx(
            (1 + second_moment**0.5) * np.sqrt(2 / np.pi / 400), abs=4 * error
        )
        assert (
            estimate < bounds.rademacher_constant(bounds.ReservoirClass(0, size=1), readouts) / 20
        )


@pytest.mark.parametrize("task", ["narma2", "delay3", "ar1", "ma2"])
def test_the_tasks_obey_their_constants(task, monkeypatch):
    class Fixed:
        def __init__(self, innovations):
            self.spawn = lambda count: [self]
            self.random = lambda count: innovations[:count]
            self.uniform = lambda low, high, count: low + (high - low) * innovations[:count]

    def targets(innovations):
        monkeypatch.setattr(np.random, "default_rng", lambda seed: Fixed(innovations))
        return qrc.make_task(task, 40).targets

    nudged = np.ones(300)  # NARMA2 is steepest at the top of its range
    nudged[205] -= 1e-3
    slopes = np.abs(targets(np.ones(300)) - targets(nudged)) / 1e-3
    model, first = bounds.task_model(task), 4 if task in ("ar1", "ma2") else 5
    limits = model.targets.lipschitz * model.targets.decay ** np.arange(20)
    assert 0.99 < (slopes[first : first + 20] / limits).max() <= 1 + 1e-6
    assert (
        model.target_range[0]
        <= targets(0 * nudged)[0] + 1e-12
        < targets(nudged)[0]
        <= model.target_range[1] + 1e-12
    )


def test_a_certificate_covers_only_its_own_inputs_and_qubits():
    narrow, data = bounds.certified_class([PTR], (0.45, 0.55)), bounds.task_model("narma2")
    assert bounds.risk_bound(narrow, bounds.ReadoutClass("linear", 3), data, 10**8).value is None
    with pytest.raises(ValueError, match="3 qubits, the readouts 1"):
        bounds.risk_bound(narrow, bounds.ReadoutClass("linear", 1), data, 10**8)


def test_losses():
    assert bounds.Loss("huber", 0.5)(np.array([0.2, 2.0]), 0).tolist() == pytest.approx(
        [0.02, 0.875]
    )
    assert bounds.Loss("hinge")(np.array([0.2, 2.0, 1.0]), np.array([1, 1, -1])).tolist() == [
        0.8,
        0,
        2,
    ]


@pytest.fixture(scope="module")
def model():
    task = qrc.make_task("narma2", 1000)
    options = {"qubits": 2, "search": 5, "backend": "numpy", "shots": 64, "input_range": (0, 0.5)}
    return qrc.QRCRegressor(**options).fit(task.inputs, task.targets).model_


def test_a_fitted_model_pays_for_its_weights_and_its_search(model):
    def bound(changed):
        return bounds.ideal_bound(changed, bounds.task_model("narma2"), 1000).value

    large = replace(model, readout=replace(model.readout, weights=model.readout.weights * 0 + 5))
    assert bounds.readout_class(large)[0].weight_limit == 8
    assert (
        bound(replace(model, design=replace(model.design, candidates=1)))
        < bound(model)
        < bound(large) / 8
    )
    assert bound(replace(model, design=replace(model.design, virtual_nodes=2))) is None

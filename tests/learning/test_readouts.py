from itertools import permutations, product

import numpy as np
import pytest
import twins
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import qrc_qiskit as qrc
from qrc_qiskit.learning import (
    Fitter,
    ReadoutSettings,
    monomials,
    quantum_features,
    unbiased_products,
)
from qrc_qiskit.sampling import Exact

TRAIN, VALIDATION = np.arange(150), np.arange(150, 200)


@given(st.integers(0, 10**6), st.integers(1, 4), st.sampled_from([2, 11]))
def test_products_average_over_all_ways_to_give_each_factor_its_own_shot(seed, degree, qubits):
    degree = min(degree, 2) if qubits > 2 else degree
    bits = np.random.default_rng(seed).integers(2, size=(2, 5, qubits), dtype=np.uint8)
    signs = 1.0 - 2 * bits[1]
    slow = [
        np.mean([signs[list(shots), list(m)].prod() for shots in permutations(range(5), len(m))])
        for m in monomials(qubits, degree)
    ]
    twins.assert_exact(unbiased_products(qrc.Samples.from_bits(bits), degree)[1], slow)


def test_products_are_unbiased_at_as_many_shots_as_the_degree():
    law, strings = np.array([0.5, 0.1, 0.15, 0.25]), np.array(list(product(range(4), repeat=3)))
    samples = qrc.Samples.from_bits(qrc.simulation.bit_table(2)[strings])
    exact = Exact(law[None] @ twins.signs(4).T)
    twins.assert_exact(
        law[strings].prod(axis=1) @ unbiased_products(samples, 3), unbiased_products(exact, 3)[0]
    )
    with pytest.raises(ValueError, match="degree 4 needs at least 4 shots"):
        unbiased_products(samples, 4)


def test_groups_multiply_as_one_wide_reservoir():
    z, settings = twins.uniform(15).reshape(3, 5), ReadoutSettings(degree=3)
    twins.assert_exact(
        quantum_features([Exact(z[:, :2]), Exact(z[:, 2:])], settings),
        quantum_features([Exact(z)], settings),
    )


def noisy_problem():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(200, 4)) * [1, 0.1, 3, 1] + 0.3
    return features, (features @ [0.5, 4, -0.2, 0.1] + 2 + rng.normal(size=200))[:, None]


def test_ridge_agrees_with_scikit_learn():
    features, targets = noisy_problem()
    ours = Fitter(ReadoutSettings(ridge=0.3)).fit(features, targets, TRAIN, VALIDATION)
    theirs = make_pipeline(StandardScaler(), Ridge(0.3 * 200)).fit(features, targets[:, 0])
    twins.assert_exact(ours(features)[:, 0], theirs.predict(features))


def test_the_box_gives_the_constrained_optimum():
    features, targets = noisy_problem()
    ours = Fitter(ReadoutSettings(box=True)).fit(features, targets, TRAIN, VALIDATION)
    slow = lsq_linear(
        np.column_stack([np.ones(200), features]), targets[:, 0], ([-1, 0, 0, 0, 0], 1), "bvls"
    ).x
    np.testing.assert_allclose([*ours.intercept, *ours.weights[:, 0]], slow, atol=1e-8)


@pytest.mark.parametrize("box", [False, True])
def test_a_product_is_recovered(box):
    z = 2 * twins.uniform(600).reshape(200, 3) - 1
    targets = ((z @ [0.2, 0.9, 0] + 0.3) * (z @ [0.7, 0, 0.4] + 0.1) - 0.5)[:, None]
    settings = ReadoutSettings(kind="multiplexed", box=box)
    features = quantum_features([Exact(z)], settings)
    readout = Fitter(settings, 3).fit(features, targets, TRAIN, VALIDATION)
    np.testing.assert_allclose(readout(features), targets, atol=1e-3)
    assert not box or 0 <= readout.factors.min() <= readout.factors.max() <= 1
    product_of_factors = np.prod(np.column_stack([np.ones(200), z]) @ readout.factors[0].T, axis=1)
    assert np.ptp(readout(features)[:, 0] - product_of_factors) < 1e-9

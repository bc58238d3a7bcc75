import json
import math
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import twins
from hypothesis import given
from hypothesis import strategies as st
from qiskit import QuantumCircuit
from qiskit.quantum_info import (
    DensityMatrix,
    Statevector,
    random_density_matrix,
    random_statevector,
)
from scipy.linalg import fractional_matrix_power

import qrc_qiskit as qrc
from qrc_qiskit import pac

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
CLASSES = ["figure1_C1", "figure1_C2", "figure1_C3", "appendix_D"]


def amplitudes(rows):
    return np.array(rows) @ [1, 1j]


@pytest.mark.parametrize("name", CLASSES)
def test_classes_match_the_reference(name):
    expected = REFERENCE[name]
    concepts = pac.ConceptClass(amplitudes(expected["states"]), expected["concepts"])
    twins.assert_exact(concepts.states, pac.paper_class(name).states)
    assert concepts.vc_dimension == expected["vc_dimension"]
    assert concepts.opposite_pairs == list(map(tuple, expected["opposite_pairs"]))
    assert concepts.max_opposite_fidelity == pytest.approx(expected["F"], abs=1e-9)
    assert concepts.opposite_rate == pytest.approx(expected["B"], abs=1e-6)
    assert concepts.copies_by_formula == expected["k_eq33"]
    for copies, least in expected["lambda_min_k_copies"].items():
        assert concepts.least_eigenvalue(int(copies)) == pytest.approx(least, abs=1e-9)
    for alpha, rate in expected["Lambda"].items():
        assert concepts.chernoff_rate(float(alpha)) == pytest.approx(rate, abs=1e-6)
    for row in expected["bounds"]:
        found = pac.sample_complexity(concepts, row["epsilon"], row["delta"])
        assert found.lower["Proposition 1, equation (41)"] == pytest.approx(row["eq41"], abs=1e-9)
        assert found.lower["Theorem 1, equation (55)"] == pytest.approx(row["eq55"], rel=1e-3)
        assert found.upper.get("Theorem 2") == row["unambiguous_sufficient"]
        assert found.necessary <= (found.sufficient or math.inf)
        with_copies = concepts.examples_sufficient(row["epsilon"], row["delta"], expected["k_eq33"])
        assert with_copies == row["k_copy_sufficient"]


@pytest.mark.parametrize("name", CLASSES)
def test_witnesses_attain_their_rate(name):
    concepts, known = pac.paper_class(name), REFERENCE[name]["Lambda_witness_alpha_0_3"]
    states = (
        concepts.example_state(known["c"], known["D"]),
        concepts.example_state(known["c_prime"], known["D_prime"]),
    )
    assert pac.chernoff_distance(*states) == pytest.approx(known["chernoff"], abs=1e-8)
    witness = concepts.chernoff_witness(0.3)
    (first, second), (p, q) = witness.concepts, witness.distributions
    assert min((first != second) @ p, (first != second) @ q) >= 0.3 - 1e-8
    assert np.abs(p - q).sum() / 2 <= 0.05 + 1e-8
    states = concepts.example_state(first, p), concepts.example_state(second, q)
    assert pac.chernoff_distance(*states) == pytest.approx(witness.rate, abs=1e-7)


@given(st.floats(0.01, 0.99), st.floats(0.02, 0.98))
def test_two_states_have_a_closed_form(alpha, fidelity):
    concepts = pac.ConceptClass([[1, 0], [fidelity**0.5, (1 - fidelity) ** 0.5]])
    assert concepts.chernoff_rate(alpha) == pytest.approx(
        -math.log(max(1 - alpha, fidelity)), abs=1e-6
    )


def test_equation_87():
    concepts = pac.paper_class("appendix_D")
    for row in REFERENCE["eq87"]:
        weights = np.array([1 - row["alpha"], row["alpha"], row["alpha"], 1 - row["alpha"]]) / 2
        states = [concepts.example_state(index, weights) for index in (0, 1)]
        assert pac.chernoff_distance(*states) == pytest.approx(row["chernoff"], abs=1e-9)


def test_chernoff_distances_and_gram_matrices():
    for row in REFERENCE["chernoff"]:
        states = [
            (np.eye(2) + np.tensordot(row[k], [twins.X, twins.Y, twins.Z], 1)) / 2 for k in "ab"
        ]
        assert pac.chernoff_distance(*states) == pytest.approx(row["value"], abs=1e-9)
    assert pac.chernoff_distance([1, 0], [0, 1]) == math.inf
    for row in REFERENCE["gram"]:
        assert pac.ConceptClass(amplitudes(row["states"])).least_eigenvalue() == pytest.approx(
            row["lambda_min"], abs=1e-9
        )


@given(st.integers(0, 10**6))
def test_chernoff_distance_against_a_grid(seed):
    rho, sigma = (random_density_matrix(3, seed=seed + k).data for k in (0, 1))
    overlaps = [
        np.trace(fractional_matrix_power(rho, s) @ fractional_matrix_power(sigma, 1 - s)).real
        for s in np.linspace(0.2, 0.8, 31)
    ]
    assert pac.chernoff_distance(rho, sigma) == pytest.approx(-math.log(min(overlaps)), rel=2e-3)


@given(st.lists(st.lists(st.integers(0, 1), min_size=5, max_size=5), min_size=1, max_size=25))
def test_vc_dimension_against_brute_force(labels):
    shattered = [
        size
        for size in range(6)
        for subset in combinations(range(5), size)
        if len({tuple(row[i] for i in subset) for row in labels}) == 2**size
    ]
    assert pac.ConceptClass(np.eye(5), labels).vc_dimension == max(shattered)


@pytest.mark.parametrize("seed", range(3))
def test_lambda_lies_between_its_bounds_in_any_dimension(seed):
    concepts = pac.ConceptClass(
        [random_statevector(50 if seed else 3, seed=3 * seed + k) for k in range(3)]
    )
    rate = concepts.chernoff_rate(0.4)
    assert -math.log(1 - 0.4 * concepts.least_eigenvalue()) <= rate + 1e-7
    assert rate <= min(-math.log(0.6), concepts.opposite_rate) + 1e-7


def test_proposition_3_is_unlearnable_and_says_why():
    concepts = pac.paper_class("proposition_3")
    found = pac.sample_complexity(concepts)
    assert (found.learnable, found.necessary, concepts.opposite_rate) == (False, math.inf, 0)
    assert concepts.chernoff_rate(0.9) == 0
    pairs = zip(found.obstacle.concepts, found.obstacle.distributions, strict=True)
    np.testing.assert_allclose(*(concepts.example_state(*pair) for pair in pairs), atol=1e-8)
    assert "unlearnable" in str(found)
    assert found.with_copies[0] == 3
    for copies, least in REFERENCE["proposition_3"].items():
        assert concepts.least_eigenvalue(int(copies)) == pytest.approx(least, abs=1e-9)


def test_edge_classes():
    states = [Statevector.from_label("0"), Statevector.from_label("1")]
    complementary = pac.sample_complexity(pac.ConceptClass(states, [[0, 1], [1, 0]]))
    assert complementary.necessary <= 1
    nested = pac.ConceptClass(states, [[0, 0], [0, 1], [1, 1]])
    assert (nested.max_opposite_fidelity, nested.opposite_rate) == (None, None)
    assert pac.sample_complexity(pac.ConceptClass(states, [[0, 1]])).sufficient == 0


@pytest.mark.parametrize(
    ("states", "labels", "cause"),
    [
        ([[1, 1], [0, 1]], None, "state 0 is not normalised"),
        ([[1, 0], [-1, 0]], None, "are the same"),
        ([[1, 0], [0, 1, 0]], None, "equal length"),
        (np.eye(2), [[0, 1], [1]], "equal length"),
        (np.eye(2), [[0, 2]], "0 or 1"),
        (np.eye(2), [[0, 1, 1]], "2 labels"),
        (np.eye(30), None, "the limit is 4,096"),
    ],
)
def test_bad_classes(states, labels, cause):
    with pytest.raises(ValueError, match=cause):
        pac.ConceptClass(states, labels)


def test_too_many_pairs_are_refused():
    with pytest.raises(ValueError, match="limit is 2,500"):
        pac.ConceptClass(np.eye(12)).chernoff_rate(0.3)


def test_shot_floors_match_the_reference():
    def state(inputs):
        circuit = QuantumCircuit(3)
        for u in inputs:
            circuit.reset(0)
            circuit.ry(math.pi * u, 0)
            for angle, *pair in ((1.1, 0, 1), (0.7, 1, 2), (0.4, 0, 2)):
                circuit.rzz(angle, *pair)
            for qubit, angle in enumerate((0.9, 1.3, 0.6)):
                circuit.rx(angle, qubit)
        return DensityMatrix(circuit)

    for row in REFERENCE["reservoir"]:
        found = vars(
            pac.shot_floor(*(state([0.5] * 4 + [u] + [0.5] * row["delay"]) for u in (0.2, 0.8)))
        )
        assert found == pytest.approx({name: row[name] for name in found}, abs=1e-7)


def test_reservoir_floors_use_the_whole_state_and_grow_with_the_delay():
    ptr = qrc.PartialTraceReservoir.random(3, seed=1, field=0.4)
    rrr = qrc.RandomReinitReservoir(ptr, 0.3, random_statevector(8, seed=0))
    histories = [0.1, 0.9, 0.5], [0.8, 0.9, 0.5]
    expected = pac.fidelity(*(twins.reservoir_states(rrr, v)[-1] for v in histories))
    assert pac.history_floor(rrr, *histories).fidelity == pytest.approx(expected, abs=1e-9)
    floors = pac.memory_floors(ptr, range(8))
    assert np.all(np.diff([floor.floor_any_measurement for floor in floors]) >= 0)
    assert all(f.floor_any_measurement <= f.floor_z <= f.enough_z for f in floors)
    assert pac.history_floor(ptr, [0.3], [0.3]).floor_z == math.inf

import json
from pathlib import Path

import numpy as np
import pytest
from qiskit.quantum_info import Statevector, random_statevector

from qrc_qiskit import pac

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())


def two_states(fidelity):
    return pac.ConceptClass([[0, 1, 0], [0, 1j * fidelity**0.5, (1 - fidelity) ** 0.5]])


@pytest.mark.parametrize("row", REFERENCE["helstrom"]["error"])
def test_the_helstrom_circuit_matches_equation_9(row):
    learner = pac.make_learner("helstrom", two_states(row["F"]))
    drawn = np.arange(row["t"]) % 2
    assert pac.helstrom_error(row["F"], row["t"]) == pytest.approx(row["P"], abs=1e-12)
    for flipped in (0, 1):
        circuit = learner.circuit([learner.source(state) for state in drawn], drawn ^ flipped)
        assert Statevector(circuit).probabilities([0])[1 - flipped] == pytest.approx(
            row["P"], abs=1e-10
        )


def test_guarantees_match_the_reference():
    for row in REFERENCE["helstrom"]["learner"]:
        assert (
            pac.make_learner("helstrom", two_states(row["F"])).guarantee(
                row["epsilon"], row["delta"]
            )
            == row["t"]
        )
    learner = pac.make_learner("appendix_d", pac.paper_class("appendix_D"))
    for row in REFERENCE["appendix_D_learner"]:
        assert learner.guarantee(row["epsilon"], row["delta"]) == row["t"]


@pytest.mark.parametrize(
    ("size", "dimension", "copies"), [(2, 2, 1), (3, 40, 1), (5, 5, 1), (3, 2, 4)]
)
def test_unambiguous_measurements_never_name_a_wrong_state(size, dimension, copies):
    concepts = pac.ConceptClass([random_statevector(dimension, seed=k) for k in range(size)])
    learner = pac.make_learner("copies", concepts, copies)
    for state in range(size):
        law = Statevector(learner.circuit([learner.source(state)], [0])).probabilities()
        np.testing.assert_allclose(
            law[:size], concepts.least_eigenvalue(copies) * np.eye(size)[state], atol=1e-7
        )


@pytest.mark.parametrize("backend", ["numpy", "aer"])
@pytest.mark.parametrize(
    ("name", "concepts", "concept", "weights"),
    [
        ("helstrom", "figure1_C1", [0, 1], [0.89, 0.11]),
        ("voting", "figure1_C1", [1, 0], [0.89, 0.11]),
        ("unambiguous", "figure1_C1", None, [0.89, 0.11]),
        ("copies", "figure1_C2", None, [0.11, 0.11, 0.78]),
        ("appendix_d", "appendix_D", None, [0.445, 0.055, 0.055, 0.445]),
    ],
)
def test_each_learner_meets_its_guarantee(name, concepts, concept, weights, backend):
    learner = pac.make_learner(name, pac.paper_class(concepts))
    sizes = [1, learner.guarantee(0.1, 0.05)]
    found = pac.run_experiment(learner, concept, weights, sizes, trials=400, backend=backend)
    few, enough = found.rows
    assert few["low"] > 0.2
    assert enough["low"] <= 0.05
    assert enough["failure"] < 0.07
    assert "no longer" not in str(found)


def test_proposition_3_stays_at_chance_with_one_copy_and_is_learnt_with_several():
    concepts = pac.ConceptClass(
        pac.paper_class("proposition_3").states, [[1, 1, 0, 0], [0, 0, 1, 1]]
    )
    with pytest.raises(ValueError, match="linearly dependent"):
        pac.make_learner("unambiguous", concepts)

    class Stubborn(type(pac.make_learner("copies", concepts))):
        """Measures single copies in the Z basis, and trusts what it sees."""

        def circuit(self, examples, labels):
            return examples[0]

    (single,) = pac.run_experiment(
        Stubborn(concepts, 3), examples=[200], trials=400, backend="numpy"
    ).rows
    assert single["low"] < 0.5 < single["high"]
    (several,) = pac.run_experiment(
        pac.make_learner("copies", concepts), examples=[20], trials=400
    ).rows
    assert several["failure"] == 0


def test_noise_voids_the_guarantee_and_voting_bears_it_better():
    concepts = two_states(0.87)
    options = {"concept": [0, 1], "examples": [60], "trials": 300, "backend": "fake_manila"}
    folded, voted = (
        pac.run_experiment(pac.make_learner(name, concepts), **options)
        for name in ("helstrom", "voting")
    )
    assert "no longer holds" in str(folded)
    assert voted.rows[0]["high"] < 0.05 < folded.rows[0]["low"]

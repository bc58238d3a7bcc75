"""What the reservoirs accept, what they refuse, and how they are stored."""

import json
import pickle
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
import twins
from circuit_twins import U, half_reset, random_step
from hypothesis import given
from hypothesis import strategies as st
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.quantum_info import Kraus, PauliList, SparsePauliOp

import qrc_qiskit as qrc
from qrc_qiskit.reservoirs import Reservoir
from qrc_qiskit.reservoirs.expressions import as_text, evaluated, linear_form

W, XX = Parameter("w"), SparsePauliOp("XX")
CIRCUIT = qrc.CircuitReservoir(half_reset(3), U)
EXPRESSIONS = st.recursive(
    st.sampled_from([U, W, 0.3 * U + 1, -W]),
    lambda parts: st.builds(
        lambda first, second, form: form(first, second),
        parts,
        parts,
        st.sampled_from(
            [
                *(lambda a, b: a + b, lambda a, b: a - b, lambda a, b: a * b, lambda a, b: -a / 3),
                *(lambda a, b: a / (b**2 + 1), lambda a, b: (-a) ** 2, lambda a, b: 2**a),
                *(lambda a, b: a.sin(), lambda a, b: (a.abs() + 1).log(), lambda a, b: a.arctan()),
                *(lambda a, b: (a.cos() / 2).arccos(), lambda a, b: (a.abs() + 1) ** -0.5),
            ]
        ),
    ),
    max_leaves=6,
)


@given(EXPRESSIONS, st.booleans())
def test_an_expression_keeps_its_value_as_text_and_as_a_sum_of_terms(expression, is_bound):
    text, values = as_text(expression, ["u", "w"]), [0.37, -0.81]
    expected = pytest.approx(complex(expression.bind_all({U: values[0], W: values[1]})).real)
    assert evaluated(text, values) == expected
    constant, terms = linear_form(text, [None, values[1] if is_bound else None])
    assert (
        constant + sum(size * evaluated(term, values) for term, size in terms.items()) == expected
    )


@pytest.mark.parametrize("text", ["__import__('os')", "p0.real", "open(p0)", "p7", "[1]", "1 +"])
def test_a_stored_expression_is_never_run_as_code(text):
    with pytest.raises(qrc.InputError, match="not an expression"):
        evaluated(text, [1.0])


def with_(change, qubits=2, bits=0):
    circuit = QuantumCircuit(qubits, bits)
    circuit.ry(U, 0)
    change(circuit)
    return qrc.CircuitReservoir(circuit, [U])


def feed_forward(circuit):
    circuit.measure(0, 0)
    with circuit.if_test((0, 1)):
        circuit.x(1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: qrc.CircuitReservoir("step.qasm", [U]), "must be a QuantumCircuit"),
        (lambda: qrc.CircuitReservoir(QuantumCircuit(2), [U]), "no parameter"),
        (lambda: qrc.CircuitReservoir(half_reset(2), [W]), "unknown input 'w'"),
        (lambda: qrc.CircuitReservoir(half_reset(2), [U, U]), "one parameter for each column"),
        (lambda: qrc.CircuitReservoir(half_reset(2), []), "one parameter for each column"),
        (lambda: with_(lambda c: c.measure(0, 1), bits=2), r"nothing is measured into \[0\]"),
        (lambda: with_(feed_forward, bits=1), "control flow"),
        (lambda: with_(lambda c: c.delay(100, 0)), "has delay"),
        (
            lambda: with_(lambda c: c.append(Kraus([np.diag([1, 0]), np.diag([0, 1])]), [0])),
            "gates, resets and measurements",
        ),
        (lambda: with_(lambda c: c.rx(1j * U, 0)), "must be real"),
        (lambda: with_(lambda c: c.rx(W, 0)).bind([1, 2]), "2 values"),
        (lambda: with_(lambda c: c.rx(W, 0)).bind({"u": 1}), "unknown free parameter 'u'"),
        (lambda: qrc.expectations(with_(lambda c: c.rx(1 / W, 0)).bind([0]), [1]), "1/w has no"),
        (lambda: qrc.expectations(with_(lambda c: c.rx(U.log(), 0)), [1, -2]), r"log\(u\).*-2"),
        (lambda: qrc.expectations(CIRCUIT, np.ones((4, 2))), "takes 1 input.*2 column"),
        (lambda: qrc.expectations(CIRCUIT, [1], fraction=0.5), "evolution time"),
        (lambda: qrc.expectations(CIRCUIT, [1], observables=["XX"]), "3 qubits"),
        (lambda: qrc.expectations(CIRCUIT, [1], observables=["xzi"]), "I, X, Y and Z"),
        (lambda: qrc.expectations(CIRCUIT, [1], observables=[1j * SparsePauliOp("XXX")]), "Hermit"),
        (lambda: qrc.expectations(CIRCUIT, [1], observables=[]), "empty"),
        (lambda: qrc.expectations(qrc.CircuitReservoir(half_reset(20), U), [1]), "no exact engine"),
        (lambda: qrc.expectations(qrc.IsingReservoir.random(13), [1]), "no exact engine"),
        (lambda: qrc.probabilities(qrc.PartialTraceReservoir.random(40, "chain"), [1]), "outcomes"),
        (lambda: qrc.HamiltonianReservoir(XX), "no input would get in"),
        (lambda: qrc.HamiltonianReservoir(np.eye(4), inject=0), "SparsePauliOp"),
        (lambda: qrc.HamiltonianReservoir(1j * XX, inject=0), "Hermitian"),
        (lambda: qrc.HamiltonianReservoir(XX, drives=[SparsePauliOp("Z")]), "and a drive 1"),
        (lambda: qrc.HamiltonianReservoir(XX, inject=[2]), "from 0 to 1"),
        (lambda: qrc.HamiltonianReservoir(XX, inject=0, measure=[1, 1]), "twice"),
        (lambda: qrc.expectations(qrc.HamiltonianReservoir(XX, inject=0), [1.5]), r"in \[0, 1\]"),
        (lambda: qrc.PartialTraceReservoir.random(3, field=[1, 2, 3]), "or 4 of them"),
        (lambda: qrc.fit_gates(qrc.PartialTraceReservoir.random(1, field=[1, 2])), "local fields"),
    ],
)
def test_a_mistake_is_named(call, cause):
    with pytest.raises(qrc.InputError, match=cause):
        call()


def with_matrix(circuit):
    circuit.unitary([[0.6, 0.8j], [0.8j, 0.6]], 1)
    circuit.rzz(W * U, 0, 1)


@pytest.mark.parametrize(
    "reservoir",
    [
        qrc.CircuitReservoir(*random_step(0)),
        with_(with_matrix).bind([1 / 3]),
        qrc.HamiltonianReservoir(XX * W, 2, [SparsePauliOp("IY")], 1, 0, trotter_steps=2).bind(
            [0.1]
        ),
        qrc.IsingReservoir.random(3, "line", 1, field=[1, 2, 3]),
        qrc.PartialTraceReservoir.random(2, seed=1, field=[1, 2, 3]),
    ],
)
def test_a_stored_reservoir_is_the_same_one(reservoir):
    stored = Reservoir.from_dict(json.loads(json.dumps(reservoir.to_dict())))
    v = twins.uniform(4)
    for copy in (stored, pickle.loads(pickle.dumps(reservoir))):
        assert (copy, hash(copy), repr(copy)) == (reservoir, hash(reservoir), repr(reservoir))
        np.testing.assert_array_equal(qrc.expectations(copy, v), qrc.expectations(reservoir, v))


def test_the_order_of_a_formulas_terms_is_part_of_its_identity():
    terms = SparsePauliOp(["XX", "IZ"])
    first, second = (
        qrc.HamiltonianReservoir(h, inject=0, trotter_steps=1) for h in (terms, terms[::-1])
    )
    assert first != second


def test_the_ising_family_is_that_of_fujii_and_nakajima():
    couplings = np.triu(np.arange(9.0).reshape(3, 3), 1)
    terms = SparsePauliOp(["IXX", "XIX", "XXI", "IIZ", "IZI", "ZII"], [1, 2, 5, 0.5, 0.5, 0.5])
    ising, v = qrc.IsingReservoir.from_couplings(couplings, 0.5, time=2), twins.uniform(5)
    expected = qrc.expectations(qrc.HamiltonianReservoir(terms, 2, inject=[0]), v)
    twins.assert_exact(qrc.expectations(ising, v), expected)


def shows(basis, label):
    return all(letter in ("I", own) for letter, own in zip(label, basis, strict=True))


@pytest.mark.parametrize("seed", range(20))
def test_no_fewer_bases_would_show_the_observables(seed):
    rng = np.random.default_rng(seed)
    labels = ["".join(rng.choice(list("IIXYZ"), 3)) for _ in range(9)]
    bases = qrc.measurement_bases(labels)
    assert all(any(shows(basis, label) for basis in bases) for label in labels)
    covers = {
        frozenset(one for one in labels if shows(basis, one)) for basis in product("XYZ", repeat=3)
    }
    reached = {frozenset()}
    for _ in range(len(bases) - 1):
        reached = {found | cover for found in reached for cover in covers}
    assert frozenset(labels) not in reached


def test_all_pairs_of_paulis_on_four_qubits_need_nine_bases():
    labels = ["".join(word) for word in product("IXYZ", repeat=4) if word.count("I") == 2]
    assert len(qrc.measurement_bases(labels)) == 9


KEYS_PROGRAM = """
import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.quantum_info import SparsePauliOp
import qrc_qiskit as qrc
from qrc_qiskit import storage

a, b, c, d, e = map(Parameter, "abcde")
operator = SparsePauliOp(["XX", "ZI", "IZ"], np.array([a * b + c, d, e - a], object))
step = QuantumCircuit(1)
step.u(a * b + c, d / e, (a + e).sin() * c, 0)
for one in (qrc.HamiltonianReservoir(operator, inject=[0]), qrc.CircuitReservoir(step, [a])):
    print(storage.fingerprint(one.drawn(0).to_dict()))
"""


def test_what_a_request_is_keyed_by_is_the_same_in_every_process():
    runs = [
        subprocess.Popen([sys.executable, "-c", KEYS_PROGRAM], stdout=subprocess.PIPE)
        for _ in range(3)
    ]
    (printed,) = {run.communicate()[0] for run in runs}
    assert len(printed.split()) == 2


@pytest.mark.parametrize("name", ["swap", "cx", "unitary", "mine"])
@pytest.mark.parametrize("is_nested", [False, True])
def test_a_users_gate_acts_as_its_definition_whatever_its_name(name, is_nested):
    body = QuantumCircuit(2, name=name)
    body.cry(0.9, 0, 1)
    outer = QuantumCircuit(2)
    outer.append(body.to_gate(), [0, 1])
    gate, v = (outer if is_nested else body).to_gate(), twins.uniform(4)
    step, flip = QuantumCircuit(2), QuantumCircuit(2)
    step.ry(3 * U, 0)
    step.append(gate, [0, 1])
    z = qrc.expectations(qrc.CircuitReservoir(step, U), v, window=1)
    twins.assert_exact(z[:, 1], 1 - np.sin(1.5 * v) ** 2 * (1 - np.cos(0.9)))

    flip.x(0)
    flip.append(gate, [0, 1])
    z = qrc.expectations(qrc.RandomReinitReservoir((flip, flip), alpha=0), v, window=1)
    twins.assert_exact(z[0], [-1, np.cos(0.9)])


def test_an_expression_that_qiskit_misprints_is_right_or_refused():
    expression, point = U / (-W * Parameter("k")), {U.name: 0.3, "w": 0.7, "k": 0.45}
    try:
        found = evaluated(as_text(expression, list(point)), list(point.values()))
    except qrc.InputError as error:
        found = "brackets" in str(error) and -0.3 / 0.7 / 0.45
    assert found == pytest.approx(-0.3 / 0.7 / 0.45)


@pytest.mark.parametrize("coefficient", ["-J", "0.4", "2*J"])
def test_a_coefficient_in_quotes_must_be_a_bare_name(coefficient):
    with pytest.raises(qrc.InputError, match="bare name"):
        qrc.HamiltonianReservoir({"XX": "J", "YY": coefficient}, inject=[0])


def test_a_pauli_list_is_a_list_of_observables():
    assert sorted(qrc.measurement_bases(PauliList(["XI", "IX", "ZZ"]))) == ["XX", "ZZ"]

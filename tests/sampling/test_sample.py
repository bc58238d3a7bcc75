import numpy as np
import pytest
import twins
from hypothesis import given
from hypothesis import strategies as st
from qiskit import QuantumCircuit, qasm3
from qiskit.quantum_info import random_density_matrix, random_statevector
from qiskit_aer import AerSimulator
from scipy.stats import chisquare

import qrc_qiskit as qrc

PTR = qrc.PartialTraceReservoir.random(3, seed=1, field=0.7, trotter_steps=2)
V = twins.uniform(5, seed=2)


def own_circuits():
    first, second = QuantumCircuit(3), QuantumCircuit(2)
    first.ry(1.1, 2)
    first.crx(0.8, 2, 0)
    first.cry(1.3, 0, 1)
    second.h(0)
    second.cp(0.7, 0, 1)
    second.rx(0.4, 1)
    return qrc.RandomReinitReservoir((first, second), 0.25, "mixed", qubits=2)


RESERVOIRS = {
    "ptr": PTR,
    "rrr": qrc.RandomReinitReservoir(PTR, 0.3),
    "pure sigma": qrc.RandomReinitReservoir(PTR, 0.3, random_statevector(8, seed=1)),
    "mixed sigma": qrc.RandomReinitReservoir(PTR, 0.3, random_density_matrix(8, seed=1)),
    "own circuits": own_circuits(),
}


def assert_follows(samples, reservoir, v, window, **options):
    twins.assert_same_law(
        samples,
        qrc.expectations(reservoir, v, window, **options),
        qrc.correlations(reservoir, v, window, **options),
    )


@pytest.mark.parametrize("name", RESERVOIRS)
@pytest.mark.parametrize(
    ("backend", "literal"), [("numpy", False), ("aer", False), ("aer", True), ("aer", "coins")]
)
def test_every_path_gives_the_exact_law(name, backend, literal):
    samples = qrc.sample(RESERVOIRS[name], V, 4000, backend, 3, seed=1, literal=literal)
    assert_follows(samples, RESERVOIRS[name], V, 3)
    assert (samples.engine == "trajectories") == bool(literal)


@pytest.mark.parametrize("literal", [False, True])
def test_virtual_nodes_and_several_columns(literal):
    v = twins.uniform(8).reshape(4, 2)
    samples = qrc.sample(PTR, v, 4000, window=2, seed=0, fraction=0.5, literal=literal)
    twins.assert_same_law(samples, twins.z(PTR, v.ravel(), 4, 0.5)[1::2])


@pytest.mark.parametrize("name", RESERVOIRS)
def test_to_circuit_and_its_qasm_run_on_plain_aer(name):
    circuit = qasm3.loads(qasm3.dumps(qrc.to_circuit(RESERVOIRS[name], V)))
    counts = (
        AerSimulator(method="statevector")
        .run(circuit, shots=6000, seed_simulator=3)
        .result()
        .get_counts()
    )
    bits = np.repeat(
        [list(map(int, word.split()[0][::-1])) for word in counts], list(counts.values()), axis=0
    )
    assert_follows(
        qrc.Samples.from_bits(bits[None].astype(np.uint8)), RESERVOIRS[name], V, None, rows=[4]
    )


def test_static_circuits_have_geometric_weights_and_no_feed_forward():
    weights, circuits = zip(*qrc.to_static_circuits(RESERVOIRS["rrr"], V, window=3), strict=True)
    alpha = RESERVOIRS["rrr"].alpha
    twins.assert_exact(
        weights, [alpha, alpha * (1 - alpha), alpha * (1 - alpha) ** 2, (1 - alpha) ** 3]
    )
    assert not any(circuit.has_control_flow_op() for circuit in circuits)
    assert sum(weight for weight, _ in qrc.to_static_circuits(own_circuits(), V)) == pytest.approx(
        1
    )


@pytest.mark.parametrize(
    ("backend", "literal", "steps"), [("numpy", False, 400), ("aer", False, 400), ("aer", True, 8)]
)
def test_steps_and_seeds_are_independent_at_20000_shots(backend, literal, steps):
    """Aer's own seeding correlates neighbouring bindings by 0.8, and seed 7 with seed 8."""
    ptr, v = qrc.PartialTraceReservoir(np.zeros((6, 6)), trotter_steps=1), np.full(steps, 0.4)
    exact = qrc.expectations(ptr, v, 1)
    first, second = (
        ((run.z - exact) / run.z_stderr).ravel()
        for run in (
            qrc.sample(ptr, v, 20_000, backend, 1, seed, literal=literal) for seed in (7, 8)
        )
    )
    limit = 3.5 / np.sqrt(5 * steps)
    assert abs(np.corrcoef(first[5:], first[:-5])[0, 1]) < limit
    assert abs(np.corrcoef(first, second)[0, 1]) < limit
    assert abs(first.std() - 1) < limit


def test_two_binary_series_at_one_seed_get_independent_shots():
    series = np.random.default_rng(0).integers(2, size=(2, 3000))
    noise = [
        (qrc.sample(PTR, v, window=8, seed=0).z - qrc.expectations(PTR, v, 8)).ravel()
        for v in series
    ]
    assert abs(np.corrcoef(noise)[0, 1]) < 0.05


def test_a_seed_fixes_the_shots_and_none_does_not():
    seeded, again, free, other = (
        qrc.sample(PTR, V, window=3, seed=seed).counts for seed in (1, 1, None, None)
    )
    assert np.array_equal(seeded, again)
    assert not np.array_equal(free, other)


@given(st.integers(1, 39), st.sampled_from(["ptr", "rrr"]))
def test_a_series_gets_the_same_shots_in_pieces(cut, name):
    v, options = twins.uniform(40), {"backend": "numpy", "window": 4, "seed": 3}
    whole = qrc.sample(RESERVOIRS[name], v, **options).counts
    assert np.array_equal(qrc.sample(RESERVOIRS[name], v[:cut], **options).counts, whole[:cut])
    assert np.array_equal(
        qrc.sample(RESERVOIRS[name], v, rows=np.arange(cut, 40), **options).counts, whole[cut:]
    )


def test_small_exchanges_survive_compilation():
    """At its higher levels the transpiler deletes XY steps this small."""
    weak = qrc.PartialTraceReservoir([[0, 0.01], [0, 0]], trotter_steps=1)
    tile = qrc.sampling.Sampler(weak, "fake_manila").tiles[0]
    assert tile.step_cost["cz_per_step"] == 2


@pytest.mark.parametrize("seed", range(3))
def test_the_window_and_the_trotter_steps_are_the_least_that_do(seed):
    exact, v = qrc.PartialTraceReservoir.random(3, seed=seed), twins.uniform(300)
    samples, whole = qrc.sample(exact, v, shots=1), qrc.expectations(exact, v)
    formulas = [
        qrc.expectations(exact.with_trotter_steps(k), v)
        for k in range(1, samples.trotter_steps + 1)
    ]
    windows = [
        qrc.expectations(exact.with_trotter_steps(len(formulas)), v, w)
        for w in range(1, samples.window + 1)
    ]
    for tried, goal in ((formulas, whole), (windows, formulas[-1])):
        assert [np.abs(z - goal).max() <= 0.01 for z in tried] == [False] * (len(tried) - 1) + [
            True
        ]
    assert qrc.to_circuit(exact, v[:4]).metadata["trotter_steps"] == qrc.choose_trotter_steps(
        exact, v[:4]
    )


def test_a_reservoir_that_forgets_too_slowly_asks_for_a_window():
    with pytest.raises(ValueError, match="Pass window"):
        qrc.sample(qrc.PartialTraceReservoir([[0, 0.01], [0, 0]]), np.ones(400), backend="numpy")


@pytest.mark.parametrize("alpha", [0, 0.3])
def test_fermion_bit_strings_are_exactly_distributed(alpha):
    chain = qrc.PartialTraceReservoir.random(8, "chain", seed=1, time=2.0)
    reservoir = qrc.RandomReinitReservoir(chain, alpha, "mixed") if alpha else chain
    v = np.array([0.0, 1.0, 0.1, 0.0])
    samples = qrc.sample(reservoir, v, 60_000, "numpy", 4, seed=0, rows=[3])
    assert samples.engine == "fermions"
    assert (
        chisquare(
            samples.counts[0], 60_000 * twins.laws(twins.reservoir_states(reservoir, v))[-1]
        ).pvalue
        > 1e-3
    )


def test_wide_reservoirs():
    chain = qrc.PartialTraceReservoir.random(155, "chain", seed=0, trotter_steps=1)
    assert_follows(qrc.sample(chain, V, 500, window=5, seed=0), chain, V, 5)
    # Only the qubits near the ancilla are reached in two steps, so a narrow copy gives their law.
    line = qrc.PartialTraceReservoir.random(30, "line", seed=0, trotter_steps=1, trotter_order=1)
    near = [0, *range(11, 21)]
    narrow = qrc.PartialTraceReservoir(
        line.couplings[np.ix_(near, near)], trotter_steps=1, trotter_order=1
    )
    samples = qrc.sample(line, [0.0, 0.0], 100, window=2, seed=0, rows=[1])
    assert samples.engine == "trajectories"
    twins.assert_same_law(
        samples, np.pad(qrc.expectations(narrow, [0.0, 0.0])[1:], ((0, 0), (10, 10)))
    )
    with pytest.raises(ValueError, match="no simulator holds"):
        qrc.sample(qrc.PartialTraceReservoir.random(40, seed=0, trotter_steps=1), V, window=3)


def test_samples_keep_their_counts(tmp_path):
    samples = qrc.sample(RESERVOIRS["rrr"], V, 100, window=3, seed=0)
    samples.save(tmp_path / "counts.npz")
    loaded = qrc.Samples.load(tmp_path / "counts.npz")
    assert (loaded.get_counts(2), loaded.details) == (samples.get_counts(2), samples.details)
    assert sum(
        count * (-1) ** int(word[-1]) for word, count in samples.get_counts(2).items()
    ) == pytest.approx(100 * samples.z[2, 0])
    twins.assert_exact(samples.z_stderr, np.sqrt((1 - samples.z**2) / 99))
    part, rest = samples.split(30, seed=0)
    assert (part.shots, rest.shots) == (30, 70)
    assert np.array_equal(part.counts + rest.counts, samples.counts)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shots": 0}, "shots must be"),
        ({"v": [0.5, 1.5]}, r"\[0, 1\]; step 1"),
        ({"v": [np.nan]}, "finite"),
        ({"backend": "aerr"}, "unknown backend"),
        ({"backend": "fake_bostn"}, "did you mean 'fake_boston'"),
        ({"backend": "fake_miami"}, "fake_miami has no reset"),
        ({"backend": "numpy", "reset_error": 0.1}, "reset_error does not apply"),
        ({"backend": "fake_manila", "tiles": 2}, "only 1 fit"),
        ({"seed": "x"}, "seed must be"),
    ],
)
def test_bad_arguments(options, cause):
    with pytest.raises(ValueError, match=cause):
        qrc.sample(**{"reservoir": PTR, "v": V, "window": 2} | options)

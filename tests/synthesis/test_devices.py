from itertools import combinations

import numpy as np
import pytest
import twins
from scipy.stats import spearmanr

import qrc_qiskit as qrc
from qrc_qiskit.sampling import Options, Sampler, resolve_backend
from qrc_qiskit.sampling.protocols import protocol_named
from qrc_qiskit.simulation import Series

LINE = qrc.PartialTraceReservoir.random(4, "line", seed=0, trotter_steps=1, trotter_order=1)


def workload(sampler, v, shots, window):
    return protocol_named("window").pack(sampler, Series.of(sampler.reservoir, v, window), shots, 0)


def test_tiles_are_apart_and_avoid_bad_parts():
    sampler = Sampler(LINE, "fake_boston")
    target, tiles = sampler.backend.device.target, sampler.tiles
    distances = target.build_coupling_map().distance_matrix
    assert len(tiles) >= 20
    assert min(distances[np.ix_(a.qubits, b.qubits)].min() for a, b in combinations(tiles, 2)) >= 2
    for tile in tiles:
        assert tile.step_cost == {"cz_per_step": 8, "cz_depth_per_step": 4}
        assert (
            max(target["cz"][tile.qubits[a], tile.qubits[b]].error for a, b in LINE.edges) < 0.025
        )
        assert max(target["measure"][(qubit,)].error for qubit in tile.qubits) < 0.05


@pytest.mark.parametrize(
    ("topology", "qubits", "order", "gates"),
    [
        ("heavy_hex", 6, 1, 12),
        ("chain", 5, 1, 10),
        ("all_to_all", 4, 2, 49),
        ([(0, 1), (1, 2), (2, 3), (0, 3)], 3, 2, 40),
    ],
)
def test_the_compiled_step_is_the_same_formula(topology, qubits, order, gates):
    ptr = qrc.PartialTraceReservoir.random(
        qubits, topology, seed=1, trotter_steps=1, trotter_order=order
    )
    record = resolve_backend("fake_boston").device.to_dict()
    for entries in record["instructions"].values():
        for entry in entries:
            entry[2] = 0.0
    perfect = qrc.sampling.calibrated_backend(
        record | {"t1_t2": [[1e9, 1e9]] * 156, "misreads": None}
    )
    sampler, v = Sampler(ptr, perfect, Options(tiles=1)), twins.uniform(4)
    np.testing.assert_allclose(sampler.exact(v, 3).z, twins.z(ptr, v, 3), atol=1e-8)
    assert sampler.tiles[0].step_cost["cz_per_step"] <= gates


@pytest.mark.parametrize("decoupling", [False, True])
def test_submitted_circuits_use_the_faster_instructions_and_no_feed_forward(decoupling):
    sampler = Sampler(
        qrc.RandomReinitReservoir(LINE), "fake_boston", Options(tiles=2, decoupling=decoupling)
    )
    programs = workload(sampler, twins.uniform(5), 100, 3).programs
    used = max((program.circuit for program in programs), key=len).count_ops()
    assert (used["reset_2"], used["measure_2"], used["measure"]) == (6, 6, 8)
    assert ("delay" in used) == decoupling
    assert not {"reset", "if_else"} & set(used)


def test_drift_cannot_pose_as_a_difference_between_early_and_late_steps():
    work = workload(Sampler(LINE, "fake_boston", Options(tiles=3)), twins.uniform(600), 90, 1)
    (owners,) = work.arrays.values()
    for tile in range(3):
        assert sorted(owners[:, tile, 0]) == list(range(600))
        assert abs(spearmanr(owners[:, tile, 0], range(600)).statistic) < 0.15


def test_few_shots_still_reach_every_tile():
    work = workload(Sampler(LINE, "fake_boston", Options(tiles=7)), twins.uniform(20), 8, 1)
    assert (work.arrays["owners-0"][:, :, 0] >= 0).sum(axis=0).tolist() == [20] * 7


def test_an_rrr_draws_each_shots_length_at_random():
    rrr = qrc.RandomReinitReservoir(LINE, 0.3)
    work = workload(Sampler(rrr, "fake_boston", Options(tiles=3)), twins.uniform(500), 200, 1)
    counts = np.array(
        [np.bincount(owners[owners >= 0], minlength=500) for owners in work.arrays.values()]
    )
    assert (counts.sum(axis=0) == 200).all()
    assert sorted(counts.mean(axis=1)) == pytest.approx([60, 140], abs=1.5)
    assert counts[0].var() == pytest.approx(200 * 0.3 * 0.7, rel=0.25)


@pytest.mark.parametrize("alpha", [0, 0.2])
def test_fitted_gates_halve_the_count_at_a_smaller_error(alpha):
    exact, v = qrc.PartialTraceReservoir.random(4, seed=0), twins.uniform(300, seed=9)
    exact = qrc.RandomReinitReservoir(exact, alpha) if alpha else exact
    both = qrc.fit_gates(exact), exact.with_trotter_steps(1)
    errors = [np.abs(twins.z(one, v) - twins.z(exact, v)).max() for one in both]
    counts = [
        Sampler(one, "fake_boston", Options(tiles=1)).tiles[0].step_cost["cz_per_step"]
        for one in both
    ]
    assert errors[0] < errors[1]
    assert counts[0] <= counts[1] / 2
    with pytest.raises(ValueError, match="use Trotter steps"):
        qrc.fit_gates(qrc.PartialTraceReservoir.random(3, seed=0), 1e-6)

import json
from pathlib import Path

import numpy as np
import pytest

import qrc_qiskit as qrc
from qrc_qiskit import learning

TASK = qrc.make_task("narma2", 26_000, seed=5)
X, Y = TASK.inputs, TASK.targets
PTR = qrc.PartialTraceReservoir.random(4, "line", seed=3, trotter_steps=1, trotter_order=1)


def error_at(shots, steps=6000, test_shots=None, **options):
    model = qrc.QRCRegressor(
        PTR, backend="numpy", shots=shots, window=8, input_range=(0, 0.5), **options
    )
    model.fit(X[:steps], Y[:steps])
    if test_shots:
        recipe = model.model_.recipe.changed(execution={"shots": test_shots})
        model.model_ = learning.Model(model.model_.design, recipe, model.model_.readout, 0)
    return 1 - model.score(X[6000:], Y[6000:], history=X[:6000])


@pytest.mark.parametrize(("degree", "tolerance"), [(1, 0.1), (2, 0.2)])
def test_one_pilot_predicts_the_error_at_other_shot_counts(degree, tolerance):
    planner = qrc.ShotPlanner(
        qrc.sample(PTR, 2 * X[:6000], 1024, window=8, seed=0)[8:], Y[8:6000], degree
    )
    for shots in (16, 256, 16384):
        assert planner.predict(shots) == pytest.approx(
            error_at(shots, degree=degree), rel=tolerance
        )
    needed = planner.shots_for(goal := planner.predict(300))
    assert needed == pytest.approx(300, abs=2)
    with pytest.raises(ValueError, match="no number of shots"):
        planner.shots_for(goal / 1000)
    best = planner.allocate(30, 1e-4)
    assert best.steps * best.shots <= 300_000
    assert best.nmse <= min(planner.predict(shots, 300_000 // shots) for shots in (10, 100, 10_000))
    assert (planner.eigentasks(4) > 1).sum() < (planner.eigentasks(4096) > 1).sum()


@pytest.mark.parametrize("seed", range(4))
def test_a_short_pilot_never_predicts_that_more_shots_hurt(seed):
    pilot = qrc.sample(PTR, 2 * X[:90], 1024, window=8, seed=seed)
    planner = qrc.ShotPlanner(pilot, Y[:90])
    curve = [planner.predict(shots) for shots in (4, 64, 1024, 3000, 16384, None)]
    assert curve == sorted(curve, reverse=True)
    assert planner.shots_for(curve[1]) <= 64


def test_one_qubits_eigentask_is_its_signal_to_noise_ratio():
    swap = qrc.PartialTraceReservoir([[0, np.pi / 4], [0, 0]])  # Z = 2v - 1
    planner = qrc.ShotPlanner(qrc.sample(swap, 2 * X, 64, "numpy", 1, seed=0), X, degree=1)
    assert planner.eigentasks(100) == pytest.approx([100 * (1 / 3) / (2 / 3)], rel=0.05)


@pytest.mark.parametrize(("trained", "deployed"), [(8192, 16), (32, 8192)])
def test_a_shot_aware_readout_does_better_at_another_shot_count(trained, deployed):
    assert error_at(trained, deploy_shots=deployed) < 0.85 * error_at(trained, test_shots=deployed)


def manual_pilot(seed, shots=256, *, exact=False):
    task = qrc.make_task("narma2", 2400, seed)
    ptr = qrc.PartialTraceReservoir.random(4, "line", seed=3, trotter_steps=1)
    pilot = qrc.sample(ptr, 2 * task.inputs, shots, window=8, seed=seed)
    z = qrc.expectations(ptr, 2 * task.inputs, 8)[8:] if exact else False
    return qrc.ShotPlanner(pilot[8:], task.targets[8:], exact=z)


AT_A_MILLION_SHOTS = 0.0392  # measured by python -m benchmarks ranges


def test_a_small_pilot_gives_a_range_and_calls_nothing_unreachable(caplog):
    planner = manual_pilot(0)
    found = planner.predict_range(10**6)
    assert found.low < AT_A_MILLION_SHOTS < found.high
    assert "about" not in str(found)
    assert planner.predict_range(256).is_resolved
    planner.predict(256)
    assert not caplog.messages
    planner.predict(10**6)
    assert str(found) in caplog.text
    with pytest.raises(qrc.InputError, match="too small to tell"):
        planner.shots_for(0.045)


def test_ranges_hold_the_measured_error_and_exact_values_narrow_them():
    alone, helped = (
        [manual_pilot(seed, exact=exact).predict_range(10**6) for seed in range(10)]
        for exact in (False, True)
    )
    for found in (alone, helped):
        assert sum(one.low <= AT_A_MILLION_SHOTS <= one.high for one in found) >= 8
    assert all(one.is_resolved for one in helped)
    assert np.mean([one.nmse for one in helped]) == pytest.approx(AT_A_MILLION_SHOTS, rel=0.06)


def test_exact_values_of_other_steps_are_refused():
    pilot, z = qrc.sample(PTR, 2 * X[:200], window=8), qrc.expectations(PTR, 2 * X[:201], 8)
    with pytest.raises(qrc.InputError, match="shapes"):
        qrc.ShotPlanner(pilot, Y[:200], exact=z)
    with pytest.raises(qrc.InputError, match="further"):
        qrc.ShotPlanner(pilot, Y[:200], exact=z[1:])


@pytest.mark.parametrize("seed", range(6))
def test_a_short_pilot_never_advises_a_handful_of_steps_for_no_error(seed):
    swap = qrc.PartialTraceReservoir([[0, np.pi / 4], [0, 0]])  # its NMSE is 2 / (2 + shots)
    pilot = qrc.sample(swap, 2 * X[:100], 16, "numpy", 1, seed=seed)
    best = qrc.ShotPlanner(pilot, X[:100], degree=1).allocate(60)
    assert best.steps >= 13
    assert best.nmse > 0
    assert best.high > 2 / (2 + best.shots)
    assert "about" not in str(best.prediction)


def test_the_command_names_its_quantity_beside_what_the_run_measured(qrc_command):
    Path("job.toml").write_text('[data]\ntask = "narma2"\n[reservoir]\nsearch = 10\n')
    result = json.loads(qrc_command("run", "job.toml", "--out", "run", "--json"))
    rung = next(row for row in result["error_budget"] if row["rung"] == "device noise")
    text = qrc_command("shots", "run")
    assert "expected NMSE on fresh data" in text
    assert f"{result['test_nmse']:.3g} at 1,024 shots, and {rung['test_nmse']:.3g} without" in text
    error = qrc_command("shots", "run", "--nmse", 1e-5, fails=True)
    assert "no number of shots" in error
    assert f"{rung['test_nmse']:.3g} without shot noise" in error
    answer = json.loads(qrc_command("shots", "run", "--nmse", 0.1, "--json"))
    assert answer["shots_range"][0] <= answer["shots"] <= answer["shots_range"][1]
    assert answer["without_shot_noise"]["nmse"] == pytest.approx(rung["test_nmse"], rel=0.3)


def test_the_range_covers_the_cost_of_few_training_steps():
    pilot = qrc.sample(PTR, 2 * X, 1024, window=8, seed=0)
    features = learning.quantum_features([pilot], readout := learning.ReadoutSettings())
    parts = np.arange(8, 3208).reshape(-1, 80)
    fits = (learning.Fitter(readout).fit(features, Y[:, None], p[:60], p[60:]) for p in parts)
    measured = np.mean([learning.nmse(Y[6000:], fit(features[6000:])) for fit in fits])
    found = qrc.ShotPlanner(pilot[8:6000], Y[8:6000]).predict_range(1024, 80)
    assert found.low < measured < found.high


def test_the_manuals_pilot_predicts_what_a_million_shots_give():
    task = qrc.make_task("narma2", 2400)
    ptr = qrc.PartialTraceReservoir.random(4, "line", seed=3, trotter_steps=1)
    pilot = qrc.sample(ptr, 2 * task.inputs, shots=256, window=8, seed=0)[8:]
    np.testing.assert_allclose(
        pilot.exact_z, qrc.expectations(ptr, 2 * task.inputs, 8)[8:], atol=1e-9
    )
    model = qrc.QRCRegressor(ptr, shots=10**6, window=8, input_range=(0, 0.5))
    model.fit(task.inputs, task.targets)
    measured = 1 - model.score(X[8:], Y[8:], history=X[:8])
    assert qrc.ShotPlanner(pilot, task.targets[8:]).predict(10**6) == pytest.approx(
        measured, rel=0.15
    )

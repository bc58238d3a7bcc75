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


def test_capacities_of_a_delay_line_and_of_noise():
    couplings = np.diag([np.pi / 4] * 2, 1)
    line = qrc.PartialTraceReservoir(couplings, gates=[(1, 2, np.pi / 4), (0, 1, np.pi / 4)])
    exact, few = learning.capacities(line, [None, 2], window=4)
    assert exact.by_delay[:3] == pytest.approx([1, 1, 0], abs=1e-9)
    assert exact.nonlinear == 0
    assert few.memory == pytest.approx(1, abs=0.05)  # signal 1/3 and noise (2/3)/2 on each qubit
    (deaf,) = learning.capacities(qrc.PartialTraceReservoir(np.zeros((5, 5))), [16], window=1)
    assert deaf.memory + deaf.nonlinear == 0
    assert learning.capacities(PTR, [None], window=8)[0].nonlinear > 0.01

import numpy as np
import pytest

import qrc_qiskit as qrc
from qrc_qiskit.data import TASKS


@pytest.mark.parametrize("name", TASKS)
def test_tasks_are_seeded(name):
    first, again, other = (qrc.make_task(name, 200, seed) for seed in (1, 1, 2))
    assert first.inputs.shape == first.targets.shape == (200,)
    assert np.array_equal(first.targets, again.targets)
    assert not np.allclose(first.targets, other.targets)
    assert first.forecast == np.array_equal(first.inputs[1:], first.targets[:-1])


def test_recursions():
    def series(name):
        task = qrc.make_task(name, 300)
        return task.inputs, task.targets, np.arange(12, 300)

    u, y, t = series("narma2")
    np.testing.assert_allclose(
        y[t], 0.4 * y[t - 1] + 0.4 * y[t - 1] * y[t - 2] + 0.6 * u[t] ** 3 + 0.1
    )
    u, y, t = series("NARMA-10")
    total = sum(y[t - lag] for lag in range(1, 11))
    np.testing.assert_allclose(y[t], y[t - 1] * (0.3 + 0.05 * total) + 1.5 * u[t - 9] * u[t] + 0.1)
    u, y, t = series("delay5")
    np.testing.assert_array_equal(y[t], u[t - 5])
    u, y, t = series("parity3")
    np.testing.assert_array_equal(y[t], (u[t] + u[t - 1] + u[t - 2]) % 2)
    u, y, t = series("henon")
    np.testing.assert_allclose(y[t], 1 - 1.4 * u[t] ** 2 + 0.3 * u[t - 1])
    u, y, t = series("channel")
    assert np.corrcoef(y[t], u[t - 2])[0, 1] > 0.9


@pytest.mark.parametrize("order", [10, 20, 50])
def test_narma_neither_diverges_nor_sticks(order):
    targets = qrc.make_task(f"narma{order}", 100_000).targets
    assert targets.max() <= 1
    assert (targets == 1).mean() < 0.005


@pytest.mark.parametrize(
    ("name", "mean", "spread"),
    [("mackey_glass", 0.93, 0.226), ("lorenz", 0, 7.9), ("ar1", 0.5, 1 / 6), ("ma2", 0.5, 1 / 6)],
)
def test_known_moments(name, mean, spread):
    series = qrc.make_task(name, 5000).inputs
    assert series.mean() == pytest.approx(mean, abs=spread / 5)
    assert series.std() == pytest.approx(spread, rel=0.04)

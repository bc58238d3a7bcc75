"""The window search does not take a tie with the whole history for the end."""

import numpy as np
import pytest
from qiskit import QuantumCircuit

import qrc_qiskit as qrc


def flipper(alpha=0.0):
    """Its Z is the parity of every bit that it reads, so only a window of n gives parityN."""
    flip = QuantumCircuit(1)
    flip.x(0)
    return qrc.RandomReinitReservoir((QuantumCircuit(1), flip), alpha=alpha)


@pytest.mark.parametrize(("bits", "alpha"), [(3, 0), (5, 0), (9, 0), (13, 0), (32, 0), (4, 0.001)])
@pytest.mark.parametrize("shots", [None, 1024])
def test_a_reservoir_that_never_forgets_gets_the_one_window_that_works(bits, alpha, shots):
    task = qrc.make_task(f"parity{bits}", 600)
    model = qrc.QRCRegressor(flipper(alpha), shots=shots).fit(task.inputs[:400], task.targets[:400])
    assert model.window_ == bits
    assert model.score(task.inputs[400:], task.targets[400:], history=task.inputs[:400]) > 0.999


def test_a_useful_short_window_does_not_hide_a_better_long_one():
    task = qrc.make_task("parity6", 1000)
    model = qrc.QRCRegressor(flipper()).fit(task.inputs, task.inputs + 2 * task.targets)
    assert model.window_ == 6


def test_a_classifier_finds_that_window_too():
    task = qrc.make_task("parity3", 400)
    assert qrc.QRCClassifier(flipper()).fit(task.inputs, task.targets).window_ == 3


@pytest.mark.parametrize("seed", range(4))
def test_luck_does_not_buy_a_long_window_for_noise(seed):
    rng = np.random.default_rng(seed)
    model = qrc.QRCRegressor(flipper()).fit(rng.integers(2, size=600), rng.normal(size=600))
    assert model.window_ <= 3

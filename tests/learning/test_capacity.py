import numpy as np
import pytest

import qrc_qiskit as qrc
from qrc_qiskit import learning


def drawn(topology, seed, qubits=4, **settings):
    formula = {"trotter_steps": 1, "trotter_order": 1}
    return qrc.PartialTraceReservoir.random(qubits, topology, seed, **formula, **settings)


def delay_line(qubits):
    swaps = [(first, first + 1, np.pi / 4) for first in reversed(range(qubits))]
    return qrc.PartialTraceReservoir(np.diag([np.pi / 4] * qubits, 1), gates=swaps)


def test_capacities_of_a_delay_line_and_of_noise():
    exact, few = learning.capacities(delay_line(2), [None, 2], window=4)
    assert exact.by_delay[:3] == pytest.approx([1, 1, 0], abs=1e-9)
    assert exact.nonlinear == 0
    assert few.memory == pytest.approx(1, abs=0.05)  # signal 1/3 and noise (2/3)/2 on each qubit
    (deaf,) = learning.capacities(qrc.PartialTraceReservoir(np.zeros((5, 5))), [16], window=1)
    assert deaf.memory + deaf.nonlinear == 0
    assert learning.capacities(drawn("line", 3), [None], window=8)[0].nonlinear > 0.01


def test_a_long_delay_line_is_followed_to_its_end_unless_that_is_forbidden(caplog):
    (whole,) = learning.capacities(delay_line(30), [None], degree=1)
    assert whole.by_delay[:31] == pytest.approx([1] * 30 + [0], abs=1e-9)
    assert whole.memory == pytest.approx(30)
    assert not whole.cut_short
    assert not caplog.messages
    (short,) = learning.capacities(delay_line(30), [None], degree=1, delays=12)
    assert short.memory == pytest.approx(12)
    assert "past 12 delays" in short.cut_short[0]
    assert short.cut_short[0] in caplog.text


def test_one_slow_qubit_has_a_geometric_memory():
    """Z moves a share p of the way to the input's value, so delay k holds (1 - r) r**k."""
    share = 0.01
    slow = qrc.PartialTraceReservoir([[0, np.arcsin(np.sqrt(share)) / 2], [0, 0]])
    exact, noisy = learning.capacities(slow, [None, 1024], steps=20_000, degree=2)
    rate = (1 - share) ** 2
    assert exact.by_delay[:300] == pytest.approx((1 - rate) * rate ** np.arange(300), rel=1e-5)
    signal = share**2 / (1 - rate) / 3
    assert noisy.memory == pytest.approx(signal / (signal + (1 - signal) / 1024), abs=0.03)
    assert exact.nonlinear == noisy.nonlinear == 0


@pytest.mark.parametrize("settings", [{"seed": 0}, {"seed": 2}, {"seed": 0, "scale": 0.3}])
def test_a_chains_memory_is_its_number_of_qubits(settings):
    (exact,) = learning.capacities(drawn("chain", **settings), [None], degree=2)
    assert exact.memory == pytest.approx(4, abs=0.01)
    assert exact.nonlinear == 0
    assert not exact.cut_short


def test_a_memory_longer_than_the_series_is_reported_as_cut_short():
    (exact,) = learning.capacities(drawn("chain", 0, scale=0.03), [None], steps=5000, degree=1)
    assert "use more steps" in exact.cut_short[0]


def test_twelve_delays_reverse_a_ranking():
    pair = drawn("chain", 0), drawn("all_to_all", 1)
    short, whole = (
        [learning.capacities(one, [None], delays=delays, degree=1)[0].memory for one in pair]
        for delays in (12, None)
    )
    assert short[0] + 0.2 < short[1]
    assert whole[0] > whole[1] + 0.2


def test_products_agree_with_plain_regressions():
    reservoir, v = drawn("all_to_all", 1), np.random.default_rng(5).random(100_000)
    z, u = qrc.expectations(reservoir, v, 3)[2:], 2 * v - 1
    basis = np.linalg.qr(z - z.mean(axis=0))[0]
    product = u[2:] * u[1:-1] * u[:-2]  # the output is affine in each input
    plain = np.square(product @ basis).sum() / (product @ product)
    (found,) = learning.capacities(reservoir, [None], window=3, steps=50_000)
    assert plain > 0.5
    assert found.by_degree[2] == pytest.approx(plain, abs=0.03)


def test_luck_is_rarely_taken_for_capacity():
    deaf = qrc.PartialTraceReservoir(np.zeros((4, 4)))
    found = learning.capacities(deaf, [16] * 100, steps=1000, degree=2)
    assert sum(one.memory + one.nonlinear > 0 for one in found) <= 4

"""Each certificate against a slow twin, against answers known on paper, and by repetition."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

import qrc_qiskit as qrc
from qrc_qiskit import bounds
from qrc_qiskit.bounds.betting import BETS, WEIGHTS

ABSOLUTE = bounds.Loss()


def assert_rarely_fails(failures, delta):
    """So many failures would be a one in a thousand event for a bound that fails at its delta."""
    assert sum(failures) <= binom.ppf(0.999, len(failures), delta)


def wealth(shares, mean, gap):
    return sum(
        weight * math.prod(((1 - bet * x) / (1 - bet * mean)) ** (1 / gap) for x in shares)
        for bet, weight in zip(BETS, WEIGHTS, strict=True)
    )


@given(st.lists(st.floats(0, 1), min_size=1, max_size=60), st.integers(1, 4), st.floats(0.01, 0.4))
def test_the_bound_solves_its_equation(shares, gap, delta):
    bound = bounds.betting_bound(3 * np.array(shares), 3, delta, gap) / 3
    assert np.mean(shares) <= bound + 1e-12
    if bound == 1:
        assert wealth(shares, 1, gap) <= (1 + 1e-9) / delta
    else:
        assert wealth(shares, bound, gap) == pytest.approx(1 / delta, rel=1e-6)


def test_without_any_loss_it_is_close_to_the_rule_of_three():
    assert WEIGHTS.sum() == pytest.approx(1)
    least = 1 - 0.05 ** (1 / 1000)  # no valid bound is lower
    assert least < bounds.betting_bound(np.zeros(1000)) < 1.1 * least
    assert bounds.betting_bound(np.zeros(7000), gap=7) == pytest.approx(
        bounds.betting_bound(np.zeros(1000))
    )


@pytest.mark.parametrize("steps", [10, 100, 1000])
def test_the_exact_chance_of_failing_on_rare_full_losses_is_below_delta(steps):
    """Every mean is tried just above a possible bound, where the chance of failing peaks."""
    counts = np.arange(min(steps, 40))
    issued = np.array([bounds.betting_bound(np.arange(steps) < count) for count in counts])
    chances = binom.cdf(counts, steps, issued + 1e-9)[issued < 1]
    assert 0.03 < chances.max() <= 0.05


def sticky_chain(rng, steps):
    """Long spells of full loss. The expectation of each step follows from the one before."""
    losses, means = [0.0], []
    for draw in rng.random(steps):
        means.append(0.95 if losses[-1] else 0.005)
        losses.append(float(draw < means[-1]))
    return np.array(losses[1:]), np.mean(means), 1


def drift(rng, steps):
    means = np.linspace(0, 0.2, steps) ** 2
    return rng.random(steps) < means, means.mean(), 1


def adversary(rng, steps):
    """It raises the expected loss for as long as no loss has shown."""
    first = rng.geometric(mean := 0.02)
    return np.arange(1, steps + 1) == first, mean * min(first, steps) / steps, 1


def shared_rare_losses(rng, steps):
    """Each rare event spoils ten steps in a row, so only steps ten apart are independent."""
    events = rng.random(steps + 9) < 0.01
    return np.convolve(events, np.ones(10), "valid") > 0, 1 - 0.99**10, 10


@pytest.mark.parametrize("case", [sticky_chain, drift, adversary, shared_rare_losses])
def test_it_holds_by_repetition_on_hard_series(case):
    rng = np.random.default_rng(0)
    drawn = [case(rng, 400) for _ in range(600)]
    assert_rarely_fails([bounds.betting_bound(x, 1, 0.1, gap) < mu for x, mu, gap in drawn], 0.1)


def test_the_repetition_catches_a_bound_that_ignores_dependence():
    rng = np.random.default_rng(0)
    drawn = [shared_rare_losses(rng, 400) for _ in range(600)]
    with pytest.raises(AssertionError):
        assert_rarely_fails([bounds.betting_bound(x, 1, 0.1) < mu for x, mu, _ in drawn], 0.1)


@pytest.mark.parametrize("losses", [[], [1.5], [-0.1], [math.nan]])
def test_losses_outside_the_cap_are_refused(losses):
    with pytest.raises(qrc.InputError, match="losses"):
        bounds.betting_bound(losses)


def test_a_series_certificate_says_what_it_leaves_out():
    truth = np.random.default_rng(0).normal(size=2000)
    made = truth + 0.1 + 50 * (np.arange(2000) == 7)
    found = bounds.certify_series(made, truth, cap=2)
    assert found.risk == pytest.approx(0.1 + 1.9 / 2000)
    assert found.risk < found.risk_bound < 1.1 * found.risk
    assert (found.capped, found.vacuous) == (1, False)
    assert "nothing about the future" in str(found)
    assert "in full, the mean loss was 0.125" in str(found)
    assert "vacuous" in str(bounds.certify_series(0 * truth, truth, cap=20))
    with pytest.raises(qrc.InputError, match="shape"):
        bounds.certify_series(made[1:], truth, cap=2)


def test_one_spike_does_not_make_a_useless_predictor_beat_the_constant():
    truth = np.random.default_rng(0).normal(size=1000) + 5000 * (np.arange(1000) == 500)
    found = bounds.certify_series(np.full(1000, 2.0), truth, cap=10)
    assert found.constant_risk == pytest.approx(math.sqrt(2 / math.pi), rel=0.05)
    assert found.vacuous


def test_a_printed_bound_is_rounded_up():
    shown = map(bounds.rounded_up, (0.0027001, 0.0027, 1234.5, 9.9901))
    assert list(shown) == ["0.00271", "0.0027", "1,240", "10"]


def test_narma2_forgets_as_fast_as_is_claimed_and_rarely_passes_a_ceiling():
    known, rng = bounds.task_memory("narma2"), np.random.default_rng(0)
    low, high = (np.full((2, 50_000), end) for end in known.target_range)
    for gap in range(30):
        assert known.reach(gap) / 3 < (high[0] - low[0]).mean() <= known.reach(gap) * (1 + 1e-9)
        drive = 0.6 * rng.uniform(0, 0.5, 50_000) ** 3 + 0.1
        low, high = (np.array([0.4 * y[0] * (1 + y[1]) + drive, y[0]]) for y in (low, high))
    assert all(
        (high[0] - level).clip(0).mean() <= excess + 1e-6 for level, excess in known.ceilings
    )


@pytest.mark.parametrize(("task", "gap"), [("delay0", 1), ("delay3", 4), ("parity3", 3)])
def test_a_finite_memory_ends_where_the_task_forgets(task, gap):
    made = qrc.make_task(task, 4000)
    reads = made.inputs[np.arange(gap, 4000)[:, None] - np.arange(gap)]
    expected = reads[:, -1] if "delay" in task else reads.sum(axis=1) % 2
    assert np.array_equal(made.targets[gap:], expected)
    known = bounds.task_memory(task)
    assert (known.reach(gap - 1), known.reach(gap), known.independent_gap(1)) == (1, 0, gap)


@pytest.fixture(scope="module")
def estimator():
    task = qrc.make_task("narma2", 1000)
    options = {"qubits": 2, "search": 5, "backend": "numpy", "shots": 64, "input_range": (0, 0.5)}
    return qrc.QRCRegressor(**options).fit(task.inputs, task.targets)


@pytest.mark.parametrize("spacing", [None, 1])
def test_an_estimators_certificate_covers_its_risk_by_repetition(estimator, spacing):
    fresh = qrc.make_task("narma2", 100_000, seed=99)
    risk = np.abs(estimator.predict(fresh.inputs) - fresh.targets).mean()
    issued = np.array(
        [
            bounds.certify(estimator, "narma2", 1000, 0.2, seed=seed, spacing=spacing).risk_bound
            for seed in range(100)
        ]
    )
    assert_rarely_fails(issued < risk, 0.2)
    assert issued.mean() < (2 if spacing else 1.1) * risk


def test_certify_takes_an_estimator_its_model_or_its_file(estimator, tmp_path):
    estimator.save(tmp_path / "model.json")
    found = bounds.certify(estimator, "narma2", 500)
    for same in (estimator.model_, qrc.load_model(tmp_path / "model.json")):
        assert bounds.certify(same, "narma2", 500) == found
    for task in ("narma10", "ar1", "lorenz"):
        assert "No certificate" in str(bounds.certify(estimator, task))


def test_certify_refuses_what_it_cannot_cover():
    u, small = np.random.default_rng(0).random((60, 2)), {"qubits": 1, "search": 0, "window": 2}
    for unfit, cause in (
        (qrc.QRCRegressor(), "fitted"),
        (qrc.QRCClassifier(**small).fit(u[:, 0], u[:, 0] > 0.5), "regressor"),
        (qrc.ReservoirFeatures(**small).fit(u[:, 0]), "regressor"),
        (qrc.QRCRegressor(**small).fit(u, u[:, 0]), "one input"),
    ):
        with pytest.raises(qrc.InputError, match=cause):
            bounds.certify(unfit, "narma2")
    with pytest.raises(qrc.InputError, match="the task's"):
        bounds.certify_predictions("narma2", u[:, 0], u[:, 1], 3)


def test_on_a_device_it_asks_for_the_consecutive_steps_that_earlier_releases_paid_for(ibm):
    task, sizes = qrc.make_task("delay1", 40), {"qubits": 1, "search": 0, "window": 2, "shots": 8}
    model = qrc.QRCRegressor(**sizes).fit(task.inputs, task.targets).model_
    model = model.executed(backend="ibm_manila")
    series = qrc.make_task("delay1", 20 + model.memory, np.random.SeedSequence(0, spawn_key=[1]))
    reseeded = model.recipe.model_copy(update={"seed": 1 << 64})
    qrc.learning.Model(model.design, reseeded, model.readout, 0).predict(
        series.inputs[:, None], model.memory
    )
    paid = len(ibm.jobs)
    found = bounds.certify(model, "delay1", 20)
    assert len(ibm.jobs) == paid > 0
    assert "stationary" in found.hypotheses[-1].statement


def test_the_price_of_shots_is_that_of_the_papers_remark():
    """One Z of 0 has the variance 1 / S, so a weight w errs by w sqrt(2 / (pi S)) on average."""
    rng, weight, shots, steps = np.random.default_rng(0), 0.3, 400, 50_000
    made = weight * (2 * rng.binomial(shots, 0.5, (steps, 1)) / shots - 1)
    truth = np.full((steps, 1), 0.01)
    found = bounds.Certifier(ABSOLUTE, 1.0, 0.05, ()).shot_bounds(made, 0 * made, truth)
    remark = weight / math.sqrt(shots)
    assert math.sqrt(2 / math.pi) * remark < found.shot_price < 0.83 * remark
    assert 0.01 < found.ideal_bound < 0.0102
    assert found.shot_bound > np.abs(made - truth).mean()


@given(st.integers(0, 10**6), st.sampled_from([ABSOLUTE, bounds.Loss("huber", 0.3)]))
def test_the_shot_bound_covers_every_sample_of_any_loss(seed, loss):
    made, ideal, truth = np.random.default_rng(seed).normal(size=(3, 300, 2))
    certifier = bounds.Certifier(loss, 1.5, 0.4, ())
    found = certifier.shot_bounds(made, ideal, truth)
    assert found.shot_bound > certifier.losses(made, truth).mean()


def test_the_inverted_bound_meets_its_goal_on_paper():
    """With an error of e and Gaussian shot noise, the shot bound is about e + sqrt(2 / (pi S))."""
    truth, rng = np.zeros((100_000, 1)), np.random.default_rng(0)
    certifier = bounds.Certifier(ABSOLUTE, 1.0, 0.05, ())

    def predict(shots):
        return 0.05 + rng.normal(size=truth.shape) / math.sqrt(shots or math.inf)

    found = bounds.guarantee(certifier, predict, truth, 0.07)
    needed = 2 / math.pi / 0.02**2
    assert needed < found.guaranteed_shots <= 1.15 * needed
    assert found.estimated_shots <= found.certified_shots < found.guaranteed_shots / 4
    assert np.abs(predict(found.certified_shots)).mean() < 0.07
    out_of_reach = bounds.guarantee(certifier, predict, truth, 0.04)
    assert (out_of_reach.guaranteed_shots, out_of_reach.estimated_shots) == (None, None)
    assert "no number of shots" in str(out_of_reach)
    just_above_ideal = bounds.guarantee(certifier, predict, truth, found.ideal_bound + 1e-6)
    assert just_above_ideal.guaranteed_shots is None
    assert just_above_ideal.least_shot_bound > just_above_ideal.risk


def lagged(task, steps, seed, lags=4):
    made = qrc.make_task(task, steps + lags, seed)
    features = made.inputs[np.arange(lags, steps + lags)[:, None] - np.arange(lags)]
    return features, made.targets[lags:]


def test_the_bound_from_the_training_series_covers_the_averaged_readout_by_repetition():
    (features, truth), failures, ratios = lagged("narma2", 50_000, 1000), [], []
    for seed in range(100):
        found, predictor = bounds.certify_training("narma2", *lagged("narma2", 1500, seed), 4, 0.2)
        risk = np.abs(predictor(features)[:, 0] - truth).mean()
        failures.append(found.risk_bound < risk)
        ratios.append(found.risk_bound / risk)
    assert_rarely_fails(failures, 0.2)
    assert max(ratios) < 1.6


def test_the_bound_from_the_training_series_is_not_fooled_by_overfitting():
    """Noise features fit 200 steps almost perfectly, and predict nothing."""
    features = np.random.default_rng(0).normal(size=(200, 190))
    found, _ = bounds.certify_training("delay1", features, lagged("delay1", 200, 0)[1], 1)
    assert found.risk_bound > 0.25
    assert found.vacuous
    assert bounds.certify_training("narma10", features, features[:, 0], 1)[0].risk_bound is None
    assert "long enough" in str(bounds.certify_training("delay1", *lagged("delay1", 15, 0), 4)[0])


def test_no_readout_of_the_progression_has_seen_a_step_within_its_gap():
    features, truth = lagged("narma2", 400, 0)
    arguments = 4, qrc.learning.Fitter(qrc.learning.ReadoutSettings()), 0.05, ABSOLUTE

    def predictions(targets):
        found = bounds.progression(
            bounds.task_memory("narma2"), features, targets[:, None], *arguments
        )
        return found.predictions[:, 0], found.certifier.gap

    before, gap = predictions(truth)
    distances = []
    for step in range(10, 200):
        moved = predictions(truth + 0.05 * (np.arange(400) == step))[0] != before
        distances.append(400 - len(before) + moved.argmax() - step)
    assert min(distances) == gap


def test_the_factors_multiply_to_the_papers_excess(estimator):
    model, data = estimator.model_, bounds.task_model("narma2")
    factors = bounds.excess_factors(model, data, 1000, risk=0.01)
    assert len(factors) == 5
    assert min(factors.values()) > 1
    assert math.prod(factors.values()) == pytest.approx(
        bounds.device_bound(model, data, 1000).value / 0.01
    )
    assert bounds.excess_factors(model, None, 1000, risk=0.01) == {}

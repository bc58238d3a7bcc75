import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import qrc_qiskit as qrc
from qrc_qiskit import learning
from qrc_qiskit.learning import Dataset, NaiveRule, Repairs, Scorer, find_period

TIME = np.arange(240)


def noise(seed, size=240):
    return np.random.default_rng(seed).normal(size=size)


def slow_rule(rule, past, step):
    seasons = -(-step // rule.period)
    same = len(past) - 1 + step - seasons * rule.period
    repeated = past[same :: -rule.period][: rule.seasons].mean()
    changes = (past[rule.period :] - past[: -rule.period])[::-1][: rule.drift_steps]
    return repeated + seasons * (changes.mean() if len(changes) else 0)


@given(st.integers(1, 7), st.integers(0, 30), st.integers(1, 4), st.integers(7, 39))
def test_naive_rules_match_their_definition(period, drift_steps, seasons, origin):
    rule, series = NaiveRule(period, drift_steps, seasons), noise(origin, 40)
    found = rule.paths(series[:, None], np.array([origin]), 15)[0, :, 0]
    expected = [slow_rule(rule, series[: origin + 1], step) for step in range(1, 16)]
    np.testing.assert_allclose(found, expected, atol=1e-12)
    if origin >= rule.lookback - 1:
        recent = series[None, origin + 1 - rule.lookback : origin + 1, None]
        assert rule.following(recent).item() == pytest.approx(expected[0])


@pytest.mark.parametrize("period", [2, 4, 7, 12, 24, 52])
@pytest.mark.parametrize("shape", ["wave", "peak", "two peaks"])
def test_the_period_is_found_under_a_trend_and_noise(period, shape):
    time = np.arange(10 * period + 40)
    turn = 2 * np.pi * time / period
    season = {
        "wave": 5 * np.cos(turn),
        "peak": 30.0 * (time % period == 0),
        "two peaks": 4 * np.cos(turn) + 5 * np.cos(2 * turn),
    }[shape]
    assert find_period((season + 0.5 * time + noise(period, len(time)))[:, None]) == period


@pytest.mark.parametrize("rows", [36, 180, 1000])
def test_series_without_seasons_rarely_get_a_period(rows):
    filters = ([1], [1, -0.7], [1, -1])
    drawn = [lfilter([1], poles, noise(seed, rows)) for poles in filters for seed in range(30)]
    assert np.mean([find_period(series[:, None]) is not None for series in drawn]) < 0.05
    assert find_period(np.arange(rows, dtype=float)[:, None]) is None


@pytest.mark.parametrize("name", learning.FRAMINGS)
def test_each_framing_decodes_its_own_targets_and_reads_no_later_row(name):
    series = np.exp(0.1 * noise(0).cumsum())[:, None]
    dataset = Dataset.of_series(series, 1)
    framing = dataset.framings(name, NaiveRule(12, 24))[0].without_floor
    problem, rows = learning.Problem.of(dataset, framing), np.arange(12, 239)
    decoded = problem.decoded(problem.targets[rows], rows)
    np.testing.assert_allclose(decoded, series[rows + 1])
    for length in (1, 5, 12, 13, 100):
        np.testing.assert_array_equal(framing.inputs(series[:length]), problem.inputs[:length])


@pytest.mark.parametrize("name", ["linear", "polynomial", "esn"])
@pytest.mark.parametrize("transform", ["level", "seasonal"])
def test_a_baselines_closed_loop_equals_feeding_its_predictions_back(name, transform):
    series = (np.sin(TIME / 2) + np.sin(TIME / 3) ** 3 + 0.05 * noise(1))[:, None]

    def fitted(values):  # the rows that are changed lie in the test part, so the fit stays
        dataset = Dataset.of_series(values, 1)
        framings = dataset.framings(transform, NaiveRule(3, 6))
        return learning.fit_baselines(dataset, framings, 2, 8, 20, 0)[name]

    paths, fed = fitted(series).paths(np.array([200, 210]), 4), series.copy()
    for row in range(210, 214):
        fed[row + 1] = fitted(fed).predictions()[row]
    np.testing.assert_allclose(paths[1], fed[211:215], atol=1e-9)


@pytest.mark.parametrize("transform", ["level", "growth", "seasonal"])
def test_the_reservoirs_closed_loops_side_by_side_equal_each_alone(transform):
    dataset = Dataset.of_series((5 + np.sin(TIME / 2) + 0.05 * noise(1))[:, None], 1)
    (framing,) = dataset.framings(transform, NaiveRule(3, 6))
    recipe = learning.Recipe.parse(
        {"reservoir": {"search": 0}, "readout": {"lags": 2}, "execution": {"shots": "exact"}}
    )
    design = learning.select(problem := learning.Problem.of(dataset, framing), recipe)
    learner = learning.ReservoirMap(design, recipe).learner(problem)
    model, paths = learning.Model.of(learner), learner.paths(np.array([200, 215]), 6)
    for origin, path in zip((200, 215), paths, strict=True):
        np.testing.assert_allclose(path, model.generate(dataset.series[: origin + 1], 6))


@pytest.mark.parametrize("length", [1, 2, 5, 9, 200])
def test_generate_equals_repeated_predict_for_any_history(length):
    wave = np.sin(0.5 * TIME)
    options = {"search": 0, "window": 8, "lags": 2, "shots": None, "backend": "numpy"}
    model = qrc.QRCRegressor(**options).fit(wave[:-1], wave[1:] + 0.01 * noise(0, 239)).model_
    series = wave[:length, None]
    for _ in range(12):
        series = np.vstack([series, model.predict(series, len(series) - 1)])
    np.testing.assert_allclose(model.generate(wave[:length, None], 12), series[length:], atol=1e-9)


def test_a_loop_that_runs_away_is_held_and_says_so():
    inputs = np.random.default_rng(0).uniform(0, 2, 200)
    model = qrc.QRCRegressor(search=0, lags=1, window=1, shots=None).fit(inputs, inputs**2).model_
    with pytest.warns(UserWarning, match="ran away at step 2"):
        generated = model.generate(np.append(inputs, 1.5)[:, None], 50)
    assert generated[0, 0] == pytest.approx(2.25)
    assert generated.max() < 3.1


ORDINARY = {
    "noise": noise(0),
    "walk": noise(1).cumsum(),
    "line": 3.0 * TIME,
    "epidemic": 1.1**TIME * (1 + 0.02 * noise(2)),
    "rare counts": np.random.default_rng(3).poisson(0.05, 240) * 5.0,
    "monthly peak": 100.0 * (TIME % 30 == 0) + noise(4),
    "square wave": 50.0 * (TIME // 20 % 2) + noise(5),
    "storm": noise(6) * np.where(abs(TIME - 100) < 10, 15, 1),
    "gap": np.where(abs(TIME - 100) < 30, np.nan, TIME + 0.1 * noise(7)),
    "chaos": qrc.make_task("henon", 240).inputs,
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_series_are_not_repaired(name):
    assert Repairs.find(ORDINARY[name][:, None], None) == Repairs()


def test_repairs_find_each_kind_in_its_column():
    series = np.column_stack([noise(0), 2.0 * TIME + noise(1)])
    spoilt = series.copy()
    spoilt[50, 1], spoilt[-1, 0] = 400, -60  # the first lies within its column's range
    spoilt[120:, 0] += 40
    repairs = Repairs.find(spoilt, None)
    assert repairs.outliers == ((50, 1),)
    assert [one[:2] for one in repairs.shifts + repairs.last_values] == [(120, 0), (239, 0)]
    assert np.nanmax(np.abs(repairs(spoilt) - series - [40, 0])) < 3
    assert Repairs.find(spoilt, None, is_whole=False).last_values == ()


@pytest.mark.parametrize(("rows", "memory"), [(60, 0.0), (600, 0.7)])
def test_intervals_of_scores_hold_and_equal_models_are_rarely_ranked(rows, memory):
    held, ranked = [], []
    for seed in range(400):
        errors = lfilter([(1 - memory**2) ** 0.5], [1, -memory], noise(seed, (2, rows)))[..., None]
        scorer = Scorer(np.zeros((rows, 1)), np.ones(1))
        low, high = scorer.interval(errors[0])
        comparison = scorer.comparison(*errors)
        held.append(low <= 1 <= high)
        ranked.append(abs(comparison["difference"]) > comparison["margin"])
    assert np.mean(held) == pytest.approx(0.95, abs=0.03)
    assert np.mean(ranked) == pytest.approx(0.05, abs=0.03)


def test_pairing_tells_apart_what_separate_intervals_cannot():
    errors, scorer = noise(0)[:, None], Scorer(np.zeros((240, 1)), np.ones(1))
    comparison = scorer.comparison(1.01 * errors, errors)
    assert comparison["difference"] > comparison["margin"]
    assert scorer.nmse(1.01 * errors) < scorer.interval(errors)[1]


def share_of(reservoir, window, **options):
    design = learning.Design((reservoir,), (reservoir,), learning.Scaler((0,), (1,)), window)
    return learning.nonlinear_share(
        learning.ReservoirMap(design, learning.Recipe.parse({"readout": options}))
    )


def test_the_nonlinear_share_of_known_reservoirs():
    couplings, swap = np.diag([np.pi / 4] * 2, 1), np.pi / 4
    delay_line = qrc.PartialTraceReservoir(couplings, gates=[(1, 2, swap), (0, 1, swap)])
    assert share_of(delay_line, 3) == pytest.approx(0, abs=1e-12)
    # The Z's are the last two inputs, of variance 1/3 each, and their product has variance 1/9.
    assert share_of(delay_line, 3, zz=True) == pytest.approx(1 / 7, rel=0.1)
    assert 0 < share_of(qrc.PartialTraceReservoir.random(4, "line", seed=0), 8) < 0.02
    assert share_of(qrc.PartialTraceReservoir.random(4, "all_to_all", seed=0), 8) > 1e-3
    assert share_of(qrc.PartialTraceReservoir.random(20, "line", seed=0), 2) is None

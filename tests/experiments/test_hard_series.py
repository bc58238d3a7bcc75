"""Series on which a forecast can be confidently wrong."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.signal import lfilter
from statsmodels.datasets import co2

import qrc_qiskit as qrc
from qrc_qiskit import experiments
from qrc_qiskit.cli import main
from qrc_qiskit.experiments import plots

CASES = Path(__file__).with_name("cases")
TIME = np.arange(300)
WAVE = 100 + 10 * np.sin(2 * np.pi * TIME / 12) + np.random.default_rng(0).normal(0, 0.5, 300)


@pytest.fixture
def forecast(qrc_command):
    def run(file, *arguments):
        printed = qrc_command("forecast", file, *arguments, "--out", Path(file).stem)
        folder = Path(Path(file).stem)
        result = json.loads((folder / "result.json").read_text())
        return pd.read_csv(folder / "forecast.csv"), result, printed

    return run


@pytest.fixture
def run(tmp_path):
    def run_on(values, search=10, **data):
        np.save(file := tmp_path / "series.npy", values)
        job = {"data": {"file": str(file), "horizon": 12} | data, "reservoir": {"search": search}}
        return experiments.run_job(experiments.Job.parse(job))

    return run_on


def test_after_a_level_shift_the_pattern_goes_on_at_the_new_level(forecast, qrc_command):
    table, result, printed = forecast(CASES / "level_shift.csv")
    week = np.resize([300, 305, 310, 305, 300, 280, 270], 12)
    np.testing.assert_allclose(table.forecast, week, atol=3)
    assert (table.upper - table.lower).max() < 10
    assert "the level shifts by +200" in printed
    assert result["test_nmse"] > 0.1, "the shift lies in the test part, and stays in its score"
    again = qrc_command("predict", "level_shift", CASES / "level_shift.csv", "--horizon", 12)
    np.testing.assert_allclose(pd.read_csv(io.StringIO(again)).prediction, table.forecast)


@pytest.mark.parametrize(("row", "size"), [(40, 500), (200, -80), (270, 60), (290, -70)])
def test_a_shift_anywhere_and_in_either_direction(run, row, size):
    ahead = run(WAVE + size * (row <= TIME)).outlook
    np.testing.assert_allclose(ahead.values[:, 0], WAVE[:12] + size, atol=3)


@pytest.mark.parametrize("transform", ["auto", "level", "difference"])
def test_a_forecast_never_starts_from_a_clipped_input(run, transform):
    series = WAVE + 0.05 * (TIME - 240).clip(0) ** 2  # it takes off in the test part
    found = run(series, transform=transform)
    assert found.result["clipped_inputs"] > 0
    assert found.outlook.forecaster.model.clipped(series[:, None]) == 0
    assert found.outlook.values[0, 0] == pytest.approx(100 + 0.05 * 60**2, rel=0.05)
    assert (
        found.result["test_nmse"] == run(series, transform=transform, horizon=0).result["test_nmse"]
    )


@pytest.mark.parametrize("horizon", [0, 3])
def test_predict_warns_when_it_clips(forecast, capsys, horizon):
    np.savetxt("low.txt", WAVE)
    np.savetxt("high.txt", WAVE + 200)
    forecast("low.txt", "--transform", "level", "--qubits", 2)
    for file in ("low.txt", "high.txt"):
        with pytest.raises(SystemExit):
            main(["predict", "low", file, "--horizon", str(horizon)])
        warned = "Warning" in capsys.readouterr().err
        assert warned if file == "high.txt" else not (warned and horizon)


def test_after_a_late_jump_the_intervals_hold_both_courses(forecast):
    table, _, printed = forecast(CASES / "late_jump.csv")
    assert (table.upper > 17.3).all()
    assert (table.lower < 13).all()
    assert table.forecast.between(14, 25).all()
    assert "data row 299" in printed


def test_no_growth_rate_comes_from_a_last_zero(forecast):
    table, _, printed = forecast(CASES / "last_zero.csv")
    np.testing.assert_allclose(table.forecast, 907.3 * 1.03 ** np.arange(2, 14), rtol=0.03)
    assert (table.lower == 0).all()
    assert "the last value, 0 in 'y' at 2020-04-09" in printed


def test_a_series_that_has_stopped_is_forecast_with_a_real_width(run):
    ahead = run(np.concatenate([50 * 1.02 ** TIME[:100] + np.sin(TIME[:100]), np.zeros(8)])).outlook
    assert 0 <= ahead.values.min() <= ahead.values.max() < 100
    assert (ahead.upper - ahead.lower).min() > 0.1


def test_an_outlier_is_named_and_changes_little(forecast):
    (clean, *_), (table, _, printed) = map(forecast, (CASES / "no_spike.csv", CASES / "spike.csv"))
    np.testing.assert_allclose(table.iloc[:, 1:], clean.iloc[:, 1:], atol=1)
    assert "the outlier 35000 in 'y' at 2020-04-10" in printed


@pytest.mark.parametrize(
    ("rows", "value"), [([0], 1e5), ([150, 151], -912.5), ([260], 0), ([298], 1e4), ([299], 1e4)]
)
def test_outliers_anywhere(run, rows, value):
    series = WAVE.copy()
    series[rows] = value
    found = run(series)
    np.testing.assert_allclose(found.outlook.values[:, 0], WAVE[:12], atol=3)
    assert f"{value:g} in '1' in data row {rows[0] + 1}" in " ".join(found.result["notes"])
    np.testing.assert_array_equal(found.setup.dataset.series[241:, 0], series[241:])


def test_outliers_that_only_the_whole_series_reveals_are_named(run):
    series = WAVE.copy()
    series[[30, 71, 200]] += 800  # over 1% of the rows before the test part, but not of all
    found = run(series)
    assert not found.setup.repairs.outliers
    np.testing.assert_allclose(found.outlook.values[:, 0], WAVE[:12], atol=3)
    for row in (31, 72, 201):
        assert f"in data row {row} counts as missing" in " ".join(found.result["notes"])


def test_repairs_can_be_declined(forecast):
    *_, printed = forecast(CASES / "spike.csv", "--no-repair", "--qubits", 2)
    assert "outlier" not in printed
    assert experiments.Setup.load(Path("spike")).dataset.series.max() == 35_000


def test_a_closed_loop_stays_bounded(forecast):
    table, result, _ = forecast(CASES / "logistic.csv", "--lags", 2, "--horizon", 40)
    loop = result["closed_loop"]
    assert max(loop["nmse"]) < 3
    assert max(loop["unshrunk_nmse"]) < 15
    assert max(max(scores) for scores in loop["baselines"].values()) < 4
    assert table.forecast.between(0, 1.5).all()


@pytest.mark.parametrize("name", ["intermittent.csv", "decline.csv"])
def test_a_series_that_was_never_negative_stays_so(forecast, name):
    table, *_ = forecast(CASES / name)
    assert ((table.lower >= 0) & (table.lower < table.forecast)).all()
    assert (table.upper > table.forecast + 0.3).all()
    assert table.forecast.max() < 3


def test_a_series_that_has_been_negative_has_no_floor(run):
    ahead = run(50 - 0.3 * TIME + np.sin(TIME)).outlook
    assert ahead.values[-1, 0] == pytest.approx(50 - 0.3 * 311, abs=1.5)


@pytest.mark.parametrize("series", [np.arange(100.0), np.resize([1.0, 5, 2], 100)])
def test_even_an_exact_series_has_intervals_with_two_sides(run, series):
    ahead = run(series).outlook
    assert ((ahead.lower < ahead.values) & (ahead.values < ahead.upper)).all()


def test_a_level_that_the_errors_cannot_support_is_refused(run):
    with pytest.raises(
        qrc.InputError, match=r"0\.999 needs at least 999 past errors.* at most 0\.99"
    ):
        run(WAVE[:120], interval=0.999)
    assert np.isfinite(run(WAVE[:20]).outlook.upper).all()


def test_a_column_that_ends_early_is_refused(qrc_command):
    arguments = "--column", "z", "--column", "a", "--horizon", 3
    refusal = qrc_command("forecast", CASES / "ends_early.csv", *arguments, fails=True)
    assert "'a' ends 15 rows early" in refusal


def test_a_forecast_begins_at_the_first_blank_target(qrc_command):
    assert "hold only inputs" in qrc_command("run", CASES / "future_inputs.toml", "--out", "run")
    (row,) = pd.read_csv("run/forecast.csv").itertuples()
    assert (row.time, row.forecast) == ("2020-04-04", pytest.approx(91.3, abs=1.5))
    again = qrc_command("predict", "run", CASES / "future_inputs.csv", "--horizon", 1)
    assert pd.read_csv(io.StringIO(again)).to_numpy().tolist() == [[row.time, row.forecast]]


def test_on_a_random_walk_the_diagnostics_are_the_reservoirs_own(forecast):
    _, result, printed = forecast(CASES / "random_walk.csv")
    persistence = result["baselines"]["persistence"]
    assert (result["trust"], result["test_nmse"]) == (0, pytest.approx(persistence))
    own = [row["test_nmse"] for row in result["error_budget"]] + list(result["controls"].values())
    assert all(abs(score / persistence - 1) > 1e-4 for score in own)
    assert result["error_budget"][-1]["test_nmse"] == result["unshrunk_test_nmse"]
    assert result["baselines"]["linear"] == pytest.approx(persistence)
    assert result["unshrunk_baselines"]["linear"] != pytest.approx(persistence)
    assert "cannot be told apart from" in printed
    assert "is better" not in printed


def test_plots_do_not_credit_the_reservoir_with_a_naive_rules_score(forecast):
    _, result, _ = forecast(CASES / "random_walk.csv")
    scores, horizon = Figure().subplots(2)
    plots.plot_scores(scores, result)
    plots.plot_horizon(horizon, result["closed_loop"])
    assert scores.get_yticklabels()[0].get_text().startswith("forecast (0% reservoir): ")
    assert horizon.get_legend_handles_labels()[1][0] == "forecast (0% reservoir), 95% interval"


def test_a_series_too_short_for_any_test_of_its_closed_loop_says_so(qrc_command):
    np.save("short.npy", WAVE[:30])
    printed = qrc_command("forecast", "short.npy", "--out", "short")
    assert "too short to test the closed loop or its intervals" in printed


def test_two_years_of_carbon_dioxide_keep_up_with_the_seasonal_rule(run):
    series = co2.load_pandas().data.co2.resample("MS").mean().to_numpy()
    result = run(series, search=30, horizon=24).result
    loop, start = result["closed_loop"], len(series) * 4 // 5
    assert result["period"] == 12
    assert loop["nmse"][-1] < 1.2 * loop["baselines"]["seasonal_naive"][-1]
    assert loop["baselines"]["seasonal_naive"][-1] < 0.15 * loop["baselines"]["persistence"][-1]
    assert {name: len(scores) for name, scores in loop["baselines"].items()} == dict.fromkeys(
        result["baselines"], 24
    )
    for step in (1, 7, 24):
        errors = series[start + step :] - series[start:-step]
        assert loop["baselines"]["persistence"][step - 1] == pytest.approx(
            np.square(errors).mean() / series[start + 1 :].var()
        )
    assert loop["rmse"][-1] == pytest.approx(
        [(loop["nmse"][-1] * series[start + 1 :].var()) ** 0.5]
    )


@pytest.mark.parametrize("family", ["random walk", "AR", "seasonal", "trending"])
def test_intervals_hold_on_short_series(run, family):
    """Each series has many possible futures, so a few series measure the coverage well."""
    held, time = [], np.arange(72)
    for seed in range(16):
        noise = np.random.default_rng(seed).normal(size=(200, 72))
        noise[:, :60] = noise[0, :60]
        paths = {
            "random walk": noise.cumsum(axis=1),
            "AR": lfilter([1], [1, -0.6], noise),
            "seasonal": 5 * np.sin(2 * np.pi * time / 7) + noise,
            "trending": 0.3 * time + noise,
        }[family]
        ahead = run(100 + paths[0, :60], search=3).outlook
        futures = 100 + paths[:, 60:]
        held.append(((futures >= ahead.lower.T) & (futures <= ahead.upper.T)).mean(axis=0))
    assert np.mean(held, axis=0) == pytest.approx(np.full(12, 0.91), abs=0.07)


def dated(values, frequency, absent=()):
    times = pd.date_range("2001-01-01", periods=len(values), freq=frequency)
    pd.DataFrame({"time": times, "y": values}).drop(list(absent)).to_csv("data.csv", index=False)
    return "data.csv"


@pytest.mark.parametrize(("blank", "absent"), [(range(290, 295), []), ([], [291]), ([], [50, 280])])
def test_blank_and_absent_rows_do_not_distort_the_season(forecast, qrc_command, blank, absent):
    series = WAVE + 0.5 * TIME
    series[list(blank)] = np.nan
    table, *_ = forecast(dated(series, "MS", absent), "--qubits", 2)
    np.testing.assert_allclose(table.forecast, WAVE[:12] + 0.5 * (300 + TIME[:12]), atol=3)
    again = qrc_command("predict", "data", "data.csv", "--horizon", 12)
    np.testing.assert_allclose(pd.read_csv(io.StringIO(again)).prediction, table.forecast)
    dated(series[:8], "MS")
    assert "season of 12" in qrc_command("predict", "data", "data.csv", "--horizon", 2, fails=True)


def test_without_a_season_each_row_stays_one_step(forecast):
    walk = np.random.default_rng(0).normal(size=200).cumsum()
    _, result, _ = forecast(dated(walk, "D", [150]), "--qubits", 2)
    assert sum(result["steps"].values()) == 199


def test_the_row_after_a_gap_in_a_trend_is_no_jump(run):
    series = 2.0 * TIME + np.random.default_rng(0).normal(size=300)
    series[285:299] = np.nan
    ahead = run(series).outlook
    np.testing.assert_allclose(ahead.values[:, 0], 2 * (300 + TIME[:12]), atol=4)
    assert ahead.jump is None


def test_a_series_that_is_known_every_third_row_has_intervals_of_real_width(run):
    walk = 100 + np.random.default_rng(0).normal(size=301).cumsum()
    ahead = run(np.where(np.arange(301) % 3, np.nan, walk)).outlook
    assert (ahead.upper - ahead.lower).min() > 2


@pytest.mark.parametrize(("frequency", "period", "rows"), [("MS", 12, 47), ("W", 52, 207)])
def test_a_yearly_peak_is_a_season_and_no_outlier(forecast, frequency, period, rows):
    series = (
        100 + np.random.default_rng(0).normal(size=rows) + 80 * (TIME[1 : rows + 1] % period == 0)
    )
    table, result, printed = forecast(dated(series, frequency), "--horizon", 2, "--qubits", 2)
    assert (result["period"], list(table.forecast)) == (period, pytest.approx([180, 100], abs=5))
    assert "outlier" not in printed


def test_regular_peaks_that_the_model_cannot_foresee_are_named(run):
    series = np.random.default_rng(0).normal(size=500) + 80 * (np.arange(500) % 170 == 140)
    assert "about every 170 rows" in " ".join(run(series).result["notes"])


@pytest.mark.parametrize(("factor", "rows"), [(3, slice(290, None)), (0.2, slice(280, 292))])
def test_a_series_that_is_scaled_keeps_its_season_in_proportion(run, factor, rows):
    series = WAVE.copy()
    series[rows] *= factor
    level = series[-1] / WAVE[-1]
    np.testing.assert_allclose(run(series).outlook.values[:, 0], level * WAVE[:12], rtol=0.05)


def test_a_holiday_is_no_shift_of_level(run):
    week = np.resize([100.0, 100, 100, 100, 100, 70, 60], 300)
    week[100:102] -= [35, 15]
    assert run(week + np.random.default_rng(0).normal(size=300)).setup.repairs.shifts == ()


def test_intervals_widen_when_the_latest_errors_have(forecast):
    noise = np.random.default_rng(0).normal(size=300) * np.where(TIME < 260, 1, 6)
    table, _, printed = forecast(dated(500 + noise.cumsum(), "D"), "--qubits", 2)
    assert table.upper[0] - table.forecast[0] == pytest.approx(1.645 * 6, rel=0.4)
    assert "The intervals failed their check" in printed


def test_a_rare_input_that_explains_a_rare_value_is_not_repaired(qrc_command):
    rng = np.random.default_rng(0)
    rain = rng.random(300)
    rain[[40, 170, 299]] = 30, 35, 32
    flow = 50 + 2 * np.roll(rain, 1) * (TIME > 0) + rng.normal(0, 0.2, 300)
    pd.DataFrame({"flow": flow, "rain": rain}).to_csv("data.csv")
    Path("job.toml").write_text('[data]\nfile="data.csv"\ncolumn="flow"\ninputs="rain"\nhorizon=1')
    assert "intervals may be far too narrow" in qrc_command("run", "job.toml", "--out", "run")
    assert pd.read_csv("run/forecast.csv").forecast[0] > 60  # without the storm it would be 51


def test_the_planner_says_when_the_test_part_is_unlike_its_pilot(forecast, qrc_command):
    forecast(CASES / "level_shift.csv", "--qubits", 2)
    assert "do not rely on these predictions" in qrc_command("shots", "level_shift")

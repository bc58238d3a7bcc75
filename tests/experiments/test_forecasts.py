import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.datasets import co2, macrodata, sunspots

import qrc_qiskit as qrc
from qrc_qiskit import experiments


def run(values, tmp_path, **data):
    np.save(tmp_path / "series.npy", values)
    settings = {"data": {"file": str(tmp_path / "series.npy"), **data}, "reservoir": {"search": 20}}
    return experiments.run_job(experiments.Job.parse(settings))


def against(run, baseline):
    return run.result["test_nmse"] / run.result["baselines"][baseline]


@pytest.mark.parametrize(
    ("series", "ratio"),
    [
        (lambda: sunspots.load_pandas().data.SUNACTIVITY, 0.9),
        (lambda: co2.load_pandas().data.co2.resample("MS").mean(), 0.4),
        (lambda: macrodata.load_pandas().data.realgdp, 1.1),
        (lambda: np.random.default_rng(0).normal(size=250).cumsum(), 1.1),
        (lambda: 3.0 * np.arange(200) + np.sin(np.arange(200)), 0.01),
    ],
    ids=["sunspots", "co2", "gdp", "random walk", "trend"],
)
def test_forecasts_against_persistence(series, ratio, tmp_path):
    assert against(run(series(), tmp_path), "persistence") <= ratio


def test_a_nonlinear_series_halves_the_linear_error(tmp_path):
    assert against(run(qrc.make_task("henon", 1000).inputs, tmp_path), "linear") < 0.5


@pytest.mark.parametrize("cut", [320, 350])
def test_changing_the_future_changes_no_earlier_forecast(tmp_path, cut):
    series = qrc.make_task("mackey_glass", 400).inputs + 0.002 * np.arange(400)
    series[[50, 250, 317, 318, 319, 349]] = np.nan
    changed = np.concatenate([series[: cut + 1], 5 - 9 * series[cut + 1 :]])
    first, second = run(series, tmp_path), run(changed, tmp_path)
    np.testing.assert_array_equal(first.predictions[: cut + 1], second.predictions[: cut + 1])
    assert first.result["missing_values"] == 6
    assert second.result["clipped_inputs"] > first.result["clipped_inputs"]


def test_intervals_hold_what_they_promise(tmp_path):
    loop = run(qrc.make_task("ar1", 3000).inputs, tmp_path, horizon=5).result["closed_loop"]
    assert np.mean(loop["coverage"]) == pytest.approx(0.9, abs=0.06)
    assert loop["nmse"][0] < 0.9 < loop["nmse"][-1]


def test_forecast_and_predict_with_dates(qrc_command):
    months = pd.date_range("2000-01-01", periods=246, freq="MS")
    truth = 50 + 0.5 * np.arange(246) + 4 * np.sin(np.arange(246) * np.pi / 6)
    pd.DataFrame({"month": months, "sales": truth, "other": 1 / truth})[:240].to_csv(
        "data.csv", index=False
    )
    assert "'sales', 'other'" in qrc_command("forecast", "data.csv", fails=True)
    qrc_command("forecast", "data.csv", "--column", "sales", "--horizon", 6, "--out", "run")
    table = pd.read_csv("run/forecast.csv", parse_dates=["time"])
    assert list(table.time) == list(months[240:])
    np.testing.assert_allclose(table.forecast, truth[240:], atol=1)
    assert ((table.lower < table.forecast) & (table.forecast < table.upper)).all()
    again = pd.read_csv(io.StringIO(qrc_command("predict", "run", "data.csv", "--horizon", 6)))
    np.testing.assert_allclose(again.prediction, table.forecast)
    qrc_command("predict", "run/model.json", "data.csv", "--out", "steps.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv("steps.csv")[192:].reset_index(drop=True),
        pd.read_csv("run/predictions.csv").drop(columns="truth"),
    )


def test_predict_reads_a_file_as_the_training_did(qrc_command):
    series = 50 + np.sin(np.arange(100))
    series[[30, 70]] = 0
    np.savetxt("data.txt", series)
    qrc_command("forecast", "data.txt", "--missing", 0, "--qubits", 2, "--out", "run")
    assert pd.read_csv(io.StringIO(qrc_command("predict", "run", "data.txt"))).prediction.min() > 45


def test_a_target_is_learnt_from_other_columns(qrc_command):
    task = qrc.make_task("narma2", 600)
    Path("jobs").mkdir()
    pd.DataFrame({"u": task.inputs, "y": task.targets}).to_csv("jobs/data.csv")
    Path("jobs/job.toml").write_text(
        '[data]\nfile = "data.csv"\ncolumn = "y"\ninputs = "u"\nahead = 0'
    )
    result = json.loads(qrc_command("run", "jobs/job.toml", "--json"))
    assert result["test_nmse"] < 0.06
    assert "persistence" not in result["baselines"]
    assert "cannot generate" in qrc_command(
        "predict", "runs/job", "jobs/data.csv", "--horizon", 2, fails=True
    )


def test_noise_is_not_shrunk_toward_persistence(tmp_path):
    result = run(np.random.default_rng(0).poisson(1.0, 600), tmp_path, horizon=200)
    assert result.result["test_nmse"] < 1.15
    assert result.outlook.lower.min() == 0
    assert np.isnan(result.result["closed_loop"]["nmse"][115:]).all()


def test_predict_matches_columns_by_name(qrc_command):
    pd.DataFrame(np.sin(np.arange(80)[:, None] * [0.5, 0.9]) * [1, 100], columns=["a", "b"]).to_csv(
        "data.csv"
    )
    qrc_command(
        "forecast", "data.csv", "--column", "a", "--column", "b", "--qubits", 2, "--out", "run"
    )
    swapped = qrc_command("predict", "run", "data.csv", "--column", "b", "--column", "a")
    assert swapped == qrc_command("predict", "run", "data.csv")


@pytest.mark.parametrize(
    ("values", "cause"), [(np.ones(100), "constant"), (np.arange(9.0), "at least 20 steps")]
)
def test_series_that_cannot_be_scored(values, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        run(values, tmp_path)


def test_predict_feeds_no_output_to_another_columns_input(qrc_command):
    frame = pd.DataFrame(np.sin(np.arange(80)[:, None] * [0.5, 0.9]) * [1, 100], columns=["a", "b"])
    frame.to_csv("data.csv")
    qrc.QRCRegressor(qubits=2, search=0).fit(frame[:-1], frame[["b", "a"]][1:]).save("model.json")
    refusal = qrc_command("predict", "model.json", "data.csv", "--horizon", 2, fails=True)
    assert "cannot be fed back" in refusal


def test_a_period_needs_a_forecast_and_room_in_the_training_part(tmp_path):
    job = experiments.Job.parse({"data": {"task": "narma2", "period": 12}})
    with pytest.raises(qrc.InputError, match="period applies to forecasts"):
        experiments.run_job(job)
    series = np.sin(np.arange(100) * np.pi / 3) + np.random.default_rng(0).normal(0, 0.1, 100)
    with pytest.raises(qrc.InputError, match="must hold twice"):
        run(series, tmp_path, period=31)
    periods = [run(series, tmp_path, period=given).result["period"] for given in (None, 1, 18)]
    assert periods == [6, None, 18]


@pytest.mark.parametrize(
    ("times", "ahead"),
    [
        (
            pd.date_range("2024-03-01", periods=80, freq="h", tz="Asia/Kolkata"),
            ["2024-03-04 08:00:00+05:30", "2024-03-04 09:00:00+05:30"],
        ),
        (pd.date_range("2020-01-01", periods=80, freq="BME"), ["2026-09-30", "2026-10-30"]),
        (pd.Timestamp("2020") + pd.to_timedelta(np.arange(80) ** 2, "D"), ["t+1", "t+2"]),
    ],
)
def test_future_times_are_the_files_own_or_steps_ahead(qrc_command, times, ahead):
    pd.DataFrame({"time": times, "y": np.sin(np.arange(80))}).to_csv("data.csv", index=False)
    command = "forecast", "data.csv", "--horizon", 2, "--qubits", 2, "--out", "run"
    qrc_command(*command)
    qrc_command("refit", "run", "--out", "again", "--degree", 3)  # from the stored times
    predicted = qrc_command("predict", "run", "data.csv", "--horizon", 2)
    for table in ("run/forecast.csv", "again/forecast.csv", io.StringIO(predicted)):
        assert list(pd.read_csv(table).time) == ahead
    assert pd.read_csv("run/predictions.csv").time.iloc[-1] == ahead[0]

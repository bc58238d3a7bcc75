"""Files of every released format open, whole. What is under ``formats/`` is never rewritten."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import qrc_qiskit as qrc
from qrc_qiskit import storage


@pytest.fixture(params=sorted(Path(__file__).with_name("formats").iterdir()), ids=lambda p: p.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_the_current_format_has_its_files():
    assert (Path(__file__).with_name("formats") / str(storage.FORMAT)).is_dir()


def test_a_device_run_is_collected_again_without_an_account(stored, qrc_command):
    run = stored / "run"
    result, counts = (
        storage.read_record(run / "result.json"),
        qrc.Samples.load(run / "counts-0.npz"),
    )
    (run / "counts-0.npz").unlink()
    before = {path: path.read_bytes() for path in run.glob("[!.]*.*")}
    again = json.loads(qrc_command("collect", run, "--json"))
    assert again["test_nmse"] == pytest.approx(result["test_nmse"])
    assert again["hardware_jobs"] == result["hardware_jobs"]
    assert {path: path.read_bytes() for path in before} == before
    assert np.array_equal(qrc.Samples.load(run / "counts-0.npz").counts, counts.counts)
    assert qrc.load_model(run, backend=run / "calibration.json").predict([0.1, 0.4]).shape == (2,)


def test_a_device_run_gives_the_same_score_from_its_bits_alone(stored, qrc_command):
    run = stored / "run"
    result = storage.read_record(run / "result.json")
    for name in ("counts-0.npz", "result.json", "model.json", "calibration.json"):
        (run / name).unlink()
    again = json.loads(qrc_command("collect", run, "--json"))
    assert again["test_nmse"] == pytest.approx(result["test_nmse"])
    assert qrc.Samples.load(run / "counts-0.npz").bits.shape == (40, 64, 2)
    assert "us a shot" in qrc_command("shots", run, "--qpu-seconds", 60)


def test_a_request_that_was_paid_for_stays_free(stored, ibm, qrc_command):
    run = stored / "run"
    shutil.copytree(run / "hardware", qrc.hardware.store_folder() / "requests")
    job = run / "resolved-job.toml"
    again = qrc_command("submit", job, "--out", "new", "--wait", "--json")
    assert json.loads(again)["test_nmse"] == pytest.approx(
        storage.read_record(run / "result.json")["test_nmse"]
    )
    qrc_command("submit", job, "--out", run)
    assert not ibm.jobs


@pytest.mark.parametrize("name", ["model", "fake-model"])
def test_a_saved_model_predicts_what_it_did(stored, name):
    expected = pd.read_csv(stored / f"{name}-predictions.csv")
    inputs = expected[["u"]] if name == "model" else expected.u.to_numpy()
    np.testing.assert_allclose(qrc.load_model(stored / f"{name}.json").predict(inputs), expected.y)
    assert len(qrc.load_model(stored / f"{name}.json", backend="numpy").predict(inputs)) == 8


def test_infinite_deploy_shots_are_read_back(stored, qrc_command):
    run = stored / "unlimited"
    result = storage.read_record(run / "result.json")
    for command in (
        ("refit", run, "--out", "new"),
        ("run", run / "resolved-job.toml", "--out", run),
    ):
        again = json.loads(qrc_command(*command, "--json"))
        assert (again["shots"], again["test_nmse"]) == (None, pytest.approx(result["test_nmse"]))


def test_a_newer_format_is_refused(stored):
    (stored / "model.json").write_text('{"format": 999}')
    with pytest.raises(ValueError, match="upgrade qrc-qiskit"):
        qrc.load_model(stored / "model.json")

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
    again = json.loads(qrc_command("collect", run, "--json"))
    assert again["test_nmse"] == pytest.approx(result["test_nmse"])
    assert again["hardware_jobs"] == result["hardware_jobs"]
    assert np.array_equal(qrc.Samples.load(run / "counts-0.npz").counts, counts.counts)
    assert qrc.load_model(run, backend=run / "calibration.json").predict([0.1, 0.4]).shape == (2,)


def test_a_saved_model_predicts_what_it_did(stored):
    expected = pd.read_csv(stored / "model-predictions.csv")
    np.testing.assert_allclose(
        qrc.load_model(stored / "model.json").predict(expected[["u"]]), expected.y
    )


def test_a_newer_format_is_refused(stored):
    (stored / "model.json").write_text('{"format": 999}')
    with pytest.raises(ValueError, match="upgrade qrc-qiskit"):
        qrc.load_model(stored / "model.json")

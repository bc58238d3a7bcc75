import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import twins
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_regressors_train,
    parametrize_with_checks,
)

import qrc_qiskit as qrc
from qrc_qiskit import storage
from qrc_qiskit.errors import InputError

QUICK = {"qubits": 2, "search": 2, "backend": "numpy"}
TASK = qrc.make_task("narma2", 600)
X, Y = TASK.inputs, TASK.targets
pytestmark = pytest.mark.filterwarnings("ignore::qrc_qiskit.ClippingWarning")


@parametrize_with_checks(
    [
        kind(**QUICK | {"search": 0, "window": 2})
        for kind in (qrc.ReservoirFeatures, qrc.QRCRegressor, qrc.QRCClassifier)
    ],
    expected_failed_checks=lambda estimator: estimator.expected_failed_checks,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [qrc.ReservoirFeatures, qrc.QRCRegressor, qrc.QRCClassifier])
def test_column_names_follow_scikit_learn_and_every_parameter_is_documented(kind):
    check_dataframe_column_names_consistency(kind.__name__, kind(qubits=2, search=0, window=2))
    assert [name for name in kind().get_params() if f"\n    {name}: " not in kind.__doc__] == []


def test_an_rrr_passes_the_check_that_sets_alpha():
    check_regressors_train("rrr", qrc.QRCRegressor(kind="rrr", **QUICK | {"window": 2}))


def test_the_default_model_learns_narma2():
    scores = []
    for seed in range(5):
        task = qrc.make_task("narma2", 3000, seed)
        model = qrc.QRCRegressor(seed=seed).fit(task.inputs[:2400], task.targets[:2400])
        scores.append(
            1 - model.score(task.inputs[2400:], task.targets[2400:], history=task.inputs[:2400])
        )
    assert np.median(scores) <= 0.025


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kind": "rrr", "zz": True},
        {"lags": 3, "virtual_nodes": 2},
        {"copies": 2, "readout": "multiplexed"},
        {"shots": None, "box": True},
        {"backend": "fake_manila", "mitigation": True},
        {"deploy_shots": float("inf")},
    ],
)
def test_chunks_equal_the_whole_and_nothing_changes(options, tmp_path):
    model = qrc.QRCRegressor(**QUICK | options).fit(X[:400], Y[:400])
    before, whole = pickle.dumps(model), model.predict(X)
    chunks = [
        model.predict(X[first : first + 170, None], history=X[:first])
        for first in range(0, 600, 170)
    ]
    twins.assert_exact(np.concatenate(chunks), whole)
    assert pickle.dumps(model) == before
    model.save(path := tmp_path / "model.json")
    assert json.loads(path.read_text())["format"] == storage.FORMAT
    for copy in (pickle.loads(before), qrc.load_model(path)):
        twins.assert_exact(copy.predict(X), whole)
        assert copy.get_params() == model.get_params()
    assert model.warmup_ == max(model.window_, options.get("lags", 0)) - 1


def test_pipelines_grid_searches_and_pandas():
    frame = pd.DataFrame({"u": X})
    pipeline = make_pipeline(qrc.ReservoirFeatures(shots=4096), Ridge(1e-3))
    search = GridSearchCV(
        pipeline, {"reservoirfeatures__qubits": [1, 4]}, cv=TimeSeriesSplit(2), error_score="raise"
    )
    assert search.fit(frame, pd.Series(Y)).best_score_ > 0.3
    features = qrc.ReservoirFeatures(
        qubits=2, readout="polynomial", zz=True, lags=1, window=3
    ).set_output(transform="pandas")
    names = ["z0", "z1", "z0*z0", "z0*z1", "z1*z1", "zz0_1", "x0[t-0]", "x0[t-0]*x0[t-0]"]
    assert list(features.fit_transform(frame).columns) == names


def test_features_are_the_reservoirs_zs():
    ptr = qrc.PartialTraceReservoir.random(3, seed=1)
    features = qrc.ReservoirFeatures(
        ptr, shots=None, backend="numpy", window=4, input_range=(0, 0.5)
    ).fit(X)
    twins.assert_exact(features.transform(X[:20]), twins.z(ptr, 2 * X[:20], 4))
    assert features.clipped([0.2, 0.7, -1.0]) == 2


def test_several_inputs_and_targets():
    inputs = twins.uniform(1600).reshape(800, 2)
    targets = np.column_stack([inputs[:, 0] * inputs[:, 1], inputs[:, 0] - inputs[:, 1]])
    model = qrc.QRCRegressor(search=10, shots=None).fit(inputs[:600], targets[:600])
    assert model.score(inputs[600:], targets[600:], history=inputs[:600]) > 0.95
    assert model.generate(inputs, 3).shape == (3, 2)


def test_generation_continues_a_wave_and_equals_feeding_predictions_back():
    wave = np.sin(0.5 * np.arange(440))
    model = qrc.QRCRegressor(search=5, shots=None).fit(wave[:399], wave[1:400])
    assert model.generation_score(wave[:400], wave[400:]) > 0.98
    for length in (2, 400):
        series = list(wave[:length])
        for _ in range(12):
            series.append(model.predict(np.array(series))[-1])
        np.testing.assert_allclose(model.generate(wave[:length], 12), series[length:], atol=1e-7)


def test_classifying_steps_and_sequences(tmp_path):
    task = qrc.make_task("parity2", 600)
    labels = np.array(["even", "odd"])[task.targets.astype(int)]
    model = qrc.QRCClassifier(search=10).fit(task.inputs[:400], labels[:400])
    assert model.score(task.inputs[400:], labels[400:], history=task.inputs[:400]) > 0.97

    rng, speeds = np.random.default_rng(0), np.repeat([0.3, 1.0, 2.5], 40)
    waves = [np.sin(speed * np.arange(rng.integers(20, 30)) + 6 * rng.random()) for speed in speeds]
    classes = np.repeat([0, 1, 2], 40)
    qrc.QRCClassifier(per="sequence", search=5, shots=None).fit(waves[::2], classes[::2]).save(
        tmp_path / "m.json"
    )
    model = qrc.load_model(tmp_path / "m.json")
    assert model.score(waves[1::2], classes[1::2]) > 0.9
    twins.assert_exact(model.decision_function(waves[5:6]), model.decision_function(waves)[5:6])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shots": 1}, "at least 2 shots"),
        ({"topology": "ring"}, "unknown topology"),
        ({"qubits": True}, "qubits: should be a number"),
        ({"qubits": 20}, 'too many to simulate.*use fewer qubits, or topology "chain"'),
        ({"input_range": 3}, "lowest, highest"),
        ({"qubits": 155, "topology": "chain"}, "limit is 5,000"),
        ({"reservoir": "ptr"}, "must be a PartialTraceReservoir"),
        ({"warmup": 1000}, "warmup of 1000"),
    ],
)
def test_bad_parameters(options, cause):
    with pytest.raises(InputError, match=cause):
        qrc.QRCRegressor(**options).fit(X, Y)


def test_faults_in_the_data_are_input_errors():
    model = qrc.QRCRegressor(**QUICK).fit(X, Y)
    for call in (
        lambda: model.predict([0.1, np.nan]),
        lambda: model.predict(np.ones((4, 2))),
        lambda: model.predict([[0.1], [0.1, 0.2]]),
        lambda: model.predict(X, history=0.3),
        lambda: model.score(X, Y[1:]),
        lambda: model.generation_score(X, np.ones((3, 2))),
        lambda: model.set_params(qbits=3),
        lambda: qrc.QRCRegressor().fit(X, Y[1:]),
        lambda: qrc.QRCRegressor().fit(["a", "b", "c"], [1, 2, 3]),
        lambda: qrc.QRCClassifier().fit(X, Y),
        lambda: qrc.QRCClassifier(per="sequence").fit([], []),
        lambda: qrc.ReservoirFeatures().fit([]),
    ):
        with pytest.raises(InputError):
            call()


def test_clipping_is_counted_in_a_warning_at_the_users_line():
    ramp, far = np.linspace(0, 1, 101), [0.5, 2.0, -1.0]
    with warnings.catch_warnings(action="error"):
        qrc.QRCRegressor(**QUICK, input_range=(0, 0.5)).fit(ramp, ramp)
        model = qrc.QRCRegressor(**QUICK, window=2, shots=None).fit(ramp[:-1], ramp[1:])
        features = qrc.ReservoirFeatures(window=2).fit(ramp)
        steps = qrc.QRCClassifier(**QUICK).fit(ramp, ramp > 0.5)
        model.predict([0.5], history=[9.0, 0.5])  # the window does not reach the 9
    for call, count in (
        (lambda: model.predict(far), 2),
        (lambda: model.predict([0.5], history=[9.0, 9.0]), 1),
        (lambda: model.score([np.array(far)] * 2, [np.array(far)] * 2), 4),
        (lambda: model.generate(ramp[:-1], 2), 1),
        (lambda: features.transform(far), 2),
        (lambda: steps.predict_proba(far), 2),
    ):
        with pytest.warns(qrc.ClippingWarning, match=f"^{count} input") as caught:
            call()
        assert [warning.filename for warning in caught] == [__file__]

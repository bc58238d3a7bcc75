import json

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import qrc_qiskit as qrc
from qrc_qiskit.learning.readouts.classification import discriminant_error, logistic_readout

TRAIN, VALIDATION = np.arange(300), np.arange(300, 400)
pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.filterwarnings("ignore::qrc_qiskit.ClippingWarning"),
]


def classes_on_a_line(count, noise):
    rng = np.random.default_rng(0)
    labels = rng.integers(count, size=400)
    features = np.column_stack([labels + noise * rng.normal(size=400), 5 * rng.normal(size=400)])
    return features, labels, np.eye(count)[labels]


@pytest.mark.parametrize("seed", range(2))
def test_middle_symbols_of_hus_channel_are_not_masked(seed):
    rng = np.random.default_rng(seed)
    sent = rng.choice([-3, -1, 1, 3], 30_000)
    f = np.convolve(sent, [1, 0.18, -0.1, 0.091, -0.05, 0.04, 0.03, 0.01])[: len(sent)]
    u = f + 0.06 * f**2 - 0.01 * f**3 + rng.normal(0, 0.1, len(sent))
    model = qrc.QRCClassifier(seed=seed).fit(u[:10_000], sent[:10_000])
    assert model.score(u[10_000:], sent[10_000:], history=u[:10_000]) > 0.997


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("ridge", [0.0, 0.02])
def test_probabilities_agree_with_scikit_learn(count, ridge):
    features, labels, indicators = classes_on_a_line(count, 0.6)
    ours = logistic_readout(features, indicators, TRAIN, VALIDATION, ridge)
    theirs = make_pipeline(StandardScaler(), LogisticRegression(alpha=400 * ridge, tol=1e-10))
    expected = theirs.fit(features, labels).predict_proba(features)
    np.testing.assert_allclose(softmax(ours(features), axis=1), expected, atol=1e-4)


def test_the_searchs_score_sees_middle_classes():
    features, _, indicators = classes_on_a_line(5, 0.05)
    assert discriminant_error(features, indicators, TRAIN, VALIDATION) < 0.01
    assert discriminant_error(features[:, 1:], indicators, TRAIN, VALIDATION) > 0.95


def test_probabilities_are_calibrated_and_stored(tmp_path, qrc_command):
    rng = np.random.default_rng(0)
    u = rng.random(3000)
    chance = 1 / (1 + np.exp(3 - 6 * u))
    labels = np.where(rng.random(3000) < chance, "yes", "no")
    model = qrc.QRCClassifier(search=10).fit(u, labels)
    probabilities = model.predict_proba(u)
    assert np.abs(probabilities[:, 1] - chance).mean() < 0.04
    model.save("model.json")
    np.testing.assert_array_equal(qrc.load_model("model.json").predict_proba(u), probabilities)
    np.savetxt("u.csv", u[:50])
    printed = qrc_command("predict", "model.json", "u.csv").split()
    assert [line.split(",")[-1] for line in printed[-50:]] == list(model.predict(u[:50]))


@pytest.mark.parametrize("counts", [(50, 50, 20), (100, 20), (1, 60, 59)])
def test_a_class_may_be_missing_from_the_training_part(counts, tmp_path):
    labels = np.repeat(np.arange(len(counts)), counts)
    qrc.QRCClassifier(search=3, window=2).fit(labels, labels).save(tmp_path / "model.json")
    assert "null" not in str(json.loads((tmp_path / "model.json").read_text())["readout"])
    assert qrc.load_model(tmp_path / "model.json").score(labels, labels) > 0.95

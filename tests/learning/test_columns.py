"""Column names are matched or refused, and several sequences stay apart."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import twins

import qrc_qiskit as qrc
from qrc_qiskit.errors import InputError

EXACT = {"search": 3, "backend": "numpy", "shots": None}
CIRCLE = pd.DataFrame({"a": np.sin(0.4 * np.arange(220)), "b": 3 * np.cos(0.4 * np.arange(220))})
PAST, NEXT, FUTURE = CIRCLE[:199], CIRCLE[1:200], CIRCLE[199:]
pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.filterwarnings("ignore::qrc_qiskit.ClippingWarning"),
]


def with_its_copy(model, tmp_path):
    model.save(tmp_path / "model.json")
    return model, qrc.load_model(tmp_path / "model.json")


@pytest.mark.parametrize("names", [["a", "b"], [0, 1]])
def test_a_sequence_classifier_refuses_swapped_columns(names, tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(40) % 2
    frames = [pd.DataFrame(rng.random((8, 2)) + np.eye(2)[one], columns=names) for one in labels]
    swapped = [frame[names[::-1]] for frame in frames]
    fitted = qrc.QRCClassifier(per="sequence", window=2, **EXACT).fit(frames, labels)
    for model in with_its_copy(fitted, tmp_path):
        assert model.score(frames, labels) == 1
        for wrong in (swapped, frames[:5] + swapped[5:]):
            with pytest.raises(InputError, match="order"):
                model.predict(wrong)
    with pytest.raises(InputError, match="order"):
        fitted.fit(frames[:5] + swapped[5:], labels)


def test_outputs_are_fed_back_and_scored_by_name(tmp_path):
    straight = qrc.QRCRegressor(**EXACT).fit(PAST, NEXT)
    crossed = qrc.QRCRegressor(**EXACT).fit(PAST, NEXT[["b", "a"]])
    for model in with_its_copy(crossed, tmp_path):
        np.testing.assert_allclose(
            model.generate(PAST, 9)[:, ::-1], straight.generate(PAST, 9), atol=1e-6
        )
        for order in (["a", "b"], ["b", "a"]):
            assert model.generation_score(PAST, FUTURE[order]) > 0.99
            assert model.score(PAST, NEXT[order]) > 0.95
        for call in (
            lambda model: model.generate(PAST[["b", "a"]], 3),
            lambda model: model.predict(PAST, history=PAST[["b", "a"]]),
            lambda model: model.score(PAST, NEXT.rename(columns={"b": "c"})),
            lambda model: model.generation_score(PAST, FUTURE.rename(columns={"b": "c"})),
        ):
            with pytest.raises(InputError, match=r"order|columns"):
                call(model)
    with pytest.raises(InputError, match="give them the same names"):
        qrc.QRCRegressor(**EXACT).fit(PAST, NEXT.add_suffix("_next")).generate(PAST, 3)


def test_a_series_name_counts_as_its_column(tmp_path):
    for inputs in (PAST.a, PAST[["a"]]):
        fitted = qrc.QRCRegressor(**EXACT).fit(inputs, NEXT.a.rename("next"))
        for model in with_its_copy(fitted, tmp_path):
            twins.assert_exact(model.predict(PAST.a), model.predict(PAST[["a"]]))
            assert model.generation_score(PAST.a, FUTURE.a[:3]) > 0.9
            for wrong in (PAST.b, PAST[["b"]]):
                with pytest.raises(InputError, match="b"):
                    model.predict(wrong)
            with pytest.raises(InputError, match="targets are"):
                model.score(PAST.a, NEXT.b)


def test_a_run_knows_its_columns(qrc_command):
    CIRCLE.to_csv("circle.csv", index=False)
    job = '[data]\nfile = "circle.csv"\ncolumn = ["a", "b"]\n[reservoir]\nqubits = 2\nsearch = 2'
    Path("job.toml").write_text(job)
    qrc_command("run", "job.toml", "--out", "run")
    model = qrc.load_model("run")
    assert model.score(PAST, NEXT) == model.score(PAST, NEXT[["b", "a"]]) > 0.5
    with pytest.raises(InputError, match="order"):
        model.generate(PAST[["b", "a"]], 2)


def delayed(lengths, seed=0):
    """Targets two steps behind their inputs, and nonsense where a sequence has no such input."""
    rng = np.random.default_rng(seed)
    inputs = [rng.random(length) for length in lengths]
    return inputs, [np.concatenate([[99.0, -99.0], one])[: len(one)] for one in inputs]


def test_several_sequences_equal_least_squares_on_each_ones_own_features():
    inputs, targets = delayed([30, 2, 55, 9])
    shared = {"window": 3, "lags": 2, "input_range": (0, 1), "shots": None, "readout": "linear"}
    model = qrc.QRCRegressor(search=0, ridge=0, **shared).fit(inputs, targets)
    features = qrc.ReservoirFeatures(**shared).fit(inputs[0])
    tables = [np.column_stack([features.transform(one), np.ones(len(one))]) for one in inputs]
    weights = np.linalg.lstsq(
        *(np.concatenate([one[2:] for one in part]) for part in (tables, targets))
    )[0]
    assert model.warmup_ == 2
    for found, table in zip(model.predict(inputs), tables, strict=True):
        np.testing.assert_allclose(found[2:], table[2:] @ weights, atol=1e-6)


def test_several_sequences_are_searched_predicted_and_scored(tmp_path):
    inputs, targets = delayed([40, 25, 60] * 4)
    fitted = qrc.QRCRegressor(search=20, shots=4096).fit(inputs, targets)
    inputs, targets = delayed([30, 50], seed=1)
    pasts, tails, truths = (
        [one[part] for one in values]
        for values, part in (
            (inputs, slice(9)),
            (inputs, slice(9, None)),
            (targets, slice(9, None)),
        )
    )
    for model in with_its_copy(fitted, tmp_path):
        assert model.score(tails, truths, history=pasts) > 0.9
        for found, one in zip(model.predict(inputs), inputs, strict=True):
            twins.assert_exact(found, model.predict(one))


def test_the_forms_that_several_sequences_take():
    inputs = twins.uniform(240).reshape(6, 20, 2)
    targets = inputs[..., 0] - inputs[..., 1]
    cube = qrc.QRCRegressor(window=1, **EXACT).fit(inputs, targets).predict(inputs)
    frames = [pd.DataFrame(one, columns=["a", "b"]) for one in inputs]
    model = qrc.QRCRegressor(window=1, **EXACT).fit(frames, list(targets))
    twins.assert_exact(np.array(model.predict(frames)), np.array(cube))
    assert model.score(frames, targets, sample_weight=np.ones((6, 20))) > 0.95
    signs = qrc.QRCClassifier(window=1, **EXACT).fit(inputs, targets > 0)
    assert signs.score(inputs, targets > 0) > 0.95
    assert [one.shape for one in signs.predict_proba(inputs[:2])] == [(20, 2)] * 2
    for rows in (inputs[0].tolist(), list(inputs[0])):
        assert qrc.QRCRegressor(**EXACT).fit(rows, targets[0]).predict(rows).shape == (20,)
    for wrong in (list(targets)[1:], [one[1:] for one in targets], targets.ravel()):
        with pytest.raises(InputError):
            model.fit(frames, wrong)
    with pytest.raises(InputError, match="the longest has 20"):
        qrc.QRCRegressor(window=30).fit(inputs, targets)


def test_an_outlier_that_sets_the_range_is_warned_of():
    inputs = np.random.default_rng(0).random(300)
    inputs[50] = 1e4
    with pytest.warns(UserWarning, match="outliers in input column 0"):
        qrc.QRCRegressor(search=0, window=2).fit(inputs, inputs)

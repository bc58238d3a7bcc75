"""A setting changes the result, or it is refused.

Version 0.1.0 wrote the files under ``ignored-settings/``, with settings that it ignored.
"""

import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from qiskit.providers.basic_provider import BasicSimulator
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, depolarizing_error
from sklearn.base import clone

import qrc_qiskit as qrc
from qrc_qiskit import experiments, storage
from qrc_qiskit.errors import InputError
from qrc_qiskit.experiments import Job
from qrc_qiskit.experiments.jobs.data_settings import READ_OPTIONS

pytestmark = pytest.mark.filterwarnings("ignore::qrc_qiskit.ClippingWarning")
U = np.random.default_rng(0).random(48)
Y = 5 * np.roll(U, 1) * U + 4
PTR = qrc.PartialTraceReservoir.random(3, "line", seed=1, time=2.0, trotter_steps=2)
SMALL = {"qubits": 3, "search": 0, "window": 3, "shots": 64}
OTHER_VALUES = {
    **{"kind": "rrr", "qubits": 2, "topology": "chain", "trotter_steps": 3, "trotter_order": 2},
    **{"fitted_gates": True, "scale": 2.0, "time": 0.5, "alpha": 0.6, "search": 12},
    **{"domain": "paper", "epsilon": 0.2, "virtual_nodes": 2, "copies": 2},
    **{"readout": "multiplexed", "degree": 3, "ridge": 0.37, "box": True, "bias_limit": 0.1},
    **{"zz": True, "lags": 2, "deploy_shots": 16, "shots": 32, "window": 2, "tiles": 2},
    **{"literal": True, "reset_error": 0.2, "mitigation": True, "decoupling": True},
    **{"rep_delay": 1e-4, "t2_star": 1e-6, "symmetric_readout": True},
    **{"input_range": (-1, 2), "warmup": 9, "protocol": "another"},
    **{"field": [0.5, -1, 2, 0.1], "observables": ["IXX", "ZIZ"], "frequencies": True},
}
CONTEXTS = {
    "drawn": (qrc.QRCRegressor, SMALL),
    "supplied": (
        qrc.QRCRegressor,
        {"reservoir": PTR, "window": 3, "shots": 32, "trotter_order": 2},
    ),
    "exact": (qrc.QRCRegressor, SMALL | {"trotter_steps": None, "backend": "numpy", "shots": None}),
    "linear": (qrc.QRCRegressor, SMALL | {"readout": "linear", "shots": None}),
    "features": (qrc.ReservoirFeatures, SMALL),
    "products": (qrc.ReservoirFeatures, SMALL | {"readout": "polynomial"}),
    "steps": (qrc.QRCClassifier, SMALL),
    "sequences": (qrc.QRCClassifier, SMALL | {"per": "sequence"}),
}


def outputs_of(model):
    if isinstance(model, qrc.ReservoirFeatures):
        return model.fit(U, Y).transform(U)
    if isinstance(model, qrc.QRCRegressor):
        return model.fit(U, Y).predict(U)
    inputs = U.reshape(-1, 3) if model.per == "sequence" else U
    return model.fit(inputs, inputs.reshape(len(inputs), -1)[:, -1] > 0.5).predict_proba(inputs)


def test_the_property_below_varies_every_parameter():
    exempt = {"reservoir", "backend", "budget", "seed"}
    assert OTHER_VALUES.keys() == qrc.QRCRegressor().get_params().keys() - exempt


@pytest.mark.parametrize(("kind", "context"), CONTEXTS.values(), ids=CONTEXTS)
def test_a_parameter_is_refused_or_changes_the_outputs(kind, context):
    usual, ignored = outputs_of(kind(**context)), []
    for name, value in OTHER_VALUES.items():
        try:
            found = outputs_of(kind(**context | {name: value}))
        except InputError:
            continue
        if context.get(name) != value and np.array_equal(found, usual):
            ignored.append(name)
    assert ignored == []


def test_defaults_and_values_that_agree_with_the_reservoir_pass():
    rrr = qrc.RandomReinitReservoir(PTR, 0.4)
    agreeing = {"kind": "rrr", "alpha": 0.4, "qubits": 3, "time": 2, "trotter_steps": 2}
    agreeing |= {"topology": [[1, 0], [0, 2], [2, 3]], "search": 0, "copies": 2, "tiles": "auto"}
    np.testing.assert_array_equal(
        outputs_of(qrc.QRCRegressor([rrr, rrr], window=2, readout="linear", degree=2, **agreeing)),
        outputs_of(qrc.QRCRegressor([rrr, rrr], window=2, readout="linear")),
    )


def test_sample_refuses_what_it_would_ignore():
    noise = NoiseModel()
    noise.add_all_qubit_quantum_error(depolarizing_error(0.1, 2), "cz")
    for options, name in (
        ({"backend": "numpy", "tiles": 2}, "tiles"),
        ({"mitigation": True}, "mitigation"),
        ({"backend": noise, "mitigation": True}, "mitigation"),
        ({"backend": "fake_manila", "rep_delay": 1e-4}, "rep_delay"),
        ({"backend": AerSimulator(method="matrix_product_state")}, "method"),
        ({"backend": AerSimulator(noise_model=noise, precision="single")}, "precision"),
        ({"backend": AerSimulator(seed_simulator=0)}, "seed_simulator"),
        ({"backend": BasicSimulator(seed_simulator=1)}, "seed_simulator"),
    ):
        with pytest.raises(InputError, match=f"^{name} does not apply"):
            qrc.sample(PTR, U[:3], window=2, **options)
    assert len(qrc.sample(PTR, U[:3], 8, AerSimulator(method="automatic"), 2)) == 3


def test_load_model_refuses_what_it_would_ignore(tmp_path):
    model = qrc.QRCRegressor(**SMALL).fit(U, Y)
    model.save(path := tmp_path / "model.json")
    for options, cause in (
        ({"window": 4}, "fitted for a window of 3"),
        ({"tiles": 2}, "tiles does not apply"),
        ({"shots": "exact", "literal": True}, "literal does not apply"),
        ({"ridge": 1.0}, "unknown key"),
    ):
        with pytest.raises(InputError, match=cause):
            qrc.load_model(path, **options)
    np.testing.assert_array_equal(qrc.load_model(path, window=3).predict(U), model.predict(U))


TASK = {"task": "narma2", "steps": 60}
COUPLINGS = {"couplings": [[0, 0.7, 0.3], [0, 0, 0], [0, 0, 0]]}
READING = {"missing": -99, "decimal": ",", "separator": ";", "dayfirst": False, "time": "t"}
READING |= {"where": "shop=a", "wide": True, "sheet": "one", "encoding": "latin-1"}


@pytest.mark.parametrize(
    ("section", "context", "key", "value"),
    [
        *(("data", TASK, key, READING[key]) for key in sorted(READ_OPTIONS)),
        ("data", TASK, "column", "a"),
        ("data", TASK, "inputs", "a"),
        ("data", TASK, "ahead", 0),
        ("data", TASK, "interval", 0.5),
        ("data", TASK, "repair", False),
        ("data", {"file": "a.csv", "ahead": 0, "inputs": "b"}, "period", 12),
        ("reservoir", {}, "sigma", "mixed"),
        ("reservoir", {}, "epsilon", 0.1),
        ("reservoir", COUPLINGS, "topology", "all_to_all"),
        ("reservoir", COUPLINGS, "scale", 2),
        ("reservoir", COUPLINGS, "search", 20),
        ("reservoir", {"fitted_gates": True, "trotter_steps": "exact"}, "trotter_order", 2),
        ("readout", {"kind": "linear"}, "degree", 3),
        ("readout", {}, "bias_limit", 2),
        ("execution", {}, "tiles", 2),
        ("execution", {"shots": "exact"}, "literal", True),
        ("study", {}, "threshold", 2),
    ],
)
def test_a_run_refuses_a_key_without_effect(section, context, key, value):
    refusal = rf"{section}\.{key} (belongs|does not apply)"
    values = {"data": TASK, section: context | {key: value}}
    with pytest.raises(InputError, match=refusal):
        experiments.run_job(Job.parse(values).overridden())
    with pytest.raises(InputError, match=refusal):
        experiments.run_job(
            Job.parse(values | {section: context}).changed(**{section: values[section]})
        )


JOB = '[data]\ntask = "narma2"\nsteps = 60\n[reservoir]\nqubits = 2\nsearch = 0\n'


def test_a_key_passes_in_the_command_that_reads_it(qrc_command):
    def result(*command, extra=""):
        Path("job.toml").write_text(JOB + extra)
        return json.loads(qrc_command(*command, "job.toml", "--json"))

    printed = [
        result("bound", extra=extra)["as_printed"]
        for extra in ("", "epsilon = 0.1", "[readout]\nbias_limit = 2")
    ]
    assert len(set(printed)) == 3
    tiled = "[execution]\nwindow = 2\ntiles = 1\nmitigation = true\n"
    assert result("plan", "--backend", "fake_manila", extra=tiled)["tiles"] == 1
    assert "tiles does not apply" in qrc_command("run", "job.toml", "--shots", 8, fails=True)
    sweep = '[study]\nbackends = "fake_manila"\nseeds = 1\nshots = [1, 8]\ntest_steps = 100'
    study = result("study", "--workers", 1, extra=tiled + sweep)
    assert {row["backend"] for row in study["rows"]} == {"aer", "fake_manila"}
    assert "leaves out 1 shot" in study["notes"][0]
    assert result("run", "--backend", "numpy", extra=tiled + 'backend = "fake_manila"')["shots"]


def test_flags_without_effect_are_refused(qrc_command):
    Path("job.toml").write_text(JOB + "[readout]\ndegree = 3\nbox = true\nbias_limit = 2")
    qrc_command("run", "job.toml", "--out", "run")
    qrc_command("refit", "run", "--out", "free", "--kind", "linear", "--no-box")
    qrc_command("run", "free/resolved-job.toml", "--out", "again")
    for command, cause in (
        (("refit", "run", "--out", "new", "--kind", "linear", "--degree", 3), "degree does not"),
        (("study", "job.toml", "--workers", 1, "--scheduler", "none"), "workers does not apply"),
        (("shots", "run", "--seconds-per-shot", 1e-4), "belongs to --qpu-seconds"),
        (("plan", "job.toml", "--backend", "numpy"), "numpy is no device"),
    ):
        assert cause in qrc_command(*command, fails=True)
    with pytest.raises(InputError, match="bias_limit belongs to box"):
        experiments.refit("free", "new", bias_limit=3)
    with pytest.raises(InputError, match="test_steps belongs to a task"):
        Job.parse({"data": {"file": "a.csv"}, "study": {"test_steps": 500}})


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(Path(__file__).with_name("ignored-settings"), tmp_path / "released")


@pytest.mark.parametrize("name", ["classifier", "regressor", "features"])
def test_a_released_model_with_ignored_settings_predicts_and_refits(released, name):
    expected = json.loads((released / "outputs.json").read_text())
    model = qrc.load_model(released / f"{name}.json")
    method = {"classifier": "decision_function", "regressor": "predict", "features": "transform"}
    np.testing.assert_allclose(getattr(model, method[name])(expected["u"]), expected[name])
    if name == "classifier":
        with pytest.raises(InputError, match="fitted by least squares"):
            model.predict_proba(U)
    assert np.isfinite(outputs_of(clone(model))).all()


def test_a_released_run_with_ignored_settings_runs_again(released, qrc_command):
    run = released / "run"
    score = storage.read_record(run / "result.json")["test_nmse"]
    for command in (
        ("run", run / "resolved-job.toml", "--out", run),
        *[("run", run / "resolved-job.toml", "--out", "new")] * 2,
        ("run", "new/resolved-job.toml", "--out", "newer"),
        ("refit", run, "--out", "refitted"),
        ("run", "refitted/resolved-job.toml", "--out", "newest"),
    ):
        assert json.loads(qrc_command(*command, "--json"))["test_nmse"] == pytest.approx(score)
    assert math.isfinite(outputs_of(clone(qrc.load_model(run))).sum())
    # A setting that was idle on the stored backend is still there for one that has a use for it.
    planned = qrc_command("plan", run / "resolved-job.toml", "--json")
    assert json.loads(planned)["tiles"] == 1


def test_released_shots_stay_free_beside_an_ignored_setting(ibm, qrc_command):
    run = shutil.copytree(Path(__file__).parents[1] / "formats" / "1" / "run", Path("run"))
    shutil.copytree(run / "hardware", qrc.hardware.store_folder() / "requests")
    for name, usual in (("resolved-job.toml", "bias_limit = 1"), ("setup.json", 'bias_limit": 1')):
        text = (run / name).read_text()
        assert usual in text
        (run / name).write_text(text.replace(usual, usual + "0"))
    for out in (run, "new", "new"):
        qrc_command("submit", run / "resolved-job.toml", "--out", out, "--wait")
    assert not ibm.jobs

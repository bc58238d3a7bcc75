"""Nothing is overwritten or lost, and a damaged file is named."""

import json
import math
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qrc_qiskit as qrc
from qrc_qiskit import experiments, storage
from qrc_qiskit.experiments import Job
from qrc_qiskit.learning import Model, Recipe

JOB = """
[data]
task = "narma2"
steps = 200
[reservoir]
qubits = 2
search = 0
[execution]
backend = "fake_manila"
window = 3
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A rehearsal, one with other data, and one with other shots."""
    home, job = tmp_path_factory.mktemp("runs"), Job.parse(tomllib.loads(JOB))
    for name, one in {
        "run": job,
        "other": job.changed(seed=1),
        "few": job.overridden(shots=8),
    }.items():
        experiments.submit(one, home / name, lambda plan, seconds: True)
    return home


@pytest.fixture
def run(made, tmp_path):
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    (tmp_path / "job.toml").write_text(JOB)
    np.savetxt(tmp_path / "new.csv", np.linspace(0, 0.5, 9))
    return tmp_path / "run"


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("setup.json", ("status", "run")),
        ("data.npz", ("collect", "run")),
        ("counts-0.npz", ("refit", "run", "--out", "again")),
        ("counts-0.npz", ("run", "job.toml", "--out", "run")),
        ("calibration.json", ("refit", "run", "--out", "again")),
        ("plan.json", ("shots", "run", "--qpu-seconds", 60)),
        ("model.json", ("predict", "run", "new.csv")),
        ("result.json", ("status", "run")),
    ],
)
def test_an_empty_truncated_or_foreign_file_is_named(run, qrc_command, name, command):
    sound = (run / name).read_bytes()
    np.savez("objects.npz", counts=np.array([{}]), series=np.array([{}]))
    np.savez("numbers.npz", counts=np.ones(3))
    others = [
        "new.csv",
        "objects.npz",
        "numbers.npz",
        "run/hardware/requests.json",
        f"other/{name}",
    ]
    others += ["few/counts-0.npz", "run/model.json" if name != "model.json" else "run/plan.json"]
    for damage in (b"", sound[: len(sound) // 2], *(Path(other).read_bytes() for other in others)):
        (run / name).write_bytes(damage)
        message = qrc_command(*command, fails=True)
        assert name in message
        assert "pickle" not in message


def test_collect_restores_what_the_bits_can_give(run, qrc_command):
    before = contents(run)
    for name in (
        "counts-0.npz",
        "model.json",
        "calibration.json",
        "predictions.csv",
        "result.json",
    ):
        for damage in (b"", Path("other", name).read_bytes()):
            (run / name).write_bytes(damage)
            qrc_command("collect", "run")
            assert (run / name).read_bytes() == before[run / name]
    assert len(list(run.glob("*.damaged"))) == 10


def test_a_damaged_calibration_does_not_make_the_model_look_damaged(qrc_command):
    qrc.save_calibration("fake_manila", "saved.json")
    Path("job.toml").write_text(JOB.replace("fake_manila", "saved.json"))
    qrc_command("run", "job.toml", "--out", "run")
    Path("run/calibration.json").write_text("")
    qrc_command("collect", "run")
    assert [path.name.split(".")[0] for path in Path("run").glob("*.damaged")] == ["calibration"]


def test_a_lost_setup_can_be_put_back_from_its_copy(run, qrc_command):
    for name in ("setup.json", "data.npz"):
        (run / name).write_bytes(b"")
        assert "hardware has copies" in qrc_command("collect", "run", fails=True)
        shutil.copy(run / "hardware" / name, run)
    assert "Test NMSE" in qrc_command("collect", "run")


def test_a_simulations_counts_do_not_pass_for_a_rehearsals(run, qrc_command):
    qrc_command("run", "job.toml", "--out", "simulated")
    shutil.copy("simulated/counts-0.npz", run)
    assert "come from no job" in qrc_command("refit", "run", "--out", "again", fails=True)


def test_a_studys_damaged_part_is_named(qrc_command):
    study = "[study]\nseeds = 2\nshots = 8\ntrain_steps = 100\ntest_steps = 100"
    Path("job.toml").write_text(JOB.replace("fake_manila", "aer") + study)
    command = ("study", "job.toml", "--out", "study", "--workers", 1)
    qrc_command(*command)
    for damage in (b"", Path("study/parts/trial-0-0.json").read_bytes()):
        Path("study/parts/trial-0-1.json").write_bytes(damage)
        assert "trial-0-1.json" in qrc_command(*command, fails=True)


def test_no_output_replaces_a_file_that_holds_something_else(run, qrc_command):
    Path("link.csv").symlink_to(run / "model.json")
    Path("notes.csv").write_text("time,prediction,notes\n")
    assert "belongs to the run" in qrc_command(
        "refit", "run", "--out", "run/hardware/x", fails=True
    )
    model, before = qrc.load_model(run), contents(".")
    for out in (
        *contents(run),
        run / "forecast.csv",
        "link.csv",
        "notes.csv",
        "job.toml",
        "new.csv",
        run,
    ):
        assert str(out) in qrc_command("predict", "run", "new.csv", "--out", out, fails=True)
    for save in (model.save, qrc.Samples.load(run / "counts-0.npz").save):
        with pytest.raises(ValueError, match="belongs to the run"):
            save(run / "counts-0.npz")
    with pytest.raises(ValueError, match="belongs to the run"):
        qrc.save_calibration("fake_lima", run / "calibration.json")
    assert contents(".") == before
    for _ in range(2):
        qrc_command("predict", "run", "new.csv", "--out", run / "mine.csv")


@pytest.mark.parametrize("name", ["calibration.json", "plan.json", "counts-1.npz", "hardware"])
def test_a_run_does_not_move_in_among_the_users_files(qrc_command, name):
    Path("job.toml").write_text(JOB)
    Path(name).write_text("mine")
    for command in (("run",), ("submit", "--yes"), ("study",)):
        assert name in qrc_command(*command, "job.toml", "--out", ".", fails=True)
    assert {path.name for path in Path().iterdir()} == {"job.toml", name}


def test_an_export_replaces_only_an_export(qrc_command):
    Path("job.toml").write_text(JOB)
    Path("job.txt").write_text("1\n2\n")
    assert "job.txt" in qrc_command("export", "job.toml", "--out", ".", fails=True)
    assert qrc_command("export", "job.toml") == qrc_command("export", "job.toml")


def test_infinite_deploy_shots_survive_refit_and_collect(qrc_command):
    Path("job.toml").write_text(JOB + "shots = 16\n[readout]\ndeploy_shots = inf")
    result = json.loads(qrc_command("run", "job.toml", "--out", "run", "--json"))
    before = contents("run")
    for command in (("refit", "run", "--out", "again"), ("collect", "run")):
        again = json.loads(qrc_command(*command, "--json"))
        assert (again["shots"], again["test_nmse"]) == (None, result["test_nmse"])
    assert contents("run") == before


def either(*values):
    return st.sampled_from(values)


TEXT, FLAG, COUNT = st.text(min_size=1, max_size=6), st.booleans(), st.integers(1, 4)
SHOTS, SMALL = either(64, 10**9, "exact", math.inf), st.floats(1e-9, 0.01)
PROGRAMS = [
    {"qubits": 2, "bits": 0, "parameters": names, "lines": [f"ry({angle}) 0", "cx 0 1", "reset 0"]}
    for names, angle in ((["a"], "2*p0"), ([], "0.5"))
]
OWN = (
    {"kind": "circuit", "file": PROGRAMS[0]},
    {"kind": "rrr", "t0": PROGRAMS[1], "t1": PROGRAMS[1]},
)
SETTINGS = {
    "reservoir": {
        "given": st.just(qrc.PartialTraceReservoir.random(2, seed=0)),
        "kind": either("rrr", "ising"),
        "qubits": st.just(2),
        "topology": either("chain", "all_to_all", [[0, 1], [0, 2]]),
        "couplings": st.just([[0, 1 / 3, 1e-17], [0, 0, 0], [0, 0, 0]]),
        **dict.fromkeys(("scale", "field", "time", "epsilon"), SMALL),
        "trotter_steps": either(2, "exact", None),
        "trotter_order": either(1, 2),
        "fitted_gates": FLAG,
        "alpha": st.floats(0, 1),
        "sigma": either("mixed", "01"),
        "search": either(0, 7),
        "domain": either("unit", "paper"),
        **dict.fromkeys(("virtual_nodes", "copies"), COUNT),
        **dict.fromkeys(("file", "t0", "t1"), st.sampled_from(PROGRAMS)),
        "inputs": st.just("a"),
        "hamiltonian": st.just({"XX": 1 / 3, "ZI": "J"}),
        "drives": st.just([{"IZ": 1.0}]),
        **dict.fromkeys(("inject", "measure"), st.just([1])),
    },
    "readout": {
        "kind": either("linear", "polynomial", "multiplexed"),
        **dict.fromkeys(("degree", "lags"), COUNT),
        "ridge": either(0, 1e-300, "auto"),
        **dict.fromkeys(("box", "zz"), FLAG),
        "bias_limit": SMALL,
        "observables": st.just(["XZ", "IY"]),
        "frequencies": FLAG,
        "deploy_shots": either(math.inf, "inf", 7.5, 1e300),
    },
    "execution": {
        "backend": TEXT,
        "shots": SHOTS,
        **dict.fromkeys(("window", "tiles"), either(3, "auto")),
        **dict.fromkeys(("literal", "mitigation", "decoupling", "symmetric_readout"), FLAG),
        **dict.fromkeys(("reset_error", "budget", "rep_delay"), st.just(0) | SMALL),
        "t2_star": SMALL,
        "protocol": st.just("window"),
    },
    "data": {
        "task": st.nothing(),
        "steps": COUNT,
        **dict.fromkeys(("file", "decimal", "separator", "time", "sheet", "encoding"), TEXT),
        **dict.fromkeys(("column", "inputs"), st.lists(TEXT | COUNT, max_size=2)),
        **dict.fromkeys(("ahead", "horizon"), either(0, 1)),
        "transform": either("auto", "growth"),
        "interval": SMALL,
        "repair": FLAG,
        "period": either(12, "auto"),
        "where": st.lists(TEXT, max_size=2),
        "missing": st.lists(either("none", "inf", "-99", -99.99, 0), max_size=2),
        **dict.fromkeys(("dayfirst", "wide"), FLAG),
    },
    "study": {
        "shots": st.lists(SHOTS, max_size=3),
        **dict.fromkeys(("train_steps", "qubits", "degrees"), st.lists(COUNT, min_size=1)),
        "seeds": COUNT,
        "test_steps": st.just(123),
        "sweep": either({"time": [1, 2.5], "readout": ["linear"]}, {"window": [3, None]}),
        "reservoir_seeds": st.just(3),
        "capacities": FLAG,
        "backends": st.lists(TEXT, max_size=2),
        "loss": st.just("huber"),
        **dict.fromkeys(("threshold", "delta"), SMALL),
    },
}


@st.composite
def jobs(draw):
    """Each key in turn takes a drawn value, if the job then stays valid."""
    values = {"seed": draw(either(0, 2**70)), "warmup": draw(either(0, 5, "auto"))}
    values["data"] = draw(either({"task": "narma2"}, {"file": "a.csv"}))
    values["reservoir"] = draw(
        either({}, *OWN, {"kind": "hamiltonian", "hamiltonian": {"XY": 1.0}, "inject": 0})
    )
    for section, keys in SETTINGS.items():
        for key, strategy in keys.items():
            if key != "task" and draw(FLAG):
                tried = values | {section: values.get(section, {}) | {key: draw(strategy)}}
                try:
                    Job.parse(tried)
                except ValueError:
                    continue
                values = tried
    return Job.parse(values)


def test_the_property_below_draws_every_setting():
    sections = {name: type(part) for name, part in Job.parse({"data": {"task": "narma2"}})}
    for name in Job.model_fields.keys() - {"seed", "warmup"}:
        assert SETTINGS[name].keys() == sections[name].model_fields.keys()


@settings(max_examples=150)
@given(jobs())
def test_every_setting_survives_each_round_trip(made, job):
    assert Job.parse(json.loads(storage.to_json(job.to_plain()))) == job
    assert Job.parse(tomllib.loads(job.to_toml())) == job
    assert job.changed() == job
    design = experiments.Setup.load(made / "run").design
    Model(design, job, None, 0).save(made / "any.json")
    assert dict(Model.load(made / "any.json").recipe) == {
        n: getattr(job, n) for n in Recipe.model_fields
    }


def test_an_estimators_parameters_survive_saving(tmp_path):
    model = qrc.QRCRegressor(
        qubits=2,
        search=2,
        kind="rrr",
        alpha=0.7,
        deploy_shots=math.inf,
        input_range=(0, 2),
        backend="fake_manila",
        window=2,
        budget=7,
        t2_star=1e-5,
    )
    model.fit(np.linspace(0, 1, 60), np.linspace(0, 1, 60)).save(tmp_path / "model.json")
    assert qrc.load_model(tmp_path / "model.json").get_params() == model.get_params()
    assert qrc.load_model(tmp_path / "model.json", backend="aer").predict([0.3]).shape == (1,)

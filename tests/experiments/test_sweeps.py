"""Sweeps over a job's keys, repeats over reservoirs, and studies from Python."""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from scipy.stats import t as student

import qrc_qiskit as qrc
from qrc_qiskit import experiments
from qrc_qiskit.experiments import Job
from qrc_qiskit.experiments.studies.variants import variants_of

QUICK = {"shots": [64], "train_steps": [100], "seeds": 2, "test_steps": 200}
JOB = """
[data]
task = "narma2"
steps = 200
[reservoir]
qubits = 2
search = 0
[execution]
window = 4
shots = 64
[study]
shots = [64]
train_steps = [100]
seeds = 2
test_steps = 200
"""
STUDY = ("study", "job.toml", "--out", "study", "--workers", 1)


def job(**sections):
    plain = tomllib.loads(JOB)
    return Job.parse(plain | {name: plain.get(name, {}) | one for name, one in sections.items()})


def studied(**sections):
    return experiments.run_study(job(**sections), workers=1)


def labels(sweep, **sections):
    return [one.labels for one in variants_of(job(study={"sweep": sweep}, **sections))]


def test_each_row_is_that_of_the_job_with_its_values():
    sweep = {"time": [0.5, 2], "kind": ["ptr", "rrr"], "alpha": [0.1, 0.3], "protocol": "window"}
    study = studied(study={"sweep": sweep})
    table = study.table
    assert table[["time", "kind"]].to_numpy().tolist() == [
        [time, kind] for time in (0.5, 2) for kind in ("ptr", "rrr", "rrr")
    ]
    assert table.alpha.isna().tolist() == (table.kind == "ptr").tolist()
    alone = studied(reservoir={"time": 2, "kind": "rrr", "alpha": 0.3}).table
    pd.testing.assert_frame_equal(table.tail(1)[alone.columns].reset_index(drop=True), alone)
    assert study.result.variant["time"] == 0.5
    assert (table.test_risk < table.risk_bound).all()


def test_the_jobs_own_value_leads_if_it_is_swept():
    study = studied(study={"sweep": {"time": [0.5, 1]}})
    assert study.result.test_nmse == studied().result.test_nmse == study.table.test_nmse[1]
    assert "describes time 1." in experiments.study_findings(study.result)[0]


def test_each_kind_takes_its_own_defaults_unless_one_is_written():
    def topologies(**reservoir):
        made = job(study={"sweep": {"kind": ["ising", "ptr"]}}, reservoir=reservoir)
        again = Job.parse(tomllib.loads(made.to_toml()))
        assert again == made
        return [one.job.reservoir.topology for one in variants_of(again)]

    assert topologies() == ["all_to_all", "line"]
    assert topologies(topology="line") == ["line", "line"]


def test_a_setting_need_have_an_effect_at_one_point_only():
    found = variants_of(job(reservoir={"alpha": 0.5}, study={"sweep": {"kind": ["ptr", "rrr"]}}))
    assert [one.job.reservoir.draw(0).alpha for one in found] == [0, 0.5]
    with pytest.raises(qrc.InputError, match="alpha"):
        job(reservoir={"alpha": 0.5}, study={"sweep": {"kind": ["ptr", "ising"]}})


def test_a_linear_readout_has_no_degree_to_sweep():
    found = labels({"readout": ["linear", "polynomial"], "degree": [2, 3]})
    assert [one["degree"] for one in found] == [1, 2, 3]


def test_a_high_degree_at_few_shots_does_not_end_a_study():
    sizes = {"window": 3, "seeds": 1, "test_steps": 200, "train_steps": [600], "shots": [4]}
    table = qrc.study(qubits=2, search=0, workers=1, sweep={"degree": [4, 5]}, **sizes)
    assert table[["degree", "shots"]].to_numpy().tolist() == [[4, 4], [4, 1024], [5, 1024]]


def test_names_and_values_in_any_spelling():
    assert labels({"readout": {"kind": ["linear"]}}) == labels({"readout": "Linear"})
    assert labels({"reservoir.time": np.array([1, 2])}) == labels({"Time": range(1, 3)})
    assert [one["trotter_steps"] for one in labels({"trotter_steps": [2, None]})] == [2, "exact"]
    assert labels({"observables": [["IZ", "XX"]]})[0]["observables"] == '["IZ", "XX"]'


@pytest.mark.parametrize(
    ("study", "cause"),
    [
        ({"sweep": {"alpha": [0.1, 0.2]}}, "would be flat"),
        ({"sweep": {"tiles": [1, 2]}}, "would be flat"),
        ({"sweep": {"budget": [1, 2]}}, "changes no row"),
        ({"sweep": {"tme": [1]}}, "did you mean 'time'"),
        ({"sweep": {"file": ["a"]}}, "reservoir.file or data.file"),
        ({"sweep": {"train_steps": [50]}}, r"key of \[study\]"),
        ({"sweep": {"time": []}}, "from 1 to"),
        ({"sweep": [1]}, "should be a table"),
        ({"sweep": {"qubits": [2, 0]}}, "at qubits = 0"),
        ({"sweep": {"qubits": [2]}, "qubits": [3]}, "keep one"),
        ({"sweep": {"shots": [8]}}, "keep one"),
        ({"sweep": {"protocol": ["window", "other"]}}, "unknown protocol"),
        ({"sweep": {"task": ["narma2", "other"]}}, "unknown task"),
        ({"sweep": {"backend": ["aer", "ibm_boston"]}}, "a study is simulated"),
        ({"sweep": {"time": range(1, 100)}, "reservoir_seeds": 100}, "at most 1,000"),
        ({"sweep": {"copies": [1, 2]}, "capacities": True}, "one reservoir's Z's"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(study, cause, tmp_path):
    with pytest.raises(qrc.InputError, match=cause):
        experiments.run_study(job(study=study), tmp_path / "study")
    assert not (tmp_path / "study").exists()


def test_an_option_that_the_sweep_overrides_is_refused(qrc_command):
    Path("job.toml").write_text(JOB + 'sweep = { backend = ["aer", "numpy"] }')
    assert "the sweep gives" in qrc_command(*STUDY, "--backend", "fake_manila", fails=True)


def test_a_sweep_that_changes_nothing_says_so():
    assert "field is flat" in studied(study={"sweep": {"field": [0, 1]}}).result.notes[-1]


def test_swept_shots_each_get_their_own_search(tmp_path):
    plain = tomllib.loads(JOB.replace("shots = [64]\n", "sweep = { shots = [8, inf] }\n"))
    study = experiments.run_study(Job.parse(plain), tmp_path, workers=1)
    assert study.table.shots.tolist() == [8, np.inf]
    assert (tmp_path / "parts" / "setup-1.json").exists()
    assert "its own search" in experiments.study_findings(study.result)[0]


def test_the_interval_over_reservoirs_rests_on_their_own_means():
    study = studied(study={"reservoir_seeds": 4, "capacities": True})
    row, means = study.table.iloc[0], study.seeds.groupby("reservoir_seed").test_nmse.mean()
    assert means[2] == pytest.approx(
        experiments.run_study(job().changed(seed=2), workers=1).result.test_nmse
    )
    assert row.test_nmse_ci == pytest.approx(student.ppf(0.975, 3) * means.sem())
    assert (row.test_nmse_least, row.test_nmse_most) == pytest.approx((means.min(), means.max()))
    reservoir = study.setup.design.reservoirs[0]
    (own,) = qrc.learning.capacities(reservoir, 64, window=4, backend="aer")
    assert study.seeds.memory_capacity[0] == pytest.approx(own.memory)
    assert row.memory_capacity_ci > 0
    assert study.result.certificate.risk_bound == study.seeds.risk_bound[0]
    assert "show their means" in " ".join(experiments.study_findings(study.result))
    with pytest.raises(qrc.InputError, match="nothing to draw"):
        job(reservoir={"couplings": np.eye(3, k=1)}, study={"reservoir_seeds": 2})


def test_backends_share_their_reservoir_and_capacities_feel_their_noise(monkeypatch):
    chosen, choose = [], experiments.Setup.choose
    monkeypatch.setattr(
        experiments.Setup, "choose", lambda *a, **k: chosen.append(a) or choose(*a, **k)
    )
    sweep = {"backend": ["aer", "fake_manila"], "reset_error": [0, 0.3]}
    table = studied(reservoir={"search": 5}, study={"sweep": sweep, "capacities": True}).table
    assert len(chosen) == 1
    assert table.memory_capacity[1] < 0.9 * table.memory_capacity[0]
    assert table.paper_bound.notna().tolist() == [True, False, False, False]
    assert table[["risk_bound", "ideal_bound", "shot_bound"]].notna().all(axis=None)


def test_a_sweep_over_files_resumes_until_one_of_them_changes(qrc_command):
    Path("paper").mkdir()
    for name in ("henon", "lorenz"):
        pd.Series(qrc.make_task(name, 200).inputs, name="x").to_csv(f"paper/{name}.csv")
    text = JOB.replace('task = "narma2"', 'file = "henon.csv"').replace("test_steps = 200\n", "")
    Path("paper/job.toml").write_text(text + 'sweep = { data.file = ["henon.csv", "lorenz.csv"] }')
    command = ("study", "paper/job.toml", *STUDY[2:], "--json")
    rows = json.loads(qrc_command(*command))["rows"]
    assert [row["data.file"] for row in rows] == ["henon.csv", "lorenz.csv"]
    Path("study/parts/trial-1-1.json").unlink()
    kept = {path: path.stat().st_mtime_ns for path in Path("study/parts").iterdir()}
    assert json.loads(qrc_command(*command))["rows"] == rows
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    shutil.copy("paper/henon.csv", "paper/lorenz.csv")
    assert "has changed" in qrc_command(*command, fails=True)


def test_a_reservoir_object_gives_the_table_of_the_job_that_describes_it(tmp_path):
    couplings = np.diag([0.4, 0.7], 1)
    ptr = qrc.PartialTraceReservoir(couplings, time=2, trotter_steps=1, trotter_order=1)
    settings = QUICK | {"steps": 200, "window": 4, "job_shots": 64, "workers": 1}
    table = qrc.study(ptr, "narma2", folder=tmp_path, **settings)
    described = studied(reservoir={"couplings": couplings, "time": 2}).table
    pd.testing.assert_frame_equal(table, described)
    again = experiments.load_job(tmp_path / "resolved-job.toml")
    assert again.reservoir.draw(0) == ptr
    with pytest.raises(qrc.InputError, match="another job"):
        qrc.study(qrc.PartialTraceReservoir(couplings), folder=tmp_path, **settings)
    for idle in ({"time": 3}, {"sweep": {"time": [1, 2]}}, {"reservoir_seeds": 2}):
        with pytest.raises(qrc.InputError, match=r"as it was built|nothing to draw"):
            qrc.study(ptr, **settings, **idle)


def test_a_circuits_free_parameters_are_drawn_for_each_reservoir_seed():
    step, (x, mixing) = QuantumCircuit(2), ParameterVector("p", 2)
    step.reset(0)
    step.ry(3 * x, 0)
    step.rxx(mixing, 0, 1)
    step.ryy(mixing, 0, 1)
    reservoir = qrc.CircuitReservoir(step, [x])
    settings = QUICK | {"steps": 200, "window": 4, "job_shots": 64, "workers": 1, "search": 2}
    table = qrc.study(reservoir, reservoir_seeds=2, sweep={"degree": [1, 2]}, **settings)
    assert table.degree.tolist() == [1, 2]
    assert (table.test_nmse_least < table.test_nmse_most).all()
    assert table.paper_bound.isna().all()
    assert (table.test_risk < table.risk_bound).all()

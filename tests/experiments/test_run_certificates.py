"""Every run's certificate, and the shots that guarantee a risk."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from small_jobs import JOB, SUBMIT

import qrc_qiskit as qrc
from qrc_qiskit import experiments

SMALL = {"reservoir": {"qubits": 2, "search": 0}, "execution": {"window": 4, "shots": 256}}


def run_of(values, path, folder=None):
    pd.DataFrame(values).add_prefix("x").to_csv(path, index=False)
    columns = list(range(1, np.ndim(values) + 1))
    data = {"file": str(path), "column": columns, "transform": "change", "period": 1}
    return experiments.run_job(experiments.Job.parse({"data": data} | SMALL), folder)


def test_it_is_tight_on_a_long_heavy_tailed_walk_with_gaps(tmp_path):
    values = np.random.default_rng(0).standard_t(3, 2500).cumsum()
    values[[2100, 2300]] = np.nan
    result = run_of(values, tmp_path / "walk.csv").result
    found = result.certificate
    assert (found.steps, found.capped) == (497, 0)
    assert found.risk == pytest.approx(result.test_mae["x0"])
    assert found.risk < found.risk_bound < 1.5 * found.risk
    assert "nothing about the future" in " ".join(experiments.run_findings(result))


def test_the_cap_never_sees_the_test_part_and_what_it_hides_is_said(tmp_path):
    calm = np.random.default_rng(0).normal(size=(500, 2))
    wild = calm * np.where(np.arange(500) > 450, 1000, 1)[:, None]
    before, after = (run_of(one, tmp_path / "x.csv").result for one in (calm, wild))
    assert before.certificate.cap == after.certificate.cap
    assert (before.certificate.capped, after.certificate.capped) == (0, 49)
    assert "49 step(s) lost more" in " ".join(experiments.run_findings(after))


def test_a_devices_run_has_one_and_its_guarantee_names_the_simulation(ibm, qrc_command):
    Path("job.toml").write_text(JOB.replace("steps = 40", "steps = 60"))
    result = json.loads(qrc_command(*SUBMIT, "--wait", "--json"))
    scored, found = pd.read_csv("run/predictions.csv"), result["certificate"]
    assert found["risk"] == pytest.approx((scored.truth - scored.prediction).abs().mean())
    assert found["risk"] < found["risk_bound"] <= found["cap"]
    sent = len(ibm.jobs)
    assert "the device may differ" in qrc_command("shots", "run", "--risk", 0.2)
    assert len(ibm.jobs) == sent


def test_the_guaranteed_shots_keep_their_promise(qrc_command):
    job = experiments.Job.parse({"data": {"task": "narma2", "steps": 1000}} | SMALL)
    experiments.run_job(job, "run")
    goal = 1.2 * experiments.shots_for_risk("run", 0.1).ideal_risk
    found = json.loads(qrc_command("shots", "run", "--risk", goal, "--json"))["guarantee"]
    fresh = qrc.make_task("narma2", 50_000, seed=7)

    def risk(shots):
        made = qrc.load_model("run", shots=shots).predict(fresh.inputs)
        return np.abs(made - fresh.targets).mean()

    assert risk(found["guaranteed_shots"]) < risk(found["certified_shots"]) < goal
    assert risk(found["estimated_shots"]) == pytest.approx(goal, rel=0.03)
    assert "no number of shots" in qrc_command("shots", "run", "--risk", goal / 2)
    assert "risk must be" in qrc_command("shots", "run", "--risk", -1, fails=True)


def test_a_files_guarantee_covers_its_test_part_alone(tmp_path):
    run = run_of(qrc.make_task("henon", 2000).inputs, tmp_path / "x.csv", tmp_path / "run")
    found = experiments.shots_for_risk(tmp_path / "run", 3 * run.result.certificate.risk)
    assert found.cap == run.result.certificate.cap
    assert found.estimated_shots <= found.certified_shots <= found.guaranteed_shots
    assert "nothing about the future" in str(found)

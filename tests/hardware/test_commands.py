"""``qrc submit``, ``status``, ``collect`` and ``cancel`` against the stand-in."""

import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import twins
from small_jobs import JOB, SUBMIT
from stand_in import TOKEN

import qrc_qiskit as qrc
from qrc_qiskit import storage


@pytest.fixture(autouse=True)
def job(tmp_path):
    (tmp_path / "job.toml").write_text(JOB)


def spawn(*arguments):
    command = [sys.executable, "-m", "qrc_qiskit.cli", *arguments]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def assert_collected(ibm):
    result, setup = (
        storage.read_record(Path("run/result.json")),
        qrc.experiments.Setup.load(Path("run")),
    )
    assert sorted(job["job_id"] for job in result["hardware_jobs"]) == [
        job["id"] for job in ibm.live()
    ]
    assert len(ibm.live()) == 2
    for group, (reservoir, (fraction, _)) in enumerate(setup.design.groups):
        exact = qrc.expectations(reservoir, setup.problem.inputs, 2, fraction=fraction)
        twins.assert_same_law(qrc.Samples.load(f"run/counts-{group}.npz"), exact)


def test_submit_leave_and_collect_on_another_machine(ibm, qrc_command, tmp_path, monkeypatch):
    ibm.hold = True
    assert "QPU time" in qrc_command(*SUBMIT)
    qrc_command(*SUBMIT)
    assert qrc_command("status", "run").count("is queued") == 2
    shutil.rmtree(tmp_path / "store")
    ibm.hold = False
    assert "Test NMSE" in qrc_command("collect", "run")
    assert_collected(ibm)
    qrc_command(*SUBMIT)
    assert len(ibm.jobs) == 2
    assert not any(
        TOKEN.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()
    )

    # From here on there is no account: all that follows works from the stored counts.
    monkeypatch.setenv("QISKIT_IBM_TOKEN", "expired")
    assert json.loads(qrc_command("status", "run", "--json"))["complete"]
    refitted = json.loads(qrc_command("refit", "run", "--out", "again", "--lags", 2, "--json"))
    assert refitted["test_nmse"] < 1e-6
    assert "16 shots" in qrc_command("shots", "run")


def test_cancel_keeps_the_folder_resumable(ibm, qrc_command):
    ibm.hold = True
    qrc_command(*SUBMIT)
    assert qrc_command("cancel", "run").count("is cancelled") == 2
    assert "is cancelled" in qrc_command("collect", "run", fails=True)
    assert qrc.hardware.spent_seconds() == 0
    ibm.hold = False
    qrc_command(*SUBMIT, "--wait")
    assert_collected(ibm)


def test_nothing_is_sent_without_approval_or_over_budget(ibm, qrc_command, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("n\n"))
    assert "nothing was sent" in qrc_command(*SUBMIT[:-1], fails=True)
    Path("job.toml").write_text(JOB + "budget = 4")
    assert "over the budget of 4 s" in qrc_command(*SUBMIT, fails=True)
    assert "qrc submit" in qrc_command("run", "job.toml", fails=True)
    assert json.loads(qrc_command("plan", "job.toml", "--json"))["jobs"] == 2
    assert not ibm.jobs
    assert not Path("run").exists()


def test_two_processes_do_not_both_submit(ibm, qrc_command):
    for process in [spawn(*SUBMIT), spawn(*SUBMIT)]:
        error = process.communicate()[1]
        assert not process.returncode or "another process" in error, error
    assert len(ibm.jobs) == 2
    qrc_command("collect", "run")
    assert_collected(ibm)


@pytest.mark.parametrize(
    ("request_", "served", "skip"),
    [
        ("GET /jobs", False, 0),
        ("POST /jobs", False, 0),
        ("POST /jobs", True, 0),
        ("GET /jobs", False, 6),
        ("GET /jobs", False, 7),
        ("POST /jobs", True, 1),
        ("GET /jobs/job0/results", True, 0),
        ("GET /jobs/job1/metrics", True, 0),
    ],
)
def test_a_kill_at_any_stage_loses_and_repeats_nothing(ibm, qrc_command, request_, served, skip):
    ibm.inject(request_, lambda: process.kill(), served=served, skip=skip)
    process = spawn(*SUBMIT, "--wait")
    process.communicate()
    assert process.returncode == -9
    qrc_command(*SUBMIT, "--wait")
    assert_collected(ibm)
    assert len(ibm.jobs) == 2


def test_no_shots_are_bought_for_steps_in_which_the_reservoir_has_no_share(ibm, qrc_command):
    np.savetxt("walk.txt", 100 + np.random.default_rng(1).normal(size=60).cumsum())
    Path("job.toml").write_text(
        '[data]\nfile = "walk.txt"\nhorizon = 3\n[reservoir]\nqubits = 2\nsearch = 0\n'
        '[execution]\nbackend = "ibm_manila"\nshots = 64\nwindow = 2'
    )
    qrc_command("submit", "job.toml", "--out", "run", "--yes", "--wait")
    sent = len(ibm.jobs)
    printed = qrc_command("predict", "run", "walk.txt", "--horizon", 3, "--yes")
    assert len(ibm.jobs) == sent
    assert float(printed.split(",")[-1]) == pytest.approx(np.loadtxt("walk.txt")[-1])

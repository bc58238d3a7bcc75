import json
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client, LocalCluster
from matplotlib.figure import Figure

from qrc_qiskit import experiments, make_task, storage

JOBS = Path(__file__).parents[2] / "jobs"
SMALL = """
[data]
task = "narma2"
steps = 500
[reservoir]
qubits = 2
search = 4
[study]
shots = [16, "exact"]
train_steps = [100, 400]
seeds = 12
test_steps = 2000
sweep = { time = [1, 2] }
"""


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    (path := tmp_path_factory.mktemp("study") / "job.toml").write_text(SMALL)
    return path, json.loads(
        storage.to_json(experiments.run_study(experiments.load_job(path), workers=1).result)
    )


def wait_for_a_trial(folder):
    deadline = time.monotonic() + 120
    while not any(folder.glob("parts/trial-*")) and time.monotonic() < deadline:
        time.sleep(0.01)


@pytest.mark.parametrize("kind", ["ptr", "rrr"])
def test_the_shipped_studies(qrc_command, kind):
    Path("job.toml").write_text(
        (JOBS / f"study-{kind}.toml").read_text().replace("seeds = 20", "seeds = 6")
    )
    assert "vacuous" in qrc_command("study", "job.toml", "--out", "study", "--workers", 1)
    result, table = storage.read_record(Path("study/result.json")), pd.read_csv("study/study.csv")
    assert len(table) == len(result["rows"]) == 40
    longest = table[table.train_steps == 2400]
    assert longest.test_nmse.is_monotonic_decreasing
    assert (longest.predicted_nmse / longest.test_nmse - 1)[1:-1].abs().max() < 0.2
    own = table[table.shots == 1024]
    assert own.gap.iloc[0] > 3 * abs(own.gap.iloc[-1])
    assert (
        own.test_risk.iloc[-1]
        < result["certificate"]["risk_bound"]
        < result["certificate"]["constant_risk"]
    )
    assert all(row["with_shots"] > row["ideal"] > 1 for row in result["bounds"]["by_steps"])
    assert Path("study/report.html").read_text().count("<img") == 8
    assert (table.test_risk < table.risk_bound).all()
    assert (table.risk_bound < 1.25 * table.test_risk).all()
    assert (table.risk_bound <= table.shot_bound).all()
    assert (longest.shot_bound < 2 * longest.test_risk).all()
    assert (table.averaged_risk < table.training_bound).all()
    assert (longest.training_bound < longest.constant_risk).all()
    assert (table.paper_bound > 1000 * table.test_risk).all()


def test_a_killed_study_resumes_with_nothing_recomputed(serial, qrc_command, tmp_path):
    command = ["study", str(serial[0]), "--out", "study", "--workers", "1"]
    process = subprocess.Popen([sys.executable, "-m", "qrc_qiskit.cli", *command])
    wait_for_a_trial(tmp_path / "study")
    process.kill()
    process.wait()
    kept = {path: path.stat().st_mtime_ns for path in Path("study/parts").glob("*.json")}
    assert 0 < len(kept) < 28
    assert json.loads(qrc_command(*command[:-1], 2, "--json"))["rows"] == serial[1]["rows"]
    assert {path: path.stat().st_mtime_ns for path in kept} == kept


def test_a_cluster_that_loses_a_worker_gives_the_serial_result(serial, qrc_command, tmp_path):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        victim, killed = cluster.workers[0].process.process._process, []

        def kill():
            wait_for_a_trial(tmp_path / "study")
            victim.kill()
            killed.append(len(list(tmp_path.glob("study/parts/trial-*"))))

        threading.Thread(target=kill).start()
        found = json.loads(
            qrc_command(
                "study",
                serial[0],
                "--out",
                "study",
                "--scheduler",
                client.scheduler.address,
                "--json",
            )
        )
    assert 0 < killed[0] < 24
    assert (found["rows"], found["certificate"]) == (serial[1]["rows"], serial[1]["certificate"])


def test_sweeps_and_files(qrc_command):
    pd.Series(make_task("henon", 600).inputs, name="x").to_csv("x.csv")
    sweep = (
        SMALL.replace('task = "narma2"', 'file = "x.csv"')
        .replace("12", "2")
        .replace("sweep = { time = [1, 2] }\n", "")
        .replace("400]", "390]")
        .replace("test_steps = 2000\n", "")
    )
    Path("job.toml").write_text(sweep + 'degrees = [1, 2]\nbackends = ["aer", "fake_manila"]')
    result = json.loads(qrc_command("study", "job.toml", "--workers", 1, "--json"))
    assert len({(row["degree"], row["backend"]) for row in result["rows"]}) == 4
    assert "nothing about the future" in result["certificate"]["covers"]
    for row in result["rows"]:
        assert row["test_risk"] < row["risk_bound"] < 2 * row["shot_bound"]
        assert (row["training_bound"], row["paper_bound"]) == (None, None)
    assert all(row["ideal"] is None for row in result["bounds"]["by_steps"])


@pytest.fixture
def earlier(tmp_path):
    """A study of version 0.1.0, without its report."""
    return shutil.copytree(Path(__file__).with_name("earlier-study"), tmp_path / "study")


def test_an_earlier_releases_finished_study_opens_unchanged(earlier, qrc_command):
    before = {path: path.read_bytes() for path in earlier.rglob("*.*")}
    command = "study", earlier / "resolved-job.toml", "--out", earlier
    assert "at most 0.21" in qrc_command(*command)
    result = json.loads(qrc_command(*command, "--json"))
    assert result == storage.read_record(earlier / "result.json") | {"format": storage.FORMAT}
    assert {path: path.read_bytes() for path in before} == before
    assert "mean huber loss" in " ".join(experiments.study_findings(result | {"loss": "huber"}))
    for name in ("error_against_shots", "gap_against_steps", "risk_against_shots"):
        getattr(experiments.plots, f"plot_{name}")(ax := Figure().subplots(), result)
        assert ax.containers


def test_an_earlier_releases_unfinished_study_keeps_its_parts_aside(earlier, qrc_command):
    (earlier / "result.json").unlink()
    part = (earlier / "parts" / "trial-0-0.json").read_bytes()
    qrc_command("study", earlier / "resolved-job.toml", "--out", earlier, "--workers", 1)
    assert pd.read_csv(earlier / "study.csv").shot_bound.notna().all()
    assert [path.read_bytes() for path in earlier.glob("parts-*/trial-0-0.json")] == [part]


def test_bound_command(serial, qrc_command):
    found = json.loads(qrc_command("bound", serial[0], "--json", "--gap", 0.1))
    assert 1 < found["ideal"] < found["with_shots"] < found["as_printed"]
    assert found["vacuous"]
    assert found["steps_needed"] > 1e6
    assert "violated  gates and resets are noiseless" in qrc_command(
        "bound", serial[0], "--backend", "fake_manila"
    )
    Path("job.toml").write_text(SMALL.replace("narma2", "narma10"))
    found = json.loads(qrc_command("bound", "job.toml", "--json"))
    assert (found["ideal"], found["with_shots"], found["vacuous"]) == (None, None, True)


def test_pac_commands(qrc_command):
    assert (
        json.loads(qrc_command("pac", JOBS / "pac" / "two-states.toml", "--json"))["sufficient"]
        == 29
    )
    assert "helstrom learner" in qrc_command(
        "pac", "learn", JOBS / "pac" / "two-states.toml", "--out", "plot.svg"
    )
    assert len(json.loads(qrc_command("pac", "figure", "--points", 3, "--json"))["C3"]) == 3
    assert Path("figure1.png").read_bytes()[1:4] == b"PNG"
    Path("class.toml").write_text('states = [[1, 0], [0.6, "0.8i"], [[0, 1], 1]]')
    assert "state 2 is not normalised" in qrc_command("pac", "analyse", "class.toml", fails=True)
    Path("class.toml").write_text('states = ["0", "1", "+", "-"]\nconcepts = ["1100", "0011"]')
    assert "unlearnable" in qrc_command("pac", "analyse", "class.toml")

"""Long work is estimated, reported and consented to. No test depends on the machine's speed."""

import json
import logging
import threading
from pathlib import Path

import numpy as np
import pytest
import twins
from small_jobs import JOB, SUBMIT

import qrc_qiskit as qrc
from qrc_qiskit import _long_work, _progress, experiments, pac
from qrc_qiskit._long_work import Cost, expect, long_work
from qrc_qiskit.experiments.runs import costs
from qrc_qiskit.experiments.studies.costs import study_cost
from qrc_qiskit.simulation import Dynamics, trajectories

V = twins.uniform(30_000)
SMALL = '[data]\ntask = "narma2"\nsteps = 200\n[reservoir]\nqubits = 2\nsearch = 3\n'
STUDY = "[study]\nseeds = 4\nshots = [16]\ntest_steps = 100\n"
WIDE = '[data]\ntask = "narma2"\n[reservoir]\nqubits = 20\nsearch = 0\n[execution]\nwindow = 6\n'


def line(qubits, topology="line"):
    return qrc.PartialTraceReservoir.random(qubits, topology, 0, trotter_steps=1, trotter_order=1)


def job(data=None, **sections):
    return experiments.Job.parse({"data": {"task": "narma2"} | (data or {}), **sections})


@pytest.fixture(autouse=True)
def reference_machine(monkeypatch):
    monkeypatch.setattr(_long_work, "slowness", lambda: 1.0)


@pytest.fixture
def all_is_long(monkeypatch):
    """Any work at all now counts as over an hour."""
    for name in ("NEGLIGIBLE_SECONDS", "ANNOUNCED_SECONDS", "CONSENT_SECONDS"):
        monkeypatch.setattr(_long_work, name, 0.0)


@pytest.fixture
def estimates(all_is_long, monkeypatch):
    """The cost of every block of work, in order. None is refused."""
    found = []
    monkeypatch.setattr(_long_work, "_admit", lambda _, cost: found.append(cost.seconds))
    return found


@pytest.mark.parametrize(
    ("work", "cause"),
    [
        (lambda: qrc.sample(line(20), V, window=6), "years.*shot by shot"),
        (lambda: qrc.sample(line(4), V[:3000], 10**5, window=20, literal=True), "without literal"),
        (lambda: qrc.sample(line(12), V, backend="numpy"), "exact simulation"),
        (lambda: qrc.sample(line(9), V, backend="fake_boston", window=20), "tiles"),
        (lambda: qrc.expectations(line(12), V, 20), "exact simulation"),
        (lambda: qrc.correlations(line(12), V, 20), "exact simulation"),
        (lambda: qrc.choose_window(line(12), V), "exact simulation"),
        (lambda: qrc.learning.capacities(line(12), window=20), "exact simulation"),
        (lambda: qrc.QRCRegressor(qubits=12).fit(V, V), "the search"),
        (lambda: qrc.QRCClassifier(qubits=7, search=100_000).fit(V, V > 0.5), "the search"),
        (lambda: qrc.ReservoirFeatures(qubits=12).fit(V), "set a window"),
        (lambda: qrc.ReservoirFeatures(qubits=20, window=6).fit(V).transform(V), "shot by shot"),
        (lambda: experiments.run_job(job(reservoir={"qubits": 11})), "the search"),
        (
            lambda: experiments.run_job(
                job({"steps": 10**6}, reservoir={"qubits": 10, "search": 0})
            ),
            "steps",
        ),
        (
            lambda: experiments.run_job(
                job(
                    {"task": "mackey_glass", "horizon": 1000}, reservoir={"qubits": 10, "search": 0}
                )
            ),
            "shorter horizon",
        ),
        (lambda: experiments.run_study(job(study={"qubits": [4, 11]}), workers=2), "the study"),
        (
            lambda: experiments.run_study(
                job(study={"seeds": 10_000, "test_steps": 100_000}), workers=2
            ),
            "fewer seeds",
        ),
        (lambda: pac.figure_one(10**6), "fewer points"),
        (
            lambda: pac.run_experiment(
                pac.make_learner("helstrom", pac.paper_class("figure1_C1")),
                examples=[1000],
                trials=10_000,
                backend="fake_boston",
            ),
            "fewer trials",
        ),
    ],
)
def test_hours_of_work_are_refused_before_they_begin(work, cause, monkeypatch):
    monkeypatch.setattr(Dynamics, "outputs", None)  # work that did begin fails at once
    monkeypatch.setattr(trajectories, "AerSimulator", None)
    with pytest.raises(qrc.LimitError, match=f"This will take about .*{cause}.*allow_long_work"):
        work()


@pytest.mark.parametrize("command", ["run", "study", "bound"])
def test_twenty_qubits_stop_without_a_terminal_and_leave_no_folder(qrc_command, command):
    Path("job.toml").write_text(WIDE)
    error = qrc_command(command, "job.toml", fails=True)
    assert all(words in error for words in ("This will take about", "--yes", "QRC_ALLOW_LONG_WORK"))
    assert not Path("runs").exists()


def test_the_refusal_at_thirteen_qubits_recommends_no_long_work():
    with pytest.raises(qrc.LimitError, match="chain") as refusal:
        qrc.expectations(line(13), V)
    assert "aer" not in str(refusal.value)


def test_every_command_that_works_asks_once_and_takes_yes(qrc_command, request, monkeypatch):
    Path("job.toml").write_text(SMALL + STUDY)
    Path("class.toml").write_text('states = ["0", "+"]\n[learner]\ntrials = 5')
    np.savetxt("series.csv", np.sin(np.arange(100) / 3))
    qrc_command("run", "job.toml", "--out", "run")
    request.getfixturevalue("all_is_long")
    commands = [
        ("run", "job.toml", "--out", "new"),
        ("forecast", "series.csv", "--qubits", 2, "--out", "new"),
        ("study", "job.toml", "--workers", 1, "--out", "new"),
        ("submit", "job.toml", "--backend", "fake_manila", "--out", "new"),
        ("export", "job.toml", "--out", "new"),
        ("refit", "run", "--out", "new"),
        ("predict", "run", "series.csv", "--out", "new"),
        ("pac", "learn", "class.toml", "--out", "new"),
        ("pac", "figure", "--points", 2, "--out", "new"),
        ("bound", "job.toml"),
        ("plan", "job.toml", "--backend", "fake_manila"),
        ("shots", "run"),
        ("pac", "analyse", "class.toml"),
    ]
    for command in commands:
        assert "pass --yes" in qrc_command(*command, fails=True), command
        assert not Path("new").exists()
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    questions = []
    monkeypatch.setattr("typer.confirm", lambda text, err: questions.append(text) or False)
    assert "not approved" in qrc_command(*commands[0], fails=True)
    monkeypatch.setattr("typer.confirm", lambda text, err: questions.append(text) or True)
    for number, command in enumerate(commands):
        questions.clear()
        qrc_command(*(f"new{number}" if word == "new" else word for word in command))
        assert sum("This will take" in text for text in questions) == 1, command
    questions.clear()
    assert "test_nmse" in json.loads(qrc_command(*commands[0], "--yes", "--json"))
    assert not questions


def test_paid_shots_are_collected_without_consent(ibm, qrc_command, all_is_long):
    Path("job.toml").write_text(JOB)
    assert "also spends QPU time" in qrc_command(*SUBMIT[:-1], fails=True)
    assert not Path("run").exists()
    qrc_command(*SUBMIT)
    qrc_command("submit", "run")  # nothing is missing, so nothing is asked
    assert "test_nmse" in json.loads(qrc_command("collect", "run", "--json"))


def test_consent_in_python_ends_with_its_block_and_reaches_threads(
    all_is_long, monkeypatch, caplog
):
    results = []
    with qrc.allow_long_work():
        thread = threading.Thread(target=lambda: results.append(qrc.expectations(line(2), V)))
        thread.start()
        thread.join()
    assert results[0].shape == (len(V), 2)
    assert [record.levelno for record in caplog.records] == [logging.WARNING]  # shown by default
    with pytest.raises(qrc.LimitError):
        qrc.expectations(line(2), V)
    monkeypatch.setenv("QRC_ALLOW_LONG_WORK", "1")
    assert np.array_equal(qrc.expectations(line(2), V), results[0])


def test_a_studys_workers_never_ask():
    from qrc_qiskit.experiments.studies.workers import complete

    def piece():
        with long_work(Cost({"anything": 1e9})):
            return {"done": True}

    found = complete({"a": piece, "b": piece}, None, workers=2)
    assert found["a"] == found["b"] == {"done": True}


def test_a_job_asks_late_if_it_turns_out_long_and_corrects_its_estimate(caplog):
    asked = []
    with _long_work.asking_with(asked.append), long_work(Cost({"a": 100})):
        expect(Cost({"b": 110}))
        assert not asked
        expect(Cost({"c": 7200, "d": 1}))
        expect(Cost({"e": 7000}))
    assert len(asked) == 1
    assert "about 2 hours more" in asked[0]
    assert asked[0].endswith("part is c.")
    assert ["1.7 minutes" in text for text in caplog.messages] == [True, False]


def test_small_work_is_silent_and_times_nothing(monkeypatch, caplog):
    monkeypatch.setattr(_long_work, "slowness", None)
    qrc.QRCRegressor().fit(V[:500], V[:500]).predict(V)
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_progress_shows_during_one_slow_item(monkeypatch):
    monkeypatch.setattr(_progress, "_FIRST_PAUSE_SECONDS", 0.01)
    lines, is_reported = [], threading.Event()

    def note(text):
        lines.append(text)
        if "Counting, 1 of 2" in text:
            is_reported.set()

    monkeypatch.setattr(_progress.log, "warning", note)
    with long_work(Cost({"a": 600})):
        for item in _progress.track(range(2), "Counting"):
            assert not item or is_reported.wait(60)
    assert "10 minutes" in lines[0]
    assert "so far, of about 10 minutes" in lines[-1]


@pytest.mark.parametrize("backend", ["aer", "fake_manila"])
def test_batches_of_shots_give_the_shots_of_one_call(backend, monkeypatch):
    def counts():
        return qrc.sample(line(2), V[:3], 20, backend, 2, seed=1, literal=True).counts

    whole = counts()
    monkeypatch.setattr(trajectories, "_BATCH_SECONDS", 1e-4)
    assert np.array_equal(counts(), whole)


def test_work_that_resumes_counts_only_what_is_left(tmp_path, estimates):
    (path := tmp_path / "job.toml").write_text(SMALL + STUDY)
    settings = experiments.load_job(path)
    setup = experiments.run_study(settings, tmp_path / "study", workers=1).setup
    whole = study_cost([settings], None, 1, None, setup).seconds
    assert study_cost([settings], tmp_path / "study", 1, None, setup).seconds == 0
    (tmp_path / "study" / "parts" / "trial-0-1.json").unlink()
    estimates.clear()
    experiments.run_study(settings, tmp_path / "study", workers=1)
    assert whole / 6 < estimates[0] < whole / 4

    setup = experiments.run_job(settings, tmp_path / "run").setup
    estimates.clear()
    experiments.run_job(settings, tmp_path / "run")
    assert estimates[0] == costs.analysis_cost(setup).seconds < costs.run_cost(setup).seconds


@pytest.mark.parametrize(
    "settings",
    [
        job({"steps": 600}, reservoir={"qubits": 6, "search": 30}),
        job(
            {"task": "mackey_glass", "steps": 300, "horizon": 20},
            reservoir={"qubits": 6, "search": 4},
        ),
    ],
)
def test_the_first_estimate_covers_the_simulations_that_follow(settings, estimates, monkeypatch):
    """Each simulation is priced as it happens, so this fails if the job and its estimate part."""
    from qrc_qiskit.simulation import Extent, Series, dynamics_cost

    outputs, spent = Dynamics.outputs, []

    def priced(self, inputs, rows, window, table):
        if self.engine.name == "sectors":
            spent.append(
                dynamics_cost(line(6), Extent.of(Series(inputs, rows, window)), 64).seconds
            )
        return outputs(self, inputs, rows, window, table)

    monkeypatch.setattr(Dynamics, "outputs", priced)
    experiments.run_job(settings)
    assert 1 / 4 < sum(spent) / estimates[0] < 2


def test_durations_are_rounded_to_two_figures():
    shown = map(_progress.duration, (42.4, 100, 7200, 85.2 * 86_400, 1e12))
    assert list(shown) == ["42 seconds", "1.7 minutes", "2 hours", "85 days", "32,000 years"]

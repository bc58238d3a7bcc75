"""Paid work can always be finished, and is never paid for again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from small_jobs import JOB, SUBMIT, copies_of

import qrc_qiskit as qrc
from qrc_qiskit import hardware, storage
from qrc_qiskit.hardware import attempts, chunk

FILES = ("request.json", "circuits.qpy", "arrays.npz", "chunk-0000.json", "bits-0000.npz")


@pytest.fixture(autouse=True)
def job(tmp_path, monkeypatch):
    (tmp_path / "job.toml").write_text(JOB)
    monkeypatch.setattr(chunk, "_CANCEL_PAUSES", (0, 0))


def states(qrc_command):
    return [row["state"] for row in json.loads(qrc_command("status", "run", "--json"))["chunks"]]


def score(qrc_command):
    return json.loads(qrc_command("collect", "run", "--json"))["test_nmse"]


@pytest.mark.parametrize("fault", ["deleted", "empty"])
def test_a_job_without_results_is_named_and_only_it_is_sent_again(ibm, qrc_command, fault):
    ibm.hold = True
    qrc_command(*SUBMIT)
    ibm.jobs["job0"][fault], ibm.hold = True, False
    message = qrc_command("collect", "run", fails=True)
    assert f"(job job0) is {fault}" in message
    assert "qrc submit run sends only what is missing" in message
    assert copies_of("bits-0000.npz", 1)[0].exists()
    assert states(qrc_command) == [fault, "done"]
    qrc_command("submit", "run", "--yes", "--wait")
    assert len(ibm.jobs) == 3
    assert hardware.spent_seconds() == 6 + (ibm.jobs["job0"]["cost"] if fault == "deleted" else 3)


def test_a_result_that_this_client_cannot_decode_is_not_bought_again(ibm, qrc_command):
    ibm.hold = True
    qrc_command(*SUBMIT)
    ibm.jobs["job0"]["results"], ibm.hold = {}, False
    assert "(job job0) is unfetched" in qrc_command(*SUBMIT, fails=True)
    assert len(ibm.jobs) == 2


def test_a_result_that_was_only_late_is_not_bought_again(ibm, qrc_command):
    ibm.hold = True
    qrc_command(*SUBMIT)
    ibm.jobs["job0"]["empty"], ibm.hold = True, False
    qrc_command("collect", "run", fails=True)
    ibm.jobs["job0"]["empty"] = False
    ibm.inject("GET /jobs/job0/results", 400)
    assert "unfetched" in qrc_command("collect", "run", fails=True)
    qrc_command(*SUBMIT, "--wait")
    assert len(ibm.jobs) == 2


@pytest.mark.parametrize(
    "copies", [slice(0, 1), slice(1, 2), slice(2)], ids=["run", "store", "both"]
)
def test_a_damaged_file_is_restored_from_its_copy_or_from_ibm(ibm, qrc_command, caplog, copies):
    qrc_command(*SUBMIT)
    expected = score(qrc_command)
    for turn, name in enumerate(FILES):
        sound, foreign = copies_of(name)[0].read_bytes(), copies_of(name, 1)[0].read_bytes()
        for damage in (b"", sound[: len(sound) // 2], foreign):
            for path in copies_of(name)[copies]:
                path.write_bytes(damage)
            caplog.clear()
            assert states(qrc_command) == ["done", "done"]
            assert str(copies_of(name)[copies][0]) in caplog.text
            assert len({path.read_bytes() for path in copies_of(name)} - {damage}) == 1
        Path("run/result.json").unlink()
        Path(f"run/counts-{turn % 2}.npz").unlink()
        assert score(qrc_command) == expected
    assert (len(ibm.jobs), hardware.spent_seconds()) == (2, 6)


def test_with_every_record_gone_the_jobs_are_found_by_their_tags(ibm, qrc_command):
    ibm.hold, ibm.failing = True, 1
    qrc_command(*SUBMIT)
    qrc_command(*SUBMIT)
    for folder in (hardware.store_folder(), "run/hardware"):
        shutil.rmtree(folder)
    ibm.hold = False
    assert score(qrc_command) < 0.5
    assert (len(ibm.jobs), hardware.spent_seconds()) == (3, 6)


def test_bits_that_are_beyond_repair_are_named(ibm, qrc_command):
    qrc_command(*SUBMIT)
    for path in copies_of("bits-0000.npz"):
        path.write_bytes(b"")
    ibm.jobs["job0"]["deleted"] = True
    assert "bits-0000.npz is empty" in qrc_command("collect", "run", fails=True)
    assert states(qrc_command) == ["deleted", "done"]


def test_a_run_keeps_its_own_shots_where_the_store_paid_for_others(ibm, qrc_command, monkeypatch):
    qrc_command(*SUBMIT)
    expected, first_store = score(qrc_command), hardware.store_folder()
    monkeypatch.setenv("QRC_HOME", str(first_store.with_name("elsewhere")))
    monkeypatch.setitem(hardware.workload.LIMITS, "executions", 3000)  # so the tags differ
    qrc_command("submit", "job.toml", "--out", "other", "--yes")
    Path("run/result.json").unlink()
    assert score(qrc_command) == expected
    assert hardware.spent_seconds() == ibm.billed()


@pytest.mark.parametrize("change", ["appended", "gone", "revised"])
def test_a_run_resumes_from_its_own_folder(ibm, qrc_command, change):
    rows = pd.DataFrame({"x": np.sin(np.arange(51))})
    rows[:50].to_csv("series.csv", index=False)
    Path("job.toml").write_text(JOB.replace('task = "delay1"', 'file = "series.csv"'))
    ibm.failing = 1
    qrc_command(*SUBMIT)
    (rows * (2 if change == "revised" else 1)).to_csv("series.csv", index=False)
    if change == "gone":
        Path("series.csv").unlink()
    if change == "revised":
        assert "qrc submit run finishes that run" in qrc_command(*SUBMIT, fails=True)
        qrc_command("submit", "run", "--yes")
    else:
        qrc_command(*SUBMIT)
    qrc_command("collect", "run")
    assert len(ibm.jobs) == 3
    stored = qrc.experiments.Setup.load(Path("run")).source.dataset.series
    np.testing.assert_allclose(stored[:, 0], rows.x[10:50])


def damage_both(name):
    for path in copies_of(name):
        path.write_text("")


@pytest.mark.parametrize(
    "fault",
    [
        lambda ibm: ibm.jobs["job0"].update(deleted=True, state="Cancelled"),
        lambda ibm: damage_both("chunk-0000.json"),
        lambda ibm: damage_both("request.json"),
        lambda ibm: Path("run/hardware/requests.json").unlink(),
        lambda ibm: Path("run/hardware/requests.json").write_text("{"),
        lambda ibm: shutil.rmtree("run/hardware"),
    ],
    ids=["deleted", "record", "request", "no list", "damaged list", "no copies"],
)
def test_cancel_carries_on_past_damage(ibm, qrc_command, fault):
    ibm.hold = True
    qrc_command(*SUBMIT)
    fault(ibm)
    qrc_command("cancel", "run")
    assert not ibm.live()


def test_cancel_works_without_the_setup_and_says_so(ibm, qrc_command):
    ibm.hold = True
    qrc_command(*SUBMIT)
    Path("run/setup.json").write_text("")
    assert "setup.json" in qrc_command("cancel", "run", fails=True)
    assert not ibm.live()


@pytest.mark.parametrize("fault", ["stubborn", "refused", "unreachable"])
def test_cancel_fails_while_a_job_is_queued(ibm, qrc_command, fault):
    ibm.hold = True
    qrc_command(*SUBMIT)
    if fault == "stubborn":
        ibm.stubborn = True
    for _ in range({"refused": 1, "unreachable": 9}.get(fault, 0)):
        ibm.inject("POST /jobs/job0/cancel" if fault == "refused" else "GET /jobs/job0", 403)
    assert "may still be queued: chunk 0 (job job0)" in qrc_command("cancel", "run", fails=True)
    assert len(ibm.live()) == (2 if fault == "stubborn" else 1)


def test_cancel_fails_while_a_lost_reply_may_yet_turn_up(ibm, qrc_command, monkeypatch):
    ibm.hold, ibm.lag = True, 10**6
    ibm.inject("POST /jobs", 504, served=True)
    qrc_command(*SUBMIT, fails=True)
    assert "unconfirmed" in qrc_command("cancel", "run", fails=True)
    monkeypatch.setattr(attempts, "LOST_SECONDS", 0)
    ibm.lag = 0
    qrc_command("cancel", "run")
    assert not ibm.live()


def test_cancel_fails_while_a_copy_of_a_finished_job_is_queued(ibm, qrc_command):
    ibm.hold = True
    qrc_command(*SUBMIT)
    ibm.jobs["job2"] = ibm.jobs["job0"] | {"id": "job2", "state": "Running"}
    ibm.hold, ibm.stubborn = False, True
    assert "may still be queued" in qrc_command("cancel", "run", fails=True)


def test_a_finished_run_needs_nothing_but_its_counts(ibm, qrc_command):
    qrc_command(*SUBMIT)
    expected = score(qrc_command)
    for job in ibm.jobs.values():
        job["deleted"] = True
    for folder in (hardware.store_folder(), "run/hardware"):
        shutil.rmtree(folder)
    Path("run/model.json").unlink()
    qrc_command(*SUBMIT)
    assert (score(qrc_command), len(ibm.jobs)) == (expected, 2)
    assert Path("run/model.json").exists()


def test_a_late_bill_reaches_the_finished_result(ibm, qrc_command):
    ibm.pending = True
    qrc_command(*SUBMIT, "--wait")
    before, ibm.pending = storage.read_record(Path("run/result.json")), False
    qrc_command("collect", "run")
    after = storage.read_record(Path("run/result.json"))
    bills = [[job["billed"] for job in one.pop("hardware_jobs")] for one in (before, after)]
    assert (bills, after) == ([[None, None], [3, 3]], before)

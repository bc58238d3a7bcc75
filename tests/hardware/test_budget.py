"""The budget is a hard limit: what may still be billed never exceeds what is left."""

import io
import json
import math
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import twins
from hypothesis import given
from hypothesis import strategies as st
from qiskit_ibm_runtime import QiskitRuntimeService
from qiskit_ibm_runtime.accounts import management
from simulators import Foreign
from sklearn.base import clone
from small_jobs import JOB, PTR, SUBMIT, V, copies_of, send, take
from stand_in import CRN, PAID_CRN, TOKEN

import qrc_qiskit as qrc
from qrc_qiskit import hardware, storage
from qrc_qiskit.hardware import attempts, costs, ledger

X = twins.uniform(24)


def caps(ibm):
    return [job["cost"] for job in ibm.jobs.values()]


def exposure(ibm):
    """What the service has billed, plus the most that it still could."""
    live = [job["cost"] for job in ibm.jobs.values() if job["state"] in ("Queued", "Running")]
    return ibm.billed() + sum(live)


def rewrite_as_format_1(**more):
    (path,) = hardware.store_folder().glob("requests/*/chunk-0000.json")
    (sent,) = storage.read_record(path)["attempts"]
    kept = {name: sent[name] for name in ("tag", "state", "job_id", "reason", "time", "ran")}
    old = {"estimate": 2.3, "counted": 2.3, "billed": None, "resent": False, **more}
    path.write_text(json.dumps({"format": 1, "revision": 3, "attempts": [kept | old]}))
    return path


def lose_a_reply(ibm, fault=504):
    """The job is stored and stays queued, but neither the reply nor the list shows it."""
    ibm.hold, ibm.lag = True, 10**6
    ibm.inject("POST /jobs", fault, served=True)
    with pytest.raises(hardware.HardwareError):
        send()


def regressor(**options):
    return qrc.QRCRegressor(PTR, backend="ibm_manila", shots=20, window=2, **options)


def test_jobs_that_are_not_collected_keep_their_caps_reserved(ibm):
    ibm.hold, ibm.charge = True, 10
    send(10)
    with pytest.raises(ValueError, match=r"over the budget of 10 s.*10 s are reserved"):
        send(10, seed=1)
    assert caps(ibm) == [10]


@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_events_can_pass_the_budget(ibm, seed):
    rng = np.random.default_rng(seed)
    for step in range(10):
        ibm.hold, ibm.pending = rng.random(2) < 0.5
        ibm.charge, ibm.failing = int(rng.integers(3, 25)), int(rng.random() < 0.2)
        if rng.random() < 0.3:
            ibm.inject("POST /jobs", 504, served=True)
        with suppress(ValueError, hardware.HardwareError):
            send(70, seed=step, shots=10)
        assert exposure(ibm) <= hardware.spent_seconds() <= 70
    assert len(ibm.jobs) >= 4


def test_a_cap_follows_the_estimate_and_not_the_budget(ibm):
    (chunk,) = send().refresh()
    estimate = chunk.to_dict()["estimate"]
    assert 3.3 < estimate < 3.5
    assert caps(ibm) == [math.ceil(3 * estimate + 10)]


def test_a_job_that_would_be_stopped_near_the_limit_is_refused(ibm):
    ibm.hold = True
    with pytest.raises(ValueError, match=r"an estimated 36\.\d s .* 51 s .* of 37 s by 14.0 s"):
        send(37, shots=18_400)
    send(51, shots=18_400)
    assert caps(ibm) == [51]


@given(st.lists(st.floats(2, 5400), min_size=1, max_size=8), st.floats(0, 50_000))
def test_shared_caps_stay_within_what_is_left(estimates, spare):
    left = sum(map(costs.least_cap, estimates)) + spare
    shared = costs.share_caps(estimates, left)
    assert sum(shared) <= left
    for estimate, cap in zip(estimates, shared, strict=True):
        assert 1.3 * estimate + 3 <= cap <= min(3 * estimate + 11, 10_800)


def test_several_requests_share_what_the_budget_has_left(ibm):
    regressor(virtual_nodes=3, budget=40).fit(X, X)
    assert caps(ibm) == [13, 13, 13]


def test_the_budget_is_cumulative_and_survives_clone(ibm):
    model = regressor(budget=12).fit(X, X)
    clone(model).set_params(degree=1).fit(X, X)
    clone(model).set_params(seed=1).fit(X, X)
    with pytest.raises(ValueError, match=r"after 6.0 s in the last 28 days, is over the budget"):
        clone(model).set_params(seed=2).fit(X, X)
    assert caps(ibm) == [12, 9]


def test_a_pending_bill_keeps_its_cap_until_any_later_call_settles_it(ibm):
    ibm.pending, ibm.charge = True, 5
    take()
    assert hardware.spent_seconds() == caps(ibm)[0]
    ibm.pending = False
    take(seed=1)
    assert hardware.spent_seconds() == 10


def test_every_attempt_is_settled_and_a_failure_is_free(ibm):
    ibm.pending, ibm.failing = True, 2
    for _ in range(3):
        send()
    assert hardware.spent_seconds() == sum(caps(ibm))
    ibm.pending = False
    take(seed=1)
    assert (len(ibm.jobs), hardware.spent_seconds()) == (4, 6)


def test_a_job_that_is_stopped_is_billed_for_what_it_used(ibm):
    ibm.charge = 99
    with pytest.raises(hardware.HardwareError, match="ran longer than maximum execution time"):
        take()
    ibm.hold = True
    request = send(seed=1)
    ibm.jobs["job1"] |= {"state": "Cancelled", "used": 2}
    request.refresh()
    assert hardware.spent_seconds() == caps(ibm)[0] + 2


def test_a_job_that_was_stopped_gets_more_time_when_it_is_sent_again(ibm):
    ibm.charge = 25
    with pytest.raises(hardware.HardwareError):
        take()
    take()
    assert caps(ibm) == [21, 3 * 21 + 10]


def test_old_bills_expire_but_an_old_queued_job_does_not(ibm, monkeypatch):
    take()
    ibm.hold = True
    send(seed=1)
    later = time.time() + 29 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert hardware.spent_seconds() == caps(ibm)[1]
    ibm.hold = False
    take(seed=1)
    assert hardware.spent_seconds() == 3


def test_a_lost_reply_stays_reserved_while_its_job_may_turn_up(ibm, monkeypatch):
    ibm.inject("POST /jobs", 503)
    with pytest.raises(hardware.HardwareError):
        take(budget=10)
    with pytest.raises(ValueError, match="10 s are reserved"):
        take(budget=10)
    monkeypatch.setattr(attempts, "LOST_SECONDS", 0)
    take(budget=10)
    assert hardware.spent_seconds() == 3


def test_the_instances_allowance_binds_too(ibm):
    ibm.allowance, ibm.hold = 30, True
    send()
    send(seed=1)
    assert caps(ibm) == [21, 9]
    with pytest.raises(ValueError, match="over the 0 s that the instance 'lab' has left"):
        send(seed=2)


@pytest.fixture
def saved_paid_account(ibm, monkeypatch, tmp_path):
    """The saved account names the paid instance, and the environment the free one."""
    ibm.instances[PAID_CRN] = "grant"
    monkeypatch.setattr(management, "_DEFAULT_ACCOUNT_CONFIG_JSON_FILE", str(tmp_path / "account"))
    url = f"http://127.0.0.1:{ibm.server_port}/experimental"
    QiskitRuntimeService.save_account(TOKEN, url, PAID_CRN, "ibm_quantum_platform")
    monkeypatch.delenv("QISKIT_IBM_TOKEN")


@pytest.mark.usefixtures("saved_paid_account")
@pytest.mark.parametrize("named", [CRN, "lab"])
def test_the_environments_instance_outranks_the_saved_one(ibm, monkeypatch, named):
    monkeypatch.setenv("QISKIT_IBM_INSTANCE", named)
    take()
    assert [job["instance"] for job in ibm.jobs.values()] == [CRN]


@pytest.mark.usefixtures("saved_paid_account")
@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_job_is_followed_on_the_instance_that_it_was_sent_to(ibm, monkeypatch, is_recorded):
    monkeypatch.delenv("QISKIT_IBM_INSTANCE")
    ibm.hold = True
    send()
    if not is_recorded:  # as format 1 wrote it
        rewrite_as_format_1(watch_until=9e9)
    monkeypatch.setenv("QISKIT_IBM_INSTANCE", CRN)
    ibm.hold = False
    take(seed=1)
    assert hardware.spent_seconds() == 6
    take()
    assert [job["instance"] for job in ibm.jobs.values()] == [PAID_CRN, CRN]


def test_a_job_of_format_1_reserves_the_cap_that_it_really_has(ibm):
    ibm.hold = True
    send()
    rewrite_as_format_1(watch_until=9e9)
    ibm.jobs["job0"]["cost"] = 100
    with pytest.raises(ValueError, match="100 s are reserved"):
        send(100, seed=1)


def test_a_lost_reply_of_format_1_is_still_watched(ibm):
    lose_a_reply(ibm)
    rewrite_as_format_1()
    (chunk,) = qrc.sampling.Sampler(PTR, "ibm_manila").request(V, 200, 3, 0).cancel()
    assert (chunk.state, chunk.may_be_queued) == ("unconfirmed", True)


def test_a_job_that_turns_up_while_bills_are_settled_is_not_sent_again(ibm, monkeypatch):
    lose_a_reply(ibm)
    settle = ledger.settle
    monkeypatch.setattr(ledger, "settle", lambda one: (setattr(ibm, "lag", 0), settle(one)))
    send()
    assert len(ibm.jobs) == 1


def test_the_wait_for_a_lost_job_begins_when_its_upload_ends(ibm, monkeypatch):
    monkeypatch.setattr(attempts, "GRACE_SECONDS", 3)
    lose_a_reply(ibm, lambda: time.sleep(3))
    ibm.lag = 5
    send()
    assert len(ibm.jobs) == 1


def test_two_lost_replies_are_both_reserved_when_only_one_job_is_listed(ibm):
    for _ in range(2):
        lose_a_reply(ibm)
    ibm.jobs["job1"]["deleted"], ibm.lag = True, 0  # hidden, for now
    for _ in range(2):
        request = send()
    assert hardware.spent_seconds() == sum(caps(ibm))
    ibm.jobs["job1"]["deleted"] = False
    request.refresh()
    assert [job["id"] for job in ibm.live()] == ["job0"]


@pytest.mark.usefixtures("saved_paid_account")
def test_a_lost_job_is_sought_on_its_own_instance(ibm, monkeypatch):
    lose_a_reply(ibm)
    monkeypatch.setenv("QISKIT_IBM_INSTANCE", PAID_CRN)
    request = send()
    ibm.lag = 0
    request.cancel()
    assert (len(ibm.jobs), ibm.live()) == (2, [])


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_job_on_another_account_is_never_sent_again(ibm, monkeypatch, is_recorded):
    ibm.hold = True
    send()
    if not is_recorded:
        rewrite_as_format_1(watch_until=9e9)
    ibm.instances = {PAID_CRN: "grant"}
    monkeypatch.setenv("QISKIT_IBM_INSTANCE", PAID_CRN)
    with pytest.raises(hardware.HardwareError, match="this account"):
        take()
    assert len(ibm.jobs) == 1


@pytest.mark.usefixtures("saved_paid_account")
def test_the_plan_is_current_and_names_who_pays(ibm, qrc_command, monkeypatch, capsys):
    Path("job.toml").write_text(JOB)
    ibm.failing = 1
    assert "lab, on the open plan; it reports no limit" in qrc_command(*SUBMIT)
    monkeypatch.delenv("QISKIT_IBM_INSTANCE")
    ibm.allowance = 100
    plan = json.loads(qrc_command("plan", "job.toml", "--budget", 7, "--json"))
    assert (plan["jobs"], plan["jobs_to_send"], plan["spent_seconds"]) == (2, 1, 3)
    assert plan["excess_seconds"] == plan["needed_seconds"] - 4
    assert "over the budget of 7 s" in qrc_command(*SUBMIT, "--budget", 7, fails=True)
    assert f"EXCESS      {plan['excess_seconds']:.1f} s over the budget" in capsys.readouterr().err
    printed = qrc_command(*SUBMIT, "--budget", 50)
    assert "grant, on the premium plan, which is paid; it has 100 s left" in printed
    assert "50 s in 28 days, of which 3.0 s is spent" in printed
    assert "to send     1 job(s)" in printed


def test_no_more_is_sent_than_was_approved(ibm, tmp_path):
    (tmp_path / "job.toml").write_text(JOB)
    job, ibm.hold, ibm.failing = qrc.experiments.load_job(tmp_path / "job.toml"), True, 1
    qrc.experiments.submit(job, tmp_path / "run", lambda plan, seconds: True)

    def approve_while_another_fails(plan, seconds):
        ibm.jobs["job1"]["state"] = "Failed"
        return True

    with pytest.raises(hardware.HardwareError, match="since the plan was approved"):
        qrc.experiments.submit(job, tmp_path / "run", approve_while_another_fails)
    assert len(ibm.jobs) == 2


def test_the_budget_given_last_binds_a_stored_model(ibm, qrc_command, monkeypatch):
    Path("job.toml").write_text(JOB + "budget = 600")
    qrc_command(*SUBMIT, "--wait")
    Path("job.toml").write_text(JOB + "budget = 7")
    qrc_command(*SUBMIT)
    Path("job.toml").write_text(JOB)
    qrc_command(*SUBMIT)  # it gives no budget and sends nothing, so it changes nothing
    np.savetxt("new.txt", X)
    assert "budget of 7 s" in qrc_command("predict", "run", "new.txt", "--yes", fails=True)
    with pytest.raises(ValueError, match="budget of 7 s"):
        qrc.load_model("run").predict(X)
    monkeypatch.setattr(sys, "stdin", io.StringIO("n\n"))
    assert "not approved" in qrc_command("predict", "run", "new.txt", "--budget", 30, fails=True)
    assert len(ibm.jobs) == 2
    qrc_command("predict", "run", "new.txt", "--budget", 30, "--yes")
    assert sum(caps(ibm)[2:]) <= 30 - 6
    assert qrc_command("predict", "run", "new.txt")  # it is paid for, so nothing is asked


def test_a_new_budget_binds_a_fitted_estimator_at_once(ibm):
    model = regressor(budget=600).fit(X, X).set_params(budget=7)
    with pytest.raises(ValueError, match="budget of 7 s"):
        model.predict(X[:5])
    assert len(ibm.jobs) == 1


def test_a_closed_loop_is_checked_whole_and_cannot_starve(ibm):
    model = regressor(budget=30).fit(X[:-1], X[1:])
    with pytest.raises(ValueError, match="for 5 steps in closed loop"):
        model.generate(X, 5)
    assert len(ibm.jobs) == 1
    ibm.pending = True  # so that no step gives any of its cap back
    first = model.generate(X, 3)
    assert caps(ibm)[1:] == [9, 9, 9]
    np.testing.assert_array_equal(model.generate(X, 3), first)


def test_a_closed_loop_that_resumes_is_priced_whole(ibm):
    model, quotes = regressor(virtual_nodes=2).fit(X[:-1], X[1:]), []
    ibm.failing = 1
    with pytest.raises(hardware.HardwareError):
        model.generate(X, 3)
    sent = len(ibm.jobs)
    with hardware.asking_first(quotes.append):
        model.generate(X, 3)
    assert quotes[0].to_dict()["jobs_to_send"] == len(ibm.jobs) - sent == 5


def test_a_local_simulator_spends_nothing_but_another_service_does():
    take(backend=Foreign(), budget=0)
    assert hardware.spent_seconds() == 0
    take(backend=Foreign(provider="this machine"), budget=0)
    (service := Foreign()).address = "https://127.0.0.1/queue"
    take(backend=service, budget=10)
    assert 3 < hardware.spent_seconds() < 4
    with pytest.raises(ValueError, match="over the budget"):
        take(backend=service, budget=10, seed=1)


def test_a_damaged_record_is_counted_and_blocks_no_other_job(ibm, qrc_command, caplog):
    Path("job.toml").write_text(JOB)
    ibm.hold = True
    qrc_command(*SUBMIT)
    for group in (0, 1):
        copies_of("chunk-0000.json", group)[1].write_text("")
    ibm.jobs["job1"]["deleted"], ibm.hold = True, False
    take()
    assert str(copies_of("chunk-0000.json", 1)[1]) in caplog.text
    assert 3 + 3 + 19 <= hardware.spent_seconds() <= 3 + 3 + caps(ibm)[1]

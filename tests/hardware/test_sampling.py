"""``sample`` and the estimators, through the real Runtime client and the stand-in."""

from contextlib import nullcontext

import numpy as np
import pytest
import twins
from qiskit import QuantumCircuit
from qiskit_ibm_runtime import QiskitRuntimeService
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from small_jobs import PTR, V, take

import qrc_qiskit as qrc
from qrc_qiskit import hardware
from qrc_qiskit.hardware import attempts, ledger, workload


def assert_complete(samples, ibm, jobs):
    twins.assert_same_law(samples, qrc.expectations(PTR, V, 3))
    assert len(ibm.live()) == len({job["tags"][1].rsplit("-", 1)[0] for job in ibm.live()}) == jobs


@pytest.mark.parametrize(
    ("topology", "alpha", "options"),
    [
        ("line", 0, {}),
        ("all_to_all", 0, {"tiles": 3, "decoupling": True}),
        ("line", 0.4, {"tiles": 4}),
    ],
)
def test_tiled_runs_are_decoded(ibm, topology, alpha, options):
    reservoir = qrc.PartialTraceReservoir.random(4, topology, seed=2, trotter_steps=1)
    reservoir = qrc.RandomReinitReservoir(reservoir, alpha, "0110") if alpha else reservoir
    samples = qrc.sample(reservoir, V, 1500, "ibm_boston", window=3, **options)
    twins.assert_same_law(
        samples, qrc.expectations(reservoir, V, 3), qrc.correlations(reservoir, V, 3)
    )
    assert (samples.counts.sum(axis=1) == 1500).all()
    assert samples.tiles >= options.get("tiles", 20)
    if not alpha:
        assert np.ptp([samples.tile_sums(tile)[0] for tile in range(samples.tiles)]) <= 1


def test_an_rrr_of_own_circuits_runs_as_branch_strings(ibm):
    first, second = QuantumCircuit(2), QuantumCircuit(2)
    first.ry(0.9, 0)
    first.cx(0, 1)
    second.reset(0)
    second.rx(1.9, 1)
    rrr = qrc.RandomReinitReservoir((first, second), 0.3)
    samples = qrc.sample(rrr, V, 2000, "ibm_manila", window=3)
    twins.assert_same_law(samples, qrc.expectations(rrr, V, 3), qrc.correlations(rrr, V, 3))


def test_mitigation_comes_with_the_submission_and_widens_the_errors(ibm):
    ibm.flip, exact = 0.2, qrc.expectations(PTR, V, 3)
    raw, mitigated = take(shots=2000), take(shots=2000, mitigation=True)
    assert len(ibm.jobs) == 2
    assert (raw.z - exact).mean() > 0.1
    assert np.abs((mitigated.z - exact) / mitigated.z_stderr).max() < 4
    assert mitigated.z_stderr.mean() > 1.2 * raw.z_stderr.mean()


def test_a_repeated_call_is_free_and_a_new_seed_is_not(ibm):
    first = take()
    for backend in ("ibm_manila", QiskitRuntimeService().backend("ibm_manila")):
        np.testing.assert_array_equal(take(backend=backend, reset_error=0).counts, first.counts)
    assert (len(ibm.jobs), hardware.spent_seconds()) == (1, 3)
    assert not np.array_equal(take(seed=5).counts, first.counts)
    assert len(ibm.jobs) == 2


def test_a_grid_search_pays_for_each_fold_once(ibm):
    x = twins.uniform(30)
    model = qrc.QRCRegressor(PTR, backend="ibm_manila", shots=20, window=2)
    GridSearchCV(
        model, {"ridge": [0.1, 1.0]}, cv=TimeSeriesSplit(2), refit=False, error_score="raise"
    ).fit(x, x)
    assert len(ibm.jobs) == 4


@pytest.mark.usefixtures("three_chunks")
@pytest.mark.parametrize("fault", [504, 500, lambda: None], ids=["504", "500", "dropped"])
def test_a_job_that_was_stored_before_the_fault_is_adopted(ibm, fault):
    ibm.inject("POST /jobs", fault, served=True, skip=1)
    assert_complete(take(), ibm, 3)
    assert len(ibm.jobs) == 3


@pytest.mark.usefixtures("three_chunks")
@pytest.mark.parametrize("fault", [429, 503, lambda: None], ids=["429", "503", "dropped"])
def test_a_refused_job_is_an_error_that_resumes(ibm, fault):
    ibm.inject("POST /jobs", fault, skip=1)
    with pytest.raises(hardware.HardwareError, match="submitting chunk 1 failed"):
        take()
    assert_complete(take(), ibm, 3)
    assert (len(ibm.jobs), hardware.spent_seconds()) == (3, 9)


def test_a_copy_that_the_client_resent_is_cancelled_at_once(ibm, monkeypatch):
    monkeypatch.setattr(hardware.IBMProvider, "_without_resends", lambda self: nullcontext())
    ibm.hold = True
    ibm.inject("POST /jobs", 504, served=True)
    hardware.send_all([qrc.sampling.Sampler(PTR, "ibm_manila").request(V, 200, 3)], 600)
    assert sorted(job["state"] for job in ibm.jobs.values()) == ["Cancelled", "Queued"]
    ibm.hold = False
    assert_complete(take(), ibm, 1)


@pytest.mark.usefixtures("three_chunks")
def test_a_failed_job_is_reported_and_only_it_is_sent_again(ibm):
    ibm.failing = 1
    with pytest.raises(hardware.HardwareError, match=r"job0\) is failed: .*the fridge warmed up"):
        take()
    assert_complete(take(), ibm, 3)
    assert len(ibm.jobs) == 4


@pytest.mark.usefixtures("three_chunks")
@pytest.mark.parametrize("plan", ["free", "paid"])
def test_a_batch_is_used_only_where_it_lives_long_enough(ibm, plan):
    ibm.plan = plan
    take()
    assert {job.get("session_id") for job in ibm.jobs.values()} == {
        "batch" if plan == "paid" else None
    }


def test_results_do_not_wait_for_the_usage(ibm):
    ibm.inject("GET /jobs/job0/metrics", 404)
    assert_complete(take(), ibm, 1)


@pytest.mark.parametrize(("lag", "jobs"), [(4, 1), (10**6, 2)])
def test_a_job_that_is_listed_late_is_awaited_or_else_counted(ibm, monkeypatch, caplog, lag, jobs):
    monkeypatch.setattr(attempts, "GRACE_SECONDS", 4.0)
    ibm.lag = lag
    ibm.inject("POST /jobs", 504, served=True)
    with pytest.raises(hardware.HardwareError):
        take()
    assert hardware.spent_seconds() > 2
    take()
    ibm.lag = 0
    take()
    assert (len(ibm.jobs), hardware.spent_seconds()) == (jobs, 3 * jobs)
    assert ("ran more than once" in caplog.text) == (jobs == 2)


def test_submissions_keep_to_five_a_minute(ibm, monkeypatch):
    monkeypatch.setitem(workload.LIMITS, "executions", 200)
    monkeypatch.setattr(ledger, "_SUBMISSIONS_PER_MINUTE", 5)
    pauses, sleep = [], ledger.time.sleep
    monkeypatch.setattr(
        ledger.time, "sleep", lambda s: pauses.append((len(ibm.jobs), s)) if s > 5 else sleep(s)
    )
    take()
    assert [(sent, 30 < seconds <= 61) for sent, seconds in pauses] == [(5, True)]


def test_a_device_without_reset_and_a_bad_token_are_named(ibm, monkeypatch):
    with pytest.raises(ValueError, match="ibm_miami has no reset"):
        take(backend="ibm_miami")
    monkeypatch.setenv("QISKIT_IBM_TOKEN", "a-mistyped-token")
    with pytest.raises(hardware.HardwareError, match=r"signing in to IBM failed.*token") as error:
        take()
    assert "a-mistyped-token" not in str(error.value)
    assert not ibm.jobs


def test_pac_learners_take_the_same_path(ibm):
    learner = qrc.pac.make_learner("unambiguous", qrc.pac.paper_class("figure1_C1"))
    options = {"examples": [60], "trials": 30, "backend": "ibm_manila"}
    with pytest.raises(ValueError, match="over the budget"):
        qrc.pac.run_experiment(learner, budget=1, **options)
    first, again = (qrc.pac.run_experiment(learner, **options) for _ in range(2))
    assert (first.rows, first.rows[0]["failure"], len(ibm.jobs)) == (again.rows, 0, 1)

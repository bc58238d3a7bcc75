"""Estimates follow the bills, and a device is compared with its calibration at run time."""

import json
from pathlib import Path

import numpy as np
import pytest
from small_jobs import JOB, SUBMIT

import qrc_qiskit as qrc
from qrc_qiskit import storage
from qrc_qiskit.hardware import Demand, Rates
from qrc_qiskit.sampling import Sampler

PILOT, DEMO = Demand(2.7, 2400, 200), Demand(42.0, 141_000, 3000)


def test_the_default_estimate_is_known_on_paper():
    assert Rates().estimate(DEMO) == pytest.approx(3 + 40 + 141_000 * 10e-6 + 3000 * 3e-3)


def test_rates_are_learnt_from_bills_and_never_undercut_the_formula():
    true = Rates(3.5, 1.4, 1e-3)
    demands = [PILOT, DEMO, Demand(5.0, 10_000, 10_000)] * 3
    jobs = [(d, true.estimate(d), true.estimate(d) - true.job) for d in demands]
    unseen = Demand(200.0, 700_000, 1000)
    assert Rates.learnt(jobs).estimate(unseen) == pytest.approx(true.estimate(unseen), rel=0.03)
    assert Rates.learnt([(DEMO, 3, None)] * 9).estimate(DEMO) == 42


def test_a_bills_rounding_does_not_distort_a_large_estimate():
    for billed in (4, 5):
        learnt = Rates.learnt([(PILOT, billed, None)])
        assert learnt.estimate(DEMO) == pytest.approx(Rates().estimate(DEMO), rel=0.05)


def test_a_pilot_calibrates_the_next_plan(ibm, qrc_command):
    Path("job.toml").write_text(JOB)
    before = json.loads(qrc_command("plan", "job.toml", "--shots", 2000, "--json"))
    ibm.charge, ibm.timed = 5, 2.2
    qrc_command(*SUBMIT, "--wait")
    for job in storage.read_record(Path("run/result.json"))["hardware_jobs"]:
        assert (job["billed"], job["execution_seconds"]) == (5, 2.2)
        assert job["formula_seconds"] + 1 < job["estimate"] < 4.5
    after = json.loads(qrc_command("plan", "job.toml", "--shots", 2000, "--json"))
    assert (before["calibrated_by_jobs"], after["calibrated_by_jobs"]) == (0, 2)
    assert after["formula_seconds"] == before["formula_seconds"]
    assert 1.3 < after["qpu_seconds"] / before["qpu_seconds"] < 1.8


def test_the_plan_says_what_a_shorter_rep_delay_saves(qrc_command):
    Path("job.toml").write_text(JOB.replace("ibm_", "fake_"))
    plan = json.loads(qrc_command("plan", "job.toml", "--json"))
    assert "20 us would save 1.8 s" in qrc_command("plan", "job.toml")  # 8000 x 230 us
    Path("job.toml").write_text(JOB.replace("ibm_", "fake_") + "rep_delay = 20e-6")
    shorter = json.loads(qrc_command("plan", "job.toml", "--json"))
    assert (plan["rep_delay"], shorter["shorter_rep_delays"]) == (250e-6, [])
    assert shorter["qpu_seconds"] == pytest.approx(plan["shorter_rep_delays"][-1]["qpu_seconds"])


def perfect_but_misreading(properties):
    """What the stand-in really does: no noise, but a 1 is read as 0 three times in ten."""
    real = {"T1": 1e9, "T2": 1e9, "readout_error": 0, "prob_meas1_prep0": 0, "gate_error": 0}
    figures = [*properties["qubits"], *(gate["parameters"] for gate in properties["gates"])]
    for figure in (figure for listed in figures for figure in listed):
        figure["value"] = (real | {"prob_meas0_prep1": 0.3}).get(figure["name"], figure["value"])


def true_departure():
    setup = qrc.experiments.Setup.load(Path("run"))
    errors = [
        0.7 * qrc.expectations(reservoir, setup.problem.inputs, 2, fraction=fraction)
        + 0.3
        - Sampler(reservoir, "fake_manila", fraction=fraction).exact(setup.problem.inputs, 2).z
        for reservoir, (fraction, _) in setup.design.groups
    ]
    return np.sqrt(np.square(errors).mean())


@pytest.mark.parametrize("is_reported", [True, False])
def test_a_departure_is_measured_against_the_calibration_at_run_time(ibm, qrc_command, is_reported):
    Path("job.toml").write_text(JOB.replace("shots = 100", "shots = 400"))
    ibm.flip = 0.3
    if is_reported:
        ibm.drift = perfect_but_misreading
    printed = qrc_command(*SUBMIT, "--wait")
    qrc_command("refit", "run", "--out", "again")
    result, again = (storage.read_record(Path(name, "result.json")) for name in ("run", "again"))
    *_, shots, device = result["error_budget"]
    assert (shots["rung"], device["rung"]) == ("finite shots", "device")
    assert device["test_nmse"] == result["test_nmse"]
    assert shots["z_rms_change"] == pytest.approx(1 / np.sqrt(400), rel=0.2)
    if is_reported:
        assert device["z_rms_change"] < device["z_rms_resolution"] < 0.03
    else:
        assert device["z_rms_change"] == pytest.approx(true_departure(), rel=0.1)
    assert ("no departure" in printed) == is_reported
    assert (
        result["tiles"][0]["qubits"] == storage.read_record(Path("run/plan.json"))["placement"][0]
    )
    assert again["error_budget"] == result["error_budget"]

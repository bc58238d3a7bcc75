"""A rehearsal on a fake takes the device's path; raw bits and thinning serve both."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_jobs import JOB, PTR, SUBMIT, V, copies_of, take

import qrc_qiskit as qrc
from qrc_qiskit import hardware, storage
from qrc_qiskit.sampling import Options, Sampler


def layout(folder):
    names = (path.relative_to(folder).as_posix() for path in Path(folder).rglob("[!.]*"))
    return sorted(re.sub("[0-9a-f]{32}", "KEY", name) for name in names)


def test_a_rehearsal_leaves_the_folder_that_a_device_does(ibm, qrc_command):
    Path("job.toml").write_text(JOB)
    rehearse = ("submit", "job.toml", "--backend", "fake_manila", "--out", "fake", "--yes")
    assert "over the budget" in qrc_command(*rehearse, "--budget", 5, fails=True)
    printed = qrc_command(*rehearse)
    assert "Test NMSE" in printed
    assert "This is a rehearsal" in printed
    assert not list(hardware.store_folder().glob("*"))
    assert "rehearsal" not in qrc_command(*SUBMIT, "--wait")
    assert layout("fake") == [name for name in layout("run") if "calibration-" not in name]
    assert qrc_command("status", "fake").count("is done") == 2

    result = storage.read_record(Path("fake/result.json"))
    for path in (*Path("fake").glob("counts-*"), Path("fake/result.json")):
        path.unlink()
    assert "qrc collect" in qrc_command("run", *rehearse[1:-1], fails=True)
    assert json.loads(qrc_command("collect", "fake", "--json")) == result
    for path in Path("fake").rglob("bits-0000.npz"):
        path.write_bytes(b"")
    Path("fake/counts-0.npz").unlink()
    assert "bits-0000.npz" in qrc_command("collect", "fake", fails=True)
    again = json.loads(qrc_command("submit", "fake", "--yes", "--json"))
    refitted = json.loads(qrc_command("refit", "fake", "--out", "refitted", "--json"))
    assert result["test_nmse"] != again["test_nmse"] == refitted["test_nmse"]


def test_a_rehearsal_is_never_taken_for_the_device_and_outlives_its_calibration(ibm, qrc_command):
    Path("job.toml").write_text(JOB)
    qrc.save_calibration("ibm_manila", "saved.json")
    qrc_command("submit", "job.toml", "--backend", "saved.json", "--out", "fake", "--yes")
    Path("saved.json").unlink()
    np.savetxt("new.txt", V)
    qrc_command("refit", "fake", "--out", "again")
    assert qrc_command("predict", "fake", "new.txt").count("\n") == 1 + len(V)
    Path("fake/setup.json").write_text("")
    qrc_command("cancel", "fake", fails=True)
    qrc_command(*SUBMIT)
    assert len(ibm.jobs) == 2


def test_the_devices_rung_stays_measured_under_deploy_shots(ibm, qrc_command):
    Path("job.toml").write_text(JOB)
    qrc_command(*SUBMIT, "--wait")
    assert "is simulated" in qrc_command("refit", "run", "--out", "few", "--deploy-shots", 4)
    paid, few = (storage.read_record(Path(name, "result.json")) for name in ("run", "few"))
    assert few["error_budget"][:-1] == paid["error_budget"]
    assert few["error_budget"][-1]["test_nmse"] == few["test_nmse"] > paid["test_nmse"]


@pytest.mark.parametrize(
    ("alpha", "fraction", "options"),
    [
        (0, 1, {"tiles": 3}),
        (0.4, 0.5, {"tiles": 2, "mitigation": True, "t2_star": 5e-6}),
        (0.4, 1, {"tiles": 1, "literal": True}),
    ],
)
def test_rehearsed_shots_have_the_simulated_law(tmp_path, alpha, fraction, options):
    reservoir = qrc.RandomReinitReservoir(PTR, alpha, "01") if alpha else PTR
    rows, shots = ([0, 4], 300) if "literal" in options else (None, 3000)
    sampler = Sampler(reservoir, "fake_boston", Options(**options), fraction)
    device = qrc.sampling.DeviceExecutor([sampler], V, 3, rows)
    (request := device.requests(shots, [None])[0]).copy_to(tmp_path)
    hardware.send_all([request], None)
    samples = device.collect(sampler, request)
    fast = Sampler(reservoir, "fake_boston", Options(**options | {"literal": False}), fraction)
    assert np.abs((samples.z - fast.exact(V, 3, rows).z) / samples.z_stderr).max() < 4


def test_shots_are_priced_on_the_runs_own_tiles(qrc_command):
    Path("job.toml").write_text(
        JOB.replace("ibm_manila", "fake_boston").replace("= 40", "= 100") + "tiles = 10"
    )
    qrc_command(*SUBMIT)
    qrc_command("run", "job.toml", "--out", "simulated")
    qrc_command("refit", "run", "--out", "refitted")
    plan = storage.read_record(Path("run/plan.json"))
    assert plan["seconds_per_shot"] == pytest.approx(2 * 270e-6 / 10, rel=0.03)
    for folder in ("run", "simulated", "refitted"):
        answer = json.loads(qrc_command("shots", folder, "--qpu-seconds", 60, "--json"))
        assert answer["seconds_per_shot"] == pytest.approx(plan["seconds_per_shot"])
        steps, shots = answer["allocation"]["steps"], answer["allocation"]["shots"]
        assert 56 < 2 * 3 + steps * (2 * 3e-3 + shots * plan["seconds_per_shot"]) <= 60


def test_the_raw_bits_keep_the_order_in_which_they_were_returned(ibm, qrc_command):
    Path("job.toml").write_text(JOB.replace("ibm_manila", "ibm_boston") + "tiles = 2")
    qrc_command(*SUBMIT, "--wait")
    samples = qrc.Samples.load("run/counts-0.npz")
    returned, sent = (np.load(copies_of(name)[0]) for name in ("bits-0000.npz", "arrays.npz"))
    expected = [[] for _ in range(40)]
    for program in range(2):
        bits, owners = returned[f"z-{program}"], sent[f"owners-{program}"]
        for binding, shot, tile in np.ndindex(*bits.shape[:2], 2):
            if (step := owners[binding, tile, shot]) >= 0:
                expected[step].append([tile, *bits[binding, shot, 2 * tile : 2 * tile + 2]])
    np.testing.assert_array_equal(np.dstack([samples.shot_tiles, samples.bits]), expected)
    np.testing.assert_allclose(1 - 2.0 * samples[5:].bits.mean(axis=1), samples.z[5:], atol=1e-12)
    assert take().bits.shape == (6, 200, 2)


def test_refit_thins_paid_shots(ibm, qrc_command):
    Path("job.toml").write_text(JOB)
    qrc_command(*SUBMIT, "--wait")
    full = storage.read_record(Path("run/result.json"))
    thin = json.loads(qrc_command("refit", "run", "--out", "thin", "--shots", 8, "--json"))
    kept, paid = (qrc.Samples.load(f"{name}/counts-1.npz") for name in ("thin", "run"))
    assert (thin["shots"], thin["training_shots"], kept.shots) == (8, 8, 8)
    assert (kept.counts <= paid.counts).all()
    assert thin["test_nmse"] > 2 * full["test_nmse"]
    assert "has 100" in qrc_command("refit", "run", "--out", "more", "--shots", 101, fails=True)
    assert len(ibm.jobs) == 2


@given(st.integers(1, 60), st.integers(1, 5), st.sampled_from([2, 12]))
def test_thinning_is_unbiased_and_keeps_each_tiles_share(shots, tiles, qubits):
    rng = np.random.default_rng(0)
    tile = np.tile(np.arange(60) % tiles, (400, 1))
    bits = (rng.random((400, 60, qubits)) < (1 + tile[..., None]) / 6).astype(np.uint8)
    samples = qrc.Samples.from_bits(bits, tile)
    thin = samples.thinned(shots, seed=1)
    assert (thin.counts.sum(axis=1) == shots).all()
    assert np.ptp([thin.tile_sums(one)[0] for one in range(tiles)]) <= 1
    assert abs((thin.z - samples.z).mean()) < 4 / np.sqrt(400 * shots)

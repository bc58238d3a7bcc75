"""A request's key covers all that changes its answer, and nothing else."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import requests
import twins
from qiskit_ibm_runtime import QiskitRuntimeService
from simulators import Foreign, misreading
from small_jobs import PTR, V, take

import qrc_qiskit as qrc
from qrc_qiskit import hardware

IDEAL = qrc.expectations(PTR, V, 3)


def with_class_noise(probability):
    class Made(Foreign):
        def run(self, circuits, **options):
            return super().run(circuits, noise_model=misreading(probability), **options)

    return Made()


@pytest.mark.parametrize(
    "make",
    [lambda p: Foreign(misreading(p)), lambda p: Foreign(flip=p), with_class_noise],
    ids=["attribute", "option", "code"],
)
def test_simulators_with_one_name_get_their_own_shots(make):
    for probability in (0.1, 0.6):
        samples = take(backend=make(probability), shots=1000)
        twins.assert_same_law(samples, IDEAL - probability * (1 + IDEAL))
    take(backend=(equal := make(0.6)), shots=1000)
    assert equal.calls == 0


def test_a_simulator_runs_once_until_it_is_changed():
    backend = Foreign()
    for _ in range(3):
        twins.assert_same_law(take(backend=backend), IDEAL)
    assert backend.calls == 1
    backend.simulator.set_options(noise_model=misreading(1.0))
    assert (take(backend=backend).z == -1).all()


@pytest.mark.parametrize("client", [requests.Session, lambda: "https://127.0.0.1/queue"])
def test_a_service_is_paid_once_across_logins_and_calibrations(client):
    backends = [Foreign(calibration=seed) for seed in (1, 2)]
    for login, backend in enumerate(backends):
        backend.client, backend.login = client(), login
        take(backend=backend)
    assert [backend.calls for backend in backends] == [1, 0]


def test_shots_stored_by_name_alone_go_to_one_backend(caplog):
    stored = Path(__file__).parents[1] / "formats" / "1" / "foreign-store"
    shutil.copytree(stored, hardware.store_folder())
    backends = [Foreign(calibration=2), Foreign(), Foreign(flip=0.5), Foreign()]
    for backend in backends:
        take(backend=backend)
    assert [backend.calls for backend in backends] == [1, 0, 1, 0]
    assert "earlier release" in caplog.text


def test_rep_delay_is_sent_and_is_part_of_the_key(ibm):
    first = take()
    np.testing.assert_array_equal(take(rep_delay=250e-6).counts, first.counts)
    for seconds in (50e-6, 0, 50e-6):
        take(rep_delay=seconds)
    sent = [job["params"]["options"]["rep_delay"] for job in ibm.jobs.values()]
    assert sent == [None, 50e-6, 0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rep_delay": 0.001}, "ibm_manila allows 0 to 0.0005"),
        ({"rep_delay": 50}, "in seconds"),
        ({"rep_delay": 1e-5, "backend": "aer"}, "rep_delay does not apply"),
        ({"t2_star": 1e-5}, "t2_star does not apply"),
        ({"t2_star": 20, "backend": "fake_manila"}, "in seconds"),
        ({"symmetric_readout": True, "backend": "aer"}, "does not apply"),
    ],
)
def test_an_impossible_or_idle_option_is_refused(ibm, options, cause):
    with pytest.raises(ValueError, match=cause):
        take(**options)
    assert not ibm.jobs


def test_a_chosen_calibration_is_another_request(ibm):
    take()
    take(backend=QiskitRuntimeService().backend("ibm_manila", calibration_id="mine"))
    assert len(ibm.jobs) == 2

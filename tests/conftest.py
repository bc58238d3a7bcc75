import ipaddress
import logging
import os
import socket

import pytest
from hypothesis import settings

# Tests run side by side; spinning thread pools would only slow one another down.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's account or store, or reaches past the loopback interface."""
    for name in list(os.environ):
        if name.startswith(("QISKIT_IBM_", "QRC_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("QRC_HOME", str(tmp_path / "store"))
    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        if host not in (None, "localhost") and not ipaddress.ip_address(host).is_loopback:
            raise ValueError(f"a test tried to reach {host}")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


@pytest.fixture
def ibm(tmp_path, monkeypatch):
    """The stand-in for IBM's service, with an account for it in the environment."""
    from stand_in import StandIn

    from qrc_qiskit.hardware import attempts, ledger

    monkeypatch.setattr(attempts, "GRACE_SECONDS", 0.5)
    monkeypatch.setattr(ledger, "_SUBMISSIONS_PER_MINUTE", 100)
    (empty := tmp_path / "no-credentials").touch()
    with StandIn() as service:
        for name, value in service.environment(empty).items():
            monkeypatch.setenv(name, value)
        yield service
        service.shutdown()


@pytest.fixture
def three_chunks(monkeypatch):
    """Divide 1200 executions among three jobs."""
    from qrc_qiskit.hardware import workload

    monkeypatch.setitem(workload.LIMITS, "executions", 400)


@pytest.fixture
def qrc_command(capsys, tmp_path, monkeypatch):
    """Run ``qrc`` in this process, from a scratch folder. Returns its output, or its error line."""
    from qrc_qiskit.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_:
            main(list(map(str, arguments)))
        logging.getLogger("qrc_qiskit").handlers.clear()  # its stream closes with this test
        assert bool(exit_.value.code) == fails, exit_.value.code
        return str(exit_.value.code) if fails else capsys.readouterr().out

    return run

import ipaddress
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

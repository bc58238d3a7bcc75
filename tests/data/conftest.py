import pytest

import qrc_qiskit as qrc


@pytest.fixture
def read(tmp_path):
    def read_text(text, *arguments, **options):
        (path := tmp_path / "data.csv").write_bytes(
            text if isinstance(text, bytes) else text.encode()
        )
        return qrc.read_series(path, *arguments, **options)

    return read_text

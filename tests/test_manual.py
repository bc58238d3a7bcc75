"""The examples in the README, the docs and the notebooks run as they stand."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient

from qrc_qiskit.experiments import Job

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```(python|sh|toml)\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda path: path.name)
def test_examples(page, qrc_command):
    shutil.copytree(ROOT / "jobs", "jobs")
    months = pd.period_range("2000-01", periods=200, freq="M")
    pd.DataFrame({"month": months, "units": 50 + np.sin(np.arange(200))}).to_csv("sales.csv")
    names = {}
    for language, text in examples(page):
        if language == "python":
            exec(text, names)
        elif language == "toml":
            Path(text.split()[1]).write_text(text)
        else:
            for line in text.splitlines():
                assert qrc_command(*shlex.split(line, comments=True)[1:])


def test_links_lead_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\(([^)#]+)", page.read_text())
    ]
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_every_job_key_is_documented():
    text = "".join((ROOT / "docs" / name).read_text() for name in ("jobs.md", "files.md"))
    job = Job.parse({"data": {"task": "narma2"}})
    keys = [key for _, section in job for key in getattr(type(section), "model_fields", ())]
    assert [key for key in keys if f"`{key}`" not in text] == []


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebooks(path, tmp_path):
    shutil.copytree(ROOT / "jobs", tmp_path / "jobs")
    (folder := tmp_path / "notebooks").mkdir()
    notebook = nbformat.read(path, 4)
    assert "image/png" in nbformat.writes(notebook), "run make notebooks"
    assert '"stderr"' not in nbformat.writes(notebook), "a stored warning names a machine's paths"
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()


def test_importing_and_help_load_no_heavy_library():
    program = "import sys, qrc_qiskit.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "qiskit", "pandas", "sklearn", "pydantic"} & set(loaded)

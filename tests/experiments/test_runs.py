import json
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import qrc_qiskit as qrc
from qrc_qiskit import experiments, storage

JOBS = Path(__file__).parents[2] / "jobs"
SMALL = '[data]\ntask = "narma2"\nsteps = 400\n[reservoir]\nqubits = 2\nsearch = 3\n'


def result_of(folder):
    return storage.read_record(Path(folder, "result.json"))


def test_the_demo(qrc_command):
    assert "classical model" in qrc_command("run", JOBS / "narma2.toml", "--out", "run")
    result = result_of("run")
    assert result["test_nmse"] <= 0.025
    assert set(result["baselines"]) == {"linear", "polynomial", "esn"}
    assert result["baselines"]["polynomial"] < 0.1 < result["baselines"]["linear"]
    rungs = [row["rung"] for row in result["error_budget"]]
    assert rungs == [
        "ideal map",
        "Trotter circuit",
        "finite window",
        "device noise",
        "finite shots",
    ]
    assert result["error_budget"][-1]["z_rms_change"] == pytest.approx(0.03, abs=0.003)
    table = pd.read_csv("run/predictions.csv")
    assert np.square(table.truth - table.prediction).mean() / table.truth.var(
        ddof=0
    ) == pytest.approx(result["test_nmse"])
    assert qrc.Samples.load("run/counts-0.npz").counts.shape == (3000, 16)
    assert not re.search(r'(src|href)="(?!data:)', Path("run/report.html").read_text())
    qrc_command("run", "run/resolved-job.toml", "--out", "again")
    assert result_of("again") == result


def test_the_demo_under_bostons_noise(qrc_command):
    printed = qrc_command(
        "submit", JOBS / "narma2.toml", "--backend", "fake_boston", "--out", "run", "--yes"
    )
    assert float(re.search(r"QPU time +([\d.]+) s", printed)[1]) < 60
    result = result_of("run")
    assert result["test_nmse"] <= 0.04
    assert result["error_budget"][3]["z_rms_change"] > 0.005
    for tile in result["tiles"]:
        assert tile["from_noisy"] == pytest.approx(tile["from_shots_alone"], rel=0.06)
    assert "complete" in qrc_command("status", "run")


@pytest.mark.parametrize(
    "extra",
    [
        'kind = "rrr"\nsigma = "mixed"\ndomain = "paper"\n[readout]\nbox = true',
        'trotter_steps = "exact"\ntopology = "all-to-all"',
        'trotter_steps = "exact"\ntopology = "all_to_all"\nfitted_gates = true',
        'copies = 2\nvirtual_nodes = 2\n[readout]\nkind = "linear"\nzz = true\nlags = 2',
        'topology = [[0, 1], [0, 2]]\n[readout]\nkind = "multiplexed"\n[execution]\n'
        'shots = "exact"',
        "couplings = [[0, 0.5, 0.3], [0, 0, 0], [0, 0, 0]]\n[readout]\ndeploy_shots = inf",
        '[execution]\nbackend = "fake_manila"\nmitigation = true\nreset_error = 0.02',
    ],
)
def test_each_kind_of_job_runs_and_its_model_repeats_it(qrc_command, extra):
    job = SMALL.replace("search = 3", "") if "couplings" in extra else SMALL
    Path("job.toml").write_text(job + extra)
    result = json.loads(qrc_command("run", "job.toml", "--out", "run", "--json"))
    assert result["test_nmse"] < 0.9
    assert ("lags_only" in result["controls"]) == ("lags" in extra)
    assert (result["error_budget"][1]["z_rms_change"] > 0) == ('steps = "exact"' in extra)
    predictions = qrc.load_model("run").predict(qrc.make_task("narma2", 400).inputs)
    np.testing.assert_allclose(predictions[320:], pd.read_csv("run/predictions.csv").prediction)


def test_wide_reservoirs_run(qrc_command):
    wide = '[data]\ntask = "delay1"\nsteps = {}\n[readout]\nkind = "linear"\n[reservoir]\n'
    Path("chain.toml").write_text(wide.format(300) + 'qubits = 30\ntopology = "chain"\nsearch = 8')
    Path("line.toml").write_text(
        wide.format(20) + "qubits = 13\nsearch = 0\n[execution]\nwindow = 1\nshots = 2"
    )
    chain, line = (
        json.loads(qrc_command("run", f"{name}.toml", "--json")) for name in ("chain", "line")
    )
    assert (chain["engine"], line["engine"]) == ("fermions", "trajectories")
    assert chain["test_nmse"] < 0.1


def test_another_jobs_folder_is_never_overwritten(qrc_command):
    Path("job.toml").write_text(SMALL)
    qrc_command("run", "job.toml", "--out", "run")
    before = {path: path.read_bytes() for path in Path("run").glob("[!.]*")}
    for command in (("run", "job.toml", "--shots", 64), ("study", "job.toml")):
        assert "another job" in qrc_command(*command, "--out", "run", fails=True)
    qrc_command("run", "job.toml", "--out", "run")
    for path, content in before.items():
        assert path.suffix == ".npz" or path.read_bytes() == content
    for fake in ("fake_manila", "fake_lima"):
        qrc.save_calibration(fake, "device.json")
        qrc_command(
            "run", "job.toml", "--backend", "device.json", "--out", "noisy", fails="lima" in fake
        )
    assert "coherent" in result_of("noisy")["controls"]
    qrc_command("refit", "run", "--out", "linear", "--kind", "linear")
    assert (
        json.loads(qrc_command("refit", "linear", "--out", "cubic", "--degree", 3, "--json"))[
            "features"
        ]
        == 9
    )
    Path("mine").mkdir()
    Path("mine/report.html").write_text("my own")
    assert "another job" in qrc_command("run", "job.toml", "--out", "mine", fails=True)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ("qbits = 3", "unknown key 'qbits'; did you mean 'qubits'"),
        ("shots = 3", r"belongs under \[execution\]"),
        ("seed = 3", "belongs at the top"),
        ("topology = [[1, 2]]", "nothing couples to the ancilla"),
        ("time = nan", "reservoir.time: should be a finite number"),
        ("alpha = 0.5", 'kind = "rrr"'),
        ("couplings = [[0, 1, 0], [2, 0, 0], [0, 0, 0]]", "upper-triangular or symmetric"),
        ("[execution]\nshots = 1", "at least 2 shots"),
        ("[execution]\nshots = -4", "execution.shots: should be greater"),
        ('[execution]\nbackend = "aeer"', "unknown backend"),
        ("[execution]\nbackend = aer", "line 8.*straight"),
        ("[readuot]", "did you mean 'readout'"),
    ],
)
def test_faults_in_a_job_get_one_line_before_any_work(qrc_command, extra, cause):
    Path("job.toml").write_text(SMALL + extra)
    message = qrc_command("run", "job.toml", "--out", "run", fails=True)
    assert re.search(cause, message)
    assert "\n" not in message
    assert not Path("run").exists()


def test_sizes_that_cannot_fit_are_refused(qrc_command):
    Path("job.toml").write_text(SMALL.replace("400", "1e12"))
    assert "GB of memory" in qrc_command("run", "job.toml", fails=True)
    Path("job.toml").write_text(SMALL.replace("qubits = 2", "qubits = 25"))
    assert "too many" in qrc_command("run", "job.toml", fails=True)


def test_a_job_is_read_as_people_type_it(tmp_path):
    typed = (
        '\ufeff[Data]\r\nTask = "narma2"\r\nsteps = 4e2\r\n[Reservoir]\r\nqubits = '
        '"2"\r\nkind = " PTR"\r\nsearch = 3.0\r\ntrotter-steps =\xa01'
    )
    for name, text in (("typed", typed), ("clean", SMALL)):
        (tmp_path / name).write_bytes(text.encode())
    assert (
        experiments.load_job(tmp_path / "typed").to_plain()
        == experiments.load_job(tmp_path / "clean").to_plain()
    )


def test_init_writes_the_demo_and_overwrites_nothing(qrc_command):
    qrc_command("init")
    assert Path("job.toml").read_text() == (JOBS / "narma2.toml").read_text()
    assert "File exists" in qrc_command("init", fails=True)


@pytest.mark.parametrize("job", sorted(JOBS.glob("*.toml")), ids=lambda path: path.stem)
def test_the_exported_circuits_are_current(qrc_command, job):
    for path in map(Path, qrc_command("export", job).split()):
        assert path.read_text() == (JOBS.parent / path).read_text(), "run make circuits"


def test_a_column_name_stays_text(qrc_command):
    names = ["<b>=1+1", "=cmd|$x$"]
    series = np.sin(np.arange(120)[:, None] * [0.5, 0.9])
    pd.DataFrame(series, columns=names).to_csv("data.csv", index=False)
    qrc_command(
        "forecast",
        "data.csv",
        "--column",
        names[0],
        "--column",
        names[1],
        "--qubits",
        2,
        "--out",
        "run",
    )
    tags, text = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), text.append
    parser.feed(Path("run/report.html").read_text())
    assert "b" not in tags
    assert names[0] in "".join(text)
    assert all(cell[0].isalpha() for cell in pd.read_csv("run/forecast.csv").columns)
    assert (
        experiments.to_csv(pd.DataFrame({"=a": ["@b", "c"], "d": [-1, 2]}))
        == "'=a,d\n'@b,-1\nc,2\n"
    )

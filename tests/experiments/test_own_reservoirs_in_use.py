"""Circuits, Hamiltonians and observables through the estimators, the job files and the commands."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import twins
from circuit_twins import U, half_reset
from qiskit import AncillaRegister, QuantumCircuit, QuantumRegister, qasm3, qpy
from qiskit.circuit import Parameter
from qiskit.quantum_info import SparsePauliOp, random_unitary
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import qrc_qiskit as qrc
from qrc_qiskit import bounds, experiments, learning, storage

QASM = """OPENQASM 3.0;
include "stdgates.inc";
input float[64] level;
input float[64] w;
qubit[3] q;
bit[2] c;
ry(2 * level + 0.5) q[1];
cry(w) q[1], q[0];
rx(0.6) q[0];
swap q[0], q[2];
ry(level) q[0];
c[0] = measure q[1];
c[1] = measure q[2];
reset q[1];
reset q[2];
"""
WITHOUT_W = QASM.replace("input float[64] w;", "").replace("(w)", "(1)")
DATA = '[data]\ntask = "delay1"\nsteps = 150\n'
CIRCUIT = '[reservoir]\nkind = "circuit"\nfile = "step.qasm"\ninputs = ["level"]\nsearch = 4\n'
KINDS = {
    "circuit": CIRCUIT,
    "ising": '[reservoir]\nkind = "ising"\nqubits = 3\nsearch = 3\nvirtual_nodes = 2\n',
    "hamiltonian": (
        '[reservoir]\nkind = "hamiltonian"\nhamiltonian = { XX = "J", YY = "J", ZI = 0.4 }\n'
        "drives = [{ IX = 1.5 }]\nmeasure = [0]\nsearch = 3\n"
    ),
    "branches": '[reservoir]\nkind = "rrr"\nt0 = "t0.qasm"\nt1 = "t1.qpy"\nqubits = 2\n',
    "observables": (
        "[reservoir]\nqubits = 2\nsearch = 2\nfield = [0.2, -0.5, 1]\n"
        '[readout]\nobservables = ["XX", "IZ", "YX", "ZI"]\n'
    ),
    "frequencies": CIRCUIT + '[readout]\nkind = "linear"\nfrequencies = true\n',
}
V = twins.uniform(240)
Y = np.roll(V, 1) * V


@pytest.fixture
def job(tmp_path, monkeypatch):
    """Writes the circuits and a job into a folder that is not the current one."""
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "paper").mkdir()
    (folder / "step.qasm").write_text(QASM)
    first, second = QuantumCircuit(3), QuantumCircuit(3)
    for circuit, angle in ((first, 0.4), (second, 2.2)):
        circuit.swap(0, 1)
        circuit.swap(0, 2)
        circuit.ry(angle, 0)
    (folder / "t0.qasm").write_text(qasm3.dumps(first))
    with (folder / "t1.qpy").open("wb") as file:
        qpy.dump(second, file)

    def write(text):
        (folder / "job.toml").write_text(DATA + text)
        return "paper/job.toml"

    return write


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_folder_needs_nothing_but_itself(job, qrc_command, kind):
    summary = qrc_command("run", job(KINDS[kind]), "--out", "run")
    result = storage.read_record(Path("run/result.json"))
    assert "dephased" in summary
    assert result["test_nmse"] < 0.9
    shutil.rmtree("paper")
    task = qrc.make_task("delay1", 150, 0)
    model = qrc.load_model("run")
    predicted = model.predict(task.inputs)[120:]
    assert learning.nmse(task.targets[120:], predicted) == pytest.approx(result["test_nmse"])
    assert clone(model).fit(task.inputs, task.targets).reservoirs_[0].qubits == result["qubits"]
    again = json.loads(qrc_command("run", "run/resolved-job.toml", "--out", "again", "--json"))
    assert again["test_nmse"] == result["test_nmse"]
    qrc_command("refit", "run", "--out", "hybrid", "--lags", 2)
    assert "shots" in qrc_command("shots", "run") or kind == "ising"
    for _ in range(2):
        written = qrc_command("export", "run/resolved-job.toml").split()
    assert qasm3.loads(Path(written[0]).read_text()).num_parameters >= result["window"]


def test_a_users_openqasm_goes_through_the_plan_and_a_device_to_a_report(job, ibm, qrc_command):
    path = job(CIRCUIT + '[execution]\nbackend = "ibm_manila"\nshots = 200\nwindow = 2\n')
    plan = json.loads(qrc_command("plan", path, "--json"))
    assert (plan["qubits"], plan["bases"], len(ibm.jobs)) == (3, 1, 0)
    ibm.hold = True
    qrc_command("submit", path, "--out", "run", "--yes")
    shutil.rmtree("paper")
    ibm.hold = False
    assert "Test NMSE" in qrc_command("collect", "run")
    qrc_command("submit", "run", "--yes")
    assert len(ibm.jobs) == 1
    setup = experiments.Setup.load(Path("run"))
    (reservoir,) = setup.design.reservoirs
    bound = qasm3.loads(QASM).assign_parameters(reservoir.values)
    exact = qrc.expectations(qrc.CircuitReservoir(bound, "level"), setup.problem.inputs, 2)
    twins.assert_same_law(qrc.Samples.load("run/counts-0.npz"), exact)
    assert "theta takes level" in Path("run/report.html").read_text()


@pytest.mark.parametrize("kind", ["ising", "branches", "observables"])
def test_a_rehearsal_counts_every_set_and_basis(job, qrc_command, kind):
    path = job(KINDS[kind] + '[execution]\nbackend = "fake_manila"\nshots = 64\nwindow = 2\n')
    shown = qrc_command("submit", path, "--out", "run", "--yes")
    plan = storage.read_record(Path("run/plan.json"))
    expected = {"ising": (2, 1), "branches": (1, 1), "observables": (3, 3)}[kind]
    assert (plan["circuit_sets"], plan["bases"]) == expected
    assert ("in 3 bases" in shown, "show no departure" in shown) == (kind == "observables", True)


def test_an_edited_circuit_is_another_job(job, qrc_command):
    qrc_command("run", job(CIRCUIT), "--out", "run")
    Path("paper/step.qasm").write_text(QASM.replace("0.6", "0.7"))
    assert "another job" in qrc_command("run", "paper/job.toml", "--out", "run", fails=True)


def test_terms_in_another_order_are_another_job(job, qrc_command):
    text = '[reservoir]\nkind = "hamiltonian"\ninject = [0]\ntrotter_steps = 1\nhamiltonian = '
    qrc_command("run", job(text + "{ YY = 0.4, XX = 0.6, XI = 0.7 }"), "--out", "run")
    qrc_command("run", "run/resolved-job.toml", "--out", "run")
    reordered = job(text + "{ XI = 0.7, XX = 0.6, YY = 0.4 }")
    assert "another job" in qrc_command("run", reordered, "--out", "run", fails=True)


def test_files_for_t0_and_t1_keep_their_ancillas_and_matrices(job):
    circuit = QuantumCircuit(AncillaRegister(1), QuantumRegister(2))
    circuit.unitary(random_unitary(8, seed=0), range(3))
    with Path("paper/t1.qpy").open("wb") as file:
        qpy.dump(circuit, file)
    text = '[reservoir]\nkind = "rrr"\nt0 = "t1.qpy"\nt1 = "t1.qpy"\n'
    loaded = experiments.load_job(job(text)).reservoir.draw(0)
    direct = qrc.RandomReinitReservoir((circuit, circuit))
    twins.assert_exact(qrc.expectations(loaded, V[:5]), qrc.expectations(direct, V[:5]))


def test_a_matrix_gate_survives_openqasm():
    step = QuantumCircuit(2)
    step.ry(Parameter("level"), 0)
    step.unitary(random_unitary(4, seed=0), [0, 1])
    direct, loaded = (
        qrc.expectations(qrc.CircuitReservoir(one, "level"), V[:5])
        for one in (step, qasm3.loads(qasm3.dumps(step)))
    )
    twins.assert_exact(loaded, direct)


def test_a_further_observable_pays_for_its_own_basis_alone(ibm):
    reservoir = qrc.IsingReservoir.random(2, seed=0, trotter_steps=1)
    arguments = 50, "ibm_manila", 2, 7
    qrc.sample(reservoir, V[:4], *arguments)
    qrc.sample_observables(reservoir, V[:4], ["YY"], *arguments)
    qrc.sample_observables(reservoir, V[:4], ["XX", "ZZ", "YY"], *arguments)
    assert len(ibm.jobs) == 3

    for labels in (["YY"], ["XX", "YY"]):
        settings = {"backend": "ibm_manila", "shots": 50, "window": 2, "observables": labels}
        qrc.ReservoirFeatures(reservoir, **settings).fit_transform(V[:30])
    assert len(ibm.jobs) == 5


def test_a_file_as_windows_saves_it_is_the_same_circuit(job):
    clean = experiments.load_job(job(CIRCUIT))
    Path("paper/step.qasm").write_text("// Kopie\n" + QASM, encoding="utf-8-sig", newline="\r\n")
    assert experiments.load_job("paper/job.toml") == clean


@pytest.mark.parametrize(
    ("text", "qasm", "cause"),
    [
        ('[reservoir]\nkind = "circuit"', QASM, "needs a file"),
        ('[reservoir]\nfile = "step.qasm"', QASM, 'belongs to kind = "circuit"'),
        (CIRCUIT.replace("step", "gone"), QASM, "gone.qasm: No such file"),
        (
            CIRCUIT.replace('inputs = ["level"]\nsearch = 4', ""),
            QASM,
            "list one parameter for each",
        ),
        (CIRCUIT.replace("level", "levle"), QASM, "did you mean 'level'"),
        (CIRCUIT + "time = 2", QASM, "reservoir.time belongs to kind"),
        (CIRCUIT + "qubits = 5", QASM, "the reservoir has 3"),
        (CIRCUIT + "virtual_nodes = 2", QASM, "evolution time"),
        (CIRCUIT, WITHOUT_W, "without free parameters"),
        (CIRCUIT, QASM.replace("level", "x"), "may be a gate's"),
        (CIRCUIT, QASM.replace("(level)", "(sin(level))"), "as QPY"),
        (CIRCUIT, QASM.replace("rx(0.6) q[0];", "rx(0.6 q[0];"), "cannot read it.*line 9"),
        (CIRCUIT, "", "step.qasm: it is empty"),
        (CIRCUIT, 'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[1];', "'2.0'. Convert the file"),
        (CIRCUIT + '[readout]\nobservables = ["XX"]', QASM, "3 qubits"),
        ('[reservoir]\nkind = "rrr"\nt0 = "t0.qasm"', QASM, "both t0 and t1"),
        (KINDS["branches"] + "search = 5", QASM, "beside t0 and t1"),
        (KINDS["ising"] + 'domain = "paper"', QASM, "belongs to kind"),
    ],
)
def test_a_mistake_in_a_job_is_named(job, text, qasm, cause):
    Path("paper/step.qasm").write_text(qasm)
    with pytest.raises(qrc.InputError, match=cause):
        experiments.run_job(experiments.load_job(job(text)))


def test_a_refit_reads_what_the_stored_bases_show_and_nothing_else(job):
    experiments.run_job(experiments.load_job(job(KINDS["observables"])), "run")
    assert experiments.refit("run", "pairs", observables=["ZZ", "IX"]).result.features == 5
    with pytest.raises(qrc.InputError, match="none of which shows XY"):
        experiments.refit("run", "other", observables=["XY"])
    experiments.run_job(experiments.load_job(job(CIRCUIT)), "own")
    with pytest.raises(qrc.InputError, match="own outputs"):
        experiments.refit("own", "other", observables=["IIZ"])


@pytest.mark.parametrize("kind", ["circuit", "ising", "observables"])
def test_a_study_runs_and_says_why_the_papers_bound_does_not_apply(job, qrc_command, kind):
    study = '[study]\nseeds = 2\nshots = [16, "exact"]\ntest_steps = 200\n'
    said = qrc_command("study", job(KINDS[kind] + study), "--workers", 1, "--out", "study")
    why = "one reservoir's Z's" if kind == "observables" else "affine in its input"
    assert why in said
    assert why in qrc_command("bound", "paper/job.toml")
    result = storage.read_record(Path("study/result.json"))
    assert result["diagnostics"]["capacities"][-1]["short_term_memory"] > 0.5
    assert result["certificate"]["risk_bound"] > 0


def test_contraction_is_not_claimed_for_a_step_that_is_not_affine():
    with pytest.raises(qrc.InputError, match="affine"):
        bounds.contraction(qrc.IsingReservoir.random(2))


def with_free_angles():
    step, a, b = QuantumCircuit(2), Parameter("a"), Parameter("b")
    step.swap(0, 1)
    step.reset(0)
    step.ry(a * U + b, 0)
    return qrc.CircuitReservoir(step, U)


def test_a_search_finds_better_parameters_and_a_saved_model_keeps_them(tmp_path):
    free = with_free_angles()
    drawn, searched = (
        qrc.QRCRegressor(free, search=n, shots=256).fit(V[:180], Y[:180]) for n in (0, 60)
    )
    scores = [model.score(V[180:], Y[180:], history=V[:180]) for model in (drawn, searched)]
    assert scores[1] > max(scores[0], 0.9)
    searched.save(tmp_path / "model.json")
    loaded = qrc.load_model(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.predict(V), searched.predict(V))
    assert loaded.reservoirs_ == [free.bind(searched.reservoirs_[0].values)]
    assert len(set(qrc.QRCRegressor(free, search=0, copies=3).fit(V, Y).reservoirs_)) == 3


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        (
            {"reservoir": qrc.CircuitReservoir(half_reset(2), U), "search": 5},
            "search does not apply",
        ),
        ({"reservoir": with_free_angles(), "domain": "paper"}, "paper's two reservoirs"),
        ({"reservoir": qrc.IsingReservoir.random(2), "trotter_steps": 1}, "beside reservoir="),
        ({"reservoir": half_reset(2)}, "wrap it as CircuitReservoir"),
        ({"kind": "circuit"}, "takes it as reservoir="),
        ({"kind": "ising", "alpha": 0.5}, 'belongs to kind = "rrr"'),
        ({"observables": [SparsePauliOp(["XXII", "YYII"])]}, "one Pauli string"),
        ({"observables": ["XXII"], "frequencies": True}, "beside observables"),
        ({"frequencies": True, "zz": True}, "beside observables or frequencies"),
    ],
)
def test_an_estimator_names_a_parameter_that_cannot_apply(parameters, cause):
    with pytest.raises(qrc.InputError, match=cause):
        qrc.QRCRegressor(**parameters).fit(V, Y)


def test_features_are_the_observables_in_the_users_order():
    labels, reservoir = ["IXI", "ZIZ", "YII", "IIZ"], qrc.IsingReservoir.random(3, seed=1)
    settings = {"backend": "numpy", "window": 3, "input_range": (0, 1), "observables": labels}
    exact = qrc.ReservoirFeatures(reservoir, shots=None, virtual_nodes=2, **settings).fit(V)
    expected = qrc.expectations(reservoir, V, 3, fraction=[1, 0.5], observables=labels)
    twins.assert_exact(exact.transform(V), expected.reshape(len(V), -1))
    assert exact.get_feature_names_out()[[0, 3, 4]].tolist() == ["IXI", "IIZ", "IXI_1"]


@pytest.mark.parametrize("read", [{"observables": ["XI", "ZZ", "IZ", "XX"]}, {"frequencies": True}])
def test_products_of_observables_and_of_frequencies_are_unbiased(read):
    settings = {
        "readout": "polynomial",
        "window": 1,
        "input_range": (0, 1),
        "backend": "numpy",
    } | read
    reservoir, x = qrc.IsingReservoir.random(2, seed=3), np.full(40_000, 0.3)
    few, exact = (qrc.ReservoirFeatures(reservoir, shots=n, **settings).fit(V) for n in (3, None))
    np.testing.assert_allclose(few.transform(x).mean(axis=0), exact.transform(x[:1])[0], atol=0.012)


def test_an_ising_estimator_injects_each_column_and_classifies():
    x = np.random.default_rng(0).random((300, 2))
    model = qrc.QRCClassifier(kind="ising", qubits=3, search=3, backend="numpy").fit(
        x, x[:, 0] > x[:, 1]
    )
    (reservoir,) = model.reservoirs_
    assert (reservoir.inject, reservoir.trotter_steps, len(reservoir.hamiltonian.labels)) == (
        (0, 1),
        None,
        6,
    )
    assert model.score(x, x[:, 0] > x[:, 1]) > 0.8
    with pytest.raises(qrc.InputError, match="raise qubits"):
        qrc.QRCRegressor(kind="ising", qubits=3).fit(np.hstack([x, x]), x[:, 0])


def test_many_trotter_steps_are_the_fewest_that_are_enough():
    ising = qrc.IsingReservoir.random(3, seed=0, time=8)
    steps, exact = qrc.choose_trotter_steps(ising, V[:20]), qrc.expectations(ising, V[:20])
    fewer, chosen = (
        np.abs(qrc.expectations(ising.with_trotter_steps(count), V[:20]) - exact).max()
        for count in (steps - 1, steps)
    )
    assert steps > 32
    assert chosen <= 0.01 < fewer


def test_binary_capacities_of_registers_that_are_known_on_paper():
    shift, sums = QuantumCircuit(3), QuantumCircuit(3)
    for step in (shift, sums):
        step.swap(1, 2)
        step.swap(0, 1)
        step.reset(0)
        step.ry(np.pi * U, 0)
    (held,) = learning.capacities(qrc.CircuitReservoir(shift, U), [None], degree=1)
    assert (held.short_term_memory, held.parity) == pytest.approx((3, 1), abs=0.01)
    sums.cx(0, 1)  # qubit 1 then holds the parity of the last two bits, and qubit 2 of older ones
    (mixed,) = learning.capacities(qrc.CircuitReservoir(sums, U), [None], degree=1)
    assert mixed.parity_by_delay[:3] == pytest.approx([1, 1, 0], abs=0.01)
    assert mixed.short_term_memory == pytest.approx(1, abs=0.01)


def test_virtual_nodes_raise_an_ising_models_capacities():
    ising = qrc.IsingReservoir.random(3, seed=0, time=4)
    (one,), (five,) = (
        learning.capacities(ising, [None], degree=1, virtual_nodes=n) for n in (1, 5)
    )
    assert one.short_term_memory <= 3 < five.short_term_memory
    assert five.parity > one.parity


@pytest.mark.parametrize(
    ("decibels", "published"), [(10, 0.0282), (15, 0.0061), (20, 0.0021), (25, 0.0011)]
)
def test_the_model_of_hu_et_al_has_their_error_rates(decibels, published):
    rng = np.random.RandomState(17462)
    h, g, couplings = 2 * (1 + rng.randn(6)), 0.5 * (1 + rng.randn(6)), rng.rand(6, 6)
    pairs = [("ZZ", [i, j], couplings[i, j]) for j in range(6) for i in range(j)]
    fixed = SparsePauliOp.from_sparse_list([("X", [i], h[i]) for i in range(6)] + pairs, 6)
    drive = SparsePauliOp.from_sparse_list([("Z", [i], g[i]) for i in range(6)], 6)
    reservoir = qrc.HamiltonianReservoir(fixed, drives=[drive], measure=[2, 3, 4, 5])

    # As in the authors' notebook: circular messages of 100 symbols, each after a lull.
    sent = rng.choice([-3, -1, 1, 3], (400, 100))
    echoes = [1, 0.18, -0.1, 0.091, -0.05, 0.04, 0.03, 0.01]
    f = sum(echo * np.roll(sent, lag, axis=1) for lag, echo in enumerate(echoes))
    u = f + 0.06 * f**2 - 0.01 * f**3 + rng.normal(0, 10 ** (-decibels / 20), f.shape)
    laws = qrc.probabilities(reservoir, np.pad(u, [(0, 0), (50, 0)]).ravel())
    features, sent = laws.reshape(400, 150, 16)[:, 50:].reshape(-1, 16), sent.ravel()
    readout = LogisticRegression(alpha=1e-6, solver="newton-cholesky", tol=1e-10)
    readout.fit(features[:10_000], sent[:10_000])
    error = 1 - readout.score(features[10_000:], sent[10_000:])
    assert error == pytest.approx(published, abs=3 * np.sqrt(published / 10_000))

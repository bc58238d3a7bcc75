"""Estimated QPU time and gate counts on FakeBoston."""

from itertools import combinations
from pathlib import Path

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import PauliEvolutionGate, XXPlusYYGate
from qiskit.quantum_info import Operator, SparsePauliOp
from qiskit.synthesis import SuzukiTrotter
from qiskit_ibm_runtime.fake_provider import FakeBoston

import qrc_qiskit as qrc
from qrc_qiskit import experiments
from qrc_qiskit.sampling import Options, Sampler

from .measure import check_agreement, heading, row

DEMO = Path(__file__).parents[1] / "jobs" / "narma2.toml"


def qpu_time():
    heading(
        "The demo job on FakeBoston, estimated",
        "Reservoir",
        "Tiles",
        "CZ per step",
        "Jobs",
        "QPU seconds",
        "Untiled",
        "Ratio",
        "By IBM's formula",
        "Untiled",
        "Ratio",
        "Predicted NMSE",
    )
    for kind in ("ptr", "rrr"):
        job = experiments.load_job(DEMO).overridden("fake_boston").changed(reservoir={"kind": kind})
        tiled, untiled = (
            experiments.make_plan(experiments.Setup.choose(job.changed(execution={"tiles": tiles})))
            for tiles in (None, 1)
        )
        cells = []
        for name in ("qpu_seconds", "formula_seconds"):
            cells += [tiled[name], untiled[name], tiled[name] / untiled[name]]
        row(
            kind.upper(),
            *(tiled[name] for name in ("tiles", "cz_per_step", "jobs")),
            *cells,
            tiled["predicted_nmse"],
        )


def pauli_evolution(ptr, fake):
    """Qiskit's second-order step at level 3: its median CZ count and depth, and its map."""
    width = ptr.qubits + 1
    pairs = list(combinations(range(width), 2))
    terms = [(word, pair, ptr.couplings[pair]) for pair in pairs for word in ("XX", "YY")]
    circuit, twin = QuantumCircuit(width), QuantumCircuit(width)
    hamiltonian = SparsePauliOp.from_sparse_list(terms, width)
    circuit.append(PauliEvolutionGate(hamiltonian, 1.0, synthesis=SuzukiTrotter(2)), range(width))
    gates = [(*pair, ptr.couplings[pair] / 2) for pair in pairs + pairs[::-1]]
    for first, second, angle in gates:
        twin.append(XXPlusYYGate(4 * angle), [first, second])
    check_agreement(Operator(twin).data, Operator(circuit.decompose()).data)
    compiled = [transpile(circuit, fake, optimization_level=3, seed_transpiler=s) for s in range(5)]
    costs = [(one.count_ops()["cz"], one.depth(lambda step: step.name == "cz")) for one in compiled]
    return np.median(costs, axis=0).astype(int), qrc.PartialTraceReservoir(
        ptr.couplings, gates=gates
    )


def gate_counts():
    heading(
        "One all-to-all step: CZ count / CZ depth / largest Z error",
        *(
            "n",
            "Couplings within",
            "PauliEvolutionGate",
            "Swap network",
            "Count ratio",
            "Depth ratio",
        ),
        *("Fitted network", "Count ratio", "Depth ratio"),
    )
    fake, v = FakeBoston(), np.random.default_rng(1).random(1000)  # not the fit's inputs
    for qubits in range(4, 9):
        for scale in (0.5, 1.0):
            ptr = qrc.PartialTraceReservoir.random(qubits, seed=qubits, scale=scale)
            exact, (theirs, twin) = qrc.expectations(ptr, v), pauli_evolution(ptr, fake)
            limit = np.abs(qrc.expectations(twin, v) - exact).max()
            cells = [f"{theirs[0]} / {theirs[1]} / {limit:.3f}"]
            # The margin covers the change of inputs between the fit's own check and this one.
            for ours in (ptr.with_trotter_steps(1), qrc.fit_gates(ptr, 0.9 * limit)):
                count, depth = (
                    Sampler(ours, "fake_boston", Options(tiles=1)).tiles[0].step_cost.values()
                )
                error = np.abs(qrc.expectations(ours, v) - exact).max()
                cells += [
                    f"{count} / {depth} / {error:.3f}",
                    f"{count / theirs[0]:.2f}",
                    f"{depth / theirs[1]:.2f}",
                ]
            row(qubits, scale, *cells)

"""Exact Z's against Aer, Qulacs and a dense loop."""

from functools import partial

import qrc_qiskit as qrc

from . import peers
from .measure import check_agreement, heading, row, timed, timed_with_memory, uniform

# Qubits: (our steps, the peers' steps). Their cost per step does not depend on the length.
LENGTHS = {
    2: (200_000, 1000),
    3: (200_000, 1000),
    4: (200_000, 500),
    5: (100_000, 200),
    6: (50_000, 60),
    7: (30_000, 20),
    8: (8000, 8),
    9: (2000, 3),
    10: (1000, 2),
}


def reservoir_of(kind, qubits, topology, seed=0):
    ptr = qrc.PartialTraceReservoir.random(qubits, topology, seed, trotter_steps=1, trotter_order=1)
    return ptr if kind == "ptr" else qrc.RandomReinitReservoir(ptr, alpha=0.2)


def fastest(variants, inputs, expected):
    """Microseconds per step of the best way to write one peer."""
    times = []
    for run in variants:
        seconds, z = timed(partial(run, inputs), budget=0.5)
        check_agreement(expected[: len(inputs)], z)
        times.append(seconds / len(inputs) * 1e6)
    return min(times)


def long_series(threads):
    for topology in ("all_to_all", "line"):
        heading(
            f"Exact Z's, {topology}, microseconds per step",
            *("Reservoir", "n", "Steps", "Ours", "Aer", "Qulacs", "Dense loop"),
            *("x best of Aer, Qulacs", "x dense", "Our peak MB"),
        )
        for qubits, (length, short) in LENGTHS.items():
            for kind in ("ptr", "rrr"):
                reservoir, v = reservoir_of(kind, qubits, topology), uniform(length)
                call = partial(qrc.expectations, reservoir, v)
                seconds, memory, z = timed_with_memory(call)
                ours = seconds / length * 1e6
                fusions = (False, True) if qubits <= 4 else (False,)
                blocks = {2, 3, 4, qubits + 1} if qubits <= 5 else {2, 3, 4}
                aer = fastest([peers.aer(reservoir, threads, f) for f in fusions], v[:short], z)
                qulacs = fastest([peers.qulacs(reservoir, b) for b in blocks], v[:short], z)
                dense = fastest([peers.dense_loop(reservoir)], v[:short], z)
                ratios = min(aer, qulacs) / ours, dense / ours
                row(kind.upper(), qubits, length, ours, aer, qulacs, dense, *ratios, memory)


def short_work():
    heading(
        "Short work, milliseconds, set-up included", "Work", "n", "Ours", "Dense loop", "x dense"
    )
    works = {"100 steps": (1, 100, None), "300 steps, window 8": (1, 300, 8)}
    works["30 reservoirs, 300 steps"] = (30, 300, None)
    for name, (count, length, window) in works.items():
        for qubits in (1, 2, 3, 4, 5, 6):
            v = uniform(length)

            def each(simulate, count=count, qubits=qubits):
                return [
                    simulate(reservoir_of("ptr", qubits, "all_to_all", s)) for s in range(count)
                ]

            ours, z = timed(partial(each, partial(qrc.expectations, v=v, window=window)), 0.3)
            loop = partial(each, lambda one, v=v, w=window: peers.dense_loop(one, w)(v))
            dense, expected = timed(loop, 0.3)
            check_agreement(z[-1], expected[-1])
            row(name, qubits, ours * 1e3, dense * 1e3, dense / ours)


def size():
    heading("Size", "Work", "Seconds", "Peak MB")
    chain = qrc.PartialTraceReservoir.random(155, "chain", seed=0)
    four, twelve = (reservoir_of("ptr", qubits, "all_to_all") for qubits in (4, 12))
    works = {
        "n = 4, 100,000 steps": partial(qrc.expectations, four, uniform(100_000)),
        "n = 4, 1,000,000 steps": partial(qrc.expectations, four, uniform(1_000_000)),
        "n = 12, 5 steps": partial(qrc.expectations, twelve, uniform(5)),
        "Chain of 155, Z's, 10,000 steps": partial(qrc.expectations, chain, uniform(10_000)),
        "Chain of 155, ZZ's, 10,000 steps": partial(qrc.correlations, chain, uniform(10_000)),
        "Chain of 155, 1024 shots, 100 steps, window 20": partial(
            qrc.sample, chain, uniform(100), backend="numpy", window=20, seed=0
        ),
    }
    for name, call in works.items():
        row(name, *timed_with_memory(call)[:2])

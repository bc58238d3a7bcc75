"""The shot planner far past its pilot's shots: its misses, and how often its ranges hold."""

import numpy as np

import qrc_qiskit as qrc
from qrc_qiskit import experiments, learning
from qrc_qiskit.sampling import Sampler

from .measure import heading, row

COUNTS = (16_384, 1_000_000)
STEPS, FRESH, WINDOW = 2400, 100_000, 8


def reservoirs():
    yield "The manual's", qrc.PartialTraceReservoir.random(4, "line", seed=3, trotter_steps=1)
    searched = experiments.Setup.choose(experiments.Job.parse({"data": {"task": "narma2"}}))
    yield "Searched", searched.design.reservoirs[0]


def expected_errors(sampler, counts):
    """The mean error on a long fresh series, of readouts that are fitted to ten short ones."""
    task, rng = qrc.make_task("narma2", 10 * STEPS + FRESH, seed=1000), np.random.default_rng(0)
    laws, readout = sampler.laws(2 * task.inputs, WINDOW), learning.ReadoutSettings()
    targets, fitter = task.targets[:, None], learning.Fitter(readout)
    for shots in counts:
        features = learning.quantum_features([laws.draw(shots, rng)], readout)
        parts = np.arange(10 * STEPS).reshape(10, -1)[:, WINDOW:]
        fits = (fitter.fit(features, targets, *np.split(part, [STEPS * 3 // 4])) for part in parts)
        yield np.mean([learning.nmse(targets[-FRESH:], fit(features[-FRESH:])) for fit in fits])


def planner_ranges(pilots=40):
    heading(
        f"The planner at high shot counts, on NARMA2 at degree 2, over {pilots} pilots",
        *("Reservoir", "Pilot shots", "Exact Z's", "Shots", "Measured", "Median estimate"),
        *("Median miss", "Median range", "Range holds", "Quoted", "Worst quoted miss"),
    )
    for name, reservoir in reservoirs():
        sampler = Sampler(reservoir, "numpy")
        truths = list(expected_errors(sampler, COUNTS))
        for shots, is_exact in ((32, False), (256, False), (1024, False), (256, True)):
            planners = []
            for seed in range(pilots):
                task, rows = qrc.make_task("narma2", STEPS, seed), np.arange(WINDOW, STEPS)
                pilot = sampler.sample(2 * task.inputs, shots, WINDOW, seed, rows)
                exact = sampler.exact(2 * task.inputs, WINDOW, rows) if is_exact else False
                planners.append(qrc.ShotPlanner(pilot, task.targets[rows], exact=exact))
            for count, truth in zip(COUNTS, truths, strict=True):
                found = [planner.predict_range(count) for planner in planners]
                nmse, low, high = np.array([[one.nmse, one.low, one.high] for one in found]).T
                misses, quoted = np.abs(nmse / truth - 1), [one.is_resolved for one in found]
                row(
                    *(name, shots, "yes" if is_exact else "no", f"{count:,}", truth),
                    *(np.median(nmse), f"{np.median(misses):.0%}"),
                    f"{np.median(low):.2g} to {np.median(high):.2g}",
                    *(f"{np.mean((low <= truth) & (truth <= high)):.0%}", f"{np.mean(quoted):.0%}"),
                    f"{misses[quoted].max():.0%}" if any(quoted) else "",
                )

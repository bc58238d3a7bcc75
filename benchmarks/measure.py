"""Timing, peak memory and tables."""

import time
import tracemalloc

import numpy as np


def uniform(count):
    return np.random.default_rng(0).random(count)


def timed(call, budget=1.0):
    """The best time of as many calls as fit in ``budget`` seconds, and the last result."""
    best, spent = np.inf, 0.0
    while spent < budget:
        started = time.perf_counter()
        result = call()
        elapsed = time.perf_counter() - started
        best, spent = min(best, elapsed), spent + elapsed
    return best, result


def peak_megabytes(call):
    """The most memory that NumPy and Python held during the call."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def timed_with_memory(call):
    """Seconds, peak megabytes and the result. Tracing slows a call, so it gets one of its own."""
    seconds, result = timed(call)
    return seconds, peak_megabytes(call), result


def check_agreement(ours, theirs, tolerance=1e-10):
    gap = np.abs(ours - theirs).max()
    if not gap <= tolerance:
        raise SystemExit(f"the answers differ by {gap:.2g}")


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    def show(cell):
        if not isinstance(cell, float):
            return str(cell)
        return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"

    print("| " + " | ".join(map(show, cells)) + " |", flush=True)

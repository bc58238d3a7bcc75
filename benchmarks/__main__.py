"""Print the tables of docs/performance.md and docs/results.md."""

import argparse
import os

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("tables", nargs="*", help="which tables; all by default")
parser.add_argument("--threads", type=int, default=1, help="for us and for the peers alike")
parser.add_argument("--series", help="a folder with the public files of docs/results.md")
arguments = parser.parse_args()
# The numerical libraries read these once, as they load.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "QULACS_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ[name] = str(arguments.threads)


def main():
    from . import (
        certificates,
        classifier,
        devices,
        durations,
        exact,
        forecasts,
        general,
        interfaces,
        planner_ranges,
        published,
        scores,
        shots,
    )

    tables = {
        "long": lambda: exact.long_series(arguments.threads),
        "short": exact.short_work,
        "size": exact.size,
        "shots": lambda: shots.against_the_sampler(arguments.threads),
        "circuits": lambda: general.circuits(arguments.threads),
        "ising": lambda: general.ising(arguments.threads),
        "circuit_shots": lambda: general.circuit_shots(arguments.threads),
        "qpu": devices.qpu_time,
        "gates": devices.gate_counts,
        "demo": scores.demo,
        "tasks": scores.tasks,
        "classifier": classifier.symbol_errors,
        "published": published.hu_errors,
        "planner": scores.planner,
        "ranges": planner_ranges.planner_ranges,
        "tightness": certificates.tightness,
        "certificate": certificates.repetition,
        "series_certificates": lambda: certificates.real_series(arguments.series),
        "series": lambda: scores.real_series(arguments.series),
        "horizons": lambda: forecasts.horizons(arguments.series),
        "intervals": forecasts.intervals,
        "durations": durations.durations,
        "interfaces": interfaces.timings,
    }
    if unknown := set(arguments.tables) - set(tables):
        parser.error(f"unknown tables {sorted(unknown)}; choose from {', '.join(tables)}")
    for table in arguments.tables or tables:
        tables[table]()


main()

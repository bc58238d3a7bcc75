"""The command that plans shots from a pilot run."""

from typing import Annotated, Any

from typer import Option

from .. import experiments, learning
from ..errors import InputError
from .common import Folder, Json, show

_SHOT_COUNTS = (16, 64, 256, 1024, 4096, 16384)
_FAR_APART = 2.5


def _measured_lines(measured: dict[str, Any], planner: learning.ShotPlanner) -> list[str]:
    if not measured:
        return []
    taken = f"at {measured['shots']:,} shots" if measured["shots"] else "as it is deployed"
    scores = f"{measured['test_nmse']:.3g} {taken}"
    if measured["rung"]:
        scores += (
            f", and {measured['rung_test_nmse']:.3g} without shot noise (the ladder's rung "
            f'"{measured["rung"]}")'
        )
    verdict = "One test part's score scatters around the expectation, by more than the ranges show."
    expected = planner.predict_range(measured["shots"])
    if not expected.low / _FAR_APART <= measured["test_nmse"] <= _FAR_APART * expected.high:
        verdict = (
            "That is far from the expectation: the test part behaves unlike the steps before it, "
            "so do not rely on these predictions."
        )
    return [f"Measured on this run's {measured['test_steps']:,} test steps: {scores}.", verdict]


def shots(
    folder: Folder,
    nmse: Annotated[float | None, Option(help="Find the shots for this error.")] = None,
    risk: Annotated[
        float | None, Option(help="Find the shots that guarantee this mean absolute error.")
    ] = None,
    qpu_seconds: Annotated[
        float | None, Option(help="Divide this time between steps and shots.")
    ] = None,
    seconds_per_shot: Annotated[
        float | None, Option(help="From qrc plan --json; the run's own by default.")
    ] = None,
    json: Json = False,
) -> None:
    """Predict the error against shots, with a finished run as the pilot."""
    if seconds_per_shot is not None and qpu_seconds is None:
        raise InputError("--seconds-per-shot belongs to --qpu-seconds, the time that it prices")
    planner, measured = experiments.planner_of(folder), experiments.measured_scores(folder)
    curve = {count: planner.predict_range(count) for count in _SHOT_COUNTS}
    limit = planner.predict_range(None)
    result: dict[str, Any] = {
        "predicted_nmse": {count: found.nmse for count, found in curve.items()},
        "predicted_range": {count: [found.low, found.high] for count, found in curve.items()},
        "without_shot_noise": limit,
        "measured": measured,
    }
    lines = [
        f"The reservoir's expected NMSE on fresh data after {planner.steps:,} training steps, "
        "estimated from those steps, over the variance of the run's test targets:",
        *(f"  {count:>6,} shots  {found}" for count, found in curve.items()),
        f"  no shot noise {limit}",
        *_measured_lines(measured, planner),
    ]
    if nmse is not None:
        needed = planner.shots_range(nmse)
        if needed.fewest is None:
            raise InputError(" ".join([str(needed), *_measured_lines(measured, planner)]))
        result |= {"shots": needed.shots, "shots_range": [needed.fewest, needed.most]}
        lines.append(str(needed))
    if risk is not None:
        result["guarantee"] = experiments.shots_for_risk(folder, risk)
        lines.append(str(result["guarantee"]))
    if qpu_seconds is not None:
        prices: dict[str, Any] = {"seconds_per_shot": seconds_per_shot}
        if seconds_per_shot is None:
            prices = experiments.prices_of(folder)
        result["allocation"] = best = planner.allocate(qpu_seconds, **prices)
        result |= prices
        lines.append(
            f"At {prices['seconds_per_shot'] * 1e6:.3g} us a shot, spend {qpu_seconds:g} s on "
            f"{best.steps:,} training steps of {best.shots:,} shots, for an expected NMSE that "
            f"is {best.prediction}."
        )
        if "job_seconds" in prices:
            lines.append(
                f"That includes {prices['job_seconds']:.1f} s to start the jobs, and "
                f"{prices['seconds_per_step'] * 1e3:.2g} ms to load each step."
            )
        elif seconds_per_shot is None:
            lines.append("That is the price without tiles; a run on a fake gives a device's own.")
    show(result, lines, json)

"""The command that plans shots from a pilot run."""

from typing import Annotated, Any

from typer import Option

from .. import experiments
from ..errors import InputError
from .common import Folder, Json, show


def shots(
    folder: Folder,
    nmse: Annotated[float | None, Option(help="Find the shots for this error.")] = None,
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
    planner = experiments.planner_of(folder)
    curve = {count: planner.predict(count) for count in (16, 64, 256, 1024, 4096, 16384)}
    result: dict[str, Any] = {"predicted_nmse": curve}
    lines = [f"The reservoir's estimated test NMSE, after {planner.steps:,} training steps:"]
    lines += [f"  {count:>6,} shots  {error:.4g}" for count, error in curve.items()]
    if nmse is not None:
        result["shots"] = planner.shots_for(nmse)
        lines.append(f"An NMSE of {nmse:g} needs about {result['shots']:,} shots.")
    if qpu_seconds is not None:
        prices: dict[str, Any] = {"seconds_per_shot": seconds_per_shot}
        if seconds_per_shot is None:
            prices = experiments.prices_of(folder)
        result["allocation"] = best = planner.allocate(qpu_seconds, **prices)
        result |= prices
        lines.append(
            f"At {prices['seconds_per_shot'] * 1e6:.3g} us a shot, spend {qpu_seconds:g} s on "
            f"{best.steps:,} training steps of {best.shots:,} shots, for an NMSE of about "
            f"{best.nmse:.3g}."
        )
        if "job_seconds" in prices:
            lines.append(
                f"That includes {prices['job_seconds']:.1f} s to start the jobs, and "
                f"{prices['seconds_per_step'] * 1e3:.2g} ms to load each step."
            )
        elif seconds_per_shot is None:
            lines.append("That is the price without tiles; a run on a fake gives a device's own.")
    show(result, lines, json)

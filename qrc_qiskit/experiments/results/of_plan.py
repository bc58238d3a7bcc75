"""What a job would cost on a device, in figures and in words."""

import math
from typing import Any

from ...storage import Record


class Plan(Record):
    """The main fields of ``plan.json``. ``docs/formats.md`` explains them, and the other keys."""

    backend: str
    tiles: int
    jobs: int
    circuit_sets: int
    bases: int = 1
    circuit_seconds: float
    qpu_seconds: float
    calibrated_by_jobs: int
    seconds_per_shot: float
    rep_delay: float
    shorter_rep_delays: list[dict[str, float]]
    predicted_nmse: float | None


def quote_lines(quote: dict[str, Any]) -> list[str]:
    """What is about to be spent, who pays, and what is left; from a plan or ``Quote.to_dict``."""
    lines = [
        f"  to send     {quote['jobs_to_send']:,} job(s) of {quote['seconds_to_send']:,.1f} s in "
        f"all, for which {quote['needed_seconds']:,} s must be left"
    ]
    if quote["instance"] is not None:
        paid, left = ", which is paid" * quote["instance_is_paid"], quote["instance_seconds"]
        allowance = "it reports no limit" if left is None else f"it has {left:,.0f} s left"
        lines.append(
            f"  instance    {quote['instance']}, on the {quote['instance_plan']} plan{paid}; "
            f"{allowance}"
        )
    lines.append(
        f"  budget      {quote['budget']:g} s in 28 days, of which {quote['spent_seconds']:.1f} s "
        f"is spent and {quote['reserved_seconds']:.0f} s reserved"
    )
    if excess := quote["excess_seconds"]:
        left = quote["instance_seconds"]
        binds = left is not None and math.isclose(left + excess, quote["needed_seconds"])
        limit = "the instance's allowance" if binds else "the budget"
        lines.append(f"  EXCESS      {excess:,.1f} s over {limit}, so this cannot be sent")
    return lines


def plan_lines(plan: dict[str, Any]) -> list[str]:
    """A plan."""
    plan = Plan.of(plan)
    template = """\
Plan for {backend}, in estimates:
  qubits      {tiles} tile(s) of {qubits}
  one step    {cz_per_step} CZ at CZ depth {cz_depth_per_step}, per tile
  circuits    window {window}, depth {depth:,}, {microseconds:.0f} us; {sets}
  shots       {steps:,} steps x {shots:,}, in {executions:,} executions and {jobs} job(s)
  QPU time    {qpu_seconds:,.1f} s{basis}; IBM's formula alone gives {formula_seconds:,.1f} s
  left out    {not_included}
  rep_delay   {delay:g} us{savings}
  test NMSE   {predicted} under the calibration's noise ({prediction_basis})"""
    evidence, predicted = plan.calibrated_by_jobs, plan.predicted_nmse
    savings = " and ".join(
        f"{1e6 * one['rep_delay']:g} us would save {plan.qpu_seconds - one['qpu_seconds']:,.1f} s"
        for one in plan.shorter_rep_delays
    )
    words = {
        "microseconds": 1e6 * plan.circuit_seconds,
        "sets": f"{plan.circuit_sets} set(s)" + f" in {plan.bases} bases" * (plan.bases > 1),
        "basis": f", calibrated by {evidence} billed job(s)" * bool(evidence),
        "delay": 1e6 * plan.rep_delay,
        "savings": savings and f"; {savings}, at an unknown cost in accuracy",
        "predicted": "none" if predicted is None else f"{predicted:.3g}",
    }
    return [*template.format(**plan, **words).split("\n"), *quote_lines(plan)]

"""Studies, plans and bounds in words, for the terminal and for the reports."""

import math
from typing import Any

from .verdicts import baseline_list, is_finite, shots_in_words


def own_rows(result: dict[str, Any]) -> list[dict[str, Any]]:
    """A study's rows for the job's own qubits, degree and backend, which come first."""
    first = result["rows"][0]
    return [
        row
        for row in result["rows"]
        if all(row[k] == first[k] for k in ("qubits", "degree", "backend"))
    ]


def _with_margin(row: dict[str, Any], name: str) -> str:
    margin = row[f"{name}_ci"]
    return f"{row[name]:.3g}" + (f" +- {margin:.2g}" if is_finite(margin) else "")


def study_findings(result: dict[str, Any]) -> list[str]:
    """A study's result."""
    rows = own_rows(result)
    longest = [row for row in rows if row["train_steps"] == rows[-1]["train_steps"]]
    own = [row for row in rows if row["shots"] == result["shots"]]
    listed = ", ".join(
        f"{_with_margin(row, 'test_nmse')} at {shots_in_words(row['shots'])}"
        for row in {id(r): r for r in (longest[0], own[-1], longest[-1])}.values()
    )
    lines = [
        f"With {own[-1]['train_steps']:,} training steps and {result['seeds']} seeds, the "
        f"test NMSE is {listed}."
        + " The margins are 95% intervals over seeds."
        * (result["seeds"] > 1)
    ]
    misses = [
        abs(row["predicted_nmse"] / row["test_nmse"] - 1)
        for row in longest
        if row["shots"] and row["predicted_nmse"] > 0
    ]
    if misses:
        lines.append(
            f"Pilots of {shots_in_words(result['shots'])} predicted the finite-shot "
            f"errors to within {max(misses):.0%}."
        )
    lines.append(
        f"At {shots_in_words(result['shots'])}, true risk less training risk "
        f"({result['loss']} loss) is "
        + " and ".join(
            f"{_with_margin(row, 'gap')} at {row['train_steps']:,} steps"
            for row in own[:: max(1, len(own) - 1)]
        )
        + "."
    )
    summary, certificate = result["bounds"]["summary"], result["certificate"]
    lines.append(f"The ideal bound on that gap is {summary['ideal']}.")
    if summary["with_shots"] != summary["ideal"]:
        lines.append(f"With shots, window and Trotter error it is {summary['with_shots']}.")
    if certificate["risk_bound"] is None:
        lines.append(
            "No held-out certificate is issued: it needs i.i.d. inputs and a target "
            "whose memory is known to fade."
        )
    else:
        below = "below" if certificate["risk_bound"] < certificate["constant_risk"] else "not below"
        lines.append(
            f"Fresh data certify a risk of at most {certificate['risk_bound']:.3g} with "
            "probability "
            f"{1 - certificate['delta']:.0%}, {below} the best constant's "
            f"{certificate['constant_risk']:.3g}."
        )
    lines.append(
        f"Baselines, on the job's own test part: {baseline_list(result['baselines'])}. They are "
        "not ranked here; qrc run compares them with the reservoir step by step."
    )
    return lines + result["notes"]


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
    template = """\
Plan for {backend}, in estimates:
  qubits      {tiles} tile(s) of {qubits}
  one step    {cz_per_step} CZ at CZ depth {cz_depth_per_step}, per tile
  circuits    window {window}, depth {depth:,}, {microseconds:.0f} us; {circuit_sets} set(s)
  shots       {steps:,} steps x {shots:,}, in {executions:,} executions and {jobs} job(s)
  QPU time    {qpu_seconds:,.1f} s{basis}; IBM's formula alone gives {formula_seconds:,.1f} s
  left out    {not_included}
  rep_delay   {delay:g} us{savings}
  test NMSE   {predicted} under the calibration's noise ({prediction_basis})"""
    evidence, predicted = plan["calibrated_by_jobs"], plan["predicted_nmse"]
    savings = " and ".join(
        f"{1e6 * one['rep_delay']:g} us would save "
        f"{plan['qpu_seconds'] - one['qpu_seconds']:,.1f} s"
        for one in plan["shorter_rep_delays"]
    )
    words = {
        "microseconds": 1e6 * plan["circuit_seconds"],
        "basis": f", calibrated by {evidence} billed job(s)" * bool(evidence),
        "delay": 1e6 * plan["rep_delay"],
        "savings": savings and f"; {savings}, at an unknown cost in accuracy",
        "predicted": "none" if predicted is None else f"{predicted:.3g}",
    }
    return [*template.format(**plan, **words).split("\n"), *quote_lines(plan)]


def bound_lines(result: dict[str, Any]) -> list[str]:
    """A job's bounds, term by term."""
    lines = [
        f"Bounds on |risk - training risk| for the {result['loss']} loss and "
        f"{result['train_steps']:,} "
        f"steps, with probability {1 - result['delta']:.0%} ({result['form']} form):"
    ]
    for key, title in (("ideal", "Ideal"), ("with_shots", "With shots, window and Trotter error")):
        lines.append(f"{title}: {result['summary'][key]}")
        lines += [
            f"  {name:<18} {term:.4g}" for name, term in result["details"][key]["terms"].items()
        ]
    lines.append("Hypotheses:")
    lines += [
        f"  {one.status:<9} {one.statement}"
        for one in result["details"]["with_shots"]["hypotheses"]
    ]
    if result["as_printed"] is not None:
        lines.append(
            f"Appendix L as printed gives {result['as_printed']:.3g}; it rests on errors, "
            "and is no bound."
        )
    if "steps_needed" in result:
        lines.append(f"An ideal gap of {result['gap']:g} needs {result['steps_needed']:.3g} steps.")
    return lines

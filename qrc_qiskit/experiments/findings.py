"""Results in words, for the terminal and for the reports."""

import math
from typing import Any

BASELINE_NAMES = {
    "persistence": "persistence",
    "linear": "linear model on lags",
    "polynomial": "polynomial on lags",
    "esn": "echo state network",
}
_TRANSFORMS = {
    "level": "The reservoir reads the series, and predicts its next value.",
    "change": "The reservoir reads the series, and predicts its next change.",
    "difference": "The reservoir reads the series' changes, and predicts the next.",
    "growth": "The reservoir reads the series' growth rates, and predicts the next.",
}


def shots_in_words(shots: float | None) -> str:
    """Such as ``1,024 shots``."""
    return "infinitely many shots" if shots in (None, math.inf) else f"{shots:,.0f} shots"


def _against_baselines(result: dict[str, Any]) -> str:
    baselines = result["baselines"]
    listed = ", ".join(f"{BASELINE_NAMES[name]} {score:.3g}" for name, score in baselines.items())
    best = min(baselines, key=baselines.get)
    verdict = "The reservoir beats them all."
    if baselines[best] <= result["test_nmse"]:
        verdict = f"A classical model does as well or better: {BASELINE_NAMES[best]}."
    useless = " The reservoir does no better than the test part's mean." * (
        result["test_nmse"] >= 1
    )
    return f"Baselines: {listed}. {verdict}{useless}"


def _departure_lines(result: dict[str, Any]) -> list[str]:
    """How far a device lies from its simulation, if it could be simulated with noise."""
    rungs = {row["rung"]: row for row in result["error_budget"]}
    if not {"device", "device noise"} <= rungs.keys():
        return []
    device, shots = rungs["device"], rungs["finite shots"]
    verdict = f"depart from it by {device['z_rms_change']:.2g} RMS besides"
    if device["z_rms_change"] <= device["z_rms_resolution"]:
        verdict = f"show no departure besides, down to {device['z_rms_resolution']:.2g} RMS"
    return [
        f"The calibration's simulation scores {shots['test_nmse']:.3g} at equal shots, whose noise "
        f"is {shots['z_rms_change']:.2g} RMS in Z. The measured Z's {verdict}."
    ]


def run_findings(result: dict[str, Any]) -> list[str]:
    """A run's result."""
    lines = [
        f"Test NMSE {result['test_nmse']:.4g}, from {shots_in_words(result['shots'])} per step on "
        f"{result['backend']} ({result['qubits']} qubits, window {result['window']}, warm-up "
        f"{result['warmup']}, engine {result['engine']}).",
        _against_baselines(result),
    ]
    controls = result["controls"]
    if result["training_shots"] != result["shots"]:
        lines.append(f"The readout was trained from {shots_in_words(result['training_shots'])}.")
    if "dephased" in controls:
        dephased, coherent = controls["dephased"], controls.get("coherent", result["test_nmse"])
        verdict = " Coherence between steps adds nothing here." * (dephased <= 1.05 * coherent)
        lines.append(
            f"Without device noise and at equal shots, the reservoir scores {coherent:.3g}, and "
            f"{dephased:.3g} if it is dephased after each step.{verdict}"
        )
    rungs = [row["rung"] for row in result["error_budget"]]
    if "deploy shots, simulated" in rungs:
        lines.append(
            "The test NMSE is simulated from the calibration; only training used the jobs."
        )
    if "device" in rungs and result["engine"] != "device":
        lines.append("This is a rehearsal: the device's shots were simulated too.")
    lines += _departure_lines(result)
    if result["linear_in_inputs"]:
        lines.append("A chain's Z's are linear in its inputs; any non-linearity is the readout's.")
    if "lags_only" in controls:
        change = result["test_nmse"] / max(controls["lags_only"], 1e-300) - 1
        lines.append(
            f"The lagged inputs alone score {controls['lags_only']:.3g}; adding the "
            "quantum features "
            f"changes the error by {change:+.0%}."
        )
    if result.get("transform", "level") != "level":
        lines.append(_TRANSFORMS[result["transform"]])
    if result.get("trust", 1) < 0.9:
        lines.append(
            f"Its gain over persistence before the test part was in doubt, so the forecast is "
            f"{1 - result['trust']:.0%} persistence. The reservoir alone scores "
            f"{result['unshrunk_test_nmse']:.3g}."
        )
    if result["clipped_inputs"] or "transform" in result:
        lines.append(
            f"{result['clipped_inputs']:,} input(s) lay outside the fitted range and were clipped."
        )
    if loop := result.get("closed_loop"):
        scored = [
            (step, error, held)
            for step, (error, held) in enumerate(
                zip(loop["nmse"], loop["coverage"], strict=True), 1
            )
            if error is not None and error == error
        ]
        lines += [
            f"In closed loop, {step} step(s) ahead, the test NMSE is {error:.3g}, and the "
            f"{loop['interval']:.0%} intervals held {held:.0%} of the test values."
            for step, error, held in scored[-1:]
        ]
        if len(scored) < len(loop["nmse"]):
            lines.append(
                f"The series is too short to test more than {len(scored)} step(s) ahead. Intervals "
                "that far out are extrapolated."
            )
    return lines + result["notes"]


def own_rows(result: dict[str, Any]) -> list[dict[str, Any]]:
    """A study's rows for the job's own qubits, degree and backend, which come first."""
    first = result["rows"][0]
    return [
        row
        for row in result["rows"]
        if all(row[k] == first[k] for k in ("qubits", "degree", "backend"))
    ]


def study_findings(result: dict[str, Any]) -> list[str]:
    """A study's result."""
    rows = own_rows(result)
    longest = [row for row in rows if row["train_steps"] == rows[-1]["train_steps"]]
    own = [row for row in rows if row["shots"] == result["shots"]]
    listed = ", ".join(
        f"{row['test_nmse']:.3g} at {shots_in_words(row['shots'])}"
        for row in {id(r): r for r in (longest[0], own[-1], longest[-1])}.values()
    )
    lines = [
        f"With {own[-1]['train_steps']:,} training steps and {result['seeds']} seeds, the "
        f"test NMSE is {listed}."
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
            f"{row['gap']:.2g} at {row['train_steps']:,} steps"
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
    return [*lines, _against_baselines(result), *result["notes"]]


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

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


def plan_lines(plan: dict[str, Any]) -> list[str]:
    """A plan."""
    predicted = "none" if plan["predicted_nmse"] is None else f"{plan['predicted_nmse']:.3g}"
    template = """\
Plan for {backend}, in estimates:
  qubits      {tiles} tile(s) of {qubits}
  one step    {cz_per_step} CZ at CZ depth {cz_depth_per_step}, per tile
  circuits    window {window}, depth {depth:,}, {microseconds:.0f} us; {circuit_sets} set(s)
  shots       {steps:,} steps x {shots:,}, in {executions:,} executions and {jobs} job(s)
  QPU time    {qpu_seconds:,.1f} s by IBM's formula
  budget      {budget:g} s in 28 days, of which {spent_seconds:.1f} s is spent
  left out    {not_included}
  test NMSE   {predicted} under the calibration's noise ({prediction_basis})"""
    return template.format(
        **plan, predicted=predicted, microseconds=1e6 * plan["circuit_seconds"]
    ).split("\n")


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

"""A run's result in words, for the terminal and for its report.

A finished run keeps the result that it was stored with, so a figure that an earlier release did not
measure may be absent. Nothing is then claimed about it.
"""

from typing import Any

from ...simulation import law_source
from .of_run import ClosedLoop, RunResult
from .verdicts import (
    BASELINE_NAMES,
    MOSTLY,
    against_baselines,
    baseline_list,
    gap,
    in_units,
    is_finite,
    ranking,
    shots_in_words,
    with_interval,
)

_TRANSFORMS = {
    "change": "the series, and predicts its next change",
    "difference": "the series' changes, and predicts the next",
    "growth": "the series' growth rates, and predicts the next",
    "seasonal": "the series' changes over {period} rows, and predicts the next",
    "seasonal_growth": "the series' growth over {period} rows, and predicts the next",
}


def run_findings(result: dict[str, Any]) -> list[str]:
    """The sentences that sum up a run's ``result.json``."""
    result = RunResult.of(result)
    parts = (_score, _certificate, _execution, _source_of_work, _coherence, _lags, _framing)
    return [line for part in (*parts, _closed_loop) for line in part(result)] + result.notes


def _certificate(result: RunResult) -> list[str]:
    if result.certificate is None:
        return []
    pooled = " The loss is averaged over the targets, each in its own units."
    return [f"Certificate: {result.certificate}{pooled * (len(result.test_rmse) > 1)}"]


def _score(result: RunResult) -> list[str]:
    score = with_interval(result.test_nmse, result.test_nmse_interval)
    lines = [
        f"Test NMSE {score}, from {shots_in_words(result.shots)} per step on "
        f"{result.backend} ({result.qubits} qubits, window {result.window}, warm-up "
        f"{result.warmup}, engine {result.engine})."
    ]
    if result.comparisons is None:
        return [*lines, f"Baselines: {baseline_list(result.baselines)}."]
    if result.transform:
        lines.append(
            f"In the series' units, the error one step ahead is {in_units(result.test_rmse)} "
            f"(root mean square), or {in_units(result.test_mae)} (mean absolute)."
        )
    verdict = against_baselines(result.baselines, result.comparisons, result.trust)
    lines.append(f"Baselines: {verdict}")
    if result.test_nmse >= 1:
        lines.append("An NMSE of 1 is what the test part's own mean would score.")
    return lines


def _execution(result: RunResult) -> list[str]:
    """What was simulated, and how far a device lies from its simulation."""
    rungs, lines = {row.rung: row for row in result.error_budget}, []
    law = result.training_shots and law_source(result.engine)
    if law and result.backend.strip().lower() == "aer":
        lines.append(f"The shots are drawn from the outcome law {law}, and not run one by one.")
    if result.training_shots != result.shots:
        lines.append(f"The readout was trained from {shots_in_words(result.training_shots)}.")
    if "deploy shots, simulated" in rungs:
        lines.append(
            "The test NMSE is simulated from the calibration; only training used the jobs."
        )
    if "device" in rungs and result.engine != "device":
        lines.append("This is a rehearsal: the device's shots were simulated too.")
    if {"device", "device noise"} <= rungs.keys():
        device, shots = rungs["device"], rungs["finite shots"]
        verdict = f"depart from it by {device.z_rms_change:.2g} RMS besides"
        if (device.z_rms_change or 0) <= (device.z_rms_resolution or 0):
            verdict = f"show no departure besides, down to {device.z_rms_resolution:.2g} RMS"
        lines.append(
            f"The calibration's simulation scores {shots.test_nmse:.3g} at equal shots, whose "
            f"noise is {shots.z_rms_change:.2g} RMS in Z. The measured Z's {verdict}."
        )
    return lines


def _source_of_work(result: RunResult) -> list[str]:
    if (share := result.nonlinear_share) is None:
        return bool(result.linear_in_inputs) * [
            "A chain's Z's are linear in its inputs; any non-linearity is the readout's."
        ]
    explained = "all" if share < 1e-9 else "over 99.9%" if share < 1e-3 else f"{1 - share:.1%}"
    line = f"A linear filter of the inputs explains {explained} of the measured values' variance"
    if not result.linear_in_inputs:
        return [f"{line}; the rest is the reservoir's own non-linearity."]
    if result.degree == 1:
        return [f"{line}, so with this readout the whole model is close to a linear filter."]
    return [f"{line}, so the non-linearity comes from the classical readout, not from the qubits."]


def _with_verdict(line: str, result: RunResult, control: str, verdicts: dict[int, str]) -> str:
    """A control's line, and the sentence for its ranking if the run has compared the two."""
    if result.comparisons is None:
        return line
    comparison = result.comparisons[control]
    return f"{line} {verdicts[ranking(comparison)].format(gap(comparison))}"


def _coherence(result: RunResult) -> list[str]:
    controls = result.controls
    if "dephased" not in controls:
        return []
    line = (
        "Without device noise and at equal shots, the reservoir alone scores "
        f"{controls.get('coherent', result.own_nmse):.3g}, and {controls['dephased']:.3g} if it "
        "is dephased after each step."
    )
    verdicts = {
        -1: "Coherence between steps lowers this reservoir's error by {}.",
        0: "The two cannot be told apart (the difference is {}).",
        1: "Coherence between steps raises this reservoir's error by {}.",
    }
    return [_with_verdict(line, result, "dephased", verdicts)]


def _lags(result: RunResult) -> list[str]:
    if "lags_only" not in result.controls:
        return []
    line = f"The lagged inputs alone score {result.controls['lags_only']:.3g}."
    verdicts = {
        -1: "Adding the quantum features lowers the error by {}.",
        0: "That cannot be told apart from the score with the quantum features (the difference "
        "is {}).",
        1: "Adding the quantum features raises the error by {}.",
    }
    return [_with_verdict(line, result, "lags_only", verdicts)]


def _leaning(trust: float, rule: str, alone: float) -> str:
    return f"{1 - trust:.0%} {BASELINE_NAMES[rule]}. The reservoir alone scores {alone:.3g}."


def _framing(result: RunResult) -> list[str]:
    lines = []
    if reading := _TRANSFORMS.get(result.transform or ""):
        lines.append(f"The reservoir reads {reading.format(period=result.period)}.")
    if result.trust < MOSTLY:
        mix = _leaning(result.trust, result.rule, result.own_nmse)
        lines.append(f"By cross-validation before the test part, the one-step forecast is {mix}")
    if clipped := result.clipped_inputs:
        lines.append(f"{clipped:,} scored input(s) lay outside the fitted range and were clipped.")
    return lines


def _closed_loop(result: RunResult) -> list[str]:
    if not (loop := result.closed_loop):
        return []
    scored, lines = [step for step, error in enumerate(loop.nmse) if is_finite(error)], []
    for step in scored[-1:]:
        interval = loop.nmse_interval[step] if loop.comparisons else None
        lines.append(
            f"In closed loop, {step + 1} step(s) ahead, the test NMSE is "
            f"{with_interval(loop.nmse[step], interval)}, and the {100 * loop.interval:g}% "
            f"intervals held {loop.coverage[step]:.0%} of the test values."
        )
        if loop.comparisons and step:
            lines += _far_step(loop, step, list(result.test_rmse))
    if loop.intervals_failed:
        lines.append(
            f"The intervals failed their check: one step ahead they held {loop.coverage[0]:.0%} "
            "of the test values. The series has changed, and may change again."
        )
    if not scored:
        lines.append("The series is too short to test the closed loop or its intervals.")
    elif len(scored) < len(loop.nmse):
        lines.append(
            f"The series is too short to test more than {len(scored)} step(s) ahead, so the "
            "forecasts and intervals beyond that are untested."
        )
    if loop.comparisons:
        lines.append("The forecast past the end comes from a last fit to the whole series.")
    return lines


def _far_step(loop: ClosedLoop, step: int, targets: list[str]) -> list[str]:
    scores = {name: values[step] for name, values in loop.baselines.items()}
    comparisons = {name: values[step] for name, values in (loop.comparisons or {}).items()}
    errors = dict(zip(targets, loop.rmse[step] or [], strict=True))
    lines = [
        f"That is an error of {in_units(errors)} in the series' units (root mean square).",
        f"Baselines that far ahead: {against_baselines(scores, comparisons, loop.trust[step])}",
    ]
    if loop.trust[step] < MOSTLY:
        mix = _leaning(loop.trust[step], loop.rule[step], loop.unshrunk_nmse[step])
        lines.append(f"That far ahead, the forecast is {mix}")
    return lines

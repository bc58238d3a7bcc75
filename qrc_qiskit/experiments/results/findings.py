"""Studies and bounds in words, for the terminal and for the reports."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from ...bounds import COVERS_AVERAGE, COVERS_TEST_PART, Certificate, rounded_up, three_digits
from .of_study import JobBounds, StudyResult, StudyRow, as_table, varying_keys
from .verdicts import baseline_list, is_finite, rounded, shots_in_words

OWN_RESERVOIRS = "Each number of shots has its own search for a reservoir."


def _with_margin(row: StudyRow, name: str) -> str:
    margin = row[f"{name}_ci"]
    return three_digits(row[name]) + (
        f" +- {three_digits(float(f'{margin:.2g}'))}" if is_finite(margin) else ""
    )


def study_findings(result: dict[str, Any]) -> list[str]:
    """The sentences that sum up a study's ``result.json``."""
    result = StudyResult.of(result)
    parts = (_sweep, _scores, _certificates, _gap, papers_findings)
    baselines = (
        f"Baselines, as NMSE on the job's own test part: {baseline_list(result.baselines)}. They "
        "are not ranked here; qrc run compares them with the reservoir step by step."
    )
    return [*(line for part in parts for line in part(result)), baselines, *result.notes]


def variant_in_words(variant: Mapping[str, Any], keys: Iterable[str]) -> str:
    """Such as ``time 0.5, kind rrr``. A key that does not apply to the variant is left out."""
    shown = ((key, variant[key]) for key in keys if not pd.isna(variant[key]))
    return ", ".join(
        f"{key} {value:g}" if isinstance(value, float) else f"{key} {value}" for key, value in shown
    )


def _sweep(result: StudyResult) -> list[str]:
    # The last row of each variant has its longest training.
    ends = {str(row.variant): row for row in result.rows if row.shots == result.shots}
    if not (keys := varying_keys(as_table(result.rows))):
        return []
    best, worst = (
        f"{_with_margin(row, 'test_nmse')} ({variant_in_words(row, keys)})"
        for row in (extreme(ends.values(), key=lambda row: row.test_nmse) for extreme in (min, max))
    )
    return [
        f"Over {len(ends)} variants at {shots_in_words(result.shots)}, the test NMSE runs from "
        f"{best} to {worst}. What follows describes {variant_in_words(result.headline, keys)}."
    ]


def _scores(result: StudyResult) -> list[str]:
    own, draws = result.headline, result.reservoir_seeds
    longest = list({row.shots: row for row in result.own_rows}.values())
    scores = ", ".join(
        f"{_with_margin(row, 'test_nmse')} at {shots_in_words(row.shots)}"
        for row in {row.shots: row for row in (longest[0], own, longest[-1])}.values()
    )
    line = (
        f"With {own.train_steps:,} training steps and {result.seeds} seeds, the test NMSE is "
        f"{scores}."
    )
    if draws > 1:
        line += (
            f" The margins are 95% intervals over {draws} reservoirs, whose own scores at "
            f"{shots_in_words(result.shots)} run from {own['test_nmse_least']:.3g} to "
            f"{own['test_nmse_most']:.3g}."
        )
    elif result.seeds > 1:
        line += " The margins are 95% intervals over seeds, with the reservoir held fixed."
    if "shots" in result.swept:
        line += f" {OWN_RESERVOIRS}"
    misses = [
        max(row.predicted_nmse / row.test_nmse, row.test_nmse / row.predicted_nmse)
        for row in longest
        if row.shots
        and is_finite(row.predicted_nmse)
        and min(row.predicted_nmse, row.test_nmse) > 0
    ]
    if not misses:
        return [line]
    if (worst := max(misses)) >= 2:
        return [
            line,
            f"Pilots missed the finite-shot errors by a factor of up to {rounded(worst)}.",
        ]
    return [line, f"Pilots predicted the finite-shot errors to within {worst - 1:.0%}."]


def _certificates(result: StudyResult) -> list[str]:
    own, certificate = result.headline, result.certificate
    if own.risk_bound is None:  # an earlier release's study has its certificate alone
        certificate = Certificate.of(certificate | {"loss": result.loss})
        return [f"Certificate: {certificate}"] * (certificate.risk_bound is not None)
    is_mean = result.readouts > 1
    subject = "The first seed's certificate" if is_mean else "Certificate"
    lines = [f"{subject} at {shots_in_words(result.shots)}: {certificate}"]
    if is_mean:
        lines.append(
            f"Each of the {result.readouts} readouts has bounds of its own, and rows and figures "
            f"show their means. That of the certificates is {rounded_up(own.risk_bound)}."
        )
    mean = " on average" * is_mean
    if own.shots and own.ideal_bound and own.shot_bound and is_finite(own.shot_bound):
        lines.append(
            "The ideal bound covers the same readout's risk at infinitely many shots, and is "
            f"{rounded_up(own.ideal_bound)}{mean}. The shot bound adds the price of shots, so it "
            f"covers what the certificate does, and is {rounded_up(own.shot_bound)}."
        )
    if own.training_bound and is_finite(own.training_bound):
        vacuous = ", which is vacuous" * (own.training_bound >= own["constant_risk"])
        lines.append(
            f"The bound from the training series alone is {rounded_up(own.training_bound)}{mean}"
            f"{vacuous}; {three_digits(own['averaged_risk'])} was measured. {COVERS_AVERAGE}"
        )
    elif certificate.covers == COVERS_TEST_PART:
        lines.append(
            "No bound covers new data, or comes from the training series alone: that needs i.i.d. "
            "inputs and a target whose memory is known to fade."
        )
    return lines


def _gap(result: StudyResult) -> list[str]:
    own = [row for row in result.own_rows if row.shots == result.shots]
    gaps = " and ".join(
        f"{_with_margin(row, 'gap')} at {row.train_steps:,} steps"
        for row in own[:: max(1, len(own) - 1)]
    )
    return [
        f"At {shots_in_words(result.shots)}, test risk less training risk ({result.loss} loss) is "
        f"{gaps}."
    ]


def papers_findings(result: StudyResult) -> list[str]:
    """The paper's bounds at a study's headline, how far above the risk they lie, and why."""
    summary, factors = result.bounds["summary"], result.bounds.get("factors")
    subject = "For the first seed, the" if result.readouts > 1 else "The"
    lines = [f"{subject} paper's bound on that gap, corrected, is {summary['ideal']}."]
    if summary["with_shots"] != summary["ideal"]:
        lines[0] += f" With shots, window and Trotter error it is {summary['with_shots']}."
    if factors:
        causes = "; ".join(f"{rounded(factor)} from {cause}" for cause, factor in factors.items())
        lines.append(
            f"That is {rounded(math.prod(factors.values()))} times the risk itself, as a product "
            f"of these factors: {causes}."
        )
    return lines


def bound_lines(result: dict[str, Any]) -> list[str]:
    """A job's bounds, term by term."""
    result = JobBounds.of(result)
    lines = [
        f"Bounds on |risk - training risk| for the {result.loss} loss and "
        f"{result.train_steps:,} "
        f"steps, with probability {1 - result.delta:.0%} ({result.form} form):"
    ]
    for key, title in (("ideal", "Ideal"), ("with_shots", "With shots, window and Trotter error")):
        lines.append(f"{title}: {result.summary[key]}")
        lines += [f"  {name:<18} {term:.4g}" for name, term in result.details[key]["terms"].items()]
    lines.append("Hypotheses:")
    lines += [
        f"  {one.status:<9} {one.statement}" for one in result.details["with_shots"]["hypotheses"]
    ]
    if result.as_printed is not None:
        lines.append(
            f"Appendix L as printed gives {result.as_printed:.3g}; it rests on errors, "
            "and is no bound."
        )
    if result.steps_needed is not None:
        lines.append(f"An ideal gap of {result.gap:g} needs {result.steps_needed:.3g} steps.")
    return lines

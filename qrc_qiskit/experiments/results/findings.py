"""Studies and bounds in words, for the terminal and for the reports."""

from typing import Any

from .of_study import JobBounds, StudyResult, StudyRow
from .verdicts import baseline_list, is_finite, shots_in_words


def _with_margin(row: StudyRow, name: str) -> str:
    margin = row[f"{name}_ci"]
    return f"{row[name]:.3g}" + (f" +- {margin:.2g}" if is_finite(margin) else "")


def study_findings(result: dict[str, Any]) -> list[str]:
    """A study's result."""
    rows = (result := StudyResult.of(result)).own_rows
    longest = [row for row in rows if row.train_steps == rows[-1]["train_steps"]]
    own = [row for row in rows if row.shots == result.shots]
    listed = ", ".join(
        f"{_with_margin(row, 'test_nmse')} at {shots_in_words(row.shots)}"
        for row in {id(r): r for r in (longest[0], own[-1], longest[-1])}.values()
    )
    lines = [
        f"With {own[-1]['train_steps']:,} training steps and {result.seeds} seeds, the "
        f"test NMSE is {listed}."
        + " The margins are 95% intervals over seeds."
        * (result.seeds > 1)
    ]
    misses = [
        abs(row.predicted_nmse / row.test_nmse - 1)
        for row in longest
        if row.shots and row.predicted_nmse > 0
    ]
    if misses:
        lines.append(
            f"Pilots of {shots_in_words(result.shots)} predicted the finite-shot "
            f"errors to within {max(misses):.0%}."
        )
    lines.append(
        f"At {shots_in_words(result.shots)}, true risk less training risk "
        f"({result.loss} loss) is "
        + " and ".join(
            f"{_with_margin(row, 'gap')} at {row.train_steps:,} steps"
            for row in own[:: max(1, len(own) - 1)]
        )
        + "."
    )
    summary, certificate = result.bounds["summary"], result.certificate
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
        f"Baselines, on the job's own test part: {baseline_list(result.baselines)}. They are "
        "not ranked here; qrc run compares them with the reservoir step by step."
    )
    return lines + result.notes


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

import json
from pathlib import Path

import pytest

from qrc_qiskit import experiments
from qrc_qiskit.experiments.results.verdicts import against_baselines
from qrc_qiskit.learning import Comparison

SCORES = {"linear": 0.5, "esn": 0.1}


@pytest.fixture(scope="module")
def result():
    job = {"data": {"task": "narma2", "steps": 1000}, "reservoir": {"search": 5}}
    return experiments.run_job(experiments.Job.parse(job | {"readout": {"lags": 2}})).result


def words(result, **changes):
    return "\n".join(experiments.run_findings(result | changes))


def test_the_summary_says_where_the_work_is_done(result):
    assert result["nonlinear_share"] < 0.02
    assert result["linear_in_inputs"] is True
    assert "the non-linearity comes from the classical readout" in words(result)
    assert "drawn from the outcome law that Aer's channel gives" in words(result)
    assert "classical readout" not in words(result, nonlinear_share=0.3, linear_in_inputs=False)
    assert "classical readout" not in words(result, degree=1)
    assert "outcome law" not in words(result, engine="trajectories")


def test_the_headline_has_its_interval(result):
    low, high = result["test_nmse_interval"]
    assert 0.5 * result["test_nmse"] < low < result["test_nmse"] < high < 2 * result["test_nmse"]
    assert f"(95% interval {low:.3g} to {high:.3g})" in words(result).splitlines()[0]


@pytest.mark.parametrize(
    ("difference", "margin", "verdict"),
    [
        (0.03, 0.01, "A classical model is better: echo state network, by 0.03 +- 0.01."),
        (-0.03, 0.01, "The reservoir beats them all, and the best by 0.03 +- 0.01."),
        (0.03, 0.04, "cannot be told apart from echo state network"),
        (-0.03, 0.04, "cannot be told apart from echo state network"),
        (-0.03, None, "so few test steps, these and the reservoir cannot be told apart"),
    ],
)
def test_a_ranking_needs_an_interval_that_leaves_out_zero(difference, margin, verdict):
    comparisons = {
        "linear": Comparison(difference=-0.4, margin=0.1),
        "esn": Comparison(difference=difference, margin=margin),
    }
    assert verdict in against_baselines(SCORES, comparisons)


@pytest.mark.parametrize(("name", "claim"), [("dephased", "Coherence"), ("lags_only", "Adding")])
def test_controls_are_ranked_by_the_same_rule(result, name, claim):
    def summary(difference):
        changed = {name: {"difference": difference, "margin": 0.01}}
        lines = words(result, comparisons=result["comparisons"] | changed).splitlines()
        return "".join(line for line in lines if claim in line)

    assert ("lowers" in summary(-0.02), "raises" in summary(0.02), summary(0.005)) == (
        True,
        True,
        "",
    )


def test_a_result_without_intervals_ranks_nothing():
    stored = Path(__file__).parents[1] / "formats" / "1" / "run" / "result.json"
    summary = words(json.loads(stored.read_text()))
    assert "Baselines: linear model on lags" in summary
    assert not any(word in summary for word in ("better", "beats", "Coherence"))


def test_a_naive_rules_score_is_not_credited_to_the_reservoir():
    comparisons = {name: Comparison(difference=-0.4, margin=0.1) for name in SCORES}
    assert "The forecast (20% reservoir) beats" in against_baselines(SCORES, comparisons, 0.2)

"""Figures that can go into a paper."""

import inspect
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import qrc_qiskit as qrc
from qrc_qiskit import experiments, pac
from qrc_qiskit.experiments import plots
from qrc_qiskit.experiments.reports.run_charts import run_charts
from qrc_qiskit.experiments.reports.study_charts import study_charts

ROOT = Path(__file__).parents[2]
LONG_NAME = "Total load on the whole grid in $ and MWh ($), as calculated from resolved readings"
SMALL = {"reservoir": {"qubits": 2, "search": 0}, "execution": {"window": 4, "shots": 64}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("figures")


@pytest.fixture(scope="module")
def study(folder):
    sizes = {"shots": [8, "exact"], "train_steps": [100, 200], "seeds": 1, "test_steps": 300}
    sweep = {"sweep": {"time": [1, 2], "kind": ["ptr", "rrr"]}, "reservoir_seeds": 2}
    values = {"data": {"task": "narma2", "steps": 200}, "study": sizes | sweep} | SMALL
    return experiments.run_study(experiments.Job.parse(values), folder / "study", workers=1)


@pytest.fixture(scope="module")
def run(folder):
    pd.DataFrame({LONG_NAME: qrc.make_task("henon", 200).inputs}).to_csv(folder / "x.csv")
    values = {"data": {"file": str(folder / "x.csv"), "horizon": 3}} | SMALL
    return experiments.run_job(experiments.Job.parse(values), folder / "run")


def test_each_figure_has_its_vector_files_and_its_table(study, run, folder):
    for name, charts in (("study", study_charts(study)), ("run", run_charts(run))):
        assert (folder / name / "report.html").read_text().count("<img") == len(charts)
        for chart in charts:
            stem = folder / name / f"report-{chart}"
            pdf = stem.with_suffix(".pdf").read_bytes()
            assert pdf.startswith(b"%PDF")
            assert b"/Subtype /Image" not in pdf
            assert "<svg" in stem.with_suffix(".svg").read_text()
            assert len(pd.read_csv(stem.with_suffix(".csv"))) > 1
    page = (folder / "study" / "report.html").read_text()
    assert page.index("risk-against-shots") < page.index("<li>")


def test_the_central_figure_draws_its_table_which_is_the_mean_of_the_seeds(study, folder):
    table = pd.read_csv(folder / "study" / "report-risk-against-shots.csv")
    seeds = pd.read_csv(folder / "study" / "study-seeds.csv")
    own = seeds.query("time == 1 and kind == 'ptr' and train_steps == 200").groupby("shots")
    plots.plot_risk_against_shots(ax := Figure().subplots(), study.result)
    drawn = {line.get_label(): line.get_ydata() for line in ax.lines}
    for column, name in (
        ("risk_bound", "certificate at these shots"),
        ("shot_bound", "ideal bound + price of shots"),
        ("ideal_bound", "ideal bound (infinite shots)"),
    ):
        np.testing.assert_allclose(table[column], own[column].mean())
        np.testing.assert_allclose(table[column][:-1], drawn[name])


def test_nothing_is_cut_off_at_a_figures_edge(study, run):
    for name, chart in (study_charts(study) | run_charts(run)).items():
        figure = chart.figure()
        figure.draw_without_rendering()
        for ax in figure.axes:
            for part in filter(None, (ax.xaxis.label, ax.yaxis.label, ax.get_legend())):
                corners = part.get_window_extent().get_points()
                assert (corners >= 0).all(), name
                assert (corners <= figure.bbox.max).all(), name
    label = run_charts(run)["predictions"].figure().axes[0].get_ylabel()
    assert label.replace("\n", " ").replace("\\", "") == LONG_NAME


def test_two_calls_of_every_plot_share_an_axis(study, run):
    result, learned = study.result, experiments.load_pac_job(ROOT / "jobs/pac/two-states.toml")
    special = {
        "plot_predictions": [run],
        "plot_outlook": [run],
        "plot_horizon": [run.result.closed_loop],
        "plot_scores": [run.result],
        "plot_sweep": [result, "time"],
        "plot_capacities": [result.diagnostics["capacities"]],
        "plot_floors": [result.diagnostics["floors"]],
        "plot_forgetting": [result.diagnostics],
        "plot_figure_one": [pac.figure_one(2)],
        "plot_experiment": [learned.experiment()],
    }
    for name in (name for name in plots.__all__ if name.startswith("plot_")):
        plot, ax = getattr(plots, name), Figure().subplots()
        assert next(iter(inspect.signature(plot).parameters)) == "ax"
        plot(ax, *special.get(name, [result]), label="mine", color="#123456")
        plot(ax, *special.get(name, [result]), label="theirs")
        assert {to_hex(line.get_color()) for line in ax.lines} - {"#000000", "#737373"} == {
            "#123456",
            to_hex("C0"),
        }, name
        texts = ax.get_legend().texts if ax.get_legend() else ax.get_yticklabels()
        assert {text.get_text().split(":")[0] for text in texts} >= {"mine", "theirs"}, name


def test_plots_take_rows_of_the_table_and_refuse_a_mixture(study):
    table, ax = study.table, Figure().subplots()
    plots.plot_gap_against_steps(ax, rows := table.query("time == 2 and kind == 'rrr'"), 8)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), rows[rows.shots == 8].gap)
    for plot, arguments, cause in (
        (plots.plot_risk_against_shots, [table], "one time and kind"),
        (plots.plot_risk_against_shots, [study.seeds], "each of them once"),
        (plots.plot_gap_against_steps, [rows, 5], "no row at 5 shots"),
        (plots.plot_error_against_shots, ["runs/study"], "result or its table"),
        (plots.plot_sweep, [table, "scale"], "unknown swept key"),
    ):
        with pytest.raises(qrc.InputError, match=cause):
            plot(ax, *arguments)

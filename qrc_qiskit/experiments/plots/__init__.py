"""Plots. Each draws on the axes ``ax`` that it is given, and takes a ``label`` and a ``color``.

With a ``label``, the legend names it in each of the call's lines. With either, all those lines have
one colour and differ in style, so that several reservoirs can share an axis.
"""

lazy from .of_bounds import plot_bounds_against_qubits as plot_bounds_against_qubits
lazy from .of_bounds import plot_gap_against_steps as plot_gap_against_steps
lazy from .of_bounds import plot_paper_against_shots as plot_paper_against_shots
lazy from .of_bounds import plot_paper_against_steps as plot_paper_against_steps
lazy from .of_bounds import plot_risk_against_shots as plot_risk_against_shots
lazy from .of_pac import plot_experiment as plot_experiment
lazy from .of_pac import plot_figure_one as plot_figure_one
lazy from .of_pac import plot_floors as plot_floors
lazy from .of_runs import plot_horizon as plot_horizon
lazy from .of_runs import plot_outlook as plot_outlook
lazy from .of_runs import plot_predictions as plot_predictions
lazy from .of_runs import plot_scores as plot_scores
lazy from .of_studies import plot_capacities as plot_capacities
lazy from .of_studies import plot_eigentasks as plot_eigentasks
lazy from .of_studies import plot_error_against_shots as plot_error_against_shots
lazy from .of_studies import plot_forgetting as plot_forgetting
lazy from .of_studies import plot_sweep as plot_sweep

__all__ = [name for name in dir() if not name.startswith("_")]  # so that help() lists them

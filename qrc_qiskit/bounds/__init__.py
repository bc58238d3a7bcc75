"""Risk bounds: those of the paper, corrected, and what a device adds to them."""

lazy from .assumptions import DataModel as DataModel
lazy from .assumptions import Loss as Loss
lazy from .assumptions import Process as Process
lazy from .assumptions import task_model as task_model
lazy from .certificates import Certificate as Certificate
lazy from .certificates import certify as certify
lazy from .certificates import certify_predictions as certify_predictions
lazy from .certificates import holdout_bound as holdout_bound
lazy from .device_terms import product_term as product_term
lazy from .device_terms import shot_deviation_term as shot_deviation_term
lazy from .device_terms import shot_term as shot_term
lazy from .device_terms import trotter_error as trotter_error
lazy from .device_terms import trotter_term as trotter_term
lazy from .device_terms import window_term as window_term
lazy from .fitted import device_bound as device_bound
lazy from .fitted import ideal_bound as ideal_bound
lazy from .fitted import readout_class as readout_class
lazy from .forgetting import contraction as contraction
lazy from .forgetting import echo_state_curve as echo_state_curve
lazy from .forgetting import fading_memory_curve as fading_memory_curve
lazy from .monte_carlo import rademacher_estimate as rademacher_estimate
lazy from .readout_classes import ReadoutClass as ReadoutClass
lazy from .reservoir_classes import ReservoirClass as ReservoirClass
lazy from .reservoir_classes import certified_class as certified_class
lazy from .reservoir_classes import ptr_class as ptr_class
lazy from .reservoir_classes import rrr_class as rrr_class
lazy from .statement import FORMS as FORMS
lazy from .statement import Bound as Bound
lazy from .statement import Hypothesis as Hypothesis
lazy from .theorems import rademacher_constant as rademacher_constant
lazy from .theorems import risk_bound as risk_bound
lazy from .theorems import steps_needed as steps_needed

__all__ = [name for name in dir() if not name.startswith("_")]  # so that help() lists them

"""Quantum reservoir computing with Qiskit. Names load on first use."""

lazy from . import bounds as bounds
lazy from . import data as data
lazy from . import experiments as experiments
lazy from . import hardware as hardware
lazy from . import learning as learning
lazy from . import pac as pac
lazy from ._long_work import allow_long_work as allow_long_work
lazy from .data import make_task as make_task
lazy from .data import read_series as read_series
lazy from .errors import InputError as InputError
lazy from .errors import LimitError as LimitError
lazy from .experiments import study as study
lazy from .learning import ClippingWarning as ClippingWarning
lazy from .learning import QRCClassifier as QRCClassifier
lazy from .learning import QRCRegressor as QRCRegressor
lazy from .learning import ReservoirFeatures as ReservoirFeatures
lazy from .learning import ShotPlanner as ShotPlanner
lazy from .learning import load_model as load_model
lazy from .reservoirs import CircuitReservoir as CircuitReservoir
lazy from .reservoirs import HamiltonianReservoir as HamiltonianReservoir
lazy from .reservoirs import IsingReservoir as IsingReservoir
lazy from .reservoirs import PartialTraceReservoir as PartialTraceReservoir
lazy from .reservoirs import RandomReinitReservoir as RandomReinitReservoir
lazy from .reservoirs import input_domain as input_domain
lazy from .reservoirs import measurement_bases as measurement_bases
lazy from .sampling import Samples as Samples
lazy from .sampling import choose_trotter_steps as choose_trotter_steps
lazy from .sampling import choose_window as choose_window
lazy from .sampling import fit_gates as fit_gates
lazy from .sampling import sample as sample
lazy from .sampling import sample_observables as sample_observables
lazy from .sampling import save_calibration as save_calibration
lazy from .sampling import to_circuit as to_circuit
lazy from .sampling import to_static_circuits as to_static_circuits
lazy from .simulation import correlations as correlations
lazy from .simulation import engine_name as engine_name
lazy from .simulation import expectations as expectations
lazy from .simulation import probabilities as probabilities

__version__ = "0.1.0"
__all__ = [name for name in dir() if not name.startswith("_")]  # so that help() lists them

"""PAC learning of functions of quantum states, and the shot floor of a reservoir's memory."""

lazy from .bridge import ShotFloor as ShotFloor
lazy from .bridge import history_floor as history_floor
lazy from .bridge import memory_floors as memory_floors
lazy from .bridge import shot_floor as shot_floor
lazy from .complexity import SampleComplexity as SampleComplexity
lazy from .complexity import sample_complexity as sample_complexity
lazy from .complexity import unless_past_a_limit as unless_past_a_limit
lazy from .concepts import ConceptClass as ConceptClass
lazy from .distances import chernoff_distance as chernoff_distance
lazy from .distances import fidelity as fidelity
lazy from .examples import figure_one as figure_one
lazy from .examples import ket as ket
lazy from .examples import paper_class as paper_class
lazy from .experiment import Experiment as Experiment
lazy from .experiment import run_experiment as run_experiment
lazy from .learners import LEARNERS as LEARNERS
lazy from .learners import Learner as Learner
lazy from .learners import helstrom_error as helstrom_error
lazy from .learners import make_learner as make_learner
lazy from .rates import Witness as Witness

__all__ = [name for name in dir() if not name.startswith("_")]  # so that help() lists them

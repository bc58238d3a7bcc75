"""Immutable definitions of reservoirs. They run nothing."""

from .channels import CircuitChannels
from .domains import PTR_HALF_WIDTH, input_domain
from .formula import Exchange, network_gates
from .ptr import PartialTraceReservoir
from .rrr import RandomReinitReservoir, Reservoir, check_reservoir, reservoir_from_dict
from .states import StartState
from .topologies import TOPOLOGIES, Topology, breadth_first, topology_edges

__all__ = [
    "PTR_HALF_WIDTH",
    "TOPOLOGIES",
    "CircuitChannels",
    "Exchange",
    "PartialTraceReservoir",
    "RandomReinitReservoir",
    "Reservoir",
    "StartState",
    "Topology",
    "breadth_first",
    "check_reservoir",
    "input_domain",
    "network_gates",
    "reservoir_from_dict",
    "topology_edges",
]

"""Cost, budget, submission and collection of any circuits. Knows no reservoir."""

lazy from .budget import DEFAULT_BUDGET as DEFAULT_BUDGET
lazy from .budget import Quote as Quote
lazy from .budget import budget_in_force as budget_in_force
lazy from .budget import give_budget as give_budget
lazy from .chunk import Chunk as Chunk
lazy from .chunk import describe_chunk as describe_chunk
lazy from .costs import BINDING_SECONDS as BINDING_SECONDS
lazy from .costs import NOT_IN_ESTIMATE as NOT_IN_ESTIMATE
lazy from .costs import Demand as Demand
lazy from .costs import Rates as Rates
lazy from .foreign import ForeignProvider as ForeignProvider
lazy from .ibm import IBMProvider as IBMProvider
lazy from .keys import request_key as request_key
lazy from .ledger import learnt_rates as learnt_rates
lazy from .ledger import spent_seconds as spent_seconds
lazy from .ledger import store_folder as store_folder
lazy from .manifest import Manifest as Manifest
lazy from .providers import HardwareError as HardwareError
lazy from .providers import ImmediateProvider as ImmediateProvider
lazy from .providers import Provider as Provider
lazy from .providers import service_errors as service_errors
lazy from .request import Request as Request
lazy from .request import for_each as for_each
lazy from .request import wait_for as wait_for
lazy from .sending import asking_first as asking_first
lazy from .sending import missing_chunks as missing_chunks
lazy from .sending import quote as quote
lazy from .sending import send_all as send_all
lazy from .workload import Program as Program
lazy from .workload import Workload as Workload
lazy from .workload import repeated as repeated
lazy from .workload import shot_length as shot_length

__all__ = [name for name in dir() if not name.startswith("_")]  # so that help() lists them

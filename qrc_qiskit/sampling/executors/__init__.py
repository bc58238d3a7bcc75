"""How bits are obtained. Each executor has a file here."""

lazy from .base import Executor as Executor
lazy from .base import executor_for as executor_for
lazy from .base import executors_of as executors_of
lazy from .device import DeviceExecutor as DeviceExecutor

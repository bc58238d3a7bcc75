from .base import Executor as Executor
from .base import executor_for as executor_for
from .base import executors_of as executors_of
from .device import DeviceExecutor as DeviceExecutor

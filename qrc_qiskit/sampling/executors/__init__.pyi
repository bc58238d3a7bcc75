from .base import Executor as Executor
from .base import executor_for as executor_for
from .device import DeviceExecutor as DeviceExecutor

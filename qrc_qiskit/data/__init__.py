"""Tasks and files. Knows nothing quantum."""

lazy from .calendars import next_times as next_times
lazy from .files import read_columns as read_columns
lazy from .files import read_series as read_series
lazy from .options import ReadOptions as ReadOptions
lazy from .options import suited_options as suited_options
lazy from .tasks import AR_COEFFICIENT as AR_COEFFICIENT
lazy from .tasks import TASKS as TASKS
lazy from .tasks import Task as Task
lazy from .tasks import make_task as make_task
lazy from .tasks import parse_task as parse_task

__all__ = [name for name in dir() if not name.startswith("_")]  # so that help() lists them

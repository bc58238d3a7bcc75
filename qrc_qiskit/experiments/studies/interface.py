"""A study in one call, for a reservoir that was built in Python."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...reservoirs import Reservoir
from ..jobs.job import Job
from ..jobs.study_settings import StudySettings, place_of
from .sweeps import run_study

_SPELLINGS = {"job_shots": "shots", "file": "data.file", "inputs": "data.inputs"}


def study(
    reservoir: Reservoir | None = None,
    task: str | None = None,
    *,
    folder: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Measure a reservoir's risk against shots and training length, beside its bounds.

    Args:
        reservoir: Any reservoir. Its free parameters are searched. None draws one, as a job does.
        task: A task's name; NARMA2 by default. For your own series, give ``file`` and ``column``.
        folder: Where to write the tables, the figures and the report, and to resume from.
        workers: The number of local processes; all cores by default.
        scheduler: The address of a Dask scheduler, whose cluster then does the work.
        **settings: The keys of a job's ``[study]``, such as ``shots``, ``train_steps``, ``seeds``
            and ``sweep``, and any other key by the name that a sweep uses for it, such as
            ``backend``, ``degree`` or ``time``. ``job_shots`` is the number of shots for which the
            reservoir and the window are chosen, 1024 by default. It always has rows.

    Returns:
        A row for each variant, number of shots (``inf`` for exact values) and training length, with
        the means over seeds. The plot functions take it, or any selection of its rows.

    Raises:
        InputError: For an unknown key, a bad value, or a setting without effect.
        LimitError: For work of over an hour outside ``allow_long_work``.
    """
    if isinstance(reservoir, str) or not isinstance(task, str | None):
        raise InputError(
            'give a reservoir object, and then a task\'s name, such as task="narma2". For your own '
            "series, give file and column"
        )
    sections: dict[str, Any] = {"data": {}, "reservoir": {}}
    for name, value in settings.items():
        if name in StudySettings.model_fields and not (name == "qubits" and np.isscalar(value)):
            section, key = "study", name
        else:
            section, key = place_of(_SPELLINGS.get(name, name))
        (sections.setdefault(section, {}) if section else sections)[key] = value
    if "file" in sections["data"]:
        if task is not None:
            raise InputError("give either task or file")
        sections["data"]["file"] = str(sections["data"]["file"])
    else:
        sections["data"]["task"] = task or "narma2"
    if reservoir is not None:
        job = Job.unchecked(sections).with_reservoir(reservoir)
    else:
        job = Job.parse(sections)
    return run_study(job, folder, workers=workers, scheduler=scheduler).table

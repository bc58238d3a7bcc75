"""What shot noise does to generalisation: a sweep, beside the bounds."""

import math
from contextlib import nullcontext
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ... import storage
from ..._checks import require_memory, whole
from ..._long_work import expect, long_work
from ...errors import InputError
from ...learning import Model, Readout, standard_error
from ...sampling import resolve_backend
from ..jobs.job import Job
from ..jobs.setups import Setup
from ..results.of_study import Study, StudyResult, StudyRow
from ..results.tables import write_csv
from ..runs.scores import baseline_scores
from .costs import study_cost
from .theory import bound_curves, reservoir_diagnostics
from .trials import trial
from .workers import Work, complete
lazy from ..reports.pages import study_report

_MEASURES = (
    "test_nmse",
    "predicted_nmse",
    "predicted_low",
    "predicted_high",
    "train_nmse",
    "train_risk",
    "test_risk",
    "gap",
)


def _variants(job: Job) -> list[Job]:
    """The job itself, then the rest of its sweep over qubits, degree and backend."""
    study, own = job.study, (job.reservoir.qubits, job.readout.degree, job.execution.backend)
    sweeps: Any = (
        values or [kept]
        for values, kept in zip((study.qubits, study.degrees, study.backends), own, strict=True)
    )
    variants = []
    for qubits, degree, backend in dict.fromkeys([own, *product(*sweeps)]):
        if resolve_backend(backend).provider:
            raise InputError(
                f"a study is simulated; in place of {backend} use its fake or its saved calibration"
            )
        variant = job.changed(
            reservoir={"qubits": qubits}, readout={"degree": degree}, execution={"backend": backend}
        )
        variants.append(variant.pruned("study"))
    return variants


def _lengths(setup: Setup) -> list[int]:
    job, available = setup.job, sum(map(len, setup.problem.split(0)))
    lengths = job.study.train_steps or [
        available // part for part in (16, 8, 4, 2, 1) if available >= 12 * part
    ]
    limit = math.inf if job.data.task else available
    lengths = sorted({whole("each of train_steps", length, 8, limit) for length in lengths})
    require_memory("this study", (lengths[-1] + job.study.test_steps) * 2000)
    return lengths


def _shot_counts(job: Job) -> list[int | None]:
    counts = {*job.study.shots, job.execution.shots}
    return sorted(
        (s for s in counts if s is None or s >= job.readout.degree), key=lambda s: s or math.inf
    )


def _skipped(job: Job) -> list[str]:
    """A note on each number of shots that the job's readout cannot use."""
    return [
        f"The sweep leaves out {shots} shot(s): too few for degree {job.readout.degree}."
        for shots in job.study.shots
        if shots not in _shot_counts(job)
    ]


def _averaged(setup: Setup, trials: list[dict[str, Any]]) -> list[StudyRow]:
    """Means over seeds, each with the half-width of its 95% confidence interval."""
    job, rows, count = setup.job, [], len(trials)
    for group in zip(*(one["rows"] for one in trials), strict=True):
        row = {
            "qubits": job.reservoir.qubits,
            "degree": job.readout.degree,
            "backend": job.execution.backend,
        }
        row |= {name: group[0][name] for name in ("shots", "train_steps")}
        for name in _MEASURES:
            values = np.array([one.get(name, math.nan) for one in group])
            spread = (
                stdtrit(count - 1, 0.975) * standard_error(values, count) if count > 1 else math.nan
            )
            row |= {name: float(values.mean()), f"{name}_ci": float(spread)}
        issued = [one.get("certificate", {}).get("risk_bound") for one in group]
        certificate = math.nan if None in issued else float(np.mean(issued))
        rows.append(StudyRow(**row, certificate=certificate))
    return rows


@long_work()
def run_study(
    job: Job,
    folder: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Study:
    """Run the job's sweep on local cores, or on the Dask ``scheduler`` at that address.

    Each variant's reservoir and window are chosen once, and held while seeds vary the data and the
    shots. In a ``folder``, a study that was interrupted resumes.
    """
    folder = None if folder is None else Path(folder)
    if workers is not None and scheduler is not None:
        raise InputError("workers does not apply beside a scheduler, whose cluster has its own")
    job = job.effective("study")
    cost = partial(study_cost, _variants(job), folder, workers, scheduler)  # refuses a bad sweep
    if job.readout.deploy_shots:
        raise InputError("a study trains and tests at equal shots; remove deploy_shots")
    main = Setup.for_folder(job, folder, "study", cost)
    job, variants = main.job, _variants(main.job)  # a folder of format 1 keeps that format's noise
    lengths, seeds = _lengths(main), range(job.study.seeds)
    expect(cost(main))
    perform = partial(
        complete, folder=folder and folder / "parts", workers=workers, scheduler=scheduler
    )
    with main.claim(folder, "study") if folder else nullcontext():
        others = dict(enumerate(variants[1:], start=1))
        chosen = perform(
            {f"setup-{i}": partial(_selection, other, main) for i, other in others.items()}
        )
        setups = [
            main,
            *(
                Setup.from_dict(other, main.source, chosen[f"setup-{i}"])
                for i, other in others.items()
            ),
        ]
        work: Work = {"diagnostics": partial(reservoir_diagnostics, main, _shot_counts(job))}
        for (index, setup), seed in product(enumerate(setups), seeds):
            work[f"trial-{index}-{seed}"] = partial(
                trial, setup, seed, _shot_counts(setup.job), lengths
            )
        done = perform(work)
        own = [row for row in done["trial-0-0"]["rows"] if "readout" in row]
        models = {row["train_steps"]: _model(main, row["readout"]) for row in own}
        curves = complete(
            {"bounds": partial(bound_curves, job, models)}, folder and folder / "parts"
        )
        rows = [
            _averaged(one, [done[f"trial-{i}-{seed}"] for seed in seeds])
            for i, one in enumerate(setups)
        ]
        headline = [row for row in rows[0] if row.shots == job.execution.shots][-1]
        why = done["trial-0-0"].get("unpredicted")
        result = StudyResult(
            test_nmse=headline.test_nmse,
            baselines=perform({"baselines": partial(baseline_scores, main)})["baselines"],
            rows=[row for variant in rows for row in variant],
            certificate=own[-1].get("certificate", {"risk_bound": None, "constant_risk": None}),
            bounds=curves["bounds"],
            eigentasks={name: done["trial-0-0"].get(name) for name in ("eigentasks", "resolved")},
            diagnostics=done["diagnostics"],
            engine=main.reservoir.samplers[0].engine,
            shots=job.execution.shots,
            window=main.design.window,
            seeds=len(seeds),
            loss=job.study.loss,
            notes=main.source.notes + _skipped(job) + [f"No prediction: {why}."] * bool(why),
            versions=storage.versions(),
        )
        study = Study(main, result)
        if folder:
            write_csv(folder / "study.csv", study.table)
            storage.write_bytes(folder / "report.html", study_report(study).encode())
            storage.write_own(folder / "result.json", result)
    return study


def _selection(job: Job, main: Setup) -> dict[str, Any]:
    return Setup.choose(job, main.source, "study").to_dict()


def _model(setup: Setup, stored: dict[str, Any]) -> Model:
    return Model(setup.design, setup.job, storage.restored(Readout, stored), 0, setup.framing)

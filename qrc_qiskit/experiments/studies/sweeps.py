"""Running a study: each variant's reservoirs, their trials, and the bounds beside them."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from itertools import batched, chain, repeat
from pathlib import Path
from typing import Any

from ... import storage
from ..._checks import require_memory, whole
from ..._long_work import expect, long_work
from ..._progress import log
from ...bounds import Certificate
from ...errors import InputError
from ...reservoirs import Reservoir
from ..jobs.job import Job
from ..jobs.setups import Setup
from ..jobs.sources import Source
from ..results.of_study import Study, StudyResult, as_table
from ..runs.scores import baseline_scores
from .agenda import Agenda
from .averages import MEASURES, Rows, averaged, notes_on
from .costs import study_cost
from .diagnostics import capacity_columns, reservoir_diagnostics
from .theory import paper_bounds
from .trials import trial
from .variants import choice_of, leading_point
from .workers import Work, claim_parts, complete
lazy from ..reports.pages import study_files

Results = dict[str, dict[str, Any]]


def _lengths(setup: Setup) -> list[int]:
    job, available = setup.job, sum(map(len, setup.problem.split(0)))
    lengths = job.study.train_steps or [
        available // part for part in (16, 8, 4, 2, 1) if available >= 12 * part
    ]
    limit = math.inf if job.data.task else available
    lengths = sorted({whole("each of train_steps", length, 8, limit) for length in lengths})
    require_memory("this study", (lengths[-1] + job.study.test_steps) * 2000)
    return lengths


def _as_number(shots: int | None) -> float:
    return shots or math.inf


def _shot_counts(job: Job) -> list[int | None]:
    counts = sorted({*job.study.shots, job.execution.shots}, key=_as_number)
    return [shots for shots in counts if _as_number(shots) >= job.readout.degree]


def _skipped(jobs: list[Job]) -> list[str]:
    """A note on each number of shots that a readout cannot use."""
    return [
        f"The sweep leaves out {shots} shot(s): too few for degree {job.readout.degree}."
        for job in jobs
        for shots in job.study.shots
        if shots not in _shot_counts(job)
    ]


def _selection(job: Job, source: Source) -> dict[str, Any]:
    return Setup.choose(job, source, "study").to_dict()


def _setups(agenda: Agenda, main: Setup, perform: Callable[[Work], Results]) -> list[Setup]:
    """Choose each reservoir once, for all the jobs that differ only in where they run."""
    choices = list(map(choice_of, agenda.jobs))
    names = {choice: f"setup-{choices.index(choice)}" for choice in set(choices)}
    work: Work = {
        names[choice]: partial(_selection, job, source)
        for choice, job, source in zip(choices, agenda.jobs, agenda.sources, strict=True)
        if choice != choices[agenda.leading]
    }
    chosen = perform(work) | {names[choices[agenda.leading]]: main.to_dict()}
    return [
        Setup.from_dict(job, source, chosen[names[choice]])
        for choice, job, source in zip(choices, agenda.jobs, agenda.sources, strict=True)
    ]


def _trials(agenda: Agenda, setups: list[Setup]) -> Work:
    """The work that needs nothing but each reservoir's setup."""
    leading, study = setups[agenda.leading], agenda.jobs[0].study
    every_count = sorted({n for job in agenda.jobs for n in _shot_counts(job)}, key=_as_number)
    work: Work = {
        "diagnostics": partial(reservoir_diagnostics, leading, every_count),
        "baselines": partial(baseline_scores, leading),
    }
    for index, setup in enumerate(setups):
        first_draw = setups[index - index % study.reservoir_seeds]
        counts, lengths = _shot_counts(setup.job), _lengths(first_draw)
        for seed in range(study.seeds):
            work[f"trial-{index}-{seed}"] = partial(trial, setup, seed, counts, lengths)
        if study.capacities:
            work[f"capacities-{index}"] = partial(capacity_columns, setup, counts)
    return work


def _rows_of(index: int, setup: Setup, done: Results) -> Rows:
    """One reservoir's rows, seed after seed, with every column in its place."""
    job, rows = setup.job, []
    capacities = done[f"capacities-{index}"]["columns"] if job.study.capacities else repeat({})
    by_shots = dict(zip(_shot_counts(job), capacities, strict=False))
    for seed in range(job.study.seeds):
        drawn = {
            "reservoir_seed": job.seed,
            "study_seed": seed,
            "chosen_window": setup.design.window,
        }
        for row in done[f"trial-{index}-{seed}"]["rows"]:
            place = {name: row[name] for name in ("shots", "train_steps")}
            rows.append(place | drawn | dict.fromkeys(MEASURES) | row | by_shots[row["shots"]])
    return rows


def _measured(
    agenda: Agenda, setups: list[Setup], perform: Callable[[Work], Results]
) -> tuple[list[Rows], Results]:
    """Each reservoir's rows, and every piece of work."""
    done = perform(_trials(agenda, setups))
    by_reservoir = [_rows_of(index, setup, done) for index, setup in enumerate(setups)]
    pairs = enumerate(zip(setups, by_reservoir, strict=True))
    done |= perform({f"bounds-{index}": partial(paper_bounds, *pair) for index, pair in pairs})
    for index, rows in enumerate(by_reservoir):
        for row, columns in zip(rows, done[f"bounds-{index}"]["columns"], strict=True):
            row |= columns
    return by_reservoir, done


def _notes(agenda: Agenda, done: Results) -> list[str]:
    notes = [note for source in agenda.sources for note in source.notes] + _skipped(agenda.jobs)
    if any(job.data.file for job in agenda.jobs):
        notes.append("A file is the same for every seed, so no margin takes in the data's spread.")
    if why := done[f"trial-{agenda.leading}-0"].get("unpredicted"):
        notes.append(f"No prediction: {why}.")
    notes += [
        f"A capacity is cut short, and so too low. {cut}"
        for part in done.values()
        for cut in part.get("cut_short", ())
    ]
    return list(dict.fromkeys(notes))


def _summed_up(agenda: Agenda, main: Setup, by_reservoir: list[Rows], done: Results) -> Study:
    job, first = main.job, done[f"trial-{agenda.leading}-0"]
    draws, seeds = job.study.reservoir_seeds, job.study.seeds
    groups = list(zip(agenda.variants, batched(by_reservoir, draws, strict=True), strict=True))
    means = [averaged(variant.labels, own, seeds) for variant, own in groups]
    rows, leading = list(chain(*means)), means[agenda.leading // draws]
    headline = [row for row in leading if row.shots == job.execution.shots][-1]
    each = as_table([variant.labels | row for variant, own in groups for row in chain(*own)])
    result = StudyResult(
        test_nmse=headline.test_nmse,
        baselines=done["baselines"],
        rows=rows,
        variant=headline.variant,
        swept=list(job.study.sweep),
        certificate=Certificate.of(first["certificate"]),
        bounds=done[f"bounds-{agenda.leading}"]["account"],
        eigentasks={name: first.get(name) for name in ("eigentasks", "resolved")},
        diagnostics=done["diagnostics"],
        engine=main.reservoir.samplers[0].engine,
        shots=job.execution.shots,
        window=main.design.window,
        seeds=seeds,
        reservoir_seeds=draws,
        loss=job.study.loss,
        notes=_notes(agenda, done) + notes_on(as_table(rows), each, list(job.study.sweep)),
        versions=storage.versions(),
    )
    return Study(main, result, each)


def _of_earlier_release(main: Setup, folder: Path) -> Study | None:
    """The finished study in a folder, if its rows have no bounds. It is kept as it is."""
    if not (path := folder / "result.json").exists():
        return None
    with storage.reading(path, "a study's result", "delete it to have it written again"):
        stored = storage.read_own(path)
        if "variant" in stored:
            return None
        result = StudyResult.of({key: part for key, part in stored.items() if key != "format"})
    log.warning("An earlier release made this study. For rows with bounds, choose another --out")
    return Study(main, result)


@long_work()
def run_study(
    job: Job,
    folder: str | Path | None = None,
    *,
    reservoir: Reservoir | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Study:
    """Measure risk against shots, training length and a job's swept keys, beside the bounds.

    Each reservoir and its window are chosen once, and held while seeds vary the data and the shots.

    Args:
        job: The settings. Its ``[study]`` says what is varied.
        folder: Where to write the tables, the figures and the report. An interrupted study resumes.
        reservoir: Your own, in place of the one that the job would draw.
        workers: The number of local processes; all cores by default.
        scheduler: The address of a Dask scheduler, whose cluster then does the work.

    Returns:
        The study. Its ``table`` has the means over seeds, and its ``seeds`` each seed's rows.

    Raises:
        InputError: For a bad sweep, a real device, or a folder that holds something else.
        LimitError: For work of over an hour outside ``allow_long_work``.
    """
    folder = None if folder is None else Path(folder)
    if workers is not None and scheduler is not None:
        raise InputError("workers does not apply beside a scheduler, whose cluster has its own")
    job = (job if reservoir is None else job.with_reservoir(reservoir)).effective("study")
    agenda = Agenda.of(job)
    cost = partial(study_cost, agenda.jobs, folder, workers, scheduler, sources=agenda.sources)
    main = Setup.for_folder(job.at(leading_point(job)), folder, "study", cost)
    if folder and (earlier := _of_earlier_release(main, folder)):
        return earlier
    if not job.study.sweep and main.job != job:
        agenda = Agenda.of(main.job)  # a folder of format 1 keeps that format's noise
    _lengths(main)  # refuses bad ones before a folder is made
    expect(cost(main))
    perform = partial(
        complete, folder=folder and folder / "parts", workers=workers, scheduler=scheduler
    )
    with main.claim(folder, "study") if folder else nullcontext():
        if folder:
            claim_parts(folder, agenda.contents)
        setups = _setups(agenda, main, perform)
        study = _summed_up(agenda, main, *_measured(agenda, setups, perform))
        if folder:
            for name, content in study_files(study).items():
                storage.write_bytes(folder / name, content)
            storage.write_own(folder / "result.json", study.result)
    return study

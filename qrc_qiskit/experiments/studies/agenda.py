"""All the jobs of a study, with their data."""

from dataclasses import dataclass
from typing import Any

from ... import storage
from ...learning import draft
from ..jobs.job import Job
from ..jobs.setups import calibrations_hash, data_hash
from ..jobs.sources import Source, load_source
from .variants import Variant, identity, leading_point, variant_at, variants_of


@dataclass(frozen=True)
class Agenda:
    """What a study will run.

    Attributes:
        jobs: One for each reservoir: each variant's ``reservoir_seeds``, one after another.
        sources: Their data.
        leading: The place of the job that the summary and the diagnostics describe.
    """

    variants: list[Variant]
    jobs: list[Job]
    sources: list[Source]
    leading: int

    @classmethod
    def of(cls, job: Job) -> Agenda:
        """Read every variant's data and check its reservoir, so that no fault shows up late."""
        variants, leading = variants_of(job), identity(variant_at(job, leading_point(job)).job)
        jobs = [one for variant in variants for one in variant.draws]
        read: dict[Any, Source] = {}
        keys = [(str(one.data), one.data.task and one.seed) for one in jobs]
        for key, one in zip(keys, jobs, strict=True):
            read[key] = read.get(key) or load_source(one.data, one.seed)
        sources = [read[key] for key in keys]
        for variant, source in zip(variants, sources[:: job.study.reservoir_seeds], strict=True):
            draft(variant.job, source.dataset.series.shape[1]).check()
        return cls(variants, jobs, sources, list(map(identity, jobs)).index(leading))

    @property
    def contents(self) -> list[str]:
        """A hash of each job's settings, data and calibration, wherever their files lie."""
        return [
            storage.fingerprint(
                identity(job, data=job.data.model_dump(exclude={"file"})),
                data_hash(source),
                calibrations_hash(job, "study"),
            )
            for job, source in zip(self.jobs, self.sources, strict=True)
        ]

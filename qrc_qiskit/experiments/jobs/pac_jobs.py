"""Concept classes from TOML files."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from ... import pac
from ..._long_work import expect, long_work
from ..._sections import Count, Positive, Section, Word
from ...errors import InputError
from .job import read_toml
from .study_settings import Positives


class LearnerSettings(Section):
    """The arguments of ``make_learner`` and ``run_experiment``."""

    name: Annotated[str, Word] = "copies"
    copies: Positive | None = None
    concept: Count | list[Count] | None = None
    distribution: list[float] | None = None
    examples: Positives | None = None
    trials: Positive = 200
    backend: str = "aer"
    seed: Annotated[Count, Field(ge=0)] = 0
    budget: float | None = None


class PacJob(Section):
    """A state is a name such as ``"+y"``, or amplitudes: numbers, ``"0.6j"`` or ``[re, im]``."""

    states: list[Any]
    concepts: list[Any] | Literal["all"] = "all"
    epsilon: float = 0.1
    delta: float = 0.05
    learner: LearnerSettings = Field(default_factory=LearnerSettings)

    def concept_class(self) -> pac.ConceptClass:
        """The class that the file describes."""
        states = [
            list(map(_amplitude, s)) if isinstance(s, list) else pac.ket(str(s))
            for s in self.states
        ]
        labels = [list(row) if isinstance(row, str) else row for row in self.concepts]
        return pac.ConceptClass(states, None if self.concepts == "all" else labels)

    @long_work()
    def analysis(self) -> dict[str, Any]:
        """The class's figures, and its sample complexity.

        Returns:
            The figures by name, with None for one that does not exist. One that is past a limit of
            size is absent, and ``left_out`` gives the reason under its name.
        """
        concepts, alpha = self.concept_class(), 3 * self.epsilon
        expect(concepts.comparison_cost(opposite=True))
        found = pac.sample_complexity(concepts, self.epsilon, self.delta)
        quantities: dict[str, Callable[[], Any]] = {
            "vc_dimension": lambda: concepts.vc_dimension,
            "opposite_pairs": lambda: concepts.opposite_pairs,
            "F": lambda: concepts.max_opposite_fidelity,
            "B": lambda: concepts.opposite_rate,
            "Lambda(3 epsilon)": lambda: concepts.chernoff_rate(alpha) if alpha < 1 else None,
            "least_eigenvalue": concepts.least_eigenvalue,
        }
        figures, left_out = {}, dict(found.left_out)
        for name, compute in quantities.items():
            with pac.unless_past_a_limit(name, left_out):
                figures[name] = compute()
        return {
            **figures,
            **{name: getattr(found, name) for name in ("learnable", "necessary", "sufficient")},
            **found.to_dict(),
            "left_out": left_out,
            "summary": str(found),
        }

    def experiment(self, **changes: Any) -> pac.Experiment:
        """Run the file's learner, with any settings changed."""
        settings = self.learner.model_dump() | changes
        learner = pac.make_learner(
            settings.pop("name"), self.concept_class(), settings.pop("copies")
        )
        return pac.run_experiment(learner, epsilon=self.epsilon, delta=self.delta, **settings)


def _amplitude(value: Any) -> complex:
    try:
        if isinstance(value, str):
            return complex(value.replace(" ", "").replace("i", "j"))
        return complex(*value) if isinstance(value, list) else complex(value)
    except TypeError, ValueError:
        raise InputError(
            f'an amplitude is a number, "0.6+0.8j" or [re, im]; got {value!r}'
        ) from None


def load_pac_job(path: str | Path) -> PacJob:
    """Read and check a class file."""
    return PacJob.parse(read_toml(Path(path)))

"""A job's ``[data]``."""

from dataclasses import fields
from typing import Annotated, Self

from pydantic import Field, model_validator

from ..._checks import one_of
from ..._sections import Automatic, Count, Listed, Positive, Section, Word
from ...data import ReadOptions, parse_task
from ...errors import InputError
from ...learning import FRAMINGS

Columns = Annotated[list[str | int], Listed]
Probability = Annotated[float, Field(gt=0, lt=1)]
READ_OPTIONS = {field.name for field in fields(ReadOptions)}


class DataSettings(Section, ReadOptions):  # type: ignore[misc]
    """A task, or the columns of a file with the options of ``ReadOptions``."""

    task: str | None = None
    steps: Positive | None = None
    file: str | None = None
    column: Columns = Field(default_factory=list)
    inputs: Columns = Field(default_factory=list)
    ahead: Annotated[Count, Field(ge=0, le=1)] = 1
    transform: Annotated[str, Word] = "auto"
    period: Automatic = None
    repair: bool = True
    horizon: Annotated[Count, Field(ge=0, le=10_000)] = 0
    interval: Probability = 0.9

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.task is None) == (self.file is None):
            raise InputError("give either task or file")
        one_of("transform", self.transform, ("auto", *FRAMINGS))
        if self.task is not None:
            parse_task(self.task)
            self.__dict__["steps"] = self.steps or 3000
            if self.transform == "auto":
                self.__dict__["transform"] = "level"  # a task is posed as it is defined
        elif not (self.ahead or self.inputs):
            raise InputError("with ahead = 0, inputs must name the columns to predict from")
        if self.horizon > 1 and self.inputs:
            raise InputError("the future of other inputs is unknown, so horizon can be at most 1")
        return self

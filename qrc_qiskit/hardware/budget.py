"""The budget: which one is in force, and whether some jobs fit into what is left of it."""

import math
from dataclasses import dataclass
from typing import Any

from .. import storage
from .._checks import real
from ..errors import InputError
from .costs import least_cap, share_caps
from .ledger import all_attempts, store_folder
from .providers import Instance, Provider

DEFAULT_BUDGET = 600.0  # the Open plan's ten minutes


def give_budget(seconds: float | None) -> None:
    """Record the budget that the user has just given, if they gave one."""
    if seconds is not None:
        storage.write_record(
            store_folder() / "budget.json", {"seconds": real("budget", seconds, 0)}
        )


def forget_budget() -> None:
    """Record that a new job has gone out under the default, which supersedes a given budget."""
    (store_folder() / "budget.json").unlink(missing_ok=True)


def budget_in_force(stored: float | None) -> float | None:
    """The budget of a stored run or model: the one that was given last, or else its own."""
    if not (path := store_folder() / "budget.json").exists():
        return stored
    with storage.reading(path, "a budget", "give a budget again"):
        return real("its budget", storage.read_record(path)["seconds"], 0)


@dataclass(frozen=True)
class Quote:
    """What sending some jobs would cost, beside what is left. All times are QPU seconds.

    Attributes:
        backend: The device's name.
        estimates: One for each job that would be sent now.
        later_calls: How many calls will follow this one, as in a closed loop.
        later: The estimates of all their jobs.
        budget: The limit for 28 days. It is infinite for a free backend.
        spent: The final bills of those days.
        reserved: The caps of earlier jobs whose bills are not final.
        instance: The instance that would pay.
        instance_left: Its own allowance, less the caps that are reserved on it.
    """

    backend: str
    estimates: tuple[float, ...]
    later_calls: int
    later: tuple[float, ...]
    budget: float
    spent: float = 0.0
    reserved: float = 0.0
    instance: Instance | None = None
    instance_left: float = math.inf

    @classmethod
    def of(
        cls,
        provider: Provider,
        budget: float | None,
        estimates: list[float],
        later_calls: int,
        whole_call: list[float],
    ) -> Quote:
        """Read the ledger and the instance as they are now. No budget means the default."""
        limit = DEFAULT_BUDGET if budget is None else real("budget", budget, 0)
        jobs = provider.name, tuple(estimates), later_calls, tuple(whole_call * later_calls)
        if provider.billing == "free":
            return cls(*jobs, limit if provider.is_rehearsal else math.inf)
        attempts, instance, left = all_attempts(), provider.instance(), math.inf
        if instance is not None and instance.remaining_seconds is not None:
            promised = (
                one.reserved
                for one in attempts
                if one.instance in (instance.id, None) or instance.id in one.earlier_instances
            )
            left = max(0, instance.remaining_seconds - sum(promised))
        spent, reserved = sum(a.spent for a in attempts), sum(a.reserved for a in attempts)
        return cls(*jobs, limit, spent, reserved, instance, left)

    @property
    def seconds(self) -> float:
        """The estimated cost of all that would be sent."""
        return float(sum(self.estimates + self.later))

    @property
    def needed(self) -> int:
        """What must be left, so that no job is stopped for lack of time."""
        return sum(map(least_cap, self.estimates + self.later))

    @property
    def budget_left(self) -> float:
        """What is neither spent nor reserved."""
        return max(0.0, self.budget - self.spent - self.reserved)

    @property
    def excess(self) -> float:
        """How far the need exceeds the budget or the instance's allowance; 0 if it fits both."""
        return max(0.0, self.needed - min(self.budget_left, self.instance_left))

    def caps(self) -> list[int]:
        """Each job's cap. Together they leave the later calls their share.

        Raises:
            ValueError: If the jobs do not fit.
        """
        self.check()
        caps = share_caps(self.estimates + self.later, min(self.budget_left, self.instance_left))
        return caps[: len(self.estimates)]

    def check(self) -> None:
        """Raise an ``InputError`` that says why, if the jobs do not fit."""
        if not self.excess:
            return
        loop = f" for {self.later_calls + 1:,} steps in closed loop" * bool(self.later)
        need = (
            f"an estimated {self.seconds:,.1f} s of QPU time{loop}, or {self.needed:,} s with the "
            "margin that keeps a job from being stopped,"
        )
        reserved = (
            f" {self.reserved:,.0f} s are reserved for jobs whose bills are not final; they come "
            "back when those jobs end or are cancelled."
        ) * bool(self.reserved)
        if self.instance is not None and self.instance_left < self.budget_left:
            raise InputError(
                f"{need} is over the {self.instance_left:,.0f} s that the instance "
                f"{self.instance.name!r} has left.{reserved} Use fewer steps or shots, or another "
                "instance"
            )
        used = self.spent + self.reserved
        earlier = f" after {used:,.1f} s in the last 28 days," * bool(used)
        raise InputError(
            f"{need}{earlier} is over the budget of {self.budget:g} s by {self.excess:,.1f} s."
            f"{reserved} Use fewer steps or shots, or raise budget"
        )

    def to_dict(self) -> dict[str, Any]:
        """The figures as a plan gives them."""
        instance = self.instance
        return {
            "jobs_to_send": len(self.estimates + self.later),
            "seconds_to_send": self.seconds,
            "needed_seconds": self.needed,
            "budget": self.budget,
            "spent_seconds": self.spent,
            "reserved_seconds": self.reserved,
            "excess_seconds": self.excess,
            "instance": instance and instance.name,
            "instance_crn": instance and instance.id,
            "instance_plan": instance and instance.plan,
            "instance_is_paid": instance and instance.is_paid,
            "instance_seconds": None if math.isinf(self.instance_left) else self.instance_left,
        }

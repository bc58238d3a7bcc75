"""The attempts to run one chunk, as its record keeps them."""

from dataclasses import asdict
from pathlib import Path

from .. import storage
from ..errors import InputError
from .attempts import Attempt, UnknownAccount
from .copies import Copies
from .costs import full_cap
from .providers import LIVE, HardwareError, Provider, RemoteJob

RECORDS = "chunk-*.json"


def read_attempts(path: Path) -> list[Attempt]:
    """The attempts in one copy of a chunk's record."""
    with storage.reading(path, "a chunk's record"):
        attempts = list(map(Attempt.from_dict, storage.read_record(path)["attempts"]))
        if not attempts or min(one.time + one.spent + one.reserved for one in attempts) < 0:
            raise InputError("it has no sound attempt")
        return attempts


def request_tag(attempt: Attempt) -> str:
    """An attempt's tag is that of its request, followed by the chunk's number and its own."""
    return attempt.tag.rsplit("-", 2)[0]


def chunk_number(name: str) -> int | None:
    """The chunk that a record's file name stands for; None for a name such as a backup's."""
    digits = name.removeprefix("chunk-").removesuffix(".json")
    return int(digits) if digits.isdigit() else None


class History:
    """Every attempt at one chunk.

    Args:
        copies: The request's folders.
        chunk: The chunk's number.
        tag: The request's tag, if that is known. A record with another tag is a foreign file.

    Attributes:
        damage: Why no copy of the record could be read, until it is restored.
    """

    def __init__(self, copies: Copies, chunk: int, tag: str | None) -> None:
        self._copies, self._name = copies, f"chunk-{chunk:04}.json"
        self._prefix = tag and f"{tag}-{chunk}-"
        self.attempts: list[Attempt] = []
        self.damage: storage.DamagedFile | None = None
        try:
            self.attempts = copies.read(self._name, self._parse, _progress) or []
        except storage.DamagedFile as fault:
            self.damage = fault

    def _parse(self, path: Path) -> list[Attempt]:
        attempts = read_attempts(path)
        if self._prefix and not all(one.tag.startswith(self._prefix) for one in attempts):
            raise storage.DamagedFile(f"{path} is the record of another chunk")
        return attempts

    @property
    def current(self) -> Attempt | None:
        """The attempt that has the results or may bring them; failing that, the last one."""
        hopeful = [one for state in ("done", *LIVE) for one in self.attempts if one.state == state]
        return next(iter(hopeful or self.attempts[-1:]), None)

    @property
    def next_tag(self) -> str:
        """An attempt that left no job keeps its tag, so that the job is found if it turns up."""
        return f"{self._prefix}{sum(one.job_id is not None for one in self.attempts)}"

    def begin(self, attempt: Attempt) -> None:
        """Record an attempt under :attr:`next_tag`, before anything is sent."""
        if self.attempts and self.attempts[-1].job_id is None:
            earlier = self.attempts.pop()
            attempt.unanswered = earlier.unanswered
            used = {earlier.instance, *earlier.earlier_instances} if earlier.unanswered else set()
            attempt.earlier_instances = sorted(one for one in used - {attempt.instance} if one)
        attempt.unanswered.append((attempt.time, attempt.cap))
        self.attempts.append(attempt)
        self.save()

    def look_up(self, attempt: Attempt, provider: Provider) -> list[RemoteJob]:
        """Ask the provider about one attempt, and save what has changed."""
        before = asdict(attempt)
        try:
            jobs = attempt.look_up(provider)
        except UnknownAccount as error:
            records = " and ".join(map(str, self._copies.paths(self._name)))
            raise HardwareError(
                f"{error}. Sign in with the account that sent it; or, if the job was deleted, "
                f"remove {records}"
            ) from None
        if asdict(attempt) != before:
            self.save()
        return jobs

    def adopt(self, provider: Provider, estimate: float) -> bool:
        """Record a job under :attr:`next_tag` that the provider has and this record lacks.

        Such a job was sent from another machine, or its record was lost. Returns whether one was.
        """
        tag = self.next_tag
        if not self._prefix or any(one.tag == tag for one in self.attempts):
            return False
        if not (jobs := provider.find(tag, None, None)):
            return False
        first = jobs[0]
        found = Attempt(tag, first.state, first.created, estimate, full_cap(estimate), "reported")
        found.job_id, found.instance, found.is_cap_guessed = first.id, first.instance, True
        found.look_up(provider)
        self.attempts.append(found)
        return True

    def save(self) -> None:
        """Write the record to every folder."""
        self.forget_damage()
        record = {"attempts": self.attempts}
        self._copies.write(self._name, lambda path: storage.write_record(path, record))

    def forget_damage(self) -> None:
        """Set an unreadable record aside, once the provider has said all that it knows."""
        if self.damage:
            self._copies.set_aside(self._name)
            self.damage = None


def _progress(attempts: list[Attempt]) -> tuple[float, ...]:
    """Of two copies of a record, the one that knows more. The service settles what remains."""
    jobs = sum(len(one.bills) for one in attempts)
    final = sum(seconds is not None for one in attempts for seconds in one.bills.values())
    return jobs, len(attempts), attempts[-1].time, final, attempts[-1].state not in LIVE

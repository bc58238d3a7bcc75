"""A stored request for shots. However often it is asked for, each chunk is paid for once."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import storage
from .._progress import announce, log
from . import ledger
from .chunk import Chunk, describe_chunk
from .copies import Copies
from .history import RECORDS, chunk_number
from .manifest import Build, Manifest, read_request, sent_tags
from .providers import LIVE, HardwareError, Provider

_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.2, 60


class Request:
    """The chunks of one workload, in the user's store and, if given, in a run folder too.

    A chunk's attempt is recorded before it is sent, under a tag that can be derived again, so a
    process that dies at any point leaves enough to find its job. ``send_all`` does the sending.

    Args:
        key: A hash of what is asked, without what may change meanwhile, such as the calibration.
        provider: The service.
        build: Compiles the workload: while nothing has been sent, and to restore damaged files.
        mirror: A folder that gets a copy of every file, and from which a lost store is restored.
        calibration: That for which the request was once compiled, in case its record is lost.
    """

    def __init__(
        self,
        key: str,
        provider: Provider,
        build: Build | None = None,
        mirror: Path | None = None,
        calibration: dict[str, Any] | None = None,
    ) -> None:
        self.key, self.provider, self._build, self._calibration = key, provider, build, calibration
        self._stored_in = (
            [] if provider.is_rehearsal else [ledger.store_folder() / "requests" / key]
        )
        self._copies = Copies(self._stored_in)
        self._manifest: Manifest | None = None
        self._chunks: list[Chunk] = []
        if mirror is not None:
            self.copy_to(mirror)

    def copy_to(self, mirror: Path) -> None:
        """From now on, keep a copy of every file under ``mirror``."""
        folders = [*self._stored_in, mirror / self.key]
        tags = list(map(self._submitted_tag, folders))
        if len(tags) == 2 and all(tags) and tags[0] != tags[1]:
            # Two machines each paid for this request. The run keeps its own, and both are counted.
            folders[0] = folders[0].with_name(f"{self.key}-{tags[1]}")
        self._copies.folders = folders
        if self._manifest is not None and self._manifest.is_stored:
            self._manifest = None  # reading it again makes the copies

    def _submitted_tag(self, folder: Path) -> str | None:
        with suppress(storage.DamagedFile):
            tag = read_request(folder / "request.json", self.key)["tag"]
            return tag if tag in sent_tags(folder) else None
        return None

    def locked(self) -> AbstractContextManager[None]:
        """Keep other processes away from the store, if this request is in it."""
        return ledger.locked() if self._stored_in else nullcontext()

    @property
    def has_begun(self) -> bool:
        """Whether anything was ever sent for it."""
        return bool(self._copies.names(RECORDS) or self._copies.names("bits-*.npz"))

    @property
    def manifest(self) -> Manifest:
        """What is sent."""
        if self._manifest is None:
            self.refresh()
        assert self._manifest is not None
        return self._manifest

    def refresh(self) -> list[Chunk]:
        """Ask the service about all that is not final, and store the results that are ready.

        A fault in one chunk becomes that chunk's ``error``, and does not stop the others.

        Raises:
            DamagedFile: If the request's own record is beyond repair.
        """
        with self.locked():
            self._open()
            return self._chunks

    def _open(self) -> None:
        if self._manifest is not None and not self.has_begun:
            self._use(self._manifest)
            return
        try:
            record = self._copies.read("request.json", partial(read_request, key=self.key))
        except storage.DamagedFile as fault:
            self._compile(fault)
            return
        if record is not None:
            self._use_stored(record)
        # Until something is sent, compiling again costs nothing and uses today's calibration.
        if record is None or (self._build is not None and not self.has_begun):
            self._compile(storage.DamagedFile(f"request.json of the request {self.key} is missing"))

    def _use_stored(self, record: dict[str, Any]) -> None:
        known = self._manifest
        if known is not None and known.is_stored and known.tag == record["tag"]:
            self._use(known)
            return
        manifest = Manifest(self.key, self._copies, record, self._build)
        self._use(manifest)
        for complete_copies in (manifest.arrays, manifest.circuits) if self.has_begun else ():
            try:
                complete_copies()
            except storage.DamagedFile as error:  # it is raised again by what needs the file
                log.warning("%s", error)

    def _use(self, manifest: Manifest) -> None:
        if manifest is not self._manifest:
            numbers = range(len(manifest.demands))
            self._chunks = [Chunk(n, self._copies, self.provider, manifest) for n in numbers]
            self._manifest = manifest
        for chunk in self._chunks:
            chunk.refresh()

    def _compile(self, fault: storage.DamagedFile) -> None:
        """Draft the request. One that has begun is accepted only if it comes out as it was sent."""
        if self._build is None:
            raise fault
        had_begun = self.has_begun
        tags = {tag for folder in self._copies.folders for tag in sent_tags(folder)}
        for calibration in [*filter(None, [self._calibration]), None]:
            draft = Manifest.draft(
                self.key, self._copies, self.provider.name, self._build(calibration)
            )
            if tags and draft.tag not in tags:
                continue
            if had_begun and (tags or self.provider.find(f"{draft.tag}-0-0", None, None)):
                self._copies.set_aside("request.json")
                draft.store()
            elif had_begun:
                continue
            self._use(draft)
            if self.has_begun or calibration is None:
                return
        raise fault

    def cancel(self) -> list[Chunk]:
        """Cancel the live jobs, even if only their chunks' records can be read.

        Finished chunks are kept. Each chunk's ``may_be_queued`` says whether this has worked.
        """
        with self.locked():
            try:
                chunks = self.refresh()
            except (storage.DamagedFile, HardwareError) as fault:
                if not self.has_begun:
                    raise
                log.warning("%s", fault)
                numbers = map(chunk_number, self._copies.names(RECORDS))
                chunks = [Chunk(n, self._copies, self.provider) for n in numbers if n is not None]
            for chunk in chunks:
                chunk.cancel()
        return chunks

    def results(self) -> list[np.ndarray]:
        """Each program's bits, as ``(bindings, shots, bits)``. :func:`wait_for` comes first."""
        pieces: dict[int, list[np.ndarray]] = {}
        with self.locked():
            for chunk, plan in zip(self._chunks, self.manifest.record["chunks"], strict=True):
                for bits, (program, _, _) in zip(chunk.bits(), plan["slices"], strict=True):
                    pieces.setdefault(program, []).append(bits)
        return [np.concatenate(parts) for parts in pieces.values()]

    def run_time_calibration(self) -> dict[str, Any] | None:
        """The service's calibration while the longest chunk ran, if that could be read."""
        longest = max(self._chunks, key=lambda chunk: chunk.demand.formula_seconds)
        with self.locked():
            return longest.calibration()


def for_each(
    requests: list[Request], action: Callable[[Request], list[Chunk]]
) -> list[list[Chunk]]:
    """Do something to every request, even if one of them fails. The first fault is then raised."""
    done, faults = [], []
    for request in requests:
        try:
            done.append(action(request))
        except (storage.DamagedFile, HardwareError) as fault:
            faults.append(fault)
    if faults:
        raise faults[0]
    return done


def wait_for(requests: list[Request], resend: str = "repeating the call") -> None:
    """Wait until no job is live, storing each result as it comes.

    Args:
        requests: They have been sent.
        resend: How the user sends what is missing, for the error's advice.

    Raises:
        HardwareError: Naming each chunk that is then without results. The others are stored.
    """
    pause = _FIRST_POLL_SECONDS
    while True:
        chunks = [chunk for own in for_each(requests, Request.refresh) for chunk in own]
        if not any(chunk.state in LIVE and not chunk.error for chunk in chunks):
            break
        if pause == _FIRST_POLL_SECONDS:
            announce("Waiting for the device. It is safe to stop, and to ask again later")
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_POLL_SECONDS)
    if faults := [describe_chunk(chunk.to_dict()) for chunk in chunks if chunk.state != "done"]:
        advice = "ask again later"
        if any(chunk.is_missing for chunk in chunks):
            advice = f"{resend} sends only what is missing"
        raise HardwareError(f"{'; '.join(faults)}. Finished chunks are kept: {advice}")

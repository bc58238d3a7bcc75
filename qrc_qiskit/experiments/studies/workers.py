"""Independent pieces of work that are stored as they finish, so that a rerun resumes."""

import json
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits
lazy from joblib import Parallel, cpu_count, delayed

from ... import storage
from ..._long_work import already_counted
from ..._progress import log, track
from ...errors import InputError

Work = dict[str, Callable[[], dict[str, Any]]]
_CONTENTS = "contents"


def _perform(name: str, work: Callable[[], dict[str, Any]]) -> tuple[str, dict[str, Any]]:
    # One thread gives the same rounding on every machine's workers as in a serial run.
    with threadpool_limits(1), already_counted():
        return name, json.loads(storage.to_json(work()))


def _locally(work: Work, workers: int | None) -> Iterator[tuple[str, dict[str, Any]]]:
    parallel = Parallel(
        min(worker_count(workers), len(work)), return_as="generator_unordered", batch_size=1
    )
    yield from parallel(delayed(_perform)(*item) for item in work.items())


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a cluster needs the dask extra: pip install 'qrc-qiskit[dask]'") from None
    try:
        return Client(address, timeout=10)
    except ValueError as error:
        raise InputError(f"{address!r} is not the address of a Dask scheduler: {error}") from None


def worker_count(workers: int | None, scheduler: str | None = None) -> int:
    """How many pieces can run at one time."""
    if scheduler is None:
        return workers or cpu_count()
    with _client(scheduler) as client:
        return sum(client.nthreads().values())


def _on_cluster(work: Work, address: str) -> Iterator[tuple[str, dict[str, Any]]]:
    with _client(address) as client:
        from distributed import as_completed

        futures = [client.submit(_perform, *item, pure=False, retries=1) for item in work.items()]
        yield from (result for _, result in as_completed(futures, with_results=True))


def _stored(path: Path) -> dict[str, Any]:
    with storage.reading(path, "a part of this study", "delete it to have it computed again"):
        record = storage.read_own(path, path.parents[1])
        if record.get("part", path.stem) != path.stem:
            raise InputError(f"it holds {record['part']}")
        return record["result"]


def finished_parts(folder: Path | None) -> set[str]:
    """The names of the parts that a study's folder holds, if it says what they are parts of."""
    names = {path.stem for path in folder.glob("parts/*.json")} if folder else set()
    return names if _CONTENTS in names else set()


def claim_parts(folder: Path, contents: list[str]) -> None:
    """Note the hashes of what a study's parts depend on, and refuse parts that had others.

    Parts without such a note come from a release whose rows had no bounds, and are moved aside.
    """
    if not finished_parts(folder) and any(folder.glob("parts/*.json")):
        kept = (folder / "parts").rename(folder / f"parts-{uuid.uuid4().hex[:6]}")
        log.warning("The earlier parts of this study cannot be continued, and are kept in %s", kept)
    stored = complete({_CONTENTS: lambda: {"hashes": contents}}, folder / "parts", workers=1)
    if stored[_CONTENTS]["hashes"] != contents:
        raise InputError(
            f"{folder} holds a study of other points, or a file that the sweep names has changed; "
            "choose another --out"
        )


def complete(
    work: Work, folder: Path | None, workers: int | None = None, scheduler: str | None = None
) -> dict[str, dict[str, Any]]:
    """Each piece's result: read from a study's folder of parts, or computed and written there."""
    paths = {name: folder / f"{name}.json" for name in work} if folder else {}
    done = {name: _stored(path) for name, path in paths.items() if path.exists()}
    if missing := {name: piece for name, piece in work.items() if name not in done}:
        results = _on_cluster(missing, scheduler) if scheduler else _locally(missing, workers)
        for name, result in track(results, "Studying", len(missing)):
            done[name] = result
            if folder:
                storage.write_own(paths[name], {"part": name, "result": result}, folder.parent)
    return done

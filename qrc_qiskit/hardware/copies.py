"""A request's files, kept in the user's store and in a run folder. Each copy mends the other."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import storage


class Copies:
    """Folders that should hold the same files. The first one is trusted most."""

    def __init__(self, folders: list[Path]) -> None:
        self.folders = folders

    def paths(self, name: str) -> list[Path]:
        """The copies of a file that exist."""
        return [folder / name for folder in self.folders if (folder / name).exists()]

    def names(self, pattern: str) -> list[str]:
        """The names in any folder that match a pattern."""
        return sorted({path.name for folder in self.folders for path in folder.glob(pattern)})

    def read[Content](
        self,
        name: str,
        parse: Callable[[Path], Content],
        progress: Callable[[Content], Any] | None = None,
    ) -> Content | None:
        """Read a sound copy of a file, and make the other copies equal to it.

        Args:
            name: The file.
            parse: Reads one copy, and raises ``DamagedFile`` if it cannot be used.
            progress: For a file that changes, a sort key under which the newest copy is largest.

        Returns:
            What ``parse`` gave, or None if no copy exists.

        Raises:
            DamagedFile: If copies exist and none is sound. They are left as they are.
        """
        sound: dict[Path, Content] = {}
        faults: dict[Path, storage.DamagedFile] = {}
        for path in self.paths(name):
            if any(_same(path, other) for other in sound):
                continue
            try:
                sound[path] = parse(path)
            except storage.DamagedFile as fault:
                faults[path] = fault
        if not sound:
            if faults:
                raise storage.DamagedFile("; ".join(map(str, faults.values())))
            return None
        best = max(sound, key=lambda path: progress(sound[path]) if progress else 0)
        for path in (folder / name for folder in self.folders):
            if path.exists() and _same(path, best):
                continue
            if path in faults or progress is None:
                differs = storage.DamagedFile(f"{path} differs from its copy, {best}")
                storage.set_aside(path, faults.get(path, differs))
            storage.write_bytes(path, best.read_bytes())
        return sound[best]

    def set_aside(self, name: str) -> None:
        """Make way for a file of which no copy is sound."""
        for path in self.paths(name):
            storage.set_aside(path, storage.DamagedFile(f"{path} is damaged"))

    def write(self, name: str, write: Callable[[Path], None]) -> None:
        """Have ``write`` make the first copy, and duplicate it."""
        first, *others = (folder / name for folder in self.folders)
        write(first)
        for path in others:
            storage.write_bytes(path, first.read_bytes())


def _same(first: Path, second: Path) -> bool:
    return first == second or first.read_bytes() == second.read_bytes()

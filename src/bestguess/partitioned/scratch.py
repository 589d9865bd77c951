"""What one step leaves on disk for the next, in a folder that all workers share.

Every attempt at a task writes to a new name and returns it. So a task that is killed, or run
twice, leaves at worst a file that nobody reads.
"""

import os
import pickle
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True, slots=True)
class Stored:
    path: Path
    offset: int
    size: int

    def load(self) -> Any:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            return pickle.load(file)


@dataclass(frozen=True)
class Scratch:
    folder: Path

    def new_path(self, suffix: str = "") -> Path:
        return self.folder / f"{os.urandom(12).hex()}{suffix}"

    def store(self, item: Any) -> Stored:
        return self.store_each([(0, item)])[0]

    def store_each(self, items: Iterable[tuple[int, Any]]) -> dict[int, Stored]:
        """Numbered items in one file, from which each can be loaded alone."""
        path, stored = self.new_path(), {}
        with path.open("xb") as file:
            for number, item in items:
                start = file.tell()
                pickle.dump(item, file, pickle.HIGHEST_PROTOCOL)
                stored[number] = Stored(path, start, file.tell() - start)
        return stored


def by_number(shelves: Iterable[dict[int, Stored]]) -> dict[int, list[Stored]]:
    """The second half of a shuffle: for each number, what every task stored under it."""
    gathered: dict[int, list[Stored]] = {}
    for shelf in shelves:
        for number, stored in shelf.items():
            gathered.setdefault(number, []).append(stored)
    return dict(sorted(gathered.items()))

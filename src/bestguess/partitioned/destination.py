"""Where the answers go. They are made out of sight, and moved there once all are ready."""

import glob
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, ClassVar

from bestguess.atomic import replacing
from bestguess.errors import InputError
from bestguess.partitioned.scratch import Scratch
from bestguess.partitioned.sources import Name, is_parquet, is_table, names_folder
from bestguess.partitioned.workers import Workers
from bestguess.tables.writing import format_of, join_files

# Empty, since Polars would try to read anything else in the folder as a part.
COMPLETE = "_SUCCESS"
_OUR_PART = re.compile(r"bestguess-\d+-of-\d+\.[a-z.]+")


@dataclass(frozen=True)
class Destination:
    """Nowhere: the caller wants only the outcome."""

    suffix: str | None = None
    """That of the parts; "" for the CSV of a pipe, and None if there are none."""
    repeats_header: ClassVar[bool] = False

    def assembled(self, parts: list[Path], workers: Workers) -> list[Path]:
        """The files to publish."""
        return parts

    def publish(self, parts: Sequence[Path], scratch: Scratch) -> None:
        """Put the finished parts in their place."""

    @contextmanager
    def staging(self, parent: Path | None) -> Iterator[Scratch]:
        with _folder_of_run(parent or Path(tempfile.gettempdir()), ".bestguess") as scratch:
            if parent is None:
                scratch.folder.chmod(0o700)  # other users look into the temporary folder
            yield scratch


@dataclass(frozen=True, kw_only=True)
class _Pipe(Destination):
    stream: BinaryIO

    def publish(self, parts: Sequence[Path], scratch: Scratch) -> None:
        for part in parts:
            with part.open("rb") as file:
                shutil.copyfileobj(file, self.stream)


@dataclass(frozen=True, kw_only=True)
class _OnDisk(Destination):
    path: Path

    @contextmanager
    def staging(self, parent: Path | None) -> Iterator[Scratch]:
        home, name = self._home(), f".{self.path.name[-100:]}.partial"
        # What a killed run left behind. One that still runs loses its folder, and so stops.
        for earlier in home.glob(f"{glob.escape(name)}-{'[0-9a-f]' * 16}"):
            shutil.rmtree(earlier, ignore_errors=True)
        with _folder_of_run(home, name) as scratch:
            yield scratch

    def _home(self) -> Path:
        """A folder from which a file can be renamed into the output."""
        return self.path.parent


@dataclass(frozen=True, kw_only=True)
class _File(_OnDisk):
    def assembled(self, parts: list[Path], workers: Workers) -> list[Path]:
        scratch, suffix = workers.scratch, self.suffix or ""

        def join() -> list[Path]:
            join_files(parts, joined := scratch.new_path(suffix))
            return [joined]

        return parts if len(parts) == 1 else workers.once("Joining the parts", join)

    def publish(self, parts: Sequence[Path], scratch: Scratch) -> None:
        [whole] = parts
        with replacing(self.path) as temporary:
            shutil.copymode(temporary, whole)
            whole.replace(temporary)


@dataclass(frozen=True, kw_only=True)
class _Folder(_OnDisk):
    repeats_header: ClassVar[bool] = True

    def publish(self, parts: Sequence[Path], scratch: Scratch) -> None:
        # A new folder appears in one step. One that exists keeps its other files and its rights.
        folder = self.path if self.path.exists() else scratch.new_path()
        folder.mkdir(exist_ok=True)
        earlier = self.earlier_parts()
        (folder / COMPLETE).unlink(missing_ok=True)
        for part in earlier:
            part.rename(scratch.new_path())  # quicker than deleting it
        digits = max(len(str(len(parts))), 5)
        for number, part in enumerate(parts, 1):
            name = f"bestguess-{number:0{digits}}-of-{len(parts):0{digits}}{self.suffix}"
            part.rename(folder / name)
        (folder / COMPLETE).touch()
        if folder != self.path:
            folder.rename(self.path)

    def earlier_parts(self) -> list[Path]:
        """The parts of an earlier run. Any other table would be read as one of the answers."""
        tables = [path for path in sorted(self.path.glob("[!._]*")) if is_table(path)]
        for path in tables:
            if not _OUR_PART.fullmatch(path.name):
                raise InputError(
                    f"{self.path} already holds {path.name}, which would be taken for a part of "
                    "the output. Name a new or empty folder."
                )
        return tables

    def _home(self) -> Path:
        cut_off = os.path.ismount(self.path) or not os.access(self.path.parent, os.W_OK)
        return self.path if cut_off and self.path.exists() else self.path.parent


def destination(output: Name | BinaryIO | None, inputs: Sequence[Path]) -> Destination:
    """What an output's name asks for, checked before any work is done."""
    if output is None:
        return Destination()
    if not isinstance(output, str | os.PathLike):
        return _Pipe("", stream=output)
    named = Path(output)
    is_folder = names_folder(output) or not named.suffix  # a Path drops the closing slash
    is_pattern = named.name.startswith("*.")
    path = (named.parent if is_pattern else named).resolve()
    if path.exists() and not (path.is_dir() if is_folder else path.is_file()):
        kind = "a folder" if is_folder else "an ordinary file"
        raise InputError(f"{output} is not {kind}. Choose another name for the output.")
    for part in inputs:
        if path in (real := part.resolve(), real.parent):
            raise InputError(f"The output would replace or hold {part}, an input. Name another.")
    if not is_folder:
        return _File(_suffix(named), path=path)
    folder = _Folder(_suffix(named) if is_pattern else _suffix_like(inputs[0]), path=path)
    folder.earlier_parts()
    return folder


def _suffix(path: Path) -> str:
    return f".{format_of(path)}" + (".gz" if path.suffix.lower() == ".gz" else "")


def _suffix_like(part: Path) -> str:
    if is_parquet(part):
        return ".parquet"
    return _suffix(part) if is_table(part) and part.suffix.lower() != ".xlsx" else ".csv"


@contextmanager
def _folder_of_run(parent: Path, name: str) -> Iterator[Scratch]:
    folder, discarded = (parent.absolute() / f"{name}-{os.urandom(8).hex()}" for _ in range(2))
    try:
        folder.mkdir()
    except FileNotFoundError as error:
        raise InputError(
            f"Cannot write in {parent}: there is no such folder. Create it."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot write in {parent}: {error.strerror}.") from error
    try:
        yield Scratch(folder)
    except BrokenPipeError:
        raise
    except (OSError, InputError) as error:
        if not folder.exists():
            raise InputError(
                "The job's working folder was removed, as happens when another job starts on the "
                "same output. This one has stopped."
            ) from error
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"The job could not use its working folder in {parent}: {error.strerror or error}."
        ) from error
    finally:
        # Tasks that outlive an interruption cannot add files to a folder that has moved.
        with suppress(OSError):
            folder = folder.rename(discarded)
        shutil.rmtree(folder, ignore_errors=True)

"""Files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bestguess.errors import InputError


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A temporary path with the same suffix, which takes the place of `path` if all goes well."""
    target = Path(path).resolve()
    temporary = target.with_name(f".partial-{os.urandom(4).hex()}-{target.name[-100:]}")
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path} is not an ordinary file. Choose another name for the output.")
        temporary.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        temporary.replace(target)
    except BrokenPipeError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"Cannot write {path}: its folder does not exist. Create it.") from error
    except OSError as error:
        cause = error.strerror or error
        raise InputError(
            f"Cannot write {path}: {cause}. An earlier file is left as it was."
        ) from error
    finally:
        if temporary.exists():
            temporary.unlink()

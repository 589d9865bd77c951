"""Whether work that cannot be cut into chunks fits into this machine."""

import os
from pathlib import Path

from bestguess.errors import InputError

_USUAL_BYTES = 8 << 30


def check_fit(needed: int, purpose: str, remedy: str) -> None:
    if needed > (memory := memory_bytes()):
        raise InputError(
            f"{purpose} at once. That would take about {needed / 1e9:,.1f} GB, and this machine "
            f"has {memory / 1e9:,.1f}. {remedy}"
        )


def memory_bytes() -> int:
    """The memory of this machine, or of the container that we run in."""
    if not hasattr(os, "sysconf"):
        return _USUAL_BYTES
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limit = Path("/sys/fs/cgroup/memory.max")
    allowed = limit.read_text().strip() if limit.exists() else "max"
    return min(memory, int(allowed)) if allowed.isdigit() else memory

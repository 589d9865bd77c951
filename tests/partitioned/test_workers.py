import os
import platform
import signal
import subprocess
import sys

import pytest

FAULTS = """
import resource, numpy as np
from bestguess.partitioned.allocator import reuse_freed_memory
def faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(100):
        np.ones(100_000)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
slow = faults()
reuse_freed_memory()
print(slow, faults())
"""

ENDLESS_TASK = """
import sys, threading
from bestguess.cli import main
from bestguess.partitioned import chunks
def look(*_, **__):
    print("started", flush=True)
    threading.Event().wait()
chunks._look = look
sys.argv[1:] = "shrink means in.csv --value x --se 1 -o out/".split()
sys.exit(main())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="a setting of glibc")
def test_freed_arrays_are_reused_under_the_setting_of_dask():
    environment = {**os.environ, "MALLOC_TRIM_THRESHOLD_": "65536"}
    printed = subprocess.check_output([sys.executable, "-c", FAULTS], env=environment)
    before, after = map(int, printed.split())
    assert 10 * after < before


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interruption_does_not_wait_for_running_tasks(tmp_path, sent, code):
    (tmp_path / "in.csv").write_text("x\n1\n2\n")
    words = [sys.executable, "-c", ENDLESS_TASK]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"started\n"
            process.send_signal(sent)
            assert process.wait(30) == code
        finally:
            process.kill()
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]

"""What only a real process shows: pipes, redirection, signals and what is imported."""

import signal
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "bestguess"]
SHRINK = [*COMMAND, "shrink", "means", "-", "--value", "x", "--se", "1", "--prior", "flat"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def imported(*words):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *words]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in lines.splitlines()}


def test_start_up_loads_only_what_it_needs():
    assert "numpy" not in imported("--help")
    heavy = {"scipy.stats", "scipy.optimize", "matplotlib", "pandas", "jinja2", "distributed"}
    assert not heavy & imported("estimate", "sd", "10.1", "10.3")


def test_a_redirection_is_guarded_and_a_pipe_is_exact(tmp_path):
    table = b"name;x\n=1+1;-2,5\n"
    piped = subprocess.run([x for x in SHRINK if x != "-"], input=table, capture_output=True)
    assert (piped.stdout.splitlines()[1][:14], piped.stderr) == (b"=1+1,-2.5,-2.5", b"")
    with (tmp_path / "out.csv").open("wb") as file:
        redirected = subprocess.run(SHRINK, input=table, stdout=file, stderr=subprocess.PIPE)
    assert b"\n'=1+1;-2,5;-2,5;" in (tmp_path / "out.csv").read_bytes()
    assert b"apostrophe" in redirected.stderr


def test_a_closed_pipe_ends_quietly():
    with subprocess.Popen(SHRINK, **PIPES) as process:
        process.stdout.close()
        process.stdin.write(b"x\n1\n2\n")
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_ends_quietly():
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with subprocess.Popen(SHRINK, preexec_fn=as_in_a_terminal, **PIPES) as process:
        # More than a pipe holds, so this returns only once the command is reading.
        process.stdin.write(b"x\n" + b"1\n" * 500_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=60), process.returncode) == ((b"", b""), 130)


# The system kills the command in the middle of a write, as its output passes the limit.
KILLED_WHILE_WRITING = """
import resource, signal, sys
from bestguess.cli import main
sys.dont_write_bytecode = True
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
main(sys.argv[1:])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits and signals")
def test_a_command_killed_while_writing_leaves_the_earlier_output(tmp_path):
    output = tmp_path / "out.csv"
    output.write_text("earlier")
    command = [sys.executable, "-c", KILLED_WHILE_WRITING, *SHRINK[3:], "-o", output]
    killed = subprocess.run(command, input=b"x\n" + b"1\n" * 5_000)
    assert (killed.returncode, output.read_text()) == (-signal.SIGXFSZ, "earlier")
    assert max(path.stat().st_size for path in tmp_path.iterdir()) == 10_000

"""The way in and the ways out: one message for bad input, and none for an interruption."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence

from bestguess.cli.commands import QUANTITIES, VERBS, function_of, name_and_version, overview
from bestguess.errors import InputError, unknown_name

_HELP = ("-h", "--help", "help")
_BAD_INPUT = 2
# As a shell reports a program that a signal has ended.
_INTERRUPTED, _PIPE_CLOSED, _TERMINATED = 130, 141, 143


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    is_program = arguments is None
    if arguments is None:
        arguments = sys.argv[1:]
        # Leaving by an exception removes half-written files.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(_TERMINATED))
        # Imports make many lasting objects. Searching them for garbage, as they load and
        # again at exit, takes a fifth of a small job's time.
        gc.disable()
        atexit.register(gc.freeze)
    try:
        _dispatch(list(arguments), is_program)
        sys.stdout.flush()
    except InputError as error:
        from bestguess.cli.terminal import tell

        tell(f"Error: {error}")
        return _BAD_INPUT
    except KeyboardInterrupt:
        if is_program:
            os._exit(_INTERRUPTED)  # Python would wait for the tasks that still run in threads
        return _INTERRUPTED
    except SystemExit as leaving:
        if is_program and leaving.code == _TERMINATED:
            os._exit(_TERMINATED)
        raise
    except BrokenPipeError:
        # Python would try the pipe once more as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    return 0


def _dispatch(words: list[str], is_program: bool) -> None:
    verb, quantity, *_ = [*words, "help", "help"]
    if verb == "--version":
        print(name_and_version())
    elif verb in _HELP:
        print(overview())
    elif verb not in VERBS:
        raise unknown_name("verb", verb, VERBS)
    elif quantity in _HELP:
        print(overview(verb))
    elif (name := quantity.replace("_", "-")) not in QUANTITIES[verb]:
        raise unknown_name(f"quantity to {verb} called", quantity, QUANTITIES[verb])
    else:
        from bestguess.cli.running import run

        if is_program:
            # Collect again once the verb is imported: the job's garbage can hold large arrays.
            function_of(verb, name)
            gc.freeze()
            gc.enable()
        run(verb, name, words[2:])

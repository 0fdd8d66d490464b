"""Child processes that end when their parent does, however it ends.

The parent holds the child's standard input. When that closes, the parent is gone.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable


def spawn(
    module: str, *arguments: str, stdout: int | None = None, env: dict[str, str] | None = None
) -> subprocess.Popen[bytes]:
    # In a group of its own, so Ctrl-C reaches only the parent, which stops things in order. Not in
    # a session of its own: Linux may share the CPU out by session, whatever each one's niceness.
    command = [sys.executable, "-P", "-m", module, *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=stdout, env=env, process_group=0)


def follow_parent(on_line: Callable[[bytes], object] = lambda line: None) -> None:
    """Pass on the parent's lines from a thread, and exit at once when they end."""

    def listen() -> None:
        # Not sys.stdin, whose lock this thread would hold while the interpreter shuts down.
        with open(os.dup(0), "rb") as lines:  # noqa: PTH123
            for line in lines:
                on_line(line)
        os._exit(1)

    threading.Thread(target=listen, daemon=True).start()


def yield_the_cpu() -> None:
    """Leave scoring nine tenths of the cores. Threads and children started later inherit it."""
    os.nice(max(10 - os.nice(0), 0))

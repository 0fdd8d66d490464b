"""The worker's handle on its child, which a bad file may crash or hang without further harm."""

import json
import os
import queue
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, cast

from hdrboard_worker.lifeline import spawn

Message = dict[str, Any]


class Sandbox:
    def __init__(self, *, tick_seconds: float) -> None:
        self._tick = tick_seconds
        self._start()

    def run(
        self,
        request: Message,
        keep_going: Callable[[int, int], bool],
        stall_seconds: float,
        is_waiting: Callable[[], bool],
    ) -> Message | None:
        """The child's last message, or None if `keep_going`, asked each tick, said to stop.

        While it `is_waiting` for its files, it cannot be said to stall.
        """
        if self._process.poll() is not None:
            self._restart()
        reply = None
        try:
            reply = self._converse(request, keep_going, stall_seconds, is_waiting)
        finally:
            if reply is None or "error" in reply:
                self._restart()
        return reply

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(BrokenPipeError):
            self._input.close()

    def _converse(
        self,
        request: Message,
        keep_going: Callable[[int, int], bool],
        stall_seconds: float,
        is_waiting: Callable[[], bool],
    ) -> Message | None:
        with suppress(BrokenPipeError):  # the end of its output reports a dead child
            self._input.write(json.dumps(request).encode() + b"\n")
            self._input.flush()
        progress = (0, 0)
        last_heard = last_tick = time.monotonic()
        while time.monotonic() - last_heard < stall_seconds:
            with suppress(queue.Empty):
                message = self._messages.get(timeout=self._tick)
                if "progress" not in message:
                    return message
                progress, last_heard = message["progress"], time.monotonic()
            if time.monotonic() - last_tick >= self._tick:
                if not keep_going(*progress):
                    return None
                last_tick = time.monotonic()
                if is_waiting():
                    last_heard = last_tick
        return {"error": f"The child made no progress for {stall_seconds:g} s."}

    def _restart(self) -> None:
        self.close()
        self._start()

    def _start(self) -> None:
        """Ahead of need, so that a job does not wait for imports."""
        self._process = spawn(
            "hdrboard_worker.child", stdout=subprocess.PIPE, env=_without_secrets()
        )
        self._input = cast(IO[bytes], self._process.stdin)
        self._messages: queue.SimpleQueue[Message] = queue.SimpleQueue()
        threading.Thread(target=_relay, args=(self._process, self._messages), daemon=True).start()


def _without_secrets() -> dict[str, str]:
    ours = ("HDRBOARD_", "AWS_", "PG")
    return {name: value for name, value in os.environ.items() if not name.upper().startswith(ours)}


def _relay(process: subprocess.Popen[bytes], messages: queue.SimpleQueue[Message]) -> None:
    with cast(IO[bytes], process.stdout) as lines, suppress(ValueError):  # a line cut short
        for line in lines:
            messages.put(json.loads(line))
    messages.put({"error": f"The child ended with status {process.wait()}."})

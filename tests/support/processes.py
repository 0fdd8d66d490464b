"""The real command, in real processes."""

import os
import re
import subprocess
import sys
from contextlib import suppress

import httpx
import psutil

from tests.support.world import eventually

COMMAND = [sys.executable, "-m", "hdrboard_cli"]


def environment(**settings):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("HDRBOARD_")}
    return inherited | {key: str(value) for key, value in settings.items()}


def hdrboard(*arguments, input=None, **settings):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=environment(**settings),
        input=input,
        capture_output=True,
        text=True,
        timeout=120,
        start_new_session=True,  # so that a password is read from `input`, not the terminal
    )


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Service:
    """A command that keeps running, with its output in a file."""

    def __init__(self, log, *arguments, **settings):
        self.log, self.arguments, self.settings = log, arguments, settings
        self.start()

    def start(self):
        with self.log.open("w") as output:
            self.process = psutil.Popen(
                [*COMMAND, *map(str, self.arguments)],
                env=environment(**self.settings),
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def printed(self, pattern):
        def search():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(pattern, self.log.read_text())

        return eventually(search, 120)

    def descendant(self, module):
        def find():
            for process in self.process.children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    if module in process.cmdline():
                        return process
            return None

        return eventually(find)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        with suppress(psutil.NoSuchProcess):
            for process in self.process.children(recursive=True):
                process.kill()
        if self.process.poll() is None:
            self.kill()


class Server(Service):
    def __init__(self, log, *options, **settings):
        super().__init__(log, "serve", *options, "--port", 0, **settings)

    def start(self):
        super().start()
        self.url, port = self.printed(r" at (http://127.0.0.1:(\d+))").groups()
        self.arguments = (*self.arguments[:-1], port)  # a restart keeps the address
        httpx.get(f"{self.url}/healthz", timeout=60).raise_for_status()

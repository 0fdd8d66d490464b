"""A site as several real processes. On the production stack, no two of them share a folder."""

import os
import subprocess
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from hdrboard_server.settings import Settings
from hdrboard_server.site import Site
from tests.support.processes import Server, Service
from tests.support.services import as_environment
from tests.support.world import World

TRAPS = Path(__file__).with_name("traps")


@contextmanager
def small_disk(folder, megabytes=64):
    """Whether `folder` is now a file system of its own, which takes the right to mount one."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
    is_mounted = os.geteuid() == 0 and subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield is_mounted
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


class Cluster(ExitStack):
    def __init__(self, folder, disk, data, services, *, workers=2, **settings):
        super().__init__()
        self.folder, self.disk, self.services = folder, disk, services
        self._settings = (services.new_site() if services else {}) | settings
        site = Site(Settings(**self._settings_of("admin")))
        self.callback(site.engine.dispose)
        self.webs = [
            self._start(Server, f"web{n}", "--no-worker") for n in range(1 + bool(services))
        ]
        self.workers = [self._start(Service, f"worker{n}", "worker") for n in range(workers)]
        self.world = World(site, self.webs[0].url, data, folder)
        self.enter_context(self.world.cleanup)

    def _settings_of(self, host):
        return self._settings | {"data": self.disk / (host if self.services else "site")}

    def _start(self, kind, host, *arguments):
        environment = as_environment(self._settings_of(host))
        environment["PYTHONPATH"] = os.pathsep.join([str(TRAPS), os.environ.get("PYTHONPATH", "")])
        return self.enter_context(
            closing(kind(self.folder / f"{host}.log", *arguments, **environment))
        )

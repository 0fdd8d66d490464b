import socket
import threading
from contextlib import ExitStack, closing

import pytest
import uvicorn

from hdrboard_server.settings import Settings
from hdrboard_server.site import Site
from hdrboard_server.web.app import create_app
from hdrboard_worker.runner import Runner
from hdrboard_worker.sandbox import Sandbox
from tests.support.processes import Server
from tests.support.services import as_environment, missing_programs, running_services
from tests.support.world import World


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    for name in Settings.model_fields:
        monkeypatch.delenv(f"HDRBOARD_{name.upper()}", raising=False)


@pytest.fixture(scope="session")
def sandbox():
    with closing(Sandbox(tick_seconds=0.5)) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def services(request):
    if not request.config.getoption("production"):
        pytest.skip("it needs --production")
    if missing := missing_programs():
        pytest.fail(f"--production needs {', '.join(missing)}")
    with running_services() as services:
        yield services


@pytest.fixture
def stack(request):
    """The settings that put a site on the stack under test."""
    is_production = request.config.getoption("production")
    return request.getfixturevalue("services").new_site() if is_production else {}


@pytest.fixture
def embedded(request):
    if request.config.getoption("production"):
        pytest.skip("it is about SQLite or local files")


@pytest.fixture
def settings():
    """Override to configure the site of `world`."""
    return {}


@pytest.fixture
def empty_world(tmp_path, data, sandbox, settings, stack):
    """A web server in this process. Jobs wait until the test calls `work()`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        site = Site(Settings(data=tmp_path / "site", public_url=url, **stack | settings))
        app = create_app(site)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        world = World(
            site,
            url,
            data,
            tmp_path,
            lambda queue="cpu": Runner(site, "test", sandbox).drain(queue),
        )
        world.app = app.app
        with world.cleanup:
            yield world
        server.should_exit = True
        thread.join()
        site.engine.dispose()


@pytest.fixture
def world(empty_world):
    """With the challenge loaded, and `boss` as its organizer."""
    empty_world.boss = empty_world.person("boss", organizer=True)
    empty_world.load()
    return empty_world


@pytest.fixture
def serve(tmp_path, data, stack):
    """Starts `hdrboard serve` with short leases, and returns its world."""

    def start(*options, lease=3, **settings):
        folder = tmp_path / "my site?"  # such names must survive being put in URLs
        settings = {"data": folder, "lease_seconds": lease} | stack | settings
        server = Server(tmp_path / "serve.log", *options, **as_environment(settings))
        cleanup.callback(server.close)
        world = World(Site(Settings(**settings)), server.url, data, tmp_path)
        world.server = server
        cleanup.callback(world.site.engine.dispose)
        cleanup.enter_context(world.cleanup)
        return world

    with ExitStack() as cleanup:
        yield start

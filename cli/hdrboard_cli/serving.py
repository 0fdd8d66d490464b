"""Commands that keep running: the server, a worker, and the demonstration."""

import os
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from hdrboard_cli.extras import missing_extra
from hdrboard_cli.site import opened_site
from hdrboard_scoring.problems import InvalidInput

Port = Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")]


def serve(
    host: Annotated[str, Option(help="0.0.0.0 listens on every interface.")] = "127.0.0.1",
    port: Port = 8000,
    with_worker: Annotated[bool, Option("--worker/--no-worker", help="Also run a worker.")] = True,
) -> None:
    """Run the web server and a worker. State lives in $HDRBOARD_DATA."""
    with opened_site() as site:
        from hdrboard_cli.webserver import run_server

        def announce(url: str) -> None:
            print(f"Serving {site.settings.data} at {url}", flush=True)

        run_server(site, host, port, announce, with_worker=with_worker)


def worker(
    queues: Annotated[
        str, Option(help="cpu scores, gpu runs baselines; or both, with a comma.")
    ] = "cpu",
) -> None:
    """Run a worker alone, with the same settings as a server."""
    with opened_site() as site:
        from hdrboard_server.jobs.broker import CPU_QUEUE, GPU_QUEUE
        from hdrboard_worker.supervisor import can_run_baselines, supervised_worker, work

        first, *others = names = sorted({name.strip() for name in queues.split(",")})
        if not set(names) <= {CPU_QUEUE, GPU_QUEUE}:
            raise InvalidInput(f"The queues are {CPU_QUEUE} and {GPU_QUEUE}, not {queues}.")
        if GPU_QUEUE in names and not can_run_baselines():
            raise missing_extra("baselines", "torch")
        print(f"Working for {site.settings.data}", flush=True)
        # A process for each queue, so that a long baseline never holds up scoring.
        with supervised_worker(others[0]) if others else nullcontext():
            work(site, first)


def demo(port: Port = 8000) -> None:
    """Serve a small generated challenge with a few teams. Nothing is kept afterwards."""
    with TemporaryDirectory(prefix="hdrboard-demo-") as folder:
        for name in [name for name in os.environ if name.upper().startswith("HDRBOARD_")]:
            del os.environ[name]  # a real site's settings have no place here
        os.environ.update(HDRBOARD_DATA=folder, HDRBOARD_LOG_LEVEL="warning")
        with opened_site() as site:
            from hdrboard_cli.demo.tour import set_up
            from hdrboard_cli.webserver import run_server

            run_server(site, "127.0.0.1", port, lambda url: set_up(site, Path(folder), url))

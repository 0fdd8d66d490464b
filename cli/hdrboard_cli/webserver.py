"""Runs uvicorn and its worker until Ctrl-C or SIGTERM."""

import gc
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress

import uvicorn

from hdrboard_cli.output import Failure
from hdrboard_server.site import Site
from hdrboard_server.web.app import create_app
from hdrboard_worker.supervisor import supervised_workers

_SHUTDOWN_SECONDS = 20  # for requests under way; a resumable upload goes on after the restart
_BACKLOG = 2048


def run_server(
    site: Site,
    host: str,
    port: int,
    on_listening: Callable[[str], object],
    *,
    with_worker: bool = True,
) -> None:
    """`on_listening` gets the server's address, in a thread that may make requests to it."""
    is_ipv6 = ":" in host
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET, backlog=_BACKLOG
        )
    except OSError as error:
        raise Failure(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    url = f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}"

    if signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:  # a closed terminal, without nohup
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    # uvicorn raises its signal again once it has shut down, and `main` makes that an interrupt.
    with suppress(KeyboardInterrupt), supervised_workers(site) if with_worker else nullcontext():
        config = uvicorn.Config(
            create_app(site),
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        gc.freeze()  # or each collection, as while a large board is built, walks every module
        threading.Thread(target=on_listening, args=(url,), daemon=True).start()
        uvicorn.Server(config).run([listener])

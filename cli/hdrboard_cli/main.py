import gc
import signal
import sys
from collections.abc import Callable
from io import TextIOWrapper
from typing import Annotated

import typer

from hdrboard_cli import admin, baselines, datasets, local, operations, remote, serving
from hdrboard_cli.output import Failure, complain
from hdrboard_scoring.problems import InvalidInput
from hdrboard_scoring.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Scoring": [local.score, local.compare, local.codalab],
    "Taking part": [
        remote.login,
        remote.download,
        remote.validate,
        remote.submit,
        remote.leaderboard,
    ],
    "Running a server": [
        serving.serve,
        serving.worker,
        serving.demo,
        admin.report,
        operations.migrate,
        operations.backup,
        operations.restore,
    ],
}
for panel, commands in _COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.add_typer(datasets.app, name="dataset", rich_help_panel="Data and baselines")
app.add_typer(baselines.app, name="baseline", rich_help_panel="Data and baselines")
app.add_typer(admin.challenge_app, name="challenge", rich_help_panel="Running a server")
app.add_typer(admin.user_app, name="user", rich_help_panel="Running a server")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def hdrboard(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Score HDR reconstructions, take part in a challenge, or run one."""


def main() -> None:
    """Exits with 2 for input that was refused, and with 1 for any other failure."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a legacy code page cannot spell every name
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # to tidy up, as after Ctrl-C
    try:
        app()
    except InvalidInput as refusal:
        complain(*refusal.problems)
        sys.exit(2)
    except (Failure, OSError) as failure:
        complain(str(failure))
        sys.exit(1)
    finally:
        gc.freeze()  # spares a tenth of a second of collecting Numba's objects on the way out

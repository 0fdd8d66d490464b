"""Commands for whoever looks after a site's database and files."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from hdrboard_cli.output import Failure, progress_bar
from hdrboard_cli.site import opened_site


def migrate() -> None:
    """Create or upgrade the database, and check the settings of storage and Redis."""
    with opened_site("setting up") as site:
        print("The database is up to date.")
        if site.settings.redis_url and not site.broker.wake():
            raise Failure("Check HDRBOARD_REDIS_URL.")


def backup(
    folder: Annotated[Path, Argument(help="A new folder, or an earlier backup to update.")],
) -> None:
    """Copy the whole site to a folder, even while it serves."""
    with opened_site("as it is", existing=True) as site, progress_bar("Copying") as progress:
        from hdrboard_server.operations.backup import back_up

        report = back_up(site, folder, progress)
    print(f"{folder} holds the database and {report.files} file(s), {report.copied} of them new.")
    if report.problems:
        raise Failure("\n".join([*report.problems, "All else is backed up."]))


def restore(folder: Annotated[Path, Argument(help="What `hdrboard backup` wrote.")]) -> None:
    """Verify a backup, and fill an empty site from it."""
    with opened_site() as site, progress_bar("Restoring") as progress:
        from hdrboard_server.operations.restore import restore

        missing = restore(site, folder, progress)
    print("The site is restored.")
    if missing:
        raise Failure(
            "\n".join(f"{key}: was missing or damaged when the backup was made." for key in missing)
        )

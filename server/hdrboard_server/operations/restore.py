"""Fills an empty site, on any stack, from a backup of this release or an earlier one."""

import shutil
from contextlib import ExitStack
from pathlib import Path

from hdrboard_scoring.packing import digest_of
from hdrboard_scoring.parallel import Progress, map_images
from hdrboard_scoring.problems import InvalidInput
from hdrboard_server import database
from hdrboard_server.errors import Conflict, Invalid
from hdrboard_server.operations.checksums import read_checksums
from hdrboard_server.operations.inventory import damaged_keys, take_inventory
from hdrboard_server.operations.tables import copy_rows, is_empty
from hdrboard_server.site import FILES_FOLDER, Site


def restore(site: Site, folder: Path, progress: Progress) -> list[str]:
    """Returns the keys that were never backed up whole. The rows go in last, and all at once."""
    digests = read_checksums(folder)
    snapshots = [name for name in digests if name.startswith("database-")]
    if len(snapshots) != 1:
        raise Invalid(f"The list of files in {folder} is damaged: it names no database.")
    with site.engine.connect() as connection:
        if not is_empty(connection):
            raise Conflict("This site has accounts or challenges already. Restore into a new one.")

    def verify(name: str) -> None:
        if not (folder / name).is_file():
            raise InvalidInput(f"{name}: is missing from the backup.")
        if digest_of(folder / name) != digests[name]:
            raise InvalidInput(f"{name}: has changed since the backup was made.")

    map_images(verify, list(digests), progress=lambda done, total: progress(done, 3 * total))
    keys = [name.partition("/")[2] for name in digests if name.startswith(f"{FILES_FOLDER}/")]
    with site.storage.scratch.folder() as scratch, ExitStack() as stack:
        snapshot = database.connect_sqlite(shutil.copyfile(folder / snapshots[0], scratch / "db"))
        stack.callback(snapshot.dispose)
        database.migrate(snapshot)
        for done, key in enumerate(keys, start=1):
            site.storage.keep(shutil.copyfile(folder / FILES_FOLDER / key, scratch / "file"), key)
            progress(len(keys) + 2 * done, 3 * len(keys))
        with snapshot.connect() as source, site.engine.begin() as target:
            copy_rows(source, target)
            inventory = take_inventory(source)
    held = {key: digests[f"{FILES_FOLDER}/{key}"] for key in keys}
    return sorted([*inventory.keys() - keys, *damaged_keys(inventory, folder / FILES_FOLDER, held)])

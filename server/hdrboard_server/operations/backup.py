"""Writes a backup: one moment of the database, in SQLite, and the files that it refers to."""

import fcntl
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from hdrboard_scoring.packing import digest_of
from hdrboard_scoring.parallel import Progress
from hdrboard_server import database
from hdrboard_server.clock import now
from hdrboard_server.errors import Conflict, Invalid
from hdrboard_server.operations import checksums
from hdrboard_server.operations.checksums import Digests
from hdrboard_server.operations.inventory import Inventory, damaged_keys, take_inventory
from hdrboard_server.operations.tables import copy_rows
from hdrboard_server.pairing import MARK_KEY
from hdrboard_server.site import FILES_FOLDER, Site
from hdrboard_server.storage.local import LocalStorage
from hdrboard_server.storage.scratch import locked

_MARK = ".hdrboard-backup"


@dataclass(frozen=True)
class Report:
    files: int
    copied: int
    problems: list[str]
    """About files that the site itself has lost or damaged."""


def back_up(site: Site, folder: Path, progress: Progress) -> Report:
    """An earlier backup in `folder` is brought up to date, and stays whole until this one is."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB))
        except BlockingIOError:
            raise Conflict(f"Another backup is being written to {folder}.") from None
        _claim(site, folder)
        return _Backup(site, folder).run(progress)


def _claim(site: Site, folder: Path) -> None:
    site_id = b"".join(site.storage.read(MARK_KEY))
    if not (mark := folder / _MARK).exists():
        if any(each.name != "lost+found" for each in folder.iterdir()):
            raise Conflict(f"{folder} holds other files. Give a new folder, or an earlier backup.")
        mark.write_bytes(site_id)
    if mark.read_bytes() != site_id:
        raise Conflict(f"{folder} is the backup of another site. Give a new folder.")
    (folder / FILES_FOLDER).mkdir(mode=0o700, exist_ok=True)


class _Backup:
    def __init__(self, site: Site, folder: Path) -> None:
        self._site, self._folder, self._target = site, folder, LocalStorage(folder)
        self._earlier: Digests = {}
        with suppress(Invalid):
            self._earlier = checksums.read_checksums(folder)
        self._held: Digests = {}  # by key, of what is known to be in the folder
        self._copied: set[str] = set()

    def run(self, progress: Progress) -> Report:
        self._target.scratch.remove_abandoned()
        # A file may be deleted between the snapshot and its turn. A new snapshot then no longer
        # refers to it; only what two in a row miss is really lost.
        lost: set[str] = set()
        while True:
            snapshot, inventory = self._copy_database()
            if (missing := self._copy_files(inventory, progress)) <= lost:
                break
            lost |= missing
        files = self._folder / FILES_FOLDER
        damaged = damaged_keys(inventory, files, self._held)
        if stale := set(damaged) - self._copied - missing:  # the site may have been repaired since
            for key in stale:
                self._fetch(key)
            damaged = damaged_keys(inventory, files, self._held)
        problems = [f"{key}: is missing from the site's storage." for key in sorted(missing)]
        problems += [f"{key}: is damaged in the site's storage." for key in damaged]
        digests = {
            f"{FILES_FOLDER}/{key}": self._held[key] for key in inventory if key in self._held
        }
        self._publish(snapshot, digests)
        return Report(len(digests), len(self._copied), problems)

    def _copy_database(self) -> tuple[str, Inventory]:
        name = f"database-{now():%Y%m%dT%H%M%S.%fZ}.sqlite3"
        with self._target.scratch.folder() as scratch:
            (scratch / name).touch(mode=0o600)
            copy = database.connect_sqlite(scratch / name)
            database.migrate(copy)
            with database.snapshot(self._site.engine) as source, copy.begin() as target:
                copy_rows(source, target)
                inventory = take_inventory(target)
            copy.dispose()  # which folds its write-ahead log into the file
            self._target.keep(scratch / name, name)
        return name, inventory

    def _copy_files(self, inventory: Inventory, progress: Progress) -> set[str]:
        """Returns the keys that the site lacks. A copy made earlier is kept all the same."""
        missing = set()
        for done, key in enumerate(inventory, start=1):
            try:
                if key in self._held or self._is_intact(key, inventory[key]):
                    self._site.storage.size(key)
                else:
                    self._fetch(key)
            except FileNotFoundError:
                missing.add(key)
            progress(done, len(inventory))
        return missing

    def _is_intact(self, key: str, expected: str | None) -> bool:
        name = f"{FILES_FOLDER}/{key}"
        if (self._folder / name).is_file():
            digest = digest_of(self._folder / name)
            if digest in (expected, self._earlier.get(name)):
                self._held[key] = digest
        return key in self._held

    def _fetch(self, key: str) -> None:
        with self._target.scratch.new_file() as file:
            for block in self._site.storage.read(key):
                file.write(block)
            self._target.keep(file.path, f"{FILES_FOLDER}/{key}")
        self._held[key] = file.sha256
        self._copied.add(key)

    def _publish(self, snapshot: str, files: Digests) -> None:
        digest = digest_of(self._folder / snapshot)
        checksums.write_checksums(self._folder, files | {snapshot: digest})
        for name in self._target.sizes(FILES_FOLDER).keys() - files.keys():
            self._target.remove(name)
        for older in set(self._folder.glob("database-*")) - {self._folder / snapshot}:
            older.unlink()

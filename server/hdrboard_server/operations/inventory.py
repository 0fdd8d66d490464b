"""Which stored files a database refers to, and whether they are intact."""

from pathlib import Path

from sqlalchemy import Connection, select

from hdrboard_scoring.prepared import damaged_files, file_names
from hdrboard_server.models import ACTIVE, BaselineRun, FactSheet, Job, JobKind, Split, Submission
from hdrboard_server.operations.checksums import Digests
from hdrboard_server.splits.data import part_key, truth_key

Inventory = dict[str, str | None]
"""Each key, and its content's SHA-256 where the database knows that."""


def take_inventory(db: Connection) -> Inventory:
    archives = select(Submission.archive_key, Submission.archive_sha256)
    files: Inventory = dict(db.execute(archives.filter_by(archive_deleted=False)).all())
    for query in (
        select(FactSheet.pdf_key),
        select(BaselineRun.archive_key).where(BaselineRun.means.is_not(None)),
        select(Job.archive_key).where(
            Job.state.in_(ACTIVE), Job.kind.in_([JobKind.IMPORT, JobKind.SCORE_BASELINE])
        ),
    ):
        files |= {key: None for key in db.scalars(query) if key}
    imported = select(Split.truth_digest, Split.sizes, Split.parts).where(Split.truth_digest != "")
    for digest, sizes, parts in db.execute(imported):
        files |= {part_key(part["sha256"]): part["sha256"] for part in parts.values()}
        files |= {f"{truth_key(str(digest))}/{name}": None for name in file_names(len(sizes))}
    return files


def damaged_keys(inventory: Inventory, files: Path, digests: Digests) -> list[str]:
    """Of the keys in `digests`, those under `files` that are not what the database expects."""
    damaged = [
        key for key, known in inventory.items() if known and digests.get(key, known) != known
    ]
    for folder in sorted({Path(key).parent for key in inventory}):
        if folder.as_posix() == truth_key(folder.name):
            damaged += [
                f"{folder.as_posix()}/{name}" for name in damaged_files(files / folder, folder.name)
            ]
    return [key for key in damaged if key in digests]

"""Lists the files in a folder or a zip, without the litter that operating systems add."""

import re
from itertools import islice
from pathlib import Path

from hdrboard_scoring.archive import list_archive
from hdrboard_scoring.blobs import Blob, FileBlob
from hdrboard_scoring.limits import MAX_ARCHIVE_BYTES, MAX_MEMBERS
from hdrboard_scoring.members import FolderMember, Member
from hdrboard_scoring.problems import BadFile, blaming

_LITTER_FOLDER = re.compile(r"__macosx|@eadir|\.(ipynb_checkpoints|git|thumbnails|trash.*)")


def list_members(
    path: Path, *, label: str | None = None, max_archive_bytes: int | None = MAX_ARCHIVE_BYTES
) -> list[Member]:
    """The files under `path`. Problems of the whole call it `label`, by default its path."""
    label = label or str(path)
    with blaming(label):
        if not path.exists():
            raise BadFile("does not exist. Check the path.")
        if path.is_dir():
            return _wanted(_list_folder(path))
    return list_zip(FileBlob(path), label, max_archive_bytes)


def list_zip(blob: Blob, label: str, max_bytes: int | None = None) -> list[Member]:
    with blaming(label):
        return _wanted(list_archive(blob, max_bytes))


def _wanted(members: list[Member]) -> list[Member]:
    if len(members) > MAX_MEMBERS:
        raise BadFile(f"holds over {MAX_MEMBERS:,} files. Leave out all but the images.")
    return [member for member in members if not is_litter(member.name)]


def _list_folder(folder: Path) -> list[Member]:
    files = islice(filter(Path.is_file, folder.rglob("*")), MAX_MEMBERS + 1)
    return [
        FolderMember(
            path.relative_to(folder).as_posix().replace("\\", "/"), path.stat().st_size, path
        )
        for path in sorted(files)
    ]


def is_litter(relative_path: str) -> bool:
    *folders, name = relative_path.lower().split("/")
    return not name or name.startswith(".") or any(map(_LITTER_FOLDER.fullmatch, folders))

"""Packs files into a zip whose bytes depend on nothing but their names and contents."""

import hashlib
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hdrboard_scoring.limits import MAX_PIXELS, max_frame_bytes
from hdrboard_scoring.members import Data, Member
from hdrboard_scoring.problems import blaming


def write_zip(path: Path, files: Iterable[tuple[str, Data]]) -> None:
    # Members are stored: PNGs do not shrink further, and they score faster this way.
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files:
            entry = zipfile.ZipInfo(name)  # dated 1980, whenever it is written
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to. What is there takes the place of `path` only if the block succeeds."""
    partial = Path(f"{path}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_of(member: Member) -> Data:
    with blaming(member.name):
        return member.read(max_frame_bytes(MAX_PIXELS))

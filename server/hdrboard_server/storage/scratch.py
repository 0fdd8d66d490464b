"""Local room for unfinished work. Its owner holds a lock, so what a killed one left is known."""

import errno
import fcntl
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from hdrboard_server.errors import StorageFull, Unavailable

_SECONDS_TO_LOCK = 10  # a folder exists for a moment before its owner locks it


class NewFile:
    """A file being written, with its size and digest so far."""

    def __init__(self, path: Path, stream: BinaryIO) -> None:
        self.path = path
        self.size = 0
        self._stream = stream
        self._hash = hashlib.sha256()

    def write(self, data: bytes) -> None:
        self._stream.write(data)
        self._stream.flush()
        self._hash.update(data)
        self.size += len(data)

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()


class Scratch:
    def __init__(self, root: Path) -> None:
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with (
            self._explaining_disk_faults(),
            tempfile.TemporaryDirectory(dir=self.root, ignore_cleanup_errors=True) as folder,
            locked(Path(folder), fcntl.LOCK_SH),
        ):
            yield Path(folder)

    @contextmanager
    def new_file(self) -> Iterator[NewFile]:
        """A file that vanishes at the end of the block, unless it was kept."""
        with self.folder() as folder, (folder / "new").open("wb") as stream:
            yield NewFile(folder / "new", stream)

    def remove_abandoned(self) -> None:
        for folder in self.root.iterdir():
            with suppress(FileNotFoundError):  # its owner has just finished with it
                if time.time() - folder.stat().st_mtime > _SECONDS_TO_LOCK:
                    remove_unless_in_use(folder)

    @contextmanager
    def _explaining_disk_faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if is_disk_full(error):
                raise StorageFull from error
            if error.errno in (errno.EIO, errno.EROFS, errno.ESTALE) or not self.root.is_dir():
                raise Unavailable("storage") from error
            raise


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def locked(folder: Path, operation: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, operation)
        if not os.path.samestat(os.fstat(descriptor), folder.stat()):
            raise FileNotFoundError(folder)  # another has taken its name since it was opened
        yield
    finally:
        os.close(descriptor)


def remove_unless_in_use(folder: Path) -> None:
    with (
        suppress(BlockingIOError, FileNotFoundError),
        locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB),
    ):
        shutil.rmtree(folder, ignore_errors=True)

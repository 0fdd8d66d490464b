import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hdrboard_server.errors import Unavailable
from hdrboard_server.storage.arriving import Arrival
from hdrboard_server.storage.base import BLOCK_BYTES, Storage
from hdrboard_server.storage.scratch import Scratch


class LocalStorage(Storage):
    def __init__(self, root: Path) -> None:
        self.root = root
        self.scratch = Scratch(root / "scratch")

    def keep(self, source: Path, key: str) -> None:
        sync(source)
        folders = [self.root / folder for folder in Path(key).parents]
        for folder in reversed(folders[:-1]):  # never the root, which may be a lost mount
            folder.mkdir(exist_ok=True)
        source.replace(self.root / key)
        for folder in folders:
            sync(folder)

    def sizes(self, folder: str) -> dict[str, int]:
        sizes = {}
        for file in filter(Path.is_file, self._path(folder).rglob("*")):
            with suppress(FileNotFoundError):
                sizes[file.relative_to(self.root).as_posix()] = file.stat().st_size
        return sizes

    def size(self, key: str) -> int:
        return self._path(key).stat().st_size

    def read(self, key: str, span: range | None = None) -> Iterator[bytes]:
        span = range(self.size(key)) if span is None else span
        with self._path(key).open("rb") as file:
            file.seek(span.start)
            while block := file.read(min(BLOCK_BYTES, span.stop - file.tell())):
                yield block

    def remove(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def remove_folder(self, folder: str) -> None:
        shutil.rmtree(self._path(folder), ignore_errors=True)

    @contextmanager
    def local_file(self, key: str) -> Iterator[Arrival]:
        with self.local_folder(key) as path:
            yield Arrival(path)

    @contextmanager
    def local_folder(self, folder: str) -> Iterator[Path]:
        self.size(folder)
        yield self.root / folder

    def _path(self, key: str) -> Path:
        if not self.scratch.root.is_dir():  # as when a volume is unmounted: no file is lost
            raise Unavailable("storage")
        return self.root / key


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

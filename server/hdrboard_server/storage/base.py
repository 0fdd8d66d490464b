from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from hdrboard_server.storage.arriving import Arrival
from hdrboard_server.storage.scratch import Scratch

BLOCK_BYTES = 1 << 20


class Storage(ABC):
    """A missing key raises `FileNotFoundError`, and storage that is cut off `Unavailable`."""

    scratch: Scratch

    @abstractmethod
    def keep(self, source: Path, key: str) -> None:
        """Take over a scratch file. The key appears only once the content is whole and durable."""

    @abstractmethod
    def sizes(self, folder: str) -> dict[str, int]:
        """By key, of all that is under `folder`."""

    @abstractmethod
    def size(self, key: str) -> int: ...

    @abstractmethod
    def read(self, key: str, span: range | None = None) -> Iterator[bytes]: ...

    @abstractmethod
    def remove(self, key: str) -> None:
        """It need not exist."""

    @abstractmethod
    def remove_folder(self, folder: str) -> None: ...

    @abstractmethod
    def local_file(self, key: str) -> AbstractContextManager[Arrival]:
        """A file to read until the block ends. It may still be on its way."""

    @abstractmethod
    def local_folder(self, folder: str) -> AbstractContextManager[Path]:
        """A flat folder, whole, which is kept at hand for the next time."""

    def forget(self, folder: str) -> None:  # noqa: B027
        """Drop the copy that `local_folder` keeps, if it keeps one."""

    def write(self, key: str, content: bytes) -> None:
        with self.scratch.new_file() as file:
            file.write(content)
            self.keep(file.path, key)

    def keep_all(self, staged: Path) -> None:
        """Take over every file under a scratch folder, with its path in there as its key."""
        for file in sorted(filter(Path.is_file, staged.rglob("*"))):
            self.keep(file, file.relative_to(staged).as_posix())

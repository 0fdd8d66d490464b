"""The bytes of a zip, wherever they are kept."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


class Blob(Protocol):
    @property
    def size(self) -> int: ...

    def read(self, start: int, length: int) -> bytes:
        """Fewer bytes only at the end. Threads may call it at once."""


@dataclass(frozen=True)
class FileBlob:
    path: Path

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def read(self, start: int, length: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(start)
            return file.read(length)

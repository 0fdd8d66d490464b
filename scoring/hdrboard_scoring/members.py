"""The files of a folder or a zip, behind one interface."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from hdrboard_scoring.limits import format_bytes
from hdrboard_scoring.problems import BadFile

Data = bytes | bytearray


@dataclass(frozen=True)
class Member(ABC):
    name: str
    """The path inside the folder or zip, with forward slashes."""
    size: int

    @property
    def base_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    def read(self, limit: int, remedy: str = "") -> Data:
        """The whole content. A file of over `limit` bytes is refused unread, with `remedy`."""
        if self.size > limit:
            raise BadFile(
                f"holds {format_bytes(self.size)}, over its limit of {format_bytes(limit)}. "
                + remedy
            )
        return self._read()

    @abstractmethod
    def _read(self) -> Data: ...


@dataclass(frozen=True)
class FolderMember(Member):
    path: Path

    def _read(self) -> Data:
        try:
            return self.path.read_bytes()
        except PermissionError:
            raise BadFile("may not be read. Check its permissions.") from None


@dataclass(frozen=True)
class UnusableMember(Member):
    """Stands in for a missing or ambiguous file, so that it is reported like any other fault."""

    fault: str

    def _read(self) -> Data:
        raise BadFile(self.fault)


def only_member(candidates: list[Member], expected_name: str) -> Member:
    """The one candidate for the role of `expected_name`, or else a stand-in that says why not."""
    if not candidates:
        return UnusableMember(expected_name, 0, "is missing. Add it.")
    if len(candidates) > 1:
        names = " and ".join(sorted(member.name for member in candidates)[:3])
        fault = f"the same id appears {len(candidates)} times. Keep one file, as {expected_name}."
        return UnusableMember(names, 0, fault)
    return candidates[0]


def decode_text(data: Data) -> str:
    """UTF-8, or the UTF-16 that Windows editors write, with or without a byte order mark."""
    return data.decode(json.detect_encoding(data), errors="replace")

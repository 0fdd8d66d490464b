"""Reads zip members in place.

`zipfile` parses the table of contents. It does not read the members, because it inflates slower
than libdeflate and sets no bound on what a bzip2 or LZMA member expands to.
"""

import bz2
import io
import lzma
import struct
import zipfile
from collections.abc import Callable
from dataclasses import dataclass

import imagecodecs

from hdrboard_scoring.blobs import Blob
from hdrboard_scoring.limits import MAX_DIRECTORY_BYTES, MAX_MEMBERS, format_bytes
from hdrboard_scoring.members import Data, Member
from hdrboard_scoring.problems import BadFile

_MEMBER_SIGNATURE = b"PK\x03\x04"
_MEMBER_HEADER = struct.Struct("<4s22xHH")  # signature, name length, extra field length
_ENCRYPTED_FLAG = 1
_DAMAGED = "is damaged inside the zip. Create the zip again."
_OTHER_ARCHIVES = {
    "a rar": (0, b"Rar!"),
    "a 7z": (0, b"7z\xbc\xaf"),
    "a gzip or tar.gz": (0, b"\x1f\x8b"),
    "a bzip2 or tar.bz2": (0, b"BZh"),
    "an xz or tar.xz": (0, b"\xfd7zXZ"),
    "a tar": (257, b"ustar"),
}


def list_archive(blob: Blob, max_bytes: int | None) -> list[Member]:
    size = blob.size
    if max_bytes is not None and size > max_bytes:
        raise BadFile(
            f"holds {format_bytes(size)}, over the limit of {format_bytes(max_bytes)}. "
            "Leave out all but the results."
        )
    entries = _read_directory(blob)
    if any(entry.flag_bits & _ENCRYPTED_FLAG for entry in entries):
        raise BadFile("is encrypted. Create the zip again without a password.")
    if any(not 0 <= entry.header_offset < size for entry in entries):
        raise BadFile("is damaged, or is one part of a split zip. Create one whole zip.")
    return [
        _ZipMember(entry.filename.replace("\\", "/"), entry.file_size, blob, entry)
        for entry in entries
    ]


def _read_directory(blob: Blob) -> list[zipfile.ZipInfo]:
    start = blob.read(0, 512)
    begins_as_zip = start.startswith(_MEMBER_SIGNATURE)
    for kind, (offset, magic) in _OTHER_ARCHIVES.items():
        if not begins_as_zip and start.startswith(magic, offset):
            raise BadFile(f"is {kind} archive, not a zip. Pack the files as a zip.")
    try:
        return zipfile.ZipFile(_DirectoryReader(blob)).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError):
        if begins_as_zip:
            raise BadFile(
                "is truncated or damaged. Create the zip again, and let it finish writing."
            ) from None
        raise BadFile("is not a zip. Pack the files as a zip.") from None


class _DirectoryReader(io.RawIOBase):
    """Refuses an outsize table of contents, which `zipfile` asks for in a single read."""

    def __init__(self, blob: Blob) -> None:
        self._blob, self._size, self._position = blob, blob.size, 0

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        if (position := offset + (0, self._position, self._size)[whence]) < 0:
            raise OSError("A seek before the start.")  # as `zipfile` expects of a short file
        self._position = position
        return position

    def read(self, size: int = -1, /) -> bytes:
        if size > MAX_DIRECTORY_BYTES:
            raise BadFile(
                f"lists too many files (the limits are {MAX_MEMBERS:,} files and "
                f"{format_bytes(MAX_DIRECTORY_BYTES)} of names). Leave out all but the images."
            )
        left = self._size - self._position
        data = (
            self._blob.read(self._position, size if 0 <= size < left else left) if left > 0 else b""
        )
        self._position += len(data)
        return data


@dataclass(frozen=True)
class _ZipMember(Member):
    archive: Blob
    entry: zipfile.ZipInfo

    def _read(self) -> Data:
        unpack = _UNPACKERS.get(self.entry.compress_type)
        if unpack is None:
            raise BadFile(
                f"uses zip compression method {self.entry.compress_type}. "
                "Create the zip again with Deflate or with no compression, as 7-Zip can. "
                "Windows Explorer does not, beyond 2 GB."
            )
        packed = self._read_packed()
        try:
            content = unpack(packed, self.size) if self.size else b""
        except (imagecodecs.DeflateError, lzma.LZMAError, OSError):  # bz2 raises OSError
            raise BadFile(_DAMAGED) from None
        if len(content) != self.size or imagecodecs.deflate_crc32(content) != self.entry.CRC:
            raise BadFile("fails its CRC check, so it is damaged. Create the zip again.")
        return content

    def _read_packed(self) -> bytes:
        # No compressor comes near doubling its input, so the size limit bounds this read too.
        if self.entry.compress_size > 2 * self.size + 1024:
            raise BadFile(_DAMAGED)
        offset, length = self.entry.header_offset, _MEMBER_HEADER.size
        signature, *field_lengths = _MEMBER_HEADER.unpack(
            self.archive.read(offset, length).ljust(length)
        )
        packed = self.archive.read(offset + length + sum(field_lengths), self.entry.compress_size)
        if signature != _MEMBER_SIGNATURE or len(packed) != self.entry.compress_size:
            raise BadFile(_DAMAGED)
        return packed


def _inflate(packed: bytes, size: int) -> Data:
    return imagecodecs.deflate_decode(packed, raw=True, out=size)


def _unpack_lzma(packed: bytes, size: int) -> Data:
    # Restate the zip's header (APPNOTE 5.8.8) as an .lzma one, whose dictionary need be no larger
    # than the output and whose length is unknown, since the end marker is optional.
    header = packed[4:5] + struct.pack("<Iq", max(size, 4096), -1)
    return lzma.LZMADecompressor(lzma.FORMAT_ALONE).decompress(header + packed[9:], size)


_UNPACKERS: dict[int, Callable[[bytes, int], Data]] = {
    zipfile.ZIP_STORED: lambda packed, size: packed,
    zipfile.ZIP_DEFLATED: _inflate,
    zipfile.ZIP_BZIP2: lambda packed, size: bz2.BZ2Decompressor().decompress(packed, size),
    zipfile.ZIP_LZMA: _unpack_lzma,
}

"""Decodes 16-bit RGB PNGs, which is where most of the time of scoring goes.

The ready-made decoders take up to three times as long as libdeflate and a compiled unfilter, or
hold the GIL, or quietly drop to 8 bits.
"""

import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.limits import MAX_PIXELS, MAX_PNG_CHUNKS
from hdrboard_scoring.members import Data
from hdrboard_scoring.png_filters import PAETH, unfilter
from hdrboard_scoring.problems import BadFile

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_CHUNK_START = struct.Struct(">I4s")
_HEADER = struct.Struct(">IIBBBBB")
_COLOUR_TYPES = {0: "grey", 2: "RGB", 3: "palette", 4: "grey with alpha", 6: "RGBA"}
_CHANNELS = {"RGB": 3, "RGBA": 4}
# Top, left, row step and column step of each pass of an interlaced image.
_ADAM7 = (
    (0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)
)  # fmt: skip


class Size(NamedTuple):
    height: int
    width: int

    @property
    def pixels(self) -> int:
        return self.height * self.width

    def __str__(self) -> str:
        return f"{self.width}×{self.height}"


class Png(NamedTuple):
    size: Size
    channels: int
    interlaced: bool
    stream: bytes
    """The pixels, still filtered and deflated."""


def parse_png(data: Data, *, depth: int, size: Size | None) -> Png:
    """Check that `data` is a whole PNG in colour, of that bit depth and size."""
    chunks = _critical_chunks(data)
    kind, body = next(chunks)
    if kind != b"IHDR" or len(body) != _HEADER.size:
        raise _corrupt("no header")
    width, height, found_depth, colour_type, method, filtering, interlace = _HEADER.unpack(body)
    if not width or not height or method or filtering or interlace > 1:
        raise _corrupt("a bad header")
    found_size, colour = Size(height, width), _COLOUR_TYPES.get(colour_type, "of unknown colour")

    faults = []
    if found_depth != depth or colour not in _CHANNELS:
        faults.append(f"is {found_depth}-bit {colour}")
    if size is not None and found_size != size:
        faults.append(f"is {found_size} pixels")
    elif found_size.pixels > MAX_PIXELS:
        raise BadFile(f"is {found_size}, over the limit of {MAX_PIXELS:,} pixels. Make it smaller.")
    if faults:
        wanted = f"{depth}-bit RGB" + (f", {size} pixels (width × height)" if size else "")
        raise BadFile(f"{' and '.join(faults)}. Save it as {wanted}.")
    stream = b"".join(body for kind, body in chunks if kind == b"IDAT")
    return Png(found_size, _CHANNELS[colour], bool(interlace), stream)


def decode_png(data: Data, size: Size | None = None) -> NDArray[np.uint16]:
    """The codes of a 16-bit PNG, height × width × RGB, without alpha or ancillary chunks."""
    size, channels, interlaced, stream = parse_png(data, depth=16, size=size)
    if not interlaced:
        (pixels,) = _decode_passes(stream, [size], channels)
        return np.ascontiguousarray(pixels)

    codes = np.empty((*size, 3), np.uint16)
    grids = [codes[top::down, left::across] for top, left, down, across in _ADAM7]
    grids = [grid for grid in grids if grid.size]
    passes = _decode_passes(stream, [Size(*grid.shape[:2]) for grid in grids], channels)
    for grid, pixels in zip(grids, passes, strict=True):
        grid[:] = pixels
    return codes


def decode_frame(data: Data, size: Size | None = None) -> NDArray[np.uint8]:
    """The codes of an 8-bit PNG, height × width × RGB."""
    parse_png(data, depth=8, size=size)
    try:
        return np.asarray(imagecodecs.png_decode(data))[..., :3]
    except (imagecodecs.PngError, UnicodeDecodeError):  # it garbles some of libpng's messages
        raise _corrupt("damaged pixel data") from None


def encode_png(pixels: NDArray[np.uint8] | NDArray[np.uint16]) -> bytes:
    # Harder compression gains only a few percent on photographs, at several times the cost.
    png = imagecodecs.png_encode(
        np.ascontiguousarray(pixels),
        level=1,
        strategy=zlib.Z_RLE,
        filter=imagecodecs.PNG.FILTER.SUB,
    )
    return bytes(png)


def _decode_passes(stream: bytes, sizes: list[Size], channels: int) -> Iterator[NDArray[np.uint16]]:
    pixel_bytes = 2 * channels
    lengths = [height * (1 + width * pixel_bytes) for height, width in sizes]
    filtered = np.empty(sum(lengths), np.uint8)
    try:
        inflated = imagecodecs.deflate_decode(stream, out=filtered.data)
    except imagecodecs.DeflateError:
        raise _corrupt("damaged pixel data") from None
    if len(inflated) != filtered.size:
        raise _corrupt("too little pixel data")
    for size, part in zip(
        sizes, np.split(filtered, np.cumsum(lengths[:-1], dtype=int)), strict=True
    ):
        rows = part.reshape(size.height, -1)
        if rows[:, 0].max() > PAETH:
            raise _corrupt("an unknown row filter")
        samples = np.empty((*size, channels), np.uint16)
        unfilter(rows, pixel_bytes, samples.reshape(size.height, -1))
        yield samples[..., :3]


def _critical_chunks(data: Data) -> Iterator[tuple[bytes, memoryview]]:
    if not data.startswith(_SIGNATURE):
        raise BadFile("is not a PNG, whatever its name says. Save it in the PNG format.")
    view, start = memoryview(data), len(_SIGNATURE)
    for _ in range(MAX_PNG_CHUNKS):
        try:
            length, kind = _CHUNK_START.unpack_from(data, start)
            end = start + _CHUNK_START.size + length
            (crc,) = struct.unpack_from(">I", data, end)
        except struct.error:
            raise _corrupt("its end is missing") from None
        if kind[:1].isupper():
            if imagecodecs.deflate_crc32(view[start + 4 : end]) != crc:  # type: ignore[arg-type]
                raise _corrupt("a bad checksum")
            yield kind, view[end - length : end]
        if kind == b"IEND":
            return
        start = end + 4
    raise BadFile(f"has over {MAX_PNG_CHUNKS:,} chunks. Save it with another PNG encoder.")


def _corrupt(cause: str) -> BadFile:
    return BadFile(f"is a corrupt PNG ({cause}). Save it again.")

"""Decodes linear pictures from OpenEXR, Radiance and NumPy files."""

import io
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import imagecodecs
import numpy as np
import OpenEXR
from numpy.typing import NDArray

from hdrboard_scoring.limits import MAX_FRAME_CHANNELS, MAX_PIXELS
from hdrboard_scoring.members import Data
from hdrboard_scoring.npy import read_header
from hdrboard_scoring.png import Size
from hdrboard_scoring.problems import BadFile

_RGBE_HEADER = re.compile(rb"#\?.*?\n\n-Y (\d{1,9}) \+X (\d{1,9})\n", re.DOTALL)
_PRIMARIES = re.compile(rb"\nPRIMARIES= *((?:-?\d++(?:\.\d*+)?+\s++){8})")
_EXPOSURE = re.compile(rb"\nEXPOSURE= *((?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d+)?)")
_LONGEST_HEADER = 100_000


class Picture(NamedTuple):
    pixels: NDArray[np.float32]
    """Height × width × RGB, as stored. Alpha is left out."""
    primaries: Sequence[float] | None = None
    exposure: float = 1
    """What Radiance says that the pixels were multiplied by."""


def decode_hdr(data: Data, size: Size | None = None) -> Picture:
    """By its content, whatever its name. Another size than `size` is refused undecoded."""
    if data.startswith(b"v/1\x01"):
        return _decode_exr(data, size)
    if data.startswith(b"#?"):
        return _decode_rgbe(data, size)
    if data.startswith(b"\x93NUMPY"):
        return _decode_npy(data, size)
    raise BadFile("is not OpenEXR, Radiance or NumPy, whatever its name says. Export it again.")


def encode_exr(pixels: NDArray[np.floating[Any]]) -> bytes:
    """In half floats, which keep three digits over 30 stops."""
    halves = np.ascontiguousarray(pixels.clip(max=np.finfo(np.float16).max), np.float16)
    header = {"type": OpenEXR.scanlineimage, "compression": OpenEXR.ZIP_COMPRESSION}
    OpenEXR.File(header, {"RGB": halves}).write(stream := io.BytesIO())
    return stream.getvalue()


def _decode_exr(data: Data, size: Size | None) -> Picture:
    try:
        parts = OpenEXR.File(io.BytesIO(data), header_only=True).parts
        for part in parts:
            (left, top), (right, bottom) = np.array(part.header["dataWindow"]).tolist()
            _check_size(Size(bottom - top + 1, right - left + 1), size)
            if part.type() in (OpenEXR.deepscanline, OpenEXR.deeptile):
                raise BadFile("is a deep OpenEXR file. Flatten it.")
        if size and sum(len(part.header["channels"]) for part in parts) > MAX_FRAME_CHANNELS:
            raise BadFile(f"has over {MAX_FRAME_CHANNELS} channels. Export only R, G and B.")
        file = OpenEXR.File(io.BytesIO(data), separate_channels=True)
        if len(file.parts) < len(parts):  # it skips those that it cannot read
            raise ValueError
        channels, header = file.channels(), file.header()
        planes = [channels[name].pixels for name in _colour_channels(list(channels))]
        return Picture(np.stack(planes, axis=-1, dtype=np.float32), header.get("chromaticities"))
    except (RuntimeError, ValueError, TypeError):
        raise BadFile("is a damaged or cut-off OpenEXR file. Export it again.") from None


def _colour_channels(names: list[str]) -> list[str]:
    """R, G and B, or those of the only layer that has them, or grey."""
    layers = [name[:-1] for name in names if name == "R" or name.endswith(".R")]
    layers = [layer for layer in layers if {f"{layer}G", f"{layer}B"} <= set(names)]
    if "" in layers or len(layers) == 1:
        return [min(layers) + colour for colour in "RGB"]
    if set(names) - {"A"} == {"Y"}:
        return ["Y"] * 3
    raise BadFile(f"has the channels {names[:8]!a}. Export it as one layer of R, G and B.")


def _decode_rgbe(data: Data, size: Size | None) -> Picture:
    header = _RGBE_HEADER.match(data, endpos=_LONGEST_HEADER)
    if not header or b"FORMAT=32-bit_rle_xyze" in header[0]:
        raise BadFile(
            "is not a Radiance picture in RGB, stored from the top left. Export it again."
        )
    _check_size(found := Size(int(header[1]), int(header[2])), size)
    try:
        pixels = imagecodecs.rgbe_decode(
            data[header.end() :], header=False, rle=True, out=np.empty((*found, 3), np.float32)
        )
    except (imagecodecs.RgbeError, ValueError):
        raise BadFile("is a damaged or cut-off Radiance file. Export it again.") from None
    stated = _PRIMARIES.search(header[0])
    primaries = [float(each) for each in stated[1].split()] if stated else []
    exposure = math.prod(map(float, _EXPOSURE.findall(header[0])))
    return Picture(pixels, primaries if any(primaries) else None, exposure or 1)  # 0 means unset


def _decode_npy(data: Data, size: Size | None) -> Picture:
    remedy = "Save linear floats, height × width × RGB, with numpy.save."
    try:
        shape, order, dtype = read_header(stream := io.BytesIO(data))
    except Exception:  # NumPy lets through whatever Python's parser raises on a damaged header.
        raise BadFile(f"is not a readable .npy file. {remedy}") from None
    if dtype.kind != "f" or len(shape) != 3 or shape[2] not in (3, 4):
        raise BadFile(f"holds {dtype.name} data of the shape {shape}. {remedy}")
    _check_size(Size(*shape[:2]), size)
    try:
        values = np.ndarray(shape, dtype, data, stream.tell(), order=order)[..., :3]
    except TypeError:
        raise BadFile(f"is cut off. {remedy}") from None
    with np.errstate(over="ignore"):  # it becomes infinite, which callers look for
        return Picture(values.astype(np.float32, order="C"))


def _check_size(found: Size, wanted: Size | None) -> None:
    if wanted and found != wanted:
        raise BadFile(f"is {found} pixels. Save it at {wanted} (width × height), uncropped.")
    if min(found) < 1 or found.pixels > MAX_PIXELS:
        raise BadFile(f"is {found}, outside the limit of {MAX_PIXELS:,} pixels. Scale it down.")

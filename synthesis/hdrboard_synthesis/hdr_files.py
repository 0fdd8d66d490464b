"""Reads scene-linear pictures from OpenEXR and Radiance files."""

import re
from collections.abc import Sequence
from pathlib import Path

import imagecodecs
import numpy as np
import OpenEXR

from hdrboard_scoring.limits import MAX_PIXELS
from hdrboard_scoring.png import Size
from hdrboard_scoring.problems import BadFile, blaming
from hdrboard_synthesis.primaries import matrix_to_rec_709
from hdrboard_synthesis.sensor import Radiance

SUFFIXES = (".exr", ".hdr", ".pic", ".rgbe")

_RGBE_HEADER = re.compile(rb"#\?.*?\n\n-Y (\d{1,9}) \+X (\d{1,9})\n", re.DOTALL)
_PRIMARIES = re.compile(rb"\nPRIMARIES= *((?:-?\d++(?:\.\d*+)?+\s++){8})")
_LONGEST_HEADER = 100_000


def read_radiance(path: Path) -> Radiance:
    """Rec. 709 RGB without alpha. Negatives become 0, and infinity the brightest finite value."""
    with blaming(str(path)):
        try:
            with path.open("rb") as file:
                start = file.read(_LONGEST_HEADER)
        except OSError as error:
            raise BadFile(f"cannot be read ({error.strerror}).") from None
        if start.startswith(b"v/1\x01"):
            return _read_exr(path)
        if start.startswith(b"#?"):
            return _read_rgbe(path, start)
        raise BadFile("is neither OpenEXR nor Radiance, whatever its name says. Export it again.")


def _read_exr(path: Path) -> Radiance:
    try:
        with path.open("rb") as stream:  # by name, the library takes only UTF-8
            for part in OpenEXR.File(stream, header_only=True).parts:
                (left, top), (right, bottom) = np.array(part.header["dataWindow"]).tolist()
                _check_size(Size(bottom - top + 1, right - left + 1))
            stream.seek(0)
            file = OpenEXR.File(stream, separate_channels=True)
            channels, header = file.channels(), file.header()
    except (RuntimeError, ValueError):
        raise BadFile("is a damaged or cut-off OpenEXR file. Export it again.") from None
    planes = [channels[name].pixels for name in _colour_channels(list(channels))]
    return _in_rec_709(np.stack(planes, axis=-1, dtype=np.float32), header.get("chromaticities"))


def _colour_channels(names: list[str]) -> list[str]:
    """R, G and B, or those of the only layer that has them, or grey."""
    layers = [name[:-1] for name in names if name == "R" or name.endswith(".R")]
    layers = [layer for layer in layers if {f"{layer}G", f"{layer}B"} <= set(names)]
    if "" in layers or len(layers) == 1:
        return [min(layers) + colour for colour in "RGB"]
    if set(names) - {"A"} == {"Y"}:
        return ["Y"] * 3
    raise BadFile(f"has the channels {names[:8]!a}. Export it as one layer of R, G and B.")


def _read_rgbe(path: Path, start: bytes) -> Radiance:
    header = _RGBE_HEADER.match(start)
    if not header or b"FORMAT=32-bit_rle_xyze" in header[0]:
        raise BadFile(
            "is not a Radiance picture in RGB, stored from the top left. Export it again."
        )
    size = Size(int(header[1]), int(header[2]))
    _check_size(size)
    try:
        pixels = imagecodecs.rgbe_decode(
            path.read_bytes()[header.end() :],
            header=False,
            rle=True,
            out=np.empty((*size, 3), np.float32),
        )
    except (imagecodecs.RgbeError, ValueError):
        raise BadFile("is a damaged or cut-off Radiance file. Export it again.") from None
    stated = _PRIMARIES.search(header[0])
    primaries = [float(each) for each in stated[1].split()] if stated else []
    return _in_rec_709(pixels, primaries if any(primaries) else None)  # Photoshop writes zeros


def _in_rec_709(pixels: Radiance, chromaticities: Sequence[float] | None) -> Radiance:
    pixels = _finite(pixels)
    if chromaticities is not None:
        try:
            pixels = pixels @ matrix_to_rec_709(chromaticities).T.astype(np.float32)
        except np.linalg.LinAlgError:
            raise BadFile("has primaries that span no colours. Export it again.") from None
    return pixels.clip(min=0, out=pixels)


def _check_size(size: Size) -> None:
    if not 0 < size.pixels <= MAX_PIXELS:
        raise BadFile(f"is {size}, outside the limit of {MAX_PIXELS:,} pixels. Scale it down.")


def _finite(pixels: Radiance) -> Radiance:
    finite = np.isfinite(pixels)
    if finite.all():
        return pixels
    if undefined := np.isnan(pixels).sum():
        raise BadFile(f"holds NaN in {undefined:,} of its values. Repair them, or leave it out.")
    # A sun overflows half floats easily.
    return pixels.clip(0, pixels.max(where=finite, initial=0))

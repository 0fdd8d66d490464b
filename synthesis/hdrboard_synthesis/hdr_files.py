"""Reads scene-linear pictures from OpenEXR and Radiance files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hdrboard_scoring.hdr_files import decode_hdr
from hdrboard_scoring.problems import BadFile, blaming
from hdrboard_synthesis.primaries import matrix_to_rec_709
from hdrboard_synthesis.sensor import Radiance

SUFFIXES = (".exr", ".hdr", ".pic", ".rgbe")


def read_radiance(path: Path) -> Radiance:
    """Rec. 709 RGB without alpha. Negatives become 0, and infinity the brightest finite value."""
    with blaming(str(path)):
        try:
            data = path.read_bytes()
        except OSError as error:
            raise BadFile(f"cannot be read ({error.strerror}).") from None
        picture = decode_hdr(data)
        return _in_rec_709(picture.pixels, picture.primaries)


def _in_rec_709(pixels: Radiance, chromaticities: Sequence[float] | None) -> Radiance:
    pixels = _finite(pixels)
    if chromaticities is not None:
        try:
            pixels = pixels @ matrix_to_rec_709(chromaticities).T.astype(np.float32)
        except np.linalg.LinAlgError:
            raise BadFile("has primaries that span no colours. Export it again.") from None
    return pixels.clip(min=0, out=pixels)


def _finite(pixels: Radiance) -> Radiance:
    finite = np.isfinite(pixels)
    if finite.all():
        return pixels
    if undefined := np.isnan(pixels).sum():
        raise BadFile(f"holds NaN in {undefined:,} of its values. Repair them, or leave it out.")
    # A sun overflows half floats easily.
    return pixels.clip(0, pixels.max(where=finite, initial=0))

"""Reads one linear frame, and pairs a result with its ground truth."""

from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from hdrboard_scoring.hdr_files import decode_hdr
from hdrboard_scoring.limits import MAX_PIXELS, max_frame_bytes
from hdrboard_scoring.members import Member
from hdrboard_scoring.pairs import Images, Pair, Pixels
from hdrboard_scoring.png import Size
from hdrboard_scoring.problems import BadFile, blaming

_BRIGHTEST = 65504  # a half float's. Beyond it, metrics would overflow


@dataclass(frozen=True)
class FrameFile:
    id: str
    file: Member

    @property
    def by_name(self) -> dict[str, Member]:
        """As a tidy zip would have it."""
        return {self.id + PurePosixPath(self.file.name).suffix.lower(): self.file}

    def read(self, size: Size | None = None) -> Pixels:
        """The values as stored, whatever primaries the file states. Negatives become 0."""
        with blaming(self.file.name):
            limit = max_frame_bytes(size.pixels if size else MAX_PIXELS)
            pixels, _, exposure = decode_hdr(self.file.read(limit, "Save only R, G and B."), size)
            if exposure != 1:
                raise BadFile(
                    f"states EXPOSURE={exposure:g}, which some programs divide by and others "
                    "ignore. Save it without that line, or as OpenEXR."
                )
            lowest, highest = pixels.min(), pixels.max()
            if not (np.isfinite(lowest) and np.isfinite(highest)):
                kind = "NaN" if np.isnan(highest) else "infinity"
                count = np.count_nonzero(~np.isfinite(pixels))
                raise BadFile(f"holds {kind} ({count:,} of its values). Repair them.")
        if lowest < 0 or highest > _BRIGHTEST:
            pixels.clip(0, _BRIGHTEST, out=pixels)
        return pixels


class VideoPair(Pair):
    def __init__(self, result: Pixels, truth: Pixels, crop: int, peak_luminance: float) -> None:
        super().__init__(Size(*truth.shape[:2]), peak_luminance)
        inside = slice(crop, -crop or None)
        self._images = Images(result[inside, inside], truth[inside, inside])

    def _linearize(self) -> Images:
        return self._images

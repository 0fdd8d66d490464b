"""Photo-like data to time, made from one real HDR frame and kept between runs."""

import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import imagecodecs
import numpy as np

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("HDRBOARD_SHARED", ROOT.parent / "shared"))
NTIRE = SHARED / "ntire"
CACHE = ROOT / ".benchmark-data"

ENCODERS = {
    "OpenCV": lambda rgb: cv2.imencode(".png", rgb[..., ::-1])[1].tobytes(),
    "libpng": imagecodecs.png_encode,
    "Paeth": lambda rgb: imagecodecs.png_encode(rgb, level=1, filter=imagecodecs.PNG.FILTER.PAETH),
}


@dataclass(frozen=True)
class Case:
    count: int
    width: int = 1900
    height: int = 1060
    encoder: str = "OpenCV"
    deflated: bool = True
    noise: int = 120
    """Added to the results, in codes. It makes a 1900×1060 PNG 8.7 MB, which zlib only wraps in
    stored blocks. Without it the PNG is the real 7.2 MB, and is Huffman-coded a second time."""

    distinct: int | None = None
    """Later ids repeat the first so many images, which saves disk and changes no timing."""

    def __str__(self):
        packing = "deflated" if self.deflated else "stored"
        name = f"{self.count} of {self.width}×{self.height}, {self.encoder}, {packing}"
        return name if self.noise else f"{name}, no added noise"

    @property
    def folder(self):
        return CACHE / f"{self.count}-{self.width}x{self.height}-{self.encoder}-{self.noise}"

    @property
    def reference(self):
        return self.folder / "reference"

    @property
    def results(self):
        return self.folder / "results"

    @property
    def archive(self):
        return self.folder / ("deflated.zip" if self.deflated else "stored.zip")

    def make(self):
        if self.archive.exists():
            return self
        self.reference.mkdir(parents=True, exist_ok=True)
        self.results.mkdir(exist_ok=True)
        frame = imagecodecs.png_decode((NTIRE / "full-size/0000.png").read_bytes())
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(
                pool.map(
                    lambda number: self._write_image(frame, number),
                    range(self.distinct or self.count),
                )
            )
        for number in range(self.distinct or self.count, self.count):
            for path in self.folder.glob(f"*/{number % self.distinct:04}*"):
                path.with_name(f"{number:04}{path.name[4:]}").hardlink_to(path)
        partial = self.archive.with_suffix(".partial")
        method = zipfile.ZIP_DEFLATED if self.deflated else zipfile.ZIP_STORED
        with zipfile.ZipFile(partial, "w", method) as archive:
            for path in sorted(self.results.iterdir()):
                archive.write(path, path.name)
        partial.rename(self.archive)
        return self

    def _write_image(self, frame, number):
        random = np.random.default_rng(number)
        rows = np.arange(self.height) + random.integers(frame.shape[0])
        columns = np.arange(self.width) + random.integers(frame.shape[1])
        view = frame.take(rows, axis=0, mode="wrap").take(columns, axis=1, mode="wrap")
        for folder, suffix, noise, encoder in (
            (self.reference, "_gt", 30, "OpenCV"),
            (self.results, "", self.noise, self.encoder),
        ):
            codes = random.normal(view, noise).clip(0, 65535).astype(np.uint16)
            (folder / f"{number:04}{suffix}.png").write_bytes(ENCODERS[encoder](codes))
            np.save(folder / f"{number:04}_alignratio.npy", 30000 + random.random() * 50)

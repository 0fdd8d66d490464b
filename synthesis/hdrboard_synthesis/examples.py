"""Turns three frames of HDR video into one example of a split."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.baselines import THREE_FRAMES
from hdrboard_scoring.catalog import NTIRE
from hdrboard_scoring.dataset import EXPOSURES_FILE, RATIO_FILE, TRUTH_FILE
from hdrboard_scoring.image import HdrImage
from hdrboard_scoring.npy import encode_numbers
from hdrboard_scoring.png import encode_png
from hdrboard_scoring.problems import BadFile
from hdrboard_synthesis import response
from hdrboard_synthesis.relighting import log_uniform
from hdrboard_synthesis.sensor import NTIRE_SENSOR, Radiance, Sensor

TIMES = (-1, 0, 1)
"""Of the short, medium and long frames."""

_MIDTONE = 0.06
_CLIPPED_PERCENT = (1, 12)
_BRIGHTEST = 2.0**16  # beyond this, a sun would leave the shadows too few of the 16-bit codes


@dataclass(frozen=True)
class Example:
    truth: HdrImage
    frames: dict[str, NDArray[np.uint8]]
    exposures: list[int]

    def write(self, folder: Path, id: str) -> None:
        files = {
            TRUTH_FILE: encode_png(self.truth.codes),
            RATIO_FILE: encode_numbers(self.truth.ratio),
            EXPOSURES_FILE: encode_numbers(self.exposures),
            **{f"{name}.png": encode_png(frame) for name, frame in self.frames.items()},
        }
        for kind, content in files.items():
            (folder / f"{id}_{kind}").write_bytes(content)


def photograph(
    random: np.random.Generator, clip: Sequence[Radiance], sensor: Sensor = NTIRE_SENSOR
) -> Example:
    """Bracket the frames 2 or 3 EV apart. The truth is the medium one without noise or clipping."""
    scale = _meter(random, clip[1], sensor)
    step = int(random.choice([2, 3]))
    exposures = [time * step for time in TIMES]
    exposed = [frame.clip(max=_BRIGHTEST / scale) * scale for frame in clip]
    frames = {
        name: sensor.capture(random, frame * 2.0**stops)
        for name, frame, stops in zip(THREE_FRAMES, exposed, exposures, strict=True)
    }
    return Example(HdrImage.from_array(response.encode(exposed[1])), frames, exposures)


def is_black(scene: Radiance) -> bool:
    return bool(np.percentile(_sampled(scene), NTIRE.percentile) < 1e-30)


def _meter(random: np.random.Generator, scene: Radiance, sensor: Sensor) -> float:
    """Within a stop of the midtones' exposure, so long as some highlights clip and most do not."""
    if is_black(scene):
        raise BadFile("is almost wholly black, so no score is defined against it. Leave it out.")
    brightness = _sampled(scene).max(axis=2)
    brightness = brightness[brightness > 0]  # letterboxing says nothing of the light
    least, most = sensor.saturation / np.percentile(brightness, 100 - np.array(_CLIPPED_PERCENT))
    wanted = np.clip(_MIDTONE / np.median(brightness), least, most)
    return float(log_uniform(random, max(wanted / 2, least), min(wanted * 2, most)))


def _sampled(scene: Radiance) -> NDArray[np.float64]:
    skip = max(min(scene.shape[:2]) // 256, 1)
    return scene[::skip, ::skip].astype(np.float64)

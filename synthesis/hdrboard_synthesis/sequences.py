"""Video with alternating exposures, as in HDRVideo-GAN (Anand et al., 2021, equations 1 and 2)."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.hdr_files import encode_exr
from hdrboard_scoring.png import encode_png
from hdrboard_scoring.problems import BadFile
from hdrboard_scoring.video.split import EXPOSURES_LIST
from hdrboard_synthesis.examples import is_black
from hdrboard_synthesis.sensor import Radiance

GAMMA = 2.2
STOPS = (0, 3)
"""Of the two exposures. The short one just holds the whole range of the ground truth."""

_WHITE_PERCENTILE = 99.7


def capture(
    random: np.random.Generator, linear: Radiance, gain: float, noise: float
) -> NDArray[np.uint8]:
    """clip((H·t) ** (1/γ)) + N(0, σ), in 8 bits."""  # noqa: RUF002
    clean = (linear * np.float32(gain)).clip(0, 1) ** np.float32(1 / GAMMA)
    noisy = clean + np.float32(noise) * random.standard_normal(linear.shape, np.float32)
    return np.asarray(np.rint(255 * noisy.clip(0, 1)), np.uint8)


def find_white(samples: Sequence[Radiance]) -> float:
    """The light that becomes 1. If the sun did, all else would be left in the dark."""
    if all(map(is_black, samples)):
        raise BadFile("is almost wholly black. Leave it out.")
    return float(max(np.percentile(frame[::2, ::2], _WHITE_PERCENTILE) for frame in samples))


def write_sequence(
    random: np.random.Generator, clip: Iterable[Radiance], white: float, noise: float, folder: Path
) -> None:
    """One frame is in memory at a time, if `clip` allows."""
    folder.mkdir()
    stops = random.permutation(STOPS).tolist()
    (folder / EXPOSURES_LIST).write_text("".join(f"{each}\n" for each in stops))
    for number, frame in enumerate(clip):
        truth = frame.clip(0, white) / np.float32(white)
        picture = capture(random, truth, 2.0 ** stops[number % len(stops)], noise)
        (folder / f"{number:04}.exr").write_bytes(encode_exr(truth))
        (folder / f"{number:04}.png").write_bytes(encode_png(picture))

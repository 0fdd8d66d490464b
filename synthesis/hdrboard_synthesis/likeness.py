"""Tells whether pictures show the same thing, whatever their exposure, size or format."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.problems import InvalidInput, printable
from hdrboard_synthesis.footage import Scene, Shot
from hdrboard_synthesis.hdr_files import read_radiance
from hdrboard_synthesis.sensor import Radiance

Signature = NDArray[np.float32]
"""A unit vector. The product of two is their pictures' likeness, 1 at most."""

SAME_SCENE = 0.8
_SAME_VIEW = 0.99
_NEXT_FRAME = 0.35
_STILLS_REMEDY = "If these are unrelated photographs and not video, rename them or give --stills."


def signature(picture: Radiance) -> Signature:
    thumbnail = cv2.resize(picture, (24, 24), interpolation=cv2.INTER_AREA).mean(axis=2)
    shades = np.log(thumbnail + (0.01 * np.median(thumbnail) + 1e-30))
    shades -= cv2.blur(shades, (7, 7))  # most pictures are bright above and dark below
    return np.asarray(shades.ravel() / (np.linalg.norm(shades) + 1e-3))


def read_shot(shot: Shot) -> list[Radiance]:
    first = read_radiance(shot[0])
    return [first, *(read_frame(file, first.shape) for file in shot[1:])]


def read_frame(file: Path, shape: tuple[int, ...]) -> Radiance:
    if (frame := read_radiance(file)).shape != shape:
        raise InvalidInput(
            f"{printable(str(file))}: differs in size from the frames before it. {_STILLS_REMEDY}"
        )
    return frame


class Survey(NamedTuple):
    signature: Signature
    """Of the scene's first picture."""
    is_static: bool


def survey(scene: Scene) -> Survey:
    """Refuses numbered stills that pass for one scene."""
    files = list(scene.frames.values())
    look = cache(lambda index: signature(read_radiance(files[index])))
    # Neighbours at a few places, since any one pair may span a cut.
    starts = range(0, len(files) - 1, len(files) // 3 + 1)
    if starts and not any(_follows(look(start), look(start + 1)) for start in starts):
        raise InvalidInput(f"{scene.name}: no frame looks like the next one. {_STILLS_REMEDY}")
    later = (look(index) for index in (len(files) // 2, len(files) - 1))
    return Survey(look(0), all(look(0) @ each > _SAME_VIEW for each in later))


def _follows(frame: Signature, following: Signature) -> bool:
    is_featureless = frame @ frame < 0.5
    return bool(is_featureless or frame @ following > _NEXT_FRAME)

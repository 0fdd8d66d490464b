"""Tells whether pictures show the same thing, whatever their exposure, size or format."""

from collections.abc import Sequence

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
_NEXT_FRAME = 0.35
_STILLS_REMEDY = "If these are unrelated photographs and not video, give --stills."


def signature(picture: Radiance) -> Signature:
    thumbnail = cv2.resize(picture, (24, 24), interpolation=cv2.INTER_AREA).mean(axis=2)
    shades = np.log(thumbnail + (0.01 * np.median(thumbnail) + 1e-30))
    shades -= cv2.blur(shades, (7, 7))  # most pictures are bright above and dark below
    return np.asarray(shades.ravel() / (np.linalg.norm(shades) + 1e-3))


def read_shot(shot: Shot) -> list[Radiance]:
    frames = [read_radiance(file) for file in shot]
    if len({frame.shape for frame in frames}) > 1:
        raise InvalidInput(
            f"{printable(str(shot[1]))}: differs in size from the frame before or after it. "
            + _STILLS_REMEDY
        )
    return frames


def survey(scene: Scene) -> Signature:
    """The signature of a scene's first picture. Refuses numbered stills that pass for video."""
    shots = scene.shots
    first = None
    for shot in shots[:: len(shots) // 3 + 1]:  # any one of them may span a cut
        signatures = [signature(frame) for frame in read_shot(shot)]
        first = signatures[0] if first is None else first
        if len(shot) == 1 or _flows(signatures):
            return first
    raise InvalidInput(f"{scene.name}: no frame looks like the next one. {_STILLS_REMEDY}")


def _flows(signatures: Sequence[Signature]) -> bool:
    before, middle, after = signatures
    is_featureless = middle @ middle < 0.5
    return bool(is_featureless or min(before @ middle, middle @ after) > _NEXT_FRAME)

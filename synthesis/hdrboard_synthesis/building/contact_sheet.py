"""A picture of a split: for each example, its three frames and its tone-mapped ground truth."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.baselines import THREE_FRAMES
from hdrboard_synthesis import response
from hdrboard_synthesis.sensor import Radiance

Thumbnail = NDArray[np.uint8]

MAX_EXAMPLES = 48

_COLUMNS = (*THREE_FRAMES, "ground truth")
_HEIGHT, _WIDTH, _CAPTION, _GAP = 136, 240, 22, 4
_PAPER, _INK, _ALARM = 24, (220, 220, 220), (255, 90, 90)


def evenly_spread(ids: Sequence[str]) -> set[str]:
    positions = np.linspace(0, len(ids) - 1, min(len(ids), MAX_EXAMPLES))
    return {ids[round(position)] for position in positions}


def tone_mapped(linear: Radiance) -> Thumbnail:
    """Close to the medium frame in the midtones, with the highlights rolled off."""
    lifted = 2 * linear
    shown = response.encode(lifted / (1 + lifted))
    return np.asarray(np.rint(255 * shown), np.uint8)


def thumbnail(picture: NDArray[np.uint8]) -> Thumbnail:
    height, width = picture.shape[:2]
    scale = min(_HEIGHT / height, _WIDTH / width)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))


def draw(examples: Mapping[str, Mapping[str, Thumbnail]], faulty: set[str]) -> NDArray[np.uint8]:
    """Eight pictures to a row. Examples with problems are captioned in red."""
    is_video = any("input" in thumbnails for thumbnails in examples.values())
    columns = ("input", "ground truth") if is_video else _COLUMNS
    across = min(len(examples), 8 // len(columns))
    step_down, step_across = _CAPTION + _HEIGHT + _GAP, _WIDTH + _GAP
    shape = (-(-len(examples) // across) * step_down, across * len(columns) * step_across + _GAP)
    sheet = np.full((*shape, 3), _PAPER, np.uint8)
    for position, (id, thumbnails) in enumerate(examples.items()):
        top = position // across * step_down + _CAPTION
        for column, name in enumerate(columns, start=position % across * len(columns)):
            left = column * step_across + _GAP
            if (picture := thumbnails.get(name)) is not None:
                sheet[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
            caption = f"{id[-12:]} {name}" + (": none" if picture is None else "")
            ink = _ALARM if id in faulty else _INK
            cv2.putText(sheet, caption, (left, top - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.45, ink)
    return sheet

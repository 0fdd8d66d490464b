"""Explains what is wrong with a split: what a server would refuse, and what it cannot notice."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hdrboard_scoring.baselines import THREE_FRAMES
from hdrboard_scoring.dataset import EXPOSURES_FILE, Dataset
from hdrboard_scoring.parallel import Progress, map_images
from hdrboard_scoring.png import Size
from hdrboard_scoring.problems import Problems
from hdrboard_scoring.video.split import EXPOSURES_LIST, VideoSplit, check_sequences
from hdrboard_synthesis import response
from hdrboard_synthesis.building.contact_sheet import Thumbnail, thumbnail, tone_mapped
from hdrboard_synthesis.sequences import GAMMA

_LARGEST_MISMATCH = 0.06  # in encoded values
_BLOCK = 8


@dataclass
class Inspection:
    id: str
    problems: Problems = field(default_factory=Problems)
    size: Size | None = None
    digest: bytes | None = None
    thumbnails: dict[str, Thumbnail] = field(default_factory=dict)
    """Of the files that could be read."""


def inspect_split(
    dataset: Dataset | VideoSplit, illustrated: set[str], progress: Progress
) -> list[Inspection]:
    """Decode every file. The ids in `illustrated` also get thumbnails."""
    if isinstance(dataset, VideoSplit):
        found = map_images(
            lambda id: _inspect_frame(dataset, id, id in illustrated),
            dataset.ids,
            progress=progress,
        )
        sizes = {each.id: each.size for each in found if each.size}
        with found[0].problems.gathering():
            check_sequences({id: dataset.scenes[id] for id in sizes}, sizes)
        return found
    found = map_images(
        lambda id: _inspect(dataset, id, id in illustrated), dataset.ids, progress=progress
    )
    copies = defaultdict(list)
    for inspection in found:
        copies[inspection.digest or inspection.id].append(inspection)
    for first, *others in copies.values():
        for other in others:
            other.problems.append(f"{other.id}_gt.png: is a copy of {first.id}_gt.png. Remove one.")
    return found


def _inspect(dataset: Dataset, id: str, illustrate: bool) -> Inspection:
    found, truth, frames = Inspection(id), None, {}
    with found.problems.gathering():
        truth = dataset.truth(id).image
        found.size, found.digest = truth.size, hashlib.sha256(truth.codes.data).digest()
    for name in THREE_FRAMES:
        if f"{name}.png" in dataset.kinds:
            with found.problems.gathering():
                frames[name] = dataset.frame(id, name, found.size)
    if EXPOSURES_FILE in dataset.kinds or len(frames) > 1:
        with found.problems.gathering():
            dataset.gains(id)

    brightness = {name: frame.mean() for name, frame in frames.items()}
    found.problems += [
        f"{id}_{darker}.png: is brighter than {id}_{brighter}.png. Are their names swapped?"
        for darker, brighter in pairwise(brightness)
        if brightness[darker] > 1.1 * brightness[brighter] + 1
    ]
    if truth is not None:
        values = truth.codes.astype(np.float32) / truth.ratio
        if "medium" in frames and (gap := _mismatch(values, frames["medium"])) > _LARGEST_MISMATCH:
            found.problems.append(
                f"{id}_gt.png: differs from {id}_medium.png by {255 * gap:.0f} codes on average. "
                "It must be the same view in RGB order, gamma-encoded at the medium exposure "
                f"once divided by {id}_alignratio.npy."
            )
        if illustrate:
            found.thumbnails["ground truth"] = thumbnail(tone_mapped(response.decode(values)))
    if illustrate:
        found.thumbnails |= {name: thumbnail(frame) for name, frame in frames.items()}
    return found


def _inspect_frame(split: VideoSplit, id: str, illustrate: bool) -> Inspection:
    found, sequence = Inspection(id), split.scenes[id]
    with found.problems.gathering():
        truth = split.truth(id)
        found.size = Size(*truth.shape[:2])
        if illustrate:
            found.thumbnails["ground truth"] = thumbnail(tone_mapped(4 * truth))
        if split.input_names:
            frame = split.frame(id, size=found.size)
            found.thumbnails |= {"input": thumbnail(frame)} if illustrate else {}
            gain = split.gains(sequence)[split.sequences[sequence].index(id)]
            if (gap := _mismatch((truth * gain) ** (1 / GAMMA), frame)) > _LARGEST_MISMATCH:
                found.problems.append(
                    f"{id}.png: differs from its ground truth by {255 * gap:.0f} codes on average. "
                    f"It must be the same view in RGB order, at the EV that {EXPOSURES_LIST} gives."
                )
    return found


def _mismatch(truth: NDArray[np.float32], medium: NDArray[np.uint8]) -> float:
    """Over blocks, so that noise averages out."""
    block = min(_BLOCK, *truth.shape[:2])
    rows, columns = truth.shape[0] // block, truth.shape[1] // block
    errors = (truth.clip(max=1) - medium / np.float32(255))[: rows * block, : columns * block]
    return float(np.abs(errors.reshape(rows, block, columns, block, 3).mean(axis=(1, 3))).mean())

"""Decides which scenes go to which split, and which of their frames become examples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hdrboard_scoring.catalog import HDR_VIDEO
from hdrboard_scoring.problems import InvalidInput
from hdrboard_synthesis.building.options import Options
from hdrboard_synthesis.building.seeds import stream
from hdrboard_synthesis.footage import Scene, Shot
from hdrboard_synthesis.likeness import SAME_SCENE, Signature, Survey

TRAINING = "training"


@dataclass(frozen=True)
class Take:
    """One example or sequence to make."""

    split: str
    id: str
    scene: str
    shot: Shot
    """Empty for a generated scene."""


def plan(scenes: Sequence[Scene], surveys: Sequence[Survey], options: Options) -> list[Take]:
    groups = _group_look_alikes(scenes, [each.signature for each in surveys])
    static = {scene.name for scene, each in zip(scenes, surveys, strict=True) if each.is_static}
    groups += [[Scene(f"procedural-{number}", {})] for number in range(options.procedural)]
    order = iter(stream("splits", options.seed).permutation(len(groups)))
    takes: list[Take] = []
    for split, count in _count_scenes(len(groups), options).items():
        for index in sorted(next(order) for _ in range(count)):
            # A second copy of a scored picture would be a second look at its ground truth.
            for scene in groups[index] if split == TRAINING else groups[index][:1]:
                for shot in _choose_shots(scene, split, scene.name in static, options):
                    # Ids run on across splits, so results sent to the wrong phase are recognized.
                    takes.append(Take(split, f"{len(takes):04}", scene.name, shot))
    return takes


def _group_look_alikes(
    scenes: Sequence[Scene], signatures: Sequence[Signature]
) -> list[list[Scene]]:
    """Copies and retakes count as one scene, so that no split gives another away."""
    labels, stacked = np.arange(len(scenes)), np.array(signatures)
    for signature in signatures:
        if len(alike := np.unique(labels[stacked @ signature > SAME_SCENE])) > 1:
            labels[np.isin(labels, alike)] = alike[0]
    return [
        [scenes[i] for i in np.flatnonzero(labels == label).tolist()] for label in np.unique(labels)
    ]


def _count_scenes(total: int, options: Options) -> dict[str, int]:
    shares = options.shares
    if total < len(shares):
        raise InvalidInput(
            f"Each split ({', '.join(shares)}) needs a scene of its own, but there are only "
            f"{total}. Numbered files of one folder, and pictures that look alike, count as one. "
            "Add footage or --procedural scenes, or set a split's share to 0."
        )
    counts = dict.fromkeys(shares, 1)
    for _ in range(total - len(shares)):
        counts[max(shares, key=lambda split: shares[split] * total - counts[split])] += 1
    return counts


def _choose_shots(scene: Scene, split: str, is_static: bool, options: Options) -> list[Shot]:
    if not (shots := scene.shots):
        return [()]
    if options.protocol == HDR_VIDEO and len(run := scene.longest_run) > 1:
        return [run[: options.per_video]]
    if len(shots[0]) == 1:
        return shots * options.per_still if split == TRAINING else shots[:1]
    if split != TRAINING:
        shots = shots[:1] if is_static else shots[::3]  # no picture is captured twice
    spread = np.linspace(0, len(shots) - 1, min(len(shots), options.per_video))
    return [shots[round(position)] for position in spread]
